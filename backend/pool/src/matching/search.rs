//! The search for a worker's best jobs, and the plain scan that it must agree with.

use std::cmp::Reverse;

use tally_model::JobId;
use tally_rules::{Group, Job, Points, Settled, Total};

use super::request::{BucketView, Request};
use crate::queue::{BestFirst, Class, Costs, Entry, Extremes, Tree};

/// Which jobs a ranking is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Among {
    /// Those that the worker may start now.
    Eligible,
    /// The eligible jobs, and the ones that a rule vetoes.
    Contending,
    /// Those that would be eligible if it had the slots.
    Startable,
    /// Those with inputs that it could start some time, whatever holds them now.
    Askable,
}

impl Among {
    fn admits(self, total: Total) -> Option<Points> {
        let admitted = match self {
            Self::Eligible | Self::Startable => total.is_eligible(),
            Self::Contending => total.is_eligible() || total.vetoed,
            Self::Askable => true,
        };
        admitted.then_some(total.points)
    }
}

impl<'a> Request<'a> {
    /// The total of a job in the queue, if the worker may start it now.
    pub(super) fn eligible_total(&self, id: JobId) -> Option<Points> {
        let (class, entry) = self.pool.queue.get(id)?;
        self.rank(Among::Eligible, &self.bucket_view(class), entry)
    }

