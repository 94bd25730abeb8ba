//! The filters that a job must pass on a worker. The search, explanations and dispatch by hand all
//! come here. Most see only a job's class, and so filter a bucket at once.

use tally_model::explain::Hold;
use tally_model::{JobId, ProjectId, Timestamp};
use tally_rules::{Job, Total};

use super::request::{BucketView, Request};
use super::view::PoolView;
use crate::controls::{AllowedSize, Case, OtherWorkers, SizeLimit};
use crate::fleet::Worker;
use crate::queue::{Class, Costs, Entry, Extremes};

impl PoolView<'_> {
    /// Why no job of a class may start on a worker now. A job's id only adds detail to the hold.
    pub(crate) fn class_hold(
        &self,
        worker: &Worker,
        class: &Class,
        job: Option<JobId>,
        now: Timestamp,
    ) -> Option<Hold> {
        class.held_for_all(|project| self.class_hold_for(project, worker, class, job, now))
    }

    /// Why no such job may start on a worker as one project's.
    pub(super) fn class_hold_for(
        &self,
        project: ProjectId,
        worker: &Worker,
        class: &Class,
        job: Option<JobId>,
        now: Timestamp,
    ) -> Option<Hold> {
        self.controls.hold(&self.case(project, worker, class, job, now))
    }

    #[inline]
    pub(super) fn case<'c>(
        &'c self,
        project: ProjectId,
        worker: &'c Worker,
        class: &'c Class,
        job: Option<JobId>,
        now: Timestamp,
    ) -> Case<'c> {
        let Self { settings, graph, fleet, queue, .. } = *self;
        Case { class, worker, project, job, now, settings, graph, fleet, queue, others: self }
    }
}

impl OtherWorkers for PoolView<'_> {
    fn able_to_run<'a>(
        &'a self,
        class: &'a Class,
        now: Timestamp,
    ) -> Box<dyn Iterator<Item = &'a Worker> + 'a> {
        Box::new(self.fleet.fastest_first().filter(move |other| {
            let is_for = |project| {
                self.controls.exclusion(&self.case(project, other, class, None, now)).is_none()
            };
            other.busy_owner().is_none()
                && other.mismatch(&class.requirements, 0).is_none()
                && class.projects().any(is_for)
        }))
    }

    fn would_take_all(
        &self,
        worker: &Worker,
        class: &Class,
        jobs: &Extremes,
        now: Timestamp,
    ) -> bool {
        worker.memory_mismatch(jobs.worst.declared_bytes).is_none()
            && self.plain_request(worker, now).totals_when_idle(class, jobs)[0].is_eligible()
    }
}

impl Request<'_> {
    /// Why the worker could never run such a job, or takes none for now.
    pub(crate) fn filter_hold(&self, class: &Class, declared_bytes: u64) -> Option<Hold> {
        let mismatch = self.worker.mismatch(&class.requirements, declared_bytes);
        mismatch
            .map(|mismatch| mismatch.hold())
            .or_else(|| Some(self.worker.unavailability()?.hold(self.now)))
    }

    pub(crate) fn class_hold(&self, class: &Class, job: Option<JobId>) -> Option<Hold> {
        self.pool.class_hold(self.worker, class, job, self.now)
    }

    /// Whether the worker would start a job once it is idle. The rules are asked too, or a job could
    /// be left for ever to a worker that is too small for its history, or overloaded.
    pub(crate) fn would_take(&self, class: &Class, entry: &Entry) -> bool {
        self.worker.memory_mismatch(entry.costs.declared_bytes).is_none()
            && self.once_idle(class, |request, bucket| {
                let job = Job { id: entry.id.0, ..request.job_view(bucket, &entry.costs) };
                request.total(bucket, &as_if_reported(job)).is_eligible()
            })
    }

    /// Whether it may be that the worker would start some of these jobs once it is idle.
    pub(crate) fn may_take_any(&self, class: &Class, jobs: &Extremes) -> bool {
        self.worker.memory_mismatch(jobs.best.declared_bytes).is_none()
            && self.totals_when_idle(class, jobs)[1].is_eligible()
    }

    fn totals_when_idle(&self, class: &Class, jobs: &Extremes) -> [Total; 2] {
        self.once_idle(class, |request, bucket| request.totals(bucket, jobs, as_if_reported))
    }

    fn once_idle<R>(&self, class: &Class, ask: impl FnOnce(&Self, &BucketView) -> R) -> R {
        let when_idle = self.when_idle();
        let request = if self.worker.load.used_slots == 0 { self } else { &when_idle };
        ask(request, &request.bucket_view(class))
    }

    /// What the controls have against a job's size. For a group, pass its best and the most that it
    /// declares.
    #[inline]
    pub(super) fn size_hold<'b>(
        &self,
        bucket: &'b BucketView,
        job: &Job,
        costs: &Costs,
        declared_bytes: u64,
    ) -> Option<&'b Hold> {
        let is_allowed = |limit: &SizeLimit| match limit.allowed {
            AllowedSize::DeclaresOverBytes(bytes) => declared_bytes > bytes,
            AllowedSize::EndsWithinSecs(secs) => self.duration_secs(bucket, job, costs) <= secs,
            AllowedSize::Nothing => false,
        };
        bucket.size_limits.iter().find(|limit| !is_allowed(limit)).map(|limit| &limit.hold)
    }

    /// Every filter that a job must pass on a worker that takes work and could run it.
    pub(super) fn control_hold(
        &self,
        bucket: &BucketView,
        job: &Job,
        costs: &Costs,
    ) -> Option<Hold> {
        let (id, cores) = (Some(JobId(job.id)), bucket.class.requirements.cores);
        self.class_hold(bucket.class, id)
            .or_else(|| self.size_hold(bucket, job, costs, costs.declared_bytes).cloned())
            .or_else(|| self.worker.slots_hold(cores, id, job.backfills, self.now))
            .or_else(|| self.room_hold(bucket, job, costs))
    }

    /// The filters that go by a job's age and declared memory. For a group, pass its best.
    #[inline]
    pub(super) fn room_hold(&self, bucket: &BucketView, job: &Job, costs: &Costs) -> Option<Hold> {
        let PoolView { matcher, fleet, .. } = self.pool;
        matcher
            .claims
            .hold(bucket.class, costs, self.worker, fleet, self.policy)
            .or_else(|| self.declared_hold(job, costs.declared_bytes))
    }

    /// The most that a job may declare and start here now, if the worker has said what it has.
    pub(super) fn undeclared_bytes(&self, job: &Job) -> Option<u64> {
        let taken = self.worker.load.declared_bytes.saturating_add(self.view.kept_from(job));
        Some(self.view.memory_total_bytes?.saturating_sub(taken))
    }

    /// Holds a job whose declared memory does not fit beside that of the worker's attempts.
    /// Declared memory is counted like slots, so no policy gives it out twice. Learned peaks and
    /// measured load are left to the rules.
    #[inline]
    pub(crate) fn declared_hold(&self, job: &Job, declared_bytes: u64) -> Option<Hold> {
        if declared_bytes == 0 {
            return None;
        }
        let free_bytes = self.undeclared_bytes(job).filter(|free| declared_bytes > *free)?;
        let kept_bytes = self.view.kept_from(job);
        let kept_for = self.worker.matching.kept.map(|kept| kept.job).filter(|_| kept_bytes > 0);
        Some(Hold::ShortOfMemory { need_bytes: declared_bytes, free_bytes, kept_bytes, kept_for })
    }
}

/// An unreported job is held only for the moment that the report takes.
fn as_if_reported(job: Job) -> Job {
    Job { rounds: u64::MAX, ..job }
}
