//! Modifying a run that is under way.

use std::collections::{BTreeSet, HashSet};
use std::future::ready;

use tally_model::record::{JobDefinition, Terms};
use tally_model::spec::Modification;
use tally_model::text::{check_name, closest};
use tally_model::{JobId, RunId, RunState};
use tally_pool::Refusal;
use tally_protocol::api::{AuditAction, ErrorCode, Modified, Role};

use crate::access::sponsors;
use crate::programs::{Kind, Submission};
use crate::{Authorised, Caller, Error, Result, Runs, can};

/// The most of a modification that the audit log quotes.
const MAX_DETAIL_CHARS: usize = 1000;

impl Runs {
    /// `PATCH /runs/{id}`: changes a run and its jobs that have not started, whole or not at all.
    /// The caller becomes its sponsor, even if nothing else changes.
    pub async fn modify(
        &self,
        caller: &Authorised<can::Submit>,
        run: RunId,
        asked: Modification,
    ) -> Result<Modified> {
        let found = caller.visible_run(run).await?;
        let ended =
            move || Error::conflict(format!("run {run} has ended, so there is nothing to modify"));
        if found.state != RunState::Running {
            return Err(ended());
        }
        let project = &found.project;
        let submission =
            Submission { kind: Kind::Modify, caller: Some(caller), project, run: Some(run) };
        let check = |change| ready(self.check_modification(caller, project, change));
        let (change, note) = self.programs.filter_submission(submission, asked, check).await?;

        let detail = serde_json::to_string(&change).map_err(Error::internal)?;
        let event = caller.audit_event(AuditAction::Modify, format!("run {run}"));
        let event = event.with(format!("{detail:.MAX_DETAIL_CHARS$}"));
        let (caller, directory) = (caller.clone(), self.directory.clone());
        // In one command, so that no job starts or is planned anew between reading and writing.
        let modified = self.scheduler.change_audited(event, move |pool, _| {
            let record = pool.unfinished_run(run).map_err(|refusal| match refusal {
                Refusal::NotLive => ended(),
                refusal => refusal.into(),
            })?;
            let old = record.status.terms;
            let terms = Terms {
                priority: change.priority.unwrap_or(old.priority),
                cohort: change.cohort.unwrap_or(old.cohort),
                sponsor: caller.identity(),
                by_superuser: old.by_superuser && caller.role() == Role::Superuser,
            };
            let jobs = if change.changes_jobs() {
                amended(&change, pool.modifiable(run)?)?
            } else {
                Vec::new()
            };
            check_unshareable(&caller, &jobs)?;
            let jobs = pool.modify(run, terms, jobs)?;
            sponsors::review(pool, &directory);
            Ok::<_, Error>(jobs)
        });
        Ok(Modified { jobs: modified.await??, warnings: note.into_iter().collect() })
    }

    /// Terms that stay as they are need no right, so a member may modify a run that a superuser
    /// raised.
    fn check_modification(
        &self,
        caller: &Caller,
        project: &str,
        change: Modification,
    ) -> Result<Modification> {
        self.terms(Some(caller), project, change.priority, change.cohort == Some(true))?;
        let wrong = |problem: &str| Error::invalid(format!("field \"jobs\": {problem}"));
        change.jobs.iter().try_for_each(|name| check_name(name)).map_err(|it| wrong(&it))?;
        if !change.jobs.is_empty() && !change.changes_jobs() {
            return Err(wrong(
                "say what to change about them; priority and cohort are the whole run's",
            ));
        }
        Ok(change)
    }
}

/// What becomes of those of the waiting jobs that a modification changes.
fn amended(
    change: &Modification,
    mut waiting: Vec<(JobId, JobDefinition)>,
) -> Result<Vec<(JobId, JobDefinition)>> {
    const ONLY: &str = "only jobs that wait, and that no other run has, can be modified";
    if !change.jobs.is_empty() {
        let names = BTreeSet::from_iter(waiting.iter().map(|(_, job)| job.name.as_str()));
        if let Some(absent) = change.jobs.iter().find(|name| !names.contains(name.as_str())) {
            // Comparing with every name of a huge run would hold up the scheduler.
            let near = closest(absent, names.into_iter().take(1000));
            let hint = near.map(|near| format!("; did you mean {near:?}?")).unwrap_or_default();
            return Err(Error::conflict(format!(
                "{ONLY}, and none of those is named {absent:?}{hint}"
            )));
        }
        let chosen = HashSet::<_>::from_iter(&change.jobs);
        waiting.retain(|(_, job)| chosen.contains(&job.name));
    } else if waiting.is_empty() {
        return Err(Error::conflict(format!("{ONLY}, and this run has none")));
    }
    let mut amended = Vec::new();
    for (id, old) in waiting {
        let new = change.apply(&old)?;
        amended.extend((new != old).then_some((id, new)));
    }
    Ok(amended)
}

/// Any project that later needs a derivation gets the same job, which a member could have stranded.
fn check_unshareable(caller: &Caller, jobs: &[(JobId, JobDefinition)]) -> Result<()> {
    match jobs.iter().find(|(_, job)| job.work.derivation().is_some()) {
        Some((_, JobDefinition { name, .. })) if caller.role() != Role::Superuser => {
            let why = "which other projects may come to share, so only a superuser may modify it";
            Err(Error::new(ErrorCode::Forbidden, format!("job {name:?} is a derivation, {why}")))
        }
        _ => Ok(()),
    }
}
