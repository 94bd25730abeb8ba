//! How a run enters: in slices that nothing sees, and then all at once.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tally_protocol::record::{JobRecord, RunRecord};
use tally_protocol::{JobState, RunId, Timestamp};

use crate::{Pool, Refusal};

const MAX_WARNINGS: usize = 20;

/// For each shortage of workers that a run meets: its first job, and how many more there are.
pub(crate) type Warnings = BTreeMap<String, (String, u64)>;

impl Pool {
    /// Begins a run, which stays hidden until [`Pool::open_run`].
    pub fn stage_run(&mut self, run: RunRecord) {
        self.outbox.changes.staged_runs.push(run.clone());
        self.warnings.insert(run.id, Warnings::new());
        self.graph.add_run(run);
    }

    /// Adds jobs with fresh ids to a hidden run. Each needs only jobs of this slice or earlier ones.
    pub fn stage_jobs(&mut self, run: RunId, mut jobs: Vec<JobRecord>) -> Result<(), Refusal> {
        let staged = self.graph.run(run).filter(|run| !run.open).ok_or(Refusal::NotLive)?;
        let submitted_at = staged.record.created_at;
        for job in jobs.iter_mut().filter(|job| job.needs.is_empty()) {
            (job.status.state, job.status.ready_at) = (JobState::Queued, Some(submitted_at));
        }
        self.note_shortages(run, &jobs, submitted_at);
        self.graph.add_jobs(run, &jobs);
        self.outbox.changes.new_jobs.append(&mut jobs);
        Ok(())
    }

    /// Accepts a hidden run whole. Returns warnings about jobs that no worker can take at present.
    pub fn open_run(&mut self, run: RunId, _now: Timestamp) -> Result<Vec<String>, Refusal> {
        let warnings = self.warnings.remove(&run).ok_or(Refusal::NotLive)?;
        self.graph.open(run);
        let sentence = |(shortage, (job, more))| match more {
            0 => format!("job {job:?} will wait: {shortage}"),
            _ => format!("job {job:?} and {more} more will wait: {shortage}"),
        };
        Ok(warnings.into_iter().map(sentence).collect())
    }

    fn note_shortages(&mut self, run: RunId, jobs: &[JobRecord], now: Timestamp) {
        let warnings = self.warnings.entry(run).or_default();
        let mut known = FxHashMap::default();
        for definition in jobs.iter().map(|job| &job.definition) {
            let needs = (&definition.requirements, definition.memory_bytes);
            let Some(shortage) =
                known.entry(needs).or_insert_with(|| self.fleet.shortage(definition, now))
            else {
                continue;
            };
            if let Some((_, more)) = warnings.get_mut(shortage) {
                *more += 1;
            } else if warnings.len() < MAX_WARNINGS {
                warnings.insert(shortage.clone(), (definition.name.clone(), 0));
            }
        }
    }
}
