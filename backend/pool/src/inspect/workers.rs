//! The workers and their attempts, as the API shows them.

use tally_model::record::JobDefinition;
use tally_model::worker::WorkerInfo;
use tally_model::{AttemptId, JobId, ProjectId, RunId};
use tally_protocol::api::{self, ActiveAttempt, UnconfirmedAttempt, WorkerState};
use tally_protocol::poll::Intent;

use super::Inspector;
use crate::fleet::{Attempt, Unavailability, Worker};

impl Inspector<'_> {
    pub(crate) fn workers(&self, visible: impl Fn(ProjectId) -> bool) -> Vec<api::Worker> {
        let describe = |worker: &Worker| {
            let sees = |job| self.graph.visible_run(job, &visible).is_some();
            let (attempts, others): (Vec<_>, Vec<_>) = worker
                .attempts
                .values()
                .partition(|attempt| visible(attempt.project()) || sees(attempt.record.job));
            let admin_state = &worker.admin_state;
            let projects = admin_state.projects.iter().filter(|(id, _)| visible(**id));
            let unconfirmed =
                admin_state.unconfirmed.iter().map(|unconfirmed| UnconfirmedAttempt {
                    job: visible(unconfirmed.project).then_some(unconfirmed.job),
                    since: unconfirmed.since,
                });
            api::Worker {
                id: worker.id,
                info: WorkerInfo { labels: worker.labels.clone(), ..worker.info.clone() },
                state: match worker.unavailability() {
                    Some(Unavailability::Offline { .. }) => WorkerState::Offline,
                    Some(Unavailability::LowDisk { .. }) => WorkerState::LowDisk,
                    Some(Unavailability::Unapproved) => WorkerState::Unapproved,
                    Some(Unavailability::Paused(_)) => WorkerState::Paused,
                    Some(Unavailability::Draining) => WorkerState::Draining,
                    Some(Unavailability::Benched(_)) => WorkerState::Benched,
                    None if worker.load.used_slots == 0 => WorkerState::Idle,
                    None => WorkerState::Busy,
                },
                admission: admin_state.admission,
                is_leaving: worker.is_online()
                    && worker.intent != Intent::Working
                    && !worker.may_resume,
                note: admin_state.note.clone(),
                projects: (!admin_state.projects.is_empty())
                    .then(|| projects.map(|(_, name)| name.clone()).collect()),
                unconfirmed: unconfirmed.collect(),
                fault: worker.bench.as_ref().map(|bench| bench.fault_for(&visible)),
                seen_at: worker.seen_at,
                used_slots: worker.load.used_slots.min(worker.info.slots),
                metrics: worker.metrics,
                reserved_bytes: worker.load.view.reservations.reserved_bytes,
                kept: worker.matching.kept.map(|kept| api::Kept {
                    job: sees(kept.job).then_some(kept.job),
                    bytes: kept.need.bytes,
                    cores: kept.need.cores,
                    starts_at: kept.starts_at,
                }),
                download_bps: worker.speeds.download_bps,
                upload_bps: worker.speeds.upload_bps,
                disk_bps: worker.speeds.disk_bps,
                attempts: attempts
                    .into_iter()
                    .map(|attempt| self.active_attempt(attempt))
                    .collect(),
                other_attempts: others.len() as u32,
            }
        };
        self.fleet.iter().map(describe).collect()
    }

    pub(crate) fn attempt_of(&self, job: JobId) -> Option<ActiveAttempt> {
        let worker = &self.fleet[self.graph.get(job)?.running_on()?];
        worker
            .attempts
            .values()
            .rfind(|attempt| attempt.record.job == job)
            .map(|it| self.active_attempt(it))
    }

    fn active_attempt(&self, attempt: &Attempt) -> ActiveAttempt {
        let record = &attempt.record;
        ActiveAttempt {
            id: record.id,
            job: record.job,
            name: (!attempt.stopping).then(|| self.graph[record.job].definition.name().to_owned()),
            stage: attempt.stage,
            waiting: attempt.waiting,
            stage_since: attempt.stage_since,
            started_at: record.started_at,
            predicted_secs: record.context.predicted_secs,
            reserved_bytes: attempt.reserved_bytes(),
        }
    }

    pub(crate) fn work_of(
        &self,
        attempt: AttemptId,
        ledger: &str,
    ) -> Option<(RunId, JobDefinition)> {
        let worker = self.fleet.worker_of(attempt).filter(|worker| worker.info.ledger == ledger)?;
        let attempt = worker.attempts.get(&attempt).filter(|attempt| !attempt.stopping)?;
        let job = &self.graph[attempt.record.job];
        Some((job.runs[0], job.definition.whole()))
    }
}
