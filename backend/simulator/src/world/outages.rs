//! When a worker crashes, and when it is back.

use std::time::Duration;

use tally_model::units::Span;

use crate::{Failures, Fleet};

/// A worker's spells away. They do not depend on what it runs.
pub(super) struct Outages {
    /// The start and end of each that the fleet lists, the latest first.
    scheduled: Vec<(Duration, Duration)>,
    random: Option<Random>,
}

struct Random {
    failures: Failures,
    generator: fastrand::Rng,
    next_crash: Duration,
}

impl Random {
    fn crash_after(&mut self, time: Duration) {
        let up_secs = -self.failures.mean_up_secs * (1.0 - self.generator.f64()).ln();
        self.next_crash = time.saturating_add(Span::from_secs(up_secs).0);
    }
}

impl Outages {
    /// Random crashes begin at `start`.
    pub(super) fn new(fleet: &Fleet, worker: usize, start: Duration) -> Self {
        let listed = fleet.workers[worker].outages.iter().map(|outage| {
            let end_secs = outage.at_secs + outage.down_secs.unwrap_or(f64::INFINITY);
            (Span::from_secs(outage.at_secs).0, Span::from_secs(end_secs).0)
        });
        let mut scheduled: Vec<_> = listed.collect();
        scheduled.sort_unstable_by(|left, right| right.cmp(left));
        let random = fleet.failures.map(|failures| {
            // Scrambled first, or the next seed would give the same crashes to the next worker.
            let seed = fastrand::Rng::with_seed(failures.seed).u64(..) ^ worker as u64;
            let generator = fastrand::Rng::with_seed(seed);
            let mut random = Random { failures, generator, next_crash: start };
            random.crash_after(start);
            random
        });
        Self { scheduled, random }
    }

    pub(super) fn next_crash(&self) -> Option<Duration> {
        let scheduled = self.scheduled.last().map(|(start, _)| *start);
        scheduled.into_iter().chain(self.random.as_ref().map(|random| random.next_crash)).min()
    }

    /// The end of a spell that has begun by now. Each is given once.
    pub(super) fn take_due(&mut self, now: Duration) -> Option<Duration> {
        if let Some((_, end)) = self.scheduled.pop_if(|(start, _)| *start <= now) {
            return Some(end);
        }
        let random = self.random.as_mut().filter(|random| random.next_crash <= now)?;
        let end = random.next_crash + Span::from_secs(random.failures.down_secs).0;
        random.crash_after(end);
        Some(end)
    }
}
