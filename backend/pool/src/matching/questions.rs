//! Asking workers what they lack of a job's inputs, without asking every worker about every job.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tally_model::{JobId, Timestamp, WorkerId};
use tally_rules::Job;

use super::dispatcher::Dispatcher;
use super::offer::Offer;
use super::search::Among;
use super::view::PoolView;
use crate::fleet::QUESTIONS_AHEAD;

/// How many workers with a free slot are asked about one job.
const MAX_ASKED_WORKERS: usize = 8;
/// An assignment waits for an answer for at most one part in this many of a round.
const PATIENCE_PARTS: u32 = 4;

impl Dispatcher<'_> {
    /// Tops up the questions of these workers, which come in order of preference.
    pub(super) fn ask_about_inputs(&mut self, workers: &[WorkerId], now: Timestamp) {
        if !self.queue.buckets().any(|(class, _)| class.has_inputs) {
            return;
        }
        let mut asked_workers = FxHashMap::<JobId, usize>::default();
        if self.fleet.available().len() > MAX_ASKED_WORKERS {
            for job in
                self.fleet.available().flat_map(|worker| worker.matching.reports.asked_jobs())
            {
                *asked_workers.entry(job).or_default() += 1;
            }
        }
        for &id in workers {
            if !self.fleet[id].takes_work() {
                continue;
            }
            let queue = &self.queue;
            let suggested = self.fleet.edit_matching(id, |state| {
                state.reports.follow_queue(queue.version(), |job| queue.contains(job))
            });
            let jobs = self.pool().worth_asking(id, suggested, &asked_workers, now);
            if jobs.is_empty() {
                continue;
            }
            if self.fleet[id].load.available {
                jobs.iter().for_each(|job| *asked_workers.entry(*job).or_default() += 1);
            }
            self.fleet.edit_matching(id, |state| state.reports.ask(&jobs, now));
            self.fleet.wake(id);
        }
    }

    /// Asks busy workers about a job that is about to go to one that lacks much of its inputs.
    pub(super) fn ask_those_soon_free(&mut self, offer: &Offer, now: Timestamp) {
        let soon_free = self
            .pool()
            .free_within_download(&self.fleet[offer.worker], offer.job, now)
            .into_iter()
            .take(MAX_ASKED_WORKERS);
        let unasked = soon_free.filter(|worker| !worker.matching.reports.was_asked(offer.job));
        for id in Vec::from_iter(unasked.map(|worker| worker.id)) {
            self.fleet.edit_matching(id, |state| state.reports.ask(&[offer.job], now));
            self.fleet.wake(id);
        }
    }

    /// Until when an offer's worker should stay free for a better job, which is vetoed only until
    /// the worker has reported on it. Without this, each job of a chain would lose its slot to a
    /// lesser one in the moment that it becomes ready.
    pub(super) fn await_better_job(&mut self, offer: &Offer, now: Timestamp) -> Option<Timestamp> {
        if offer.kept {
            return None;
        }
        let reports = &self.fleet[offer.worker].matching.reports;
        let is_unasked = |job: &JobId| {
            reports.allowance() > 0
                && self.queue.get(*job).is_some_and(|(class, _)| class.has_inputs)
                && !reports.was_asked(*job)
                && self.pool().could_beat(*job, offer, now)
                && !self.fleet.available().any(|worker| worker.matching.reports.was_asked(*job))
        };
        let unasked = Vec::from_iter(offer.runners_up.iter().copied().filter(is_unasked));
        if !unasked.is_empty() {
            self.fleet.edit_matching(offer.worker, |state| state.reports.ask(&unasked, now));
            self.fleet.wake(offer.worker);
        }

        let reports = &self.fleet[offer.worker].matching.reports;
        // New questions do not prolong the wait, or a stream of them would keep the worker idle.
        let since = reports.waiting_since.unwrap_or(now);
        let better = reports.unanswered().filter_map(|job| {
            let parts = if self.queue.get(job)?.0.urgency.prioritized { 1 } else { PATIENCE_PARTS };
            let deadline = reports.open_since(job)?.min(since) + self.settings.round / parts;
            (deadline > now && self.pool().could_beat(job, offer, now)).then_some((job, deadline))
        });
        let (better, deadlines): (Vec<_>, Vec<_>) = better.unzip();
        let deadline = deadlines
            .into_iter()
            .min()
            .filter(|_| !self.pool().leaves_room(offer, &better, now))?;
        self.fleet.edit_matching(offer.worker, |state| state.reports.waiting_since = Some(since));
        Some(deadline)
    }

    /// Lets a worker wait again, once it is full or has taken all that it can.
    pub(super) fn reset_report_wait(&mut self, id: WorkerId) {
        let worker = &self.fleet[id];
        if worker.matching.reports.waiting_since.is_some() && worker.matching.awaiting.is_none() {
            self.fleet.edit_matching(id, |state| state.reports.waiting_since = None);
        }
    }
}

