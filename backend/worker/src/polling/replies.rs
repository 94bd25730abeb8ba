//! What the worker does about the service's answers and refusals.

use std::mem;

use tally_client::ClientError;
use tally_model::worker::WorkerInfo;
use tally_protocol::api::ErrorCode;
use tally_protocol::poll::{AttemptResult, NewTimeout, PollReply};
use tokio::time::Instant;

use super::pacing::DEBOUNCE;
use super::{Link, PollLoop};
use crate::attempt::Turn;
use crate::error::Failure;
use crate::{WorkerError, enrol};

impl PollLoop {
    pub(super) fn handle_reply(&mut self, sequence: u64, mut reply: PollReply) {
        if mem::replace(&mut self.link, Link::Up) != Link::Up {
            let WorkerInfo { name, slots, .. } = &self.info;
            let plural = if *slots == 1 { "" } else { "s" };
            tracing::info!("worker {name} offers {slots} slot{plural} to {}", self.client.url());
        }
        self.pacing.answered(sequence, Instant::now());
        // An overtaken call gets an empty reply, which says nothing of what the service has or wants.
        if sequence > self.obeyed && (self.pacing.is_latest(sequence) || !reply.is_empty()) {
            self.obeyed = sequence;
            // A later call has said that they are not running, and the service may have given
            // their slots to others. If not, it sends them again.
            if !self.pacing.is_latest(sequence) && !mem::take(&mut reply.assignments).is_empty() {
                self.must_ask_again = true;
                self.pacing.call_by(Instant::now());
            }
            self.obey(reply);
            self.questions.confirm(sequence);
        }
    }

    fn obey(&mut self, reply: PollReply) {
        let (mut changed, mut urgent) = (false, false);
        for attempt in reply.cancellations {
            if let Some(running) = self.running.get(&attempt) {
                running.attempt.halt(Failure::cancelled());
            } else if !self.ledger.knows(attempt) {
                // Its assignment never arrived, and the service waits to hear that it is not running.
                self.ledger.end_unmeasured(attempt, Failure::cancelled().into());
                urgent = true;
            }
        }
        for attempt in reply.recalls {
            if let Some(running) = self.running.get(&attempt) {
                running.hand_back();
                // If it has its slot, the service has to hear that.
                urgent |= running.attempt.turn() != Turn::HandedBack;
            } else if !self.ledger.knows(attempt) {
                self.ledger.end_unmeasured(attempt, AttemptResult::handed_back());
                urgent = true;
            }
        }
        for assignment in reply.assignments {
            let id = assignment.attempt;
            if !self.ledger.knows(id) {
                self.start(assignment);
                changed = true;
            }
        }
        for NewTimeout { attempt, timeout } in reply.timeouts {
            // One that has timed out goes on reporting the limit that it ran into.
            if let Some(running) = self.running.get(&attempt)
                && running.attempt.check_halt().is_ok()
            {
                running.attempt.timeout.send_replace(timeout);
            }
        }
        self.latest_attempt = reply.latest_attempt.or(self.latest_attempt);
        for attempt in reply.acknowledged {
            changed |= self.ledger.acknowledge(attempt);
        }
        for question in reply.questions {
            urgent |= self.questions.ask(question, &self.executors.blobs);
        }
        for program in reply.programs {
            urgent |= self.programs.ask(program);
        }
        if reply.drain && self.drain.is_none() {
            tracing::info!("a superuser has told this worker to drain");
            self.begin_drain(Instant::now(), true);
        } else if self.drain.take_if(|drain| reply.resume && drain.is_ordered).is_some() {
            tracing::info!("a superuser has told this worker to stay");
            urgent = true;
        }
        self.last_waiting = self.waiting().count();
        // With every slot taken, the next call can wait: a short job's result will ride on it.
        let taken_slots: u64 = self.running.values().map(|running| u64::from(running.cores)).sum();
        let has_room = taken_slots < u64::from(self.info.slots);
        let owes_results = self.ledger.ended().len() > 0 && !self.has_unsent_results;
        if urgent || (changed && (has_room || owes_results)) {
            self.pacing.call_by(Instant::now());
        } else if changed {
            self.pacing.call_by(Instant::now() + DEBOUNCE);
        }
    }

    pub(super) fn handle_error(
        &mut self,
        sequence: u64,
        error: ClientError,
    ) -> Result<(), WorkerError> {
        let code = enrol::code(&error);
        match code {
            Some(ErrorCode::Removed) => {
                return Err(WorkerError::Removed(self.ledger.identity_path()));
            }
            Some(ErrorCode::Unauthenticated | ErrorCode::Forbidden) => {
                return Err(WorkerError::Forgotten);
            }
            _ => {}
        }
        let now = Instant::now();
        self.pacing.failed(sequence, now);
        if self.pacing.is_latest(sequence)
            && mem::replace(&mut self.link, Link::Down(code)) != self.link
        {
            tracing::warn!("{error}; this worker keeps trying");
        }
        if let Some(drain) = self.drain.as_mut().filter(|drain| sequence >= drain.first_call) {
            drain.deadline = now;
        }
        Ok(())
    }
}
