//! What the service does without being asked.

use tally_store::Channel;

use crate::artifacts::Sweeper;
use crate::notify::Notifier;
use crate::{Service, Shared};

impl Service {
    /// Starts the loops, which end when the service stops.
    pub(super) fn start_background(&self, shared: &Shared) {
        self.spawn(self.runs.clone().replan_all());
        self.spawn(self.artifacts.clone().mirror_wanted());
        self.spawn(self.programs.clone().answer_activations());
        self.spawn_to_its_end(self.programs.clone().run_providers());
        self.spawn_to_its_end(Sweeper::new(shared, self.artifacts.clone()).run());
        self.spawn(self.logs.clone().flush_logs());
        for channel in Channel::ALL {
            self.spawn(Notifier::new(shared).run(channel));
        }
        self.spawn(self.runs.clone().follow_tasks());
        self.spawn(self.runs.clone().cancel_outdated());
        for name in shared.config.forges.keys() {
            self.spawn(self.forges.clone().report(name.clone()));
        }
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.spawn_to_its_end(self.scheduler.stopping().clone().run_until_cancelled_owned(work));
    }

    /// Spawns work that a shutdown waits for, since it may have a program running.
    fn spawn_to_its_end(&self, work: impl Future + Send + 'static) {
        let at_work = self.programs.at_work();
        tokio::spawn(async move {
            work.await;
            drop(at_work);
        });
    }
}
