//! What the farm's controls have against a job on a worker that could run it.
//!
//! Each control is one function that gives its hold, or nothing. Most see only a job's class, and
//! so filter a bucket at once. The search, explanations and dispatch by hand all come here.

use tally_model::explain::Hold;
use tally_model::{JobId, ProjectId, Timestamp};
use tally_rules::Job;

use crate::Pool;
use crate::fleet::{Used, Worker};
use crate::queue::{Class, Traits};
use crate::request::{Request, Scope};

impl Pool {
    /// Why no job of a class may start on a worker now. A job's id only adds detail to the hold.
    pub(crate) fn barrier(
        &self,
        worker: &Worker,
        class: &Class,
        job: Option<JobId>,
        now: Timestamp,
    ) -> Option<Hold> {
        class.held_for_all(|project| self.barrier_for(project, worker, class, job, now))
    }

    /// Why no such job may start on a worker as one project's.
    pub(crate) fn barrier_for(
        &self,
        project: ProjectId,
        worker: &Worker,
        class: &Class,
        job: Option<JobId>,
        now: Timestamp,
    ) -> Option<Hold> {
        self.exclusion(project, worker, class, now)
            .or_else(|| self.restored.as_ref().map(|restored| restored.hold(now)))
            .or_else(|| self.proposal.fault_hold())
            .or_else(|| class.urgency.barred.then_some(Hold::SubmitterBarred))
            .or_else(|| class.awaits_upstream.then(|| self.upstream_hold(job, now)))
            .or_else(|| class.gated.then(|| self.activation.hold(job, now)))
            .or_else(|| self.limit_hold(project))
            .or_else(|| self.resource_hold(project, worker, class, now))
            .or_else(|| self.failure_hold(worker, class, now))
    }

    /// The part of that which says that the worker is not for such jobs, however little it runs.
    fn exclusion(
        &self,
        project: ProjectId,
        worker: &Worker,
        class: &Class,
        now: Timestamp,
    ) -> Option<Hold> {
        let projects = &worker.admin_state.projects;
        let is_for_others = !projects.is_empty() && !projects.contains_key(&project);
        let mut programs = class.requirements.placement.iter().flat_map(|it| &it.programs);
        is_for_others
            .then_some(Hold::OtherProjects)
            .or_else(|| {
                let ability = class.requirements.ability;
                (!class.urgency.by_superuser && worker.info.superusers_only.contains(&ability))
                    .then_some(Hold::SuperusersOnly { ability })
            })
            .or_else(|| self.fleet.resource_misfit(worker, &class.requirements.resources))
            .or_else(|| worker.copy_hold(class))
            .or_else(|| self.reservations.worker_hold(worker.id, project, now))
            .or_else(|| {
                let unreported = programs.find(|name| !worker.info.programs.contains_key(*name));
                unreported.map(|program| Hold::AwaitingProgram { program: program.clone() })
            })
    }

    /// Whether a project's attempts count against its own limit or the farm's.
    pub(crate) fn has_limit(&self, project: ProjectId) -> bool {
        self.settings.max_running.or(self.settings.project(project).max_running).is_some()
    }

    pub(crate) fn limit_hold(&self, project: ProjectId) -> Option<Hold> {
        let reached =
            |limit: u32, used: Used| (used.all >= limit).then_some((limit, used.unconfirmed));
        let holdings = &self.fleet.holdings;
        let of_project = self.settings.project(project).max_running;
        of_project
            .and_then(|limit| reached(limit, holdings.of(project).attempts))
            .map(|(limit, unconfirmed)| Hold::ProjectLimit { limit, unconfirmed })
            .or_else(|| {
                let (limit, unconfirmed) = reached(self.settings.max_running?, holdings.attempts)?;
                Some(Hold::FarmLimit { limit, unconfirmed })
            })
    }

    pub(crate) fn failure_hold(
        &self,
        worker: &Worker,
        class: &Class,
        now: Timestamp,
    ) -> Option<Hold> {
        if !class.failed_on.contains(&worker.id) {
            return None;
        }
        let costliest = &self.queue.bucket(class)?.envelope.worst;
        let other = self.stand_ins(class, now).find(|other| {
            !class.failed_on.contains(&other.id)
                && self.plain_request(other, now).would_take(class, costliest)
        })?;
        Some(Hold::FailedHere { other: other.info.name.clone() })
    }

    /// The workers that jobs of a class can be left to, memory aside.
    pub(crate) fn stand_ins(&self, class: &Class, now: Timestamp) -> impl Iterator<Item = &Worker> {
        self.fleet.fastest_first().filter(move |other| {
            other.busy_owner().is_none()
                && other.misfit(&class.requirements, 0).is_none()
                && class
                    .projects()
                    .any(|project| self.exclusion(project, other, class, now).is_none())
        })
    }
}

impl Request<'_> {
    pub(crate) fn barrier(&self, class: &Class, job: Option<JobId>) -> Option<Hold> {
        self.pool.barrier(self.worker, class, job, self.now)
    }

    /// Whether the worker would start such a job once it is idle. The rules are asked too, or a job
    /// could be left for ever to a worker that is too small for its history, or overloaded.
    pub(crate) fn would_take(&self, class: &Class, traits: &Traits) -> bool {
        let when_idle = self.when_idle();
        let request = if self.worker.load.used_slots == 0 { self } else { &when_idle };
        let scope = request.scope(class);
        // An unreported job would be held only for the moment that the report takes.
        let job = Job { rounds: u64::MAX, ..request.imagine(&scope, traits) };
        self.worker.memory_misfit(traits.declared_bytes).is_none()
            && request.total(&scope, &job).is_eligible()
    }

    /// While a borrowed worker's owner is using it: the most memory of any other that is able.
    pub(crate) fn left_to_others(&self, class: &Class) -> Option<u64> {
        self.worker.busy_owner()?;
        let others = self.pool.stand_ins(class, self.now);
        others.map(|other| other.metrics.memory_total_bytes.unwrap_or(u64::MAX)).max()
    }

    /// What a borrowed worker has against a job. For a group, pass the most that any of it declares.
    pub(crate) fn owner_hold(
        &self,
        scope: &Scope,
        job: &Job,
        traits: &Traits,
        declared_bytes: u64,
    ) -> Option<Hold> {
        let owner = self.worker.busy_owner()?;
        if Some(declared_bytes) <= scope.left_to_others {
            return Some(Hold::OwnerBusy { owner: owner.into() });
        }
        let most_secs = self.pool.settings.short_job.as_secs_f64();
        let may_run =
            self.worker.attempts.is_empty() && self.duration_secs(scope, job, traits) <= most_secs;
        (!may_run).then(|| Hold::ShortJobsOnly { owner: owner.into(), most_secs })
    }

    /// Every filter that a job must pass on a worker that takes work and could run it.
    pub(crate) fn control_hold(&self, scope: &Scope, job: &Job, traits: &Traits) -> Option<Hold> {
        let (id, cores) = (Some(JobId(job.id)), scope.class.requirements.cores);
        self.barrier(scope.class, id)
            .or_else(|| self.owner_hold(scope, job, traits, traits.declared_bytes))
            .or_else(|| self.worker.slots_hold(cores, id, job.backfills, self.now))
            .or_else(|| self.room_hold(scope, job, traits))
    }

    /// The filters that go by a job's age and declared memory. For a group, pass its best.
    #[inline]
    pub(crate) fn room_hold(&self, scope: &Scope, job: &Job, traits: &Traits) -> Option<Hold> {
        self.claim_hold(scope.class, traits)
            .or_else(|| self.declared_hold(job, traits.declared_bytes))
    }
}
