//! Runs of derivations. Each request is planned first, and then enters the pool in one command.

mod forecast;
mod replan;
mod resolved;
mod targets;

use tally_model::record::{
    Ability, JobDefinition, Requirements, RunOptions, RunRecord, RunStatus, Terms, Work,
};
use tally_model::text::check_name;
use tally_model::{AttemptId, RunId, RunState};
use tally_nix::plan::{Plan, Planner, Root};
use tally_pool::{Pool, Refusal};
use tally_protocol::api::{Page, Paging, Role, Submitted};
use tally_protocol::nix::{BuildSpec, MoreTargets, Target, TargetSpec};

use crate::binary_cache::Catalog;
use crate::programs::{Kind, Submission};
use crate::submit::{choose_project, submission};
use crate::{Action, Caller, Error, Result, Service, sponsors};
pub(crate) use replan::Backlog;
use targets::{Batch, Strictness};

/// A new run that has passed every check.
struct Checked {
    project: String,
    task: Option<String>,
    terms: Terms,
    options: RunOptions,
    batch: Batch,
    more: bool,
}

/// Who sends targets to a run that is under way.
enum Sender {
    Client { more: bool, role: Role },
    Evaluation(AttemptId, String),
}

impl Service {
    /// `POST /builds`: starts a run of derivations, whole or not at all.
    pub async fn build(&self, caller: &Caller, spec: BuildSpec) -> Result<Submitted> {
        self.authorise(caller, Action::Submit)?;
        let project = &choose_project(caller, spec.project.clone()).unwrap_or_default();
        let asked = Submission { kind: Kind::Build, caller: Some(caller), project, run: None };
        let (Checked { project, task, terms, options, batch, more }, note) =
            self.filter_submission(asked, spec, |spec| self.check_build(caller, spec)).await?;
        let (caller, directory) = (caller.clone(), self.directory.clone());
        self.uninterrupted(|service| async move {
            let project_id = service.directory.ensure_project(&project).await?;
            service.share_closures(project_id, &batch.possessed).await?;
            let entered = service.scheduler.change_with_extras(move |pool, extras, created_at| {
                let id = pool.allot_run();
                // Without jobs, a run that expected none would be over before it got them.
                let status = RunStatus { expecting: true, terms, ..RunStatus::default() };
                pool.stage_run(RunRecord {
                    id,
                    project: project_id,
                    task,
                    submitter: caller.name().into(),
                    created_at,
                    options,
                    status,
                });
                pool.open_run(id, created_at)?;
                sponsors::review_entered(pool, &directory, terms, project_id);
                let mut warnings = batch.enter(id, pool, extras, created_at)?;
                warnings.extend(note);
                if !more {
                    pool.seal(id)?;
                }
                caller.note_request(id, extras);
                extras.audit.push(submission(&caller, id, &project));
                Ok(Submitted { run: id, warnings })
            });
            entered.await?
        })
        .await
    }

    async fn check_build(&self, caller: &Caller, spec: BuildSpec) -> Result<Checked> {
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
        let batch = self.plan_targets(caller, targets, strictness).await?;
        Ok(Checked { project, task, terms, options, batch, more })
    }

    /// `POST /runs/{id}/targets`: adds to a run that expects more. It may be repeated.
    pub async fn add_targets(
        &self,
        caller: &Caller,
        run: RunId,
        targets: MoreTargets,
    ) -> Result<Submitted> {
        self.authorise(caller, Action::Submit)?;
        let project = &self.visible_run(caller, run).await?.project;
        let asked =
            Submission { kind: Kind::Targets, caller: Some(caller), project, run: Some(run) };
        let check = |MoreTargets { targets, more }| async move {
            Ok((self.plan_more(caller, run, targets).await?, more))
        };
        let ((planned, more), note) = self.filter_submission(asked, targets, check).await?;
        let sender = Sender::Client { more, role: caller.role() };
        let mut submitted = self.extend(run, sender, planned).await?;
        submitted.warnings.extend(note);
        Ok(submitted)
    }

