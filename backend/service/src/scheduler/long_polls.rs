//! The polls that wait for news. They cost nothing until one is answered or its wait ends.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tally_model::WorkerId;
use tally_pool::Pool;
use tally_protocol::poll::PollReply;
use tokio::time::Instant;

use super::{Call, PollSender, Reply, deferred};

/// Long waits end on a shared tick, a little early, since it is waking up that costs an idle
/// service most.
const TICK: Duration = Duration::from_millis(500);
const LONG_WAIT: Duration = Duration::from_secs(5);

/// The latest call of each worker that has one open.
pub(super) struct LongPolls {
    first_tick: Instant,
    polls: HashMap<WorkerId, OpenPoll>,
    deadlines: BTreeSet<(Instant, WorkerId)>,
}

pub(super) struct OpenPoll {
    pub(super) call: Arc<Call>,
    pub(super) sender: PollSender,
    pub(super) deadline: Instant,
}

impl OpenPoll {
    /// A reply that asks nothing of the worker.
    pub(super) fn empty_reply(self) -> Reply {
        deferred(
            self.sender,
            Ok(PollReply { sequence: self.call.sequence, ..PollReply::default() }),
        )
    }
}

impl LongPolls {
    pub(super) fn new() -> Self {
        Self { first_tick: Instant::now(), polls: HashMap::new(), deadlines: BTreeSet::new() }
    }

    /// When a wait that begins now is over.
    pub(super) fn deadline(&self, wait: Duration) -> Instant {
        let end = Instant::now() + wait;
        let past_tick = (end - self.first_tick).as_nanos() % TICK.as_nanos();
        if wait < LONG_WAIT { end } else { end - Duration::from_nanos(past_tick as u64) }
    }

    /// Keeps a call, and returns the one that it overtakes.
    pub(super) fn insert(&mut self, worker: WorkerId, poll: OpenPoll) -> Option<OpenPoll> {
        let older = self.remove(worker);
        self.deadlines.insert((poll.deadline, worker));
        self.polls.insert(worker, poll);
        older
    }

    /// Forgets a call whose connection has closed, unless a later one has taken its place.
    pub(super) fn forget(&mut self, worker: WorkerId, call: &Arc<Call>) {
        if self.polls.get(&worker).is_some_and(|poll| Arc::ptr_eq(&poll.call, call)) {
            self.remove(worker);
        }
    }

    /// The answer to the worker's call, if it has one open and the pool has news for it.
    pub(super) fn news(&mut self, worker: WorkerId, pool: &Pool) -> Option<Reply> {
        let reply = pool.reply(worker, self.polls.get(&worker)?.call.sequence);
        let poll = if reply.is_empty() { None } else { self.remove(worker) }?;
        // A caller that has gone reports its hang-up by itself.
        Some(deferred(poll.sender, Ok(reply)))
    }

    /// The answer to some call whose wait is over.
    pub(super) fn overdue(&mut self, now: Instant, pool: &Pool) -> Option<Reply> {
        let &(_, worker) = self.deadlines.first().filter(|(due, _)| *due <= now)?;
        let poll = self.remove(worker)?;
        Some(deferred(poll.sender, Ok(pool.reply(worker, poll.call.sequence))))
    }

    pub(super) fn answer_all(self) {
        self.polls.into_values().for_each(|poll| poll.empty_reply()());
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }

    fn remove(&mut self, worker: WorkerId) -> Option<OpenPoll> {
        let poll = self.polls.remove(&worker)?;
        self.deadlines.remove(&(poll.deadline, worker));
        Some(poll)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_waits_are_cut_to_the_tick() {
        let (long_polls, odd) = (LongPolls::new(), Duration::from_millis(123));
        let long = long_polls.deadline(LONG_WAIT + odd) - long_polls.first_tick;
        assert!(long >= LONG_WAIT && long.as_nanos() % TICK.as_nanos() == 0, "{long:?}");
        assert!(long_polls.deadline(odd) >= long_polls.first_tick + odd);
    }
}
