use crate::weights::HEADROOM_POINTS;
use crate::{Bound, Instance, Job, Reads, Rule, Score, Worker};

/// Spreads load, for policies that would rather not fill one worker before the next.
pub static HEADROOM: Rule = Rule {
    name: "HeadroomRule",
    description: "Favours a worker by the part of its CPU, and of its memory, that is free.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, worker: &Worker, _: &Instance) -> Score {
    // Slots count at once, while the load of a job that has just started is yet to be measured.
    let busy_percent = worker.cpu_percent.unwrap_or(0.0).max(worker.slots_percent).min(100.0);
    let memory = worker.free_bytes(job).zip(worker.memory_total_bytes.filter(|total| *total > 0));
    let cpu = 1.0 - busy_percent / 100.0;
    Score::points(
        HEADROOM_POINTS * (cpu + memory.map_or(cpu, |(free, total)| free as f64 / total as f64)),
    )
}

#[cfg(test)]
mod tests {
    use crate::Score;

    crate::rules::cases! {
        an_idle_worker: {} => Score::points(1000.0),
        unknown_memory_counts_as_the_cpu_does:
            { worker.cpu_percent = 75.0, worker.slots_percent = 50.0 } => Score::points(250.0),
        half_the_slots_and_a_quarter_of_the_memory:
            { worker.slots_percent = 50.0, worker.memory_total_bytes = 8_u64, worker.memory_free_bytes = 2_u64 }
            => Score::points(375.0),
    }
}
