//! One worker as the pool knows it.

use std::collections::BTreeMap;
use std::time::Duration;

use tally_estimator::Speeds;
use tally_model::nix::StorePath;
use tally_model::record::{AdminState, WorkerRecord};
use tally_model::worker::WorkerInfo;
use tally_model::{AttemptId, JobId, Labels, Outcome, Stage, Timestamp, WorkerId};
use tally_protocol::poll::{AttemptResult, Intent, Metrics};
use tally_rules::MemoryReserved;

use super::allocated::Allocation;
use super::attempt::{Attempt, Concurrency};
use super::bench::{Bench, FaultHistory};
use super::matching_state::{Alternative, MatchingState};
use super::next_slot::Pace;

pub(crate) struct Worker {
    pub(crate) id: WorkerId,
    pub(crate) info: WorkerInfo,
    pub(crate) admin_state: AdminState,
    /// Its own labels, as superusers have changed them.
    pub(crate) labels: Labels,
    pub(crate) intent: Intent,
    pub(crate) may_resume: bool,
    pub(crate) metrics: Metrics,
    pub(crate) speeds: Speeds,
    pub(super) pace: Pace,
    /// What it had free when it last ran nothing, or has had since if that is more.
    pub(crate) idle_free_bytes: Option<u64>,

    /// The boot and sequence of its latest call.
    pub(crate) call: (u64, u64),
    /// The latest grant that is sure to be stored.
    pub(crate) stored_grant: (u64, u64),
    pub(crate) seen_at: Timestamp,
    pub(crate) stored_at: Timestamp,
    /// Until when it counts as online without calling again.
    pub(crate) online_until: Option<Timestamp>,
    /// When its attempts are lost unless it calls again.
    pub(crate) lease_until: Option<Timestamp>,
    /// How long each of its unconfirmed attempts counts at most.
    pub(crate) abandon_after: Option<Duration>,
    pub(crate) bench: Option<Bench>,
    pub(crate) faults: FaultHistory,

    pub(crate) attempts: BTreeMap<AttemptId, Attempt>,
    /// Attempts that it runs although the pool has given up on them, with their stage and peak.
    pub(crate) orphans: Vec<(AttemptId, Stage, u64)>,
    /// The results in its latest call.
    pub(crate) acknowledged: Vec<AttemptId>,

    /// The paths of which its store has a copy that it must not use and cannot replace.
    pub(crate) kept_copies: Vec<StorePath>,

    pub(crate) matching: MatchingState,

    concurrency: Concurrency,
    pub(crate) load: Load,
}

/// Workers and attempts, counted as the rules want them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) workers: u32,
    pub(crate) idle_workers: u32,
    pub(crate) downloads: u32,
    pub(crate) uploads: u32,
}

/// All that follows from a worker's state, worked out once per change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Load {
    /// It lacks the name and the labels, so rules get [`Worker::view`].
    pub(crate) view: tally_rules::Worker<'static>,
    /// The cores of all its attempts. With those that upload or wait, they may be more than its slots.
    pub(crate) used_slots: u32,
    /// How many of its attempts were assigned ahead, and have no slot yet.
    pub(crate) waiting: u32,
    /// The declared memory of its attempts, and of those that it may still be running.
    pub(crate) declared_bytes: u64,
    /// Whether it takes work and has a free slot.
    pub(crate) available: bool,
    pub(crate) counts: Counts,
    /// `speed` and `idle_free_bytes` are present only while the worker takes work.
    pub(super) speed: Option<u64>,
    pub(super) idle_free_bytes: Option<u64>,
    pub(super) deadline: Option<Timestamp>,
}

impl Worker {
    pub(super) fn new(record: WorkerRecord) -> Self {
        Self {
            id: record.id,
            info: record.info,
            call: record.admin_state.last_grant,
            stored_grant: record.admin_state.last_grant,
            admin_state: record.admin_state,
            labels: Labels::default(),
            intent: Intent::Working,
            may_resume: false,
            metrics: Metrics {
                memory_total_bytes: record.memory_total_bytes,
                ..Metrics::default()
            },
            speeds: Speeds::default(),
            pace: Pace::default(),
            idle_free_bytes: None,
            seen_at: record.seen_at,
            stored_at: record.seen_at,
            online_until: None,
            lease_until: None,
            abandon_after: None,
            bench: None,
            faults: FaultHistory::default(),
            attempts: BTreeMap::new(),
            orphans: Vec::new(),
            acknowledged: Vec::new(),

            kept_copies: Vec::new(),
            matching: MatchingState::default(),
            concurrency: Concurrency::default(),
            load: Load::default(),
        }
    }

    pub(crate) fn record(&self) -> WorkerRecord {
        WorkerRecord {
            id: self.id,
            info: self.info.clone(),
            memory_total_bytes: self.metrics.memory_total_bytes,
            seen_at: self.seen_at,
            admin_state: self.admin_state.clone(),
        }
    }

