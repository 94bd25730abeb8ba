//! What superusers do to workers, and the attempts whose fate is unknown.

use std::collections::BTreeMap;

use tally_model::record::{Admission, Doubt, Standing};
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
        let admission = match (action, worker.standing.admission) {
            (WorkerAction::Abandon, _) if worker.standing.doubts.is_empty() => {
                return refuse("has no attempt whose fate is unknown");
            }
            (WorkerAction::Abandon, _) => {
                self.release_doubts(id, |_| true);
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
        self.change_standing(id, |standing| {
            (standing.admission, standing.note) = (admission, note.filter(|_| admission != Active));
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
        self.change_standing(id, |standing| standing.projects = projects);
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
        self.change_standing(id, |standing| match count {
            Some(count) => _ = standing.resources.insert(resource, count),
            None => _ = standing.resources.remove(&resource),
        });
        Ok(id)
    }

    /// The worker of this name, unless it has been removed.
    pub(crate) fn member(&self, name: &str) -> Result<&Worker, Refusal> {
        let worker =
            self.fleet.named(name).filter(|it| it.standing.admission != Admission::Removed);
        worker.ok_or_else(|| Refusal::Unknown(format!("there is no worker named {name:?}")))
    }

    /// How a worker starts out, and one that comes back as another.
    pub(crate) fn first_admission(&self) -> Admission {
        if self.settings.requires_approval { Admission::Unapproved } else { Admission::Active }
    }

    pub(crate) fn change_standing(&mut self, id: WorkerId, change: impl FnOnce(&mut Standing)) {
        self.fleet.edit(id, |worker| change(&mut worker.standing));
        self.outbox.changed_workers.insert(id);
        self.fleet.reconsider(id);
        self.fleet.reconsider_all();
    }

    /// Takes from a worker all that its ledger had: attempts, doubts, kept room, reservations, and
    /// the counts that were set for its resources.
    pub(crate) fn disinherit(&mut self, id: WorkerId, why: &str, now: Timestamp) {
        self.lose_attempts(id, why, now);
        self.release_doubts(id, |_| true);
        self.end_reservations(|reservation| reservation.worker == Some(id), now);
        self.fleet.edit(id, |worker| (worker.kept, worker.strays) = (None, Vec::new()));
        // It may come back as other hardware.
        self.change_standing(id, |standing| standing.resources.clear());
    }

    /// Has an attempt that is about to be given up on go on counting against limits.
    pub(crate) fn doubt(&mut self, worker: WorkerId, id: AttemptId, now: Timestamp) {
        let Attempt { record, declared_bytes, .. } = &self.fleet[worker].attempts[&id];
        let doubt = Doubt {
            attempt: id,
            job: record.job,
            project: record.context.project,
            cores: record.context.cores,
            declared_bytes: *declared_bytes,
            resources: record.context.resources.clone(),
            indices: record.context.indices.clone(),
            since: now,
        };
        self.fleet.add_doubt(worker, doubt);
        self.outbox.changed_workers.insert(worker);
    }

    pub(crate) fn release_doubts(&mut self, worker: WorkerId, settled: impl Fn(&Doubt) -> bool) {
        if self.fleet.release_doubts(worker, settled) {
            self.outbox.changed_workers.insert(worker);
        }
    }
}
