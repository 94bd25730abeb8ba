//! A job that has failed on a worker is left to another, as long as one would take it.

use tally_model::explain::Hold;

use super::control::{Case, Control};

#[derive(Default)]
pub(crate) struct Failures;

impl Control for Failures {
    fn outlasts_claim(&self, case: &Case) -> bool {
        self.hold(case).is_some()
    }

    fn hold(&self, &Case { class, worker, queue, others, now, .. }: &Case) -> Option<Hold> {
        if !class.failed_on.contains(&worker.id) {
            return None;
        }
        let jobs = &queue.bucket(class)?.extremes;
        let other = others.able_to_run(class, now).find(|other| {
            !class.failed_on.contains(&other.id) && others.would_take_all(other, class, jobs, now)
        })?;
        Some(Hold::FailedHere { other: other.info.name.clone() })
    }
}
