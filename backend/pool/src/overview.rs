//! The queue and the workers, listed for people.

use std::cmp::Reverse;

use tally_protocol::api::{self, ActiveAttempt, QueuedJob, WorkerState};

use tally_protocol::{ProjectId, Timestamp};

use crate::Pool;
use crate::filter::Absence;
use crate::fleet::{Attempt, Worker};
use crate::queue::{BestFirst, Entry, Envelope};

impl Pool {
    /// The jobs of the visible projects: counted, and the first `limit` queued ones with their reasons.
    pub fn queue(
        &self,
        visible: impl Fn(ProjectId) -> bool,
        limit: usize,
        now: Timestamp,
    ) -> api::Queue {
        let counts = self.graph.counts(&visible);
        let buckets = self.queue.buckets().filter(|(class, _)| visible(class.project));
        let longest_waiting = BestFirst::new(
            buckets.map(|(class, tree)| (class.urgency.prioritized, tree)),
            |prioritized: &bool, envelope: &Envelope| {
                Some((*prioritized, Reverse(envelope.best.ready_at)))
            },
            |prioritized: &bool, entry: &Entry| {
                Some((*prioritized, Reverse(entry.traits.ready_at)))
            },
        );
        let jobs = longest_waiting.take(limit).map(|((prioritized, Reverse(ready_at)), id)| {
            let verdicts = self.verdicts(id, now);
            QueuedJob {
                id,
                run: self.graph[id].runs[0],
                name: self.graph[id].definition.name.clone(),
                prioritized,
                ready_at,
                total: verdicts.first().and_then(|verdict| verdict.total),
                summary: self.why_waiting(id, &verdicts, now),
            }
        });
        api::Queue { counts, jobs: jobs.collect() }
    }

    /// Every worker by id, with its attempts in the visible projects.
    pub fn workers(
        &self,
        visible: impl Fn(ProjectId) -> bool,
        _now: Timestamp,
    ) -> Vec<api::Worker> {
        let describe = |worker: &Worker| {
            let attempts = worker.attempts.values().filter(|attempt| visible(attempt.project()));
            api::Worker {
                id: worker.id,
                info: worker.info.clone(),
                state: match worker.absence() {
                    Some(Absence::Offline { .. }) => WorkerState::Offline,
                    Some(Absence::LowDisk { .. }) => WorkerState::LowDisk,
                    Some(Absence::Draining) => WorkerState::Draining,
                    Some(Absence::Benched(_)) => WorkerState::Benched,
                    None if worker.load.used_slots == 0 => WorkerState::Idle,
                    None => WorkerState::Busy,
                },
                fault: worker.bench.as_ref().map(|bench| bench.fault.clone()),
                seen_at: worker.seen_at,
                used_slots: worker.load.used_slots,
                metrics: worker.metrics,
                reserved_bytes: worker.load.view.reservations.reserved_bytes,
                kept: worker.kept,
                download_bps: worker.speeds.download_bps,
                upload_bps: worker.speeds.upload_bps,
                disk_bps: worker.speeds.disk_bps,
                attempts: attempts.map(|attempt| self.active_attempt(attempt)).collect(),
            }
        };
        self.fleet.iter().map(describe).collect()
    }

    fn active_attempt(&self, attempt: &Attempt) -> ActiveAttempt {
        let record = &attempt.record;
        ActiveAttempt {
            id: record.id,
            job: record.job,
            name: (!attempt.stopping).then(|| self.graph[record.job].definition.name.clone()),
            stage: attempt.stage,
            stage_since: attempt.stage_since,
            started_at: record.started_at,
            predicted_secs: record.context.predicted_secs,
            reserved_bytes: attempt.reserved_bytes(),
        }
    }
}
