//! Keeping room on a worker for a job that smaller ones would otherwise crowd out for ever.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::time::Duration;

use tally_model::{JobId, Timestamp, WorkerId};
use tally_rules::{Job, KeepRoomFor, Reason};

use super::dispatcher::Dispatcher;
use super::request::{BucketView, Request};
use super::search::Among;
use crate::fleet::{Kept, Room, Worker};
use crate::queue::{BestFirst, Class, Costs, Entry, Extremes, Gating};

/// How long an ordinary job is crowded out before room is kept for it.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Who has the first claim to kept room: the prioritized, then the longest waiting.
type Precedence = (bool, Reverse<Timestamp>);

/// The amounts of memory with which a job is crowded out on a worker.
enum Crowded {
    ByNeed(RangeInclusive<u64>),
    /// Where the policy has nothing against its need.
    ByDeclared(RangeInclusive<u64>),
}

impl Crowded {
    /// The amounts, and the figure of a job that is compared with them.
    fn measure(
        &self,
        bucket: &BucketView,
        job: &Job,
        costs: &Costs,
    ) -> (&RangeInclusive<u64>, u64) {
        match self {
            Self::ByNeed(amounts) => (amounts, job.need_bytes(&bucket.instance)),
            Self::ByDeclared(amounts) => (amounts, costs.declared_bytes),
        }
    }

    fn includes(&self, bucket: &BucketView, job: &Job, costs: &Costs) -> bool {
        let (amounts, bytes) = self.measure(bucket, job, costs);
        amounts.contains(&bytes)
    }
}

impl Dispatcher<'_> {
    /// Starts, changes or ends a worker's keeping. Only a worker with a free slot crowds a job out:
    /// on a full one, all jobs wait alike.
    pub(super) fn review_keeping(&mut self, id: WorkerId, now: Timestamp) {
        let worker = &self.fleet[id];
        if !worker.takes_work() {
            return self
                .fleet
                .edit_matching(id, |state| (state.kept, state.crowded_since) = (None, None));
        }
        let is_keeping = worker.matching.kept.is_some() || worker.matching.crowded_since.is_some();
        if !worker.load.available || (worker.load.used_slots == 0 && !is_keeping) {
            return;
        }
        self.choose_kept(id, now);
        let starts_at = self.fleet[id].matching.kept.and_then(|kept| kept.starts_at);
        // An attempt that ends on time does so at that very moment, and is not late yet.
        self.review_by(
            id,
            starts_at
                .map(|start| start + Duration::from_micros(1))
                .filter(|_| starts_at > Some(now)),
        );
    }

    fn choose_kept(&mut self, id: WorkerId, now: Timestamp) {
        // In a strict order nothing may pass the leading job, not even for a moment.
        let is_strict = self.settings.policy.behaviour().keep_room_for == KeepRoomFor::StrictOrder;
        let worker = &self.fleet[id];
        let kept = worker.matching.kept.and_then(|kept| self.request(id, now).still_kept(kept));
        if kept != worker.matching.kept {
            self.fleet.edit_matching(id, |state| state.kept = kept);
        }
        if !is_strict && kept.is_some_and(|kept| self.graph[kept.job].urgency.prioritized) {
            return;
        }

        let worker = &self.fleet[id];
        let request = self.request(id, now);
        let Some(((prioritized, Reverse(ready_at)), job)) = request.first_crowded_out(is_strict)
        else {
            let kept = kept.filter(|_| !is_strict);
            if kept.is_none()
                && (worker.matching.crowded_since.is_some() || worker.matching.kept.is_some())
            {
                self.fleet
                    .edit_matching(id, |state| (state.kept, state.crowded_since) = (None, None));
            }
            return;
        };
        let crowded_since = worker.matching.crowded_since.unwrap_or(now);
        let due_at =
            if prioritized || is_strict { now } else { crowded_since.max(ready_at) + PATIENCE };
        let room = request.room_for(job).filter(|_| due_at <= now);
        self.fleet.edit_matching(id, |state| {
            state.crowded_since = Some(crowded_since);
            state.kept = room.or(kept);
            state.reports.suggest(room.map(|room| room.job));
        });
        self.review_by(id, Some(due_at).filter(|due_at| *due_at > now));
    }
}

