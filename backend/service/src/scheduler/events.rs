//! Wakes the clients that wait for a run, a job or a log to change.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tally_model::record::Changes;
use tally_model::units::Span;
use tally_model::{AttemptId, JobId, RunId, RunState};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    Run(RunId),
    RunEnd(RunId),
    Job(JobId),
    /// The log grows, or its attempt ends.
    Log(AttemptId),
    /// There are new notifications to send.
    Notifications,
    /// A forge may have to be told something.
    Statuses,
    /// A task's run has begun, or has found its commit.
    Commits,
    /// Anything that a board may show.
    Farm,
}

/// Holds a topic only while somebody waits on it.
pub(crate) struct Events {
    topics: Mutex<HashMap<Topic, watch::Sender<()>>>,
    /// Goes up with each [`Topic::Farm`] event.
    version: AtomicU64,
    stopping: CancellationToken,
}

/// Subscribe first and read the state second, and no change can slip in between.
pub(crate) struct Subscription<'a> {
    events: &'a Events,
    topic: Topic,
    receiver: Option<watch::Receiver<()>>,
}

/// When a wait that a client asked for ends.
pub(crate) fn deadline(wait_secs: Option<f64>) -> Instant {
    Instant::now() + Span::from_secs(wait_secs.unwrap_or(0.0)).0.min(LONGEST_WAIT)
}

impl Events {
    pub(super) fn new(stopping: CancellationToken) -> Self {
        Self { topics: Mutex::default(), version: AtomicU64::new(0), stopping }
    }

    pub(crate) fn subscribe(&self, topic: Topic) -> Subscription<'_> {
        let receiver = self.topics().entry(topic).or_default().subscribe();
        Subscription { events: self, topic, receiver: Some(receiver) }
    }

    pub(crate) fn publish(&self, news: impl IntoIterator<Item = Topic>) {
        let topics = self.topics();
        if !topics.is_empty() {
            let senders = news.into_iter().filter_map(|topic| topics.get(&topic));
            senders.for_each(|sender| sender.send_replace(()));
        }
    }

    pub(crate) fn version(&self) -> u64 {
        self.version.load(Ordering::Acquire)
    }

    /// Tells the open boards that something has changed.
    pub(crate) fn publish_farm(&self) {
        self.version.fetch_add(1, Ordering::Release);
        self.publish([Topic::Farm]);
    }

    pub(super) fn publish_commit(&self, changes: &Changes) {
        self.publish_farm();
        let ended = changes.runs.iter().filter(|(_, status)| status.state != RunState::Running);
        self.publish(changes.runs.iter().map(|(id, _)| Topic::Run(*id)));
        self.publish(ended.map(|(id, _)| Topic::RunEnd(*id)));
        self.publish(changes.jobs.iter().map(|(id, _)| Topic::Job(*id)));
        self.publish(changes.ended_attempts.iter().map(|(id, _)| Topic::Log(*id)));
    }

    /// Wakes every subscriber, for when it is unknown what has changed.
    pub(super) fn publish_all(&self) {
        self.publish_farm();
        self.topics().values().for_each(|sender| sender.send_replace(()));
    }

    fn topics(&self) -> MutexGuard<'_, HashMap<Topic, watch::Sender<()>>> {
        self.topics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Subscription<'_> {
    /// Whether there is news before the deadline, and before the service stops.
    pub(crate) async fn wait_until(&mut self, deadline: Instant) -> bool {
        let Some(receiver) = self.receiver.as_mut().filter(|_| Instant::now() < deadline) else {
            return false;
        };
        tokio::select! {
            biased;
            () = self.events.stopping.cancelled() => false,
            _ = receiver.changed() => true,
            () = tokio::time::sleep_until(deadline) => false,
        }
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut topics = self.events.topics();
        // Under the lock, so that of two that leave at once, one sees that it is the last.
        self.receiver = None;
        if topics.get(&self.topic).is_some_and(watch::Sender::is_closed) {
            topics.remove(&self.topic);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_topic_lasts_as_long_as_its_last_subscriber() {
        let events = Events::new(CancellationToken::new());
        let topic = Topic::Job(JobId(1));
        let (first, mut second) = (events.subscribe(topic), events.subscribe(topic));
        drop(first);
        events.publish([topic]);
        assert!(second.wait_until(deadline(Some(60.0))).await);
        drop(second);
        assert!(events.topics().is_empty());
    }

    #[test]
    fn any_number_is_a_bounded_wait() {
        for secs in [f64::NAN, f64::INFINITY, -1.0, 1e300] {
            assert!(deadline(Some(secs)) <= Instant::now() + LONGEST_WAIT);
        }
    }
}
