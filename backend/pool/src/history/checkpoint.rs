//! What a pool has learned from attempts, in a form that outlives them.
//!
//! A new pool takes the last [`Checkpoint`] that was saved, and then learns what happened since.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tally_estimator::Estimator;
use tally_model::record::AttemptRecord;
use tally_model::{AttemptId, JobId};

use super::History;
use super::fairness::Usage;
use super::track_record::TrackRecord;
use crate::fleet::Fleet;
use crate::settings::Settings;

/// Predictions, projects' recent use and the estimator's track record, as of some moment.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The attempts that the checkpoint covers.
    #[serde(rename = "syllabus")]
    pub coverage: Coverage,
    estimator: Estimator,
    usage: Usage,
    track_record: TrackRecord,
}

/// Which attempts a pool has learned from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// The last attempt whose start the checkpoint covers.
    last_attempt: i64,
    /// The attempts up to that one whose end it does not cover.
    open: BTreeMap<AttemptId, JobId>,
}

impl Coverage {
    pub(crate) fn new(fleet: &Fleet, last_attempt: AttemptId) -> Self {
        let attempts =
            fleet.iter().chain(fleet.removed()).flat_map(|worker| worker.attempts.values());
        let open = attempts.map(|attempt| (attempt.record.id, attempt.record.job)).collect();
        Self { last_attempt: last_attempt.0, open }
    }

    /// The first attempt that has anything more to teach.
    pub fn first_unlearned(&self) -> AttemptId {
        self.open.keys().copied().fold(AttemptId(self.last_attempt + 1), AttemptId::min)
    }

    /// The attempts that were running, with their jobs.
    pub fn open(&self) -> impl Iterator<Item = (AttemptId, JobId)> {
        self.open.iter().map(|(attempt, job)| (*attempt, *job))
    }
}

impl History {
    pub(crate) fn checkpoint(&self, coverage: Coverage) -> Checkpoint {
        Checkpoint {
            coverage,
            estimator: self.estimator.clone(),
            usage: self.fairness.usage.clone(),
            track_record: self.track_record.clone(),
        }
    }

    /// As much as a pool needs to schedule the jobs with these keys of history.
    pub(crate) fn checkpoint_for<'a>(&self, keys: impl Iterator<Item = &'a str>) -> Checkpoint {
        Checkpoint {
            coverage: Coverage::default(),
            estimator: self.estimator.only_for(keys),
            usage: self.fairness.usage.clone(),
            track_record: TrackRecord::default(),
        }
    }

    pub(crate) fn load_checkpoint(&mut self, checkpoint: Checkpoint) -> Coverage {
        let Checkpoint { coverage, estimator, usage, track_record } = checkpoint;
        (self.estimator, self.fairness.usage, self.track_record) = (estimator, usage, track_record);
        coverage
    }

    pub(crate) fn learn(&mut self, attempt: &AttemptRecord, settings: &Settings) {
        self.learn_from_assignment(attempt);
        attempt.end.iter().for_each(|end| self.learn_from_end(attempt, end, settings));
    }

    pub(crate) fn catch_up(
        &mut self,
        known: &Coverage,
        attempt: &AttemptRecord,
        settings: &Settings,
    ) {
        if attempt.id.0 > known.last_attempt {
            self.learn(attempt, settings);
        } else if let Some(end) = &attempt.end
            && known.open.contains_key(&attempt.id)
        {
            self.learn_from_end(attempt, end, settings);
        }
    }
}
