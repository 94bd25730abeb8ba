use crate::weights::{
    FALLBACK_MEAN_WAIT_SECS, LEAST_MEAN_WAIT_SECS, WAIT_CAP, WAIT_POINTS_PER_MEAN,
};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Keeps long jobs from waiting for ever behind short ones.
pub static WAIT_TIME: Rule = Rule {
    name: "WaitTimeRule",
    description: "Favours a job that has waited long, compared with how long jobs have lately waited.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, instance: &Instance) -> Score {
    let mean = instance.mean_wait_secs.unwrap_or(FALLBACK_MEAN_WAIT_SECS).max(LEAST_MEAN_WAIT_SECS);
    Score::points((WAIT_POINTS_PER_MEAN * job.waited_secs / mean).min(WAIT_CAP))
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        a_fresh_job_gets_nothing: {} => Score::ZERO,
        without_a_mean_a_second_is_a_point: { job.waited_secs = 90.0 } => Score::points(90.0),
        the_mean_sets_the_pace:
            { job.waited_secs = 30.0, instance.mean_wait_secs = 10.0 } => Score::points(180.0),
        a_tiny_mean_counts_as_a_second:
            { job.waited_secs = 2.0, instance.mean_wait_secs = 0.0 } => Score::points(120.0),
        it_is_capped: { job.waited_secs = 1e6 } => Score::points(4000.0),
    }
}
