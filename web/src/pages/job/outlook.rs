//! When a job should be done, as far as that is known.

use tally_model::units::Span;
use tally_model::{JobState, Timestamp};
use tally_protocol::api::{Attempt, Job};

use crate::show;
use crate::visitor::Visitor;

/// Each figure's name and value. A finished job has none.
pub(super) struct Outlook(pub(super) Vec<(&'static str, String)>);

impl Outlook {
    pub(super) async fn new(
        visitor: &Visitor,
        job: &Job,
        latest: Option<&Attempt>,
        expected_start: Option<Timestamp>,
        now: Timestamp,
    ) -> Self {
        if job.state.is_finished() {
            return Self(Vec::new());
        }
        let running =
            latest.filter(|attempt| attempt.end.is_none() && job.state == JobState::Running);
        let run =
            visitor.service.queries.run(&visitor.caller, job.run, crate::pages::run::AT_ONCE).await;
        let run_end = run.ok().and_then(|run| run.expected_end);
        let waited = if job.state == JobState::Queued { "Has waited" } else { "Waited" };
        let figures = [
            job.ready_at
                .filter(|_| job.state != JobState::Blocked)
                .map(|_| (waited, show::waited(job, now))),
            (job.state == JobState::Queued || expected_start.is_some())
                .then(|| ("Expected start", ahead(expected_start, now))),
            running.map(|attempt| attempt_end(attempt, now)),
            Some(("Expected end of its run", ahead(run_end, now))),
        ];
        Self(figures.into_iter().flatten().collect())
    }
}

fn attempt_end(attempt: &Attempt, now: Timestamp) -> (&'static str, String) {
    let predicted = Some(attempt.predicted_secs).filter(|secs| *secs > 0.0);
    // One that was sent ahead may have spent this long without a slot.
    let wait = attempt.start_within.map(|span| span.0).unwrap_or_default();
    match predicted.map(|secs| attempt.started_at + Span::from_secs(secs).0) {
        Some(end) if end + wait < now => ("Over its estimate by", show::elapsed(end + wait, now)),
        end => ("Expected end", ahead(end, now)),
    }
}

fn ahead(time: Option<Timestamp>, now: Timestamp) -> String {
    match time.map(|time| time.since(now).as_secs()) {
        None => "unknown".into(),
        Some(0) => "at any moment".into(),
        Some(secs) => format!("in {}", show::secs(secs as f64)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attempt_is_due_overdue_or_without_an_estimate() {
        let at = |secs: i64| Timestamp::from_micros(secs * 1_000_000);
        let end = |predicted_secs: f64, now| {
            let attempt = serde_json::json!({
                "id": 1, "number": 1, "worker": "w", "started_at": at(0),
                "predicted_secs": predicted_secs, "predicted_bytes": 0,
            });
            let (name, value) = attempt_end(&serde_json::from_value(attempt).unwrap(), at(now));
            format!("{name} {value}")
        };
        assert_eq!(end(100.0, 10), "Expected end in 1 min 30 s");
        assert_eq!(end(100.0, 130), "Over its estimate by 30 s");
        assert_eq!(end(0.0, 130), "Expected end unknown");
    }
}
