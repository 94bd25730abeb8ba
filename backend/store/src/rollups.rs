//! Adds a commit's attempts to the sums over time, with one upsert.

use std::collections::BTreeMap;
use std::time::Duration;

use tally_model::record::{Changes, Charge};
use tally_model::{Outcome, Timestamp};

use crate::statement::{Value, values};
use crate::transaction::{Template, Transaction};

const DAY: Duration = Duration::from_hours(24);
/// The steps shorter than a day over which each project's sums are kept, longest first.
pub const ACTIVITY_STEPS: [Duration; 3] =
    [Duration::from_hours(2), Duration::from_mins(15), Duration::from_mins(1)];

/// What a sum is kept for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grouping {
    Project,
    Worker,
    Task,
}

impl Grouping {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::Worker => "worker",
            Self::Task => "task",
        }
    }
}

const ADD: Template = (
    "INSERT INTO rollups AS kept (per, step_secs, start, project, worker, task,
        started, wait_secs, longest_wait_secs, failed_jobs, slot_secs, cpu_secs, memory_byte_secs,
        succeeded, failed, timed_out, out_of_memory, lost, stalled, worker_fault, cancelled, deferred)
     VALUES ",
    " ON CONFLICT (per, step_secs, start, project, worker, task) DO UPDATE SET
        longest_wait_secs = CASE WHEN kept.longest_wait_secs > excluded.longest_wait_secs
            THEN kept.longest_wait_secs ELSE excluded.longest_wait_secs END,
        started = kept.started + excluded.started,
        wait_secs = kept.wait_secs + excluded.wait_secs,
        failed_jobs = kept.failed_jobs + excluded.failed_jobs,
        slot_secs = kept.slot_secs + excluded.slot_secs,
        cpu_secs = kept.cpu_secs + excluded.cpu_secs,
        memory_byte_secs = kept.memory_byte_secs + excluded.memory_byte_secs,
        succeeded = kept.succeeded + excluded.succeeded,
        failed = kept.failed + excluded.failed,
        timed_out = kept.timed_out + excluded.timed_out,
        out_of_memory = kept.out_of_memory + excluded.out_of_memory,
        lost = kept.lost + excluded.lost,
        stalled = kept.stalled + excluded.stalled,
        worker_fault = kept.worker_fault + excluded.worker_fault,
        cancelled = kept.cancelled + excluded.cancelled,
        deferred = kept.deferred + excluded.deferred",
);

/// The lengths of the steps that are kept, longest first, each a multiple of the next. A commit
/// touches many workers, so they get only one row each.
pub(crate) fn steps(per: Grouping) -> &'static [Duration] {
    match per {
        Grouping::Project => {
            const { &[DAY, ACTIVITY_STEPS[0], ACTIVITY_STEPS[1], ACTIVITY_STEPS[2]] }
        }
        Grouping::Worker | Grouping::Task => &[DAY],
    }
}

/// Before this, only sums over whole days are kept.
pub(crate) fn fine_since(now: Timestamp) -> Timestamp {
    round_down(now - 31 * DAY, DAY)
}

/// The start of the step that a time lies in.
pub(crate) fn round_down(time: Timestamp, step: Duration) -> Timestamp {
    time - Duration::from_micros(time.micros().rem_euclid(step.as_micros() as i64).unsigned_abs())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    per: Grouping,
    step: Duration,
    start: Timestamp,
    project: i64,
    worker: i64,
    task: &'a str,
}

#[derive(Default)]
struct Sums {
    started: u64,
    wait_secs: f64,
    longest_wait_secs: f64,
    failed_jobs: u64,
    slot_secs: f64,
    cpu_secs: f64,
    memory_byte_secs: f64,
    outcomes: [u64; Outcome::ALL.len()],
}

impl Sums {
    fn start(&mut self, wait_secs: f64) {
        self.started += 1;
        self.wait_secs += wait_secs;
        self.longest_wait_secs = self.longest_wait_secs.max(wait_secs);
    }

    fn charge(&mut self, charge: &Charge) {
        self.failed_jobs += u64::from(charge.failed_job);
        self.slot_secs += charge.slot_secs;
        self.cpu_secs += charge.cpu_secs;
        self.memory_byte_secs += charge.memory_byte_secs;
        self.outcomes[charge.outcome as usize] += 1;
    }
}

impl Transaction {
    pub(crate) fn roll_up(&mut self, changes: &Changes) {
        self.rows(ADD, &Vec::from_iter(sums(changes)), row);
    }
}

fn sums(changes: &Changes) -> BTreeMap<Key<'_>, Sums> {
    let mut sums = BTreeMap::<_, Sums>::new();
    for (attempt, _) in &changes.new_attempts {
        for key in keys(Grouping::Project, attempt.started_at, attempt.context.project.0) {
            sums.entry(key).or_default().start(attempt.context.waited_secs);
        }
    }
    for charge in &changes.charges {
        let per = |per| keys(per, charge.at, charge.project.0);
        let of_worker = per(Grouping::Worker).map(|key| Key { worker: charge.worker.0, ..key });
        let of_task = per(Grouping::Task)
            .filter_map(|key| Some(Key { task: charge.task.as_deref()?, ..key }));
        for key in per(Grouping::Project).chain(of_worker).chain(of_task) {
            sums.entry(key).or_default().charge(charge);
        }
    }
    sums
}

fn keys<'a>(per: Grouping, at: Timestamp, project: i64) -> impl Iterator<Item = Key<'a>> {
    let key =
        move |&step| Key { per, step, start: round_down(at, step), project, worker: 0, task: "" };
    steps(per).iter().map(key)
}

fn row((key, sums): &(Key, Sums)) -> Vec<Value> {
    let Key { per, step, start, project, worker, task } = *key;
    let mut row = Vec::from(values![per.as_str(), step.as_secs(), start, project, worker, task]);
    row.extend(values![sums.started, sums.wait_secs, sums.longest_wait_secs, sums.failed_jobs]);
    row.extend(values![sums.slot_secs, sums.cpu_secs, sums.memory_byte_secs]);
    row.extend(sums.outcomes.map(Value::from));
    row
}
