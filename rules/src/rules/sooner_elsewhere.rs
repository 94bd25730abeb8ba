use crate::weights::LEAST_GAIN_SECS;
use crate::{Bound, Estimate, Instance, Job, Reads, Reason, Rule, Score, Worker};

/// A free slot is not always the quickest way to the end of a job.
pub static SOONER_ELSEWHERE: Rule = Rule {
    name: "SoonerElsewhereRule",
    description: "Holds a job for another worker that would finish it sooner, being faster or \
                  having its inputs, even after the wait for a slot there.",
    bound: Bound::Monotone,
    reads: Reads::Alternatives,
    score,
};

fn score(job: &Job, worker: &Worker, instance: &Instance) -> Score {
    let Some(elsewhere_secs) = job.elsewhere_secs else { return Score::ZERO };
    let gain_secs = Estimate::new(job, worker, instance).secs() - elsewhere_secs;
    // Others would start ahead of a job that is held, which these two must not see.
    if gain_secs < LEAST_GAIN_SECS || job.prioritized || job.is_overdue() {
        return Score::ZERO;
    }
    Score::ZERO.vetoed(Reason::SoonerElsewhere)
}

#[cfg(test)]
mod tests {
    use crate::{Reason, Score};

    crate::rules::cases! {
        without_an_alternative_it_starts: { job.build_secs = 100.0 } => Score::ZERO,
        a_sooner_end_elsewhere_holds_it:
            { job.build_secs = 100.0, job.elsewhere_secs = 60.0 } => Score::ZERO.vetoed(Reason::SoonerElsewhere),
        an_equal_one_does_not: { job.build_secs = 100.0, job.elsewhere_secs = 100.0 } => Score::ZERO,
        a_prioritized_job_is_never_held:
            { job.build_secs = 100.0, job.elsewhere_secs = 60.0, job.prioritized = true } => Score::ZERO,
        nor_is_an_overdue_one:
            { job.build_secs = 100.0, job.elsewhere_secs = 60.0, job.waited_secs = 1e6 } => Score::ZERO,
    }
}
