//! One worker's request for work: the views that the rules get, and their scores.

use std::cell::Cell;

use tally_model::{JobId, JobKind, Timestamp};
use tally_rules::weights::PROPOSED_PLACES;
use tally_rules::{AnyRule, Group, Instance, Job, Kind, Policy, Score, SubstitutionFit, Total};

use super::view::PoolView;
use crate::controls::SizeLimit;
use crate::fleet::Worker;
use crate::history::Favoured;
use crate::queue::{Class, Costs, Entry, Extremes};

/// The queue as it looks from one worker at one time.
pub(crate) struct Request<'a> {
    pub(crate) pool: PoolView<'a>,
    pub(crate) worker: &'a Worker,
    pub(crate) now: Timestamp,
    /// The worker as the rules see it.
    pub(crate) view: tally_rules::Worker<'a>,
    instance: Instance,
    best_cpu_score: f64,
    favoured: Option<Favoured>,
    /// The jobs that a gate wants to go first, if one has a say in that.
    pub(crate) order: Option<&'a [JobId]>,
    /// The time that a job has to be done in, to go ahead of the one that room is kept for.
    pub(crate) window_secs: Option<f64>,
    pub(crate) policy: &'a Policy,
    /// How many more subtrees a search may look at, if it is one that may give up.
    pub(crate) allowance: Option<&'a Cell<u32>>,
}

/// The part of the views that all jobs of a bucket share.
pub(crate) struct BucketView<'a> {
    pub(crate) class: &'a Class,
    pub(crate) instance: Instance,
    job: Job<'a>,
    guess_cap_bytes: u64,
    pub(crate) size_limits: Vec<SizeLimit>,
}

