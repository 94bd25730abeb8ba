//! Giving slots to the attempts that were assigned ahead, and handing back those that get none.

use tally_model::worker::taken_slots;
use tally_model::{AttemptId, Outcome};
use tokio::time::Instant;

use super::{PollLoop, Running};
use crate::attempt::Turn;
use crate::error::Failure;

impl Running {
    pub(super) fn is_waiting(&self) -> bool {
        self.attempt.turn() == Turn::Waiting && self.attempt.check_halt().is_ok()
    }

    /// Stops it, unless it has got its slot.
    pub(super) fn hand_back(&self) {
        if self.is_waiting() {
            self.attempt.turn.send_replace(Turn::HandedBack);
            self.attempt.halt(Failure::new(Outcome::Deferred, ""));
        }
    }
}

impl PollLoop {
    pub(super) fn waiting(&self) -> impl Iterator<Item = (AttemptId, &Running)> {
        self.running.iter().filter(|(_, it)| it.is_waiting()).map(|(id, it)| (*id, it))
    }

    fn free_slots(&self) -> u32 {
        let started = self.running.values().filter_map(|running| match running.attempt.turn() {
            Turn::Waiting | Turn::HandedBack => None,
            turn => Some((running.cores, turn == Turn::Sending)),
        });
        self.info.slots.saturating_sub(taken_slots(self.info.slots, started))
    }

    /// Starts waiting attempts in order, as far as slots are free. Returns when the first of the
    /// others is due to be handed back.
    pub(super) fn take_turns(&mut self, now: Instant) -> Option<Instant> {
        let waiting = Vec::from_iter(self.waiting().map(|(id, _)| id));
        let mut free_slots = if waiting.is_empty() { 0 } else { self.free_slots() };
        let is_closed = self.drain.is_some() || self.owner.is_busy();
        for id in waiting {
            let running = &self.running[&id];
            if is_closed || running.start_by.is_some_and(|time| time <= now) {
                running.hand_back();
            } else if running.cores > free_slots {
                free_slots = 0;
            } else if let Err(failure) = self.executors.disk.check() {
                running.attempt.halt(failure);
            } else if let Err(error) = self.ledger.start(id) {
                running.attempt.halt(Failure::cannot_at_all("write its ledger")(error));
            } else {
                free_slots -= running.cores;
                running.attempt.turn.send_replace(Turn::Working);
            }
        }
        self.waiting().filter_map(|(_, running)| running.start_by).min()
    }
}
