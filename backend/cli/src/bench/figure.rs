//! What a case reports.

use std::time::Duration;

use serde::Serialize;

use crate::table::Table;

#[derive(Serialize)]
pub(super) struct Figure {
    case: String,
    what: String,
    value: f64,
    unit: &'static str,
    target: Option<Target>,
    /// Absent without a target, and when the case was shrunk.
    met: Option<bool>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Figure {
    pub(super) fn new(what: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { case: String::new(), what: what.into(), value, unit, target: None, met: None }
    }

    pub(super) fn micros(what: impl Into<String>, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64() * 1e6, "µs")
    }

    pub(super) fn millis(what: impl Into<String>, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64() * 1e3, "ms")
    }

    pub(super) fn secs(what: impl Into<String>, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64(), "s")
    }

    pub(super) fn at_most(self, most: f64) -> Self {
        Self { target: Some(Target::AtMost(most)), met: Some(self.value <= most), ..self }
    }

    pub(super) fn at_least(self, least: f64) -> Self {
        Self { target: Some(Target::AtLeast(least)), met: Some(self.value >= least), ..self }
    }

    pub(super) fn of(self, case: &str, is_full_size: bool) -> Self {
        Self { case: case.into(), met: self.met.filter(|_| is_full_size), ..self }
    }
}

pub(super) fn table(figures: &[Figure]) -> Vec<String> {
    let mut table = Table::new(&["CASE", "FIGURE", ">VALUE", "UNIT", "TARGET", ""]);
    for Figure { case, what, value, unit, target, met } in figures {
        let target = match target {
            Some(Target::AtMost(most)) => format!("at most {most}"),
            Some(Target::AtLeast(least)) => format!("at least {least}"),
            None => String::new(),
        };
        let decimals = usize::from(*value < 100.0) + usize::from(*value < 10.0);
        let verdict = met.map_or("", |met| if met { "met" } else { "MISSED" });
        table.row([case, what, &format!("{value:.decimals$}"), *unit, &target, verdict]);
    }
    table.lines("")
}

/// Times of one thing that was done many times.
#[derive(Default)]
pub(super) struct Times(pub(super) Vec<Duration>);

impl Times {
    /// The least time that this part of them do not exceed.
    pub(super) fn quantile(&mut self, part: f64) -> Duration {
        self.0.sort_unstable();
        let rank = (self.0.len() as f64 * part).ceil() as usize;
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or_default()
    }

    pub(super) fn median(&mut self) -> Duration {
        self.quantile(0.5)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_go_by_rank() {
        let mut times = Times((1..=200).rev().map(Duration::from_secs).collect());
        assert_eq!([0.5, 0.99, 1.0].map(|part| times.quantile(part).as_secs()), [100, 198, 200]);
    }

    #[test]
    fn a_missed_target_stays_in_the_table_unless_the_case_was_shrunk() {
        let figure = |full| Figure::new("rate", 9.5, "/s").at_least(10.0).of("case", full);
        let lines = table(&[figure(true), figure(false)]);
        assert!(lines[1].ends_with("at least 10  MISSED") && lines[2].ends_with("at least 10"));
    }
}
