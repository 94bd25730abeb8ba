use crate::weights::PREFERRED_BONUS;
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// A wish, where `workers` would be a demand.
pub static PREFERRED_WORKER: Rule = Rule {
    name: "PreferredWorkerRule",
    description: "Favours a job on a worker that it prefers.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    if job.preferred { Score::points(PREFERRED_BONUS) } else { Score::ZERO }
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        any_other_worker: {} => Score::ZERO,
        a_preferred_one: { job.preferred = true } => Score::points(500.0),
    }
}
