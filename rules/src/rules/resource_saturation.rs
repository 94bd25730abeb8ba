use crate::weights::{
    CPU_LIMIT_PERCENT, LIGHT_CPU_LIMIT_PERCENT, LOW_MEMORY_PARTS, SATURATION_PENALTY,
};
use crate::{Bound, Instance, Job, Kind, Reads, Reason, Rule, Score, Worker};

/// No new work for a worker that is overloaded, or that the job would overload.
pub static RESOURCE_SATURATION: Rule = Rule {
    name: "ResourceSaturationRule",
    description: "Holds a job back from a worker whose CPU or memory is saturated, or where \
                  it would not fit in the free memory. Vetoes it where waiting would free enough.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, worker: &Worker, instance: &Instance) -> Score {
    if !job.kind.has_outputs() {
        return Score::ZERO;
    }
    let saturation = saturation(job, worker);
    let need = job.need_bytes(instance);
    if worker.free_bytes(job).is_none_or(|free| need <= free) {
        return saturation.map_or(Score::ZERO, |reason| Score::penalty(SATURATION_PENALTY, reason));
    }
    let tests_failed = if saturation.is_some() { 2.0 } else { 1.0 };
    let score = Score::penalty(tests_failed * SATURATION_PENALTY, Reason::ShortOfMemory);
    let waiting_frees_memory = Some(need) <= worker.memory_total_bytes
        && (worker.reservations.reserved_bytes > 0 || worker.kept_from(job) > 0);
    if waiting_frees_memory { score.vetoed(Reason::ShortOfMemory) } else { score }
}

fn saturation(job: &Job, worker: &Worker) -> Option<Reason> {
    let light = job.builtin || job.kind == Kind::Substitution;
    let limit = if light { LIGHT_CPU_LIMIT_PERCENT } else { CPU_LIMIT_PERCENT };
    if worker.cpu_percent.is_some_and(|percent| percent > limit) {
        return Some(Reason::CpuSaturated);
    }
    let low =
        worker.memory_free_bytes?.saturating_mul(LOW_MEMORY_PARTS) < worker.memory_total_bytes?;
    low.then_some(Reason::MemorySaturated)
}

#[cfg(test)]
mod tests {
    use crate::Reason::{CpuSaturated, MemorySaturated, ShortOfMemory};
    use crate::{Kind, MemoryReserved, Score};

    crate::rules::cases! {
        no_figures_no_tests: { job.peak_bytes = u64::MAX } => Score::ZERO,
        cpu_at_the_limit_passes: { worker.cpu_percent = 80.0 } => Score::ZERO,
        cpu_above_it_does_not: { worker.cpu_percent = 81.0 } => Score::penalty(8600.0, CpuSaturated),
        a_download_bears_more_load: { worker.cpu_percent = 90.0, job.builtin = true } => Score::ZERO,
        an_evaluation_is_not_tested:
            { worker.cpu_percent = 100.0, job.kind = Kind::Evaluation } => Score::ZERO,
        under_a_tenth_of_the_memory_is_free:
            { worker.memory_total_bytes = 100, worker.memory_free_bytes = 9 }
            => Score::penalty(8600.0, MemorySaturated),
        a_build_that_would_fit_later_is_vetoed:
            { worker.memory_total_bytes = 64, worker.memory_free_bytes = 64, job.peak_bytes = 40 }
            { worker.reservations = MemoryReserved::default().with(40, 0) }
            => Score::points(-8600.0).vetoed(ShortOfMemory),
        waiting_cannot_help_an_idle_worker:
            { worker.memory_total_bytes = 64, worker.memory_free_bytes = 60, job.peak_bytes = 62 }
            => Score::penalty(8600.0, ShortOfMemory),
        nor_a_build_above_the_total:
            { worker.memory_total_bytes = 64, worker.memory_free_bytes = 64, job.peak_bytes = 65 }
            { worker.reservations = MemoryReserved::default().with(1, 0) }
            => Score::penalty(8600.0, ShortOfMemory),
        both_tests_add_up:
            { worker.memory_total_bytes = 64, worker.memory_free_bytes = 2, instance.mean_peak_bytes = 3 }
            => Score::penalty(17_200.0, ShortOfMemory),
    }
}
