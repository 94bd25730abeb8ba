use crate::weights::{OVERDUE_POINTS, OVERDUE_SECS};
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Puts a bound on waiting, by the clock rather than against other jobs' waits.
pub static OVERDUE: Rule = Rule {
    name: "OverdueRule",
    description: "Favours a job a little more for each hour that it waits. After six it is overdue: \
                  it gets full marks for its chain and its run too, and is held for no other worker.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    Score::points(OVERDUE_POINTS * (job.waited_secs / OVERDUE_SECS).min(1.0))
}

impl Job<'_> {
    /// Overdue jobs all tie, above any other, so they start in the order of their ids.
    pub(super) fn is_overdue(&self) -> bool {
        self.waited_secs >= OVERDUE_SECS
    }
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        a_fresh_job_gets_nothing: {} => Score::ZERO,
        an_hour_is_worth_a_doubling_of_the_chain: { job.waited_secs = 3600.0 } => Score::points(100.0),
        it_ends_once_the_job_is_overdue: { job.waited_secs = 1e6 } => Score::points(600.0),
    }
}
