//! What a database would hold.

use std::collections::{BTreeMap, BTreeSet};

use tally_protocol::explain::Decision;
use tally_protocol::record::{
    AttemptRecord, Changes, JobRecord, LastIds, ReservationRecord, RunRecord, Saved, WorkerRecord,
};
use tally_protocol::{AttemptId, JobId, ReservationId, RunId, RunState, WorkerId};

#[derive(Default)]
pub(crate) struct Store {
    pub(crate) workers: BTreeMap<WorkerId, WorkerRecord>,
    pub(crate) runs: BTreeMap<RunId, RunRecord>,
    pub(crate) jobs: BTreeMap<JobId, JobRecord>,
    reservations: BTreeMap<ReservationId, ReservationRecord>,
    shared: BTreeSet<(RunId, JobId)>,
    pub(crate) attempts: BTreeMap<AttemptId, AttemptRecord>,
    pub(crate) decisions: BTreeMap<AttemptId, Decision>,
    pub(crate) lessons: Option<String>,
}

impl Store {
    pub(super) fn commit(&mut self, changes: Changes) {
        self.workers.extend(changes.workers.into_iter().map(|worker| (worker.id, worker)));
        self.runs.extend(changes.staged_runs.into_iter().map(|run| (run.id, run)));
        self.jobs.extend(changes.new_jobs.into_iter().map(|job| (job.id, job)));
        self.reservations.extend(changes.reservations.into_iter().map(|it| (it.id, it)));
        self.shared.extend(changes.shared_jobs);
        for (id, definition, needs) in changes.replanned_jobs {
            let job = self.jobs.get_mut(&id).unwrap();
            (job.definition, job.needs) = (definition, needs);
        }
        for (id, status) in changes.runs {
            self.runs.get_mut(&id).unwrap().status = status;
        }
        for (id, status) in changes.jobs {
            self.jobs.get_mut(&id).unwrap().status = status;
        }
        for (attempt, decision) in changes.new_attempts {
            assert!(self.workers.contains_key(&attempt.worker));
            self.decisions.insert(attempt.id, decision);
            assert!(
                self.attempts.insert(attempt.id, attempt).is_none(),
                "an attempt's id was used twice"
            );
        }
        for (id, peak_bytes) in changes.peaks {
            self.attempts.get_mut(&id).unwrap().peak_bytes = peak_bytes;
        }
        for (id, end) in changes.ended_attempts {
            assert!(
                self.attempts.get_mut(&id).unwrap().end.replace(end).is_none(),
                "an attempt ended twice"
            );
        }
    }

    pub(super) fn run_with_jobs(&self, run: RunId) -> (RunRecord, Vec<JobRecord>) {
        (
            self.runs[&run].clone(),
            self.jobs
                .values()
                .filter(|job| job.run == run || self.shared.contains(&(run, job.id)))
                .cloned()
                .collect(),
        )
    }

    pub(crate) fn open_attempts(&self) -> impl Iterator<Item = &AttemptRecord> {
        self.attempts.values().filter(|attempt| attempt.end.is_none())
    }

    pub(super) fn saved(&self) -> Saved {
        let running = self.runs.values().filter(|run| run.status.state == RunState::Running);
        Saved {
            workers: self.workers.values().cloned().collect(),
            reservations: self.reservations.values().filter(|it| !it.ended).cloned().collect(),
            runs: running.cloned().collect(),
            attempts: self.open_attempts().cloned().collect(),
            last_ids: LastIds {
                run: self.runs.len() as i64,
                job: self.jobs.len() as i64,
                attempt: self.attempts.len() as i64,
                reservation: self.reservations.len() as i64,
            },
        }
    }
}
