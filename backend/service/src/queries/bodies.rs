//! The store's rows as the API's bodies.

use tally_protocol::api::{
    ActivityPoint, Attempt, Job, JobDetail, PastAttempt, Possible, Run, Start, Timeline,
    TimelineAttempt, Usage, UsageReport, UsageRow, WorkerHistory,
};
use tally_protocol::nix::Target;
use tally_store::{
    ActivityRow, AttemptRow, JobDetailRow, JobRow, RunRow, SpanRow, StartRow, TargetRow,
    TimelineRows, UsageRows, WorkerHistoryRows,
};

/// A body with the fields that it takes from a row as they are, and after the `;` the others.
macro_rules! body {
    ($row:ident => $body:ident { $($field:ident),* $(; $($others:tt)*)? }) => {
        $body { $($field: $row.$field,)* $($($others)*)? }
    };
}

pub(crate) fn run(row: RunRow) -> Run {
    body!(row => Run {
        id, project, task, submitter, state, prioritized, created_at, ended_at, counts, revision,
        origin, pinned, unchanged;
        priority: row.terms.priority, cohort: row.terms.cohort,
        expected_end: None, expected_range: None, unknown_end: None,
        can_retry: row.counts.failed + row.counts.cancelled > row.errors
    })
}

pub(super) fn job(row: JobRow) -> Job {
    body!(row => Job {
        id, run, project, name, kind, state, prioritized, worker, attempts, ready_at, started_at,
        ended_at, message, went_on;
        possible: Possible { retry: row.can_retry, ..Possible::default() }
    })
}

pub(super) fn job_detail(row: JobDetailRow) -> JobDetail {
    let (job, history) = (job(row.job), all(row.history, attempt));
    body!(row => JobDetail { definition, needs, runs, outputs, produced; job, history })
}

fn attempt(row: AttemptRow) -> Attempt {
    body!(row => Attempt {
        id, number, worker, cpu_score, started_at, start_within, predicted_secs, predicted_bytes, end
    })
}

pub(super) fn start(row: StartRow) -> Start {
    body!(row => Start { id, job, number, name, kind, derivation, worker })
}

pub(crate) fn target(row: TargetRow) -> Target {
    body!(row => Target { attribute, derivation, outputs, job, state, left_out, message })
}

pub(super) fn activity(row: ActivityRow) -> ActivityPoint {
    body!(row => ActivityPoint {
        start, succeeded, failed, started, mean_wait_secs, longest_wait_secs
    })
}

pub(super) fn usage(rows: UsageRows) -> UsageReport {
    body!(rows => UsageReport { from, to, other_attempts; rows: all(rows.rows, usage_row) })
}

fn usage_row(row: tally_store::UsageRow) -> UsageRow {
    let usage = body!(row => Usage { attempts, outcomes, slot_secs, cpu_secs, memory_byte_secs });
    body!(row => UsageRow { project, worker, task; usage })
}

pub(super) fn worker_history(rows: WorkerHistoryRows) -> WorkerHistory {
    let past = |(job, name, row)| PastAttempt { job, name, attempt: attempt(row) };
    body!(rows => WorkerHistory { other_attempts, next; attempts: all(rows.attempts, past) })
}

pub(super) fn timeline(rows: TimelineRows) -> Timeline {
    let attempts = all(rows.attempts, span);
    body!(rows => Timeline { is_sample, workers; attempts, ..Timeline::default() })
}

fn span(row: SpanRow) -> TimelineAttempt {
    body!(row => TimelineAttempt { job, worker, started_at, end })
}

pub(super) fn all<Row, T>(rows: Vec<Row>, body: impl Fn(Row) -> T) -> Vec<T> {
    rows.into_iter().map(body).collect()
}

#[cfg(test)]
mod tests {
    use tally_protocol::api::ActivitySpan;

    #[test]
    fn the_store_keeps_the_step_of_every_span() {
        for span in ActivitySpan::ALL {
            assert!(tally_store::ACTIVITY_STEPS.contains(&span.step()), "{span}");
        }
    }
}
