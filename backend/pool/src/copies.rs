//! Machines that are started from one image share a worker's name, ledger and credential. Only
//! one process at a time speaks for the worker, or each of them would run its attempts.

use std::time::Duration;

use tally_model::{Timestamp, WorkerId};
use tally_protocol::poll::Poll;

use crate::fleet::Worker;
use crate::{Pool, Refusal};

/// A worker that has attempts calls more often than this.
const BUSY_SILENCE: Duration = Duration::from_secs(5);

impl Pool {
    /// Has the caller speak for a worker whose ledger it holds, unless another process still does.
    pub(crate) fn admit_process(
        &mut self,
        id: WorkerId,
        poll: &Poll,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let worker = &self.fleet[id];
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
        if worker.is_online() || worker.holders().next().is_some() {
            return Err(refusal(poll));
        }
        self.fleet.edit(id, Worker::forget_calls);
        Ok(())
    }

    /// Stores who speaks for a worker, so that no copy gets in when the service restarts.
    pub(crate) fn note_process(&mut self, id: WorkerId, poll: &Poll) {
        if self.fleet[id].admin_state.process != process_of(poll) {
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
    pub(crate) fn forget_calls(&mut self) {
        (self.call, self.admin_state.last_grant, self.stored_grant) = Default::default();
    }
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
