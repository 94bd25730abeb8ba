//! An attempt that is under way.

use tally_model::{JobId, Timestamp};
use tally_protocol::api::ActiveAttempt;

use super::Bar;
use crate::show;

pub(crate) struct Activity {
    pub(crate) job: JobId,
    pub(crate) name: String,
    /// What the attempt is doing, and for how long.
    pub(crate) stage: String,
    /// The time so far against the estimate, in words and as a bar.
    pub(crate) time: String,
    pub(crate) bar: Bar,
}

impl Activity {
    pub(crate) fn new(attempt: &ActiveAttempt, now: Timestamp) -> Self {
        let (secs, expected) =
            (now.since(attempt.started_at).as_secs_f64(), attempt.predicted_secs);
        let (time, bar) = if expected > 0.0 {
            let parts = [("running", secs.min(expected)), ("overdue", secs - expected)];
            let relation = if secs > expected { "past the estimate of" } else { "of about" };
            let time = format!("{}, {relation} {}", show::secs(secs), show::secs(expected));
            (time, Bar::new(secs.max(expected), parts))
        } else {
            (format!("{}, no estimate yet", show::secs(secs)), Bar::new(0.0, []))
        };
        let stopping = || format!("Job {} (being stopped)", attempt.job);
        Self {
            job: attempt.job,
            name: attempt.name.clone().unwrap_or_else(stopping),
            stage: format!("{}, {}", attempt.activity(), show::elapsed(attempt.stage_since, now)),
            time,
            bar,
        }
    }
}
