//! What the pool asks of the operator's programs. It leaves its requests here and goes on, and the
//! answers come back to it as commands.

use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tally_model::JobId;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// A job for the activation filter to judge.
pub(crate) struct Question {
    pub(crate) job: JobId,
    /// Cancelled when the pool that asked is dropped.
    pub(crate) pool_gone: CancellationToken,
}

#[derive(Default)]
pub(crate) struct ProgramRequests {
    /// The pool bounds how many it has open.
    questions: Mutex<Vec<Question>>,
    /// Changes when there are new questions.
    pub(crate) asked: watch::Sender<()>,
    /// Changes when the pool wants an order from the provider.
    pub(crate) order_wanted: watch::Sender<()>,
}

impl ProgramRequests {
    pub(super) fn add(&self, jobs: Vec<JobId>, wants_order: bool, pool_gone: &CancellationToken) {
        if !jobs.is_empty() {
            let question = |job| Question { job, pool_gone: pool_gone.clone() };
            self.questions().extend(jobs.into_iter().map(question));
            self.asked.send_replace(());
        }
        if wants_order {
            self.order_wanted.send_replace(());
        }
    }

    pub(crate) fn take_questions(&self) -> Vec<Question> {
        take(&mut self.questions())
    }

    fn questions(&self) -> MutexGuard<'_, Vec<Question>> {
        self.questions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
