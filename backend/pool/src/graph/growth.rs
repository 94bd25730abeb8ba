//! Runs that grow, as derivations arrive from a client or an evaluation.

use std::sync::Arc;
use std::vec;

use rustc_hash::{FxHashMap, FxHashSet};
use tally_model::nix::Limits;
use tally_model::record::{JobDefinition, JobProgress, JobRecord, JobStatus};
use tally_model::spec::MAX_JOBS;
use tally_model::{JobId, RunId, Timestamp};

use super::Graph;
use super::definition::Definition;
use crate::refusal::Refusal;
use crate::settings::Settings;

/// Jobs that a run should have, whether or not some run has them already.
#[derive(Clone, Debug, Default)]
pub struct Addition {
    /// Each job with the positions of those that it needs, which are earlier ones, each once.
    pub jobs: Vec<(JobDefinition, Vec<usize>)>,
    /// The positions of the jobs that are wanted for their own sake.
    pub roots: Vec<usize>,
    /// The positions of jobs that are wanted only by others, which a later addition will bring.
    pub inputs: Vec<usize>,
    /// The limits that targets give for their very jobs, by position.
    pub limits: Vec<(usize, Limits)>,
    /// When the planning began. If it lists a job that had succeeded by then, the outputs are lost.
    pub planned_at: Timestamp,
    pub staging: Staging,
}

/// The jobs of an [`Addition`] that have been stored ahead, while its run is hidden.
///
/// They are only rows until the run opens. The graph does not hold them, so no other run can come
/// to depend on a job that a crash would take away.
#[derive(Clone, Debug, Default)]
pub struct Staging {
    /// The job of each position, whether it is staged or was another run's when staging began.
    ids: Vec<Option<JobId>>,
    /// The positions that are still to be staged, or nothing before the first slice.
    left: Option<vec::IntoIter<usize>>,
    records: FxHashMap<usize, JobRecord>,
    /// Their definitions as the graph will hold them, so that opening the run copies none.
    packed: FxHashMap<JobId, Definition>,
}

impl Addition {
    /// The most jobs that would be left to store if it were added now.
    pub fn unstaged_jobs(&self) -> usize {
        self.staging.left.as_ref().map_or(self.jobs.len(), ExactSizeIterator::len)
    }

    pub(crate) fn staged_jobs(&self) -> FxHashSet<JobId> {
        self.staging.records.values().map(|job| job.id).collect()
    }
}

impl Graph {
    /// Adds jobs to a run that has not ended. Returns the job of each root, and the jobs that are
    /// new.
    pub(crate) fn extend(
        &mut self,
        run: RunId,
        addition: &mut Addition,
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
        let (limits, inputs) = (std::mem::take(&mut addition.limits), addition.inputs.clone());
        let first_new = self.new_jobs.len();
        self.add(&[run], addition, &mut ids, settings.build_limits, now);
        let roots = Vec::from_iter(positions.into_iter().map(|root| ids[root]));
        roots.iter().flatten().for_each(|root| self.want_for_itself(*root));
        let inputs = inputs.into_iter().map(|input| &ids[input]);
        self.share(run, roots.iter().chain(inputs).flatten().copied().collect());
        for (job, limits) in limits.into_iter().filter_map(|(at, it)| Some((ids[at]?, it))) {
            let limits = limits.longest_given(self.target_limits(job, run));
            self.set_target_limits(job, run, limits);
        }
        Ok((roots, &self.new_jobs[first_new..]))
    }

