//! A circuit breaker for an upstream that fails, which also knows for how long it has.
//!
//! A file whose request fails is not asked for again until a pause has passed. That grows with the
//! time since the first failure and not with a count of tries, as `backon`'s would, since many
//! callers share it. Once several files have failed in a row, the upstream counts as down: it gets
//! one request at a time, and the other files share its failure without being asked for.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hashlink::LruCache;
use tally_model::Timestamp;
use tally_model::nix::Outage;
use tally_model::units::Span;
use tokio::time::Instant;

use super::Fault;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);
/// Work that waits asks again within a pause. A failure that nobody has retried for twice that and
/// this long says nothing of the present, so two short failures never add up to an outage.
const STALE_AFTER: Duration = Duration::from_secs(10);
/// So many failing files mean that the upstream is down, and not that it has a few bad ones.
const FILES_TO_BE_DOWN: usize = 3;
/// No more than this many get a time of their own, or a long outage would draw ever more requests.
const FILES_TO_RETRY_WHILE_DOWN: usize = 8;
const REMEMBERED_FILES: usize = 4096;

pub(super) struct Health {
    name: String,
    max_outage: Option<Duration>,
    state: Mutex<State>,
    /// Held by the one request that goes out while the upstream is down.
    probe: tokio::sync::Mutex<()>,
    failures: AtomicU64,
}

struct State {
    /// The failures since the upstream last answered.
    upstream: Option<FailureStreak>,
    /// How many files have begun to fail since the upstream last answered.
    failed_files: usize,
    files: LruCache<String, FailureStreak>,
    /// A `Retry-After`, which the answers to other requests do not lift.
    asked_to_wait: Option<FailureStreak>,
}

#[derive(Clone)]
struct FailureStreak {
    began: Instant,
    /// The wall-clock time of `began`.
    since: Timestamp,
    why: String,
    retry_at: Instant,
    /// When the streak is forgotten, unless another request fails.
    lasts_until: Instant,
}

impl Health {
    pub(super) fn new(name: &str, max_outage: Option<Duration>) -> Self {
        Self {
            name: name.into(),
            max_outage,
            state: State::new().into(),
            probe: Default::default(),
            failures: AtomicU64::new(0),
        }
    }

    /// Sends a request for a file unless it is time to back off. The outer error is for a request
    /// that failed or was not sent, and the inner one for any other fault.
    pub(super) async fn send<T>(
        &self,
        file: &str,
        request: impl Future<Output = Result<T, Fault>>,
    ) -> Result<Result<T, Fault>, Arc<Outage>> {
        let mut probe = None;
        if self.state().is_down() {
            probe = Some(self.probe.lock().await).filter(|_| self.state().is_down());
        }
        let began = Instant::now();
        if let Some(streak) = self.state().reason_to_wait(file, began) {
            return Err(self.outage(streak));
        }
        match request.await {
            Err(Fault::Failed { why, retry_after }) => {
                self.failures.fetch_add(1, Ordering::Relaxed);
                if self.is_healthy() {
                    tracing::warn!("the upstream {} is failing: {why}", self.name);
                }
                let failure = FailureStreak::new(began, why);
                Err(self.outage(self.state().fail(file, failure, retry_after, Instant::now())))
            }
            answer => {
                if probe.is_some() {
                    tracing::info!("the upstream {} answers again", self.name);
                }
                self.state().succeed(file);
                Ok(answer)
            }
        }
    }

    /// The outage of a file whose request has been under way for long.
    pub(super) fn silence(&self, file: &str, began: Instant) -> Arc<Outage> {
        let known = self.state().streak(file, Instant::now());
        self.outage(
            known.unwrap_or_else(|| FailureStreak::new(began, "it has not answered yet".into())),
        )
    }

    /// How many of the requests that were sent have failed.
    pub(super) fn failures(&self) -> u64 {
        self.failures.load(Ordering::Relaxed)
    }

    /// Whether the upstream's latest request was answered, or failed long ago.
    pub(super) fn is_healthy(&self) -> bool {
        self.state().upstream.as_ref().is_none_or(|it| it.lasts_until < Instant::now())
    }

