//! A worker's call: taking in its actual state, and giving out the desired one.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashSet;
use tally_model::record::{AdminState, Admission, Work, WorkerRecord};
use tally_model::{AttemptId, File, JobId, Outcome, Stage, Timestamp, WorkerId};
use tally_protocol::poll::{
    Assignment, AttemptReport, AttemptResult, Intent, MAX_PROGRAMS, Metrics, NewTimeout, Poll,
    PollReply, Question, Ticket,
};

use crate::fleet::{Attempt, Worker};
use crate::questions::Reports;
use crate::queue::Class;
use crate::{Pool, Refusal, Settings};

/// How stale the stored time of a worker's last call may get.
const STORE_INTERVAL: Duration = Duration::from_secs(60);

impl Pool {
    /// Takes in a worker's call, which has passed [`Poll::check`]. Repeating one changes nothing.
    pub fn poll(&mut self, poll: &Poll, now: Timestamp) -> Result<WorkerId, Refusal> {
        let id = self.identify(poll, now)?;
        self.note_process(id, poll);
        self.adopt_forgotten(id, poll, now);
        let worker = &self.fleet[id];
        // What others leave to it depends on these.
        if worker.info != poll.worker
            || worker.kept_copies != poll.kept_copies
            || worker.metrics.owner_busy != poll.metrics.owner_busy
        {
            self.fleet.reconsider_all();
        }
        let (settings, peaks) = (&self.settings, &mut self.outbox.peaks);
        let changed = self.fleet.edit(id, |worker| {
            let changed = worker.hear(poll, settings, now);
            for report in &poll.attempts {
                match worker.attempts.get_mut(&report.id) {
                    Some(attempt) => peaks
                        .extend(attempt.hear(report, settings, now).map(|peak| (report.id, peak))),
                    None if report.result.is_some() => {}
                    None => worker.strays.push((
                        report.id,
                        report.stage,
                        report.peak_bytes.unwrap_or(0),
                    )),
                }
            }
            changed
        });
        if changed {
            self.outbox.changed_workers.insert(id);
        }

        for report in &poll.attempts {
            // A result for any other attempt is late or repeated. It is acknowledged and dropped.
            if let Some(result) =
                report.result.as_ref().filter(|_| self.fleet[id].attempts.contains_key(&report.id))
            {
                self.end_attempt(report.id, result.clone(), now);
            }
        }
        // A copy of an older call may arrive at any time, and lacks what its own reply started.
        if (poll.boot, poll.sequence) > self.fleet[id].admin_state.last_grant {
            self.let_go_of_absent(id, poll, now);
        }
        if poll.intent == Intent::Leaving {
            self.lose_attempts(id, "its worker left", now);
            if self.fleet[id].admin_state.admission == Admission::Draining {
                self.change_admin_state(id, |admin_state| {
                    admin_state.admission = Admission::Paused
                });
            }
        }

        self.note_grants(id);
        self.fleet.reconsider(id);
        if !poll.answers.is_empty() {
            self.fleet.reconsider_all();
        }
        Ok(id)
    }

    /// Ends the cancelled attempts and the doubts that a call shows not to be running.
    fn let_go_of_absent(&mut self, id: WorkerId, poll: &Poll, now: Timestamp) {
        let attempts = self.fleet[id].attempts.values();
        let never_started = attempts.filter(|attempt| attempt.stopping && !attempt.reported);
        for attempt in Vec::from_iter(never_started.map(|attempt| attempt.record.id)) {
            self.end_attempt(attempt, AttemptResult::new(Outcome::Cancelled, ""), now);
        }
        let is_running = |attempt| {
            poll.attempts.iter().any(|report| report.id == attempt && report.result.is_none())
        };
        self.release_unconfirmed(id, |unconfirmed| {
            poll.intent == Intent::Leaving || !is_running(unconfirmed.attempt)
        });
    }

    /// Notes the worker's latest call, if its reply will hand out an attempt. That is worth a write
    /// to the store only if the attempt counts against some limit.
    pub(crate) fn note_grants(&mut self, id: WorkerId) {
        let worker = &self.fleet[id];
        let mut unsent = worker.attempts.values().filter(|attempt| attempt.is_unsent()).peekable();
        if unsent.peek().is_none() {
            return;
        }
        let is_limited = |attempt: &Attempt| {
            !attempt.record.context.resources.is_empty()
                || attempt.declared_bytes > 0
                || self.has_limit(attempt.project())
        };
        if worker.call > worker.stored_grant && unsent.any(is_limited) {
            self.fleet.edit(id, |worker| {
                (worker.admin_state.last_grant, worker.stored_grant) = (worker.call, worker.call)
            });
            self.outbox.changed_workers.insert(id);
        } else if worker.call > worker.admin_state.last_grant {
            self.fleet.edit(id, |worker| worker.admin_state.last_grant = worker.call);
        }
    }

