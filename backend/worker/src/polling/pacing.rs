//! When the next call goes out. Time comes in as an argument.

use std::time::Duration;

use tokio::time::Instant;

use crate::retry::Backoff;

/// How long news that can wait does wait, in case more follows.
pub(super) const DEBOUNCE: Duration = Duration::from_millis(200);
/// Reached only when calls hang, since the service ends each one when the next arrives.
const MAX_OPEN_CALLS: usize = 8;

pub(super) struct Pacing {
    /// The number of the latest call.
    sequence: u64,
    sent_at: Instant,
    due: Option<Instant>,
    open_calls: usize,
    /// An open call that the service answers at once, so that news does better to wait for it.
    prompt_call: Option<u64>,
    /// A moving average of how long such calls take.
    round_trip: Duration,
    backoff: Backoff,
    paused_until: Option<Instant>,
}

impl Pacing {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            sequence: 0,
            sent_at: now,
            due: Some(now),
            open_calls: 0,
            prompt_call: None,
            round_trip: Duration::ZERO,
            backoff: Backoff::default(),
            paused_until: None,
        }
    }

    pub(super) fn is_latest(&self, sequence: u64) -> bool {
        sequence == self.sequence
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.round_trip
    }

    pub(super) fn next_sequence(&self) -> u64 {
        self.sequence + 1
    }

    /// When to call next, or nothing while the call has to wait for a reply or for news.
    pub(super) fn next_call(&self) -> Option<Instant> {
        let due =
            self.due.filter(|_| self.prompt_call.is_none() && self.open_calls < MAX_OPEN_CALLS)?;
        Some(self.paused_until.map_or(due, |until| until.max(due)))
    }

    pub(super) fn call_by(&mut self, time: Instant) {
        self.due = Some(self.due.map_or(time, |due| due.min(time)));
    }

    /// Calls at once, even in a pause after a failure.
    pub(super) fn call_now(&mut self, now: Instant) {
        self.paused_until = None;
        self.call_by(now);
    }

    /// Notes that a call has gone out. `refresh` is how soon what it reports goes stale, if it
    /// does.
    pub(super) fn sent(&mut self, now: Instant, prompt: bool, refresh: Option<Duration>) {
        self.sequence += 1;
        self.open_calls += 1;
        (self.sent_at, self.due) = (now, refresh.map(|refresh| now + refresh));
        self.prompt_call = prompt.then_some(self.sequence);
    }

    /// Once the latest call has ended, another follows: soon, but never in a tight loop.
    pub(super) fn answered(&mut self, sequence: u64, now: Instant) {
        if self.prompt_call == Some(sequence) {
            self.round_trip = (3 * self.round_trip + (now - self.sent_at)) / 4;
        }
        if self.close(sequence) {
            (self.backoff, self.paused_until) = (Backoff::default(), None);
            self.call_by(self.sent_at + DEBOUNCE);
        }
    }

    pub(super) fn failed(&mut self, sequence: u64, now: Instant) {
        if self.close(sequence) {
            self.paused_until = Some(now + self.backoff.next_pause());
            self.call_by(now);
        }
    }

    fn close(&mut self, sequence: u64) -> bool {
        self.open_calls -= 1;
        self.prompt_call.take_if(|prompt| *prompt == sequence);
        self.is_latest(sequence)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calling(prompt: bool) -> (Pacing, Instant) {
        let now = Instant::now();
        let mut pacing = Pacing::new(now);
        pacing.sent(now, prompt, None);
        (pacing, now)
    }

    #[test]
    fn news_overtakes_a_long_poll_and_its_end_starts_no_call() {
        let (mut pacing, now) = calling(false);
        assert_eq!(pacing.next_call(), None);
        pacing.call_by(now);
        assert_eq!(pacing.next_call(), Some(now));
        pacing.sent(now, false, None);
        pacing.answered(1, now);
        assert_eq!(pacing.next_call(), None);
    }

    #[test]
    fn news_waits_behind_a_call_with_results() {
        let (mut pacing, now) = calling(true);
        pacing.call_by(now);
        assert_eq!(pacing.next_call(), None);
        pacing.answered(1, now);
        assert_eq!(pacing.next_call(), Some(now));
    }

    #[test]
    fn a_service_that_always_answers_at_once_is_not_hammered() {
        let (mut pacing, now) = calling(false);
        pacing.answered(1, now);
        assert_eq!(pacing.next_call(), Some(now + DEBOUNCE));
    }

    #[test]
    fn news_does_not_cut_a_pause_short_but_a_drain_does() {
        let (mut pacing, now) = calling(false);
        pacing.failed(1, now);
        pacing.call_by(now);
        assert!(pacing.next_call() > Some(now));
        pacing.call_now(now);
        assert_eq!(pacing.next_call(), Some(now));
    }

    #[test]
    fn calls_that_hang_do_not_pile_up() {
        let (mut pacing, now) = calling(false);
        (1..MAX_OPEN_CALLS).for_each(|_| pacing.sent(now, false, Some(DEBOUNCE)));
        assert_eq!(pacing.next_call(), None);
    }
}
