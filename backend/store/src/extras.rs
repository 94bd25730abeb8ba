//! What the service keeps beside the pool's records: runs' targets, the notices of their results,
//! the settings made while it ran, and who did what. It is committed with the pool's changes, so
//! the two cannot disagree.

use std::collections::BTreeMap;

use tally_model::nix::StorePath;
use tally_model::{JobId, JobState, RunId, Timestamp};
use tally_protocol::api::{AuditEvent, Page, Paging};
use tally_protocol::nix::Target;

use crate::columns::Columns;
use crate::commit::Template;
use crate::error::Result;
use crate::statement::{Statement, Value, json, values};
use crate::writer::Transaction;
use crate::{Store, page};

const ADD_TARGETS: Template = (
    "INSERT INTO targets (run, attribute, derivation, outputs, job, left_out) VALUES ",
    " ON CONFLICT DO NOTHING",
);
const NOTE_REQUESTS: Template = (
    "UPDATE runs SET request_key = column2, request_hash = column3 FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const MARK_TRIGGERED: Template =
    ("UPDATE runs SET triggered = 1 FROM (VALUES ", ") AS given WHERE id = column1");
const ADD_NOTICES: Template = ("INSERT INTO notices (run, channel, failures, due_at) VALUES ", "");
const POSTPONE_NOTICES: Template = (
    "UPDATE notices SET failures = column2, due_at = column3 FROM (VALUES ",
    ") AS given WHERE id = column1",
);
const PUT_SETTINGS: Template = (
    "INSERT INTO settings (name, value) VALUES ",
    " ON CONFLICT (name) DO UPDATE SET value = excluded.value",
);
const DELETE_SETTINGS: Template = ("DELETE FROM settings WHERE name IN (VALUES ", ")");
const DELETE_NOTICES: Template = ("DELETE FROM notices WHERE id IN (VALUES ", ")");

/// The service's own part of a commit.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// Targets to add. One whose run has that attribute already is left out.
    pub targets: Vec<NewTarget>,
    /// Runs that a configured task has started.
    pub triggered: Vec<RunId>,
    /// Runs that were asked for with an idempotency key.
    pub requests: Vec<(RunId, RunRequest)>,
    /// Results to tell, each from this time on.
    pub new_notices: Vec<(RunId, Channel, Timestamp)>,
    /// Notices with more failures and a later time.
    pub postponed_notices: Vec<Notice>,
    /// The ids of notices that are done with.
    pub finished_notices: Vec<i64>,
    /// Settings to store, or to forget where they have no value.
    pub settings: BTreeMap<String, Option<String>>,
    /// The names of workers whose credentials end.
    pub removed_workers: Vec<String>,
    /// Entries for the audit log.
    pub audit: Vec<AuditEvent>,
}

impl Extras {
    /// Whether there is nothing to store.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
            && self.triggered.is_empty()
            && self.requests.is_empty()
            && self.new_notices.is_empty()
            && self.postponed_notices.is_empty()
            && self.finished_notices.is_empty()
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
    /// The run.
    pub run: RunId,
    /// Its attribute path.
    pub attribute: String,
    /// Its `.drv` file, if it could be evaluated.
    pub derivation: Option<StorePath>,
    /// Its outputs by name.
    pub outputs: BTreeMap<String, StorePath>,
    /// Its job, unless it needs none.
    pub job: Option<JobId>,
    /// Why it is only listed.
    pub left_out: Option<String>,
}

/// A way in which results are told.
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
    /// Every channel.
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

/// A result that has yet to be told on some channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notice {
    /// Its id. A run that ends again after a retry gets another notice.
    pub id: i64,
    /// The run.
    pub run: RunId,
    /// How often telling it has failed.
    pub failures: u32,
    /// When to try next.
    pub due_at: Timestamp,
}

