//! While its owner is using it, a borrowed worker takes only jobs that no other worker could run,
//! and of those only short ones, one at a time.

use tally_model::explain::Hold;

use super::control::{AllowedSize, Case, Control, SizeLimit};

#[derive(Default)]
pub(crate) struct Owners;

impl Control for Owners {
    #[inline]
    fn limit_sizes(&self, case: &Case, limits: &mut Vec<SizeLimit>) {
        let Some(owner) = case.worker.busy_owner() else { return };
        let others = case.others.able_to_run(case.class, case.now);
        let most_bytes =
            others.map(|other| other.metrics.memory_total_bytes.unwrap_or(u64::MAX)).max();
        limits.extend(most_bytes.map(|bytes| SizeLimit {
            allowed: AllowedSize::DeclaresOverBytes(bytes),
            hold: Hold::OwnerBusy { owner: owner.into() },
        }));
        let most_secs = case.settings.short_job.as_secs_f64();
        let allowed = match case.worker.attempts.is_empty() {
            true => AllowedSize::EndsWithinSecs(most_secs),
            false => AllowedSize::Nothing,
        };
        limits.push(SizeLimit {
            allowed,
            hold: Hold::ShortJobsOnly { owner: owner.into(), most_secs },
        });
    }
}
