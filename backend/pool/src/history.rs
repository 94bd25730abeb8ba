//! What attempts have taught, and what follows from it: predictions, each project's use of the
//! farm, and the work that runs have left.

mod checkpoint;
mod costs;
mod fairness;
mod keys;
mod learning;
mod predictions;
mod remaining;
mod track_record;

use std::collections::BTreeMap;
use std::mem::take;

use tally_estimator::{Estimator, Farm, Speeds};
use tally_model::{ProjectId, Timestamp, WorkerId};
use tally_protocol::api::{Estimates, PredictedBuild};
use tally_rules::weights::SLOWDOWN_PER_BUILD;

use crate::fleet::Fleet;
use crate::queue::Queue;
use crate::settings::Settings;
pub use checkpoint::{Checkpoint, Coverage};
pub(crate) use costs::{LEAST_SECS, UNKNOWN_SECS};
use fairness::Fairness;
pub(crate) use fairness::Favoured;
pub(crate) use keys::history_key;
use keys::secs;
use remaining::RemainingWork;
use track_record::TrackRecord;

pub(crate) struct History {
    estimator: Estimator,
    /// The estimator's figures as of the last step, so that explanations see what decisions saw.
    farm: Farm,
    /// Whether `farm` has changed since `take_changed`.
    changed: bool,
    track_record: TrackRecord,
    fairness: Fairness,
    remaining: RemainingWork,
}

impl History {
    pub(crate) fn new() -> Self {
        Self {
            estimator: Estimator::new(SLOWDOWN_PER_BUILD),
            farm: Farm::default(),
            changed: false,
            track_record: TrackRecord::default(),
            fairness: Fairness::default(),
            remaining: RemainingWork::default(),
        }
    }

    /// Brings the figures that the rules see up to date.
    pub(crate) fn refresh(&mut self, now: Timestamp) {
        let farm = self.estimator.farm(secs(now));
        self.changed |= farm != self.farm;
        self.farm = farm;
    }

    pub(crate) fn rank_projects(
        &mut self,
        queue: &Queue,
        fleet: &Fleet,
        settings: &Settings,
        now: Timestamp,
    ) {
        self.fairness.rank(queue, fleet, settings, now);
    }

    pub(crate) fn take_changed(&mut self) -> bool {
        take(&mut self.changed)
    }

    pub(crate) fn farm(&self) -> &Farm {
        &self.farm
    }

    pub(crate) fn knows_time(&self, history_key: &str) -> bool {
        self.estimator.package(history_key).build_secs.is_some()
    }

    pub(crate) fn time_spread(&self, history_key: &str) -> Vec<f64> {
        self.estimator.time_spread(history_key)
    }

    /// The latest builds of all projects, with what was expected of them.
    pub(crate) fn latest_builds(&self) -> Vec<PredictedBuild> {
        self.track_record.latest_builds(|_| true)
    }

    pub(crate) fn speeds(&self, worker: WorkerId) -> Speeds {
        self.estimator.worker(worker.0)
    }

    pub(crate) fn fairness(&self) -> &Fairness {
        &self.fairness
    }

    pub(crate) fn remaining(&self) -> &RemainingWork {
        &self.remaining
    }

    pub(crate) fn estimates(
        &self,
        projects: &BTreeMap<ProjectId, String>,
        now: Timestamp,
    ) -> Estimates {
        self.track_record.estimates(&self.estimator, &self.farm, projects, now)
    }
}
