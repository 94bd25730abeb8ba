//! A pretend worker that keeps to the protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::time::Duration;

use tally_model::nix::Produced;
use tally_model::record::Work;
use tally_model::worker::{Measured, Transfer, WorkerInfo, taken_slots};
use tally_model::{AttemptId, Blob, Digest, File, JobId, Outcome, Stage, Timestamp, WorkerId};
use tally_protocol::poll::{
    Answer, Assignment, AttemptReport, AttemptResult, Intent, Metrics, Poll, PollReply,
};

use super::builders::{file, store_path};
use super::{GIB, JobBuilder};

const HEARTBEAT: Duration = Duration::from_secs(10);
const DOWNLOAD_BPS: f64 = 100e6;

#[derive(Clone)]
pub(crate) struct Machine {
    pub(crate) info: WorkerInfo,
    pub(crate) id: Option<WorkerId>,
    pub(crate) boot: u64,
    /// Absent for a worker of a version that does not number its processes.
    pub(crate) process: Option<u32>,
    earlier_processes: Vec<u32>,
    pub(crate) sequence: u64,
    pub(crate) intent: Intent,
    pub(crate) connected: bool,
    pub(crate) has_news: bool,
    pub(crate) memory_bytes: Option<u64>,
    pub(crate) outside_bytes: u64,
    pub(crate) outside_cpu_percent: f64,
    pub(crate) disk_free_bytes: u64,
    pub(crate) blobs: BTreeSet<Digest>,

    pub(crate) programs: Vec<&'static str>,
    pub(crate) owner_busy: bool,

    /// Its metrics show nothing of its attempts.
    pub(crate) looks_idle: bool,
    pub(crate) ignores_questions: bool,
    pub(crate) ignores_cancellations: bool,
    /// Whether it lets the pool change the time limit of a running attempt.
    pub(crate) takes_timeouts: bool,
    /// Absent for a worker that takes no jobs ahead.
    pub(crate) round_trip_secs: Option<f64>,
    pub(crate) upload_secs: f64,
    pub(crate) downloads_hang: bool,
    pub(crate) disk_is_full: bool,
    /// Whether every job meets a fault, which the worker cannot tell from one that the job caused.
    pub(crate) is_subtly_broken: bool,

    /// Every job that it has started, in order.
    pub(crate) started: Vec<JobId>,
    /// Every attempt that it has started, with the files that it leaves if it succeeds.
    pub(crate) history: Vec<(Assignment, Vec<File>)>,
    pub(crate) questions_heard: usize,
    attempts: BTreeMap<AttemptId, Running>,
    /// Attempts that were recalled before their assignment had come.
    never_arrived: BTreeSet<AttemptId>,
    answers: Vec<Answer>,
    latest_attempt: Option<AttemptId>,
    next_call: Timestamp,
}

#[derive(Clone)]
struct Running {
    report: AttemptReport,
    assignment: Assignment,
    peak_bytes: u64,
    downloads: Vec<Blob>,
    /// When its prefetch ends, unless that hangs, and how long its build then takes.
    fetched_at: Option<Timestamp>,
    build: Duration,
    upload: Duration,
    /// While it waits for a slot: when it is handed back.
    start_by: Option<Timestamp>,
    outputs: Vec<File>,
    ending: AttemptResult,
}

impl Running {
    fn stage_end(&self) -> Option<Timestamp> {
        let fetched_at = self.fetched_at.filter(|_| self.report.result.is_none())?;
        match self.report.stage {
            Stage::Prefetch => Some(fetched_at),
            Stage::Build if self.report.waiting => None,
            Stage::Build => Some(fetched_at + self.build),
            Stage::Upload => Some(fetched_at + self.build + self.upload),
        }
    }

    fn is_waiting(&self) -> bool {
        self.report.waiting && self.report.result.is_none()
    }

    fn next_event(&self) -> Option<Timestamp> {
        self.stage_end().into_iter().chain(self.start_by.filter(|_| self.is_waiting())).min()
    }
}

