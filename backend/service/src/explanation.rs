//! Explaining a job: by the pool while it waits, and from its stored decision afterwards.

use tally_protocol::api::Job;
use tally_protocol::explain::{Decision, Explanation};
use tally_protocol::units::Span;
use tally_protocol::{JobId, JobState, Timestamp};

use crate::{Action, Caller, Error, Result, Service};

impl Service {
    /// `GET /jobs/{id}/explanation`: why a job waits, or why it went where it did.
    pub async fn explanation(&self, caller: &Caller, id: JobId) -> Result<Explanation> {
        /// The job may start between the look at the store and the one at the pool.
        const LOOKS: usize = 8;

        self.authorise(caller, Action::Read)?;
        for _ in 0..LOOKS {
            let job = self.visible_job(caller, id).await?;
            if !matches!(job.state, JobState::Blocked | JobState::Queued) {
                let decision = self.store.decision(id, job.attempts).await?;
                return Ok(Explanation {
                    job: id,
                    summary: summary(&job, decision.as_ref(), Timestamp::now()),
                    name: job.name,
                    state: job.state,
                    decision,
                    root: None,
                    holds: Vec::new(),
                });
            }
            if let Some(held) = self.scheduler.read(move |pool, now| pool.explain(id, now)).await? {
                return Ok(held);
            }
        }
        Err(Error::unavailable())
    }
}

/// One sentence on a job that is running or has finished.
fn summary(job: &Job, decision: Option<&Decision>, now: Timestamp) -> String {
    let cause = job.message.as_ref().map(|message| format!(": {}", message.trim_end_matches('.')));
    let cause = cause.unwrap_or_default();
    let Some(Decision { worker, at, estimate, .. }) = decision else {
        return match job.state {
            JobState::Skipped => format!("Skipped{cause}."),
            JobState::Cancelled => "Cancelled before it started.".into(),
            _ => format!("Finished without running{cause}."),
        };
    };
    let took = Span(job.ended_at.unwrap_or(now).since(*at));
    let expected = Span::from_secs(estimate.secs);
    let place = match job.attempts {
        1 => format!("on {worker}"),
        number => format!("on {worker} (attempt {number})"),
    };
    match job.state {
        JobState::Succeeded => {
            format!("Succeeded {place} in {took}, against an estimate of {expected}.")
        }
        JobState::Failed => format!("Failed {place} after {took}{cause}."),
        JobState::Cancelled => format!("Cancelled; it last ran {place}."),
        JobState::Skipped => format!("Skipped{cause}."),
        JobState::Blocked | JobState::Queued | JobState::Running => {
            format!("Running {place} for {took}, against an estimate of {expected}.")
        }
    }
}
