//! Where else a worker's best jobs could run, for rules that would rather wait for a better worker.
//!
//! The worker's jobs are gone through from the best down, each booked into the slot of another
//! worker where it would end soonest, until the policy lets one start here. So no more jobs wait
//! for a fast worker than it can finish in time.

use std::time::Duration;

use tally_model::units::Span;
use tally_model::{JobId, Timestamp, WorkerId};
use tally_rules::{Estimate, Job, Reads};

use super::dispatcher::Dispatcher;
use super::request::{BucketView, Request};
use super::search::Among;
use super::view::PoolView;
use crate::fleet::{Alternative, Worker};

/// The most jobs that one worker passes over for others.
const MAX_HELD: usize = 32;
/// How many other workers are looked at, the fastest first.
const MAX_OTHERS: usize = 32;

impl Dispatcher<'_> {
    /// Brings a worker's alternatives up to date. Returns whether they have changed.
    pub(super) fn weigh_alternatives(&mut self, id: WorkerId, now: Timestamp) -> bool {
        if !self.settings.policy.reads(Reads::Alternatives) {
            return false;
        }
        let before = self.fleet.edit_matching(id, |state| std::mem::take(&mut state.alternatives));
        let (alternatives, review_at) = self.request(id, now).alternatives();
        for alternative in &alternatives {
            self.matcher.held_since.entry(alternative.job).or_insert(now);
        }
        let changed = alternatives != before;
        self.fleet.edit_matching(id, |state| state.alternatives = alternatives);
        self.review_by(id, review_at);
        changed
    }
}

impl<'a> PoolView<'a> {
    /// The busy workers that would be free before this one had downloaded a job's inputs.
    pub(super) fn free_within_download(
        &self,
        worker: &Worker,
        id: JobId,
        now: Timestamp,
    ) -> Vec<&'a Worker> {
        let request = self.request(worker, now);
        let looked_up =
            request.look_up(id).filter(|_| self.settings.policy.reads(Reads::Alternatives));
        let Some((bucket, job)) = looked_up else { return Vec::new() };
        let download = Span::from_secs(request.download_secs(&bucket, &job)).0;
        let soon_free = |other: &&Worker| {
            let mut ends = other.attempts.values().filter_map(|attempt| attempt.expected_end(now));
            !other.load.available
                && other
                    .mismatch(&bucket.class.requirements, self.graph[id].definition.memory_bytes)
                    .is_none()
                && ends.any(|end| end < now + download)
        };
        let worth_asking = download >= self.settings.round;
        self.fleet
            .fastest_first()
            .take(if worth_asking { MAX_OTHERS } else { 0 })
            .filter(soon_free)
            .collect()
    }
}

impl Request<'_> {
    /// The alternatives of the jobs that the policy holds for them, and when to weigh them again.
    fn alternatives(&self) -> (Vec<Alternative>, Option<Timestamp>) {
        let any_inputs = self.capable_buckets().any(|(class, _)| class.has_inputs);
        let others = self.pool.fleet.fastest_first().filter(|other| other.id != self.worker.id);
        let others = others
            .take_while(|other| any_inputs || other.info.cpu_score > self.worker.info.cpu_score);
        let mut others: Vec<_> =
            others.take(MAX_OTHERS).map(|worker| Other::new(worker, self.now)).collect();
        let (mut held, mut review_at) = (Vec::new(), None::<Timestamp>);
        if others.is_empty() {
            return (held, review_at);
        }
        for (_, id) in self.ranking(Among::Eligible).take(MAX_HELD) {
            let Some((bucket, job)) = self.look_up(id) else { continue };
            let here_secs = Estimate::new(&job, &self.worker.load.view, &bucket.instance).secs();
            let transfers = self.download_secs(&bucket, &job) > 0.0;
            let rivals = others.iter_mut().filter(|other| {
                transfers || other.worker.info.cpu_score > self.worker.info.cpu_score
            });
            let options = rivals.filter_map(|other| Some((other.timing(self, id)?, other)));
            let soonest = options
                .min_by(|(left, _), (right, _)| (left.0 + left.1).total_cmp(&(right.0 + right.1)));
            let Some(((wait_secs, there_secs), other)) = soonest else { break };

            let secs = wait_secs + there_secs;
            let since = self.pool.matcher.held_since.get(&id).copied().unwrap_or(self.now);
            let deadline = since + Span::from_secs(here_secs - there_secs).0;
            let is_held =
                !self.total(&bucket, &Job { elsewhere_secs: Some(secs), ..job }).is_eligible();
            if !is_held
                || deadline <= self.now
                || self.worker.matching.kept.is_some_and(|kept| kept.job == id)
            {
                break;
            }
            other.book(bucket.class.requirements.cores, secs);
            held.push(Alternative { job: id, worker: other.worker.id, secs, deadline });
            let ends =
                other.worker.attempts.values().filter_map(|attempt| attempt.expected_end(self.now));
            // An attempt that ends on time does so at that very moment, and is not late yet.
            review_at = ends
                .map(|end| end + Duration::from_micros(1))
                .chain([deadline])
                .chain(review_at)
                .min();
        }
        (held, review_at)
    }

    fn download_secs(&self, bucket: &BucketView, job: &Job) -> f64 {
        Estimate::new(job, &self.worker.load.view, &bucket.instance).prefetch_secs()
    }
}

