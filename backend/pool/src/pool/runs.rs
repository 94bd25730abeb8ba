//! Commands about runs and their jobs.

use std::sync::Arc;

use tally_model::record::{JobDefinition, JobRecord, RunRecord, Terms, Work};
use tally_model::{AttemptId, JobId, ProjectId, RunId, Timestamp};

use super::Pool;
use super::warnings::Warnings;
use crate::graph::{Addition, Replan, Target};
use crate::refusal::Refusal;

/// What came of an [`Addition`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// The job of each root, unless its derivation was realised while the plan was being made.
    pub roots: Vec<Option<JobId>>,
    /// About new jobs that no worker can take at present.
    pub warnings: Vec<String>,
    /// Staged jobs that are not needed after all, whose rows the same commit must delete.
    pub discarded: Vec<JobId>,
}

impl Pool {
    /// The id for a new run.
    pub fn allot_run(&mut self) -> RunId {
        self.graph.allot_run()
    }

    /// The first of this many ids for new jobs.
    pub fn allot_jobs(&mut self, count: usize) -> JobId {
        self.graph.allot_jobs(count)
    }

    /// Says what a project is called, for rules and `[[jobs]]` to go by. Call it before its runs enter.
    pub fn name_project(&mut self, id: ProjectId, name: &str) {
        self.graph.name_project(id, name);
    }

    /// Begins a run, which stays hidden until [`Pool::open_run`].
    pub fn stage_run(&mut self, run: RunRecord) {
        self.warnings.insert(run.id, Warnings::default());
        self.graph.stage_run(run);
    }

    /// Adds commands, fetches or evaluations to a hidden run. Each needs only jobs of this slice or
    /// earlier ones. Derivations, which runs share, go through [`Pool::stage_addition`] instead.
    pub fn stage_jobs(&mut self, run: RunId, mut jobs: Vec<JobRecord>) -> Result<(), Refusal> {
        let RunRecord { created_at, status, .. } = self.graph.staged_run(run)?;
        for job in jobs.iter_mut().filter(|_| self.graph.has_entries()) {
            self.graph.apply_entries(&[run], Arc::make_mut(&mut job.definition));
        }
        self.warnings.entry(run).or_default().note(
            &self.fleet,
            jobs.iter(),
            status.terms,
            *created_at,
        );
        self.graph.stage_jobs(run, jobs)
    }

    /// Stores up to `most` more of an addition's jobs for a hidden run, so that [`Pool::extend`] has
    /// less to commit once the run is open. It is that call which decides what is shared.
    pub fn stage_addition(
        &mut self,
        run: RunId,
        addition: &mut Addition,
        most: usize,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        self.graph.stage_addition(run, addition, most, self.settings.build_limits, now)
    }

    /// Accepts a hidden run whole. Returns warnings about jobs that no worker can take at present.
    pub fn open_run(&mut self, run: RunId, now: Timestamp) -> Result<Vec<String>, Refusal> {
        let warnings = self.warnings.remove(&run).ok_or(Refusal::NotLive)?;
        self.graph.open(run);
        self.attend(run, now);
        Ok(warnings.sentences())
    }

    /// Adds jobs to a run that has not ended, all of them in the next commit. A derivation that has
    /// a job already is shared. The addition is spent then, and freeing a large one takes a while.
    pub fn extend(
        &mut self,
        run: RunId,
        addition: &mut Addition,
        now: Timestamp,
    ) -> Result<Added, Refusal> {
        let terms = self.graph.unfinished_run(run)?.record.status.terms;
        let staged = addition.staged_jobs();
        let (roots, new_jobs) = self.graph.extend(run, addition, &self.settings, now)?;
        let mut warnings = Warnings::default();
        let valid =
            new_jobs.iter().filter(|job| !matches!(job.definition.work, Work::Invalid { .. }));
        warnings.note(&self.fleet, valid, terms, now);
        let given_up = new_jobs.iter().find_map(|job| job.definition.work.outage_given_up());
        let given_up = given_up.map(|outage| format!("{outage}, so what it may have is built"));
        let warnings = warnings.sentences().into_iter().chain(given_up).collect();
        Ok(Added { roots, warnings, discarded: self.graph.skip_staged(staged) })
    }

