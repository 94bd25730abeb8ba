use crate::weights::{LOWEST_PRIORITY, POINTS_PER_PRIORITY};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Each step outweighs the order of submission.
pub static RUN_PRIORITY: Rule = Rule {
    name: "RunPriorityRule",
    description: "Favours a job by its run's priority.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    let steps = job.priority.saturating_sub(LOWEST_PRIORITY).max(0);
    Score::points(POINTS_PER_PRIORITY * (f64::from(steps) + 2.0))
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        the_lowest: { job.priority = -100 } => Score::points(80.0),
        the_default: {} => Score::points(4080.0),
        the_highest: { job.priority = 100 } => Score::points(8080.0),
    }
}
