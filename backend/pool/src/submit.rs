//! How a run enters: in slices that nothing sees, and then all at once.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tally_model::record::{JobRecord, RunRecord, Terms};
use tally_model::{JobId, JobState, RunId, Timestamp};

use crate::fleet::Fleet;
use crate::{Pool, Refusal};

impl Pool {
    /// The id for a new run.
    pub fn allot_run(&mut self) -> RunId {
        self.last_ids.run += 1;
        RunId(self.last_ids.run)
    }

    /// The first of this many ids for new jobs.
    pub fn allot_jobs(&mut self, count: usize) -> JobId {
        let first = JobId(self.last_ids.job + 1);
        self.last_ids.job += count as i64;
        first
    }

    /// Begins a run, which stays hidden until [`Pool::open_run`].
    pub fn stage_run(&mut self, run: RunRecord) {
        self.outbox.changes.staged_runs.push(run.clone());
        self.warnings.insert(run.id, Warnings::default());
        self.graph.add_run(run);
    }

    /// Adds commands, fetches or evaluations to a hidden run. Each needs only jobs of this slice or
    /// earlier ones. Derivations, which runs share, go through [`Pool::extend`] instead.
    pub fn stage_jobs(&mut self, run: RunId, mut jobs: Vec<JobRecord>) -> Result<(), Refusal> {
        let staged = self.graph.run(run).filter(|run| !run.open).ok_or(Refusal::NotLive)?;
        let (submitted_at, terms) = (staged.record.created_at, staged.record.status.terms);
        for job in jobs.iter_mut().filter(|job| job.needs.is_empty()) {
            (job.status.state, job.status.ready_at) = (JobState::Queued, Some(submitted_at));
        }
        self.warnings.entry(run).or_default().note(&self.fleet, jobs.iter(), terms, submitted_at);
        self.graph.add_jobs(run, jobs.iter());
        self.outbox.changes.new_jobs.append(&mut jobs);
        Ok(())
    }

    /// Accepts a hidden run whole. Returns warnings about jobs that no worker can take at present.
    pub fn open_run(&mut self, run: RunId, now: Timestamp) -> Result<Vec<String>, Refusal> {
        let warnings = self.warnings.remove(&run).ok_or(Refusal::NotLive)?;
        self.graph.open(run);
        self.attend(run, now);
        Ok(warnings.sentences())
    }
}

/// For each shortage of workers that a run meets: its first job, and how many more there are.
#[derive(Default)]
pub(crate) struct Warnings(BTreeMap<String, (String, u64)>);

impl Warnings {
    const MOST: usize = 20;

    pub(crate) fn note<'a>(
        &mut self,
        fleet: &Fleet,
        jobs: impl Iterator<Item = &'a JobRecord>,
        terms: Terms,
        now: Timestamp,
    ) {
        let mut known = FxHashMap::default();
        for definition in jobs.map(|job| &job.definition) {
            let needs = (&definition.requirements, definition.memory_bytes);
            let distrust = || fleet.distrust(needs).filter(|_| !terms.by_superuser);
            let find = || fleet.shortage(needs, now).or_else(distrust);
            let Some(shortage) = known.entry(needs).or_insert_with(find) else { continue };
            if let Some((_, more)) = self.0.get_mut(shortage) {
                *more += 1;
            } else if self.0.len() < Self::MOST {
                self.0.insert(shortage.clone(), (definition.name.clone(), 0));
            }
        }
    }

    pub(crate) fn sentences(self) -> Vec<String> {
        let sentence = |(shortage, (job, more))| match more {
            0 => format!("job {job:?} will wait: {shortage}"),
            _ => format!("job {job:?} and {more} more will wait: {shortage}"),
        };
        self.0.into_iter().map(sentence).collect()
    }
}
