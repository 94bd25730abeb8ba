//! A pretend worker, which keeps to the protocol and alone knows what jobs really take.

use std::time::Duration;

use tally_model::units::Span;
use tally_model::worker::{Transfer, WorkerInfo, taken_slots};
use tally_model::{AttemptId, Outcome, Timestamp, WorkerId};
use tally_pool::{Pool, Settings};
use tally_protocol::poll::{AttemptReport, Intent, Metrics, Poll};

use super::disk::Disk;
use super::outages::Outages;
use super::running::{Phase, Running};
use crate::scenario::job_position;
use crate::schedule::Attempt;
use crate::{CPU_SCORE_AT_SPEED_1, Scenario, Worker};

/// The attempts that have just ended.
pub(super) type Ended = Vec<(AttemptId, Attempt)>;

pub(super) struct Machine<'a> {
    scenario: &'a Scenario,
    worker: &'a Worker,
    position: usize,
    /// Its latest call, with the answers for the next.
    poll: Poll,
    has_news: bool,
    running: Vec<Running>,
    /// Results that the pool has not heard.
    results: Vec<AttemptReport>,
    disk: Disk<'a>,
    outages: Outages,
    absence: Option<Absence>,
    next_event: Option<Duration>,
}

/// A spell after a crash.
struct Absence {
    until: Duration,
    /// When the pool gives up on its attempts, unless it has done so.
    lease_end: Option<Duration>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(scenario: &'a Scenario, position: usize) -> Self {
        let worker = &scenario.fleet.workers[position];
        let systems = if worker.systems.is_empty() { &scenario.systems } else { &worker.systems };
        let info = WorkerInfo {
            name: worker.name.clone(),
            ledger: String::new(),
            version: String::new(),
            slots: worker.slots,
            systems: systems.clone(),
            features: worker.features.clone(),
            mandatory_features: worker.mandatory_features.clone(),
            runs_commands: true,
            nix: Some(String::new()),
            can_fetch: false,
            is_relay: false,
            superusers_only: Default::default(),
            cpu_score: worker.cpu_score.or(Some(worker.speed * CPU_SCORE_AT_SPEED_1)),
            owner: None,
            programs: Default::default(),
            resources: worker.resources.clone(),
            labels: worker.labels.clone(),
        };
        // Where calls and transfers take no time, a job that comes early gains nothing.
        let fleet = &scenario.fleet;
        let round_trip_secs =
            fleet.latency_secs.filter(|secs| *secs > 0.0).or(fleet.has_transfers().then_some(0.0));
        let poll = Poll {
            latest_attempt: None,
            earlier_processes: Vec::new(),
            worker: info,
            boot: 1,
            process: None,
            sequence: 0,
            intent: Intent::Working,
            metrics: Metrics {
                memory_total_bytes: worker.memory_bytes,
                round_trip_secs,
                ..Metrics::default()
            },
            attempts: Vec::new(),
            answers: Vec::new(),
            kept_copies: Vec::new(),
            may_resume: false,
            takes_enclosures: false,
            wait_secs: 0.0,
        };
        let outages = Outages::new(&scenario.fleet, position, scenario.runs[0].at);
        Self {
            scenario,
            worker,
            position,
            poll,
            has_news: true,
            running: Vec::new(),
            results: Vec::new(),
            disk: Disk::new(scenario),
            next_event: outages.next_crash(),
            outages,
            absence: None,
        }
    }

    pub(super) fn has_news(&self) -> bool {
        self.has_news
    }

    pub(super) fn next_event(&self) -> Option<Duration> {
        self.next_event
    }

    /// Whether it is about to finish no job, and will not be back from a crash.
    pub(super) fn is_at_rest(&self) -> bool {
        self.absence.as_ref().is_none_or(|absence| absence.until == Duration::MAX)
            && self.running.iter().all(|it| it.attempt.outcome == Outcome::OutOfMemory)
    }

    fn id(&self) -> WorkerId {
        WorkerId(self.position as i64 + 1)
    }

    /// Tells the pool its news, if it has any. Returns whether a reply is due.
    pub(super) fn call(&mut self, pool: &mut Pool, now: Timestamp) -> bool {
        if !std::mem::take(&mut self.has_news) {
            return false;
        }
        if self.absence.as_ref().is_some_and(|absence| absence.lease_end.is_some()) {
            pool.hang_up(self.id(), self.poll.boot, self.poll.sequence);
            return false;
        }
        // Leases are endless here, so a farewell stands in for the end of one.
        self.poll.intent = if self.absence.is_some() { Intent::Leaving } else { Intent::Working };
        self.poll.sequence += 1;
        self.poll.metrics.memory_free_bytes = self.free_bytes();
        self.poll.attempts.clear();
        self.poll.attempts.append(&mut self.results);
        self.poll.attempts.extend(self.running.iter().map(Running::report));
        pool.poll(&self.poll, now).expect("its name is its own, and its calls are in order");
        self.poll.answers.clear();
        true
    }

