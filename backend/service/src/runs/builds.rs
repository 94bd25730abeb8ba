//! Runs of derivations. Each request is planned against the cache before the pool sees it.

use std::collections::HashMap;
use std::sync::Arc;

use tally_model::nix::StorePath;
use tally_model::record::{RunRecord, Work};
use tally_model::spec::MAX_JOBS;
use tally_model::text::check_name;
use tally_model::{AttemptId, RunId, RunState};
use tally_pool::{Pool, Refusal};
use tally_protocol::api::{Role, Submitted};
use tally_protocol::nix::{BuildSpec, MoreTargets, TargetSpec};

use super::entry::{NewJobs, NewRun, SLICE_JOBS};
use super::targets::{Batch, Strictness};
use super::terms::choose_project;
use crate::programs::{Kind, Submission};
use crate::{Authorised, Capability, Error, IdempotencyKey, Result, Runs, can, uninterrupted};

/// Who sends targets to a run that is under way.
#[derive(Clone)]
enum Sender {
    Client { more: bool, role: Role },
    Evaluation(AttemptId, String),
}

impl Runs {
    /// `POST /builds`: starts a run of derivations, whole or not at all.
    pub async fn build(
        self: &Arc<Self>,
        caller: &Authorised<can::Submit>,
        spec: BuildSpec,
        key: Option<IdempotencyKey>,
    ) -> Result<Submitted> {
        let check = async {
            let project = &choose_project(caller, spec.project.clone()).unwrap_or_default();
            let asked = Submission { kind: Kind::Build, caller: Some(caller), project, run: None };
            let check = |spec| self.check_build(caller, spec);
            let (run, note) = self.programs.filter_submission(asked, spec, check).await?;
            Ok(NewRun { note, ..run })
        };
        self.enter(Some(caller), key, check).await
    }

    async fn check_build(
        &self,
        caller: &Authorised<can::Submit>,
        spec: BuildSpec,
    ) -> Result<NewRun> {
        let BuildSpec { project, task, priority, cohort, targets, more, options } = spec;
        for (field, name) in [("project", &project), ("task", &task)] {
            let checked = name.as_deref().map_or(Ok(()), check_name);
            checked.map_err(|problem| Error::invalid(format!("field {field:?}: {problem}")))?;
        }
        if targets.is_empty() && !more {
            return Err(Error::invalid("field \"targets\": name at least one thing to build"));
        }
        let project = choose_project(caller, project)?;
        let terms = self.terms(Some(caller), &project, priority, cohort)?;
        let strictness = if more { Strictness::EachAlone } else { Strictness::AllOrNone };
        let batch = Batch::plan(&self.artifacts, caller, targets, strictness).await?;
        if batch.addition.jobs.len() > MAX_JOBS {
            return Err(Error::conflict(format!("a run may have at most {MAX_JOBS} jobs")));
        }
        let jobs = NewJobs::Derivations { batch: batch.into(), more };
        Ok(NewRun { project, task, terms, options, jobs, trigger: None, note: None })
    }

    /// `POST /runs/{id}/targets`: adds to a run that expects more. It may be repeated.
    pub async fn add_targets(
        self: &Arc<Self>,
        caller: &Authorised<can::Submit>,
        run: RunId,
        targets: MoreTargets,
    ) -> Result<Submitted> {
        let project = &caller.visible_run(run).await?.project;
        let asked =
            Submission { kind: Kind::Targets, caller: Some(caller), project, run: Some(run) };
        let check = |MoreTargets { targets, more }| async move {
            Ok((self.plan_more(caller, run, targets).await?, more))
        };
        let ((planned, more), note) =
            self.programs.filter_submission(asked, targets, check).await?;
        let sender = Sender::Client { more, role: caller.role() };
        let mut submitted = self.extend(run, sender, planned).await?;
        submitted.warnings.extend(note);
        Ok(submitted)
    }

