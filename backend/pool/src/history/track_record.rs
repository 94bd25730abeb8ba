//! How the estimator's predictions came out, and which packages take the farm's time.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tally_estimator::{Estimator, Farm};
use tally_model::record::{AttemptEnd, AttemptRecord};
use tally_model::{AttemptId, Outcome, ProjectId, Timestamp};
use tally_protocol::api::{Estimates, Fit, FitPoint, Line, PackageCost, PredictedBuild};
use tally_rules::weights::FALLBACK_PATH_SECS;

use super::keys::{package_and_system, secs};

/// How many builds are kept for each project, and shown for all together.
const BUILDS: usize = 250;
/// Past this many packages, a project's cheaper half is forgotten.
const MAX_PACKAGES: usize = 4096;
const PACKAGES_SHOWN: usize = 25;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct TrackRecord(BTreeMap<ProjectId, ProjectRecord>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct ProjectRecord {
    builds: VecDeque<(AttemptId, PredictedBuild)>,
    /// By the key of their history.
    packages: FxHashMap<String, Cost>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Cost {
    attempts: u64,
    slot_secs: f64,
}

impl TrackRecord {
    /// Takes in a build that has ended.
    pub(super) fn note(&mut self, attempt: &AttemptRecord, end: &AttemptEnd) {
        let (context, secs) = (&attempt.context, end.at.since(attempt.started_at).as_secs_f64());
        let record = self.0.entry(context.project).or_default();
        if record.packages.len() >= MAX_PACKAGES {
            let kept = costliest(record.packages.drain(), MAX_PACKAGES / 2);
            record.packages.extend(kept);
        }
        let cost = record.packages.entry(context.history.clone()).or_default();
        cost.attempts += 1;
        cost.slot_secs += secs * f64::from(context.cores);
        let killed = end.outcome == Outcome::OutOfMemory;
        // The record is saved as JSON, which has only finite numbers.
        if (killed || end.outcome == Outcome::Succeeded) && context.predicted_secs.is_finite() {
            if record.builds.len() == BUILDS {
                record.builds.pop_front();
            }
            let build = PredictedBuild {
                job: attempt.job,
                predicted_secs: context.predicted_secs,
                secs,
                predicted_bytes: context.predicted_bytes,
                peak_bytes: end.measured.peak_bytes,
                guessed: context.is_guess,
                killed,
            };
            record.builds.push_back((attempt.id, build));
        }
    }

    /// The latest builds of some projects, the oldest first.
    pub(super) fn latest_builds(
        &self,
        is_wanted: impl Fn(ProjectId) -> bool,
    ) -> Vec<PredictedBuild> {
        let records = self.0.iter().filter(|(project, _)| is_wanted(**project));
        let mut builds = Vec::from_iter(records.flat_map(|(_, record)| &record.builds));
        builds.sort_by_key(|(attempt, _)| *attempt);
        builds[builds.len().saturating_sub(BUILDS)..].iter().map(|(_, build)| *build).collect()
    }

    /// What the estimator has learned, with the builds and packages of some projects.
    pub(super) fn estimates(
        &self,
        estimator: &Estimator,
        farm: &Farm,
        projects: &BTreeMap<ProjectId, String>,
        now: Timestamp,
    ) -> Estimates {
        let records = projects.iter().filter_map(|(id, name)| Some(((id, name), self.0.get(id)?)));
        let packages = records.flat_map(|(project, record)| {
            record.packages.iter().map(move |(key, cost)| ((project, key), *cost))
        });
        let packages =
            costliest(packages, PACKAGES_SHOWN).into_iter().map(|(((id, project), key), cost)| {
                let ((package, system), next) =
                    (package_and_system(key), estimator.package_in(id.0, key));
                PackageCost {
                    project: project.clone(),
                    package: package.into(),
                    system: system.map(Into::into),
                    attempts: cost.attempts,
                    slot_secs: cost.slot_secs,
                    build_secs: next.build_secs,
                    peak_bytes: next.peak_bytes,
                    kill_rate: next.kill_rate,
                }
            });
        let (prefetch, substitution) = estimator.fits(secs(now));
        Estimates {
            prefetch: describe(prefetch),
            substitution: describe(substitution),
            fallback_path_secs: FALLBACK_PATH_SECS,
            median_build_secs: farm.median_build_secs,
            mean_peak_bytes: farm.mean_peak_bytes,
            builds: self.latest_builds(|id| projects.contains_key(&id)),
            packages: packages.collect(),
        }
    }
}

fn costliest<Key: Ord>(all: impl Iterator<Item = (Key, Cost)>, most: usize) -> Vec<(Key, Cost)> {
    let order = |left: &(Key, Cost), right: &(Key, Cost)| {
        right.1.slot_secs.total_cmp(&left.1.slot_secs).then_with(|| left.0.cmp(&right.0))
    };
    let mut all = Vec::from_iter(all);
    if all.len() > most {
        all.select_nth_unstable_by(most, order);
        all.truncate(most);
    }
    all.sort_unstable_by(order);
    all
}

fn describe(fit: tally_estimator::Fit) -> Fit {
    let points =
        fit.latest.iter().map(|it| FitPoint { bytes: it.bytes, paths: it.paths, secs: it.secs });
    Fit {
        samples: fit.samples,
        least_samples: fit.least_samples,
        line: fit.line.map(|[secs, secs_per_mb, secs_per_path]| Line {
            secs,
            secs_per_mb,
            secs_per_path,
        }),
        points: points.collect(),
    }
}