    /// Takes the pool's reply. What that sets off happens in the next [`Machine::advance`].
    pub(super) fn hear(&mut self, pool: &Pool, now: Duration) {
        if self.absence.is_some() {
            return;
        }
        let reply = pool.reply(self.id(), self.poll.sequence);
        let latency = Span::from_secs(self.scenario.fleet.latency_secs.unwrap_or(0.0)).0;
        for question in reply.questions {
            self.disk.ask(job_position(question.job), now + latency);
        }
        for assignment in reply.assignments {
            let attempt = Attempt {
                job: job_position(assignment.job),
                worker: self.position,
                start: now,
                end: now,
                done: now,
                outcome: Outcome::Succeeded,
                downloaded_bytes: 0,
            };
            let mut running = Running::new(assignment.attempt, attempt, latency);
            running.start_by = assignment.start_within.map(|span| now + latency + span.0);
            self.running.push(running);
            self.has_news = true;
        }
        for running in self.running.iter_mut().filter(|it| reply.recalls.contains(&it.id)) {
            running.start_by = running.start_by.map(|time| time.min(now + latency));
        }
        self.take_turns(now);
        self.look_ahead();
    }

    /// Does all that is due.
    pub(super) fn advance(&mut self, now: Duration, ended: &mut Ended) {
        if self.next_event.is_none_or(|next| next > now) {
            return;
        }
        // Later phases go first, so that a build which ends makes room for one which starts.
        while let Some(due) = (self.running.iter().enumerate())
            .filter(|(_, running)| running.next_event() <= now)
            .min_by_key(|(_, running)| !matches!(running.phase, Phase::Build | Phase::Upload))
        {
            self.end_phase(due.0, now, ended);
            self.take_turns(now);
            self.has_news = true;
        }
        self.disk.answer_due(now, &mut self.poll.answers);
        self.has_news |= !self.poll.answers.is_empty();
        self.follow_outages(now, ended);
        self.share_out(now);
        self.look_ahead();
    }

    /// Gives the free slots to the attempts that have arrived ahead of them, in order.
    fn take_turns(&mut self, now: Duration) {
        let (jobs, slots) = (&self.scenario.jobs, self.worker.slots);
        let cores = |it: &Running| jobs[it.attempt.job].cores();
        while let Some(index) = self.running.iter().position(|it| it.start_by.is_some()) {
            let started = self.running.iter().filter(|running| running.start_by.is_none());
            if taken_slots(slots, started.clone().map(|it| (cores(it), it.phase == Phase::Upload)))
                >= slots
            {
                return;
            }
            if started.filter(|it| it.left_at.is_none()).map(cores).sum::<u32>() >= slots {
                let mut holders = self.running.iter_mut().filter(|it| it.left_at.is_none());
                if let Some(uploading) = holders.find(|it| it.phase == Phase::Upload) {
                    uploading.left_at = Some(now);
                }
            }
            let running = &mut self.running[index];
            (running.start_by, running.attempt.start) = (None, now);
            if running.phase == Phase::Idle {
                let idle_secs = running.phase_secs(now);
                running.measured.idle_secs = Some(idle_secs);
                running.counted_from += Span::from_secs(idle_secs).0;
                running.enter(Phase::Idle, 0.0, now);
            }
        }
    }