    /// Stores up to `most` more of the jobs that an addition would make if it were added now.
    pub(crate) fn stage_addition(
        &mut self,
        run: RunId,
        addition: &mut Addition,
        most: usize,
        of_farm: Limits,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        self.staged_run(run)?;
        if addition.staging.left.is_none() {
            let mut ids = vec![None; addition.jobs.len()];
            let left = self.new_positions(&[run], addition, &mut ids, now).into_iter();
            (addition.staging.ids, addition.staging.left) = (ids, Some(left));
        }
        let Staging { ids, left, records, packed } = &mut addition.staging;
        for position in left.iter_mut().flatten().take(most) {
            let (definition, needs) = &addition.jobs[position];
            let needs = needs.iter().filter_map(|need| ids[*need]).collect();
            let record = self.new_record(run, definition.clone(), needs, of_farm);
            ids[position] = Some(record.id);
            packed.insert(record.id, self.packer.pack(JobDefinition::clone(&record.definition)));
            self.new_jobs.push(record.clone());
            records.insert(position, record);
        }
        Ok(())
    }

    /// Keeps new jobs that were staged from being stored again. Returns the other staged ones.
    pub(crate) fn skip_staged(&mut self, mut staged: FxHashSet<JobId>) -> Vec<JobId> {
        if !staged.is_empty() {
            self.new_jobs.retain(|job| !staged.remove(&job.id));
        }
        staged.into_iter().collect()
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
        addition: &mut Addition,
        ids: &mut [Option<JobId>],
        of_farm: Limits,
        now: Timestamp,
    ) {
        let (run, mut records) = (runs[0], Vec::new());
        for position in self.new_positions(runs, addition, ids, now) {
            let (definition, needs) = &addition.jobs[position];
            let needs = Vec::from_iter(needs.iter().filter_map(|need| ids[*need]));
            let record = match addition.staging.records.get(&position) {
                Some(stored) => {
                    // What it needs may have been made or finished by another run since.
                    self.replanned_jobs.extend((stored.needs != needs).then_some(stored.id));
                    JobRecord { needs, ..stored.clone() }
                }
                None => self.new_record(run, definition.clone(), needs, of_farm),
            };
            ids[position] = Some(record.id);
            records.push(record);
        }

        self.add_jobs(run, records.iter(), &mut addition.staging.packed);
        for record in &records {
            self.share_needs(record.id);
            self.spread_urgency(record.id);
            self.start(record.id, now);
        }
        self.new_jobs.append(&mut records);
    }

    /// The positions that need a new job, in order. `ids` gets the jobs of those that have one.
    fn new_positions(
        &mut self,
        runs: &[RunId],
        Addition { jobs, roots, inputs, planned_at, .. }: &Addition,
        ids: &mut [Option<JobId>],
        now: Timestamp,
    ) -> Vec<usize> {
        // From the top down: what only an existing job would have needed is not wanted.
        let mut is_new = vec![false; jobs.len()];
        roots.iter().chain(inputs).for_each(|root| is_new[*root] = true);
        for (position, (JobDefinition { work, .. }, needs)) in jobs.iter().enumerate().rev() {
            if is_new[position] && work.derivation().is_some() {
                ids[position] = ids[position].or_else(|| self.job_for(work, runs, *planned_at));
                ids[position].inspect(|shared| self.want_outputs(*shared, work));
                is_new[position] =
                    ids[position].is_none() && !self.was_realised(work, *planned_at, now);
            }
            if is_new[position] {
                needs.iter().for_each(|need| is_new[*need] = true);
            }
        }
        (0..jobs.len()).filter(|position| is_new[*position]).collect()
    }

    fn new_record(
        &mut self,
        run: RunId,
        mut definition: JobDefinition,
        needs: Vec<JobId>,
        of_farm: Limits,
    ) -> JobRecord {
        let (id, project) = (self.allot_jobs(1), self.runs[&run].record.project);
        let progress = JobProgress { indirect: true, ..JobProgress::default() };
        let status = JobStatus { progress: progress.into(), ..JobStatus::default() };
        if definition.work.derivation().is_some() {
            self.apply_entries(&[run], &mut definition);
            let JobDefinition { package, requirements, work, .. } = &definition;
            definition.set_limits(self.limits((package, requirements, work), &[run], &[], of_farm));
        }
        JobRecord { id, run, project, needs, definition: Arc::new(definition), status }
    }
}
