//! What the service does without being asked.

use std::sync::Arc;

use tally_store::Channel;
use tokio_util::sync::CancellationToken;

use crate::Service;
use crate::builds::Backlog;

impl Service {
    /// Starts the loops, which end when the service stops. They write only through the scheduler,
    /// so they may be dropped at any point.
    pub(crate) fn start_background(&self, backlog: Arc<Backlog>, stopping: &CancellationToken) {
        let service = || Self { _running: None, ..self.clone() };
        let replanning = service();
        spawn(stopping, async move { replanning.replan_all(&backlog).await });
        for channel in Channel::ALL {
            spawn(stopping, service().notify(channel));
        }
        for task in &self.config.tasks {
            if let Some((project, interval)) =
                self.directory.project(&task.project).zip(task.interval)
            {
                spawn(stopping, service().repeat(project, task.clone(), interval.0));
            }
        }
    }
}

fn spawn(stopping: &CancellationToken, work: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(stopping.clone().run_until_cancelled_owned(work));
}
