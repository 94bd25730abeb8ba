//! Runs that grow, as derivations arrive from a client or an evaluation.

use std::sync::Arc;

use tally_model::nix::Limits;
use tally_model::record::{JobDefinition, JobProgress, JobRecord, JobStatus};
use tally_model::spec::MAX_JOBS;
use tally_model::{JobId, RunId, Timestamp};

use super::Graph;
use crate::refusal::Refusal;
use crate::settings::Settings;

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

impl Graph {
    /// Adds jobs to a run that has not ended. Returns the job of each root, and the jobs that are
    /// new.
    pub(crate) fn extend(
        &mut self,
        run: RunId,
        mut addition: Addition,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<(Vec<Option<JobId>>, &[JobRecord]), Refusal> {
        self.unfinished_run(run)?;
        let jobs = self.run(run).map_or(0, |run| run.record.status.counts.total());
        if jobs.saturating_add(addition.jobs.len() as u64) > MAX_JOBS as u64 {
            return Err(Refusal::Conflict(format!("a run may have at most {MAX_JOBS} jobs")));
        }
        self.attend(run, settings, now);
        let (positions, mut ids) = (addition.roots.clone(), vec![None; addition.jobs.len()]);
        let limits = std::mem::take(&mut addition.limits);
        let first_new = self.new_jobs.len();
        self.add(&[run], addition, &mut ids, settings.build_limits, now);
        let roots = Vec::from_iter(positions.into_iter().map(|root| ids[root]));
        roots.iter().flatten().for_each(|root| self.want_for_itself(*root));
        self.share(run, roots.iter().flatten().copied().collect());
        for (job, limits) in limits.into_iter().filter_map(|(at, it)| Some((ids[at]?, it))) {
            let limits = limits.longest_given(self.target_limits(job, run));
            self.set_target_limits(job, run, limits);
        }
        Ok((roots, &self.new_jobs[first_new..]))
    }

    pub(crate) fn seal(&mut self, run: RunId) -> Result<(), Refusal> {
        self.unfinished_run(run)?;
        self.set_expecting(run, false);
        Ok(())
    }

    /// Makes the jobs that the roots lead to and that do not exist, in the first of the runs that
    /// want them. `ids` has the job of each position where that is known, and gets the others.
    /// The new jobs count as indirect until the caller says otherwise.
    pub(crate) fn add(
        &mut self,
        runs: &[RunId],
        Addition { jobs, roots, planned_at, .. }: Addition,
        ids: &mut [Option<JobId>],
        of_farm: Limits,
        now: Timestamp,
    ) {
        // From the top down: what only an existing job would have needed is not wanted.
        let mut is_new = vec![false; jobs.len()];
        roots.iter().for_each(|root| is_new[*root] = true);
        for (position, (JobDefinition { work, .. }, needs)) in jobs.iter().enumerate().rev() {
            if is_new[position] && work.derivation().is_some() {
                ids[position] = ids[position].or_else(|| self.job_for(work, runs, planned_at));
                ids[position].inspect(|shared| self.want_outputs(*shared, work));
                is_new[position] =
                    ids[position].is_none() && !self.was_realised(work, planned_at, now);
            }
            if is_new[position] {
                needs.iter().for_each(|need| is_new[*need] = true);
            }
        }

        let run = runs[0];
        let project = self.runs[&run].record.project;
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
                definition.set_limits(self.limits(&definition.work, &[run], &[], of_farm));
            }
            let definition = Arc::new(definition);
            records.push(JobRecord { id, run, project, needs, definition, status });
        }

        self.add_jobs(run, records.iter());
        for record in &records {
            self.share_needs(record.id);
            self.spread_urgency(record.id);
            self.start(record.id, now);
        }
        self.new_jobs.append(&mut records);
    }
}
