//! Cancelling, prioritizing, retrying and dispatching by hand.

use tally_model::text::check_name;
use tally_model::{JobId, JobState, RunId, RunState, Timestamp};
use tally_pool::{Pool, Refusal, Target};
use tally_protocol::api::{Affected, AuditAction, Dispatch, Dispatched};

use crate::{Action, Caller, Error, Result, Service, sponsors};

/// What the store knows of a target that the caller may see.
struct Found {
    run: RunId,
    /// Its state, if it has finished.
    finished_as: Option<&'static str>,
}

impl Service {
    /// `POST /{runs,jobs}/{id}/cancel`.
    pub async fn cancel(&self, caller: &Caller, target: Target) -> Result<Affected> {
        self.authorise(caller, Action::Submit)?;
        let scope = caller.scope.clone();
        let change =
            move |pool: &mut Pool, now| pool.cancel(target, |project| scope.contains(project), now);
        self.change_unfinished(caller, AuditAction::Cancel, target, change).await
    }

    /// `PUT` (`on`) and `DELETE /{runs,jobs}/{id}/priority`.
    pub async fn prioritize(&self, caller: &Caller, target: Target, on: bool) -> Result<Affected> {
        self.authorise(caller, Action::Prioritize)?;
        let change = move |pool: &mut Pool, _| pool.prioritize(target, on);
        let action = if on { AuditAction::Prioritize } else { AuditAction::Unprioritize };
        self.change_unfinished(caller, action, target, change).await
    }

    /// `POST /{runs,jobs}/{id}/retry`. It revives a run that has ended, and makes the caller
    /// its sponsor.
    pub async fn retry(&self, caller: &Caller, target: Target) -> Result<Affected> {
        self.authorise(caller, Action::Submit)?;
        let run = self.find(caller, target).await?.run;
        let (event, caller) = (caller.did(AuditAction::Retry, name(target)), caller.clone());
        self.uninterrupted(|service| async move {
            let _retrying = service.retrying.lock().await;
            let retry = |stored| {
                let (caller, directory) = (caller.clone(), service.directory.clone());
                service.change_audited(event.clone(), move |pool, now| {
                    let retried =
                        pool.retry(target, |project| caller.scope.contains(project), stored, now);
                    retried.inspect(|_| sponsors::take_over(pool, &directory, run, &caller))
                })
            };
            let mut jobs = retry(None).await?;
            // A shared job may finish while the run is read, which then has to be read again.
            for _ in 0..3 {
                if jobs == Err(Refusal::NotLive) {
                    jobs = retry(service.store.whole_run(run).await?).await?;
                }
            }
            Ok(Affected { jobs: jobs? })
        })
        .await
    }

    /// `POST /jobs/{id}/dispatch`: starts a queued job on a worker, whatever the rules say. Every
    /// other hold still applies, and the activation filter is asked first.
    pub async fn dispatch(
        &self,
        caller: &Caller,
        job: JobId,
        Dispatch { worker }: Dispatch,
    ) -> Result<Dispatched> {
        self.authorise(caller, Action::ManageFleet)?;
        check_name(&worker)
            .map_err(|problem| Error::invalid(format!("a worker's name {problem}")))?;
        let not_queued = |state| {
            Error::conflict(format!(
                "job {job} is {state}, and only a queued job can be dispatched"
            ))
        };
        match self.visible_job(caller, job).await?.state {
            JobState::Queued => {}
            state => return Err(not_queued(state)),
        }
        let answer = self.ask_activation(job).await?;
        // The filter may have taken its time.
        self.authorise(caller, Action::ManageFleet)?;
        let event =
            caller.did(AuditAction::Dispatch, format!("job {job}")).with(format!("to {worker}"));
        let by = caller.name().into();
        let started = self.change_audited(event, move |pool, now| {
            answer.give(pool, now);
            pool.dispatch_by_hand(job, &worker, by, now)
        });
        match started.await? {
            Err(Refusal::NotLive) => Err(not_queued(self.visible_job(caller, job).await?.state)),
            attempt => Ok(Dispatched { attempt: attempt? }),
        }
    }

    async fn change_unfinished(
        &self,
        caller: &Caller,
        action: AuditAction,
        target: Target,
        change: impl FnOnce(&mut Pool, Timestamp) -> Result<u64, Refusal> + Send + 'static,
    ) -> Result<Affected> {
        let mut found = self.find(caller, target).await?;
        if found.finished_as.is_none() {
            match self.change_audited(caller.did(action, name(target)), change).await? {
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

    async fn find(&self, caller: &Caller, target: Target) -> Result<Found> {
        Ok(match target {
            Target::Job(id) => {
                let job = self.visible_job(caller, id).await?;
                let finished_as = job.state.is_finished().then_some(job.state.as_str());
                Found { run: job.run, finished_as }
            }
            Target::Run(run) => {
                let state = self.visible_run(caller, run).await?.state;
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
