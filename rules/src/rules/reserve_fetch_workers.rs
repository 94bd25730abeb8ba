use crate::weights::FETCH_WORKER_PENALTY;
use crate::{Bound, Instance, Job, Kind, Reads, Reason, Rule, Score, Worker};

/// Workers that may fetch are few, so other workers should evaluate what is fetched already.
pub static RESERVE_FETCH_WORKERS: Rule = Rule {
    name: "ReserveFetchWorkersRule",
    description: "Steers an evaluation that fetches nothing away from workers that may fetch, \
                  the more so the busier the farm is.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, worker: &Worker, instance: &Instance) -> Score {
    if job.kind != Kind::Evaluation || job.fetches || !worker.can_fetch {
        return Score::ZERO;
    }
    let idle = match instance.workers {
        0 => 0.0,
        workers => f64::from(instance.idle_workers) / f64::from(workers),
    };
    Score::penalty(FETCH_WORKER_PENALTY * (1.0 - idle), Reason::NeededForFetches)
}

#[cfg(test)]
mod tests {
    use crate::{Kind, Reason, Score};

    crate::rules::cases! {
        it_follows_the_busy_part_of_the_farm:
            { job.kind = Kind::Evaluation, worker.can_fetch = true }
            { instance.workers = 4_u32, instance.idle_workers = 1_u32 }
            => Score::penalty(225.0, Reason::NeededForFetches),
        a_farm_without_workers_counts_as_busy:
            { job.kind = Kind::Evaluation, worker.can_fetch = true }
            => Score::penalty(300.0, Reason::NeededForFetches),
        an_evaluation_that_fetches_belongs_there:
            { job.kind = Kind::Evaluation, job.fetches = true, worker.can_fetch = true } => Score::ZERO,
        other_workers_are_not_saved: { job.kind = Kind::Evaluation } => Score::ZERO,
        builds_are_not_steered: { worker.can_fetch = true } => Score::ZERO,
    }
}
