//! What the service keeps beside the pool's records: runs' targets, the notifications of their
//! results, the settings made while it ran, and who did what. It is committed with the pool's
//! changes, so the two cannot disagree.

use std::collections::BTreeMap;

use tally_model::nix::StorePath;
use tally_model::{JobId, RunId, Timestamp};

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, Value, json, values};
use crate::transaction::{Template, Transaction};
use crate::{AuditRow, RefChange, Store, TaskKey, Triggered};

const ADD_TARGETS: Template = (
    "INSERT INTO targets (run, attribute, derivation, outputs, job, left_out) VALUES ",
    " ON CONFLICT DO NOTHING",
);
const DISCARD_JOBS: Template = ("DELETE FROM jobs WHERE id IN (VALUES ", ")");
const NOTE_REQUESTS: Template = (
    "UPDATE runs SET request_key = column2, request_hash = column3 FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const ADD_NOTIFICATIONS: Template =
    ("INSERT INTO notices (run, channel, failures, due_at) VALUES ", "");
const POSTPONE_NOTIFICATIONS: Template = (
    "UPDATE notices SET failures = column2, due_at = column3 FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const PUT_SETTINGS: Template = (
    "INSERT INTO settings (name, value) VALUES ",
    " ON CONFLICT (name) DO UPDATE SET value = excluded.value",
);
const DELETE_SETTINGS: Template = ("DELETE FROM settings WHERE name IN (VALUES ", ")");
const DELETE_NOTIFICATIONS: Template = ("DELETE FROM notices WHERE id IN (VALUES ", ")");

/// The service's own part of a commit.
#[derive(Clone, Debug, Default)]
pub struct ServiceChanges {
    /// Targets to add. One whose run has that attribute already is left out.
    pub targets: Vec<NewTarget>,
    /// Staged jobs that their run has turned out not to need.
    pub discarded_jobs: Vec<JobId>,
    /// Runs that a configured task has started.
    pub triggered: Vec<(RunId, Triggered)>,
    /// Runs that have been cancelled as their commit had been built before.
    pub unchanged: Vec<RunId>,
    /// Runs whose forge, if they have one, is to be told how they stand.
    pub unreported: Vec<RunId>,
    pub refs: Vec<(TaskKey, RefChange)>,
    /// Runs that were asked for with an idempotency key.
    pub requests: Vec<(RunId, RunRequest)>,
    /// Results to send, each from this time on.
    pub new_notifications: Vec<(RunId, Channel, Timestamp)>,
    /// Notifications with more failures and a later time.
    pub postponed_notifications: Vec<Notification>,
    /// The ids of notifications that are done with.
    pub finished_notifications: Vec<i64>,
    /// Settings to store, or to forget where they have no value.
    pub settings: BTreeMap<String, Option<String>>,
    /// The names of workers whose credentials end.
    pub removed_workers: Vec<String>,
    /// Entries for the audit log.
    pub audit: Vec<AuditRow>,
}

impl ServiceChanges {
    /// Whether there is nothing to store.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
            && self.discarded_jobs.is_empty()
            && self.triggered.is_empty()
            && self.unchanged.is_empty()
            && self.unreported.is_empty()
            && self.refs.is_empty()
            && self.requests.is_empty()
            && self.new_notifications.is_empty()
            && self.postponed_notifications.is_empty()
            && self.finished_notifications.is_empty()
            && self.settings.is_empty()
            && self.removed_workers.is_empty()
            && self.audit.is_empty()
    }
}

/// A request with an idempotency key.
#[derive(Clone, Copy, Debug)]
pub struct RunRequest {
    /// The hash of that key, and of whose it is.
    pub key: tally_model::Digest,
    /// The hash of what it asks for.
    pub hash: tally_model::Digest,
}

/// Something that a run is to build.
#[derive(Clone, Debug)]
pub struct NewTarget {
    pub run: RunId,
    pub attribute: String,
    /// Its `.drv` file, if it could be evaluated.
    pub derivation: Option<StorePath>,
    pub outputs: BTreeMap<String, StorePath>,
    /// Its job, unless it needs none.
    pub job: Option<JobId>,
    /// Why it is only listed.
    pub left_out: Option<String>,
}

