//! When a worker's faults are reason enough to keep work from it.
//!
//! A job can cause a fault, say by filling the disk, and would then do so on every worker. So one
//! job's faults bench nobody, unless the worker has found that any job would have met them.

use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::{ProjectId, Timestamp};

/// How long a worker is benched the first time. Each further time in a row is twice as long.
const FIRST_BENCH: Duration = Duration::from_secs(10);
const LONGEST_BENCH: Duration = Duration::from_secs(600);
/// Faults in this many packages are taken to be the worker's.
const UNRELATED_FAULTS: usize = 3;

/// A time without work, after a fault of the worker's own.
pub(crate) struct Bench {
    pub(crate) fault: String,
    /// The project of the attempt that met the fault.
    pub(crate) project: ProjectId,
    pub(crate) until: Timestamp,
}

impl Bench {
    /// A fault may quote its job's names, paths and output, which are only for its own project.
    pub(crate) fn fault_for(&self, visible: impl Fn(ProjectId) -> bool) -> String {
        match visible(self.project) {
            true => self.fault.clone(),
            false => Hold::HIDDEN_FAULT.into(),
        }
    }
}

/// What speaks against a worker since its last success.
#[derive(Default)]
pub(crate) struct FaultHistory {
    /// The packages that have met a fault here since it was last benched.
    packages: Vec<String>,
    benchings: u32,
}

impl FaultHistory {
    /// Notes a fault that the job may have caused. Returns whether there are enough of them now.
    pub(super) fn add(&mut self, package: &String) -> bool {
        if !self.packages.contains(package) {
            self.packages.push(package.clone());
        }
        self.packages.len() >= UNRELATED_FAULTS
    }

    /// Uses up the faults so far, and gives the time on the bench that they have earned.
    pub(super) fn next_bench_time(&mut self) -> Duration {
        let time = FIRST_BENCH.saturating_mul(2_u32.saturating_pow(self.benchings));
        self.packages.clear();
        self.benchings += 1;
        time.min(LONGEST_BENCH)
    }
}
