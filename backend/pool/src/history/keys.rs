//! Jobs and times in the form that the estimator takes them.

use tally_model::Timestamp;

use crate::graph::Job;

/// The key of a job's history. That of a derivation is the farm's, and any other its project's.
pub(crate) fn history_key(job: &Job) -> String {
    let package = match job.definition.work.derivation() {
        Some(_) => format!("nix/{}", job.definition.package()),
        None => format!("{}/{}", job.project, job.definition.package()),
    };
    tally_estimator::history_key(&package, job.definition.requirements.system.as_deref())
}

/// The package and system in a [`history_key`].
pub(super) fn package_and_system(key: &str) -> (&str, Option<&str>) {
    let (package, system) = tally_estimator::split_history_key(key);
    (package.split_once('/').map_or(package, |(_, name)| name), system)
}

pub(crate) fn secs(time: Timestamp) -> f64 {
    time.micros() as f64 / 1e6
}
