//! What superusers do to workers, and the attempts whose fate is unknown.

use std::collections::BTreeMap;

use tally_model::record::{AdminState, Admission, UnconfirmedRecord};
use tally_model::{AttemptId, ProjectId, Timestamp, WorkerId};
use tally_protocol::api::WorkerAction;

use crate::fleet::{Attempt, Worker};
use crate::{Pool, Refusal};

impl Pool {
    /// Approves, pauses, resumes, drains or removes a worker, or abandons its attempts whose fate
    /// is unknown. The note says why it takes no work.
    pub fn act_on_worker(
        &mut self,
        name: &str,
        action: WorkerAction,
        note: Option<String>,
        now: Timestamp,
    ) -> Result<WorkerId, Refusal> {
        use Admission::{Active, Draining, Paused, Removed, Unapproved};
        let worker = self.member(name)?;
        let (id, refuse) = (worker.id, |why: &str| Err(Refusal::Conflict(format!("{name} {why}"))));
        let admission = match (action, worker.admin_state.admission) {
            (WorkerAction::Abandon, _) if worker.admin_state.unconfirmed.is_empty() => {
                return refuse("has no attempt whose fate is unknown");
            }
            (WorkerAction::Abandon, _) => {
                self.release_unconfirmed(id, |_| true);
                return Ok(id);
            }
            (WorkerAction::Remove, _) => Removed,
            (WorkerAction::Approve, Unapproved) => Active,
            (WorkerAction::Approve, _) => return refuse("is approved already"),
            (_, Unapproved) => return refuse("has yet to be approved"),
            (WorkerAction::Resume, _) => Active,
            (WorkerAction::Pause, _) => Paused,
            (WorkerAction::Drain, _) => Draining,
        };
        self.change_admin_state(id, |admin_state| {
            (admin_state.admission, admin_state.note) =
                (admission, note.filter(|_| admission != Active));
        });
        if action == WorkerAction::Resume {
            self.fleet.edit(id, |worker| (worker.bench, worker.evidence) = Default::default());
        } else if action == WorkerAction::Remove {
            self.fleet.edit(id, |worker| {
                (worker.online_until, worker.lease_until) = (None, None);
                // The jobs are not to blame, so these count as attempts that never began.
                worker.attempts.values_mut().for_each(|attempt| attempt.delivered = false);
            });
            self.disinherit(id, "its worker was removed", now);
        }
        self.outbox.woken.insert(id);
        Ok(id)
    }

    /// Has a worker work only for these projects, or for all if there are none.
    pub fn limit_worker(
        &mut self,
        name: &str,
        projects: BTreeMap<ProjectId, String>,
    ) -> Result<WorkerId, Refusal> {
        let id = self.member(name)?.id;
        self.change_admin_state(id, |admin_state| admin_state.projects = projects);
        Ok(id)
    }

    /// Sets how many a worker has of a resource, or goes back to what it reports.
    pub fn set_worker_resource(
        &mut self,
        name: &str,
        resource: String,
        count: Option<u32>,
    ) -> Result<WorkerId, Refusal> {
        let id = self.member(name)?.id;
        if count.is_some() && self.fleet.resources.contains_key(&resource) {
            return Err(Refusal::Conflict(format!(
                "{resource} is counted across the farm, so name no worker"
            )));
        }
        self.change_admin_state(id, |admin_state| match count {
            Some(count) => _ = admin_state.resources.insert(resource, count),
            None => _ = admin_state.resources.remove(&resource),
        });
        Ok(id)
    }

    /// The worker of this name, unless it has been removed.
    pub(crate) fn member(&self, name: &str) -> Result<&Worker, Refusal> {
        let worker =
            self.fleet.named(name).filter(|it| it.admin_state.admission != Admission::Removed);
        worker.ok_or_else(|| Refusal::Unknown(format!("there is no worker named {name:?}")))
    }

    /// How a worker starts out, and one that comes back as another.
    pub(crate) fn first_admission(&self) -> Admission {
        if self.settings.requires_approval { Admission::Unapproved } else { Admission::Active }
    }

    pub(crate) fn change_admin_state(
        &mut self,
        id: WorkerId,
        change: impl FnOnce(&mut AdminState),
    ) {
        self.fleet.edit(id, |worker| change(&mut worker.admin_state));
        self.outbox.changed_workers.insert(id);
        self.fleet.reconsider(id);
        self.fleet.reconsider_all();
    }

    /// Takes from a worker all that its ledger had: attempts, doubts, kept room, reservations, and
    /// the counts that were set for its resources.
    pub(crate) fn disinherit(&mut self, id: WorkerId, why: &str, now: Timestamp) {
        self.lose_attempts(id, why, now);
        self.release_unconfirmed(id, |_| true);
        self.end_reservations(|reservation| reservation.worker == Some(id), now);
        self.fleet.edit(id, |worker| (worker.kept, worker.strays) = (None, Vec::new()));
        // It may come back as other hardware.
        self.change_admin_state(id, |admin_state| admin_state.resources.clear());
    }

    /// Has an attempt that is about to be given up on go on counting against limits.
    pub(crate) fn mark_unconfirmed(&mut self, worker: WorkerId, id: AttemptId, now: Timestamp) {
        let Attempt { record, declared_bytes, .. } = &self.fleet[worker].attempts[&id];
        let unconfirmed = UnconfirmedRecord {
            attempt: id,
            job: record.job,
            project: record.context.project,
            cores: record.context.cores,
            declared_bytes: *declared_bytes,
            resources: record.context.resources.clone(),
            indices: record.context.indices.clone(),
            since: now,
        };
        self.fleet.add_unconfirmed(worker, unconfirmed);
        self.outbox.changed_workers.insert(worker);
    }

    pub(crate) fn release_unconfirmed(
        &mut self,
        worker: WorkerId,
        settled: impl Fn(&UnconfirmedRecord) -> bool,
    ) {
        if self.fleet.release_unconfirmed(worker, settled) {
            self.outbox.changed_workers.insert(worker);
        }
    }
}