/// Another worker, and in how many seconds each of its slots should be free.
struct Other<'a> {
    worker: &'a Worker,
    free_in_secs: Vec<f64>,
}

impl<'a> Other<'a> {
    fn new(worker: &'a Worker, now: Timestamp) -> Self {
        let mut free_in_secs = vec![0.0; worker.free_slots() as usize];
        for attempt in worker.attempts.values() {
            let Some(end) = attempt.expected_end(now) else { continue };
            let slots = attempt.record.context.cores as usize;
            free_in_secs.extend(std::iter::repeat_n(end.since(now).as_secs_f64(), slots));
        }
        free_in_secs.sort_unstable_by(f64::total_cmp);
        free_in_secs.drain(..free_in_secs.len().min(worker.load.waiting as usize));
        Self { worker, free_in_secs }
    }

    /// How long a job would wait for this worker, and then take, if it can be expected to start here.
    fn timing(&self, asking: &Request, id: JobId) -> Option<(f64, f64)> {
        let worker = self.worker;
        let request = asking.pool.request(worker, asking.now);
        let (bucket, job) = request.look_up(id)?;
        let job = Job { elsewhere_secs: None, ..job };
        let definition = &asking.pool.graph[id].definition;
        let wait_secs = *self.free_in_secs.get(definition.requirements.cores as usize - 1)?;
        if worker.mismatch(&definition.requirements, definition.memory_bytes).is_some()
            || worker.matching.kept.is_some_and(|kept| kept.job != id)
            || worker.busy_owner().is_some()
            || request.class_hold(bucket.class, None).is_some()
        {
            return None;
        }
        let mut view = worker.view();
        if !worker.load.available {
            // What will still be running there by then is not known, so only what could never fit
            // is ruled out.
            view = worker.view_when_idle();
            view.running_builds = view.running_builds.saturating_sub(1);
        }
        // An unreported job would be held there only for the moment that the report takes.
        let reported = Job { rounds: u64::MAX, ..job };
        let (policy, instance) = (&asking.pool.settings.policy, &bucket.instance);
        let eligible = policy.total(&reported, &view, instance).is_eligible();
        let here = asking.look_up(id).map(|(_, here)| here)?;
        let assumed = Some(here).filter(|_| job.missing_bytes.is_none());
        // Until it says otherwise, it lacks no less than the worker that is asking.
        let job = assumed.map_or(job, |here| Job {
            missing_bytes: here.missing_bytes,
            missing_paths: here.missing_paths,
            ..job
        });
        // Being sooner must not overrule what the operator's own rules prefer.
        let is_as_good = policy.own_points(&job, &view, instance)
            >= policy.own_points(&here, &asking.view, instance);
        (eligible && is_as_good).then(|| (wait_secs, Estimate::new(&job, &view, instance).secs()))
    }

    fn book(&mut self, cores: u32, until_secs: f64) {
        self.free_in_secs[..cores as usize].fill(until_secs);
        self.free_in_secs.sort_unstable_by(f64::total_cmp);
    }
}
