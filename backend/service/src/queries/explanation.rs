//! Explaining a job: by the pool while it waits, and from its stored decision afterwards.

use tally_model::explain::{Decision, Explanation};
use tally_model::nix::SubstitutionWork;
use tally_model::record::{AttemptEnd, Work};
use tally_model::units::Span;
use tally_model::{JobId, JobState, Outcome, Timestamp};
use tally_rules::{Named, Snapshot};
use tally_store::{JobDetailRow, Scope};

use crate::{Authorised, Error, Queries, Result, can};

impl Queries {
    /// `GET /jobs/{id}/explanation`: why a job waits, or why it went where it did.
    pub async fn explanation(
        &self,
        caller: &Authorised<can::Read>,
        id: JobId,
    ) -> Result<Explanation> {
        /// The job may start between the look at the store and the one at the pool.
        const LOOKS: usize = 8;

        for _ in 0..LOOKS {
            let detail = caller.visible_job_detail(id).await?;
            let job = &detail.job;
            if !matches!(job.state, JobState::Blocked | JobState::Queued) {
                let decision = self.visible_decision(caller, id, job.attempts).await?;
                let mut summary = summary(&detail, decision.as_ref(), Timestamp::now());
                if job.state == JobState::Running
                    && let Ok(Some(attempt)) =
                        self.scheduler.read(move |pool, _| pool.attempt_of(id)).await
                {
                    let age = Span(Timestamp::now().since(attempt.stage_since));
                    summary = match job.worker.as_ref().filter(|_| attempt.waiting) {
                        Some(worker) => {
                            format!("Sent ahead to {worker}, where it has no slot yet.")
                        }
                        None => format!("{summary} Its {} stage has lasted {age}.", attempt.stage),
                    };
                }
                if matches!(detail.definition.work, Work::Derivation(_))
                    && let Some(end) = self.store.last_substitution(id).await?
                {
                    let cause = after_colon(&end.message);
                    summary.push_str(&format!(
                        " It became a build when its substitution failed{cause}."
                    ));
                }
                if let Some(outage) =
                    detail.definition.work.outage_given_up().filter(|_| job.attempts > 0)
                {
                    summary.push_str(&format!(" It was not substituted, as {outage}."));
                }
                return Ok(Explanation {
                    job: id,
                    summary,
                    name: job.name.clone(),
                    state: job.state,
                    decision,
                    root: None,
                    holds: Vec::new(),
                    expected_start: None,
                });
            }
            let scope = caller.scope().clone();
            let held = self
                .scheduler
                .read(move |pool, now| pool.explain(id, |it| scope.contains(it), now));
            if let Some(held) = held.await? {
                let run = *detail.runs.last().unwrap_or(&job.run);
                return Ok(Explanation {
                    expected_start: self.forecasts.start_of(id, run).await,
                    ..held
                });
            }
        }
        Err(Error::unavailable())
    }

    /// The decision behind an attempt of a job that the caller sees, without other projects' jobs.
    pub(super) async fn visible_decision(
        &self,
        caller: &Authorised<can::Read>,
        job: JobId,
        number: u32,
    ) -> Result<Option<Decision>> {
        let Some(mut decision) = self.store.decision(job, number).await? else { return Ok(None) };
        if *caller.scope() == Scope::All {
            return Ok(Some(decision));
        }
        let mut snapshot: Snapshot =
            serde_json::from_str(decision.snapshot.get()).map_err(Error::internal)?;
        let mut hidden = Vec::new();
        let kept_for = snapshot.worker.kept.map(|kept| JobId(kept.job));
        for other in decision.runners_up.iter().map(|rival| rival.job).chain(kept_for) {
            if self.store.job(caller.scope(), other).await?.is_none() {
                hidden.push(other);
            }
        }
        let rivals = decision.runners_up.len();
        decision.runners_up.retain(|rival| !hidden.contains(&rival.job));
        decision.hidden_runners_up = (rivals - decision.runners_up.len()) as u32;
        snapshot.jobs.retain(|rival| !hidden.contains(&JobId(rival.id)));
        for Named { names, .. } in &mut snapshot.jobs {
            self.current.hide_labels(caller, &mut names.labels);
            // A shared job has the project and the task of its owner.
            if names.project.as_deref().is_some_and(|name| caller.narrowed(Some(name)).is_empty()) {
                (names.project, names.task) = (None, None);
            }
        }
        if let Some(kept) =
            snapshot.worker.kept.as_mut().filter(|kept| hidden.contains(&JobId(kept.job)))
        {
            // No job has this id, so the memory still counts as kept from all.
            kept.job = 0;
        }
        decision.snapshot = serde_json::value::to_raw_value(&snapshot).map_err(Error::internal)?;
        Ok(Some(decision))
    }
}

