//! What superusers do to workers.

use std::collections::BTreeMap;
use std::sync::Arc;

use tally_model::record::Admission;
use tally_model::text::check_name;
use tally_model::{Labels, WorkerId};
use tally_pool::Pool;
use tally_protocol::api::{
    AuditAction, WorkerAction, WorkerChanged, WorkerLabels, WorkerNote, WorkerProjects,
};

use crate::access::{project_names, worker_subject};
use crate::{Authorised, Error, Fleet, Result, can, uninterrupted};

impl Fleet {
    /// `POST /workers/{id}/{action}`. Removing a worker revokes its credential in the same commit.
    pub async fn act_on_worker(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageFleet>,
        id: WorkerId,
        action: WorkerAction,
        WorkerNote { note }: WorkerNote,
    ) -> Result<WorkerChanged> {
        let note = note.map(|note| note.trim().to_owned()).filter(|note| !note.is_empty());
        let checked = note.as_deref().map_or(Ok(()), check_name);
        checked.map_err(|problem| Error::invalid(format!("a note {problem}")).about("note"))?;
        let (actor, removes) = (caller.actor(), action == WorkerAction::Remove);
        uninterrupted(self, |fleet| async move {
            let _enrolling = fleet.enrolling.lock().await;
            let changed = fleet.scheduler.change_with_rows(move |pool, rows, now| {
                let name = member(pool, id)?.name;
                pool.act_on_worker(&name, action, note.clone(), now)?;
                let event = actor.audit_event(audited_as(action), worker_subject(&name));
                rows.audit.push(event.with(note.unwrap_or_default()));
                rows.removed_workers.extend(removes.then_some(name));
                admin_state(pool, id)
            });
            let changed = changed.await??;
            if removes {
                fleet.directory.note_removal(&changed.name).await;
            }
            Ok(changed)
        })
        .await
    }

    /// `PUT /workers/{id}/projects`: has a worker work only for these, or for all if there are none.
    pub async fn limit_worker(
        &self,
        caller: &Authorised<can::ManageFleet>,
        id: WorkerId,
        WorkerProjects { projects }: WorkerProjects,
    ) -> Result<WorkerChanged> {
        let names = project_names(projects)?;
        let worker = self.scheduler.read(move |pool, _| member(pool, id)).await??;
        let detail = if names.is_empty() { "all projects".into() } else { names.join(", ") };
        let event =
            caller.audit_event(AuditAction::LimitWorker, worker_subject(&worker.name)).with(detail);
        let (_kept, mut projects) = (self.directory.keep_projects().await, BTreeMap::new());
        for name in names {
            projects.insert(self.directory.existing_project(&name)?, name);
        }
        let limited = self.scheduler.change_audited(event, move |pool, _| {
            pool.limit_worker(&worker.name, projects)?;
            admin_state(pool, id)
        });
        limited.await?
    }

    /// `PATCH /workers/{id}/labels`: sets or takes away labels, whatever the worker reports.
    pub async fn label_worker(
        &self,
        caller: &Authorised<can::ManageFleet>,
        id: WorkerId,
        change: WorkerLabels,
    ) -> Result<WorkerChanged> {
        let removed = Labels::from_iter(change.remove.iter().map(|name| (name, "true")));
        change.set.check().and(removed.check()).map_err(Error::invalid)?;
        let worker = self.scheduler.read(move |pool, _| member(pool, id)).await??;
        let steps = (change.reset.then(|| "reset".into()).into_iter())
            .chain(change.remove.iter().map(|name| format!("no {name}")))
            .chain(change.set.pairs());
        let event = caller.audit_event(AuditAction::LabelWorker, worker_subject(&worker.name));
        let event = event.with(Vec::from_iter(steps).join(", "));
        let labelled = self.scheduler.change_audited(event, move |pool, _| {
            pool.label_worker(&worker.name, change)?;
            admin_state(pool, id)
        });
        labelled.await?
    }
}

fn admin_state(pool: &Pool, id: WorkerId) -> Result<WorkerChanged> {
    let (name, admission) = pool.admission(id).ok_or_else(|| Error::not_found("worker", id))?;
    Ok(WorkerChanged { name: name.into(), admission })
}

/// A worker that has not been removed.
fn member(pool: &Pool, id: WorkerId) -> Result<WorkerChanged> {
    match admin_state(pool, id)? {
        WorkerChanged { admission: Admission::Removed, .. } => Err(Error::not_found("worker", id)),
        worker => Ok(worker),
    }
}

fn audited_as(action: WorkerAction) -> AuditAction {
    match action {
        WorkerAction::Approve => AuditAction::ApproveWorker,
        WorkerAction::Pause => AuditAction::PauseWorker,
        WorkerAction::Resume => AuditAction::ResumeWorker,
        WorkerAction::Drain => AuditAction::DrainWorker,
        WorkerAction::Remove => AuditAction::RemoveWorker,
        WorkerAction::Abandon => AuditAction::AbandonAttempts,
    }
}
