//! Filters and ordering providers, as real programs.

mod activation;
mod kinds;
mod provider;
mod submission;

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use tally_model::JobId;
use tally_service::{Caller, Program};
use tempfile::TempDir;

use crate::farm::{Farm, body, eventually, soon};
use crate::worker::Worker;

/// A script that never answers, and whose child leaves its id in the file `child`.
const HANG: &str = "sleep 600 & echo $! >> child; wait";
/// Only for programs that are meant to run out of time.
const BRIEF: Duration = Duration::from_millis(700);

/// The directory in which a test's programs run, and leave notes for it.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn sh(&self, script: &str) -> Program {
        let script = format!("cd '{}'\n{script}", self.0.path().display());
        let command = vec!["sh".into(), "-c".into(), script.into()];
        Program { command, timeout: Duration::from_secs(600) }
    }

    fn python(&self, code: &str) -> Program {
        self.write("program.py", &format!("import json, os, sys\n{code}"));
        self.sh("exec python3 -u program.py")
    }

    /// A program never sees half of it.
    fn write(&self, name: &str, content: &str) {
        let draft = self.0.path().join("draft");
        fs::write(&draft, content).unwrap();
        fs::rename(draft, self.0.path().join(name)).unwrap();
    }

    /// The whole lines of a file, which may be yet to come.
    fn lines(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.0.path().join(name)).unwrap_or_default();
        let lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        lines.map(String::from).collect()
    }

    fn requests(&self) -> Vec<Value> {
        self.lines("requests").iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    async fn has_lines(&self, name: &str, count: usize) {
        eventually(async || self.lines(name).len() >= count).await;
    }

    /// Waits for the end of the first child that was noted.
    async fn child_ends(&self) {
        let stat = format!("/proc/{}/stat", self.lines("child")[0]);
        eventually(async || !fs::read_to_string(&stat).is_ok_and(|it| !it.contains(") Z "))).await;
    }
}

/// A run of jobs that need nothing of each other.
fn jobs(names: &[&str]) -> Value {
    json!({"jobs": Vec::from_iter(names.iter().map(|name| json!({"name": name, "command": "true"})))})
}

/// All that a caller is told of why a job waits.
async fn explained(farm: &Farm, caller: &Caller, job: i64) -> String {
    serde_json::to_string(&farm.service.explanation(caller, JobId(job)).await.unwrap()).unwrap()
}

/// Keeps the worker asking until the job is held for this reason, and shows that it got nothing.
async fn held(farm: &Farm, worker: &mut Worker, job: i64, reason: &str) {
    soon(async {
        loop {
            assert_eq!(worker.call(0.05).await.unwrap().assignments, []);
            if explained(farm, &farm.admin, job).await.contains(reason) {
                return;
            }
        }
    })
    .await;
}

/// Has the worker do this many jobs, and returns their ids.
async fn work(worker: &mut Worker, count: usize) -> Vec<i64> {
    let mut order = Vec::new();
    for _ in 0..count {
        worker.take().await;
        order.push(worker.assignment().job.0);
        worker.succeed().await;
    }
    order
}

/// Makes a commit fail, and waits until the scheduler has loaded a new pool.
async fn reload_pool(farm: &Farm) {
    farm.sql("ALTER TABLE runs RENAME TO mislaid").await;
    farm.service.submit(&farm.admin, body(jobs(&["lost"]))).await.unwrap_err();
    farm.sql("ALTER TABLE mislaid RENAME TO runs").await;
    eventually(async || farm.service.health().is_ok()).await;
}