impl PoolView<'_> {
    fn worth_asking(
        &self,
        id: WorkerId,
        mut jobs: Vec<JobId>,
        asked_workers: &FxHashMap<JobId, usize>,
        now: Timestamp,
    ) -> Vec<JobId> {
        let worker = &self.fleet[id];
        let asked = |job: &JobId| worker.matching.reports.was_asked(*job);
        let has_inputs =
            |job: &JobId| self.queue.get(*job).is_some_and(|(class, _)| class.has_inputs);
        jobs.retain(|job| has_inputs(job) && !asked(job));

        let request = self.request(worker, now);
        let open = |job: &JobId| {
            asked(job)
                || asked_workers
                    .get(job)
                    .is_none_or(|asked_workers| *asked_workers < MAX_ASKED_WORKERS)
        };
        let best =
            request.ranking(Among::Askable).map(|(_, job)| job).filter(open).take(QUESTIONS_AHEAD);
        let allowance = worker.matching.reports.allowance().saturating_sub(jobs.len());
        let ahead: Vec<_> =
            best.filter(|job| !asked(job) && !jobs.contains(job)).take(allowance).collect();
        jobs.extend(ahead);
        jobs
    }

    /// Whether these jobs are sure to fit on an offer's worker after its job has started.
    fn leaves_room(&self, offer: &Offer, others: &[JobId], now: Timestamp) -> bool {
        let request = self.request(&self.fleet[offer.worker], now);
        let Some((bucket, job)) = request.look_up(offer.job) else { return false };
        let (mut cores, mut bytes) = (0_u32, 0_u64);
        for (bucket, job) in others.iter().chain([&offer.job]).filter_map(|id| request.look_up(*id))
        {
            cores = cores.saturating_add(bucket.class.requirements.cores);
            bytes = bytes.saturating_add(job.need_bytes(&bucket.instance));
        }
        request.worker.matching.kept.is_none()
            && cores <= request.worker.free_slots()
            && request.view.free_bytes(&job).is_none_or(|free| bytes <= free)
            && bucket.class.requirements.resources.is_empty()
            && !bucket.class.projects().all(|project| self.settings.has_limit(project))
    }

    /// Whether a vetoed job would go before an offer's, if the worker reported having its inputs.
    fn could_beat(&self, id: JobId, offer: &Offer, now: Timestamp) -> bool {
        let request = self.request(&self.fleet[offer.worker], now);
        let Some(((bucket, job), (_, entry))) = request.look_up(id).zip(self.queue.get(id)) else {
            return false;
        };
        let reported = Job { missing_bytes: Some(0), missing_paths: Some(0), ..job };
        let at_best = request.total(&bucket, &reported);
        at_best.is_eligible()
            && (at_best.points, Reverse(id)) > (offer.total, Reverse(offer.job))
            && request.total(&bucket, &job).vetoed
            && request.filter_hold(bucket.class, entry.costs.declared_bytes).is_none()
            && request.control_hold(&bucket, &job, &entry.costs).is_none()
    }

    /// A worker whose answer could change where an offer's job goes, and until when to wait for it.
    /// Without this, a job would go to whichever worker answers first.
    pub(super) fn report_worth_awaiting(
        &self,
        offer: &Offer,
        now: Timestamp,
    ) -> Option<(WorkerId, Timestamp)> {
        if offer.kept || !self.queue.get(offer.job)?.0.has_inputs {
            return None;
        }
        let definition = &self.graph[offer.job].definition;
        self.fleet
            .available()
            .chain(self.free_within_download(&self.fleet[offer.worker], offer.job, now))
            .find_map(|worker| {
                let deadline = worker.matching.reports.open_since(offer.job)?
                    + self.settings.round / PATIENCE_PARTS;
                let request = self.request(worker, now);
                let (bucket, job) = request.look_up(offer.job)?;
                let at_best = request
                    .total(&bucket, &Job { missing_bytes: Some(0), missing_paths: Some(0), ..job });
                let could_win = at_best.is_eligible()
                    && worker.mismatch(&definition.requirements, definition.memory_bytes).is_none()
                    && request
                        .control_hold(&bucket, &job, &self.queue.get(offer.job)?.1.costs)
                        .is_none()
                    && self.outscores(worker, at_best.points, offer);
                (deadline > now
                    && (worker.id == offer.worker || could_win || !worker.load.available))
                    .then_some((worker.id, deadline))
            })
    }
}
