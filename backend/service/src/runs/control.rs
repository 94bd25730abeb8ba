//! Cancelling, prioritizing, retrying, pinning and dispatching by hand.

use std::sync::Arc;

use tally_model::text::check_name;
use tally_model::{JobId, JobState, RunId, RunState, Timestamp};
use tally_pool::{Pool, Refusal, Target};
use tally_protocol::api::{Affected, AuditAction, Dispatch, Dispatched, Run};

use crate::access::sponsors;
use crate::queries::bodies;
use crate::{Authorised, Capability, Error, Result, Runs, can, uninterrupted};

/// What the store knows of a target that the caller may see.
struct Found {
    run: RunId,
    /// Its state, if it has finished.
    finished_as: Option<&'static str>,
}

impl Runs {
    /// `POST /{runs,jobs}/{id}/cancel`.
    pub async fn cancel(
        &self,
        caller: &Authorised<can::Submit>,
        target: Target,
    ) -> Result<Affected> {
        let scope = caller.scope().clone();
        let change =
            move |pool: &mut Pool, now| pool.cancel(target, |project| scope.contains(project), now);
        let affected = self.change_unfinished(caller, AuditAction::Cancel, target, change).await?;
        // A scheduler that has reloaded meanwhile has forgotten the rest.
        if let Target::Run(run) = target
            && self.await_slices(run).await?
            && self.find(caller, target).await?.finished_as.is_none()
        {
            return Err(Error::unavailable());
        }
        Ok(affected)
    }

    /// `PUT` (`on`) and `DELETE /{runs,jobs}/{id}/priority`.
    pub async fn prioritize(
        &self,
        caller: &Authorised<can::Prioritize>,
        target: Target,
        on: bool,
    ) -> Result<Affected> {
        let change = move |pool: &mut Pool, _| pool.prioritize(target, on);
        let action = if on { AuditAction::Prioritize } else { AuditAction::Unprioritize };
        self.change_unfinished(caller, action, target, change).await
    }

    /// `POST /{runs,jobs}/{id}/retry`. It revives a run that has ended, and makes the caller
    /// its sponsor.
    pub async fn retry(
        self: &Arc<Self>,
        caller: &Authorised<can::Submit>,
        target: Target,
    ) -> Result<Affected> {
        let run = self.find(caller, target).await?.run;
        let (event, caller) =
            (caller.audit_event(AuditAction::Retry, name(target)), caller.clone());
        uninterrupted(self, |runs| async move {
            let _retrying = runs.artifacts.pause_retention().await;
            let retry = |stored| {
                let (caller, directory) = (caller.clone(), runs.directory.clone());
                runs.scheduler.change_audited(event.clone(), move |pool, now| {
                    let retried =
                        pool.retry(target, |project| caller.scope().contains(project), stored, now);
                    retried.inspect(|_| sponsors::take_over(pool, &directory, run, &caller))
                })
            };
            let mut jobs = retry(None).await?;
            // A shared job may finish while the run is read, which then has to be read again.
            for _ in 0..3 {
                if jobs == Err(Refusal::NotLive) {
                    jobs = retry(runs.store.whole_run(run).await?).await?;
                }
            }
            let jobs = jobs?;
            runs.await_slices(run).await?;
            if !runs.forges.hosts.is_empty() {
                runs.scheduler
                    .change_with_rows(move |_, rows, _| rows.unreported.push(run))
                    .await?;
            }
            Ok(Affected { jobs })
        })
        .await
    }

    /// `PUT` (`on`) and `DELETE /runs/{id}/pin`. A pinned run never expires, nor do its targets.
    pub async fn pin(&self, caller: &Authorised<can::Submit>, id: RunId, on: bool) -> Result<Run> {
        let _deciding = self.artifacts.pause_retention().await;
        let run = caller.visible_run(id).await?;
        if run.pinned != on {
            let action = if on { AuditAction::Pin } else { AuditAction::Unpin };
            self.store.pin_run(id, on, caller.audit_event(action, format!("run {id}"))).await?;
            self.scheduler.events().publish_farm();
        }
        Ok(Run { pinned: on, ..bodies::run(run) })
    }

    /// `POST /jobs/{id}/dispatch`: starts a queued job on a worker, whatever the rules say. Every
    /// other hold still applies, and the activation filter is asked first.
    pub async fn dispatch(
        &self,
        caller: &Authorised<can::ManageFleet>,
        job: JobId,
        Dispatch { worker }: Dispatch,
    ) -> Result<Dispatched> {
        check_name(&worker)
            .map_err(|problem| Error::invalid(format!("a worker's name {problem}")))?;
        let not_queued = |state| {
            Error::conflict(format!(
                "job {job} is {state}, and only a queued job can be dispatched"
            ))
        };
        match caller.visible_job(job).await?.state {
            JobState::Queued => {}
            state => return Err(not_queued(state)),
        }
        let answer = self.programs.ask_activation(job).await?;
        // The filter may have taken its time.
        caller.recheck()?;
        let event = caller
            .audit_event(AuditAction::Dispatch, format!("job {job}"))
            .with(format!("to {worker}"));
        let by = caller.name().into();
        let started = self.scheduler.change_audited(event, move |pool, now| {
            answer.give(pool, now);
            pool.dispatch_by_hand(job, &worker, by, now)
        });
        match started.await? {
            Err(Refusal::NotLive) => Err(not_queued(caller.visible_job(job).await?.state)),
            attempt => Ok(Dispatched { attempt: attempt? }),
        }
    }

    /// Waits while the pool cancels or retries a large run. Returns whether it had to.
    async fn await_slices(&self, run: RunId) -> Result<bool> {
        let mut has_waited = false;
        while self.scheduler.read(move |pool, _| pool.is_in_slices(run)).await? {
            has_waited = true;
        }
        Ok(has_waited)
    }

    async fn change_unfinished(
        &self,
        caller: &Authorised<impl Capability>,
        action: AuditAction,
        target: Target,
        change: impl FnOnce(&mut Pool, Timestamp) -> Result<u64, Refusal> + Send + 'static,
    ) -> Result<Affected> {
        let mut found = self.find(caller, target).await?;
        if found.finished_as.is_none() {
            match self
                .scheduler
                .change_audited(caller.audit_event(action, name(target)), change)
                .await?
            {
                Err(Refusal::NotLive) => found = self.find(caller, target).await?,
                jobs => return Ok(Affected { jobs: jobs? }),
            }
        }
        let name = name(target);
        let state = found.finished_as.ok_or_else(Error::unavailable)?;
        Err(Error::conflict(format!(
            "{name} has already finished ({state}), so there is nothing to {action}"
        )))
    }

    async fn find(&self, caller: &Authorised<impl Capability>, target: Target) -> Result<Found> {
        Ok(match target {
            Target::Job(id) => {
                let job = caller.visible_job(id).await?;
                let finished_as = job.state.is_finished().then_some(job.state.as_str());
                Found { run: job.run, finished_as }
            }
            Target::Run(run) => {
                let state = caller.visible_run(run).await?.state;
                Found { run, finished_as: (state != RunState::Running).then_some(state.as_str()) }
            }
        })
    }
}

/// What messages and the audit log call it.
fn name(target: Target) -> String {
    match target {
        Target::Job(id) => format!("job {id}"),
        Target::Run(id) => format!("run {id}"),
    }
}
