//! What a database would hold.

use std::collections::{BTreeMap, BTreeSet};

use tally_model::explain::Decision;
use tally_model::record::{
    AttemptRecord, Changes, Charge, JobRecord, LastIds, ReservationRecord, RunRecord, Saved,
    WorkerRecord,
};
use tally_model::{AttemptId, JobId, ProjectId, ReservationId, RunId, RunState, WorkerId};

#[derive(Clone, Default)]
pub(crate) struct Store {
    pub(crate) workers: BTreeMap<WorkerId, WorkerRecord>,
    pub(crate) runs: BTreeMap<RunId, RunRecord>,
    pub(crate) jobs: BTreeMap<JobId, JobRecord>,
    reservations: BTreeMap<ReservationId, ReservationRecord>,
    shared: BTreeSet<(RunId, JobId)>,
    pub(crate) attempts: BTreeMap<AttemptId, AttemptRecord>,
    pub(crate) decisions: BTreeMap<AttemptId, Decision>,
    /// The project that each attempt has counted for all along, unless it has passed to another.
    pub(crate) started_for: BTreeMap<AttemptId, Option<ProjectId>>,
    pub(crate) charges: Vec<Charge>,
    pub(crate) checkpoint: Option<String>,
}

impl Store {
    pub(super) fn commit(&mut self, changes: Changes) {
        self.workers.extend(changes.workers.into_iter().map(|worker| (worker.id, worker)));
        self.runs.extend(changes.staged_runs.into_iter().map(|run| (run.id, run)));
        self.jobs.extend(changes.new_jobs.into_iter().map(|job| (job.id, job)));
        self.reservations.extend(changes.reservations.into_iter().map(|it| (it.id, it)));
        self.shared.extend(changes.shared_jobs);
        for (id, run) in changes.handed_over {
            let job = self.jobs.get_mut(&id).unwrap();
            self.shared.insert((std::mem::replace(&mut job.run, run), id));
            job.project = self.runs[&run].project;
        }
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
        let (new, decisions): (Vec<_>, Vec<_>) = changes.new_attempts.into_iter().unzip();
        self.decisions.extend(new.iter().map(|attempt| attempt.id).zip(decisions));
        for attempt in new.into_iter().chain(changes.adopted_attempts) {
            assert!(self.workers.contains_key(&attempt.worker));
            self.started_for.insert(attempt.id, Some(attempt.context.project));
            assert!(
                self.attempts.insert(attempt.id, attempt).is_none(),
                "an attempt's id was used twice"
            );
        }
        for (id, context) in changes.rebilled_attempts {
            self.attempts.get_mut(&id).unwrap().context = context;
            self.started_for.insert(id, None);
        }
        self.charges.extend(changes.charges);
        for (id, peak_bytes) in changes.peaks {
            self.attempts.get_mut(&id).unwrap().peak_bytes = peak_bytes;
        }
        for (id, end) in changes.ended_attempts {
            let attempt = self.attempts.get_mut(&id).unwrap();
            attempt.started_at = attempt.started_at + end.idle();
            assert!(attempt.end.replace(end).is_none(), "an attempt ended twice");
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
                attempt: self.attempts.keys().next_back().map_or(0, |id| id.0),
                reservation: self.reservations.len() as i64,
            },
        }
    }
}
