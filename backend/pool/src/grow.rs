//! Runs that grow, as derivations arrive from a client or an evaluation.

use std::sync::Arc;

use tally_model::nix::Limits;
use tally_model::record::{JobDefinition, JobProgress, JobRecord, JobStatus, Work};
use tally_model::spec::MAX_JOBS;
use tally_model::{AttemptId, JobId, RunId, Timestamp};

use crate::submit::Warnings;
use crate::{Pool, Refusal};

/// Jobs that a run should have, whether or not some run has them already.
#[derive(Clone, Debug, Default)]
pub struct Addition {
    /// Each job with the positions of those that it needs, which are earlier ones, each once.
    pub jobs: Vec<(JobDefinition, Vec<usize>)>,
    /// The positions of the jobs that are wanted for their own sake.
    pub roots: Vec<usize>,
    /// The limits that targets give for their very jobs, by position.
    pub limits: Vec<(usize, Limits)>,
    /// When the planning began. If it lists a job that had succeeded by then, the outputs are lost.
    pub planned_at: Timestamp,
}

/// What came of an [`Addition`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// The job of each root, unless its derivation was realised while the plan was being made.
    pub roots: Vec<Option<JobId>>,
    /// About new jobs that no worker can take at present.
    pub warnings: Vec<String>,
}

impl Pool {
    /// Adds jobs to a run that has not ended, all of them in the next commit. A derivation that has
    /// a job already is shared.
    pub fn extend(
        &mut self,
        run: RunId,
        mut addition: Addition,
        now: Timestamp,
    ) -> Result<Added, Refusal> {
        self.unfinished_run(run)?;
        let jobs = self.graph.run(run).map_or(0, |run| run.record.status.counts.total());
        if jobs.saturating_add(addition.jobs.len() as u64) > MAX_JOBS as u64 {
            return Err(Refusal::Conflict(format!("a run may have at most {MAX_JOBS} jobs")));
        }
        self.attend(run, now);
        let (positions, mut ids) = (addition.roots.clone(), vec![None; addition.jobs.len()]);
        let limits = std::mem::take(&mut addition.limits);
        let warnings = self.add(&[run], addition, &mut ids, now);
        let roots = Vec::from_iter(positions.into_iter().map(|root| ids[root]));
        roots.iter().flatten().for_each(|root| self.graph.want_for_itself(*root));
        self.graph.share(run, roots.iter().flatten().copied().collect());
        for (job, limits) in limits.into_iter().filter_map(|(at, it)| Some((ids[at]?, it))) {
            let limits = limits.longest_given(self.graph.target_limits(job, run));
            self.graph.set_target_limits(job, run, limits);
        }
        Ok(Added { roots, warnings })
    }

    /// Says that a run which was expecting more jobs has them all.
    pub fn seal(&mut self, run: RunId) -> Result<(), Refusal> {
        self.unfinished_run(run)?;
        self.graph.set_expecting(run, false);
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

    /// Makes the jobs that the roots lead to and that do not exist, in the first of the runs that
    /// want them. `ids` has the job of each position where that is known, and gets the others.
    /// The new jobs count as indirect until the caller says otherwise. Returns warnings.
    pub(crate) fn add(
        &mut self,
        runs: &[RunId],
        Addition { jobs, roots, planned_at, .. }: Addition,
        ids: &mut [Option<JobId>],
        now: Timestamp,
    ) -> Vec<String> {
        // From the top down: what only an existing job would have needed is not wanted.
        let mut is_new = vec![false; jobs.len()];
        roots.iter().for_each(|root| is_new[*root] = true);
        for (position, (JobDefinition { work, .. }, needs)) in jobs.iter().enumerate().rev() {
            if is_new[position] && work.derivation().is_some() {
                ids[position] =
                    ids[position].or_else(|| self.graph.job_for(work, runs, planned_at));
                ids[position].inspect(|shared| self.graph.want_outputs(*shared, work));
                is_new[position] =
                    ids[position].is_none() && !self.graph.was_realised(work, planned_at, now);
            }
            if is_new[position] {
                needs.iter().for_each(|need| is_new[*need] = true);
            }
        }

        let run = runs[0];
        let record = &self.graph.run(run).expect("the run is live").record;
        let (project, terms) = (record.project, record.status.terms);
        let mut records = Vec::new();
        for (position, (mut definition, needs)) in
            jobs.into_iter().enumerate().filter(|(position, _)| is_new[*position])
        {
            let id = self.allot_jobs(1);
            ids[position] = Some(id);
            let needs = needs.into_iter().filter_map(|need| ids[need]).collect();
            let progress = JobProgress { indirect: true, ..JobProgress::default() };
            let status = JobStatus { progress: progress.into(), ..JobStatus::default() };
            if definition.work.derivation().is_some() {
                let of_farm = self.settings.build_limits;
                definition.set_limits(self.graph.limits(&definition.work, &[run], &[], of_farm));
            }
            let definition = Arc::new(definition);
            records.push(JobRecord { id, run, project, needs, definition, status });
        }
        let mut warnings = Warnings::default();
        let valid =
            records.iter().filter(|job| !matches!(job.definition.work, Work::Invalid { .. }));
        warnings.note(&self.fleet, valid, terms, now);

        self.graph.add_jobs(run, records.iter());
        for record in &records {
            self.graph.share_needs(record.id);
            self.graph.spread_urgency(record.id);
            self.graph.start(record.id, now);
        }
        let given_up = records.iter().find_map(|job| job.definition.work.outage_given_up());
        let given_up = given_up.map(|outage| format!("{outage}, so what it may have is built"));
        self.outbox.changes.new_jobs.append(&mut records);
        warnings.sentences().into_iter().chain(given_up).collect()
    }
}
