//! How many cores a build is told to use.
//!
//! It gets those that are idle when it starts, shared with the attempts that are about to start too.
//! The number holds for the whole build while the load does not, so there is a floor.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tally_model::AttemptId;

use crate::lock;

/// A younger build is taken to use all that it was given, since it may not have got going.
const WARM_UP: Duration = Duration::from_secs(5);

pub(super) struct Cores {
    host: u32,
    slots: u32,
    /// The operator's number for every build.
    fixed: Option<u32>,
    grants: Mutex<HashMap<AttemptId, Granted>>,
}

struct Granted {
    cores: u32,
    slots: u32,
    since: Instant,
    /// The cores that the build kept busy at the last reading.
    busy_cores: f64,
}

/// A build that is about to start, and what else is going on.
pub(super) struct Start {
    pub(super) attempt: AttemptId,
    pub(super) slots: u32,
    pub(super) is_big_parallel: bool,
    pub(super) most: Option<u32>,
    /// The slots that all the worker's attempts take, this one's included.
    pub(super) taken_slots: u32,
    /// The cores that the whole host keeps busy, if its other load counts.
    pub(super) host_busy_cores: u32,
}

/// Counts against later builds until it is dropped.
pub(super) struct Grant<'a> {
    pub(super) cores: u32,
    attempt: AttemptId,
    of: &'a Cores,
}

impl Cores {
    pub(super) fn new(host: u32, slots: u32, fixed: Option<u32>) -> Self {
        Self { host, slots, fixed, grants: Mutex::default() }
    }

    pub(super) fn grant(&self, start: Start, now: Instant) -> Grant<'_> {
        let Start { attempt, slots, most, .. } = start;
        let mut grants = lock(&self.grants);
        let in_use = |grant: &Granted| match now - grant.since < WARM_UP {
            true => grant.cores.into(),
            false => grant.busy_cores,
        };
        let busy =
            (grants.values().map(in_use).sum::<f64>().round() as u32).max(start.host_busy_cores);
        let granted_slots: u32 = grants.values().map(|grant| grant.slots).sum();
        let starting_slots = start.taken_slots.saturating_sub(granted_slots).max(slots);
        let part =
            |cores: u32, of: u32| (u64::from(cores) * u64::from(slots) / u64::from(of)) as u32;
        let floor = if start.is_big_parallel { self.host.div_ceil(2) } else { self.host.isqrt() };
        let by_load = part(self.host.saturating_sub(busy), starting_slots)
            .max(part(self.host, self.slots))
            .max(floor);
        let cores = self.fixed.unwrap_or(by_load).max(slots).min(most.unwrap_or(u32::MAX)).max(1);
        grants.insert(attempt, Granted { cores, slots, since: now, busy_cores: 0.0 });
        Grant { cores, attempt, of: self }
    }
}

impl Grant<'_> {
    /// Notes how many cores the build is keeping busy.
    pub(super) fn observe(&self, busy_cores: f64) {
        lock(&self.of.grants).entry(self.attempt).and_modify(|it| it.busy_cores = busy_cores);
    }
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        lock(&self.of.grants).remove(&self.attempt);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(attempt: i64, taken_slots: u32) -> Start {
        let attempt = AttemptId(attempt);
        Start {
            attempt,
            slots: 1,
            is_big_parallel: false,
            most: None,
            taken_slots,
            host_busy_cores: 0,
        }
    }

    #[test]
    fn a_build_gets_what_is_idle_when_it_starts() {
        let (cores, now) = (Cores::new(32, 8, None), Instant::now());
        let first = cores.grant(start(1, 1), now);
        assert_eq!((first.cores, cores.grant(start(2, 2), now).cores), (32, 5));
        assert_eq!(cores.grant(Start { is_big_parallel: true, ..start(2, 2) }, now).cores, 16);
        first.observe(11.8);
        assert_eq!(cores.grant(start(2, 2), now + WARM_UP).cores, 20);
        drop(first);
        assert_eq!(cores.grant(Start { host_busy_cores: 8, ..start(3, 1) }, now).cores, 24);
    }

    #[test]
    fn builds_that_start_together_share_the_cores() {
        let (cores, now) = (Cores::new(32, 8, None), Instant::now());
        let grants = [1, 2, 3, 4].map(|attempt| cores.grant(start(attempt, 4), now));
        assert_eq!(grants.each_ref().map(|grant| grant.cores), [8; 4]);
    }

    #[test]
    fn a_fixed_number_gives_way_only_to_a_jobs_slots_and_to_a_kill() {
        let (cores, now) = (Cores::new(32, 8, Some(3)), Instant::now());
        assert_eq!(cores.grant(start(1, 1), now).cores, 3);
        assert_eq!(cores.grant(Start { slots: 8, ..start(1, 8) }, now).cores, 8);
        assert_eq!(cores.grant(Start { slots: 8, most: Some(4), ..start(1, 8) }, now).cores, 4);
    }
}
