//! The processor load that is not the worker's or its attempts'.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tokio::time::sleep_until;

use crate::attempt::Load;
use crate::host;

const SAMPLE: Duration = Duration::from_secs(1);
/// The machine is in use once this many samples in a row are above the threshold.
const BUSY_AFTER: usize = 3;
/// The machine is free again once the mean of this many samples is below half the threshold.
const FREE_AFTER: usize = 15;

pub(super) struct OutsideLoad {
    threshold_cores: f64,
    /// The processor time of the attempts that have ended.
    retired_secs: f64,
    read_at: Instant,
    /// The outside processor time up to the last sample, if the kernel said.
    outside_secs: Option<f64>,
    /// The latest samples, in cores.
    samples: VecDeque<f64>,
    is_busy: bool,
}

impl OutsideLoad {
    pub(super) fn new(threshold_cores: f64) -> Self {
        Self {
            threshold_cores,
            retired_secs: 0.0,
            read_at: Instant::now(),
            outside_secs: host::cpu_time().map(|time| time.busy_secs),
            samples: VecDeque::new(),
            is_busy: false,
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub(super) fn retire(&mut self, load: Load) {
        self.retired_secs += load.usage.cpu_secs;
    }

    pub(super) async fn changed(&mut self, loads: impl Fn() -> Vec<Load>) {
        let was_busy = self.is_busy;
        while self.is_busy == was_busy {
            sleep_until((self.read_at + SAMPLE).into()).await;
            self.read(Instant::now(), host::cpu_time().map(|time| time.busy_secs), &loads());
        }
    }

    fn read(&mut self, now: Instant, host_secs: Option<f64>, loads: &[Load]) {
        // An attempt was last read a moment ago, and has presumably gone on at the same rate.
        let spent_secs = |load: &Load| {
            let unread = now.saturating_duration_since(load.read_at).min(SAMPLE);
            load.usage.cpu_secs + if load.ended { 0.0 } else { load.cores * unread.as_secs_f64() }
        };
        let own_secs = self.retired_secs + loads.iter().map(spent_secs).sum::<f64>();
        let outside_secs = host_secs.map(|secs| secs - own_secs);
        if let Some((before, after)) = self.outside_secs.zip(outside_secs) {
            self.judge((after - before) / (now - self.read_at).as_secs_f64());
        }
        (self.read_at, self.outside_secs) = (now, outside_secs);
    }

    fn judge(&mut self, cores: f64) {
        self.samples.push_front(cores);
        self.samples.truncate(FREE_AFTER);
        let high = self.samples.iter().take_while(|cores| **cores > self.threshold_cores);
        let mean = self.samples.iter().sum::<f64>() / FREE_AFTER as f64;
        if high.count() >= BUSY_AFTER {
            self.is_busy = true;
            // Idle samples from before the machine became busy must not count towards its being
            // free again.
            self.samples.truncate(BUSY_AFTER);
        } else if self.samples.len() == FREE_AFTER && mean < self.threshold_cores / 2.0 {
            self.is_busy = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::attempt::Usage;

    /// Whether the machine is in use after each run of seconds at some load.
    fn verdicts<const N: usize>(runs: [(usize, f64); N]) -> [bool; N] {
        let mut outside = OutsideLoad::new(1.0);
        runs.map(|(secs, cores)| {
            (0..secs).for_each(|_| outside.judge(cores));
            outside.is_busy
        })
    }

    #[test]
    fn a_spike_is_no_use_and_a_pause_does_not_end_it() {
        assert_eq!(verdicts([(20, 0.0), (2, 8.0), (1, 0.0), (2, 8.0)]), [false; 4]);
        let runs = [(20, 0.0), (3, 1.1), (10, 0.0), (3, 1.1), (10, 0.0), (5, 0.0)];
        assert_eq!(verdicts(runs), [false, true, true, true, true, false]);
    }

    #[test]
    fn a_load_around_the_threshold_does_not_flap() {
        let runs = [(60, 0.9), (3, 1.1), (60, 0.9), (60, 0.6), (15, 0.4)];
        assert_eq!(verdicts(runs), [false, true, true, true, false]);
    }

    #[test]
    fn its_own_attempts_are_no_outside_load_while_they_run_or_after() {
        let mut outside = OutsideLoad { outside_secs: Some(0.0), ..OutsideLoad::new(0.5) };
        let start = outside.read_at;
        let at = |secs: f64| start + Duration::from_secs_f64(secs);
        let four_cores = |secs: f64, ended| {
            let usage = Usage { cpu_secs: 4.0 * secs, ..Usage::default() };
            Load { usage, cores: 4.0, since: start, read_at: at(secs), ended }
        };
        for secs in [1.0, 2.0, 3.0, 4.0] {
            outside.read(at(secs), Some(4.0 * secs), &[four_cores(secs - secs / 8.0, false)]);
        }
        outside.retire(four_cores(5.0, true));
        outside.read(at(5.0), Some(20.0), &[]);
        assert_eq!(outside.samples, [0.0; 5]);
        for secs in [6.0, 7.0, 8.0] {
            outside.read(at(secs), Some(15.0 + secs), &[]);
        }
        assert!(outside.is_busy);
    }
}
