//! When a job should be done, as far as that is known.

use tally_protocol::api::{Attempt, Job, RunWait};
use tally_protocol::units::Span;
use tally_protocol::{JobState, Timestamp};

use crate::show;
use crate::visitor::Visitor;

/// Each figure's name and value. A finished job has none.
pub(super) struct Outlook(pub(super) Vec<(&'static str, String)>);

impl Outlook {
    pub(super) async fn new(
        visitor: &Visitor,
        job: &Job,
        latest: Option<&Attempt>,
        now: Timestamp,
    ) -> Self {
        if job.state.is_finished() {
            return Self(Vec::new());
        }
        let running =
            latest.filter(|attempt| attempt.end.is_none() && job.state == JobState::Running);
        let run = visitor.service.run(&visitor.caller, job.run, RunWait::default()).await;
        let run_end = run.ok().and_then(|run| run.expected_end);
        let waited = if job.state == JobState::Queued { "Has waited" } else { "Waited" };
        let figures = [
            job.ready_at
                .filter(|_| job.state != JobState::Blocked)
                .map(|_| (waited, show::waited(job, now))),
            running.map(|attempt| ("Should be done", attempt_end(attempt, now))),
            Some((
                "Its run should be done",
                run_end.map_or_else(|| "not known yet".into(), |end| ahead(end, now)),
            )),
        ];
        Self(figures.into_iter().flatten().collect())
    }
}

fn attempt_end(attempt: &Attempt, now: Timestamp) -> String {
    let end = attempt.started_at + Span::from_secs(attempt.predicted_secs).0;
    match attempt.predicted_secs {
        0.0 => "not known yet".into(),
        _ if end < now => format!("{} ago", show::elapsed(end, now)),
        _ => ahead(end, now),
    }
}

fn ahead(end: Timestamp, now: Timestamp) -> String {
    match end.since(now).as_secs() {
        0 => "any moment now".into(),
        secs => format!("in {}", show::secs(secs as f64)),
    }
}
