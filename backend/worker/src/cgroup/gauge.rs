//! Measuring the processor time and memory of a cgroup.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::FileExt;

use super::{Cgroup, counter};
use crate::attempt::Usage;

/// Measures one piece of work in a group.
pub(crate) struct Gauge {
    cgroup: Cgroup,
    /// Stays open, since under v2 a reset holds only for the descriptor through which it was made.
    peak_file: Option<File>,
    /// The kernel's figures when the work began.
    before: Figures,
    kills_before: u64,
    most_cache_bytes: u64,
    latest: Figures,
}

/// The kernel's counters for a group. One that the kernel does not keep is 0.
#[derive(Clone, Copy, Default)]
struct Figures {
    cpu_secs: f64,
    current_bytes: u64,
    peak_bytes: u64,
    cache_bytes: u64,
}

impl Gauge {
    /// Measures a group that was made for the work.
    pub(crate) fn new(cgroup: Cgroup) -> Self {
        let is_v2 = matches!(cgroup, Cgroup::V2(_));
        let name = if is_v2 { "memory.peak" } else { "memory.max_usage_in_bytes" };
        let path = cgroup.memory_directory().join(name);
        let resettable = OpenOptions::new().read(true).write(true).open(&path);
        let peak_file = resettable.or_else(|_| File::open(path)).ok();
        Self {
            cgroup,
            peak_file,
            before: Figures::default(),
            kills_before: 0,
            most_cache_bytes: 0,
            latest: Figures::default(),
        }
    }

    /// Measures a group that has been used before, which spares moving a process for each piece of
    /// work.
    pub(crate) fn from_now(cgroup: Cgroup) -> Self {
        let mut gauge = Self::new(cgroup);
        gauge.latest = gauge.figures().unwrap_or_default();
        gauge.restart();
        gauge
    }

    /// Measures further work, in a group that has been idle since the last reading.
    pub(crate) fn restart(&mut self) {
        (self.before, self.most_cache_bytes) = (self.latest, self.latest.cache_bytes);
        // Before Linux 6.12, v2 refuses this. Its peak then counts only once it has risen.
        if self.peak_file.as_mut().is_some_and(|file| file.write_all(b"0").is_ok()) {
            self.before.peak_bytes = self.peak_bytes();
        }
        self.kills_before = self.cgroup.kills();
    }

    /// The usage so far, or nothing if the group is gone or counts no memory.
    ///
    /// The kernel's peak includes page cache, by which work that writes large files would seem to
    /// need that much memory. So the most cache that was seen is taken off it, even if the files
    /// have been removed since.
    pub(crate) fn read(&mut self) -> Option<Usage> {
        let now = self.figures()?;
        self.most_cache_bytes = self.most_cache_bytes.max(now.cache_bytes);
        self.latest = now;
        let used_bytes = now.current_bytes.saturating_sub(now.cache_bytes);
        let peak_bytes = if now.peak_bytes > self.before.peak_bytes { now.peak_bytes } else { 0 };
        Some(Usage {
            cpu_secs: (now.cpu_secs - self.before.cpu_secs).max(0.0),
            used_bytes,
            peak_bytes: peak_bytes.saturating_sub(self.most_cache_bytes).max(used_bytes),
        })
    }

    /// Whether the group's memory controller has been switched off since the gauge was made, even
    /// if it is on again.
    pub(crate) fn has_lost_its_counters(&self) -> bool {
        self.peak_file.as_ref().is_some_and(|file| file.read_at(&mut [0; 32], 0).is_err())
    }

    pub(crate) fn cgroup(&self) -> &Cgroup {
        &self.cgroup
    }

    /// The most that the group had held at the last reading, page cache and earlier work included.
    pub(crate) fn highest_bytes(&self) -> u64 {
        self.latest.peak_bytes.max(self.latest.current_bytes)
    }

    /// Whether the kernel has killed any of the work's processes for memory.
    pub(crate) fn killed_for_memory(&self) -> bool {
        self.cgroup.kills() > self.kills_before
    }

