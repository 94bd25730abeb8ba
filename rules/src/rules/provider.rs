use crate::weights::{POINTS_PER_PLACE, PROPOSED_PLACES};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// An outside program's order as a share, so that all else still applies.
pub static PROVIDER: Rule = Rule {
    name: "ProviderRule",
    description: "Puts the jobs that the ordering provider names first, in its order, \
                  but behind prioritized ones. It lifts no job that is held back.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    let Some(place) = job.proposed_place else { return Score::ZERO };
    let lead = if job.prioritized { PROPOSED_PLACES + 1 } else { 0 };
    Score::points(POINTS_PER_PLACE * f64::from(PROPOSED_PLACES.saturating_sub(place) + lead))
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        a_job_that_is_not_named: {} => Score::ZERO,
        the_last: { job.proposed_place = 63 } => Score::points(20_000.0),
        the_first: { job.proposed_place = 0 } => Score::points(1_280_000.0),
        a_prioritized_job_behind_all_places:
            { job.proposed_place = 64, job.prioritized = true } => Score::points(1_300_000.0),
    }
}
