//! The further interface of a control that asks an outside program just before a job starts.

use tally_model::JobId;
use tally_model::explain::Hold;

use crate::fleet::Worker;
use crate::queue::Gating;
use crate::settings::Settings;

pub(crate) trait Gate {
    /// Whether the operator has given it a program.
    fn is_set(&self, settings: &Settings) -> bool;

    /// Whether a job that a worker has chosen may start.
    fn clear(&mut self, job: JobId, settings: &Settings) -> Clearance;

    /// Why a worker that has a job to take is waiting at this gate.
    fn delay(&self, worker: &Worker) -> Option<Hold>;

    /// Why a job may not start even if a superuser dispatches it.
    fn objection(&self, _job: JobId, _settings: &Settings) -> Option<Hold> {
        None
    }

    /// Where a job stands. It is part of the job's class, so that [`Control::hold`] can go by it.
    ///
    /// [`Control::hold`]: super::Control::hold
    fn gating(&self, _job: JobId) -> Gating {
        Gating::Open
    }

    /// The jobs whose gating may have changed since the last call.
    fn take_regated(&mut self) -> Vec<JobId> {
        Vec::new()
    }

    /// The jobs that the program wants to go first, if it has a say in that.
    fn order(&self, _settings: &Settings) -> Option<&[JobId]> {
        None
    }

    /// Drops the answer about a job that has left the queue or has been modified.
    fn forget(&mut self, _job: JobId) {}

    /// Takes note that all that could be assigned has been.
    fn finish_pass(&mut self) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clearance {
    Granted,
    /// The program is being asked about this very job, and the worker waits a round for the answer.
    Requested,
    /// The worker takes nothing more in this pass.
    Withheld,
}
