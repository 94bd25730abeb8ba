//! When a worker's faults are reason enough to keep work from it.
//!
//! A job can cause a fault, say by filling the disk, and would then do so on every worker. So one
//! job's faults bench nobody, unless the worker has found that any job would have met them.

use std::time::Duration;

use tally_model::record::AttemptRecord;
use tally_model::{Outcome, Timestamp};
use tally_protocol::poll::AttemptResult;

use crate::Pool;
use crate::fleet::Bench;

/// A worker's first spell on the bench. Each one in a row is twice as long.
const FIRST_BENCH: Duration = Duration::from_secs(10);
const LONGEST_BENCH: Duration = Duration::from_secs(600);
/// Faults in this many packages are taken to be the worker's.
const UNRELATED_FAULTS: usize = 3;

/// What speaks against a worker since its last success.
#[derive(Default)]
pub(crate) struct Evidence {
    /// The packages that have met a fault here since it was last benched.
    packages: Vec<String>,
    benchings: u32,
}

impl Evidence {
    /// Notes a fault that the job may have caused. Returns whether there are enough of them now.
    fn add(&mut self, package: &String) -> bool {
        if !self.packages.contains(package) {
            self.packages.push(package.clone());
        }
        self.packages.len() >= UNRELATED_FAULTS
    }

    /// Uses up the faults so far, and gives the length of the spell that they have earned.
    fn next_spell(&mut self) -> Duration {
        let spell = FIRST_BENCH.saturating_mul(2_u32.saturating_pow(self.benchings));
        self.packages.clear();
        self.benchings += 1;
        spell.min(LONGEST_BENCH)
    }
}

impl Pool {
    /// Call it before the job's own record takes in the result.
    pub(crate) fn judge_worker(
        &mut self,
        attempt: &AttemptRecord,
        result: &AttemptResult,
        now: Timestamp,
    ) {
        match result.outcome {
            Outcome::WorkerFault if self.fleet[attempt.worker].bench.is_none() => {
                // A job that has gone wrong before is the likelier cause.
                let had_no_trouble = self.graph[attempt.job].status.progress.failed_on.is_empty();
                self.fleet.edit(attempt.worker, |worker| {
                    let package = &attempt.context.history;
                    if result.blameless || (had_no_trouble && worker.evidence.add(package)) {
                        let until = now + worker.evidence.next_spell();
                        let (fault, project) = (result.message.clone(), attempt.context.project);
                        worker.bench = Some(Bench { fault, project, until });
                    }
                });
            }
            Outcome::Succeeded => {
                self.fleet.edit(attempt.worker, |worker| worker.evidence = Evidence::default());
            }
            _ => {}
        }
    }
}
