//! What superusers do to workers.

use std::collections::BTreeMap;

use tally_model::record::{AdminState, Admission};
use tally_model::{MAX_LABELS, ProjectId, WorkerId};
use tally_protocol::api::{WorkerAction, WorkerLabels};

use super::Fleet;
use super::worker::Worker;
use crate::refusal::Refusal;

impl Fleet {
    /// Changes what a worker may do. After a removal, the caller must end its attempts.
    pub(crate) fn act_on_worker(
        &mut self,
        name: &str,
        action: WorkerAction,
        note: Option<String>,
    ) -> Result<WorkerId, Refusal> {
        use Admission::{Active, Draining, Paused, Removed, Unapproved};
        let worker = self.registered(name)?;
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
            self.edit(id, |worker| (worker.bench, worker.faults) = Default::default());
        } else if action == WorkerAction::Remove {
            self.edit(id, |worker| {
                (worker.online_until, worker.lease_until) = (None, None);
                // The jobs are not to blame, so these count as attempts that never began.
                worker.attempts.values_mut().for_each(|attempt| attempt.delivered = false);
            });
        }
        self.woken.insert(id);
        Ok(id)
    }

    pub(crate) fn limit_worker(
        &mut self,
        name: &str,
        projects: BTreeMap<ProjectId, String>,
    ) -> Result<WorkerId, Refusal> {
        let id = self.registered(name)?.id;
        self.change_admin_state(id, |admin_state| admin_state.projects = projects);
        Ok(id)
    }

    pub(crate) fn label_worker(
        &mut self,
        name: &str,
        WorkerLabels { reset, remove, set }: WorkerLabels,
    ) -> Result<WorkerId, Refusal> {
        let worker = self.registered(name)?;
        let mut labels = if reset { BTreeMap::new() } else { worker.admin_state.labels.clone() };
        for name in remove {
            match worker.info.labels.get(&name) {
                Some(_) => labels.insert(name, None),
                None => labels.remove(&name),
            };
        }
        labels.extend(set.0.into_iter().map(|(name, value)| (name, Some(value))));
        if labels.len() > MAX_LABELS {
            return Err(Refusal::Conflict(format!(
                "{name} may be given at most {MAX_LABELS} labels"
            )));
        }
        let id = worker.id;
        self.change_admin_state(id, |admin_state| admin_state.labels = labels);
        Ok(id)
    }

    pub(crate) fn set_worker_resource(
        &mut self,
        name: &str,
        resource: String,
        count: Option<u32>,
    ) -> Result<WorkerId, Refusal> {
        let id = self.registered(name)?.id;
        if count.is_some() && self.resources.contains_key(&resource) {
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
    pub(crate) fn registered(&self, name: &str) -> Result<&Worker, Refusal> {
        let worker = self.named(name).filter(|it| it.admin_state.admission != Admission::Removed);
        worker.ok_or_else(|| Refusal::Unknown(format!("there is no worker named {name:?}")))
    }

    pub(super) fn change_admin_state(
        &mut self,
        id: WorkerId,
        change: impl FnOnce(&mut AdminState),
    ) {
        self.edit(id, |worker| change(&mut worker.admin_state));
        self.note_offer(id);
        self.unsaved.insert(id);
        self.changes.workers.insert(id);
        self.changes.shared = true;
    }

    /// Forgets what went with a worker's ledger: unconfirmed attempts, kept room, and the labels
    /// and counts of resources that were set for it.
    pub(crate) fn reset(&mut self, id: WorkerId) {
        self.release_unconfirmed(id, |_| true);
        self.edit(id, |worker| (worker.matching.kept, worker.orphans) = (None, Vec::new()));
        // It may come back as other hardware.
        self.change_admin_state(id, |it| (it.resources, it.labels) = Default::default());
    }
}
