//! The jobs that the pool wants planned again.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tally_model::JobId;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

/// A job that is due within this time joins the batch that is due now.
const BATCH_WINDOW: Duration = Duration::from_millis(125);

/// The jobs that wait for a plan, each once, with the time from which it is due.
#[derive(Default)]
pub(crate) struct Backlog {
    jobs: Mutex<BTreeMap<JobId, Instant>>,
    added: Notify,
}

impl Backlog {
    pub(super) fn add(&self, jobs: impl IntoIterator<Item = JobId>) {
        self.add_after(Duration::ZERO, jobs);
    }

    pub(crate) fn add_after(&self, pause: Duration, jobs: impl IntoIterator<Item = JobId>) {
        let due_at = Instant::now() + pause;
        for job in jobs {
            self.jobs().entry(job).and_modify(|at| *at = due_at.min(*at)).or_insert(due_at);
            self.added.notify_one();
        }
    }

    /// Waits until a job is due, and takes those along that nearly are.
    pub(crate) async fn next(&self) -> Vec<JobId> {
        loop {
            let (first, now) = (self.jobs().values().min().copied(), Instant::now());
            match first {
                Some(first) if first <= now => {
                    let mut jobs = self.jobs();
                    let due = jobs.extract_if(.., |_, at| *at <= now + BATCH_WINDOW);
                    return due.map(|(job, _)| job).collect();
                }
                Some(first) => _ = timeout_at(first, self.added.notified()).await,
                None => self.added.notified().await,
            }
        }
    }

    fn jobs(&self) -> MutexGuard<'_, BTreeMap<JobId, Instant>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
