//! Facts about the machine.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, thread};

use procfs_core::{ExplicitSystemInfo, FromRead, FromReadSI, KernelStats, LoadAverage, Meminfo};
use rustix::time::{ClockId, clock_gettime};
use sha2::{Digest, Sha512};

/// The machine's name, which is a worker's unless it is given another.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// The machine's system, as Nix spells it.
pub(crate) fn system() -> String {
    let architecture = match env::consts::ARCH {
        "x86" => "i686",
        "arm" => "armv7l",
        "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
        other => other,
    };
    format!("{architecture}-{}", env::consts::OS)
}

/// The cores that this process may use.
pub(crate) fn cores() -> u32 {
    thread::available_parallelism().map_or(1, |cores| cores.get().try_into().unwrap_or(u32::MAX))
}

/// How many threads want a core at this moment. The worker's own are taken to be two.
pub(crate) fn busy_cores() -> u32 {
    LoadAverage::from_file("/proc/loadavg").map_or(0, |load| load.cur.saturating_sub(2))
}

/// The speed of one core. It is measured once, so that the workers of one process agree on it.
pub(crate) fn cpu_score() -> f64 {
    static SCORE: LazyLock<f64> = LazyLock::new(measure_cpu);
    *SCORE
}

/// The megabytes of SHA-512 that one core hashes in a second.
///
/// That code is optimised in every build profile and, unlike SHA-256, uses no instructions made
/// for it. The thread's own clock and the best of many rounds leave out other load.
fn measure_cpu() -> f64 {
    const ROUNDS: usize = 20;
    const ROUND_BYTES: usize = 1 << 20;
    let data = vec![0x5A; ROUND_BYTES];
    let round = |_| {
        let before = read_clock(ClockId::ThreadCPUTime);
        black_box(Sha512::digest(black_box(&data)));
        read_clock(ClockId::ThreadCPUTime).saturating_sub(before)
    };
    // A sandbox's clock can be so coarse that most rounds seem to take no time.
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let best = rounds.iter().min().copied().filter(|best| !best.is_zero());
    let round = best.unwrap_or_else(|| rounds.iter().sum::<Duration>() / ROUNDS as u32);
    (ROUND_BYTES as f64 / 1e6 / round.as_secs_f64().max(1e-4)).ceil()
}

fn read_clock(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

/// Processor time since the machine started, summed over its cores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CpuTime {
    /// The time spent by everything but the worker's own process.
    pub(crate) busy_secs: f64,
    pub(crate) total_secs: f64,
}

pub(crate) fn cpu_time() -> Option<CpuTime> {
    // These only scale figures that are not used here.
    let system = ExplicitSystemInfo {
        boot_time_secs: 0,
        ticks_per_second: 1,
        page_size: 1,
        is_little_endian: true,
    };
    let cpu = KernelStats::from_file("/proc/stat", &system).ok()?.total;
    let busy_ticks = cpu.user + cpu.nice + cpu.system + cpu.irq? + cpu.softirq?;
    let own_secs = read_clock(ClockId::ProcessCPUTime).as_secs_f64();
    Some(CpuTime {
        busy_secs: ticks_to_secs(busy_ticks) - own_secs,
        total_secs: ticks_to_secs(busy_ticks + cpu.idle + cpu.iowait? + cpu.steal?),
    })
}

pub(crate) fn ticks_to_secs(ticks: u64) -> f64 {
    ticks as f64 / rustix::param::clock_ticks_per_second() as f64
}

/// The machine's total and available memory.
pub(crate) fn memory_bytes() -> (Option<u64>, Option<u64>) {
    let memory = Meminfo::from_file("/proc/meminfo");
    memory.map_or((None, None), |memory| (Some(memory.mem_total), memory.mem_available))
}
