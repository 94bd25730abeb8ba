//! Asking workers what they lack of a job's inputs, without asking every worker about every job.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::take;

use rustc_hash::FxHashMap;
use tally_model::{JobId, Timestamp, WorkerId};
use tally_protocol::poll::{Answer, MAX_QUESTIONS};
use tally_rules::Job;

use crate::Pool;
use crate::dispatch::Offer;
use crate::search::Among;

/// How many of its best jobs a worker is asked about ahead of need.
const AHEAD: usize = 16;
/// How many workers with a free slot are asked about one job.
const BIDDERS: usize = 8;
/// An assignment waits for an answer for at most one part in this many of a round.
const PATIENCE_PARTS: u32 = 4;

/// What one worker has been asked, and has answered.
#[derive(Default)]
pub(crate) struct Reports {
    by_job: BTreeMap<JobId, Report>,
    /// How many questions it has had.
    asked: usize,
    /// Jobs to ask about whatever their rank, such as the dependents of what it has just built.
    leads: Vec<JobId>,
    /// Recent questions. Each change of the queue forgives some, and at `MAX_QUESTIONS` asking
    /// stops. Otherwise a queue whose jobs all turn out worse than they look would be gone through.
    debt: usize,
    queue_version: u64,
    /// Since when its free slots have been waiting for its answers about better jobs.
    waiting_since: Option<Timestamp>,
}

struct Report {
    serial: usize,
    asked_at: Timestamp,
    answer: Option<Answer>,
}

impl Reports {
    pub(crate) fn answer(&self, job: JobId) -> Option<&Answer> {
        self.by_job.get(&job)?.answer.as_ref()
    }

    pub(crate) fn answered(&self) -> impl Iterator<Item = JobId> {
        self.by_job.iter().filter(|(_, report)| report.answer.is_some()).map(|(job, _)| *job)
    }

    pub(crate) fn unanswered(&self) -> impl Iterator<Item = JobId> {
        self.by_job.iter().filter(|(_, report)| report.answer.is_none()).map(|(job, _)| *job)
    }

    /// Takes an answer, unless nobody asked.
    pub(crate) fn accept(&mut self, answer: Answer) {
        if let Some(report) = self.by_job.get_mut(&answer.job) {
            report.answer = Some(answer);
        }
    }

    pub(crate) fn suggest(&mut self, jobs: impl IntoIterator<Item = JobId>) {
        let room = AHEAD.saturating_sub(self.leads.len());
        self.leads.extend(jobs.into_iter().take(room));
    }

    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp)) {
        let asked = self.by_job.values_mut().map(|report| &mut report.asked_at);
        asked.chain(&mut self.waiting_since).for_each(step);
    }

    fn ask(&mut self, jobs: &[JobId], now: Timestamp) {
        for job in jobs {
            self.asked += 1;
            self.by_job.insert(*job, Report { serial: self.asked, asked_at: now, answer: None });
        }
        self.debt += jobs.len();
        // The worker stops correcting its older answers.
        self.by_job.retain(|_, report| report.serial + MAX_QUESTIONS > self.asked);
    }
}

impl Pool {
    /// Tops up the questions of these workers, which come in order of preference.
    pub(crate) fn ask_about_inputs(&mut self, workers: &[WorkerId], now: Timestamp) {
        if !self.queue.buckets().any(|(class, _)| class.has_inputs) {
            return;
        }
        let mut bidders = FxHashMap::<JobId, usize>::default();
        if self.fleet.available().len() > BIDDERS {
            for job in self.fleet.available().flat_map(|worker| worker.reports.by_job.keys()) {
                *bidders.entry(*job).or_default() += 1;
            }
        }
        for &id in workers {
            if !self.fleet[id].takes_work() {
                continue;
            }
            let queue = &self.queue;
            let leads = self.fleet.edit(id, |worker| {
                let reports = &mut worker.reports;
                reports.by_job.retain(|job, _| queue.contains(*job));
                if reports.queue_version != queue.version() {
                    reports.queue_version = queue.version();
                    reports.debt = reports.debt.saturating_sub(AHEAD);
                }
                take(&mut reports.leads)
            });
            let jobs = self.worth_asking(id, leads, &bidders, now);
            if jobs.is_empty() {
                continue;
            }
            if self.fleet[id].load.available {
                jobs.iter().for_each(|job| *bidders.entry(*job).or_default() += 1);
            }
            self.fleet.edit(id, |worker| worker.reports.ask(&jobs, now));
            self.outbox.woken.insert(id);
        }
    }

    fn worth_asking(
        &self,
        id: WorkerId,
        mut jobs: Vec<JobId>,
        bidders: &FxHashMap<JobId, usize>,
        now: Timestamp,
    ) -> Vec<JobId> {
        let worker = &self.fleet[id];
        let asked = |job: &JobId| worker.reports.by_job.contains_key(job);
        let has_inputs =
            |job: &JobId| self.queue.get(*job).is_some_and(|(class, _)| class.has_inputs);
        jobs.retain(|job| has_inputs(job) && !asked(job));

        let request = self.request(worker, now);
        let open =
            |job: &JobId| asked(job) || bidders.get(job).is_none_or(|bidders| *bidders < BIDDERS);
        let best = request.ranking(Among::Askable).map(|(_, job)| job).filter(open).take(AHEAD);
        let allowance = MAX_QUESTIONS.saturating_sub(worker.reports.debt + jobs.len());
        let ahead: Vec<_> =
            best.filter(|job| !asked(job) && !jobs.contains(job)).take(allowance).collect();
        jobs.extend(ahead);
        jobs
    }