    /// Has a task's run keep to a commit, unless it has one already.
    pub fn pin_revision(&mut self, run: RunId, revision: &str) {
        self.graph.pin_revision(run, revision);
    }

    /// Says that a run which was expecting more jobs has them all.
    pub fn seal(&mut self, run: RunId) -> Result<(), Refusal> {
        self.graph.seal(run)
    }

    /// Notes that a run's client is still there, which it must show once in every grace period.
    pub fn attend(&mut self, run: RunId, now: Timestamp) {
        self.graph.attend(run, &self.settings, now);
    }

    /// Cancels a job, skipping its dependents, or a whole run, whose jobs go on if other runs have
    /// them too. A job must be wanted by a visible project. Returns how many jobs finish by it.
    pub fn cancel(
        &mut self,
        target: Target,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Result<u64, Refusal> {
        let (finished, stopped) = self.graph.cancel(target, visible, now)?;
        self.fleet.stop_attempts(stopped);
        Ok(finished)
    }

    /// Prioritizes a job with its unfinished dependencies, or a run, or undoes that. Returns how
    /// many jobs change priority.
    pub fn prioritize(&mut self, target: Target, on: bool) -> Result<u64, Refusal> {
        self.graph.prioritize(target, on)
    }

    /// Gives a job that did not succeed a fresh start in the visible runs that have it, or every such
    /// job of a run. What it needs and what was skipped for its sake go with it. Nothing starts in
    /// any other run. Returns how many jobs that makes.
    ///
    /// The pool lets go of a run that has ended, and of jobs that a run no longer wants. After
    /// [`Refusal::NotLive`], call again with the run and all its jobs as they are stored.
    pub fn retry(
        &mut self,
        target: Target,
        visible: impl Fn(ProjectId) -> bool,
        stored: Option<(RunRecord, Vec<JobRecord>)>,
        now: Timestamp,
    ) -> Result<u64, Refusal> {
        self.graph.retry(target, visible, stored, now)
    }

    /// Gives a run other terms, and some of those jobs other definitions of the same work. They
    /// keep the wait that they have earned. Returns how many jobs either changes.
    pub fn modify(
        &mut self,
        run: RunId,
        terms: Terms,
        jobs: Vec<(JobId, JobDefinition)>,
    ) -> Result<u64, Refusal> {
        let ids = Vec::from_iter(jobs.iter().map(|(id, _)| *id));
        let changed = self.graph.modify(run, terms, jobs)?;
        for id in ids {
            self.controls.forget(id);
            self.fleet.stop_keeping_for(id);
        }
        Ok(changed)
    }

    /// Notes that a member has had a hand in a run, which is then no superuser's any more.
    pub fn note_member(&mut self, run: RunId) {
        self.graph.note_member(run);
    }

    /// Holds the jobs of each run that `has_access` refuses, and lets the others go on. Call it
    /// before the first [`Pool::settle`], and whenever anyone's access has changed.
    pub fn review_access(&mut self, has_access: impl Fn(&RunRecord) -> bool) {
        self.graph.review_access(has_access);
    }

    /// Gives jobs their new definitions and needs, but for those that have changed meanwhile. What
    /// only their old plans needed is not done.
    pub fn replan(&mut self, replan: Replan, now: Timestamp) {
        self.fleet.stop_attempts(self.graph.replan(replan, self.settings.build_limits, now));
    }

    /// Starts a queued job on a worker, and records who said so. Where there is an activation
    /// filter, give its answer to [`Pool::activate`] first.
    pub fn dispatch_by_hand(
        &mut self,
        id: JobId,
        worker: &str,
        by: String,
        now: Timestamp,
    ) -> Result<AttemptId, Refusal> {
        self.dispatcher().dispatch_by_hand(id, worker, by, now)
    }
}
