use crate::weights::{CHAIN_POINTS_PER_DOUBLING, DOUBLINGS, SHORTEST_SECS};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// A run cannot end before its longest chain does, so that chain should never wait.
pub static CRITICAL_PATH: Rule = Rule {
    name: "CriticalPathRule",
    description: "Favours the job at the head of the longest chain of jobs that wait on one another.",
    bound: Bound::Monotone,
    reads: Reads::Graph,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    let doublings = if job.is_overdue() { DOUBLINGS } else { doublings(job.chain_secs) };
    Score::points(CHAIN_POINTS_PER_DOUBLING * doublings)
}

/// A time on a scale of ratios, which serves graphs of seconds as well as graphs of days.
pub(super) fn doublings(secs: f64) -> f64 {
    (secs / SHORTEST_SECS).max(1.0).log2().min(DOUBLINGS)
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        no_chain_no_points: {} => Score::ZERO,
        a_second: { job.chain_secs = 1.0 } => Score::points(700.0),
        each_doubling_adds_as_much: { job.chain_secs = 1024.0 } => Score::points(1700.0),
        it_is_capped: { job.chain_secs = 1e12 } => Score::points(3000.0),
        an_overdue_job_gets_full_marks: { job.waited_secs = 6.0 * 3600.0 } => Score::points(3000.0),
    }
}
