//! A step of the clock, in which no time passes.

use std::collections::BTreeSet;

use tally_model::{JobState, Timestamp};

use crate::Pool;

impl Pool {
    /// Says that the clock has been set from one time to another. Leases, time limits and waits
    /// keep their length. A reservation still ends at the time that it names.
    pub fn step_clock(&mut self, from: Timestamp, to: Timestamp) {
        let step = |time: &mut Timestamp| *time = time.stepped(from, to);
        for id in Vec::from_iter(self.fleet.iter().map(|worker| worker.id)) {
            self.fleet.edit(id, |worker| worker.step_clock(step));
            self.outbox.changed_workers.insert(id);
        }
        let jobs = self.graph.open_runs().flat_map(|run| &run.jobs).copied();
        let queued = jobs.filter(|id| self.graph[*id].status.state == JobState::Queued);
        for id in BTreeSet::from_iter(queued) {
            self.graph.status_mut(id).ready_at.iter_mut().for_each(step);
            self.entering.push(id);
        }
        self.held_since.values_mut().chain(&mut self.support_review).for_each(step);
        let restored = self.restored.iter_mut().map(|restored| &mut restored.until);
        restored.chain(&mut self.loaded_at).for_each(step);
        self.attendance.step_clock(step);
        self.activation.step_clock(step);
        self.effort.step_clock(step);
        self.fleet.reconsider_all();
    }
}