/// A sentence on a job that is running or has finished, and another on any detour that it took.
fn summary(detail: &JobDetailRow, decision: Option<&Decision>, now: Timestamp) -> String {
    let JobDetailRow { job, definition, history, .. } = detail;
    let cause = job.message.as_deref().map(after_colon).unwrap_or_default();
    let Some(Decision { worker, at, estimate, .. }) = decision else {
        return match job.state {
            state if job.attempts > 0 && state != JobState::Skipped => {
                let worker = job.worker.as_deref().unwrap_or("a worker");
                format!(
                    "It went to {worker}, and its state is {state}{cause}. The record of why it went there has expired."
                )
            }
            JobState::Skipped => format!("Skipped{cause}."),
            JobState::Cancelled => "Cancelled before it started.".into(),
            JobState::Failed => format!("Failed without going to a worker{cause}."),
            _ => format!("Finished without running{cause}."),
        };
    };
    let started_at = history.last().map_or(*at, |attempt| attempt.started_at);
    let took = Span(job.ended_at.unwrap_or(now).since(started_at));
    let against = match estimate.secs {
        0.0 => "without an estimate".into(),
        secs => format!("against an estimate of {}", Span::from_secs(secs)),
    };
    let place = match job.attempts {
        1 => format!("on {worker}"),
        number => format!("on {worker} (attempt {number})"),
    };
    let last = history.last().and_then(|attempt| attempt.end.as_ref());
    let only_uploaded = last.is_some_and(|end| end.measured.build_secs.is_none());
    let sentence = match (job.state, &definition.work) {
        (JobState::Succeeded, Work::Substitution(SubstitutionWork { upstream, .. })) => {
            format!("Substituted from {upstream} {place} in {took}, {against}.")
        }
        (JobState::Succeeded, Work::Derivation(_)) if only_uploaded => {
            format!("Succeeded {place} in {took}, without a build: it had the outputs already.")
        }
        (JobState::Succeeded, _) => {
            format!("Succeeded {place} in {took}, {against}.")
        }
        (JobState::Failed, Work::Evaluation(_)) if last.is_some_and(was_deferred) => {
            return format!("Failed after it had stopped {place} for an import{cause}.");
        }
        (JobState::Failed, _) if job.started_at.is_none() => {
            format!("Failed while it waited{cause}. It last ran {place}.")
        }
        (JobState::Failed, _) => format!("Failed {place} after {took}{cause}."),
        (JobState::Cancelled, _) => format!("Cancelled; it last ran {place}."),
        (JobState::Skipped, _) => format!("Skipped{cause}."),
        (JobState::Blocked | JobState::Queued | JobState::Running, _) => {
            format!("Running {place} for {took}, {against}.")
        }
    };
    let ends = history.iter().filter_map(|attempt| attempt.end.as_ref());
    let sentence = match ends.clone().any(|end| end.unstarted) {
        true => {
            format!("{sentence} It had been sent ahead and taken back, which counts as no failure.")
        }
        false => sentence,
    };
    match ends.filter(|end| was_deferred(end)).count() {
        0 => sentence,
        _ if definition.work.derivation().is_some() => {
            format!("{sentence} It had given up its slot for a path that no upstream delivered.")
        }
        1 => format!("{sentence} It gave up its slot once to have an import built."),
        times => format!("{sentence} It gave up its slot {times} times to have imports built."),
    }
}

fn was_deferred(end: &AttemptEnd) -> bool {
    end.outcome == Outcome::Deferred && !end.unstarted
}

fn after_colon(message: &str) -> String {
    format!(": {}", message.trim_end_matches('.'))
}
