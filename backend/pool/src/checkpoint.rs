//! What a pool has learned from attempts, in a form that outlives them.
//!
//! A new pool takes the last [`Checkpoint`] that were saved, and then learns what happened since.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tally_estimator::Estimator;
use tally_model::record::AttemptRecord;
use tally_model::{AttemptId, JobId};

use crate::Pool;
use crate::fairness::Usage;
use crate::track_record::TrackRecord;

/// Predictions, projects' recent use and the estimator's track record, as of some moment.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// The attempts that they come from.
    #[serde(rename = "syllabus")]
    pub coverage: Coverage,
    estimator: Estimator,
    usage: Usage,
    track_record: TrackRecord,
}

/// Which attempts a pool has learned from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// It knows of the start of every attempt up to this one.
    last_attempt: i64,
    /// And of the end of each, but for these.
    open: BTreeMap<AttemptId, JobId>,
}

impl Coverage {
    /// The first attempt that has anything more to teach.
    pub fn first_unlearned(&self) -> AttemptId {
        self.open.keys().copied().fold(AttemptId(self.last_attempt + 1), AttemptId::min)
    }

    /// The attempts that were running, with their jobs.
    pub fn open(&self) -> impl Iterator<Item = (AttemptId, JobId)> {
        self.open.iter().map(|(attempt, job)| (*attempt, *job))
    }
}

impl Pool {
    /// The attempts that it has learned from so far.
    pub fn coverage(&self) -> Coverage {
        let workers = self.fleet.iter().chain(self.fleet.removed());
        let attempts = workers.flat_map(|worker| worker.attempts.values());
        let open = attempts.map(|attempt| (attempt.record.id, attempt.record.job)).collect();
        // After a restore, attempts below the last id may yet be adopted.
        let last_attempt = self.restored.as_ref().map_or(self.last_ids.attempt, |it| it.last_known);
        Coverage { last_attempt, open }
    }

    /// All that it has learned from them.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            coverage: self.coverage(),
            estimator: self.estimator.clone(),
            usage: self.fairness.usage.clone(),
            track_record: self.track_record.clone(),
        }
    }

    /// Gives a new pool what an earlier one had learned.
    pub fn load_checkpoint(&mut self, checkpoint: Checkpoint) -> Coverage {
        let Checkpoint { coverage, estimator, usage, track_record } = checkpoint;
        (self.estimator, self.fairness.usage, self.track_record) = (estimator, usage, track_record);
        coverage
    }

    /// Teaches a new pool a stored attempt. Call it for each, in order, before [`Pool::restore`].
    pub fn learn(&mut self, attempt: &AttemptRecord) {
        self.learn_from_assignment(attempt);
        attempt.end.iter().for_each(|end| self.learn_from_end(attempt, end));
    }

    /// Likewise, for a pool that has taken lessons with this syllabus.
    pub fn catch_up(&mut self, known: &Coverage, attempt: &AttemptRecord) {
        if attempt.id.0 > known.last_attempt {
            self.learn(attempt);
        } else if let Some(end) = &attempt.end
            && known.open.contains_key(&attempt.id)
        {
            self.learn_from_end(attempt, end);
        }
    }
}