    /// The buckets that hold jobs which the worker could ever run.
    pub(super) fn capable_buckets(&self) -> impl Iterator<Item = (&'a Class, &'a Tree)> + use<'a> {
        let worker = self.worker;
        self.pool.queue.buckets().filter(move |(class, tree)| {
            worker.mismatch(&class.requirements, tree.extremes.best.declared_bytes).is_none()
        })
    }

    /// Jobs with their totals, from the best down. Only as much is searched as is taken.
    pub(crate) fn ranking(&self, among: Among) -> impl Iterator<Item = (Points, JobId)> {
        let worker = self.worker;
        let proposed = self.order.into_iter().flatten().copied();
        let mut individual: Vec<_> = worker.individual_jobs().chain(proposed).collect();
        individual.sort_unstable();
        individual.dedup();
        let left_out = individual.clone();
        let is_individual = move |id| left_out.binary_search(&id).is_ok();

        let buckets = self.capable_buckets().filter(|(class, _)| self.passes(among, class, None));
        let mut search = BestFirst::new(
            buckets.map(|(class, tree)| {
                let bucket = self.bucket_view(class);
                let settled = self.settled(&bucket, tree);
                ((bucket, settled), tree)
            }),
            move |(bucket, settled), extremes: &Extremes| {
                among.admits(self.ceiling(among, bucket, *settled, extremes)?)
            },
            move |(bucket, _), entry: &Entry| {
                if is_individual(entry.id) { None } else { self.score(among, bucket, entry) }
            },
        );
        for id in individual {
            let Some((class, entry)) = self.pool.queue.get(id) else { continue };
            if let Some(points) = self.rank(among, &self.bucket_view(class), entry) {
                search.add_job(points, id);
            }
        }
        search
    }

    /// Every eligible job with its total, in no order, without the help of any extremes.
    pub(crate) fn scan(&self) -> impl Iterator<Item = (Points, Reverse<JobId>)> {
        let mut eligible = Vec::new();
        for (class, tree) in self.pool.queue.buckets() {
            let bucket = self.bucket_view(class);
            tree.for_each(&mut |entry| {
                let points = self.rank(Among::Eligible, &bucket, entry);
                eligible.extend(points.map(|points| (points, Reverse(entry.id))));
            });
        }
        eligible.into_iter()
    }

    fn settled(&self, bucket: &BucketView, tree: &Tree) -> Settled {
        // Finding out costs as much as a few bounds do.
        const WORTHWHILE_JOBS: u64 = 64;
        if tree.len < WORTHWHILE_JOBS {
            return Settled::default();
        }
        let Extremes { best, worst, lowest_id } = &tree.extremes;
        let (best, worst) = (&self.best_job_view(bucket, best), &self.job_view(bucket, worst));
        let jobs = Group { best, worst, lowest_id: lowest_id.0 };
        self.policy.settled(jobs, &self.view, &bucket.instance)
    }

    #[inline(always)]
    fn best_job_view<'c>(&self, bucket: &BucketView<'c>, costs: &Costs) -> Job<'c> {
        let mut best = self.job_view(bucket, costs);
        best.proposed_place = self.proposed_place(JobId(0), best.prioritized);
        best
    }

    fn ceiling(
        &self,
        among: Among,
        bucket: &BucketView,
        settled: Settled,
        extremes: &Extremes,
    ) -> Option<Total> {
        if let Some(allowance) = self.allowance {
            allowance.set(allowance.get().checked_sub(1)?);
        }
        if self.worker.memory_mismatch(extremes.best.declared_bytes).is_some() {
            return None;
        }
        self.pool.matcher.budget.count_evaluation();
        let best = self.best_job_view(bucket, &extremes.best);
        let jobs = (&best, || self.job_view(bucket, &extremes.worst), extremes.lowest_id.0);
        self.passes_size_filters(
            among,
            bucket,
            &best,
            &extremes.best,
            extremes.worst.declared_bytes,
        )
        .then(|| self.policy.ceiling(settled, jobs, &self.view, &bucket.instance))
        .filter(|total| self.has_room(among, bucket, &best, &extremes.best, *total))
    }

    /// All filters and all rules, for one job.
    fn rank(&self, among: Among, bucket: &BucketView, entry: &Entry) -> Option<Points> {
        let capable = self.worker.mismatch(&bucket.class.requirements, 0).is_none();
        if capable && self.passes(among, bucket.class, Some(entry.id)) {
            self.score(among, bucket, entry)
        } else {
            None
        }
    }

    /// The rules and the remaining filters, for a job whose bucket has passed its own.
    fn score(&self, among: Among, bucket: &BucketView, entry: &Entry) -> Option<Points> {
        if self.worker.memory_mismatch(entry.costs.declared_bytes).is_some() {
            return None;
        }
        let (job, costs) = (self.entry_view(bucket, entry), &entry.costs);
        let passes = self.passes_size_filters(among, bucket, &job, costs, costs.declared_bytes);
        let total = passes.then(|| self.total(bucket, &job))?;
        among.admits(total).filter(|_| self.has_room(among, bucket, &job, costs, total))
    }

    /// A job that is vetoed for memory is a runner-up, whether or not it has declared that memory.
    #[inline]
    fn has_room(
        &self,
        among: Among,
        bucket: &BucketView,
        job: &Job,
        costs: &Costs,
        total: Total,
    ) -> bool {
        match among {
            Among::Contending if total.vetoed => true,
            Among::Eligible | Among::Contending => self.room_hold(bucket, job, costs).is_none(),
            Among::Startable | Among::Askable => true,
        }
    }

    /// The filters that see only a class. Slots are looked at for a job that backfills, if any may.
    fn passes(&self, among: Among, class: &Class, job: Option<JobId>) -> bool {
        let (cores, backfills) = (class.requirements.cores, self.window_secs.is_some());
        match among {
            Among::Eligible | Among::Contending => {
                self.worker.slots_hold(cores, job, backfills, self.now).is_none()
                    && self.class_hold(class, None).is_none()
                    && !self.pool.matcher.budget.skips(class)
            }
            Among::Startable => self.class_hold(class, None).is_none(),
            Among::Askable => class.has_inputs,
        }
    }

    /// The filters that go by a job's length. For a group, pass its best and the most that it
    /// declares.
    #[inline]
    fn passes_size_filters(
        &self,
        among: Among,
        bucket: &BucketView,
        job: &Job,
        costs: &Costs,
        declared_bytes: u64,
    ) -> bool {
        if self.window_secs.is_none() && bucket.size_limits.is_empty() {
            return true;
        }
        let (id, cores) = (Some(JobId(job.id)), bucket.class.requirements.cores);
        let has_slots = || {
            self.window_secs.is_none()
                || self.worker.slots_hold(cores, id, job.backfills, self.now).is_none()
        };
        let size_allows = || self.size_hold(bucket, job, costs, declared_bytes).is_none();
        match among {
            Among::Eligible | Among::Contending => has_slots() && size_allows(),
            Among::Startable => size_allows(),
            Among::Askable => true,
        }
    }
}
