//! Sums over a sliding span of time, in memory that does not depend on the number of samples.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

const BUCKETS: i64 = 48;
/// Room beyond one window, so that a few samples with wild dates cannot push out true ones.
const MAX_BUCKETS: usize = 2 * BUCKETS as usize;

pub(crate) const HOUR: u32 = 3600;
pub(crate) const DAY: u32 = 24 * HOUR;
pub(crate) const WEEK: u32 = 7 * DAY;

/// A fixed-size digest of samples. The default is that of none.
pub(crate) trait Summary: Default {
    /// Takes in the samples of another.
    fn merge(&mut self, other: &Self);
}

/// The samples of the last `SPAN_SECS`. They may arrive in any order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Window<T, const SPAN_SECS: u32> {
    buckets: BTreeMap<i64, T>,
    /// The buckets that `total` sums. It is summed afresh whenever they change, since taking
    /// expired samples out again would let rounding errors build up.
    totalled: Option<RangeInclusive<i64>>,
    total: T,
}

impl<T: Summary, const SPAN_SECS: u32> Window<T, SPAN_SECS> {
    pub(crate) fn add(&mut self, at: f64, add_sample: impl Fn(&mut T)) {
        if !at.is_finite() {
            return;
        }
        let bucket = Self::bucket(at);
        add_sample(self.buckets.entry(bucket).or_default());
        if self.totalled.as_ref().is_some_and(|totalled| totalled.contains(&bucket)) {
            add_sample(&mut self.total);
        }
        if self.buckets.len() > MAX_BUCKETS {
            self.buckets.pop_first();
            self.totalled = None;
        }
    }

    /// The window's samples. Drops those that have left it, and those from the future.
    pub(crate) fn advance(&mut self, now: f64) -> &T {
        let live = Self::live(now);
        if self.totalled.as_ref() != Some(&live) {
            self.total = self.sum(now);
            self.totalled = Some(live.clone());
            self.buckets.retain(|bucket, _| live.contains(bucket));
        }
        while self.buckets.last_key_value().is_some_and(|(bucket, _)| bucket > live.end()) {
            self.buckets.pop_last();
        }
        &self.total
    }

    /// The window's samples, summed anew.
    pub(crate) fn sum(&self, now: f64) -> T {
        let mut total = T::default();
        self.buckets.range(Self::live(now)).for_each(|(_, bucket)| total.merge(bucket));
        total
    }

    fn bucket(at: f64) -> i64 {
        (at / f64::from(SPAN_SECS) * BUCKETS as f64).floor() as i64
    }

    /// One bucket ahead is allowed, as a worker's stopwatch may run a little fast.
    fn live(now: f64) -> RangeInclusive<i64> {
        let current = Self::bucket(now);
        current.saturating_sub(BUCKETS)..=current.saturating_add(1)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Mean {
    pub(crate) count: u64,
    sum: f64,
}

impl Mean {
    pub(crate) fn add(&mut self, value: f64) {
        self.merge(&Self { count: 1, sum: value });
    }

    pub(crate) fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Summary for Mean {
    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sum += other.sum;
    }
}

impl<const SPAN_SECS: u32> Window<Mean, SPAN_SECS> {
    /// Adds a value, if there is one.
    pub(crate) fn observe(&mut self, at: f64, value: Option<f64>) {
        if let Some(value) = value {
            self.add(at, |mean| mean.add(value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_replay_keeps_few_buckets_and_the_last_hour() {
        let mut window = Window::<Mean, HOUR>::default();
        (0..=100_000).for_each(|second| window.observe(f64::from(second), Some(1.0)));
        assert_eq!(window.buckets.len(), MAX_BUCKETS);
        assert!((3600..=3675).contains(&window.advance(100_000.0).count));
    }

    #[test]
    fn the_running_total_equals_a_fresh_sum_in_any_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut window = Window::<Mean, HOUR>::default();
        let mut now = 0.0;
        for _ in 0..5000 {
            now += random.f64() * 20.0;
            window.observe(now + 1000.0 - random.f64() * 6000.0, Some(random.u8(..).into()));
            let fresh = window.sum(now);
            let total = window.advance(now);
            assert_eq!((total.count, total.sum), (fresh.count, fresh.sum));
        }
    }
}
