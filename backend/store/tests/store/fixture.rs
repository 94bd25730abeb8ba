//! A fresh database, and records to put in it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{from_value, json};
use tally_model::explain::Decision;
use tally_model::nix::StorePath;
use tally_model::record::{
    AttemptEnd, AttemptRecord, Changes, JobRecord, JobStatus, RunOptions, RunRecord, RunStatus,
    Saved, WorkerRecord,
};
use tally_model::{AttemptId, JobId, ProjectId, RunId, Timestamp, WorkerId};
use tally_store::{Database, Store, testing};
use tempfile::TempDir;

/// Text that would do harm if it were taken for SQL, a placeholder or JSON.
pub(crate) const AWKWARD: &str = "it's ? $1 \"é\"; DROP TABLE jobs; --\\";

pub(crate) struct Fixture {
    pub(crate) store: Store,
    pub(crate) database: Database,
    _directory: Option<TempDir>,
}

impl Fixture {
    pub(crate) async fn sqlite() -> Self {
        let directory = TempDir::with_prefix("a %41 ?#é").unwrap();
        Self::open(Database::Sqlite(directory.path().join("tally.db")), Some(directory)).await
    }

    pub(crate) async fn postgres() -> Self {
        Self::open(Database::Postgres(testing::postgres_url().await.parse().unwrap()), None).await
    }

    async fn open(database: Database, _directory: Option<TempDir>) -> Self {
        Self { store: Store::open(database.clone()).await.unwrap(), database, _directory }
    }

    pub(crate) async fn reopen(&self) -> Store {
        self.store.close().await;
        Store::open(self.database.clone()).await.unwrap()
    }

    pub(crate) async fn commit(&self, changes: Changes) {
        self.store.commit(&changes, &Default::default()).await.unwrap();
    }

    /// Stores a visible run.
    pub(crate) async fn add_run(&self, id: i64, project: &str, job_ids: RangeInclusive<i64>) {
        let project = self.store.add_project(project, None).await.unwrap();
        let runs = vec![(RunId(id), RunStatus::default())];
        self.commit(Changes { runs, ..staged(id, project, job_ids) }).await;
    }
}

pub(crate) async fn saved(store: &Store) -> Saved {
    store.recover(AttemptId(1), |_| {}).await.unwrap()
}

/// A store path whose hash is this number.
pub(crate) fn path(number: u32, name: &str) -> StorePath {
    StorePath::from_base_name(&format!("{number:032}-{name}")).unwrap()
}

pub(crate) fn time(micros: i64) -> Timestamp {
    Timestamp::from_micros(1_800_000_000_000_000 + micros)
}

/// A run whose jobs form a chain.
pub(crate) fn staged(id: i64, project: ProjectId, job_ids: RangeInclusive<i64>) -> Changes {
    let run = RunRecord {
        id: RunId(id),
        project,
        task: Some(AWKWARD.into()),
        submitter: "ann".into(),
        created_at: time(id),
        options: RunOptions { fail_fast: true, ..RunOptions::default() },
        status: RunStatus::default(),
    };
    let first = *job_ids.start();
    let new_jobs = job_ids.map(|job| {
        let definition = json!({
            "name": format!("{AWKWARD} {job}"), "package": "p",
            "requirements": {"ability": "commands", "cores": 2},
            "timeout": 1.5, "work": {"command": {"argv": ["echo", AWKWARD]}},
        });
        JobRecord {
            id: JobId(job),
            run: run.id,
            project,
            needs: (job > first).then_some(JobId(job - 1)).into_iter().collect(),
            definition: Arc::new(from_value(definition).unwrap()),
            status: JobStatus::default(),
        }
    });
    Changes { new_jobs: new_jobs.collect(), staged_runs: vec![run], ..Changes::default() }
}

pub(crate) fn worker(id: i64, name: &str) -> WorkerRecord {
    let info = json!({
        "name": name, "ledger": "l", "version": "1", "slots": 4, "systems": ["x"],
        "runs_commands": true,
    });
    let info = from_value(info).unwrap();
    WorkerRecord {
        id: WorkerId(id),
        info,
        memory_total_bytes: None,
        seen_at: time(0),
        admin_state: Default::default(),
    }
}

/// An attempt on worker 1, whose decision's total is its id.
pub(crate) fn attempt(id: i64, job: i64, number: u32) -> (AttemptRecord, Decision) {
    let context = json!({
        "project": 1, "kind": "build", "history": "1/p", "cores": 2, "predicted_bytes": 9,
        "predicted_secs": 0.1, "waited_secs": 2.5, "missing_bytes": 7,
    });
    let record = AttemptRecord {
        id: AttemptId(id),
        job: JobId(job),
        worker: WorkerId(1),
        number,
        started_at: time(id),
        context: from_value(context).unwrap(),
        peak_bytes: 0,
        end: None,
    };
    let decision = json!({
        "attempt": id, "at": time(id), "worker": "w", "policy": "simple", "total": id,
        "shares": {"QosRule": id}, "estimate": {"secs": 1, "parts": {}, "fallbacks": []},
        "reserved_bytes": 9, "runners_up": [], "snapshot": {"jobs": []},
    });
    (record, serde_json::from_str(&decision.to_string()).unwrap())
}

pub(crate) fn failure() -> AttemptEnd {
    let end = json!({
        "at": time(99), "outcome": "failed", "message": "a \0 in the message", "exit_code": 2,
        "measured": {"build_secs": 0.3},
    });
    from_value(end).unwrap()
}