/// Where a run's result is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    /// The webhook for every run.
    Webhook,
    /// The program for every run.
    Program,
    /// The webhook of the run's task.
    TaskWebhook,
    /// The program of the run's task.
    TaskProgram,
}

impl Channel {
    pub const ALL: [Self; 4] = [Self::Webhook, Self::Program, Self::TaskWebhook, Self::TaskProgram];

    /// Its name, as stored and as shown.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Webhook => "webhook",
            Self::Program => "program",
            Self::TaskWebhook => "task's webhook",
            Self::TaskProgram => "task's program",
        }
    }
}

/// A run's result that has yet to be sent on some channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notification {
    /// A run that ends again after a retry gets another notification.
    pub id: i64,
    pub run: RunId,
    /// How often sending it has failed.
    pub failures: u32,
    /// When to try next.
    pub due_at: Timestamp,
}

impl Transaction {
    pub(crate) fn service_changes(&mut self, changes: &ServiceChanges) {
        self.audit(&changes.audit);
        self.settings(&changes.settings);
        self.revoke_credentials(&changes.removed_workers);
        self.rows(ADD_TARGETS, &changes.targets, new_target);
        self.rows(DISCARD_JOBS, &changes.discarded_jobs, |job| values![job.0]);
        self.task_runs(changes);
        self.mark_unreported(&changes.unreported);
        self.change_refs(&changes.refs);
        self.rows(NOTE_REQUESTS, &changes.requests, |(run, request)| {
            values![run.0, request.key.to_string(), request.hash.to_string()]
        });
        self.rows(ADD_NOTIFICATIONS, &changes.new_notifications, |(run, channel, due_at)| {
            values![run.0, channel.as_str(), 0_u32, *due_at]
        });
        self.rows(POSTPONE_NOTIFICATIONS, &changes.postponed_notifications, |notification| {
            values![notification.id, notification.failures, notification.due_at]
        });
        self.rows(DELETE_NOTIFICATIONS, &changes.finished_notifications, |id| values![*id]);
    }

    fn settings(&mut self, settings: &BTreeMap<String, Option<String>>) {
        let (set, unset): (Vec<_>, Vec<_>) =
            settings.clone().into_iter().partition(|(_, value)| value.is_some());
        self.rows(PUT_SETTINGS, &set, |(key, value)| values![&**key, value.as_deref()]);
        self.rows(DELETE_SETTINGS, &unset, |(key, _)| values![&**key]);
    }
}

impl Store {
    /// The settings that are stored, by key.
    pub async fn settings(&self) -> Result<BTreeMap<String, String>> {
        let statement = Statement::new("SELECT name, value FROM settings");
        let rows = self.all(statement, |row| Ok((row.next()?, row.next()?))).await?;
        Ok(rows.into_iter().collect())
    }

    /// The given attributes that are among a run's targets.
    pub async fn known_targets(&self, run: RunId, attributes: &[&str]) -> Result<Vec<String>> {
        let sql = "SELECT attribute FROM targets WHERE run = ? AND attribute IN ";
        let start = || Statement::with(sql, values![run.0]);
        self.all_in(start, attributes, |attribute| attribute, Columns::next).await
    }

    /// A channel's notifications that are due soonest.
    pub async fn notifications(&self, channel: Channel, limit: u32) -> Result<Vec<Notification>> {
        let sql = "SELECT id, run, failures, due_at FROM notices
            WHERE channel = ? ORDER BY due_at, id LIMIT ?";
        self.all(Statement::with(sql, values![channel.as_str(), limit]), notification).await
    }
}

fn new_target(target: &NewTarget) -> [Value; 6] {
    let NewTarget { run, attribute, derivation, outputs, job, left_out } = target;
    let job = job.map(|job| job.0);
    values![run.0, &**attribute, json(derivation), json(outputs), job, left_out.as_deref()]
}

fn notification(row: &mut Columns) -> Result<Notification> {
    Ok(Notification {
        id: row.next()?,
        run: RunId(row.next()?),
        failures: row.count()?,
        due_at: row.time()?,
    })
}