    fn figures(&self) -> Option<Figures> {
        let number = |text: &str| text.trim().parse::<u64>().ok();
        let (current, reclaimable, cpu_secs): (_, &[_], _) = match &self.cgroup {
            Cgroup::V2(_) => {
                let micros = counter(&self.cgroup.read("cpu.stat"), "usage_usec").unwrap_or(0);
                let reclaimable = &["active_file", "inactive_file", "slab_reclaimable"];
                ("memory.current", reclaimable, micros as f64 / 1e6)
            }
            Cgroup::V1 { cpu, .. } => {
                let usage =
                    cpu.as_ref().and_then(|cpu| fs::read_to_string(cpu.join("cpuacct.usage")).ok());
                let nanos = usage.as_deref().and_then(number).unwrap_or(0);
                let reclaimable = &["total_active_file", "total_inactive_file"];
                ("memory.usage_in_bytes", reclaimable, nanos as f64 / 1e9)
            }
        };
        let current_bytes = number(&self.cgroup.read(current))?;
        let peak_bytes = self.peak_bytes();
        // Read last, so that cache which grows meanwhile cannot pass for a peak.
        let statistics = self.cgroup.read("memory.stat");
        let cache_bytes = reclaimable.iter().filter_map(|key| counter(&statistics, key)).sum();
        Some(Figures { cpu_secs, current_bytes, peak_bytes, cache_bytes })
    }

    fn peak_bytes(&self) -> u64 {
        let read = |file: &File| {
            let mut digits = [0; 32];
            let length = file.read_at(&mut digits, 0).ok()?;
            str::from_utf8(&digits[..length]).ok()?.trim().parse().ok()
        };
        self.peak_file.as_ref().and_then(read).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::fixture;
    use super::*;

    #[test]
    fn v2_figures_leave_out_the_page_cache() {
        let files = fixture(&[
            ("memory.current", "5000\n"),
            ("memory.peak", "9000\n"),
            (
                "memory.stat",
                "anon 1500\nfile 3000\ninactive_file 2000\nactive_file 1000\nslab_reclaimable 500\n",
            ),
            ("memory.events", "low 0\nmax 12\noom 1\noom_kill 1\noom_group_kill 0\n"),
            ("cpu.stat", "usage_usec 2500000\nuser_usec 2000000\n"),
        ]);
        let group = Cgroup::V2(files.path().into());
        assert_eq!(
            Gauge::new(group.clone()).read().unwrap(),
            Usage { cpu_secs: 2.5, used_bytes: 1500, peak_bytes: 5500 }
        );
        assert_eq!(group.kills(), 1);
        // Kernels before 5.19 keep no peak.
        fs::remove_file(files.path().join("memory.peak")).unwrap();
        assert_eq!(Gauge::new(group).read().unwrap().peak_bytes, 1500);
    }

    #[test]
    fn v1_figures_leave_out_the_page_cache() {
        let files = fixture(&[
            ("memory.usage_in_bytes", "5000\n"),
            ("memory.max_usage_in_bytes", "9000\n"),
            ("memory.stat", "inactive_file 1\ntotal_inactive_file 2000\ntotal_active_file 1000\n"),
            ("memory.oom_control", "oom_kill_disable 1\nunder_oom 0\noom_kill 0\n"),
            ("cpuacct.usage", "500000000\n"),
        ]);
        let group = Cgroup::V1 { memory: files.path().into(), cpu: Some(files.path().into()) };
        assert_eq!(
            Gauge::new(group.clone()).read().unwrap(),
            Usage { cpu_secs: 0.5, used_bytes: 2000, peak_bytes: 6000 }
        );
        assert_eq!(group.kills(), 0);
    }

    #[test]
    fn files_that_were_removed_do_not_turn_into_a_peak() {
        let files = fixture(&[
            ("memory.current", "9000\n"),
            ("memory.peak", "9000\n"),
            ("memory.stat", "inactive_file 8000\n"),
        ]);
        let mut gauge = Gauge::new(Cgroup::V2(files.path().into()));
        assert_eq!(gauge.read().unwrap().peak_bytes, 1000);
        fs::write(files.path().join("memory.current"), "500\n").unwrap();
        fs::write(files.path().join("memory.stat"), "inactive_file 0\n").unwrap();
        assert_eq!(gauge.read().unwrap().peak_bytes, 1000);
    }
}
