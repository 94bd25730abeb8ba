//! What the service does without being asked.

use std::sync::Arc;

use tally_store::Channel;

use crate::Service;
use crate::builds::Backlog;

impl Service {
    /// Starts the loops, which end when the service stops. Those that are dropped then write only
    /// through the scheduler.
    pub(crate) fn start_background(&self, backlog: Arc<Backlog>) {
        let service = || Self { _running: None, ..self.clone() };
        let replanning = service();
        self.spawn(async move { replanning.replan_all(&backlog).await });
        self.spawn(service().mirror_wanted());
        self.spawn(service().answer_activations());
        self.spawn_to_its_end(service().run_providers());
        self.spawn_to_its_end(service().retain());
        self.spawn(service().tend_logs());
        for channel in Channel::ALL {
            self.spawn(service().notify(channel));
        }
        for task in &self.config.tasks {
            if let Some((project, interval)) =
                self.directory.project(&task.project).zip(task.interval)
            {
                self.spawn(service().repeat(project, task.clone(), interval.0));
            }
        }
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.spawn_to_its_end(self.signals.stopping.clone().run_until_cancelled_owned(work));
    }

    /// A shutdown waits for it, since it may have a program running.
    fn spawn_to_its_end(&self, work: impl Future + Send + 'static) {
        let at_work = self.programs.at_work();
        tokio::spawn(async move {
            work.await;
            drop(at_work);
        });
    }
}
