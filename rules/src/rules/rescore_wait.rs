use crate::weights::RESCORE_ROUNDS;
use crate::{Bound, Instance, Job, Kind, Reads, Reason, Rule, Score, Worker};

/// A build waits briefly for facts rather than start on a guess.
pub static RESCORE_WAIT: Rule = Rule {
    name: "RescoreWaitRule",
    description: "Holds a fresh build for a few rounds, until the worker has reported \
                  which of its inputs it lacks.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, _: &Instance) -> Score {
    if job.kind == Kind::Build && job.missing_bytes.is_none() && job.rounds < RESCORE_ROUNDS {
        Score::ZERO.vetoed(Reason::InputsUnreported)
    } else {
        Score::ZERO
    }
}

#[cfg(test)]
mod tests {
    use crate::{Kind, Reason, Score};

    crate::rules::cases! {
        an_unreported_build_waits: { job.rounds = 3_u64 } => Score::ZERO.vetoed(Reason::InputsUnreported),
        but_not_for_ever: { job.rounds = 4_u64 } => Score::ZERO,
        a_report_lifts_the_veto: { job.missing_bytes = 0 } => Score::ZERO,
        other_kinds_never_wait: { job.kind = Kind::Substitution } => Score::ZERO,
    }
}