impl Transaction<'_> {
    pub(crate) async fn extras(&mut self, extras: &Extras) -> Result<()> {
        self.audit(&extras.audit).await?;
        self.settings(&extras.settings).await?;
        self.revoke_credentials(&extras.removed_workers).await?;
        self.rows(ADD_TARGETS, &extras.targets, new_target).await?;
        self.rows(MARK_TRIGGERED, &extras.triggered, |run| values![run.0]).await?;
        let noted = self.rows(NOTE_REQUESTS, &extras.requests, |(run, request)| {
            values![run.0, request.key.to_string(), request.hash.to_string()]
        });
        noted.await?;
        let new = self.rows(ADD_NOTICES, &extras.new_notices, |(run, channel, due_at)| {
            values![run.0, channel.as_str(), 0_u32, *due_at]
        });
        new.await?;
        let postponed = self.rows(POSTPONE_NOTICES, &extras.postponed_notices, |notice| {
            values![notice.id, notice.failures, notice.due_at]
        });
        postponed.await?;
        self.rows(DELETE_NOTICES, &extras.finished_notices, |id| values![*id]).await
    }

    async fn settings(&mut self, settings: &BTreeMap<String, Option<String>>) -> Result<()> {
        let (set, unset): (Vec<_>, Vec<_>) =
            settings.clone().into_iter().partition(|(_, value)| value.is_some());
        self.rows(PUT_SETTINGS, &set, |(key, value)| values![&**key, value.as_deref()]).await?;
        self.rows(DELETE_SETTINGS, &unset, |(key, _)| values![&**key]).await
    }
}

impl Store {
    /// The settings that are stored, by key.
    pub async fn settings(&self) -> Result<BTreeMap<String, String>> {
        let statement = Statement::new("SELECT name, value FROM settings");
        let rows = self.all(statement, |row| Ok((row.next()?, row.next()?))).await?;
        Ok(rows.into_iter().collect())
    }

    /// A run's targets, in the order in which they came.
    pub async fn targets(&self, run: RunId, paging: Paging) -> Result<Page<Target>> {
        let sql = "SELECT id, attribute, derivation, outputs, job,
                COALESCE((SELECT state FROM jobs WHERE jobs.id = job), ?), left_out
            FROM targets WHERE run = ? AND id > ? ORDER BY id LIMIT ?";
        let (jobless, after) = (JobState::Succeeded.as_str(), paging.after.unwrap_or(0));
        let statement = Statement::with(sql, values![jobless, run.0, after, paging.limit() + 1]);
        let Page { items, next } = page(self.all(statement, target).await?, paging, |(id, _)| *id);
        Ok(Page { items: items.into_iter().map(|(_, target)| target).collect(), next })
    }

    /// Those of the attributes that are among a run's targets.
    pub async fn known_targets(&self, run: RunId, attributes: &[&str]) -> Result<Vec<String>> {
        let sql = "SELECT attribute FROM targets WHERE run = ? AND attribute IN ";
        let start = || Statement::with(sql, values![run.0]);
        self.all_in(start, attributes, |attribute| attribute, Columns::next).await
    }

    /// A channel's notices that are due soonest.
    pub async fn notices(&self, channel: Channel, limit: u32) -> Result<Vec<Notice>> {
        let sql = "SELECT id, run, failures, due_at FROM notices
            WHERE channel = ? ORDER BY due_at, id LIMIT ?";
        self.all(Statement::with(sql, values![channel.as_str(), limit]), notice).await
    }
}

fn new_target(target: &NewTarget) -> [Value; 6] {
    let NewTarget { run, attribute, derivation, outputs, job, left_out } = target;
    let job = job.map(|job| job.0);
    values![run.0, &**attribute, json(derivation), json(outputs), job, left_out.as_deref()]
}

fn target(row: &mut Columns) -> Result<(i64, Target)> {
    let id = row.next()?;
    let mut target = Target {
        attribute: row.next()?,
        derivation: row.json()?,
        outputs: row.json()?,
        job: row.next::<Option<i64>>()?.map(JobId),
        state: row.word()?,
        left_out: row.next()?,
    };
    if target.left_out.is_some() {
        target.state = JobState::Skipped;
    }
    Ok((id, target))
}

fn notice(row: &mut Columns) -> Result<Notice> {
    Ok(Notice {
        id: row.next()?,
        run: RunId(row.next()?),
        failures: row.count()?,
        due_at: row.time()?,
    })
}
