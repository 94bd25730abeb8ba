//! What expires, and what must not.

use std::time::Duration;

use tally_model::{File, JobId, Outcome, RunId};
use tally_protocol::api::{ErrorCode, LogAppend, LogQuery, Role, RunWait};
use tally_protocol::poll::AttemptResult;
use tally_service::{Config, Retention};
use tally_store::testing;

use crate::farm::{Farm, chain, code, eventually, file};
use crate::nix::{Recipes, noise, plain, text, whole};
use crate::tasks::{fetched, nightly};
use crate::worker::Worker;

const SOON: Option<Duration> = Some(Duration::from_secs(1));

/// Both databases, with sweeps in quick succession.
async fn farms(adjust: fn(&mut Config)) -> [Farm; 2] {
    let farm = async |url: Option<String>| {
        let configure = |config: &mut Config| {
            let (grace, interval) = (Duration::from_secs(1), Duration::from_millis(100));
            config.retention = Retention { grace, interval, ..Retention::default() };
            config.database_url = url.map(|url| url.parse().unwrap());
            adjust(config);
        };
        Farm::configured(configure).await
    };
    [farm(None).await, farm(Some(testing::postgres_url().await)).await]
}

impl Farm {
    async fn has_run(&self, run: RunId) -> bool {
        code(self.service.run(&self.admin, run, RunWait::default()).await)
            != Some(ErrorCode::NotFound)
    }

    /// To ask the service would be to use it.
    fn has_file(&self, name: &str) -> bool {
        fn finds(directory: &std::path::Path, name: &str) -> bool {
            let mut entries = directory.read_dir().into_iter().flatten().flatten();
            entries.any(|it| it.file_name() == name || finds(&it.path(), name))
        }
        finds(&self.config.data_dir.join("cache"), name)
    }

    fn has_blob(&self, file: &File) -> bool {
        self.has_file(&file.digest.to_string())
    }

    async fn paths_left(&self) -> usize {
        self.sql("SELECT 1 FROM paths").await
    }

    async fn log_a_line(&self, worker: &mut Worker) {
        let (attempt, at) = (worker.take().await, LogAppend { offset: 0, last: false });
        self.service.append_log(&worker.caller, attempt, at, "line\n".into()).await.unwrap();
    }
}

#[tokio::test]
async fn an_old_run_goes_with_its_log_and_what_it_taught_stays() {
    for farm in farms(|config| config.retention.runs = SOON).await {
        let (old, mut worker) = (farm.submit(chain(1)).await, Worker::new(&farm, "w"));
        farm.log_a_line(&mut worker).await;
        let mut result = Worker::success();
        result.measured.build_secs = Some(42.0);
        worker.report(result).await;
        let live = farm.submit(chain(1)).await;
        assert!(farm.has_file("1.log"));
        eventually(async || !farm.has_file("1.log")).await;
        assert!(!farm.has_run(old).await);
        assert_eq!(farm.sql("SELECT 1 FROM attempts WHERE id = 1").await, 0);

        let farm = farm.restarted().await;
        assert!(farm.has_run(live).await);
        let estimates = farm.service.estimates(&farm.admin).await.unwrap();
        assert_eq!(
            (estimates.packages[0].build_secs, estimates.packages[0].attempts),
            (Some(42.0), 1)
        );
        assert_eq!(Worker::new(&farm, "w").take().await.0, 2);
    }
}

#[tokio::test]
async fn past_the_most_jobs_the_oldest_runs_go() {
    for farm in farms(|config| config.retention.max_jobs = Some(2)).await {
        let (mut worker, mut runs) = (Worker::new(&farm, "w"), Vec::new());
        for _ in 0..3 {
            runs.push(farm.submit(chain(1)).await);
            worker.take().await;
            worker.succeed().await;
        }
        eventually(async || !farm.has_run(runs[0]).await).await;
        assert!(farm.has_run(runs[1]).await && farm.has_run(runs[2]).await);
    }
}

#[tokio::test]
async fn a_job_outlives_its_decision_and_log_and_a_running_one_keeps_both() {
    let adjust = |config: &mut Config| {
        let limits = &mut config.retention;
        (limits.decisions, limits.max_log_bytes, limits.audit) = (SOON, Some(1), SOON);
    };
    for farm in farms(adjust).await {
        let (service, admin) = (&farm.service, &farm.admin);
        let mut workers = ["running", "done"].map(|name| Worker::new(&farm, name));
        for worker in &mut workers {
            farm.submit(chain(1)).await;
            farm.log_a_line(worker).await;
        }
        workers[1].succeed().await;
        let explain = async |job| service.explanation(admin, JobId(job)).await.unwrap();
        eventually(async || explain(2).await.decision.is_none() && !farm.has_file("2.log")).await;
        assert!(explain(2).await.summary.contains("has expired"));
        assert!(explain(1).await.decision.is_some());
        let expired = service.log(admin, JobId(2), LogQuery::default()).await.unwrap();
        assert!(expired.complete && expired.bytes.starts_with(b"[tally: the log has expired"));
        assert_eq!(
            service.log(admin, JobId(1), LogQuery::default()).await.unwrap().bytes,
            b"line\n"
        );
        eventually(async || farm.sql("SELECT 1 FROM audit").await == 0).await;
    }
}

