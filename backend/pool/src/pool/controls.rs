//! Commands for the controls that take any.

use tally_model::{JobId, ProjectId, ReservationId, Timestamp};
use tally_protocol::api::{NewReservation, Reservation};

use super::Pool;
use crate::refusal::Refusal;

impl Pool {
    /// Sets a worker or resource aside for a project, whose name the request has. What runs there
    /// already goes on.
    pub fn reserve(
        &mut self,
        project: ProjectId,
        new: NewReservation,
        now: Timestamp,
    ) -> Result<Reservation, Refusal> {
        self.controls.reservations.edit().reserve(project, new, &self.fleet, now)
    }

    /// Ends a reservation now.
    pub fn release(&mut self, id: ReservationId, now: Timestamp) -> Result<Reservation, Refusal> {
        self.controls.reservations.edit().release(id, &self.fleet, now)
    }

    /// Takes the activation filter's answer about a job: yes, or why not. Either holds for the
    /// interval. Every question must get one, even if its job has gone.
    pub fn activate(&mut self, job: JobId, answer: Result<(), String>, now: Timestamp) {
        let project = self.to_activate(job).map(|(run, _)| run.project);
        self.controls.activation.edit().answer(job, project, answer, &self.settings, now);
        self.fleet.stop_awaiting_gate(job);
    }

    /// Takes the provider's order, of which the first 64 count, or what went wrong. After a fault
    /// nothing starts, and the pool does not ask again: try until there is an order.
    pub fn propose(&mut self, answer: Result<Vec<JobId>, String>) {
        if self.settings.has_provider {
            self.controls.provider.edit().answer(answer);
        }
    }
}
