//! How long a build will take: a median in which newer builds weigh more.

use serde::{Deserialize, Serialize};

use crate::recent::Recent;

/// Older builds would have under 3% of the weight.
const TIMES: usize = 16;
/// What a build weighs against the one after it. The last two then have 37% of the weight and the
/// last three just over half, so two odd builds are outliers and a third is a change.
const DECAY: f64 = 0.8;
/// A median of so few builds might as well lie anywhere within this part of the weight to either
/// side. It is small enough to leave out two outliers.
const UNCERTAINTY: f64 = 0.1;
/// So many of the latest builds mark a change, if all were slower or all faster than those before.
const BUILDS_IN_A_CHANGE: usize = 3;
/// The rules scale a time by at most this for a worker's speed, so samples are scaled no further.
const MAX_SPEED_RATIO: f64 = 2.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sample {
    solo_secs: f64,
    /// 0 if it is not known. An `Option` would make a sample half as large again.
    cpu_score: f64,
}

impl Sample {
    fn cpu_score(&self) -> Option<f64> {
        (self.cpu_score > 0.0).then_some(self.cpu_score)
    }
}

/// The middle of some builds' times, on a worker of `cpu_score`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Typical {
    pub(crate) secs: f64,
    pub(crate) cpu_score: Option<f64>,
    least_secs: f64,
    most_secs: f64,
}

impl Typical {
    /// Takes the time of the whole package, which rests on more and newer builds, as far as one
    /// system's own builds agree with it.
    pub(crate) fn towards(self, package: Self) -> Self {
        let secs = at_score(package.secs, package.cpu_score, self.cpu_score);
        Self { secs: secs.clamp(self.least_secs, self.most_secs), ..self }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Times {
    samples: Recent<Sample, TIMES>,
    /// Worked out as builds end, because it is read for every queued job.
    typical: Option<Typical>,
}

impl Times {
    pub(crate) fn typical(&self) -> Option<Typical> {
        self.typical
    }

    /// The times of the builds since the last change, each as a multiple of the typical one.
    pub(crate) fn spread(&self) -> Vec<f64> {
        let Some(Typical { secs, cpu_score, .. }) = self.typical.filter(|it| it.secs > 0.0) else {
            return Vec::new();
        };
        let factor = |it: &Sample| at_score(it.solo_secs, it.cpu_score(), cpu_score) / secs;
        let mut factors = Vec::from_iter(self.samples.iter().rev().map(factor));
        let is_change = |count: &usize| {
            let (newer, older) = factors.split_at(*count);
            let below = |low: &[f64], high: &[f64]| low.iter().all(|a| high.iter().all(|b| a < b));
            below(newer, older) || below(older, newer)
        };
        factors.truncate((BUILDS_IN_A_CHANGE..factors.len()).find(is_change).unwrap_or(TIMES));
        factors
    }

    pub(crate) fn observe(&mut self, solo_secs: f64, cpu_score: Option<f64>) {
        self.samples.push(Sample { solo_secs, cpu_score: cpu_score.unwrap_or(0.0) });
        let cpu_score = self.common_score();
        let mut weighted = Vec::with_capacity(TIMES);
        let (mut weight, mut total) = (1.0, 0.0);
        for sample in self.samples.iter().rev() {
            weighted.push((at_score(sample.solo_secs, sample.cpu_score(), cpu_score), weight));
            total += weight;
            weight *= DECAY;
        }
        weighted.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));

        let quantile = |part: f64| {
            let mut seen = 0.0;
            let reached = weighted.iter().find(|(_, weight)| {
                seen += weight;
                seen >= part * total
            });
            reached.expect("there is a sample, and the part is less than the whole").0
        };
        let [least_secs, secs, most_secs] =
            [0.5 - UNCERTAINTY, 0.5, 0.5 + UNCERTAINTY].map(quantile);
        self.typical = Some(Typical { secs, cpu_score, least_secs, most_secs });
    }

    /// The middle of the samples' scores, so that the rules' limited scaling reaches both ways.
    fn common_score(&self) -> Option<f64> {
        let mut scores = Vec::with_capacity(TIMES);
        scores.extend(self.samples.iter().filter_map(Sample::cpu_score));
        scores.sort_unstable_by(f64::total_cmp);
        let (lower, upper) = (scores[scores.len().checked_sub(1)? / 2], scores[scores.len() / 2]);
        Some(lower * (upper / lower).sqrt())
    }
}

/// What took `secs` at one CPU score would take at another.
fn at_score(secs: f64, from: Option<f64>, to: Option<f64>) -> f64 {
    let ratio = from.zip(to).map_or(1.0, |(from, to)| from / to);
    secs * ratio.clamp(1.0 / MAX_SPEED_RATIO, MAX_SPEED_RATIO)
}
