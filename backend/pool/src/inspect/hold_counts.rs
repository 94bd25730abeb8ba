//! Counts the queue by what holds each job, without looking at most of the jobs.
//!
//! Where every worker says the same of a subtree's best and worst extremes, it says that of all the
//! jobs in between, and they are counted at once.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use tally_model::explain::HoldKind;
use tally_model::{JobId, ProjectId, Timestamp};
use tally_rules::{AnyRule, Bound, Job, Points};

use crate::matching::{PoolView, Request};
use crate::queue::{Body, Class, Costs, Entry, Extremes, Tree};

/// After this many assessments of a job on a worker, each subtree counts as its best extreme does.
const MAX_ASSESSMENTS: u32 = 100_000;

pub(crate) struct HoldCounter<'a> {
    pool: PoolView<'a>,
    /// One for each worker, those with a free slot first.
    requests: Vec<Request<'a>>,
    /// The queued jobs that no extremes covers on some worker with a free slot.
    pub(crate) individual: BTreeSet<JobId>,
    is_monotone: bool,
    assessments: Cell<u32>,
}

/// What a worker says of a job, and which of its amounts of memory the job's need exceeds. A veto
/// for memory lifts again above the worker's total, so the kind alone could hide a change. It also
/// says whether it backfills and whether what it declares fits. The second part is absent where a
/// filter holds the job.
type Assessment = (HoldKind, Option<([bool; 3], [bool; 2])>);

impl<'a> HoldCounter<'a> {
    pub(crate) fn new(pool: PoolView<'a>, now: Timestamp) -> Self {
        let others = pool.fleet.iter().filter(|worker| !worker.load.available);
        let requests = pool.fleet.available().chain(others).map(|worker| pool.request(worker, now));
        let individual = pool.fleet.available().flat_map(|worker| worker.individual_jobs());
        let is_capped = |entry: &tally_rules::Entry| matches!(entry.rule, AnyRule::Rust(rule) if rule.bound != Bound::Monotone);
        Self {
            pool,
            requests: requests.collect(),
            individual: individual.filter(|id| pool.queue.contains(*id)).collect(),
            is_monotone: !pool.settings.policy.enabled().any(is_capped),
            assessments: Cell::new(0),
        }
    }

    /// Whether it has begun to count roughly.
    pub(super) fn is_exhausted(&self) -> bool {
        self.assessments.get() > MAX_ASSESSMENTS
    }

    /// The jobs in the queue that the visible projects submitted or share, by their nearest hold.
    pub(crate) fn count(&self, visible: impl Fn(ProjectId) -> bool) -> BTreeMap<HoldKind, u64> {
        let queue = &self.pool.queue;
        let mut counts = BTreeMap::<_, u64>::new();
        for (class, tree) in queue.buckets().filter(|(class, _)| visible(class.project)) {
            self.count_tree(class, tree, &mut counts);
        }
        let individual = self.individual.iter().filter_map(|id| queue.get(*id));
        for (class, entry) in individual.filter(|(class, _)| visible(class.project)) {
            if let Some(count @ 1..) = counts.get_mut(&self.nearest(class, entry, false)) {
                *count -= 1;
                *counts.entry(self.nearest(class, entry, true)).or_default() += 1;
            }
        }
        let mut of_bucket = BTreeMap::new();
        for id in self.pool.graph.borrowed(visible) {
            let Some((class, _)) = queue.get(id) else { continue };
            let common = of_bucket
                .entry(class)
                .or_insert_with(|| self.common_kind(class, &queue.bucket(class)?.extremes));
            let kind = common.filter(|_| !self.individual.contains(&id));
            *counts.entry(kind.unwrap_or_else(|| self.kind_of(id))).or_default() += 1;
        }
        counts.retain(|_, count| *count > 0);
        counts
    }

    /// The nearest hold of a queued job.
    pub(super) fn kind_of(&self, id: JobId) -> HoldKind {
        let placed = self.pool.queue.get(id);
        placed.map_or(HoldKind::Entering, |(class, entry)| self.nearest(class, entry, true))
    }