#[tokio::test]
async fn files_stay_while_a_run_needs_them_and_are_found_after_a_restart() {
    for farm in farms(|config| config.retention.max_artifact_bytes = Some(1)).await {
        let [input, output, spare] = ["input", "output", "spare"].map(|name| file(name, name));
        farm.upload(&input, "input").await;
        let mut spec = chain(2);
        (spec["jobs"][0]["inputs"], spec["files"]) = (["input"].into(), serde_json::json!([input]));
        farm.submit(spec).await;
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        farm.upload(&output, "output").await;
        worker.report(AttemptResult { outputs: vec![output.clone()], ..Worker::success() }).await;
        farm.upload(&spare, "spare").await;

        let farm = farm.restarted().await;
        eventually(async || !farm.has_blob(&spare)).await;
        assert!(farm.has_blob(&input) && farm.has_blob(&output));
        let mut worker = Worker::new(&farm, "w2");
        worker.take().await;
        worker.succeed().await;
        eventually(async || !farm.has_blob(&input) && !farm.has_blob(&output)).await;
    }
}

#[tokio::test]
async fn a_path_in_use_keeps_its_whole_closure() {
    for farm in farms(|config| config.retention.artifacts = Some(Duration::from_secs(2))).await {
        let large = text(noise(300_000), &[]);
        let middle = text("middle", &[&large]);
        let (used, unused) = (text("used", &[&middle]), text("unused", &[&middle]));
        farm.import(&[&large, &middle, &used, &unused]).await.unwrap();
        eventually(async || farm.has(&used).await && farm.paths_left().await < 4).await;
        assert!(!farm.has(&unused).await);
        assert_eq!(farm.export(crate::nix::paths(&[&large, &middle, &used])).await.len(), 3);
        eventually(async || farm.sql("SELECT 1 FROM holdings").await == 0).await;
        assert_eq!(farm.paths_left().await, 0);
        assert!(!farm.has(&large).await);
    }
}

#[tokio::test]
async fn rights_go_with_what_they_are_to() {
    let recipes = Recipes::app_and_lib().await;
    for farm in farms(|config| config.retention.artifacts = Some(Duration::from_secs(2))).await {
        let (member, lib) = (farm.caller(Role::Member, &["a"]).await, recipes.output(1));
        let digest = farm.send_file(&member, b"file").await;
        farm.build_as(&member, &recipes, 0).await;
        let mut worker = Worker::new(&farm, "w");
        worker.take().await;
        worker.realise().await;
        worker.take().await;
        worker.fail().await;
        // An output that is in use outlives its derivation.
        eventually(async || farm.reads(&member, &lib).await && farm.paths_left().await == 1).await;
        assert!(farm.reads(&member, &lib).await);
        eventually(async || farm.sql("SELECT 1 FROM holdings").await == 0).await;
        assert_eq!(farm.sql("SELECT 1 FROM readers").await, 0);
        farm.send_file(&farm.caller(Role::Member, &["b"]).await, b"file").await;
        assert!(!farm.reads_file(&member, digest).await);
    }
}

#[tokio::test]
async fn a_tasks_last_success_stays_with_its_outputs() {
    let adjust = |config: &mut Config| {
        config.live.tasks = vec![nightly()];
        (config.retention.runs, config.retention.artifacts) = (SOON, Some(Duration::from_secs(3)));
    };
    for farm in farms(adjust).await {
        let mut worker = Worker::fetcher(&farm).await;
        let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
        let kept = farm.trigger().await;
        worker.take().await;
        worker.find(&recipes.roots[1]).await.unwrap();
        worker.produce(Outcome::Succeeded, fetched()).await;
        worker.take().await;
        worker.realise().await;
        let mut failures = Vec::new();
        for _ in 0..2 {
            failures.push(farm.trigger().await);
            worker.take().await;
            worker.fail().await;
        }
        let spare = text("spare", &[]);
        farm.import(&[&spare]).await.unwrap();
        let is_there = format!("SELECT 1 FROM paths WHERE hash = '{}'", spare.0.path.hash_part());
        eventually(async || farm.sql(&is_there).await == 0).await;
        assert!(farm.has(&plain(&recipes.output(1), "")).await);
        let left = [
            farm.has_run(kept).await,
            farm.has_run(failures[0]).await,
            farm.has_run(failures[1]).await,
        ];
        assert_eq!(left, [true, false, true]);
    }
}

#[tokio::test]
async fn nix_is_told_that_a_build_log_has_expired() {
    for farm in farms(|config| config.retention.logs = SOON).await {
        let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
        farm.build(recipes.spec(1)).await;
        let mut worker = Worker::new(&farm, "w");
        let (attempt, at) = (worker.take().await, LogAppend { offset: 0, last: true });
        farm.service.append_log(&worker.caller, attempt, at, "line\n".into()).await.unwrap();
        worker.realise().await;
        eventually(async || !farm.has_file("1.log")).await;
        let log = farm.service.build_log(Some(&farm.admin), recipes.roots[1].base_name()).await;
        assert!(whole(log.unwrap()).await.unwrap().starts_with(b"[tally: the log has expired"));
    }
}
