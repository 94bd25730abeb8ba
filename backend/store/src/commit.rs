//! Writes the pool's changes, many rows to a statement.
//!
//! Both dialects name the columns of a `VALUES` list `column1`, `column2` and so on.

use tally_model::JobId;
use tally_model::record::{
    AttemptContext, AttemptEnd, AttemptRecord, Changes, JobDefinition, JobRecord, JobStatus,
    RunRecord, RunStatus, WorkerRecord,
};

use crate::error::Result;
use crate::statement::{Value, json, values};
use crate::transaction::{Template, Transaction};
use crate::{ServiceChanges, Store};

const PUT_WORKERS: Template = (
    "INSERT INTO workers (id, name, info, memory_total_bytes, seen_at, standing) VALUES ",
    " ON CONFLICT (id) DO UPDATE SET name = excluded.name, info = excluded.info,
        memory_total_bytes = excluded.memory_total_bytes, seen_at = excluded.seen_at,
        standing = excluded.standing",
);
const PUT_RESERVATIONS: Template = (
    "INSERT INTO reservations (id, ended, reservation) VALUES ",
    " ON CONFLICT (id) DO UPDATE SET ended = excluded.ended, reservation = excluded.reservation",
);
const STAGE_RUNS: Template = (
    "INSERT INTO runs (id, project, task, submitter, created_at, options, hidden,
        state, prioritized, expecting, retried, ended_at, counts, terms) VALUES ",
    "",
);
const ADD_JOBS: Template = (
    "INSERT INTO jobs (id, run, project, name, kind, derivation, system, needs, definition,
        state, prioritized, ready_at, ended_at, attempts, worker, released_by, progress) VALUES ",
    "",
);
const SHARE_JOBS: Template = (
    "INSERT INTO shared_jobs (run, job, project)
     SELECT column1, column2, (SELECT project FROM runs WHERE id = column1) FROM (VALUES ",
    ") AS given WHERE column1 <> (SELECT run FROM jobs WHERE id = column2) ON CONFLICT DO NOTHING",
);
/// The three steps that pass a job to another of its runs, given as (job, run).
const HAND_OVER: [Template; 3] = [
    (
        "INSERT INTO shared_jobs (run, job, project) SELECT run, id, project FROM (VALUES ",
        ") AS given CROSS JOIN jobs WHERE id = column1 AND run <> column2 ON CONFLICT DO NOTHING",
    ),
    (
        "UPDATE jobs SET run = column2, project = (SELECT project FROM runs WHERE id = column2)
         FROM (VALUES ",
        ") AS given WHERE id = column1",
    ),
    ("DELETE FROM shared_jobs WHERE (job, run) IN (SELECT * FROM (VALUES ", ") AS given)"),
];
const REPLAN_JOBS: Template = (
    "UPDATE jobs SET name = column2, kind = column3, derivation = column4, system = column5,
        needs = column6, definition = column7 FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const PIN_RUNS: Template =
    ("UPDATE runs SET revision = column2 FROM (VALUES ", ") AS given WHERE id = column1");
const UPDATE_RUNS: Template = (
    "UPDATE runs SET hidden = 0, state = column2, prioritized = column3, expecting = column4,
        retried = column5, ended_at = column6, counts = column7, terms = column8 FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const UPDATE_JOBS: Template = (
    "UPDATE jobs SET state = column2, prioritized = column3, ready_at = column4, ended_at = column5,
        attempts = column6, worker = column7, released_by = column8, progress = column9
     FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const ADD_ATTEMPTS: Template = (
    "INSERT INTO attempts (id, job, worker, number, started_at, context, peak_bytes,
        ended_at, outcome, ending) VALUES ",
    "",
);
const REBILL_ATTEMPTS: Template =
    ("UPDATE attempts SET context = column2 FROM (VALUES ", ") AS given WHERE id = column1");
const UPDATE_ATTEMPTS: Template = (
    "UPDATE attempts SET peak_bytes = COALESCE(column2, peak_bytes),
        ended_at = COALESCE(column3, ended_at), outcome = COALESCE(column4, outcome),
        ending = COALESCE(column5, ending), started_at = started_at + column6 FROM (VALUES ",
    ") AS given WHERE id = column1",
);

impl Store {
    /// Stores all of the changes durably, or none. After an error it is unknown which.
    ///
    /// The call makes the rows, and only awaiting it writes them. So one commit can be got ready
    /// while another is under way.
    pub fn commit(
        &self,
        changes: &Changes,
        service_changes: &ServiceChanges,
    ) -> impl Future<Output = Result<()>> + use<> {
        let mut transaction = Transaction::default();
        transaction.rows(PUT_WORKERS, &changes.workers, worker);
        let reservations = &changes.reservations;
        transaction.rows(PUT_RESERVATIONS, reservations, |it| values![it.id.0, it.ended, json(it)]);
        transaction.rows(STAGE_RUNS, &changes.staged_runs, staged_run);
        transaction.rows(ADD_JOBS, &changes.new_jobs, new_job);
        let shared = &changes.shared_jobs;
        transaction.rows(SHARE_JOBS, shared, |(run, job)| values![run.0, job.0]);
        for step in HAND_OVER {
            transaction.rows(step, &changes.handed_over, |(job, run)| values![job.0, run.0]);
        }
        transaction.rows(REPLAN_JOBS, &changes.replanned_jobs, |(id, new, needs)| {
            values![id.0].into_iter().chain(job_plan(new, needs))
        });
        transaction.keep_past(changes);
        transaction
            .rows(PIN_RUNS, &changes.revisions, |(run, revision)| values![run.0, &**revision]);
        transaction.rows(UPDATE_RUNS, &changes.runs, |(id, status)| {
            values![id.0].into_iter().chain(run_status(status))
        });
        transaction.rows(UPDATE_JOBS, &changes.jobs, |(id, status)| {
            values![id.0].into_iter().chain(job_status(status))
        });
        transaction.add_rights_to_results(&changes.jobs);
        let new = &changes.new_attempts;
        transaction.rows(ADD_ATTEMPTS, new, |(record, _)| attempt(record));
        transaction.add_decisions(new);
        transaction.rows(ADD_ATTEMPTS, &changes.adopted_attempts, attempt);
        let rebilled = &changes.rebilled_attempts;
        transaction.rows(REBILL_ATTEMPTS, rebilled, |(id, it)| values![id.0, context_json(it)]);
        transaction.rows(UPDATE_ATTEMPTS, &changes.peaks, |(id, bytes)| {
            values![id.0, *bytes].into_iter().chain(ending(None)).chain(values![0_i64])
        });
        transaction.rows(UPDATE_ATTEMPTS, &changes.ended_attempts, |(id, end)| {
            let idle_micros = values![end.idle().as_micros() as i64];
            values![id.0, None::<i64>].into_iter().chain(ending(Some(end))).chain(idle_micros)
        });
        transaction.roll_up(changes);
        transaction.service_changes(service_changes);
        let store = self.clone();
        async move { store.write(transaction).await }
    }
}

fn worker(worker: &WorkerRecord) -> [Value; 6] {
    let WorkerRecord { id, info, memory_total_bytes, seen_at, admin_state } = worker;
    values![id.0, &*info.name, json(info), *memory_total_bytes, *seen_at, json(admin_state)]
}

fn staged_run(run: &RunRecord) -> impl Iterator<Item = Value> + use<> {
    let RunRecord { id, project, task, submitter, created_at, options, status } = run;
    let hidden = true;
    let (task, options) = (task.as_deref(), json(options));
    let fixed = values![id.0, project.0, task, &**submitter, *created_at, options, hidden];
    fixed.into_iter().chain(run_status(status))
}

fn run_status(status: &RunStatus) -> [Value; 7] {
    let RunStatus { state, prioritized, expecting, retried, terms, ended_at, counts } = *status;
    values![state.as_str(), prioritized, expecting, retried, ended_at, json(&counts), json(&terms)]
}

fn new_job(job: &JobRecord) -> impl Iterator<Item = Value> + use<> {
    let JobRecord { id, run, project, needs, definition, status } = job;
    let fixed = values![id.0, run.0, project.0];
    fixed.into_iter().chain(job_plan(definition, needs)).chain(job_status(status))
}

fn job_plan(definition: &JobDefinition, needs: &[JobId]) -> [Value; 6] {
    let JobDefinition { name, work, requirements, .. } = definition;
    let derivation = work.derivation().map(|(path, _)| path.base_name());
    let system = requirements.system.as_deref();
    values![&**name, work.kind().as_str(), derivation, system, json(&needs), json(definition)]
}

fn job_status(status: &JobStatus) -> [Value; 8] {
    values![
        status.state.as_str(),
        status.prioritized,
        status.ready_at,
        status.ended_at,
        status.attempts,
        status.worker.map(|worker| worker.0),
        status.progress.released_by.map(|job| job.0),
        json(&*status.progress),
    ]
}

fn attempt(attempt: &AttemptRecord) -> impl Iterator<Item = Value> + use<> {
    let AttemptRecord { id, job, worker, number, started_at, context, peak_bytes, end } = attempt;
    let start =
        values![id.0, job.0, worker.0, *number, *started_at, context_json(context), *peak_bytes];
    start.into_iter().chain(ending(end.as_ref()))
}

fn context_json(context: &AttemptContext) -> Value {
    json(&AttemptContext { predicted_secs: finite(context.predicted_secs), ..context.clone() })
        .into()
}

fn ending(end: Option<&AttemptEnd>) -> [Value; 3] {
    let whole =
        end.map(|end| json(&AttemptEnd { neighbours: finite(end.neighbours), ..end.clone() }));
    values![end.map(|end| end.at), end.map(|end| end.outcome.as_str()), whole]
}

/// JSON has no infinity, and one attempt that cannot be read back would fail every later start.
fn finite(computed: f64) -> f64 {
    if computed.is_nan() { 0.0 } else { computed.clamp(f64::MIN, f64::MAX) }
}
