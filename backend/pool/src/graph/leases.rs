//! The deadlines of the runs that depend on their client.

use std::collections::{BTreeMap, BTreeSet};

use tally_model::{RunId, Timestamp};

/// When each such run lapses unless its client shows up again.
#[derive(Default)]
pub(crate) struct ClientLeases {
    by_run: BTreeMap<RunId, Timestamp>,
    by_time: BTreeSet<(Timestamp, RunId)>,
}

impl ClientLeases {
    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.by_time.first().map(|(deadline, _)| *deadline)
    }

    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp)) {
        self.by_run.values_mut().for_each(step);
        self.by_time = self.by_run.iter().map(|(run, deadline)| (*deadline, *run)).collect();
    }

    pub(super) fn set(&mut self, run: RunId, deadline: Timestamp) {
        if let Some(before) = self.by_run.insert(run, deadline) {
            self.by_time.remove(&(before, run));
        }
        self.by_time.insert((deadline, run));
    }

    pub(super) fn pop_lapsed(&mut self, now: Timestamp) -> Option<RunId> {
        self.next_deadline().filter(|deadline| *deadline <= now)?;
        let (_, run) = self.by_time.pop_first()?;
        self.by_run.remove(&run);
        Some(run)
    }
}
