//! Which worker a call comes from.
//!
//! Machines that are started from one image share a worker's name, ledger and credential. Only
//! one process at a time speaks for the worker, or each of them would run its attempts.

use std::time::Duration;

use tally_model::record::{AdminState, Admission, WorkerRecord};
use tally_model::{Timestamp, WorkerId};
use tally_protocol::poll::Poll;

use super::Fleet;
use super::worker::Worker;
use crate::refusal::Refusal;
use crate::settings::Settings;

/// A worker that has attempts calls more often than this.
const BUSY_SILENCE: Duration = Duration::from_secs(5);

/// The worker that a call comes from.
pub(crate) enum Caller {
    Accepted(WorkerId),
    /// It has this worker's name and another ledger, so the worker's attempts are gone.
    Replacement(WorkerId),
}

impl Fleet {
    pub(crate) fn identify(
        &mut self,
        poll: &Poll,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Caller, Refusal> {
        let Some(known) = self.named(&poll.worker.name) else {
            let id = self.next_id();
            self.add(
                WorkerRecord {
                    id,
                    info: poll.worker.clone(),
                    memory_total_bytes: None,
                    seen_at: now,
                    admin_state: AdminState {
                        admission: first_admission(settings),
                        ..AdminState::default()
                    },
                },
                settings.abandon_after,
            );
            self.unsaved.insert(id);
            return Ok(Caller::Accepted(id));
        };
        let id = known.id;
        self.check_ledger(&poll.worker.name, &poll.worker.ledger)?;
        if known.info.ledger != poll.worker.ledger {
            return Ok(Caller::Replacement(id));
        }
        self.admit_process(id, poll, now)?;
        let is_overtaken = (poll.boot, poll.sequence) < self[id].call;
        if is_overtaken { Err(Refusal::Superseded) } else { Ok(Caller::Accepted(id)) }
    }

    /// Has a [`Caller::Replacement`] start out as a new worker does.
    pub(crate) fn readmit(&mut self, id: WorkerId, settings: &Settings) {
        if self[id].admin_state.admission == Admission::Removed || settings.requires_approval {
            self.change_admin_state(id, |state| {
                (state.admission, state.note) = (first_admission(settings), None)
            });
        }
        self.edit(id, Worker::forget_calls);
    }

    pub(crate) fn check_ledger(&self, name: &str, ledger: &str) -> Result<(), Refusal> {
        let Some(known) = self.named(name) else { return Ok(()) };
        match known.info.ledger == ledger {
            true if known.admin_state.admission == Admission::Removed => Err(Refusal::Removed),
            false if known.is_online() => Err(Refusal::Conflict(format!(
                "another worker named {name:?} is online; choose a different name"
            ))),
            _ => Ok(()),
        }
    }

    /// Has the caller speak for a worker whose ledger it holds, unless another process still does.
    fn admit_process(&mut self, id: WorkerId, poll: &Poll, now: Timestamp) -> Result<(), Refusal> {
        let worker = &self[id];
        let (Some((boot, number)), Some(caller)) = (worker.admin_state.process, process_of(poll))
        else {
            return Ok(());
        };
        if worker.admin_state.process == Some(caller) {
            return Ok(());
        }
        if poll.boot > boot && number_at(poll, boot).is_none_or(|its| its == number) {
            return if worker.could_restart_as(poll, now) { Ok(()) } else { Err(refusal(poll)) };
        }
        if worker.is_online() || worker.allocations().next().is_some() {
            return Err(refusal(poll));
        }
        self.edit(id, Worker::forget_calls);
        Ok(())
    }

    /// Stores who speaks for a worker, so that no copy gets in when the service restarts.
    pub(crate) fn note_process(&mut self, id: WorkerId, poll: &Poll) {
        if self[id].admin_state.process != process_of(poll) {
            self.change_admin_state(id, |admin_state| admin_state.process = process_of(poll));
        }
    }
}

impl Worker {
    /// A copy of a running worker has a later boot too. It shows in that the worker is still
    /// calling, or has attempts that the copy has never heard of.
    fn could_restart_as(&self, poll: &Poll, now: Timestamp) -> bool {
        self.attempts.values().all(|attempt| {
            let last_sign = self.seen_at.max(attempt.record.started_at);
            let is_listed = poll.attempts.iter().any(|report| report.id == attempt.record.id);
            (!self.is_online() || now.since(last_sign) >= BUSY_SILENCE)
                && (is_listed || !attempt.delivered)
        })
    }

    /// For a caller that counts its boots and calls anew.
    fn forget_calls(&mut self) {
        (self.call, self.admin_state.last_grant, self.stored_grant) = Default::default();
    }
}

/// How a worker starts out, and one that comes back as another.
fn first_admission(settings: &Settings) -> Admission {
    if settings.requires_approval { Admission::Unapproved } else { Admission::Active }
}

fn process_of(poll: &Poll) -> Option<(u64, u32)> {
    poll.process.map(|number| (poll.boot, number))
}

/// The number that the caller had at an earlier boot, if it remembers that far back.
fn number_at(poll: &Poll, boot: u64) -> Option<u32> {
    let boots_between = usize::try_from(poll.boot - boot - 1).ok()?;
    poll.earlier_processes.iter().rev().nth(boots_between).copied()
}

fn refusal(poll: &Poll) -> Refusal {
    Refusal::Conflict(format!(
        "another process with the identity of worker {:?} may still be at work; if this is a copy \
         of it, delete identity.json from the state directory and choose a different name",
        poll.worker.name
    ))
}
