use crate::weights::FAIR_SHARE_PENALTY;
use crate::{Bound, Instance, Job, Reads, Reason, Rule, Score, Worker};

/// A nudge towards projects that have little running.
pub static FAIR_SHARE: Rule = Rule {
    name: "FairShareRule",
    description: "Takes points from a job by its project's part of the running work, \
                  counted in predicted seconds.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

const REASON: Reason = Reason::Other("is left for projects with less work running");

fn score(job: &Job, _: &Worker, instance: &Instance) -> Score {
    if instance.running_secs <= 0.0 {
        return Score::ZERO;
    }
    let part = (job.project_running_secs / instance.running_secs).min(1.0);
    Score::penalty(FAIR_SHARE_PENALTY * part, REASON)
}

#[cfg(test)]
mod tests {
    use super::REASON;
    use crate::Score;

    crate::rules::cases! {
        an_idle_farm_owes_nobody: {} => Score::ZERO,
        a_quarter_of_the_work:
            { job.project_running_secs = 25.0, instance.running_secs = 100.0 }
            => Score::penalty(125.0, REASON),
        all_of_it:
            { job.project_running_secs = 100.0, instance.running_secs = 100.0 }
            => Score::penalty(500.0, REASON),
    }
}