impl Request<'_> {
    pub(super) fn crowds_out_any(&self) -> bool {
        let is_strict = self.policy.behaviour().keep_room_for == KeepRoomFor::StrictOrder;
        self.first_crowded_out(is_strict).is_some()
    }

    /// The room as the job needs it now, or nothing if keeping it can no longer help.
    fn still_kept(&self, kept: Kept) -> Option<Kept> {
        // The job is on its way back into the queue after a change of priority.
        let Some(room) = self.room_for(kept.job) else { return Some(kept) };
        let (class, entry) = self.pool.queue.get(kept.job)?;
        let capable =
            self.worker.mismatch(&class.requirements, entry.costs.declared_bytes).is_none()
                && self.may_wait_for_room(class);
        let emptied = self.worker.load.used_slots == 0;
        (capable && (!emptied || self.eligible_total(kept.job).is_some())).then_some(room)
    }

    fn room_for(&self, id: JobId) -> Option<Kept> {
        let (bucket, job) = self.look_up(id)?;
        let declared_bytes = self.pool.queue.get(id)?.1.costs.declared_bytes;
        let bytes = job.need_bytes(&bucket.instance).max(declared_bytes);
        let need = Room { cores: bucket.class.requirements.cores, bytes };
        let kept =
            Kept { job: id, need, by_priority: job.prioritized, starts_at: None, withheld: need };
        if !self.pool.settings.backfills() {
            return Some(kept);
        }
        let job = Job { backfills: true, ..job };
        let free_bytes = self.least_vetoed_bytes(&bucket, job).map(|bytes| bytes - 1);
        let free_bytes = free_bytes.or(self.undeclared_bytes(&job).filter(|_| declared_bytes > 0));
        Some(self.plan_start(kept, free_bytes))
    }

    /// Whether room is all that such a job lacks here. A gate is asked only once it has that.
    fn may_wait_for_room(&self, class: &Class) -> bool {
        let class_hold = self.class_hold(class, None);
        self.worker.busy_owner().is_none()
            && (class_hold.is_none() || class.gating == Gating::Asked)
    }

    /// The job with the first claim among those that lack room here now, would have it if the
    /// worker were idle, and have none kept elsewhere. Only a prioritized job displaces another.
    fn first_crowded_out(&self, is_strict: bool) -> Option<(Precedence, JobId)> {
        let worker = self.worker;
        if worker.load.used_slots == 0 {
            return None;
        }
        if self.policy.behaviour().keep_room_for != KeepRoomFor::LongestWaiting {
            return self.best_if_crowded_out(is_strict);
        }
        // An operator's rule may keep a job from this worker for good, and room would be kept in vain.
        let may_refuse = self.policy.has_expressions();
        let buckets = self
            .capable_buckets()
            .filter(|(class, _)| class.urgency.prioritized || worker.matching.kept.is_none());
        let views = buckets.filter_map(|(class, tree)| {
            let bucket = self.bucket_view(class);
            let crowded_needs = self.crowded_needs(
                &bucket,
                Job { backfills: false, ..self.job_view(&bucket, &tree.extremes.best) },
            )?;
            Some(((bucket, crowded_needs), tree))
        });
        BestFirst::new(
            views,
            |(bucket, crowded), jobs @ Extremes { best, worst, .. }: &Extremes| {
                let (amounts, least) = crowded.measure(bucket, &self.job_view(bucket, best), best);
                let (_, most) = crowded.measure(bucket, &self.job_view(bucket, worst), worst);
                let overlaps = least <= *amounts.end()
                    && most >= *amounts.start()
                    && worker.memory_mismatch(best.declared_bytes).is_none()
                    && (!may_refuse || self.may_take_any(bucket.class, jobs));
                overlaps.then_some((bucket.class.urgency.prioritized, Reverse(best.ready_at)))
            },
            |(bucket, crowded), entry: &Entry| {
                let claims =
                    crowded.includes(bucket, &self.entry_view(bucket, entry), &entry.costs)
                        && worker.memory_mismatch(entry.costs.declared_bytes).is_none()
                        && self.pool.fleet.keeper(entry.id).is_none()
                        && (!may_refuse || self.would_take(bucket.class, entry));
                claims.then_some((bucket.class.urgency.prioritized, Reverse(entry.costs.ready_at)))
            },
        )
        .next()
    }

    /// Where rank says how much a job's wait costs, a worker empties only for its very best job.
    fn best_if_crowded_out(&self, is_strict: bool) -> Option<(Precedence, JobId)> {
        let when_idle = self.when_idle();
        let mut ranking = when_idle.ranking(Among::Startable);
        let is_open = |keeper: &Worker| is_strict && keeper.id == self.worker.id;
        let (_, id) = ranking.find(|(_, id)| self.pool.fleet.keeper(*id).is_none_or(is_open))?;
        let (bucket, job) = self.look_up(id)?;
        // In a strict order, room that is kept for a lesser job gives way.
        let job = Job { backfills: is_strict, ..job };
        let costs = &self.pool.queue.get(id)?.1.costs;
        let crowded_out = self.crowded_needs(&bucket, job)?.includes(&bucket, &job, costs);
        let ready_at = self.pool.graph[id].status.ready_at?;
        (crowded_out && (is_strict || job.prioritized || self.worker.matching.kept.is_none()))
            .then_some(((job.prioritized, Reverse(ready_at)), id))
    }

    /// The needs of memory with which a job like this one is crowded out here.
    fn crowded_needs(&self, bucket: &BucketView, job: Job) -> Option<Crowded> {
        if !self.may_wait_for_room(bucket.class) {
            return None;
        }
        let when_idle = self.worker.idle_free_bytes.unwrap_or(u64::MAX);
        if self
            .worker
            .slots_hold(bucket.class.requirements.cores, None, job.backfills, self.now)
            .is_some()
        {
            return Some(Crowded::ByNeed(0..=when_idle));
        }
        let Some(too_much) = self.least_vetoed_bytes(bucket, job) else {
            let (free, total) = (self.undeclared_bytes(&job)?, self.view.memory_total_bytes?);
            return (free < total).then(|| Crowded::ByDeclared(free + 1..=total));
        };
        (too_much <= when_idle).then_some(Crowded::ByNeed(too_much..=when_idle))
    }

    /// Whether a job's need holds it back is up to the policy, so this asks it about one byte too
    /// many.
    fn least_vetoed_bytes(&self, bucket: &BucketView, job: Job) -> Option<u64> {
        let too_much = self.worker.load.view.free_bytes(&job)?.saturating_add(1);
        let probe = Job { peak_bytes: Some(too_much), ..job };
        let vetoed = self
            .scores(bucket, &probe)
            .any(|(_, score)| score.veto && score.reason == Some(Reason::ShortOfMemory));
        vetoed.then_some(too_much)
    }
}