    fn outage(&self, FailureStreak { began, since, why, .. }: FailureStreak) -> Arc<Outage> {
        let given_up = self.max_outage.is_some_and(|limit| began.elapsed() >= limit);
        let (upstream, limit) = (self.name.clone(), self.max_outage.map(Span));
        Arc::new(Outage { upstream, why, since, limit, given_up })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn new() -> Self {
        let files = LruCache::new(REMEMBERED_FILES);
        Self { upstream: None, failed_files: 0, files, asked_to_wait: None }
    }

    fn is_down(&self) -> bool {
        self.failed_files >= FILES_TO_BE_DOWN
    }

    /// Why a file is not to be asked for now.
    fn reason_to_wait(&mut self, file: &str, now: Instant) -> Option<FailureStreak> {
        let (streak, is_down) = (self.streak(file, now), self.is_down());
        if let Some(asked) = self.asked_to_wait.clone().filter(|it| now < it.retry_at) {
            return streak.or(Some(asked));
        }
        match (self.files.get(file), &mut self.upstream) {
            // Files that have failed keep their own time, or a few bad ones could take every turn.
            (Some(own), _) => streak.filter(|_| now < own.retry_at),
            (None, Some(upstream)) if is_down && now < upstream.retry_at => streak,
            (None, Some(upstream)) if is_down => {
                upstream.pause(now);
                None
            }
            (None, _) => None,
        }
    }

    fn succeed(&mut self, file: &str) {
        (self.upstream, self.failed_files) = (None, 0);
        self.files.remove(file);
    }

    fn fail(
        &mut self,
        file: &str,
        failure: FailureStreak,
        retry_after: Option<Duration>,
        now: Instant,
    ) -> FailureStreak {
        let earlier = self.files.remove(file);
        let is_known = earlier.is_some();
        self.failed_files += usize::from(!is_known);
        let mut own =
            FailureStreak { why: failure.why.clone(), ..earlier.unwrap_or(failure.clone()) };
        own.pause(now);
        let upstream = self.upstream.get_or_insert(failure);
        upstream.why.clone_from(&own.why);
        if let Some(pause) = retry_after {
            own.retry_at = own.retry_at.max(now + pause.min(LONGEST_RETRY_AFTER));
            self.asked_to_wait = Some(own.clone());
        }
        upstream.remember_past(own.retry_at, now);
        own.remember_past(own.retry_at, now);
        if is_known || self.failed_files <= FILES_TO_RETRY_WHILE_DOWN {
            self.files.insert(file.into(), own.clone());
        }
        self.streak(file, now).unwrap_or(own)
    }

    /// The older of a file's own failure streak and the upstream's. It forgets those that are
    /// stale.
    fn streak(&mut self, file: &str, now: Instant) -> Option<FailureStreak> {
        if self.upstream.take_if(|streak| streak.lasts_until < now).is_some() {
            self.failed_files = 0;
        }
        if self.files.get(file).is_some_and(|own| own.lasts_until < now) {
            self.files.remove(file);
        }
        self.files.get(file).into_iter().chain(&self.upstream).min_by_key(|it| it.began).cloned()
    }
}

impl FailureStreak {
    fn new(began: Instant, why: String) -> Self {
        let since = Timestamp::now() - began.elapsed();
        Self { began, since, why, retry_at: began + SHORTEST_PAUSE, lasts_until: began }
    }

    fn pause(&mut self, now: Instant) {
        self.retry_at = now + self.next_pause(now);
        self.remember_past(self.retry_at, now);
    }

    fn remember_past(&mut self, retry_at: Instant, now: Instant) {
        self.lasts_until = self.lasts_until.max(retry_at + 2 * self.next_pause(now) + STALE_AFTER);
    }

    fn next_pause(&self, now: Instant) -> Duration {
        ((now - self.began) / 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    enum Reply {
        File,
        Error,
        RetryAfter(u64),
    }

    /// An upstream on a clock of its own, and a count of the requests that it got.
    struct Tried {
        state: State,
        start: Instant,
        requests: u32,
    }

    impl Tried {
        fn new() -> Self {
            Self { state: State::new(), start: Instant::now(), requests: 0 }
        }

        /// For how many seconds the file has been failing, unless it came.
        fn ask(&mut self, at_secs: u64, file: &str, reply: Reply) -> Option<u64> {
            let now = self.start + Duration::from_secs(at_secs);
            let streak = self.state.reason_to_wait(file, now).or_else(|| {
                self.requests += 1;
                let retry_after = match reply {
                    Reply::File => {
                        self.state.succeed(file);
                        return None;
                    }
                    Reply::Error => None,
                    Reply::RetryAfter(secs) => Some(Duration::from_secs(secs)),
                };
                Some(self.state.fail(file, FailureStreak::new(now, "503".into()), retry_after, now))
            });
            streak.map(|streak| (now - streak.began).as_secs())
        }
    }

    #[test]
    fn an_outage_costs_few_requests_and_is_as_old_for_every_file() {
        let mut upstream = Tried::new();
        for second in 0..=600 {
            for file in 0..100 {
                assert_eq!(upstream.ask(second, &file.to_string(), Reply::Error), Some(second));
            }
        }
        assert!(upstream.requests < 600, "{}", upstream.requests);
        assert_eq!(upstream.ask(600, "never asked for", Reply::Error), Some(600));
        assert_eq!(upstream.ask(630, "0", Reply::File), None);
        assert_eq!(upstream.ask(630, "a new one", Reply::Error), Some(0));
    }

    #[test]
    fn files_that_always_fail_keep_no_other_back() {
        let mut upstream = Tried::new();
        for second in 0..=600 {
            for file in ["a", "b", "c", "d"] {
                assert!(upstream.ask(second, file, Reply::Error).is_some());
            }
            assert_eq!(upstream.ask(second + 1, &second.to_string(), Reply::File), None);
        }
        assert_eq!(upstream.ask(601, "a", Reply::Error), Some(601));
    }

    #[test]
    fn nothing_is_sent_during_a_pause_that_was_asked_for() {
        let mut upstream = Tried::new();
        upstream.ask(0, "a", Reply::RetryAfter(400));
        assert_eq!((upstream.ask(399, "b", Reply::File), upstream.requests), (Some(399), 1));
        assert_eq!(upstream.ask(400, "a", Reply::File), None);
    }

    #[test]
    fn a_failure_long_ago_does_not_make_a_new_one_old() {
        let mut upstream = Tried::new();
        for (second, file) in [(0, "a"), (20, "a"), (40, "b"), (200, "c"), (3600, "a")] {
            assert_eq!(upstream.ask(second, file, Reply::Error), Some(0));
        }
    }
}
