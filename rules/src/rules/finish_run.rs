use super::critical_path::doublings;
use crate::weights::{DOUBLINGS, RUN_POINTS_PER_HALVING};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Someone gets a result soonest if the run with the least left to do goes first.
pub static FINISH_RUN: Rule = Rule {
    name: "FinishRunRule",
    description: "Favours the jobs of a run that has little work left.",
    bound: Bound::Monotone,
    reads: Reads::Graph,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    let doublings = if job.is_overdue() { 0.0 } else { doublings(job.run_left_secs) };
    Score::points(RUN_POINTS_PER_HALVING * (DOUBLINGS - doublings))
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        a_second_left: { job.run_left_secs = 1.0 } => Score::points(2530.0),
        each_doubling_costs_as_much: { job.run_left_secs = 1024.0 } => Score::points(1430.0),
        it_never_goes_below_zero: { job.run_left_secs = 1e12 } => Score::ZERO,
        an_overdue_job_gets_full_marks:
            { job.run_left_secs = 1e12, job.waited_secs = 6.0 * 3600.0 } => Score::points(3300.0),
    }
}