    /// `POST /attempts/{id}/targets`: adds what an evaluation has found to its run. It may be
    /// repeated.
    pub async fn add_evaluated_targets(
        self: &Arc<Self>,
        caller: &Authorised<can::Work>,
        attempt: AttemptId,
        ledger: &str,
        targets: MoreTargets,
    ) -> Result<Submitted> {
        caller.check_attempt(attempt).await?;
        let (ledger, sender) = (ledger.to_owned(), Sender::Evaluation(attempt, ledger.into()));
        let run = self.scheduler.read(move |pool, _| evaluating(pool, attempt, &ledger)).await??;
        let mut targets = targets.targets;
        let named = Vec::from_iter(targets.iter().filter_map(|it| it.derivation.clone()));
        let closed = self.closed_to(run, &named).await?;
        for target in &mut targets {
            if let Some(why) = target.derivation.as_ref().and_then(|it| closed.get(it)) {
                (target.derivation, target.error) = (None, Some(why.clone()));
            }
        }
        let (mut batch, record) = self.plan_more(caller, run, targets).await?;
        self.mark_failures(record.project, &mut batch.addition).await?;
        self.extend(run, sender, (batch, record)).await
    }

    /// Those of the derivations that a run's evaluation has named and may not have, with the reasons.
    pub(super) async fn closed_to(
        &self,
        run: RunId,
        derivations: &[StorePath],
    ) -> Result<HashMap<StorePath, String>> {
        match self.store.triggered_run(run).await? {
            Some(run) if run.origin.from_fork => self.artifacts.closed_to_forks(derivations).await,
            _ => Ok(HashMap::new()),
        }
    }

    /// Targets as planned for a run, and how that run stood.
    async fn plan_more(
        &self,
        caller: &Authorised<impl Capability>,
        run: RunId,
        targets: Vec<TargetSpec>,
    ) -> Result<(Batch, RunRecord)> {
        let record = self.store.run_record(run).await?;
        let record = record.ok_or_else(|| Error::not_found("run", run))?;
        Ok((Batch::plan(&self.artifacts, caller, targets, Strictness::EachAlone).await?, record))
    }

    async fn extend(
        self: &Arc<Self>,
        run: RunId,
        sender: Sender,
        (mut batch, RunRecord { project, status, .. }): (Batch, RunRecord),
    ) -> Result<Submitted> {
        uninterrupted(self, |runs| async move {
            runs.artifacts.share_closures(project, &batch.proven).await?;
            let _extending = runs.extending.lock().await;
            batch.leave_out(runs.store.known_targets(run, &batch.attributes()).await?);
            let is_repeat = batch.is_empty();
            let is_open = status.expecting && status.state == RunState::Running;
            let (slices, mut warnings) = (batch.into_slices(SLICE_JOBS), Vec::new());
            let count = slices.len();
            for (mut slice, number) in slices.into_iter().zip(1..) {
                let sender = sender.clone();
                let entered = runs.scheduler.change_with_rows(move |pool, rows, now| {
                    match &sender {
                        Sender::Evaluation(attempt, ledger) => {
                            _ = evaluating(pool, *attempt, ledger)?
                        }
                        Sender::Client { .. } if is_open => {}
                        Sender::Client { .. } => return Err(closed(run)),
                    }
                    if let Sender::Client { role: Role::Member, .. } = sender {
                        pool.note_member(run);
                    }
                    let warnings = slice.add_to(run, pool, rows, now).map_err(|_| closed(run))?;
                    if matches!(sender, Sender::Client { more: false, .. }) && number == count {
                        pool.seal(run)?;
                    }
                    Ok(warnings)
                });
                let new = match entered.await? {
                    // The first time may have been the last batch, and its answer have got lost.
                    Err(_) if is_repeat => Vec::new(),
                    new => new?,
                };
                // Later slices would mostly say the same.
                if warnings.is_empty() {
                    warnings = new;
                }
            }
            Ok(Submitted { run, warnings })
        })
        .await
    }
}

/// The run for which an attempt is evaluating.
fn evaluating(pool: &Pool, attempt: AttemptId, ledger: &str) -> Result<RunId, Refusal> {
    match pool.work_of(attempt, ledger) {
        Some((run, definition)) if matches!(definition.work, Work::Evaluation(_)) => Ok(run),
        _ => Err(Refusal::Conflict(format!(
            "attempt {attempt} is not an evaluation that this worker is running"
        ))),
    }
}

fn closed(run: RunId) -> Refusal {
    Refusal::Conflict(format!("run {run} takes no more targets; start another run for them"))
}
