//! Runs that depend on their client: those that someone waits for, and those still being sent.

use tally_model::record::{Ability, JobDefinition, Requirements, Work};
use tally_model::units::Span;
use tally_model::{RunId, Timestamp};

use super::Graph;
use super::growth::Addition;
use super::job::{Run, Stopped};
use crate::settings::Settings;

fn needs_its_client(run: &Run) -> bool {
    run.options().attached || run.record.status.expecting
}

impl Graph {
    pub(crate) fn attend(&mut self, run: RunId, settings: &Settings, now: Timestamp) {
        if self.run(run).is_some_and(needs_its_client) {
            self.leases.set(run, now + settings.grace);
        }
    }

    pub(crate) fn next_deadline(&self, now: Timestamp) -> Option<Timestamp> {
        if self.remainders.is_empty() { self.leases.next_deadline() } else { Some(now) }
    }

    /// Ends the runs whose client has been gone for the grace period.
    pub(crate) fn lapse_runs(&mut self, settings: &Settings, now: Timestamp) -> Stopped {
        let mut stopped = Stopped::new();
        let grace = Span(settings.grace);
        while let Some(id) = self.leases.pop_lapsed(now) {
            let Some(run) = self.unfinished_run(id).ok().filter(|run| needs_its_client(run)) else {
                continue;
            };
            if run.options().attached {
                let why = format!("its run's client had been gone for {grace}");
                stopped.extend(self.stop_run(id, true, &why, now).1);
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
                labels: Default::default(),
                work: Work::Invalid {
                    error: format!(
                        "the client that was sending the targets had been gone for {grace}"
                    ),
                },
            };
            let jobs = vec![(broken_off, Vec::new())];
            let mut addition =
                Addition { jobs, roots: vec![0], planned_at: now, ..Addition::default() };
            if self.extend(id, &mut addition, settings, now).is_ok() {
                self.set_expecting(id, false);
            }
        }
        stopped
    }
}
