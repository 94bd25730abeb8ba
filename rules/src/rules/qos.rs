use crate::weights::{BUILD_REQUEST_BONUS, IMPORTED_BONUS, PRIORITIZED_BONUS};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Jobs that matter to someone now go ahead.
pub static QOS: Rule = Rule {
    name: "QosRule",
    description: "Favours a job that a superuser prioritized, that someone is waiting for, \
                  or that an evaluation is blocked on.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    let bonus = |applies, points| if applies { points } else { 0.0 };
    Score::points(
        bonus(job.prioritized, PRIORITIZED_BONUS)
            + bonus(job.build_request, BUILD_REQUEST_BONUS)
            + bonus(job.imported, IMPORTED_BONUS),
    )
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        an_ordinary_job_gets_nothing: {} => Score::ZERO,
        prioritized: { job.prioritized = true } => Score::points(5000.0),
        requested: { job.build_request = true } => Score::points(1000.0),
        imported: { job.imported = true } => Score::points(1000.0),
        the_bonuses_add_up:
            { job.prioritized = true, job.build_request = true, job.imported = true }
            => Score::points(7000.0),
    }
}
