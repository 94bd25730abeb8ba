//! What operators and their programs do to a farm.

use std::time::Duration;

use tally_model::{ProjectId, Timestamp, WorkerId};
use tally_pool::{Refusal, Settings};
use tally_protocol::api::{NewReservation, Reservation, WorkerAction};
use tally_rules::Policy;

use super::Farm;

impl Farm {
    pub(crate) fn under(policy: &str) -> Self {
        Self::with(Settings { policy: Policy::named(policy).unwrap(), ..Settings::default() })
    }

    /// Changes the settings while it runs.
    pub(crate) fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        let settings = self.settings.clone();
        self.command(|pool, _| pool.set_settings(settings));
    }

    /// Sets the service's clock, as opposed to letting time pass.
    pub(crate) fn step_clock(&mut self, to: Timestamp) {
        self.pool.step_clock(self.now, to);
        self.now = to;
        self.settle();
    }

    pub(crate) fn act(&mut self, worker: &str, action: WorkerAction) -> Result<WorkerId, Refusal> {
        self.command(|pool, now| pool.act_on_worker(worker, action, None, now))
    }

    pub(crate) fn reserve(
        &mut self,
        project: i64,
        worker: Option<&str>,
        resource: Option<(&str, u32)>,
        secs: u64,
    ) -> Result<Reservation, Refusal> {
        let new = NewReservation {
            project: format!("project {project}"),
            worker: worker.map(Into::into),
            resource: resource.map(|(name, _)| name.into()),
            count: resource.map(|(_, count)| count),
            until: self.now + Duration::from_secs(secs),
        };
        self.command(|pool, now| pool.reserve(ProjectId(project), new, now))
    }

    /// Answers the activation filter's open questions, by the jobs' names.
    pub(crate) fn activate(&mut self, mut answer: impl FnMut(&str) -> Result<(), String>) {
        for id in std::mem::take(&mut self.activations) {
            let answer = answer(&self.store.jobs[&id].definition.name);
            self.pool.activate(id, answer, self.now);
        }
        self.settle();
    }

    /// Gives the pool the order that it has asked for.
    pub(crate) fn propose(&mut self, names: &[&str]) {
        assert!(std::mem::take(&mut self.wants_proposal), "no proposal was asked for");
        let order = names.iter().map(|name| self.id(name)).collect();
        self.command(|pool, _| pool.propose(Ok(order)));
    }

    /// The names of the jobs in the order in which they started.
    pub(crate) fn starts(&self) -> Vec<&str> {
        let attempts = self.store.attempts.values();
        attempts.map(|attempt| self.store.jobs[&attempt.job].definition.name.as_str()).collect()
    }
}
