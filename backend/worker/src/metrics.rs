//! The load that a worker reports: its host's, as a slice only that of its own attempts, or as a
//! relay that of its machine.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tally_protocol::poll::Metrics;

use crate::attempt::Load;
use crate::host::{self, CpuTime};
use crate::relay::Vitals;

/// The kernel counts in hundredths of a second, so a shorter window would be mostly noise.
const WINDOW: Duration = Duration::from_millis(500);
/// However many calls there are, the kernel is asked no more often than this.
const READING_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) enum Meter {
    Slice {
        budget_bytes: u64,
        slots: u32,
    },
    Host(HostCpu),
    /// `last_end` is when a build last ended. A load that includes that build would idle its slot.
    Far {
        vitals: Arc<Vitals>,
        budget_bytes: Option<u64>,
        last_end: Option<Instant>,
    },
}

impl Meter {
    pub(crate) fn new(budget_bytes: Option<u64>, slots: u32) -> Self {
        match budget_bytes {
            Some(budget_bytes) => Self::Slice { budget_bytes, slots },
            None => Self::Host(HostCpu::default()),
        }
    }

    pub(crate) fn far(vitals: Arc<Vitals>, budget_bytes: Option<u64>) -> Self {
        Self::Far { vitals, budget_bytes, last_end: None }
    }

    /// Takes the last load of an attempt that will not be passed to [`Meter::read`] again.
    pub(crate) fn retire(&mut self, load: Load) {
        match self {
            Self::Host(cpu) => cpu.retired.push(load),
            Self::Far { last_end, .. } => *last_end = Some(load.read_at).max(*last_end),
            Self::Slice { .. } => {}
        }
    }

    pub(crate) fn read(&mut self, loads: &[Load]) -> Metrics {
        let (cpu_percent, (memory_total_bytes, memory_free_bytes)) = match self {
            Self::Slice { budget_bytes, slots } => {
                let building = || loads.iter().filter(|load| !load.ended);
                let cores = building().fold(0.0, |cores, load| cores + load.cores);
                let used_bytes = building().map(|load| load.usage.used_bytes).sum();
                let memory = (Some(*budget_bytes), Some(budget_bytes.saturating_sub(used_bytes)));
                (Some(percent(cores, f64::from(*slots))), memory)
            }
            Self::Host(cpu) => {
                cpu.update(Instant::now(), host::cpu_time);
                (cpu.percent(loads), host::memory_bytes())
            }
            Self::Far { vitals, budget_bytes, last_end } => {
                let ends = loads.iter().filter(|load| load.ended).map(|load| load.read_at);
                let (reading, last_end) = (vitals.read(), ends.max().max(*last_end));
                let total = budget_bytes.or(reading.memory_total_bytes);
                let free = reading.memory_free_bytes.map(|free| free.min(total.unwrap_or(free)));
                (vitals.cpu_percent_since(last_end), (total, free))
            }
        };
        Metrics { cpu_percent, memory_total_bytes, memory_free_bytes, ..Metrics::default() }
    }
}

/// Whether the scheduler may be holding work back for these figures, so that they must not go stale.
pub(crate) fn is_overloaded(metrics: &Metrics) -> bool {
    let memory = metrics.memory_free_bytes.zip(metrics.memory_total_bytes);
    metrics.cpu_percent.is_some_and(|percent| percent > 70.0)
        || memory.is_some_and(|(free, total)| free < total / 5)
}

fn percent(part: f64, whole: f64) -> f64 {
    (100.0 * part / whole).clamp(0.0, 100.0)
}

/// The host's recent processor time, less that of attempts which have ended.
#[derive(Default)]
pub(crate) struct HostCpu {
    /// The readings in the window, oldest first.
    readings: VecDeque<(Instant, CpuTime)>,
    retired: Vec<Load>,
}

impl HostCpu {
    fn update(&mut self, now: Instant, read: impl FnOnce() -> Option<CpuTime>) {
        if self.readings.back().is_some_and(|(at, _)| now - *at < READING_INTERVAL) {
            return;
        }
        self.readings.extend(read().map(|time| (now, time)));
        while self.readings.get(1).is_some_and(|(at, _)| now - *at >= WINDOW) {
            self.readings.pop_front();
        }
        let start = self.readings.front().map_or(now, |(at, _)| *at);
        self.retired.retain(|load| load.read_at > start);
    }

    fn percent(&self, loads: &[Load]) -> Option<f64> {
        let ((start, first), (end, last)) = (self.readings.front()?, self.readings.back()?);
        let spent_secs = |load: &Load| {
            let lifetime_secs = (load.read_at - load.since).as_secs_f64().max(1e-6);
            // Leaving out too much lasts until the next call; too little would idle a slot.
            let cores = load.cores.max(load.usage.cpu_secs / lifetime_secs);
            let overlap = load.read_at.min(*end).saturating_duration_since(load.since.max(*start));
            cores * overlap.as_secs_f64()
        };
        let ended = loads.iter().filter(|load| load.ended).chain(&self.retired);
        let busy_secs = last.busy_secs - first.busy_secs - ended.map(spent_secs).sum::<f64>();
        let total_secs = last.total_secs - first.total_secs;
        (total_secs > 0.0).then(|| percent(busy_secs, total_secs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::attempt::Usage;

    /// An attempt that has kept one core busy from `since` for `secs`.
    fn busy(since: Instant, secs: u64, ended: bool) -> Load {
        let usage = Usage { cpu_secs: secs as f64, used_bytes: 300, peak_bytes: 400 };
        Load { usage, cores: 1.0, since, read_at: since + Duration::from_secs(secs), ended }
    }

    /// Reads a two-core host `secs` after `start`.
    fn update(cpu: &mut HostCpu, start: Instant, secs: u64, busy_secs: f64) {
        let time = CpuTime { busy_secs, total_secs: 2.0 * secs as f64 };
        cpu.update(start + Duration::from_secs(secs), || Some(time));
    }

    #[test]
    fn a_host_leaves_out_an_attempt_as_soon_as_it_ends() {
        let (mut cpu, start) = (HostCpu::default(), Instant::now());
        update(&mut cpu, start, 8, 16.0);
        assert_eq!(cpu.percent(&[]), None);
        update(&mut cpu, start, 10, 20.0);
        let running = busy(start, 10, false);
        assert_eq!(cpu.percent(&[running, running]), Some(100.0));
        assert_eq!(cpu.percent(&[running, busy(start, 10, true)]), Some(50.0));
        cpu.retired.push(busy(start, 10, true));
        assert_eq!(cpu.percent(&[running]), Some(50.0));
    }

    #[test]
    fn outside_load_counts_until_it_stops() {
        let (mut cpu, start) = (HostCpu::default(), Instant::now());
        cpu.retired.push(busy(start, 1, true));
        update(&mut cpu, start, 2, 4.0);
        update(&mut cpu, start, 3, 6.0);
        assert_eq!((cpu.percent(&[]), cpu.retired.len()), (Some(100.0), 0));
        update(&mut cpu, start, 4, 6.0);
        assert_eq!(cpu.percent(&[]), Some(0.0));
    }

    #[test]
    fn a_slice_counts_its_running_attempts_against_its_slots_and_budget() {
        let start = Instant::now();
        let metrics =
            Meter::new(Some(1000), 4).read(&[busy(start, 1, false), busy(start, 1, true)]);
        assert_eq!(metrics.cpu_percent, Some(25.0));
        assert_eq!(
            (metrics.memory_total_bytes, metrics.memory_free_bytes),
            (Some(1000), Some(700))
        );
    }
}
