use crate::weights::{MAX_LATER_RUNS, POINTS_PER_LATER_RUN};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Within a run all tie, and ties go by id, which is the order of its jobs.
pub static SUBMISSION_ORDER: Rule = Rule {
    name: "SubmissionOrderRule",
    description: "Favours a job by the least amount for each run that was submitted after its own.",
    bound: Bound::Monotone,
    reads: Reads::Order,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    Score::points(POINTS_PER_LATER_RUN * f64::from(job.later_runs.min(MAX_LATER_RUNS)))
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        the_latest_run: {} => Score::ZERO,
        the_one_before: { job.later_runs = 1_u32 } => Score::points(0.001),
        it_stays_below_a_step_of_priority: { job.later_runs = u32::MAX } => Score::points(20.0),
    }
}
