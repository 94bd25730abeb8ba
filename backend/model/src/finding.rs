//! What a look at a host has found, for `tally doctor` and for a worker's log at its start.

use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;

use crate::Timestamp;
use crate::units::Span;

/// Clocks that differ by more than this have nothing that keeps them in step.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    /// It works, though not as well as it could.
    Warning,
    /// It does not work until something is changed.
    Problem,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What was looked at, such as `disk`.
    pub subject: &'static str,
    pub verdict: Verdict,
    /// How it is and, unless that is well, what to change.
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn ok(&mut self, subject: &'static str, text: impl Display) {
        self.0.push(Finding { subject, verdict: Verdict::Ok, text: text.to_string() });
    }

    pub fn warning(&mut self, subject: &'static str, text: impl Display) {
        self.0.push(Finding { subject, verdict: Verdict::Warning, text: text.to_string() });
    }

    pub fn problem(&mut self, subject: &'static str, text: impl Display) {
        self.0.push(Finding { subject, verdict: Verdict::Problem, text: text.to_string() });
    }

    /// Compares this host's clock with a time that `other` has just given.
    pub fn clock(&mut self, other: impl Display, time: Timestamp) {
        let now = Timestamp::now();
        let apart = now.since(time).max(time.since(now));
        if apart <= CLOCK_TOLERANCE {
            return self.ok("clock", format!("it agrees with that of {other}"));
        }
        let apart = Span(Duration::from_secs(apart.as_secs()));
        let side = if time > now { "behind" } else { "ahead of" };
        self.warning("clock", format!("it is {apart} {side} that of {other}; run NTP on both"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_that_is_off_either_way_is_a_warning() {
        let (mut findings, now) = (Findings::default(), Timestamp::now());
        let hour = Duration::from_hours(1);
        [now, now + hour, now - hour].into_iter().for_each(|time| findings.clock("db", time));
        let [same, behind, ahead] = &findings.0[..] else { panic!("{findings:?}") };
        assert_eq!([same.verdict, behind.verdict], [Verdict::Ok, Verdict::Warning]);
        assert!(behind.text.contains("behind that of db") && ahead.text.contains("ahead of"));
    }
}
