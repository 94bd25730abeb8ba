use crate::weights::ESTIMATE_CAP_SECS;
use crate::{Bound, Estimate, Instance, Job, Reads, Rule, Score, Worker};

/// Short jobs first, and each where it ends soonest.
pub static ESTIMATED_TIME: Rule = Rule {
    name: "EstimatedTimeRule",
    description: "Favours the job that this worker would finish soonest, counting its download, \
                  its build, the risk of running out of memory, and its upload.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, worker: &Worker, instance: &Instance) -> Score {
    let secs = Estimate::new(job, worker, instance).secs();
    Score::points(ESTIMATE_CAP_SECS - secs.min(ESTIMATE_CAP_SECS))
}

#[cfg(test)]
mod tests {
    use crate::{Kind, Score, SubstitutionFit};

    crate::rules::cases! {
        nothing_known_costs_nothing: {} => Score::points(3600.0),
        each_second_costs_a_point: { job.build_secs = 100.0 } => Score::points(3500.0),
        an_hour_or_more_gets_nothing: { job.build_secs = 9000.0 } => Score::ZERO,
        the_median_stands_in: { instance.median_build_secs = 40.0 } => Score::points(3560.0),
        a_fast_worker_at_most_halves_the_time:
            { job.build_secs = 100.0, job.built_cpu_score = 1000.0, worker.cpu_score = 9000.0 }
            => Score::points(3550.0),
        a_cpu_score_of_zero_is_absent:
            { job.build_secs = 100.0, job.built_cpu_score = 1000.0, worker.cpu_score = 0.0 }
            => Score::points(3500.0),
        neighbours_slow_a_build:
            { job.build_secs = 100.0, worker.running_builds = 5_u32 } => Score::points(3480.0),
        downloads_share_the_storage:
            { job.missing_bytes = 150_000_000, job.missing_paths = 100 }
            { instance.downloads = 1_u32, worker.download_bps = 1e9 }
            => Score::points(3600.0 - 2.0 - 18.0),
        a_shortfall_of_memory_risks_a_second_build:
            { job.build_secs = 100.0, job.peak_bytes = 8, job.kill_rate = 0.1 }
            { worker.memory_total_bytes = 8, worker.memory_free_bytes = 6 }
            => Score::points(3600.0 - 100.0 - 35.0),
        present_outputs_need_only_their_upload:
            { job.outputs_present = true, job.build_secs = 100.0, job.output_bytes = 280_000_000_u64 }
            => Score::points(3598.0),
        a_substitution_follows_the_fit:
            { job.kind = Kind::Substitution, job.outputs = 2, job.output_bytes = 140_000_000_u64 }
            { instance.substitution_fit = SubstitutionFit { secs_per_output: 3.0, secs_per_mb: 0.1 } }
            => Score::points(3600.0 - 6.0 - 14.0 - 1.0),
        an_evaluation_may_fetch_too:
            { job.kind = Kind::Evaluation, job.fetches = true, job.eval_secs = 30.0 }
            { instance.mean_fetch_secs = 5.0 }
            => Score::points(3565.0),
    }
}