    /// `POST /attempts/{id}/targets`: adds what an evaluation has found to its run. It may be
    /// repeated.
    pub async fn add_evaluated_targets(
        &self,
        caller: &Caller,
        attempt: AttemptId,
        ledger: &str,
        targets: MoreTargets,
    ) -> Result<Submitted> {
        self.authorise_attempt(caller, attempt).await?;
        let (ledger, sender) = (ledger.to_owned(), Sender::Evaluation(attempt, ledger.into()));
        let run = self.scheduler.read(move |pool, _| evaluating(pool, attempt, &ledger)).await??;
        self.extend(run, sender, self.plan_more(caller, run, targets.targets).await?).await
    }

    /// `GET /runs/{id}/targets`: what a run was asked to build, in the order in which it came.
    pub async fn targets(
        &self,
        caller: &Caller,
        run: RunId,
        paging: Paging,
    ) -> Result<Page<Target>> {
        self.authorise(caller, Action::Read)?;
        self.visible_run(caller, run).await?;
        Ok(self.store.targets(run, paging).await?)
    }

    /// Targets as planned for a run, and how that run stood.
    async fn plan_more(
        &self,
        caller: &Caller,
        run: RunId,
        targets: Vec<TargetSpec>,
    ) -> Result<(Batch, RunRecord)> {
        let record = self.store.run_record(run).await?;
        let record = record.ok_or_else(|| Error::not_found("run", run))?;
        Ok((self.plan_targets(caller, targets, Strictness::EachAlone).await?, record))
    }

    async fn plan_targets(
        &self,
        caller: &Caller,
        targets: Vec<TargetSpec>,
        strictness: Strictness,
    ) -> Result<Batch> {
        let stand_ins = self.stand_ins(caller, &targets).await?;
        Batch::plan(self, &self.path_reach(caller), targets, &stand_ins, strictness).await
    }

    async fn extend(
        &self,
        run: RunId,
        sender: Sender,
        (mut batch, RunRecord { project, status, .. }): (Batch, RunRecord),
    ) -> Result<Submitted> {
        self.uninterrupted(|service| async move {
            service.share_closures(project, &batch.possessed).await?;
            let _extending = service.extending.lock().await;
            batch.leave_out(service.store.known_targets(run, &batch.attributes()).await?);
            let is_repeat = batch.is_empty();
            let is_open = status.expecting && status.state == RunState::Running;
            let entered = service.scheduler.change_with_extras(move |pool, extras, now| {
                match &sender {
                    Sender::Evaluation(attempt, ledger) => _ = evaluating(pool, *attempt, ledger)?,
                    Sender::Client { .. } if is_open => {}
                    Sender::Client { .. } => return Err(closed(run)),
                }
                if let Sender::Client { role: Role::Member, .. } = sender {
                    pool.note_member(run);
                }
                let warnings = batch.enter(run, pool, extras, now).map_err(|_| closed(run))?;
                if let Sender::Client { more: false, .. } = sender {
                    pool.seal(run)?;
                }
                Ok(warnings)
            });
            let warnings = match entered.await? {
                // The first time may have been the last batch, and its answer have got lost.
                Err(_) if is_repeat => Vec::new(),
                warnings => warnings?,
            };
            Ok(Submitted { run, warnings })
        })
        .await
    }

    /// Plans some roots, and makes the paths that the plan found at upstreams known to the cache.
    /// It plans again if the cache had to drop paths on the way.
    async fn plan(&self, roots: &[Root]) -> Result<Plan> {
        loop {
            let mut plan = self.planner().plan(roots).await?;
            let offers = std::mem::take(&mut plan.offers);
            if offers.is_empty() {
                return Ok(plan);
            }
            let add = |service: Self| async move {
                let has_kept_all = service.paths.catalog.add_offers(&offers).await?;
                service.share_public(&offers).await?;
                Ok(has_kept_all)
            };
            if self.uninterrupted(add).await? {
                return Ok(plan);
            }
        }
    }

    fn planner(&self) -> Planner<'_, Catalog> {
        Planner { catalog: &self.paths.catalog, upstreams: &self.upstreams }
    }
}

/// A job that any worker with this ability can do, and that is its own package.
pub(crate) fn one_slot_job(name: &str, ability: Ability, work: Work) -> JobDefinition {
    JobDefinition {
        name: name.into(),
        package: name.into(),
        requirements: Requirements::of(ability),
        memory_bytes: 0,
        timeout: None,
        retries: 0,
        work,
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
