//! Workers' calls, commands about workers, and the end of attempts.

use std::collections::BTreeMap;

use tally_model::units::Span;
use tally_model::{AttemptId, Outcome, ProjectId, Timestamp, WorkerId};
use tally_protocol::api::{WorkerAction, WorkerLabels};
use tally_protocol::poll::{AttemptResult, Intent, Poll};

use super::Pool;
use crate::fleet::{Caller, QUESTIONS_AHEAD};
use crate::refusal::Refusal;

impl Pool {
    /// Takes in a worker's call, which has passed [`Poll::check`]. Repeating one changes nothing.
    pub fn poll(&mut self, poll: &Poll, now: Timestamp) -> Result<WorkerId, Refusal> {
        let id = match self.fleet.identify(poll, &self.settings, now)? {
            Caller::Accepted(id) => id,
            Caller::Replacement(id) => {
                self.reset_worker(id, "its worker came back without its ledger", now);
                self.fleet.readmit(id, &self.settings);
                id
            }
        };
        self.fleet.note_process(id, poll);
        self.adopt_forgotten(id, poll, now);
        self.fleet.hear(id, poll, &self.settings, now);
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
            for attempt in self.fleet[id].attempt_ids(|it| it.stopping && !it.reported) {
                self.end_attempt(attempt, AttemptResult::new(Outcome::Cancelled, ""), now);
            }
            self.fleet.release_absent(id, poll);
        }
        if poll.intent == Intent::Leaving {
            self.lose_attempts(id, "its worker left", now);
            self.fleet.note_departure(id);
        }
        self.fleet.note_grants(id, &self.settings);
        Ok(id)
    }

    /// Notes that a worker closed the connection of a call. Its attempts keep their lease.
    pub fn hang_up(&mut self, worker: WorkerId, boot: u64, sequence: u64) {
        self.fleet.hang_up(worker, boot, sequence);
    }

    /// Approves, pauses, resumes, drains or removes a worker, or abandons its attempts whose fate
    /// is unknown. The note says why it takes no work.
    pub fn act_on_worker(
        &mut self,
        name: &str,
        action: WorkerAction,
        note: Option<String>,
        now: Timestamp,
    ) -> Result<WorkerId, Refusal> {
        let id = self.fleet.act_on_worker(name, action, note)?;
        if action == WorkerAction::Remove {
            self.reset_worker(id, "its worker was removed", now);
        }
        Ok(id)
    }

    /// Has a worker work only for these projects, or for all if there are none.
    pub fn limit_worker(
        &mut self,
        name: &str,
        projects: BTreeMap<ProjectId, String>,
    ) -> Result<WorkerId, Refusal> {
        self.fleet.limit_worker(name, projects)
    }

    /// Sets or takes away labels of a worker, whatever it reports.
    pub fn label_worker(&mut self, name: &str, change: WorkerLabels) -> Result<WorkerId, Refusal> {
        self.fleet.label_worker(name, change)
    }

    /// Sets how many a worker has of a resource, or goes back to what it reports.
    pub fn set_worker_resource(
        &mut self,
        name: &str,
        resource: String,
        count: Option<u32>,
    ) -> Result<WorkerId, Refusal> {
        self.fleet.set_worker_resource(name, resource, count)
    }

    /// Acts on the deadlines of workers and attempts that have passed.
    pub(super) fn expire_workers(&mut self, now: Timestamp) {
        for id in self.fleet.overdue(now) {
            if self.fleet.expire_timers(id, now) {
                let why = format!("its worker was silent for {}", Span(self.settings.lease));
                self.lose_attempts(id, &why, now);
            }
            for attempt in
                self.fleet[id].attempt_ids(|it| it.deadline.is_some_and(|time| time <= now))
            {
                if let Some(result) = self.fleet.give_up_on(id, attempt, &self.settings, now) {
                    self.end_attempt(attempt, result, now);
                }
            }
        }
    }

    /// Takes from a worker all that went with its ledger.
    fn reset_worker(&mut self, id: WorkerId, why: &str, now: Timestamp) {
        self.lose_attempts(id, why, now);
        self.fleet.reset(id);
        self.controls.reservations.edit().end(|reservation| reservation.worker == Some(id), now);
    }

    /// Ends all of a worker's attempts as lost.
    fn lose_attempts(&mut self, worker: WorkerId, why: &str, now: Timestamp) {
        for id in self.fleet[worker].attempt_ids(|_| true) {
            self.end_attempt(id, AttemptResult::new(Outcome::Lost, why), now);
        }
    }

    pub(super) fn end_attempt(&mut self, id: AttemptId, mut result: AttemptResult, now: Timestamp) {
        // A run may have joined or left its job earlier in this very step.
        self.dispatcher().follow_runs();
        let Self { settings, graph, fleet, queue, history, matcher, effects, .. } = self;
        let (mut attempt, neighbours) = fleet.remove_attempt(id, &result.measured, now);
        let end = attempt.end(&mut result, graph, neighbours, now);
        let record = &attempt.record;
        if end.unstarted && !attempt.stopping {
            matcher.note_handed_back(record.job);
        }
        history.learn_from_end(record, &end, settings);
        fleet.set_speeds(record.worker, history.speeds(record.worker));
        history.revise_package(record, graph, fleet, queue, &settings.policy);

        let kept_copy = fleet[record.worker].kept_copy_in(&result);
        if !kept_copy
            .is_some_and(|path| graph.requeue_for_kept_copy(record.job, path, &result.message))
        {
            fleet.judge_worker(record, &result, graph, now);
            if !attempt.stopping {
                let outgrew_the_farm = result.outcome == Outcome::OutOfMemory
                    && !fleet.has_larger(record.worker, graph[record.job].definition.needs());
                // A worker that does not name the commit beforehand still has it in its result.
                let source = result.produced.as_ref().and_then(|it| it.source.as_ref());
                if let Some(revision) = source.and_then(|source| source.revision.as_ref()) {
                    graph.pin_revision(graph[record.job].runs[0], revision);
                }
                let ended = attempt.as_ended(outgrew_the_farm);
                let mut ready = graph.conclude(&ended, result, settings.max_attempts, now);
                ready.truncate(QUESTIONS_AHEAD);
                let supplied = graph.supplied_by(record.job, &ready);
                fleet.edit_matching(record.worker, |state| {
                    supplied.into_iter().for_each(|job| state.reports.assume_present(job, now));
                    state.reports.suggest(ready);
                });
            }
        }
        effects.changes.charges.push(graph.charge(record, &end));
        effects.changes.ended_attempts.push((id, end));
    }
}