impl Machine {
    pub(super) fn new(name: String, slots: u32) -> Self {
        Self {
            info: WorkerInfo {
                is_relay: false,
                labels: Default::default(),
                ledger: format!("{name}'s ledger"),
                name,
                version: "test".into(),
                slots,
                systems: vec!["x86_64-linux".into()],
                features: Vec::new(),
                mandatory_features: Vec::new(),
                runs_commands: true,
                nix: Some("test".into()),
                can_fetch: true,
                superusers_only: Default::default(),
                cpu_score: Some(1000.0),
                owner: None,
                programs: Default::default(),
                resources: Default::default(),
            },
            id: None,
            boot: 1,
            process: None,
            earlier_processes: Vec::new(),
            sequence: 0,
            intent: Intent::Working,
            connected: true,
            has_news: true,
            memory_bytes: None,
            outside_bytes: 0,
            outside_cpu_percent: 0.0,
            disk_free_bytes: u64::MAX,
            blobs: BTreeSet::new(),
            programs: Vec::new(),
            owner_busy: false,
            looks_idle: false,
            ignores_questions: false,
            ignores_cancellations: false,
            takes_timeouts: true,
            round_trip_secs: None,
            upload_secs: 0.0,
            downloads_hang: false,
            disk_is_full: false,
            is_subtly_broken: false,
            started: Vec::new(),
            history: Vec::new(),
            questions_heard: 0,
            attempts: BTreeMap::new(),
            never_arrived: BTreeSet::new(),
            answers: Vec::new(),
            latest_attempt: None,
            next_call: Timestamp::default(),
        }
    }

    /// Loses what was running, and keeps the ledger.
    pub(crate) fn reboot(&mut self) {
        (self.boot, self.sequence) = (self.boot + 1, 0);
        self.earlier_processes.extend(self.process);
        self.process = self.process.map(|number| number + 1);
        self.attempts.retain(|_, attempt| !attempt.is_waiting());
        for attempt in self.attempts.values_mut() {
            attempt
                .report
                .result
                .get_or_insert(AttemptResult::new(Outcome::Lost, "its worker restarted"));
        }
    }

    /// Loses the ledger too.
    pub(crate) fn reinstall(&mut self) {
        self.info.ledger.push('+');
        self.attempts.clear();
        self.never_arrived.clear();
        self.earlier_processes.clear();
        (self.boot, self.sequence) = (1, 0);
    }

    /// Another machine from the image that this one first booted from.
    pub(crate) fn twin(&self, process: u32) -> Self {
        let (info, memory_bytes) = (self.info.clone(), self.memory_bytes);
        let new = Self::new(info.name.clone(), info.slots);
        let new = Self { round_trip_secs: self.round_trip_secs, ..new };
        Self { info, memory_bytes, process: Some(process), connected: self.connected, ..new }
    }

    pub(super) fn knows(&self, attempt: AttemptId) -> bool {
        self.attempts.contains_key(&attempt) || self.never_arrived.contains(&attempt)
    }

    fn live(&self) -> impl Iterator<Item = &Running> {
        self.attempts
            .values()
            .filter(|attempt| attempt.report.result.is_none() && !attempt.report.waiting)
    }

    /// The cores of the attempts that are prefetching in a slot, or building.
    pub(crate) fn working_cores(&self) -> u32 {
        let working = self.live().filter(|attempt| attempt.report.stage != Stage::Upload);
        working.map(|attempt| attempt.assignment.cores).sum()
    }

    /// The jobs that wait here for a slot.
    pub(crate) fn waiting(&self) -> Vec<&str> {
        self.attempts.values().filter(|it| it.is_waiting()).map(|it| &*it.assignment.name).collect()
    }

