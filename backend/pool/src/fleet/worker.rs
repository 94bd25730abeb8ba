//! One worker as the pool knows it.

use std::collections::BTreeMap;
use std::time::Duration;

use tally_estimator::Speeds;

use tally_model::nix::StorePath;
use tally_model::record::{AdminState, WorkerRecord};
use tally_model::worker::WorkerInfo;
use tally_model::{AttemptId, JobId, ProjectId, Stage, Timestamp, WorkerId};
use tally_protocol::poll::{Intent, Metrics};
use tally_rules::Reservations;

use super::{Attempt, Counts, Holder};
use crate::alternatives::Alternative;
use crate::blame::Evidence;
use crate::questions::Reports;

pub(crate) struct Worker {
    pub(crate) id: WorkerId,
    pub(crate) info: WorkerInfo,
    pub(crate) admin_state: AdminState,
    pub(crate) intent: Intent,
    pub(crate) metrics: Metrics,
    pub(crate) speeds: Speeds,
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
    /// How long each of its doubts lasts at most.
    pub(crate) abandon_after: Option<Duration>,
    pub(crate) bench: Option<Bench>,
    pub(crate) evidence: Evidence,

    pub(crate) attempts: BTreeMap<AttemptId, Attempt>,
    /// Attempts that it runs although the pool has given up on them, with their stage and peak.
    pub(crate) strays: Vec<(AttemptId, Stage, u64)>,
    /// The results in its latest call.
    pub(crate) acknowledged: Vec<AttemptId>,
    pub(crate) reports: Reports,
    /// The paths of which its store has a copy that it must not use and cannot replace.
    pub(crate) kept_copies: Vec<StorePath>,

    pub(crate) kept: Option<Kept>,
    /// Since when some job has been waiting for room here.
    pub(crate) cramped_since: Option<Timestamp>,
    /// The worker whose report it waits for before it takes its best job.
    pub(crate) awaiting: Option<WorkerId>,
    /// The job whose activation it waits for before it takes another, and until when.
    pub(crate) activating: Option<(JobId, Timestamp)>,
    /// Other workers that its best jobs are held for.
    pub(crate) alternatives: Vec<Alternative>,
    /// When time alone may give it something to do.
    pub(crate) review_at: Option<Timestamp>,

    crowding: Crowding,
    pub(crate) load: Load,
}

/// Room that a worker keeps for a waiting job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kept {
    pub(crate) job: JobId,
    pub(crate) need: Room,
    /// With backfill: when enough attempts should have ended for the job to start.
    pub(crate) starts_at: Option<Timestamp>,
    /// What the job needs beyond what those attempts will free, and so of what is free now.
    pub(crate) withheld: Room,
}

/// Slots and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Room {
    pub(crate) cores: u32,
    pub(crate) bytes: u64,
}

/// A spell without work, after a fault of the worker's own.
pub(crate) struct Bench {
    pub(crate) fault: String,
    /// That of the attempt which met the fault.
    pub(crate) project: ProjectId,
    pub(crate) until: Timestamp,
}

impl Bench {
    /// A fault may quote its job's names, paths and output, which are only for its own project.
    pub(crate) fn fault_for(&self, visible: impl Fn(ProjectId) -> bool) -> String {
        match visible(self.project) {
            true => self.fault.clone(),
            false => "it had a fault during another project's job".into(),
        }
    }
}

/// All that follows from a worker's state, worked out once per change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Load {
    pub(crate) view: tally_rules::Worker,
    pub(crate) used_slots: u32,
    /// The declared memory of its attempts, and of those that it may still be running.
    pub(crate) declared_bytes: u64,
    /// Whether it takes work and has a free slot.
    pub(crate) available: bool,
    pub(crate) counts: Counts,
    /// These two are present while it takes work.
    pub(super) speed: Option<u64>,
    pub(super) idle_free_bytes: Option<u64>,
    pub(super) deadline: Option<Timestamp>,
}

/// The number of running builds, summed over time.
#[derive(Clone, Copy, Default)]
pub(super) struct Crowding {
    build_secs: f64,
    at: Timestamp,
}