impl<'a> PoolView<'a> {
    pub(crate) fn request(&self, worker: &'a Worker, now: Timestamp) -> Request<'a> {
        Request { favoured: self.favoured_on(worker, now), ..self.plain_request(worker, now) }
    }

    /// Only a project that has work for a worker can be the least served there. Otherwise the
    /// others would share that worker by their other scores.
    fn favoured_on(&self, worker: &Worker, now: Timestamp) -> Option<Favoured> {
        if !self.history.fairness().favours_any() {
            return None;
        }
        let mut best = None;
        let buckets = self.queue.buckets();
        for (project, (class, tree)) in
            buckets.flat_map(|it| it.0.projects().map(move |id| (id, it)))
        {
            let claim = match self.history.fairness().place(project) {
                _ if class.urgency.cohort => Favoured::Cohorts,
                Some(place) => Favoured::Project { place, id: project },
                None => continue,
            };
            if best.is_none_or(|best| claim < best)
                && worker.mismatch(&class.requirements, tree.extremes.best.declared_bytes).is_none()
                && (!worker.load.available || class.requirements.cores <= worker.free_slots())
                && self.class_hold_for(project, worker, class, None, now).is_none()
            {
                best = Some(claim);
            }
        }
        best
    }

    /// A request in which no project is favoured, for the filters that decide which one is.
    pub(super) fn plain_request(&self, worker: &'a Worker, now: Timestamp) -> Request<'a> {
        let (farm, counts) = (self.history.farm(), self.fleet.counts());
        let instance = Instance {
            workers: counts.workers,
            idle_workers: counts.idle_workers,
            downloads: counts.downloads,
            download_slots: self.settings.download_slots,
            uploads: counts.uploads,
            upload_slots: self.settings.upload_slots,
            running_secs: self.fleet.running_secs(None),
            mean_wait_secs: farm.mean_wait_secs,
            mean_missing_bytes: farm.mean_missing_bytes,
            mean_missing_paths: farm.mean_missing_paths,
            median_build_secs: farm.median_build_secs,
            mean_peak_bytes: farm.mean_peak_bytes,
            mean_fetch_secs: farm.mean_fetch_secs,
            mean_eval_secs: farm.mean_eval_secs,
            storage_read_bps: farm.storage_read_bps,
            storage_write_bps: farm.storage_write_bps,
            path_secs: farm.path_secs,
            substitution_fit: farm.substitution_fit.map(|fit| SubstitutionFit {
                secs_per_output: fit.secs_per_output,
                secs_per_mb: fit.secs_per_mb,
            }),
        };
        Request {
            pool: *self,
            worker,
            now,
            view: worker.view(),
            instance,
            best_cpu_score: self.fleet.best_cpu_score(),
            favoured: None,
            order: self.controls.order(self.settings),
            window_secs: worker
                .matching
                .kept
                .and_then(|kept| kept.window(now))
                .map(|it| it.as_secs_f64()),
            policy: &self.settings.policy,
            allowance: None,
        }
    }
}

impl<'a> Request<'a> {
    /// This request as it would be once the worker has nothing to do.
    pub(super) fn when_idle(&self) -> Self {
        Self { view: self.worker.view_when_idle(), window_secs: None, ..*self }
    }

    /// This request as it would be once the jobs have waited until then, and nothing else has
    /// changed.
    pub(super) fn at(&self, now: Timestamp) -> Self {
        Self { now, ..*self }
    }

    /// This request under another policy. Its rankings are wrong once they use up the allowance.
    pub(super) fn under(&self, policy: &'a Policy, allowance: &'a Cell<u32>) -> Self {
        Self { policy, allowance: Some(allowance), ..*self }
    }

    pub(crate) fn bucket_view<'c>(&self, class: &'c Class) -> BucketView<'c> {
        let fleet = &self.pool.fleet;
        let guess_cap_bytes = fleet.guess_cap_bytes(&class.requirements);
        let mean_peak_bytes = self.instance.mean_peak_bytes.map(|mean| mean.min(guess_cap_bytes));
        let job = Job {
            kind: match class.kind {
                JobKind::Build => Kind::Build,
                JobKind::Substitution => Kind::Substitution,
                JobKind::Fetch => Kind::Fetch,
                JobKind::Evaluation => Kind::Evaluation,
            },
            prioritized: class.urgency.prioritized,
            build_request: class.urgency.build_request,
            imported: class.urgency.imported,
            builtin: class.details.builtin,
            fetches: class.details.fetches,
            outputs: class.details.outputs,
            fetch_secs: class.details.fetch.map(|time| time.as_secs_f64()),
            eval_secs: class.details.evaluation.map(|time| time.as_secs_f64()),
            missing_bytes: (!class.has_inputs).then_some(0),
            missing_paths: (!class.has_inputs).then_some(0),
            project_running_secs: class
                .projects()
                .map(|project| fleet.running_secs(Some(project)))
                .fold(f64::INFINITY, f64::min),
            least_served: matches!(self.favoured, Some(Favoured::Project { id, .. }) if class.projects().any(|project| project == id)),
            cohort: class.urgency.cohort && self.favoured == Some(Favoured::Cohorts),
            priority: class.urgency.priority,
            preferred: self.worker.is_preferred(&class.requirements),
            labels: &class.traits.labels,
            traits: &class.traits,
            ..Job::default()
        };
        let case = self.pool.case(class.project, self.worker, class, None, self.now);
        BucketView {
            class,
            instance: Instance { mean_peak_bytes, ..self.instance },
            job,
            guess_cap_bytes,
            size_limits: self.pool.controls.size_limits(&case),
        }
    }