    /// What it is really running, whatever the pool believes.
    pub(crate) fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.live().map(|attempt| &attempt.assignment)
    }

    fn free_bytes(&self) -> Option<u64> {
        let used: u64 = self.live().map(|attempt| attempt.peak_bytes).sum();
        Some(self.memory_bytes?.saturating_sub(self.outside_bytes + used))
    }

    pub(crate) fn poll(&mut self, now: Timestamp) -> Poll {
        (self.sequence, self.has_news, self.next_call) =
            (self.sequence + 1, false, now + HEARTBEAT);
        let computing = self.live().filter(|attempt| attempt.report.stage == Stage::Build);
        let cpu_percent = 100.0
            * f64::from(computing.map(|attempt| attempt.assignment.cores).sum::<u32>())
            / f64::from(self.info.slots);
        let mut metrics = Metrics {
            cpu_percent: Some(self.outside_cpu_percent),
            disk_free_bytes: Some(self.disk_free_bytes),
            disk_floor_bytes: Some(GIB),
            memory_total_bytes: self.memory_bytes,
            memory_free_bytes: self
                .memory_bytes
                .map(|total| total.saturating_sub(self.outside_bytes)),
            owner_busy: self.owner_busy,
            round_trip_secs: self.round_trip_secs,
        };
        if !self.looks_idle {
            metrics.cpu_percent = Some(self.outside_cpu_percent + cpu_percent);
            metrics.memory_free_bytes = self.free_bytes();
        }
        for attempt in self.attempts.values_mut() {
            attempt.report.progress += u64::from(attempt.fetched_at.is_some());
            attempt.report.peak_bytes =
                Some(attempt.peak_bytes).filter(|_| !self.looks_idle && !attempt.report.waiting);
        }
        let never_arrived = self.never_arrived.iter().map(|id| AttemptReport {
            result: Some(AttemptResult::handed_back()),
            ..AttemptReport::new(*id, Stage::Prefetch)
        });
        Poll {
            worker: self.info.clone(),
            boot: self.boot,
            process: self.process,
            earlier_processes: self.earlier_processes.clone(),
            sequence: self.sequence,
            intent: self.intent,
            metrics,
            attempts: self
                .attempts
                .values()
                .map(|attempt| attempt.report.clone())
                .chain(never_arrived)
                .collect(),
            latest_attempt: self.latest_attempt,
            answers: take(&mut self.answers),
            kept_copies: Vec::new(),
            may_resume: false,
            takes_enclosures: false,
            wait_secs: 10.0,
        }
    }

    pub(super) fn obey(
        &mut self,
        mut reply: PollReply,
        truths: &BTreeMap<JobId, JobBuilder>,
        now: Timestamp,
    ) {
        reply.questions.retain(|_| !self.ignores_questions);
        reply.cancellations.retain(|_| !self.ignores_cancellations);
        self.has_news |= !reply.is_empty();
        self.latest_attempt = reply.latest_attempt.or(self.latest_attempt);
        for new in &reply.timeouts {
            let attempt = self.attempts.get_mut(&new.attempt);
            if let Some(attempt) = attempt.filter(|it| it.report.result.is_none()) {
                (attempt.assignment.timeout, attempt.report.timeout) = (new.timeout, new.timeout);
            }
        }
        self.attempts.retain(|id, _| !reply.acknowledged.contains(id));
        for (_, attempt) in
            self.attempts.iter_mut().filter(|(id, _)| reply.cancellations.contains(id))
        {
            attempt
                .report
                .result
                .get_or_insert(AttemptResult::new(Outcome::Cancelled, "it was stopped"));
        }
        self.never_arrived.retain(|id| !reply.acknowledged.contains(id));
        for id in reply.recalls {
            match self.attempts.get_mut(&id) {
                Some(attempt) => attempt.start_by = Some(now),
                None => _ = self.never_arrived.insert(id),
            }
        }
        for program in reply.programs {
            let has_it = self.programs.contains(&&*program);
            self.info.programs.insert(program, has_it);
        }
        if reply.drain {
            self.intent = Intent::Draining;
        }
        for question in reply.questions {
            let missing = self.missing(question.blobs.into_iter());
            self.questions_heard += 1;
            self.answers.push(Answer {
                job: question.job,
                missing_bytes: missing.iter().map(|blob| blob.bytes).sum(),
                missing_paths: missing.len() as u32,
                outputs_present: false,
            });
        }
        for assignment in reply.assignments {
            self.start(&assignment, &truths[&assignment.job], now);
        }
        self.advance(now);
    }

    fn missing(&self, blobs: impl Iterator<Item = Blob>) -> Vec<Blob> {
        blobs.filter(|blob| !self.blobs.contains(&blob.digest)).collect()
    }

    fn start(&mut self, assignment: &Assignment, truth: &JobBuilder, now: Timestamp) {
        assert!(!self.attempts.contains_key(&assignment.attempt), "an attempt was sent twice");
        let downloads = match &assignment.work {
            Work::Command(command) => self.missing(command.inputs.iter().map(File::blob)),
            _ => Vec::new(),
        };
        let outputs =
            assignment.work.derivation().into_iter().flat_map(|(_, outputs)| outputs.values());
        let mut produced = Produced {
            outputs: outputs.map(|path| (path.clone(), 1)).collect(),
            ..Produced::default()
        };
        if matches!(&assignment.work, Work::Evaluation(evaluation) if evaluation.remainder.is_none())
        {
            produced.imports = truth.imports.iter().map(|name| store_path(name)).collect();
        }
        let bytes: u64 = downloads.iter().map(|blob| blob.bytes).sum();
        let prefetch = Transfer {
            bytes,
            paths: downloads.len() as u32,
            offset_secs: 0.0,
            secs: bytes as f64 / DOWNLOAD_BPS,
        };

        let secs = truth.secs * 1000.0 / self.info.cpu_score.unwrap();
        let peak_bytes = truth.peak_bytes.min(self.free_bytes().unwrap_or(u64::MAX));
        let (outcome, secs) = if self.disk_is_full {
            (Outcome::WorkerFault, 0.0)
        } else if self.is_subtly_broken || truth.fills_disks {
            (Outcome::WorkerFault, 1.0)
        } else if !produced.imports.is_empty() {
            (Outcome::Deferred, secs)
        } else if matches!(assignment.work, Work::Substitution(_)) {
            (if truth.substitution_fails { Outcome::Failed } else { Outcome::Succeeded }, 1.0)
        } else if peak_bytes < truth.peak_bytes {
            (Outcome::OutOfMemory, secs / 2.0)
        } else if self.started.iter().filter(|job| **job == assignment.job).count() < truth.failures
        {
            (Outcome::Failed, secs)
        } else {
            (Outcome::Succeeded, secs)
        };
        let mut outputs = truth.outputs.clone();
        if truth.differs_each_time {
            let content = format!("{:?} {}", self.info.ledger, assignment.attempt);
            outputs.push(File { digest: file(&content, 1).digest, ..file(&assignment.name, 1) });
        }
        let ending = AttemptResult {
            blameless: self.disk_is_full,
            produced: Some(produced.into()),
            outputs: if outcome == Outcome::Succeeded { outputs.clone() } else { Vec::new() },
            measured: Measured {
                prefetch: Some(prefetch),
                build_secs: Some(secs),
                peak_bytes: Some(peak_bytes),
                build_cores: matches!(assignment.work, Work::Derivation(_))
                    .then(|| assignment.max_build_cores.unwrap_or(8)),
                ..Measured::default()
            },
            ..AttemptResult::new(
                outcome,
                if self.disk_is_full { "the disk is full" } else { outcome.as_str() },
            )
        };
        let running = Running {
            report: AttemptReport {
                ticket: assignment.ticket.clone(),
                waiting: assignment.start_within.is_some(),
                timeout: assignment.timeout.filter(|_| self.takes_timeouts),
                ..AttemptReport::new(assignment.attempt, Stage::Prefetch)
            },
            assignment: assignment.clone(),
            peak_bytes,
            downloads,
            fetched_at: (bytes == 0 || !self.downloads_hang)
                .then(|| now + Duration::from_secs_f64(prefetch.secs)),
            build: Duration::from_secs_f64(secs),
            upload: Duration::from_secs_f64(self.upload_secs),
            start_by: assignment.start_within.map(|span| now + span.0),
            outputs,
            ending,
        };
        if !running.report.waiting {
            self.note_start(&running);
        }
        self.attempts.insert(assignment.attempt, running);
    }

    fn note_start(&mut self, attempt: &Running) {
        self.started.push(attempt.assignment.job);
        self.history.push((attempt.assignment.clone(), attempt.outputs.clone()));
    }

    pub(super) fn next_event(&self) -> Option<Timestamp> {
        let heartbeat = Some(self.next_call).filter(|_| self.connected);
        self.attempts.values().filter_map(Running::next_event).chain(heartbeat).min()
    }

    /// Does all that is due, in the order of its time.
    pub(super) fn advance(&mut self, now: Timestamp) {
        self.has_news |= self.next_call <= now;
        loop {
            let events = self.attempts.iter().filter_map(|(id, it)| Some((it.next_event()?, *id)));
            let Some((time, id)) = events.min().filter(|(time, _)| *time <= now) else {
                if self.take_turn(now) {
                    continue;
                }
                return;
            };
            self.end_stage(id, time);
            while self.take_turn(time) {}
        }
    }

    fn end_stage(&mut self, id: AttemptId, time: Timestamp) {
        let attempt = self.attempts.get_mut(&id).unwrap();
        self.has_news = true;
        if attempt.is_waiting() && attempt.start_by == Some(time) {
            attempt.report.result = Some(AttemptResult::handed_back());
        } else if attempt.report.stage == Stage::Prefetch {
            attempt.report.stage = Stage::Build;
            self.blobs.extend(attempt.downloads.iter().map(|blob| blob.digest));
        } else if attempt.report.stage == Stage::Build && !attempt.upload.is_zero() {
            attempt.report.stage = Stage::Upload;
        } else {
            self.blobs.extend(attempt.ending.outputs.iter().map(|file| file.digest));
            attempt.report.result = Some(attempt.ending.clone());
        }
    }

    /// Gives a slot to the first attempt that waits, if one is free.
    fn take_turn(&mut self, time: Timestamp) -> bool {
        let started = self.live().map(|it| (it.assignment.cores, it.report.stage == Stage::Upload));
        let free_slots = self.info.slots.saturating_sub(taken_slots(self.info.slots, started));
        let first =
            self.attempts.values_mut().find(|it| it.is_waiting() && it.start_by > Some(time));
        let Some(attempt) = first.filter(|it| it.assignment.cores <= free_slots) else {
            return false;
        };
        (attempt.report.waiting, self.has_news) = (false, true);
        if let Some(fetched_at) = attempt.fetched_at.as_mut().filter(|at| **at < time) {
            attempt.ending.measured.idle_secs = Some(time.since(*fetched_at).as_secs_f64());
            *fetched_at = time;
        }
        let attempt = attempt.clone();
        self.note_start(&attempt);
        true
    }
}
