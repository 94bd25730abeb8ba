//! What superusers do to workers.

use std::collections::BTreeMap;

use tally_model::WorkerId;
use tally_model::record::Admission;
use tally_model::text::check_name;
use tally_pool::Pool;
use tally_protocol::api::{AuditAction, WorkerAction, WorkerChanged, WorkerNote, WorkerProjects};

use crate::grant::project_names;
use crate::{Action, Caller, Error, Result, Service};

impl Service {
    /// `POST /workers/{id}/{action}`. Removing a worker revokes its credential in the same commit.
    pub async fn act_on_worker(
        &self,
        caller: &Caller,
        id: WorkerId,
        action: WorkerAction,
        WorkerNote { note }: WorkerNote,
    ) -> Result<WorkerChanged> {
        self.authorise(caller, Action::ManageFleet)?;
        let note = note.map(|note| note.trim().to_owned()).filter(|note| !note.is_empty());
        let checked = note.as_deref().map_or(Ok(()), check_name);
        checked.map_err(|problem| Error::invalid(format!("a note {problem}")))?;
        let (actor, removes) = (caller.actor(), action == WorkerAction::Remove);
        self.uninterrupted(|service| async move {
            let _enrolling = service.directory.enrolling.lock().await;
            let changed = service.scheduler.change_with_extras(move |pool, extras, now| {
                let name = member(pool, id)?.name;
                pool.act_on_worker(&name, action, note.clone(), now)?;
                let event = actor.did(audited_as(action), subject(&name));
                extras.audit.push(event.with(note.unwrap_or_default()));
                extras.removed_workers.extend(removes.then_some(name));
                admin_state(pool, id)
            });
            let changed = changed.await??;
            if removes {
                service.directory.note_removal(&changed.name).await;
            }
            Ok(changed)
        })
        .await
    }

    /// `PUT /workers/{id}/projects`: has a worker work only for these, or for all if there are none.
    pub async fn limit_worker(
        &self,
        caller: &Caller,
        id: WorkerId,
        WorkerProjects { projects }: WorkerProjects,
    ) -> Result<WorkerChanged> {
        self.authorise(caller, Action::ManageFleet)?;
        let names = project_names(projects)?;
        let worker = self.scheduler.read(move |pool, _| member(pool, id)).await??;
        let detail = if names.is_empty() { "all projects".into() } else { names.join(", ") };
        let event = caller.did(AuditAction::LimitWorker, subject(&worker.name)).with(detail);
        self.uninterrupted(|service| async move {
            let mut projects = BTreeMap::new();
            for name in names {
                projects.insert(service.directory.ensure_project(&name).await?, name);
            }
            let limited = service.change_audited(event, move |pool, _| {
                pool.limit_worker(&worker.name, projects)?;
                admin_state(pool, id)
            });
            limited.await?
        })
        .await
    }
}

/// A worker as the subject of an entry in the audit log.
pub(crate) fn subject(worker_name: &str) -> String {
    format!("worker {worker_name}")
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
