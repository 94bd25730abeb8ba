//! How fast workers really were, and how much builds slowed each other.
//!
//! A CPU score is a claim. A job that waits for a network is no quicker on a fast worker, and a replay
//! that believed the score would promise gains that never come. So where the same job has run on
//! several workers, their speeds are fitted to its times.

use std::collections::{BTreeMap, HashMap};

use tally_model::WorkerId;
use tally_rules::weights::SLOWDOWN_PER_BUILD;

use super::Done;
use crate::CPU_SCORE_AT_SPEED_1;

/// The slowdowns for each neighbour that are tried. The first stands unless another fits clearly better.
const CONTENTIONS: [f64; 6] = [SLOWDOWN_PER_BUILD, 0.0, 0.02, 0.08, 0.16, 0.32];
const CLEARLY_BETTER: f64 = 0.9;
/// A worker's score counts as this many builds.
const WEIGHT_OF_SCORE: f64 = 0.25;
/// A shorter build says more about overheads than about speed.
const LEAST_SECS: f64 = 0.05;
const ROUNDS: usize = 30;

pub(super) struct Speeds {
    /// The logarithm of each worker's real speed over the one that it claims.
    corrections: BTreeMap<WorkerId, f64>,
    pub(super) contention: f64,
}

impl Speeds {
    pub(super) fn fit(builds: &[Done]) -> Self {
        let mut places = HashMap::new();
        let mut repeats = Vec::<Vec<&Done>>::new();
        for done in builds.iter().filter(|done| done.end.measured.build_secs > Some(LEAST_SECS)) {
            let job = (&done.attempt.context.history, &done.job.definition.name);
            let place = *places.entry(job).or_insert(repeats.len());
            repeats.resize_with(places.len(), Vec::new);
            repeats[place].push(done);
        }
        repeats.retain(|builds| builds.len() > 1);
        let fits = CONTENTIONS.into_iter().map(|contention| Self::fit_with(contention, &repeats));
        let best =
            fits.reduce(|best, next| if next.1 < CLEARLY_BETTER * best.1 { next } else { best });
        best.expect("some contention is tried").0
    }

    /// Least squares on the logarithms of times, by turns for jobs and for workers. It returns the
    /// sum of the squared errors too.
    fn fit_with(contention: f64, repeats: &[Vec<&Done>]) -> (Self, f64) {
        let mut speeds = Self { corrections: BTreeMap::new(), contention };
        let mut squares = 0.0;
        for _ in 0..ROUNDS {
            let mut errors = BTreeMap::<WorkerId, (f64, f64)>::new();
            squares = 0.0;
            for builds in repeats {
                let logs = Vec::from_iter(builds.iter().map(|done| speeds.alone_secs(done).ln()));
                let mean = logs.iter().sum::<f64>() / logs.len() as f64;
                for (done, log) in builds.iter().zip(logs) {
                    let (sum, count) = errors.entry(done.attempt.worker).or_default();
                    (*sum, *count) = (*sum + log - mean, *count + 1.0);
                    squares += (log - mean).powi(2);
                }
            }
            for (worker, (sum, count)) in errors {
                let correction = speeds.corrections.entry(worker).or_default();
                *correction = (*correction * count - sum) / (count + WEIGHT_OF_SCORE);
            }
        }
        (speeds, squares)
    }

    pub(super) fn of(&self, worker: WorkerId, cpu_score: Option<f64>) -> f64 {
        let claimed = cpu_score.map_or(1.0, |score| score / CPU_SCORE_AT_SPEED_1);
        (claimed * self.corrections.get(&worker).map_or(1.0, |it| it.exp())).clamp(1e-3, 1e6)
    }

    /// How long a job would have taken alone on a worker of speed 1.
    pub(super) fn alone_secs(&self, done: &Done) -> f64 {
        let speed = self.of(done.attempt.worker, done.attempt.context.cpu_score);
        done.work_secs() * speed / (1.0 + self.contention * done.end.neighbours)
    }
}
