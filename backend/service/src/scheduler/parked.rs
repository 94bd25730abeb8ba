//! The polls that wait for news. They cost nothing until one is answered or its wait ends.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tally_model::WorkerId;
use tally_pool::Pool;
use tally_protocol::poll::PollReply;
use tokio::time::Instant;

use super::{Call, PollSender, Release, release};

/// Long waits end on a beat, a little early, since it is waking up that costs an idle service most.
const BEAT: Duration = Duration::from_millis(500);
const LONG_WAIT: Duration = Duration::from_secs(5);

/// The latest call of each worker that has one open.
pub(super) struct Parked {
    first_beat: Instant,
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
    pub(super) fn dismissal(self) -> Release {
        release(self.sender, Ok(PollReply { sequence: self.call.sequence, ..PollReply::default() }))
    }
}

impl Parked {
    pub(super) fn new() -> Self {
        Self { first_beat: Instant::now(), polls: HashMap::new(), deadlines: BTreeSet::new() }
    }

    /// When a wait that begins now is over.
    pub(super) fn deadline(&self, wait: Duration) -> Instant {
        let end = Instant::now() + wait;
        let past_beat = (end - self.first_beat).as_nanos() % BEAT.as_nanos();
        if wait < LONG_WAIT { end } else { end - Duration::from_nanos(past_beat as u64) }
    }

    /// Parks a call, and returns the one that it overtakes.
    pub(super) fn park(&mut self, worker: WorkerId, poll: OpenPoll) -> Option<OpenPoll> {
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
    pub(super) fn news(&mut self, worker: WorkerId, pool: &Pool) -> Option<Release> {
        let reply = pool.reply(worker, self.polls.get(&worker)?.call.sequence);
        let poll = if reply.is_empty() { None } else { self.remove(worker) }?;
        // A caller that has gone reports its hang-up by itself.
        Some(release(poll.sender, Ok(reply)))
    }

    /// The answer to some call whose wait is over.
    pub(super) fn overdue(&mut self, now: Instant, pool: &Pool) -> Option<Release> {
        let &(_, worker) = self.deadlines.first().filter(|(due, _)| *due <= now)?;
        let poll = self.remove(worker)?;
        Some(release(poll.sender, Ok(pool.reply(worker, poll.call.sequence))))
    }

    pub(super) fn dismiss_all(self) {
        self.polls.into_values().for_each(|poll| poll.dismissal()());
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
    fn only_long_waits_are_cut_to_the_beat() {
        let (parked, odd) = (Parked::new(), Duration::from_millis(123));
        let long = parked.deadline(LONG_WAIT + odd) - parked.first_beat;
        assert!(long >= LONG_WAIT && long.as_nanos() % BEAT.as_nanos() == 0, "{long:?}");
        assert!(parked.deadline(odd) >= parked.first_beat + odd);
    }
}