    /// Notes that a worker closed the connection of a call. Its attempts keep their lease.
    pub fn hang_up(&mut self, worker: WorkerId, boot: u64, sequence: u64) {
        if self.fleet.get(worker).is_some_and(|worker| worker.call == (boot, sequence)) {
            self.fleet.edit(worker, |worker| worker.online_until = None);
            self.fleet.reconsider(worker);
        }
    }

    /// What a worker should do, given its latest call. Send it only once all before it is committed.
    pub fn reply(&self, worker: WorkerId, sequence: u64) -> PollReply {
        let Some(worker) = self.fleet.get(worker) else {
            return PollReply { sequence, ..PollReply::default() };
        };
        let attempts = worker.attempts.values();
        let unsent = attempts.clone().filter(|attempt| attempt.is_unsent());
        let timeouts = attempts.clone().filter_map(|attempt| self.new_timeout(attempt)).collect();
        let stopping = attempts.filter(|attempt| attempt.stopping).map(|attempt| attempt.record.id);
        let unanswered = worker.reports.unanswered().filter(|job| self.queue.contains(*job));
        PollReply {
            sequence,
            assignments: unsent.map(|attempt| self.assignment(attempt)).collect(),
            cancellations: stopping.chain(worker.strays.iter().map(|(id, ..)| *id)).collect(),
            timeouts,
            acknowledged: worker.acknowledged.clone(),
            questions: unanswered.map(|job| self.question(job)).collect(),
            programs: self.unreported_programs(worker),
            drain: worker.admin_state.admission == Admission::Draining
                && worker.intent == Intent::Working,
            latest_attempt: Some(AttemptId(self.last_ids.attempt)).filter(|id| id.0 > 0),
        }
    }

    fn new_timeout(&self, attempt: &Attempt) -> Option<NewTimeout> {
        let is_open = attempt.takes_timeouts && attempt.reported && !attempt.stopping;
        let timeout = is_open.then(|| self.graph[attempt.record.job].definition.timeout)?;
        (timeout != attempt.limits.timeout)
            .then_some(NewTimeout { attempt: attempt.record.id, timeout })
    }

    /// Wakes the workers that have yet to say whether they have the programs of such a job.
    pub(crate) fn ask_about_programs(&mut self, class: &Class) {
        let needs_programs =
            class.requirements.placement.as_ref().is_some_and(|it| !it.programs.is_empty());
        if needs_programs && self.queue.bucket(class).is_none() {
            self.outbox.woken.extend(self.fleet.fastest_first().map(|worker| worker.id));
        }
    }

    /// It gets no more than it remembers, or its answers would push each other out for ever.
    fn unreported_programs(&self, worker: &Worker) -> Vec<String> {
        let placements = self.queue.placements().filter(|_| worker.takes_work());
        let wanted = BTreeSet::from_iter(placements.flat_map(|placement| &placement.programs));
        let wanted = wanted.into_iter().take(MAX_PROGRAMS / 2);
        wanted.filter(|name| !worker.info.programs.contains_key(*name)).cloned().collect()
    }

    fn identify(&mut self, poll: &Poll, now: Timestamp) -> Result<WorkerId, Refusal> {
        let Some(known) = self.fleet.named(&poll.worker.name) else {
            let id = self.fleet.next_id();
            self.fleet.add(
                WorkerRecord {
                    id,
                    info: poll.worker.clone(),
                    memory_total_bytes: None,
                    seen_at: now,
                    admin_state: AdminState {
                        admission: self.first_admission(),
                        ..AdminState::default()
                    },
                },
                self.settings.abandon_after,
            );
            self.outbox.changed_workers.insert(id);
            return Ok(id);
        };
        let (id, admission) = (known.id, known.admin_state.admission);
        if known.info.ledger == poll.worker.ledger {
            if admission == Admission::Removed {
                return Err(Refusal::Removed);
            }
            self.admit_process(id, poll, now)?;
            let is_overtaken = (poll.boot, poll.sequence) < self.fleet[id].call;
            return if is_overtaken { Err(Refusal::Superseded) } else { Ok(id) };
        }
        if known.is_online() {
            let name = &poll.worker.name;
            return Err(Refusal::Conflict(format!(
                "another worker named {name:?} is online; choose a different name"
            )));
        }
        self.disinherit(id, "its worker came back without its ledger", now);
        if admission == Admission::Removed || self.settings.requires_approval {
            let first = self.first_admission();
            self.change_admin_state(id, |admin_state| {
                (admin_state.admission, admin_state.note) = (first, None)
            });
        }
        self.fleet.edit(id, Worker::forget_calls);
        Ok(id)
    }