impl Crowding {
    pub(super) fn mean_builds_since(self, earlier: Self) -> f64 {
        let secs = self.at.since(earlier.at).as_secs_f64();
        if secs > 0.0 { (self.build_secs - earlier.build_secs) / secs } else { 0.0 }
    }
}

impl Worker {
    pub(super) fn new(record: WorkerRecord) -> Self {
        Self {
            id: record.id,
            info: record.info,
            call: record.admin_state.last_grant,
            stored_grant: record.admin_state.last_grant,
            admin_state: record.admin_state,
            intent: Intent::Working,
            metrics: Metrics {
                memory_total_bytes: record.memory_total_bytes,
                ..Metrics::default()
            },
            speeds: Speeds::default(),
            idle_free_bytes: None,
            seen_at: record.seen_at,
            stored_at: record.seen_at,
            online_until: None,
            lease_until: None,
            abandon_after: None,
            bench: None,
            evidence: Evidence::default(),
            attempts: BTreeMap::new(),
            strays: Vec::new(),
            acknowledged: Vec::new(),
            reports: Reports::default(),
            kept_copies: Vec::new(),
            kept: None,
            cramped_since: None,
            awaiting: None,
            activating: None,
            alternatives: Vec::new(),
            review_at: None,
            crowding: Crowding::default(),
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

    pub(crate) fn takes_work(&self) -> bool {
        self.absence().is_none()
    }

    /// How the rules would see it with its memory and processors free.
    pub(crate) fn view_when_idle(&self) -> tally_rules::Worker {
        let (reservations, memory_free_bytes) = (Reservations::default(), self.idle_free_bytes);
        tally_rules::Worker {
            reservations,
            memory_free_bytes,
            cpu_percent: None,
            kept: None,
            ..self.load.view
        }
    }

    /// The jobs that no envelope covers here: those that it has reported on, holds for another
    /// worker or keeps room for. One may come more than once.
    pub(crate) fn singular_jobs(&self) -> impl Iterator<Item = JobId> {
        let held = self.alternatives.iter().map(|alternative| alternative.job);
        self.reports.answered().chain(held).chain(self.kept.map(|kept| kept.job))
    }

    /// Whether the rules may see a job differently here: by its report, its alternative, or whether it backfills.
    pub(crate) fn has_own_view_of(&self, job: JobId) -> bool {
        self.kept.is_some() || self.reports.answer(job).is_some() || self.alternative(job).is_some()
    }

    pub(crate) fn alternative(&self, job: JobId) -> Option<&Alternative> {
        self.alternatives.iter().find(|alternative| alternative.job == job)
    }

    /// Its CPU score in a form that sorts, as the bits of floats that are not negative do.
    fn speed(&self) -> u64 {
        self.info.cpu_score.unwrap_or(0.0).abs().to_bits()
    }

    /// Its attempts, and those that it may still be running.
    pub(crate) fn holders(&self) -> impl Iterator<Item = Holder<'_>> + Clone {
        let attempts = self.attempts.values().map(|attempt| (&attempt.record.context).into());
        attempts.chain(self.admin_state.unconfirmed.iter().map(Holder::from))
    }

    /// How many it has of a resource of its own.
    pub(crate) fn count_of(&self, resource: &str) -> u32 {
        let count = self.admin_state.resources.get(resource).or(self.info.resources.get(resource));
        count.copied().unwrap_or(0)
    }

    /// Its owner, while they are using it.
    pub(crate) fn busy_owner(&self) -> Option<&str> {
        self.info.owner.as_deref().filter(|_| self.metrics.owner_busy)
    }

    pub(crate) fn free_slots(&self) -> u32 {
        self.info.slots.saturating_sub(self.load.used_slots)
    }

    /// Which of two workers gets a job that scores the same on both: the greater.
    pub(crate) fn preference(&self) -> impl Ord + use<> {
        let free = self.load.view.free_bytes(&tally_rules::Job::default());
        (self.speed(), free, self.free_slots(), std::cmp::Reverse(self.id))
    }

    /// Applies a step of the clock to every time that it holds.
    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp) + Copy) {
        let times = [
            Some(&mut self.seen_at),
            Some(&mut self.stored_at),
            Some(&mut self.crowding.at),
            self.online_until.as_mut(),
            self.lease_until.as_mut(),
            self.cramped_since.as_mut(),
            self.review_at.as_mut(),
            self.bench.as_mut().map(|bench| &mut bench.until),
            self.kept.as_mut().and_then(|kept| kept.starts_at.as_mut()),
            self.activating.as_mut().map(|(_, until)| until),
        ];
        times.into_iter().flatten().for_each(step);
        self.admin_state
            .unconfirmed
            .iter_mut()
            .for_each(|unconfirmed| step(&mut unconfirmed.since));
        self.alternatives.iter_mut().for_each(|alternative| step(&mut alternative.deadline));
        self.reports.step_clock(step);
        for attempt in self.attempts.values_mut() {
            let Attempt { record, stage_since, deadline, crowding_at_start, .. } = attempt;
            let times = [&mut record.started_at, stage_since, &mut crowding_at_start.at];
            times.into_iter().chain(deadline).for_each(step);
        }
    }

    pub(super) fn advance_crowding(&mut self, now: Timestamp) -> Crowding {
        let secs = now.since(self.crowding.at).as_secs_f64();
        self.crowding.build_secs += f64::from(self.load.view.running_builds) * secs;
        self.crowding.at = now;
        self.crowding
    }

    pub(crate) fn measure_load(&self) -> Load {
        let takes_work = self.takes_work();
        let attempts = self.attempts.values();
        let in_stage =
            |stage| attempts.clone().filter(|attempt| attempt.stage == stage).count() as u32;
        let builds = attempts.clone().filter(|attempt| attempt.is_build());
        // A stray that is stuck in a transfer must not cost a slot; one that computes does.
        let strays = self.strays.iter().filter(|(_, stage, _)| *stage == Stage::Build);

        let cores = attempts.clone().map(|attempt| attempt.record.context.cores);
        let stray_cores = strays.clone().map(|(id, ..)| {
            self.admin_state
                .unconfirmed
                .iter()
                .find(|unconfirmed| unconfirmed.attempt == *id)
                .map_or(1, |unconfirmed| unconfirmed.cores)
        });
        let used_slots = cores.chain(stray_cores).fold(0, u32::saturating_add);
        let reservations = builds
            .clone()
            .map(|build| (build.record.context.predicted_bytes, build.record.peak_bytes))
            .chain(strays.map(|(_, _, peak_bytes)| (0, *peak_bytes)))
            .fold(Reservations::default(), |sum, (predicted, peak)| sum.with(predicted, peak));
        let declared = attempts.clone().map(|attempt| attempt.declared_bytes);
        let unconfirmed =
            self.admin_state.unconfirmed.iter().map(|unconfirmed| unconfirmed.declared_bytes);
        let timers = [
            self.online_until,
            self.lease_until,
            self.review_at,
            self.activating.map(|(_, until)| until),
            self.admin_state
                .unconfirmed
                .first()
                .zip(self.abandon_after)
                .map(|(unconfirmed, after)| unconfirmed.since + after),
            self.bench.as_ref().map(|bench| bench.until),
        ];

        Load {
            view: tally_rules::Worker {
                can_fetch: self.info.can_fetch,
                cpu_score: self.info.cpu_score,
                cpu_percent: self.metrics.cpu_percent,
                slots_percent: 100.0 * f64::from(used_slots) / f64::from(self.info.slots),
                borrowed: self.info.owner.is_some(),
                running_builds: builds.count() as u32,
                download_bps: self.speeds.download_bps,
                upload_bps: self.speeds.upload_bps,
                memory_total_bytes: self.metrics.memory_total_bytes,
                memory_free_bytes: self.metrics.memory_free_bytes,
                reservations,
                kept: self
                    .kept
                    .map(|kept| tally_rules::Kept { job: kept.job.0, bytes: kept.withheld.bytes }),
            },
            used_slots,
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
