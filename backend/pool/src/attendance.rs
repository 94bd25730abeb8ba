//! Runs that depend on their client: those that someone waits for, and those still being sent.

use std::collections::{BTreeMap, BTreeSet};

use tally_model::record::{Ability, JobDefinition, Requirements, Work};
use tally_model::units::Span;
use tally_model::{RunId, Timestamp};

use crate::graph::Run;
use crate::{Addition, Pool};

/// When each such run lapses unless its client shows up again.
#[derive(Default)]
pub(crate) struct Attendance {
    by_run: BTreeMap<RunId, Timestamp>,
    by_time: BTreeSet<(Timestamp, RunId)>,
}

impl Attendance {
    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.by_time.first().map(|(deadline, _)| *deadline)
    }

    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp)) {
        self.by_run.values_mut().for_each(step);
        self.by_time = self.by_run.iter().map(|(run, deadline)| (*deadline, *run)).collect();
    }

    fn set(&mut self, run: RunId, deadline: Timestamp) {
        if let Some(before) = self.by_run.insert(run, deadline) {
            self.by_time.remove(&(before, run));
        }
        self.by_time.insert((deadline, run));
    }

    fn pop_lapsed(&mut self, now: Timestamp) -> Option<RunId> {
        self.next_deadline().filter(|deadline| *deadline <= now)?;
        let (_, run) = self.by_time.pop_first()?;
        self.by_run.remove(&run);
        Some(run)
    }
}

fn needs_its_client(run: &Run) -> bool {
    run.options().attached || run.record.status.expecting
}

impl Pool {
    /// Notes that a run's client is still there, which it must show once in every grace period.
    pub fn attend(&mut self, run: RunId, now: Timestamp) {
        if self.graph.run(run).is_some_and(needs_its_client) {
            self.attendance.set(run, now + self.settings.grace);
        }
    }

    pub(crate) fn lapse_runs(&mut self, now: Timestamp) {
        let grace = Span(self.settings.grace);
        while let Some(id) = self.attendance.pop_lapsed(now) {
            let Some(run) = self.unfinished_run(id).ok().filter(|run| needs_its_client(run)) else {
                continue;
            };
            if run.options().attached {
                self.stop_run(
                    id,
                    true,
                    &format!("its run's client had been gone for {grace}"),
                    now,
                );
                continue;
            }
            // What has arrived goes on, but the run must not pass for complete.
            let name = "remaining targets";
            let broken_off = JobDefinition {
                name: name.into(),
                package: name.into(),
                requirements: Requirements::of(Ability::Nix),
                memory_bytes: 0,
                timeout: None,
                retries: 0,
                work: Work::Invalid {
                    error: format!(
                        "the client that was sending the targets had been gone for {grace}"
                    ),
                },
            };
            if self
                .extend(
                    id,
                    Addition {
                        jobs: vec![(broken_off, Vec::new())],
                        roots: vec![0],
                        planned_at: now,
                        ..Addition::default()
                    },
                    now,
                )
                .is_ok()
            {
                self.graph.set_expecting(id, false);
            }
        }
    }
}