    /// Asks busy workers about a job that is about to go to one that lacks much of its inputs.
    pub(crate) fn ask_those_soon_free(&mut self, offer: &Offer, now: Timestamp) {
        let soon_free = self
            .free_within_download(&self.fleet[offer.worker], offer.job, now)
            .into_iter()
            .take(BIDDERS);
        let unasked = soon_free.filter(|worker| !worker.reports.by_job.contains_key(&offer.job));
        for id in Vec::from_iter(unasked.map(|worker| worker.id)) {
            self.fleet.edit(id, |worker| worker.reports.ask(&[offer.job], now));
            self.outbox.woken.insert(id);
        }
    }

    /// Until when an offer's worker should stay free for a better job, which is vetoed only until
    /// the worker has reported on it. Without this, each job of a chain would lose its slot to a
    /// lesser one in the moment that it becomes ready.
    pub(crate) fn await_better_job(&mut self, offer: &Offer, now: Timestamp) -> Option<Timestamp> {
        if offer.kept {
            return None;
        }
        let reports = &self.fleet[offer.worker].reports;
        let is_unasked = |job: &JobId| {
            reports.debt < MAX_QUESTIONS
                && self.queue.get(*job).is_some_and(|(class, _)| class.has_inputs)
                && !reports.by_job.contains_key(job)
                && self.could_beat(*job, offer, now)
                && !self.fleet.available().any(|worker| worker.reports.by_job.contains_key(job))
        };
        let unasked = Vec::from_iter(offer.runners_up.iter().copied().filter(is_unasked));
        if !unasked.is_empty() {
            self.fleet.edit(offer.worker, |worker| worker.reports.ask(&unasked, now));
            self.outbox.woken.insert(offer.worker);
        }

        let reports = &self.fleet[offer.worker].reports;
        // New questions do not prolong the wait, or a stream of them would keep the worker idle.
        let since = reports.waiting_since.unwrap_or(now);
        let better = reports.unanswered().filter_map(|job| {
            let parts = if self.queue.get(job)?.0.urgency.prioritized { 1 } else { PATIENCE_PARTS };
            let deadline = reports.by_job[&job].asked_at.min(since) + self.settings.round / parts;
            (deadline > now && self.could_beat(job, offer, now)).then_some((job, deadline))
        });
        let (better, deadlines): (Vec<_>, Vec<_>) = better.unzip();
        let deadline =
            deadlines.into_iter().min().filter(|_| !self.leaves_room(offer, &better, now))?;
        self.fleet.edit(offer.worker, |worker| worker.reports.waiting_since = Some(since));
        Some(deadline)
    }

    /// Lets a worker wait again, once it is full or has taken all that it can.
    pub(crate) fn renew_patience(&mut self, id: WorkerId) {
        let worker = &self.fleet[id];
        if worker.reports.waiting_since.is_some() && worker.awaiting.is_none() {
            self.fleet.edit(id, |worker| worker.reports.waiting_since = None);
        }
    }

    /// Whether these jobs are sure to fit on an offer's worker after its job has started.
    fn leaves_room(&self, offer: &Offer, others: &[JobId], now: Timestamp) -> bool {
        let request = self.request(&self.fleet[offer.worker], now);
        let Some((scope, job)) = request.look_up(offer.job) else { return false };
        let (mut cores, mut bytes) = (0_u32, 0_u64);
        for (scope, job) in others.iter().chain([&offer.job]).filter_map(|id| request.look_up(*id))
        {
            cores = cores.saturating_add(scope.class.requirements.cores);
            bytes = bytes.saturating_add(job.need_bytes(&scope.instance));
        }
        request.worker.kept.is_none()
            && cores <= request.worker.free_slots()
            && request.view.free_bytes(&job).is_none_or(|free| bytes <= free)
            && scope.class.requirements.resources.is_empty()
            && !scope.class.projects().all(|project| self.has_limit(project))
    }

    /// Whether a vetoed job would go before an offer's, if the worker reported having its inputs.
    fn could_beat(&self, id: JobId, offer: &Offer, now: Timestamp) -> bool {
        let request = self.request(&self.fleet[offer.worker], now);
        let Some(((scope, job), (_, entry))) = request.look_up(id).zip(self.queue.get(id)) else {
            return false;
        };
        let reported = Job { missing_bytes: Some(0), missing_paths: Some(0), ..job };
        let at_best = request.total(&scope, &reported);
        at_best.is_eligible()
            && (at_best.points, Reverse(id)) > (offer.total, Reverse(offer.job))
            && request.total(&scope, &job).vetoed
            && request.filter_hold(scope.class, entry.traits.declared_bytes).is_none()
            && request.control_hold(&scope, &job, &entry.traits).is_none()
    }

    /// A worker whose answer could change where an offer's job goes, and until when to wait for it.
    /// Without this, a job would go to whichever worker answers first.
    pub(crate) fn report_worth_awaiting(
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
                let report = worker
                    .reports
                    .by_job
                    .get(&offer.job)
                    .filter(|report| report.answer.is_none())?;
                let deadline = report.asked_at + self.settings.round / PATIENCE_PARTS;
                let request = self.request(worker, now);
                let (scope, job) = request.look_up(offer.job)?;
                let at_best = request
                    .total(&scope, &Job { missing_bytes: Some(0), missing_paths: Some(0), ..job });
                let could_win = at_best.is_eligible()
                    && worker.misfit(&definition.requirements, definition.memory_bytes).is_none()
                    && request
                        .control_hold(&scope, &job, &self.queue.get(offer.job)?.1.traits)
                        .is_none()
                    && self.outbids(worker, at_best.points, offer);
                (deadline > now
                    && (worker.id == offer.worker || could_win || !worker.load.available))
                    .then_some((worker.id, deadline))
            })
    }
}