    fn assignment(&self, attempt: &Attempt) -> Assignment {
        let job = &self.graph[attempt.record.job];
        Assignment {
            attempt: attempt.record.id,
            job: attempt.record.job,
            run: job.runs[0],
            project: Some(attempt.project()),
            name: job.definition.name().to_owned(),
            cores: job.definition.requirements.cores,
            indices: attempt.record.context.indices.clone(),
            timeout: job.definition.timeout,
            cache_epoch: None,
            work: self.assigned_work(attempt.record.job),
            ticket: job.status.ready_at.map(|ready_at| Ticket {
                job: attempt.record.job,
                ready_at,
                number: attempt.record.number,
                indices: attempt.record.context.indices.clone(),
            }),
        }
    }

    fn question(&self, job: JobId) -> Question {
        let mut seen = FxHashSet::default();
        let blobs =
            self.graph.files(job).map(File::blob).filter(|blob| seen.insert(*blob)).collect();
        let (inputs, outputs) = match &self.graph[job].definition.work {
            Work::Derivation(build) => {
                (build.inputs.clone(), build.outputs.values().cloned().collect())
            }
            _ => Default::default(),
        };
        Question { job, blobs, inputs, outputs }
    }
}

impl Worker {
    /// Takes in all of a call but its attempts. Returns whether the stored record is out of date.
    fn hear(&mut self, poll: &Poll, settings: &Settings, now: Timestamp) -> bool {
        let leaving = poll.intent == Intent::Leaving;
        let mut info = poll.worker.clone();
        info.cpu_score = info.cpu_score.filter(|score| (1e-3..1e12).contains(score));
        let outdated = self.info != info
            || self.metrics.memory_total_bytes != poll.metrics.memory_total_bytes
            || now.since(self.stored_at) >= STORE_INTERVAL
            || leaving;
        if outdated {
            self.stored_at = now;
        }
        if poll.boot != self.call.0 || self.info.ledger != info.ledger {
            // It has restarted: it has forgotten its questions, and someone may have mended it.
            (self.reports, self.bench, self.idle_free_bytes) = (Reports::default(), None, None);
        }
        self.info = info;
        self.intent = poll.intent;
        self.kept_copies.clone_from(&poll.kept_copies);
        self.call = (poll.boot, poll.sequence);
        self.seen_at = now;
        // A call waits a third of the lease at most, so after two thirds the next one is overdue.
        self.online_until = (!leaving).then(|| now + settings.lease / 3 * 2);
        self.lease_until = (!leaving).then(|| now + settings.lease);

        let cpu_percent = poll.metrics.cpu_percent.map(|percent| percent.clamp(0.0, 100.0));
        self.metrics = Metrics { cpu_percent, ..poll.metrics };
        self.idle_free_bytes = self.idle_free_bytes(poll);

        self.strays.clear();
        self.attempts.values_mut().for_each(|attempt| attempt.reported = false);
        self.acknowledged = poll
            .attempts
            .iter()
            .filter(|report| report.result.is_some())
            .map(|report| report.id)
            .collect();
        poll.answers.iter().for_each(|answer| self.reports.accept(*answer));
        outdated
    }

    fn idle_free_bytes(&self, poll: &Poll) -> Option<u64> {
        let (free, total) = (poll.metrics.memory_free_bytes?, poll.metrics.memory_total_bytes?);
        let running = poll.attempts.iter().any(|report| report.result.is_none());
        let estimate = match self.idle_free_bytes {
            _ if !running => free,
            Some(before) => before.max(free),
            // It was adopted at work, and has not been seen idle.
            None => free.saturating_add(self.load.view.reservations.reserved_bytes),
        };
        Some(estimate.min(total))
    }
}

impl Attempt {
    fn is_unsent(&self) -> bool {
        !self.reported && !self.stopping
    }

    /// Takes in a report. Returns its peak if that has risen, to be stored.
    fn hear(&mut self, report: &AttemptReport, settings: &Settings, now: Timestamp) -> Option<u64> {
        // A worker that has taken the lifting of its limit reports none.
        let is_new = (self.takes_timeouts || report.timeout.is_some())
            && std::mem::replace(&mut self.limits.timeout, report.timeout) != report.timeout;
        self.takes_timeouts = report.timeout.is_some();
        let first = is_new
            || !self.delivered
            || self.stage != report.stage
            || (self.deadline.is_none() && self.limits.timeout.is_some());
        if self.stage != report.stage {
            (self.stage, self.stage_since) = (report.stage, now);
        }
        match self.stage {
            // The worker enforces the timeout. This is for one that fails to.
            Stage::Build if first => {
                self.deadline = self.limits.timeout.map(|timeout| now + timeout.0 + settings.lease)
            }
            Stage::Prefetch | Stage::Upload if first || report.progress != self.progress => {
                self.deadline = Some(now + settings.stall_timeout);
            }
            _ => {}
        }
        (self.progress, self.reported, self.delivered) = (report.progress, true, true);
        let peak = report.peak_bytes.filter(|peak| *peak > self.record.peak_bytes)?;
        self.record.peak_bytes = peak.min(i64::MAX.unsigned_abs());
        report.result.is_none().then_some(self.record.peak_bytes)
    }
}
