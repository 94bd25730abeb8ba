use crate::weights::LEAST_SERVED_BONUS;
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Fair share as a bonus, so that it reorders and never idles a worker.
pub static LEAST_SERVED: Rule = Rule {
    name: "LeastServedRule",
    description: "Favours the project that has had the least of the farm for its weight, \
                  or instead a cohort that has begun.",
    bound: Bound::Monotone,
    reads: Reads::Fairness,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    if job.least_served || job.cohort { Score::points(LEAST_SERVED_BONUS) } else { Score::ZERO }
}

#[cfg(test)]
mod tests {
    use crate::{Instance, Job, Policy, Score, Worker};

    crate::rules::cases! {
        another_project: {} => Score::ZERO,
        the_least_served: { job.least_served = true } => Score::points(8000.0),
        a_cohort: { job.cohort = true } => Score::points(8000.0),
    }

    #[test]
    fn it_outweighs_estimate_and_wait_but_neither_priority_nor_saturation() {
        let policy = Policy::named("fair-share").unwrap();
        let total = |job, worker| policy.total(&job, &worker, &Instance::default());
        let best = Job { waited_secs: 1e9, missing_bytes: Some(0), ..Job::default() };
        let worst = Job { build_secs: Some(1e9), waited_secs: 0.0, ..best };
        let points = |job| total(job, Worker::default()).points;
        assert!(points(Job { least_served: true, ..worst }) > points(best));
        let favoured = Job { least_served: true, ..best };
        assert!(
            points(Job { prioritized: true, ..worst })
                > points(Job { build_request: true, imported: true, ..favoured })
        );
        assert!(
            !total(favoured, Worker { cpu_percent: Some(99.0), ..Worker::default() }).is_eligible()
        );
    }
}
