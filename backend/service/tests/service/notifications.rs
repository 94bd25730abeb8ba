//! Webhooks and programs are told the results of runs.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tally_model::Outcome;
use tally_service::{Recipients, Target, TaskConfig};
use tempfile::TempDir;
use tokio::sync::mpsc;

use crate::farm::{Farm, chain, eventually, soon};
use crate::nix::Recipes;
use crate::server::serve;
use crate::tasks::{REVISION, fetched, nightly};
use crate::worker::Worker;

struct Hook {
    recipients: Recipients,
    is_broken: Arc<AtomicBool>,
    reports: mpsc::Receiver<Value>,
}

impl Hook {
    async fn new(is_broken: bool) -> Self {
        let (sender, reports) = mpsc::channel(64);
        let is_broken = Arc::new(AtomicBool::new(is_broken));
        let seen_broken = is_broken.clone();
        let receive = async move |Json(report)| {
            let is_broken = seen_broken.load(Ordering::SeqCst);
            sender.send(report).await.unwrap();
            if is_broken { StatusCode::BAD_GATEWAY } else { StatusCode::NO_CONTENT }
        };
        let webhook = Some(serve(Router::new().route("/", post(receive))).await.parse().unwrap());
        Self {
            recipients: Recipients { webhook_secret: None, webhook, program: Vec::new() },
            is_broken,
            reports,
        }
    }

    async fn next(&mut self) -> Value {
        soon(self.reports.recv()).await.unwrap()
    }
}

fn script(text: &str, dir: &Path) -> Recipients {
    let program = vec!["sh".into(), "-c".into(), text.into(), dir.into()];
    Recipients { webhook_secret: None, webhook: None, program }
}

async fn end_a_run(farm: &Farm) {
    let spec = json!({"project": "site", "task": "nightly", "jobs": chain(1)["jobs"]});
    farm.service.cancel(&farm.admin, Target::Run(farm.submit(spec).await)).await.unwrap();
}

async fn nothing_is_left_to_tell(farm: &Farm) {
    eventually(async || farm.sql("SELECT id FROM notices").await == 0).await;
}

#[tokio::test]
async fn a_task_hears_of_its_own_runs_and_the_farm_of_all() {
    let (mut of_task, mut of_farm) = (Hook::new(false).await, Hook::new(false).await);
    let farm = Farm::configured(|config| {
        config.live.tasks = vec![TaskConfig { notify: of_task.recipients.clone(), ..nightly() }];
        config.notify = of_farm.recipients.clone();
    });
    let farm = farm.await;
    end_a_run(&farm).await;
    assert_eq!(of_farm.next().await["state"], "cancelled");

    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    let mut worker = Worker::fetcher(&farm).await;
    let run = farm.trigger().await;
    worker.take().await;
    worker.find(&recipes.roots[0]).await.unwrap();
    worker.produce(Outcome::Succeeded, fetched()).await;
    worker.take().await;
    worker.fail().await;

    let ended = farm.run(run).await;
    let expected = json!({
        "run": 2, "project": "site", "task": "nightly", "revision": REVISION, "state": "failed",
        "ref": ended.origin.git_ref, "url": null, "ended_at": ended.ended_at, "counts": ended.counts, "more_targets": false,
        "targets": [{
            "attribute": "checks.x.it", "derivation": recipes.roots[0],
            "outputs": {"out": recipes.output(0)}, "job": 4, "state": "skipped",
            "message": "it depends on lib (job 3), which failed",
        }],
        "failures": [{"job": 3, "name": "lib", "message": "exited with status 2"}],
    });
    assert_eq!([of_task.next().await, of_farm.next().await], [expected.clone(), expected]);
    nothing_is_left_to_tell(&farm).await;
    assert!(of_task.reports.is_empty() && of_farm.reports.is_empty());
}

#[tokio::test]
async fn a_result_is_told_again_after_a_restart_until_it_is_taken() {
    let url = tally_store::testing::postgres_url().await.parse().unwrap();
    let mut hook = Hook::new(true).await;
    let farm = Farm::configured(|config| {
        (config.notify, config.database_url) = (hook.recipients.clone(), Some(url));
    });
    let farm = farm.await;
    end_a_run(&farm).await;
    let refused = hook.next().await;
    farm.service.shutdown().await;
    hook.is_broken.store(false, Ordering::SeqCst);
    let farm = farm.restarted().await;
    nothing_is_left_to_tell(&farm).await;
    assert_eq!(hook.next().await, refused);
}

#[tokio::test]
async fn a_program_gets_the_result_and_none_of_the_services_variables() {
    let dir = TempDir::new().unwrap();
    let program = script("cat > $0/report; env > $0/variables", dir.path());
    let farm = Farm::configured(|config| config.notify = program).await;
    end_a_run(&farm).await;
    nothing_is_left_to_tell(&farm).await;
    let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&read("report")).unwrap()["run"], 1);
    assert!(std::env::var("TALLY_TEST_DATABASE_URL").is_ok());
    assert!(read("variables").contains("PATH=") && !read("variables").contains("TALLY_"));
}

#[tokio::test]
async fn a_program_that_hangs_is_killed_with_its_children_and_given_up() {
    let dir = TempDir::new().unwrap();
    let farm = Farm::configured(|config| {
        config.notify = script("sleep 100 & echo $! >> $0/children; wait", dir.path());
        (config.notify_timeout, config.notify_attempts) = (Duration::from_secs(1), 2);
    });
    let farm = farm.await;
    end_a_run(&farm).await;
    nothing_is_left_to_tell(&farm).await;
    let children = fs::read_to_string(dir.path().join("children")).unwrap();
    assert_eq!(children.lines().count(), 2);
    let has_ended = |id| fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default().is_empty();
    eventually(async || children.lines().all(has_ended)).await;
}
