//! Who the workers are, for a service that decides which credential speaks for which.

use tally_model::record::Admission;
use tally_model::worker::WorkerInfo;
use tally_model::{AttemptId, WorkerId};

use crate::{Pool, Refusal};

impl Pool {
    /// A worker's name and admission, even once it has been removed.
    pub fn admission(&self, id: WorkerId) -> Option<(&str, Admission)> {
        self.fleet.get(id).map(|worker| (&*worker.info.name, worker.admin_state.admission))
    }

    /// The worker that has an attempt, unless that has ended.
    pub fn holder(&self, attempt: AttemptId) -> Option<&WorkerInfo> {
        self.fleet.worker_of(attempt).map(|worker| &worker.info)
    }

    /// Refuses a ledger that has been removed, and one that wants the name of a worker that is online.
    pub fn check_ledger(&self, name: &str, ledger: &str) -> Result<(), Refusal> {
        let Some(known) = self.fleet.named(name) else { return Ok(()) };
        match known.info.ledger == ledger {
            true if known.admin_state.admission == Admission::Removed => Err(Refusal::Removed),
            false if known.is_online() => Err(Refusal::Conflict(format!(
                "another worker named {name:?} is online; choose a different name"
            ))),
            _ => Ok(()),
        }
    }
}