    /// Its attempt of a job that is running.
    pub(crate) fn attempt_of(&self, job: JobId) -> Option<&Attempt> {
        self.attempts.values().find(|attempt| attempt.record.job == job && !attempt.stopping)
    }

    pub(crate) fn is_online(&self) -> bool {
        self.online_until.is_some()
    }

    /// Whether it has a free slot, and waits for no answer before it takes a job.
    pub(crate) fn is_choosing(&self) -> bool {
        self.load.available
            && self.matching.awaiting.is_none()
            && self.matching.awaiting_gate.is_none()
    }

    /// The path that an attempt has failed on because the store here keeps another copy of it.
    /// Unless the worker reports that copy, nothing would keep the job from coming straight back.
    pub(crate) fn kept_copy_in<'a>(&self, result: &'a AttemptResult) -> Option<&'a StorePath> {
        let path = result.kept_copy.as_ref().filter(|path| self.kept_copies.contains(path));
        path.filter(|_| result.outcome == Outcome::WorkerFault)
    }

    pub(crate) fn attempt_ids(&self, which: impl Fn(&Attempt) -> bool) -> Vec<AttemptId> {
        self.attempts
            .values()
            .filter(|attempt| which(attempt))
            .map(|attempt| attempt.record.id)
            .collect()
    }

    pub(crate) fn takes_work(&self) -> bool {
        self.unavailability().is_none()
    }

    pub(super) fn gather_labels(&mut self) {
        self.labels = self.info.labels.clone();
        for (name, value) in &self.admin_state.labels {
            match value {
                Some(value) => self.labels.0.insert(name.clone(), value.clone()),
                None => self.labels.0.remove(name),
            };
        }
    }

    /// How the rules see it.
    pub(crate) fn view(&self) -> tally_rules::Worker<'_> {
        tally_rules::Worker { name: Some(&self.info.name), labels: &self.labels, ..self.load.view }
    }

    /// How the rules would see it with its memory and processors free.
    pub(crate) fn view_when_idle(&self) -> tally_rules::Worker<'_> {
        let (reservations, memory_free_bytes) = (MemoryReserved::default(), self.idle_free_bytes);
        tally_rules::Worker {
            reservations,
            memory_free_bytes,
            cpu_percent: None,
            kept: None,
            ..self.view()
        }
    }

    /// The jobs that no extremes covers here: those that it has reported on, holds for another
    /// worker or keeps room for. One may come more than once.
    pub(crate) fn individual_jobs(&self) -> impl Iterator<Item = JobId> {
        let held = self.matching.alternatives.iter().map(|alternative| alternative.job);
        self.matching.reports.answered().chain(held).chain(self.matching.kept.map(|kept| kept.job))
    }

    /// Whether the rules may see a job differently here: by its report, its alternative, or whether
    /// it backfills.
    pub(crate) fn has_own_view_of(&self, job: JobId) -> bool {
        self.matching.kept.is_some()
            || self.matching.reports.answer(job).is_some()
            || self.alternative(job).is_some()
    }

    pub(crate) fn alternative(&self, job: JobId) -> Option<&Alternative> {
        self.matching.alternatives.iter().find(|alternative| alternative.job == job)
    }

    /// Its CPU score in a form that sorts, as the bits of floats that are not negative do.
    fn speed(&self) -> u64 {
        self.info.cpu_score.unwrap_or(0.0).abs().to_bits()
    }

    /// Its attempts, and those that it may still be running.
    pub(crate) fn allocations(&self) -> impl Iterator<Item = Allocation<'_>> + Clone {
        let attempts = self.attempts.values().map(|attempt| (&attempt.record.context).into());
        attempts.chain(self.admin_state.unconfirmed.iter().map(Allocation::from))
    }

    /// How many it has of a resource of its own.
    pub(super) fn count_of(&self, resource: &str) -> u32 {
        let count = self.admin_state.resources.get(resource).or(self.info.resources.get(resource));
        count.copied().unwrap_or(0)
    }

    /// Its owner, while they are using it.
    pub(crate) fn busy_owner(&self) -> Option<&str> {
        self.info.owner.as_deref().filter(|_| self.metrics.owner_busy)
    }

    pub(crate) fn free_slots(&self) -> u32 {
        self.info.slots.saturating_sub(self.load.used_slots).max(self.matching.looks_ahead.into())
    }

    /// Which of two workers gets a job that scores the same on both: the greater.
    pub(crate) fn preference(&self) -> impl Ord + use<> {
        let free = self.load.view.free_bytes(&tally_rules::Job::default());
        (self.speed(), free, self.free_slots(), std::cmp::Reverse(self.id))
    }

    /// Applies a step of the clock to every time that it holds.
    pub(super) fn step_clock(&mut self, step: impl Fn(&mut Timestamp) + Copy) {
        let times = [
            Some(&mut self.seen_at),
            Some(&mut self.stored_at),
            Some(&mut self.concurrency.at),
            self.online_until.as_mut(),
            self.lease_until.as_mut(),
            self.bench.as_mut().map(|bench| &mut bench.until),
        ];
        times.into_iter().flatten().for_each(step);
        self.admin_state
            .unconfirmed
            .iter_mut()
            .for_each(|unconfirmed| step(&mut unconfirmed.since));
        self.matching.step_clock(step);
        for attempt in self.attempts.values_mut() {
            let Attempt { record, stage_since, deadline, concurrency_at_start, .. } = attempt;
            let times = [&mut record.started_at, stage_since, &mut concurrency_at_start.at];
            times.into_iter().chain(deadline).for_each(step);
        }
    }

    pub(super) fn advance_concurrency(&mut self, now: Timestamp) -> Concurrency {
        let secs = now.since(self.concurrency.at).as_secs_f64();
        self.concurrency.build_secs += f64::from(self.load.view.running_builds) * secs;
        self.concurrency.at = now;
        self.concurrency
    }

    pub(super) fn measure_load(&self) -> Load {
        let takes_work = self.takes_work();
        let attempts = self.attempts.values();
        let in_stage =
            |stage| attempts.clone().filter(|attempt| attempt.stage == stage).count() as u32;
        let builds = attempts.clone().filter(|attempt| attempt.is_build());
        // An orphan that is stuck in a transfer must not cost a slot; one that computes does.
        let orphans = self.orphans.iter().filter(|(_, stage, _)| *stage == Stage::Build);

        let cores = attempts.clone().map(|attempt| attempt.record.context.cores);
        let orphan_cores = orphans.clone().map(|(id, ..)| {
            self.admin_state
                .unconfirmed
                .iter()
                .find(|unconfirmed| unconfirmed.attempt == *id)
                .map_or(1, |unconfirmed| unconfirmed.cores)
        });
        let used_slots = cores.chain(orphan_cores).fold(0, u32::saturating_add);
        let reservations = builds
            .clone()
            .map(|build| (build.record.context.predicted_bytes, build.record.peak_bytes))
            .chain(orphans.map(|(_, _, peak_bytes)| (0, *peak_bytes)))
            .fold(MemoryReserved::default(), |sum, (predicted, peak)| sum.with(predicted, peak));
        let declared = attempts.clone().map(|attempt| attempt.declared_bytes);
        let unconfirmed =
            self.admin_state.unconfirmed.iter().map(|unconfirmed| unconfirmed.declared_bytes);
        let timers = [
            self.online_until,
            self.lease_until,
            self.matching.review_at,
            self.matching.awaiting_gate.map(|(_, until)| until),
            self.admin_state
                .unconfirmed
                .first()
                .zip(self.abandon_after)
                .map(|(unconfirmed, after)| unconfirmed.since + after),
            self.bench.as_ref().map(|bench| bench.until),
        ];

        let (slots, freed) = (self.info.slots, u32::from(self.matching.looks_ahead));
        let staying = f64::from(slots - freed) / f64::from(slots);
        let running_builds = builds.filter(|build| !build.waiting).count() as u32;

        Load {
            view: tally_rules::Worker {
                name: None,
                labels: Default::default(),
                can_fetch: self.info.can_fetch,
                cpu_score: self.info.cpu_score,
                cpu_percent: self.metrics.cpu_percent.map(|percent| percent * staying),
                slots_percent: 100.0 * f64::from(used_slots.min(slots - freed)) / f64::from(slots),
                borrowed: self.info.owner.is_some(),
                running_builds: running_builds.saturating_sub(freed),
                download_bps: self.speeds.download_bps,
                upload_bps: self.speeds.upload_bps,
                memory_total_bytes: self.metrics.memory_total_bytes,
                memory_free_bytes: self.metrics.memory_free_bytes,
                reservations,
                kept: self
                    .matching
                    .kept
                    .map(|kept| tally_rules::Kept { job: kept.job.0, bytes: kept.withheld.bytes }),
            },
            used_slots,
            waiting: attempts.clone().filter(|attempt| attempt.waiting).count() as u32,
            declared_bytes: declared.chain(unconfirmed).fold(0, u64::saturating_add),
            available: takes_work && used_slots < self.info.slots,
            counts: Counts {
                workers: takes_work.into(),
                idle_workers: (takes_work && used_slots == 0).into(),
                downloads: in_stage(Stage::Prefetch),
                uploads: in_stage(Stage::Upload),
            },
            speed: takes_work.then(|| self.speed()),
            idle_free_bytes: self.idle_free_bytes.filter(|_| takes_work),
            deadline: attempts.map(|attempt| attempt.deadline).chain(timers).flatten().min(),
        }
    }
}
