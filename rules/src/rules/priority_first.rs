use crate::weights::PRIORITY_FIRST_BONUS;
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Makes priority strict, which QosRule's bonus alone is not.
pub static PRIORITY_FIRST: Rule = Rule {
    name: "PriorityFirstRule",
    description: "Puts a prioritized job ahead of every other, however long that one has waited.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    if job.prioritized { Score::points(PRIORITY_FIRST_BONUS) } else { Score::ZERO }
}

#[cfg(test)]
mod tests {
    use crate::{Instance, Job, Policy, Score, Worker};

    crate::rules::cases! {
        an_ordinary_job_gets_nothing: {} => Score::ZERO,
        a_prioritized_one_does: { job.prioritized = true } => Score::points(10_000.0),
    }

    #[test]
    fn the_worst_prioritized_job_beats_the_best_ordinary_one() {
        let policy = Policy::named("critical-path").unwrap();
        let full = Instance { uploads: 1, upload_slots: 1, ..Instance::default() };
        let total = |job| policy.total(&job, &Worker::default(), &full).points;
        let worst = Job {
            prioritized: true,
            run_left_secs: 1e12,
            output_bytes: u64::MAX,
            ..Job::default()
        };
        let best = Job { waited_secs: 1e9, build_request: true, imported: true, ..Job::default() };
        assert!(total(worst) > total(best));
    }
}
