//! Runs that grow: derivations arrive as they are evaluated, an evaluation finds that it needs
//! one, or a substitution fails and is to be built after all.

use std::sync::Arc;

use tally_protocol::nix::StorePath;
use tally_protocol::record::{JobDefinition, JobRecord, JobStatus, RunOptions, Work};
use tally_protocol::spec::MAX_JOBS;
use tally_protocol::{AttemptId, JobId, JobState, RunId, Timestamp};

use crate::submit::Warnings;
use crate::{Pool, Refusal};

/// Jobs that a run should have, whether or not some run has them already.
#[derive(Clone, Debug, Default)]
pub struct Addition {
    /// Each job with the positions of those that it needs, which are earlier ones, each once.
    pub jobs: Vec<(JobDefinition, Vec<usize>)>,
    /// The positions of the jobs that are wanted for their own sake.
    pub roots: Vec<usize>,
}

/// What came of an [`Addition`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// The job of each root, unless its derivation was realised while the plan was being made.
    pub roots: Vec<Option<JobId>>,
    /// About new jobs that no worker can take at present.
    pub warnings: Vec<String>,
}

/// A job that is blocked until [`Pool::replan`] says how it goes on.
#[derive(Clone, Debug, PartialEq)]
pub struct Unplanned {
    /// The job.
    pub job: JobId,
    /// The options of one of its runs.
    pub options: RunOptions,
    /// A substitution that failed, or an evaluation with its source that was deferred.
    pub definition: JobDefinition,
    /// The derivations that the evaluation asked for.
    pub imports: Vec<StorePath>,
}

impl Pool {
    /// Adds jobs to a run that has not ended, all of them in the next commit. A derivation that has
    /// a job already is shared.
    pub fn extend(
        &mut self,
        run: RunId,
        addition: Addition,
        now: Timestamp,
    ) -> Result<Added, Refusal> {
        self.unfinished_run(run)?;
        let jobs = self.graph.run(run).map_or(0, |run| run.record.status.counts.total());
        if jobs.saturating_add(addition.jobs.len() as u64) > MAX_JOBS as u64 {
            return Err(Refusal::Conflict(format!("a run may have at most {MAX_JOBS} jobs")));
        }
        self.attend(run, now);
        let added = self.add(&[run], addition, now);
        self.graph.share(run, added.roots.iter().flatten().copied().collect());
        Ok(added)
    }

    /// Says that a run which was expecting more jobs has them all.
    pub fn seal(&mut self, run: RunId) -> Result<(), Refusal> {
        self.unfinished_run(run)?;
        self.graph.set_expecting(run, false);
        Ok(())
    }

    /// Gives an [`Unplanned`] job its new definition and, as the roots, its new needs. With an
    /// error in their place the job fails.
    pub fn replan(
        &mut self,
        id: JobId,
        plan: Result<(JobDefinition, Addition), String>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let job = self
            .graph
            .live(id)
            .filter(|job| job.status.progress.unplanned)
            .ok_or(Refusal::NotLive)?;
        let runs = job.runs.clone();
        let progress = &mut self.graph.status_mut(id).progress;
        (progress.unplanned, progress.produced, progress.mishaps) = (false, None, 0);
        match plan {
            Ok((definition, addition)) => {
                let mut needs =
                    Vec::from_iter(self.add(&runs, addition, now).roots.into_iter().flatten());
                needs.sort_unstable();
                needs.dedup();
                self.graph.redefine(id, definition, &needs);
                self.graph.start(id, now);
            }
            Err(why) => _ = self.graph.abandon(id, JobState::Failed, &why, now),
        }
        Ok(())
    }

    /// What an attempt is doing and for which run, if it is current and the worker with this
    /// ledger has it.
    pub fn work_of(&self, attempt: AttemptId, ledger: &str) -> Option<(RunId, JobDefinition)> {
        let worker = self.fleet.worker_of(attempt).filter(|worker| worker.info.ledger == ledger)?;
        let attempt = worker.attempts.get(&attempt).filter(|attempt| !attempt.stopping)?;
        let job = &self.graph[attempt.record.job];
        Some((job.runs[0], job.definition.whole()))
    }

    pub(crate) fn unplanned(&self, id: JobId) -> Option<Unplanned> {
        let job = self.graph.get(id).filter(|job| job.status.progress.unplanned)?;
        Some(Unplanned {
            job: id,
            options: self.graph.run(job.runs[0])?.record.options,
            definition: JobDefinition { work: self.graph.work(id), ..job.definition.whole() },
            imports: job
                .status
                .progress
                .produced
                .iter()
                .flat_map(|produced| produced.imports.clone())
                .collect(),
        })
    }

    /// Makes the jobs that are wanted and do not exist, in the first of the runs that want them.
    fn add(&mut self, runs: &[RunId], Addition { jobs, roots }: Addition, now: Timestamp) -> Added {
        // From the top down: what only an existing job would have needed is not wanted.
        let mut is_new = vec![false; jobs.len()];
        let mut ids = vec![None; jobs.len()];
        roots.iter().for_each(|root| is_new[*root] = true);
        for (position, (definition, needs)) in jobs.iter().enumerate().rev() {
            if let Some((derivation, _)) = definition.work.derivation().filter(|_| is_new[position])
            {
                ids[position] = self.graph.job_for(derivation, runs);
                is_new[position] =
                    ids[position].is_none() && !self.graph.was_just_realised(derivation, now);
            }
            if is_new[position] {
                needs.iter().for_each(|need| is_new[*need] = true);
            }
        }

        let run = runs[0];
        let project = self.graph.run(run).expect("the run is live").record.project;
        let mut records = Vec::new();
        for (position, (definition, needs)) in
            jobs.into_iter().enumerate().filter(|(position, _)| is_new[*position])
        {
            let id = self.allot_jobs(1);
            ids[position] = Some(id);
            let needs = needs.into_iter().filter_map(|need| ids[need]).collect();
            records.push(JobRecord {
                id,
                run,
                project,
                needs,
                definition: Arc::new(definition),
                status: JobStatus::default(),
            });
        }
        let mut warnings = Warnings::default();
        let valid =
            records.iter().filter(|job| !matches!(job.definition.work, Work::Invalid { .. }));
        warnings.note(&self.fleet, valid, now);

        self.graph.add_jobs(run, &records);
        for record in &records {
            self.graph.share_needs(record.id);
            self.graph.spread_urgency(record.id);
            self.graph.start(record.id, now);
        }
        self.outbox.changes.new_jobs.append(&mut records);
        Added {
            roots: roots.into_iter().map(|root| ids[root]).collect(),
            warnings: warnings.sentences(),
        }
    }
}
