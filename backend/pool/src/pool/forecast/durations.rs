//! How long an attempt may really take, given its estimate and how earlier estimates came out.

use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use tally_model::JobKind;
use tally_model::record::AttemptRecord;
use tally_protocol::api::PredictedBuild;

use crate::history::{LEAST_SECS, UNKNOWN_SECS};

/// With fewer builds to go by, an error is drawn from a spread that is usual.
const LEAST_BUILDS: usize = 8;
/// Those spreads, as standard deviations of the logarithm of real over estimated time.
const USUAL_SPREAD: f64 = 0.35;
const SPREAD_OF_GUESSES: f64 = 1.2;
/// With so many builds of its own, a package's times are drawn from near those.
const LEAST_OWN_BUILDS: usize = 4;
const SPREAD_AROUND_A_BUILD: f64 = 0.05;
const MOST_OVERHEAD_SECS: f64 = 1.0;
/// A build says something about those that are estimated within this factor of it.
const ALIKE: f64 = 8.0;

pub(super) struct Durations {
    /// The estimates of the latest builds with their real times, sorted. Guesses are apart.
    estimated: Vec<(f64, f64)>,
    guessed_secs: Vec<f64>,
    /// A played job has no inputs, so this is added to it.
    prefetch_secs: f64,
    spread: f64,
    /// What even the builds that went well took beyond their estimates, such as round trips.
    overhead_secs: f64,
}

impl Durations {
    pub(super) fn new(builds: Vec<PredictedBuild>, prefetch_secs: f64) -> Self {
        let ended = builds.iter().filter(|build| !build.killed);
        let (guessed, estimated): (Vec<&PredictedBuild>, Vec<_>) =
            ended.partition(|build| build.guessed || build.predicted_secs <= 0.0);
        let mut estimated = Vec::from_iter(estimated.iter().map(|it| (it.predicted_secs, it.secs)));
        estimated.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        // Long builds decide when a run ends, so each counts by its time.
        let total: f64 = estimated.iter().map(|(_, secs)| secs).sum();
        let errors =
            estimated.iter().map(|(estimate, secs)| secs * (secs.max(1e-3) / estimate).ln().abs());
        let has_enough = estimated.len() >= LEAST_BUILDS && total > 0.0;
        let spread = if has_enough { (errors.sum::<f64>() / total).min(1.0) } else { USUAL_SPREAD };
        let guessed_secs = guessed.iter().map(|build| build.secs).collect();
        let mut excess = Vec::from_iter(estimated.iter().map(|(estimate, secs)| secs - estimate));
        excess.sort_unstable_by(f64::total_cmp);
        let overhead_secs =
            if has_enough { excess[excess.len() / 4].clamp(0.0, MOST_OVERHEAD_SECS) } else { 0.0 };
        Self { estimated, guessed_secs, prefetch_secs, spread, overhead_secs }
    }

    /// The error that a run's jobs have in common, and that so no number of them evens out. This
    /// part of them has no history.
    pub(super) fn common_error(&self, guessed: f64) -> f64 {
        0.04 + 0.25 * self.spread + 0.5 * guessed
    }

    /// The time that an attempt takes in one play, which is more than it has taken so far.
    /// `own` is how its package's latest builds spread around their estimate.
    pub(super) fn draw(
        &self,
        attempt: &AttemptRecord,
        own: &[f64],
        play: u64,
        so_far_secs: f64,
    ) -> f64 {
        const TRIES: usize = 16;
        let context = &attempt.context;
        // What is not known of one job of a package is not known of any.
        let mut rng = Rng::with_seed(match context.is_guess {
            true => FxBuildHasher.hash_one((&context.history, play)),
            false => FxBuildHasher.hash_one((attempt.job, play)),
        });
        let is_new_build = so_far_secs == 0.0 && context.kind == JobKind::Build;
        let estimate = context.predicted_secs + if is_new_build { self.prefetch_secs } else { 0.0 };
        let draws = (0..TRIES).map(|_| match context.is_guess {
            true => self.for_guess(estimate, &mut rng),
            false if own.len() >= LEAST_OWN_BUILDS => {
                // Each play resamples those builds, as the next ones may well fall otherwise.
                let seed = FxBuildHasher.hash_one((&context.history, play, rng.usize(..own.len())));
                let factor = own[Rng::with_seed(seed).usize(..own.len())];
                estimate * factor * log_normal(SPREAD_AROUND_A_BUILD, &mut rng) + self.overhead_secs
            }
            false => estimate * self.error_at(estimate, &mut rng),
        });
        let secs = draws.map(|secs| secs.max(LEAST_SECS / 10.0)).find(|secs| *secs > so_far_secs);
        secs.unwrap_or_else(|| so_far_secs * (1.0 + rng.f64()))
    }

    fn for_guess(&self, guess: f64, rng: &mut Rng) -> f64 {
        let sample =
            rng.choice(&self.guessed_secs).filter(|_| self.guessed_secs.len() >= LEAST_BUILDS);
        let usual = if guess > 0.0 { guess } else { UNKNOWN_SECS };
        sample.copied().unwrap_or_else(|| usual * log_normal(SPREAD_OF_GUESSES, rng))
    }

    fn error_at(&self, estimate: f64, rng: &mut Rng) -> f64 {
        let [from, to] = [estimate / ALIKE, estimate * ALIKE]
            .map(|limit| self.estimated.partition_point(|(other, _)| *other < limit));
        let alike = rng.choice(&self.estimated[from..to]).filter(|_| to - from >= LEAST_BUILDS);
        alike.map_or_else(
            || log_normal(self.spread.min(USUAL_SPREAD), rng),
            |(estimate, secs)| secs / estimate,
        )
    }
}

/// A sum of three even draws is near enough to a normal one.
fn log_normal(spread: f64, rng: &mut Rng) -> f64 {
    (spread * 2.0 * (rng.f64() + rng.f64() + rng.f64() - 1.5)).exp()
}
