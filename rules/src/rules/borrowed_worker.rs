use crate::weights::BORROWED_PENALTY;
use crate::{Bound, Instance, Job, Reads, Reason, Rule, Score, Worker};

/// The farm's own machines are used first.
pub static BORROWED_WORKER: Rule = Rule {
    name: "BorrowedWorkerRule",
    description: "Takes points from every job on a machine that the farm only borrows.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(_: &Job, worker: &Worker, _: &Instance) -> Score {
    if worker.borrowed { Score::penalty(BORROWED_PENALTY, Reason::Borrowed) } else { Score::ZERO }
}

#[cfg(test)]
mod tests {
    use crate::{Reason, Score};

    crate::rules::cases! {
        the_farms_own: {} => Score::ZERO,
        a_borrowed_one: { worker.borrowed = true } => Score::penalty(300.0, Reason::Borrowed),
    }
}