    /// The nearest hold of every job within these extremes but those in `individual`, if that is one.
    pub(super) fn common_kind(&self, class: &Class, extremes: &Extremes) -> Option<HoldKind> {
        let mut nearest = HoldKind::NoWorker;
        for request in &self.requests {
            if cannot_be_nearer(request, nearest) {
                break;
            }
            let assess = |costs| self.assess(request, class, costs, extremes.lowest_id, false);
            let best = assess(&extremes.best);
            let alike = best == assess(&extremes.worst)
                && (best.1.is_none()
                    || self.is_monotone && expressions_agree(request, class, extremes));
            if !alike && !self.is_exhausted() {
                return None;
            }
            nearest = nearest.nearer(best.0);
        }
        Some(nearest)
    }

    fn count_tree(&self, class: &Class, tree: &Tree, counts: &mut BTreeMap<HoldKind, u64>) {
        match (self.common_kind(class, &tree.extremes), &tree.body) {
            (Some(kind), _) => *counts.entry(kind).or_default() += tree.len,
            (None, Body::Fork { children, .. }) => {
                children.iter().for_each(|child| self.count_tree(class, child, counts));
            }
            (None, Body::Leaf(entries)) => {
                for entry in entries {
                    *counts.entry(self.nearest(class, entry, false)).or_default() += 1;
                }
            }
        }
    }

    /// `as_known` says whether to use what workers know of this very job.
    fn nearest(&self, class: &Class, entry: &Entry, as_known: bool) -> HoldKind {
        let mut nearest = HoldKind::NoWorker;
        for request in &self.requests {
            if cannot_be_nearer(request, nearest) {
                break;
            }
            let as_known = as_known && request.worker.load.available;
            nearest =
                nearest.nearer(self.assess(request, class, &entry.costs, entry.id, as_known).0);
        }
        nearest
    }

    fn assess(
        &self,
        request: &Request,
        class: &Class,
        costs: &Costs,
        id: JobId,
        as_known: bool,
    ) -> Assessment {
        self.assessments.set(self.assessments.get().saturating_add(1));
        if let Some(hold) = request.filter_hold(class, costs.declared_bytes) {
            return (hold.kind(), None);
        }
        let (worker, bucket) = (request.worker, request.bucket_view(class));
        // Room that is kept for the job is among what is known of it, and goes by its id.
        let kept_for_it = worker.matching.kept.is_some_and(|kept| kept.job == id);
        let job = match self.pool.queue.get(id).filter(|_| as_known) {
            Some((_, entry)) => request.entry_view(&bucket, entry),
            None => {
                Job { id: if kept_for_it { 0 } else { id.0 }, ..request.job_view(&bucket, costs) }
            }
        };
        let (need, view) = (job.need_bytes(&bucket.instance), &worker.load.view);
        let free = view.free_bytes(&job).filter(|_| worker.load.available);
        let fits = free.is_none() || request.declared_hold(&job, costs.declared_bytes).is_none();
        let amounts = [free, worker.idle_free_bytes, view.memory_total_bytes];
        (
            request.hold(&bucket, &job, costs).kind(),
            Some((amounts.map(|bytes| bytes.is_some_and(|it| need > it)), [job.backfills, fits])),
        )
    }
}

/// A worker without a free slot has nothing nearer to say than that it is full.
fn cannot_be_nearer(request: &Request, nearest: HoldKind) -> bool {
    !request.worker.load.available && nearest.distance() <= HoldKind::SlotsBusy.distance()
}

/// Whether expressions leave no doubt about which jobs are vetoed, and which are below zero. They
/// may single out jobs that lie between the extremes.
fn expressions_agree(request: &Request, class: &Class, jobs: &Extremes) -> bool {
    if !request.policy.has_expressions() {
        return true;
    }
    let [least, most] = request.totals(&request.bucket_view(class), jobs, |job| job);
    let sign = |points| points >= Points::ZERO;
    least.vetoed == most.vetoed && (most.vetoed || sign(least.points) == sign(most.points))
}