    fn end_phase(&mut self, index: usize, now: Duration, ended: &mut Ended) {
        let fleet = &self.scenario.fleet;
        let bandwidth_bps = self.worker.bandwidth_bps.or(fleet.bandwidth_bps);
        let transfer_secs = |bytes: u64| bandwidth_bps.map_or(0.0, |rate| bytes as f64 / rate);
        let running = &mut self.running[index];
        let position = running.attempt.job;
        let job = &self.scenario.jobs[position];
        let output_bytes = job.recorded.output_bytes.unwrap_or(0);
        match running.phase {
            _ if running.start_by.is_some_and(|time| time <= now) => {
                running.attempt.outcome = Outcome::Deferred;
                self.end_attempt(index, now, ended);
            }
            Phase::Latency => {
                let lack = self.disk.lack(position);
                let (bytes, paths) = (lack.missing_bytes, lack.missing_paths);
                running.measured.prefetch = Some(Transfer { bytes, paths, ..Transfer::default() });
                running.enter(Phase::Download, transfer_secs(bytes), now);
            }
            Phase::Download => {
                let Transfer { bytes, paths, .. } = running.measured.prefetch.unwrap_or_default();
                running.attempt.downloaded_bytes = bytes;
                running.measured.prefetch =
                    fleet.has_transfers().then(|| running.transfer(bytes, paths, now));
                self.disk.keep(&job.needs, &mut self.poll.answers);
                match running.start_by {
                    Some(_) => running.enter(Phase::Idle, f64::MAX, now),
                    None => self.start_build(index, now),
                }
            }
            Phase::Idle => self.start_build(index, now),
            Phase::Build => {
                running.measured.build_secs = Some(running.phase_secs(now));
                if running.is_cut_short() {
                    running.attempt.outcome = Outcome::TimedOut;
                }
                if running.attempt.outcome != Outcome::Succeeded {
                    return self.end_attempt(index, now, ended);
                }
                (running.held_bytes, running.deadline) = (None, None);
                running.enter(Phase::Upload, transfer_secs(output_bytes), now);
                self.disk.keep(&[position], &mut self.poll.answers);
            }
            Phase::Upload => {
                running.measured.upload =
                    fleet.has_transfers().then(|| running.transfer(output_bytes, 1, now));
                self.end_attempt(index, now, ended);
            }
        }
    }

    fn start_build(&mut self, index: usize, now: Duration) {
        let job = &self.scenario.jobs[self.running[index].attempt.job];
        let (peak_bytes, mut secs) =
            (job.recorded.peak_bytes, job.recorded.secs / self.worker.speed);
        // A build that takes no time has no neighbours, or it would be killed for ever in one instant.
        let room = if secs > 0.0 { self.free_bytes() } else { self.worker.memory_bytes };
        let running = &mut self.running[index];
        if peak_bytes.zip(room).is_some_and(|(peak, room)| peak > room) {
            // All that the scheduler learns of its peak is what was not enough.
            (running.attempt.outcome, running.measured.peak_bytes) = (Outcome::OutOfMemory, room);
            secs /= 2.0;
        } else {
            (running.held_bytes, running.measured.peak_bytes) = (peak_bytes, peak_bytes);
        }
        running.deadline = job.definition.timeout.map(|timeout| now.saturating_add(timeout.0));
        running.enter(Phase::Build, secs, now);
    }

    fn end_attempt(&mut self, index: usize, now: Duration, ended: &mut Ended) {
        let running = self.running.remove(index);
        self.results.push(running.final_report());
        ended.push((
            running.id,
            Attempt { end: running.left_at.unwrap_or(now), done: now, ..running.attempt },
        ));
    }

    fn follow_outages(&mut self, now: Duration, ended: &mut Ended) {
        while let Some(until) = self.outages.take_due(now) {
            while let Some(running) = self.running.first_mut() {
                let is_waiting = running.start_by.is_some();
                running.attempt.outcome =
                    if is_waiting { Outcome::Deferred } else { Outcome::Lost };
                running.measured.peak_bytes = running.held_bytes;
                self.end_attempt(0, now, ended);
            }
            self.disk.forget_questions();
            self.poll.answers.clear();
            let lease_end = Some(now + Settings::default().lease);
            let absence = self.absence.get_or_insert(Absence { until, lease_end });
            (absence.until, self.has_news) = (absence.until.max(until), true);
        }
        if self.absence.take_if(|absence| absence.until <= now).is_some() {
            (self.poll.boot, self.has_news) = (self.poll.boot + 1, true);
        } else if let Some(absence) = &mut self.absence {
            self.has_news |= absence.lease_end.take_if(|end| *end <= now).is_some();
        }
    }

    /// Transfers in one direction share the bandwidth evenly, and builds slow each other.
    fn share_out(&mut self, now: Duration) {
        let contention = self.scenario.fleet.contention.unwrap_or(0.0);
        for (phase, slowdown) in
            [(Phase::Download, 1.0), (Phase::Build, contention), (Phase::Upload, 1.0)]
        {
            let count = self.running.iter().filter(|running| running.phase == phase).count();
            for running in self.running.iter_mut().filter(|running| running.phase == phase) {
                running.restretch(1.0 + slowdown * (count - 1) as f64, now);
            }
        }
    }

    fn look_ahead(&mut self) {
        let absence = self.absence.iter().flat_map(|it| [Some(it.until), it.lease_end]);
        let others = absence.chain([self.disk.next_answer(), self.outages.next_crash()]).flatten();
        self.next_event = self.running.iter().map(Running::next_event).chain(others).min();
    }

    fn free_bytes(&self) -> Option<u64> {
        let held = self.running.iter().filter_map(|running| running.held_bytes);
        Some(held.fold(self.worker.memory_bytes?, u64::saturating_sub))
    }
}
