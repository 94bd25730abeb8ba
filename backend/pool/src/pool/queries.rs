//! The pool's methods that only read.

use std::cmp::Reverse;
use std::collections::HashMap;

use tally_model::explain::Explanation;
use tally_model::nix::Outage;
use tally_model::record::{Admission, JobDefinition, RunRecord};
use tally_model::worker::WorkerInfo;
use tally_model::{AttemptId, Identity, JobId, ProjectId, RunId, Timestamp, WorkerId};
use tally_protocol::api::{
    self, ActiveAttempt, Estimates, Overview, ProjectShare, QueueFilter, Reservation, StepAhead,
};
use tally_protocol::poll::PollReply;

use super::Pool;
use crate::graph::{Definitions, Unplanned};
use crate::inspect::{Candidates, Projects};
use crate::matching::Among;
use crate::refusal::Refusal;

impl Pool {
    /// Why a blocked or queued job is not running, naming no job outside the visible projects.
    /// Call it right after [`Pool::settle`].
    pub fn explain(
        &self,
        id: JobId,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Option<Explanation> {
        self.inspect().explain(id, visible, now)
    }

    /// The unfinished jobs of some projects, each with its reason. The filter's project is the
    /// caller's to apply.
    pub fn queue(&self, projects: &Projects, filter: &QueueFilter, now: Timestamp) -> api::Queue {
        self.inspect().queue(projects, filter, now)
    }

    /// What the visible projects have queued, what holds it, and which workers it lacks.
    pub fn overview(&self, visible: impl Fn(ProjectId) -> bool, now: Timestamp) -> Overview {
        self.inspect().overview(visible, now)
    }

    /// The jobs that a project's running runs have submitted.
    pub fn own_counts(&self, project: ProjectId) -> tally_model::record::JobCounts {
        self.graph.counts(|id| id == project)
    }

    /// How much of the farm each of these projects has been getting, the least served first.
    pub fn shares(&self, projects: &Projects, now: Timestamp) -> Vec<ProjectShare> {
        self.inspect().shares(projects, now)
    }

    /// The farm's resources, and then each worker's.
    pub fn resources(&self) -> Vec<api::Resource> {
        self.inspect().resources()
    }

    /// What passes have been costing, and the largest buckets of some projects.
    pub fn effort(&self, projects: &Projects, now: Timestamp) -> api::Effort {
        self.inspect().effort(projects, now)
    }

    /// Every worker by id, with its attempts in the visible projects.
    pub fn workers(&self, visible: impl Fn(ProjectId) -> bool) -> Vec<api::Worker> {
        self.inspect().workers(visible)
    }

    /// The attempt of a job that is running.
    pub fn attempt_of(&self, job: JobId) -> Option<ActiveAttempt> {
        self.inspect().attempt_of(job)
    }

    /// What an attempt is doing and for which run, if it is current and the worker with this
    /// ledger has it.
    pub fn work_of(&self, attempt: AttemptId, ledger: &str) -> Option<(RunId, JobDefinition)> {
        self.inspect().work_of(attempt, ledger)
    }

    /// What a worker should do, given its latest call. Send it only once all before it is committed.
    pub fn reply(&self, worker: WorkerId, sequence: u64) -> PollReply {
        self.inspect().reply(worker, sequence)
    }

    /// The first jobs of a run's longest chain, from one that is running or queued.
    pub fn chain_ahead(&self, run: RunId, limit: usize, now: Timestamp) -> Vec<StepAhead> {
        self.inspect().chain_ahead(run, limit, now)
    }

    /// What to tell the activation filter of a job, if it is still queued: its first run, and itself.
    pub fn to_activate(&self, id: JobId) -> Option<(RunRecord, JobDefinition)> {
        self.inspect().to_activate(id)
    }

    /// What to tell the provider. Each project gets an equal part of the list.
    pub fn candidates(&self, now: Timestamp) -> Candidates {
        self.inspect().candidates(now)
    }

    /// Checks the whole state right after [`Pool::settle`], and names the first thing that is wrong.
    /// It takes time in proportion to jobs × workers.
    pub fn check_invariants(&self, now: Timestamp) -> Result<(), String> {
        self.inspect().check_invariants(now)
    }

    /// What the estimator has learned, with the builds and packages of some projects.
    pub fn estimates(&self, projects: &Projects, now: Timestamp) -> Estimates {
        self.history.estimates(projects, now)
    }

    /// What the rules have done since the policy came into force.
    pub fn influence(&self) -> api::Influence {
        self.influence.report(&self.settings.policy)
    }

    /// The reservations that have not ended, naming only the visible projects.
    pub fn reservations(&self, visible: impl Fn(ProjectId) -> bool) -> Vec<Reservation> {
        self.controls.reservations.list(&self.fleet, visible)
    }

    pub fn unfinished_run(&self, run: RunId) -> Result<&RunRecord, Refusal> {
        self.graph.unfinished_run(run).map(|run| &run.record)
    }

    /// Whether a large run is still being cancelled or retried, of which each step does a slice.
    pub fn is_in_slices(&self, run: RunId) -> bool {
        self.graph.is_in_slices(run)
    }

    /// Those of a run's jobs that can still be modified: the blocked and queued ones that no other
    /// run has.
    pub fn modifiable(&self, run: RunId) -> Result<Definitions, Refusal> {
        self.graph.modifiable(run)
    }

    /// A job, if it is blocked for want of a plan, or has not started and its plan rests on an
    /// upstream's outage.
    pub fn unplanned(&self, id: JobId) -> Option<Unplanned> {
        self.graph.unplanned(id)
    }

    /// The upstream's outage on which a job's plan rests.
    pub fn outage(&self, job: JobId) -> Option<&Outage> {
        self.graph.outage(job)
    }

    /// Whether a job is unfinished and prioritized: itself, by its run, or for a job that needs it.
    pub fn is_prioritized(&self, job: JobId) -> bool {
        self.graph.live(job).is_some_and(|job| job.urgency.prioritized)
    }

    /// What can be done to a job, if it is unfinished.
    pub fn possible(&self, job: JobId) -> api::Possible {
        self.graph.possible(job)
    }

    /// How many unfinished runs start their jobs on the access of each user and token.
    pub fn sponsored_runs(&self) -> HashMap<Identity, u64> {
        let mut runs = HashMap::new();
        let sponsors = self.graph.open_runs().filter_map(|run| run.record.status.terms.sponsor);
        sponsors.for_each(|sponsor| *runs.entry(sponsor).or_default() += 1);
        runs
    }

    /// Whether a worker is limited to a project, or something is reserved for it.
    pub fn is_set_aside_for(&self, project: ProjectId) -> bool {
        self.fleet.iter().any(|worker| worker.admin_state.projects.contains_key(&project))
            || self.controls.reservations.active().iter().any(|it| it.project == project)
    }

    /// Whether an attempt has not ended.
    pub fn is_active(&self, attempt: AttemptId) -> bool {
        self.fleet.worker_of(attempt).is_some()
    }

    /// A worker's name and admission, even once it has been removed.
    pub fn admission(&self, id: WorkerId) -> Option<(&str, Admission)> {
        self.fleet.get(id).map(|worker| (&*worker.info.name, worker.admin_state.admission))
    }

    /// The worker that has an attempt, unless that has ended.
    pub fn holder(&self, attempt: AttemptId) -> Option<&WorkerInfo> {
        self.fleet.worker_of(attempt).map(|worker| &worker.info)
    }

    /// Refuses a ledger that has been removed, and one that wants the name of a worker that is
    /// online.
    pub fn check_ledger(&self, name: &str, ledger: &str) -> Result<(), Refusal> {
        self.fleet.check_ledger(name, ledger)
    }

    /// The eligible job with the highest total on a worker, whether or not the worker takes work now.
    pub fn best_job(&self, worker: WorkerId, now: Timestamp) -> Option<JobId> {
        let request = self.inspect().request(self.fleet.get(worker)?, now);
        request.ranking(Among::Eligible).next().map(|(_, id)| id)
    }

    /// What [`Pool::best_job`] gives, found by scoring every queued job. Tests and benchmarks
    /// compare the search with it.
    pub fn best_job_by_scan(&self, worker: WorkerId, now: Timestamp) -> Option<JobId> {
        self.inspect().request(self.fleet.get(worker)?, now).scan().max().map(|(_, Reverse(id))| id)
    }
}