    /// A job of the bucket with these costs, about which the worker has said nothing.
    #[inline(always)]
    pub(crate) fn job_view<'c>(&self, bucket: &BucketView<'c>, costs: &Costs) -> Job<'c> {
        let waited_micros =
            self.now.micros().saturating_sub(costs.ready_at.micros()).max(0).unsigned_abs();
        let round_micros = u64::try_from(self.pool.settings.round.as_micros()).unwrap_or(u64::MAX);
        let peak_bytes =
            costs.learned_peak_bytes.min(bucket.guess_cap_bytes).max(costs.declared_bytes);
        let mut job = Job {
            later_runs: (self.pool.graph.last_run().0 as u32).wrapping_sub(costs.run),
            waited_secs: waited_micros as f64 / 1e6,
            rounds: waited_micros.checked_div(round_micros).unwrap_or(u64::MAX),
            build_secs: bucket.class.known_time.then_some(costs.build_secs),
            built_cpu_score: bucket.class.known_cpu_score.then_some(costs.built_cpu_score),
            peak_bytes: bucket.class.known_peak.then_some(peak_bytes),
            kill_rate: costs.kill_rate,
            output_bytes: costs.output_bytes,
            chain_secs: costs.chain.0 as f64 / self.best_cpu_score,
            run_left_secs: costs.run_left as f64 / self.best_cpu_score,
            figures: costs.figures,
            ..bucket.job
        };
        job.backfills = self.backfills(bucket, &job, costs);
        job
    }

    #[inline]
    fn backfills(&self, bucket: &BucketView, job: &Job, costs: &Costs) -> bool {
        self.window_secs.is_some_and(|window| self.duration_secs(bucket, job, costs) <= window)
    }

    /// A real job, with what the worker has reported of it.
    #[inline]
    pub(crate) fn entry_view<'c>(&self, bucket: &BucketView<'c>, entry: &Entry) -> Job<'c> {
        let mut job = Job { id: entry.id.0, ..self.job_view(bucket, &entry.costs) };
        if let Some(answer) = self.worker.matching.reports.answer(entry.id) {
            job.missing_bytes = Some(answer.missing_bytes);
            job.missing_paths = Some(answer.missing_paths);
            job.outputs_present = answer.outputs_present;
            job.backfills = self.backfills(bucket, &job, &entry.costs);
        }
        job.elsewhere_secs = self.worker.alternative(entry.id).map(|alternative| alternative.secs);
        if self.order.is_some() {
            // A proposed place's share is far above any penalty, and must not outweigh one.
            let place = self.proposed_place(entry.id, job.prioritized);
            job.proposed_place = place.filter(|_| self.total(bucket, &job).is_eligible());
        }
        job
    }

    /// A job's place in the proposed order. A prioritized one that is not named comes after all
    /// places of its kind.
    pub(super) fn proposed_place(&self, job: JobId, prioritized: bool) -> Option<u8> {
        let place = self.order?.iter().position(|named| *named == job).map(|place| place as u8);
        place.or(prioritized.then_some(PROPOSED_PLACES))
    }

    /// The views of a job in the queue and of its bucket.
    pub(super) fn look_up(&self, id: JobId) -> Option<(BucketView<'a>, Job<'a>)> {
        let (class, entry) = self.pool.queue.get(id)?;
        let bucket = self.bucket_view(class);
        let job = self.entry_view(&bucket, entry);
        Some((bucket, job))
    }

    pub(crate) fn total(&self, bucket: &BucketView, job: &Job) -> Total {
        self.pool.matcher.budget.count_evaluation();
        self.policy.total(job, &self.view, &bucket.instance)
    }

    /// The least and the most that the rules make of the jobs within some extremes. `adjust` may
    /// change the views of both extremes.
    pub(crate) fn totals<'c>(
        &self,
        bucket: &BucketView<'c>,
        Extremes { best, worst, lowest_id }: &Extremes,
        adjust: impl Fn(Job<'c>) -> Job<'c>,
    ) -> [Total; 2] {
        self.pool.matcher.budget.count_evaluation();
        let [best, worst] = [best, worst].map(|costs| adjust(self.job_view(bucket, costs)));
        let (worker, instance, lowest_id) = (&self.view, &bucket.instance, lowest_id.0);
        let floor =
            self.policy.floor(Group { best: &best, worst: &worst, lowest_id }, worker, instance);
        [
            floor,
            self.policy.ceiling(Default::default(), (&best, || worst, lowest_id), worker, instance),
        ]
    }

    pub(super) fn scores(
        &self,
        bucket: &BucketView,
        job: &Job,
    ) -> impl Iterator<Item = (&'a AnyRule, Score)> {
        self.policy.scores(job, &self.view, &bucket.instance)
    }
}
