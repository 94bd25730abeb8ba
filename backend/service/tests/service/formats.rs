//! Databases as released versions left them, which every later version must open whole.
//!
//! The files in `tests/formats` are dumps of a real farm, and are never edited. It had a failed run
//! of commands, a Nix build, and a third run with a job running, one blocked and one queued.
//! In format 2 a task has run as well, with a target left out and an input from an upstream, and
//! the second run is pinned.

use std::fs;

use tally_model::nix::Limits;
use tally_model::{JobId, JobState, RunId, RunState};
use tally_nix::derivation::Derivation;
use tally_nix::nar;
use tally_protocol::api::{AuditFilter, Paging, Role};
use tally_protocol::nix::Paths;
use tally_service::Config;
use tally_store::{Database, testing};
use tempfile::TempDir;

use crate::farm::{Farm, chain, file};
use crate::superusers::COMMAND_IS_HELD;
use crate::users::{BROWSER, PASSWORD};
use crate::worker::Worker;

async fn assert_whole(farm: &Farm, packages: usize, next_run: i64) {
    let (service, admin) = (&farm.service, &farm.admin);
    for (run, state) in (1..).zip([RunState::Failed, RunState::Succeeded, RunState::Running]) {
        assert_eq!(farm.run(RunId(run)).await.state, state);
    }
    use JobState::{Blocked, Failed, Queued, Running, Skipped, Succeeded};
    let states = [Succeeded, Failed, Skipped, Succeeded, Succeeded, Running, Blocked, Queued];
    for (id, state) in (1..).map(JobId).zip(states) {
        let job = service.job(admin, id).await.unwrap();
        let decision = service.explanation(admin, id).await.unwrap().decision;
        assert_eq!((job.job.state, decision.is_some()), (state, !job.history.is_empty()));
    }
    let paths = Vec::from_iter(farm.targets(RunId(2)).await.remove(0).outputs.into_values());
    let (_, nar) = farm.export(Paths { paths }).await.remove(0);
    assert!(String::from_utf8_lossy(&nar).contains("Hello from the farm"));

    let password = serde_json::from_value(PASSWORD.into()).unwrap();
    assert_eq!(
        service.log_in("ann", password, &BROWSER).await.unwrap().caller.projects(),
        ["site"]
    );
    let tokens = service.tokens(admin, Paging::default()).unwrap().items;
    assert!(tokens[2].role == Role::Viewer && tokens[2].expires_at.is_some());
    let audit = service.audit_log(admin, &AuditFilter::default(), Paging::default()).await.unwrap();
    assert!(audit.items.iter().any(|entry| entry.event.subject == "reservation 1"));
    assert_eq!(service.estimates(admin).await.unwrap().packages.len(), packages);

    let mut worker = Worker::for_superusers(farm);
    worker.state.worker.features.push("gpu".into());
    worker.take().await;
    assert_eq!(worker.assignment().name, "queued");
    worker.succeed().await;
    assert_eq!(farm.submit(chain(1)).await, RunId(next_run));
}

async fn on_sqlite(dump: &str) -> Farm {
    let directory = TempDir::new().unwrap();
    fs::create_dir(directory.path().join("database")).unwrap();
    let database = Database::Sqlite(directory.path().join("database/tally.db"));
    testing::execute(&database, dump).await;
    Farm::start(Config::new(directory.path()), directory).await
}

async fn on_postgres(dump: &str) -> Farm {
    let url = testing::postgres_url().await;
    testing::execute(&Database::Postgres(url.parse().unwrap()), dump).await;
    Farm::configured(|config| config.database_url = url.parse().ok()).await
}

#[tokio::test]
async fn format_1_opens_on_sqlite() {
    assert_whole(&on_sqlite(include_str!("../formats/1.sqlite.sql")).await, 4, 4).await;
}

#[tokio::test]
async fn format_1_opens_on_postgres() {
    assert_whole(&on_postgres(include_str!("../formats/1.postgres.sql")).await, 4, 4).await;
}

/// `site` shares the build of `place`, and the running job has an input file and a NUL in its message.
const MORE_USES: &str = r#"
    INSERT INTO shared_jobs VALUES (1, 4, 1);
    UPDATE jobs SET progress = '{"message":"\u0000"}', definition = replace(definition, '"argv"',
        '"inputs":[{"path":"in","digest":"DIGEST","bytes":2}],"argv"') WHERE id = 6;"#;

#[tokio::test]
async fn the_projects_of_format_1_read_what_their_runs_used_and_nothing_else() {
    let files = [("out", "made\n"), ("in", "in")].map(|(name, text)| (file(name, text), text));
    let more_uses = MORE_USES.replace("DIGEST", &files[1].0.digest.to_string());
    // A run that found its target in the cache has no jobs, and only its target leads to the rest.
    let only_target = "DELETE FROM jobs WHERE run = 2; UPDATE targets SET job = NULL;";
    for (change, shares) in [("", false), (only_target, false), (&more_uses, true)] {
        let [sqlite, postgres] =
            [include_str!("../formats/1.sqlite.sql"), include_str!("../formats/1.postgres.sql")];
        for farm in [
            on_sqlite(&format!("{sqlite}\n{change}")).await,
            on_postgres(&format!("{postgres}\nSET search_path = public; {change}")).await,
        ] {
            // A dump has no blobs. A superuser's upload gives no project a right.
            for (file, text) in &files {
                farm.upload(file, text).await;
            }
            let hello = farm.targets(RunId(2)).await.remove(0);
            let (derivation, output) = (hello.derivation.unwrap(), hello.outputs["out"].clone());
            let (info, _) = farm.export(Paths { paths: vec![derivation.clone()] }).await.remove(0);
            let (_, input) = farm.export(Paths { paths: info.references.clone() }).await.remove(0);
            let input = Derivation::parse(&info.references[0], nar::to_file(&input).unwrap());
            let place = input.unwrap().outputs["out"].path.clone().unwrap();
            let paths = [&info.references[0], &place, &derivation, &output];
            for (project, expected) in [
                ("default", [true, true, true, true, false, shares]),
                ("site", [shares, shares, false, false, true, false]),
                ("new", [false; 6]),
            ] {
                let (member, mut reads) = (farm.caller(Role::Member, &[project]).await, Vec::new());
                for path in paths {
                    reads.push(farm.reads(&member, path).await);
                }
                for (file, _) in &files {
                    reads.push(farm.reads_file(&member, file.digest).await);
                }
                assert_eq!(reads, expected, "{project} after {change:?}");
            }
        }
    }
}

async fn assert_format_2_whole(farm: &Farm) {
    assert_whole(farm, 5, 5).await;
    assert!(farm.run(RunId(2)).await.pinned && farm.run(RunId(4)).await.origin.on_default);
    let targets = farm.targets(RunId(4)).await;
    assert!(targets[0].left_out.as_ref().unwrap().contains("it is for aarch64-darwin"));
    assert_eq!(targets[1].state, JobState::Succeeded);
    for (project, reads) in [("site", true), ("default", false)] {
        let member = farm.caller(Role::Member, &[project]).await;
        assert_eq!(farm.reads(&member, &targets[1].outputs["out"]).await, reads);
    }
    assert_eq!(farm.sql("SELECT hash FROM paths WHERE origin LIKE '%.nar.xz%'").await, 1);
    let workers = farm.service.workers(&farm.admin, Paging::default()).await.unwrap().items;
    assert!(workers.iter().any(|it| it.info.name == "relay" && it.info.is_relay));
}

#[tokio::test]
async fn format_2_opens_on_sqlite() {
    assert_format_2_whole(&on_sqlite(include_str!("../formats/2.sqlite.sql")).await).await;
}

#[tokio::test]
async fn format_2_opens_on_postgres() {
    assert_format_2_whole(&on_postgres(include_str!("../formats/2.postgres.sql")).await).await;
}

#[tokio::test]
async fn a_tasks_run_of_format_1_is_one_of_its_default_branch() {
    let change = "UPDATE runs SET triggered = 1, task = 'ci' WHERE id = 2;";
    let [sqlite, postgres] =
        [include_str!("../formats/1.sqlite.sql"), include_str!("../formats/1.postgres.sql")];
    for farm in [
        on_sqlite(&format!("{sqlite}\n{change}")).await,
        on_postgres(&format!("{postgres}\nSET search_path = public; {change}")).await,
    ] {
        assert!(farm.run(RunId(2)).await.origin.on_default);
        assert_eq!(farm.sql("SELECT id FROM runs WHERE line = ''").await, 1);
    }
}

#[tokio::test]
async fn a_members_run_of_format_1_is_no_superusers_for_having_been_modified_by_one() {
    let dump = include_str!("../formats/1.sqlite.sql");
    let farm = on_sqlite(&format!("{dump}\nUPDATE runs SET submitter = 'ann';")).await;
    let mut worker = Worker::for_superusers(&farm);
    worker.state.worker.features.push("gpu".into());
    assert_eq!(farm.hold_on(&mut worker, 8).await, COMMAND_IS_HELD);
}

#[tokio::test]
async fn a_damaged_checkpoint_costs_nothing_that_the_attempts_still_teach() {
    let damage = "UPDATE lessons SET pack = substr(pack, 1, length(pack) - 5);";
    let [sqlite, postgres] =
        [include_str!("../formats/1.sqlite.sql"), include_str!("../formats/1.postgres.sql")];
    assert_whole(&on_sqlite(&format!("{sqlite}\n{damage}")).await, 4, 4).await;
    let damage = damage.replace("lessons", "public.lessons");
    assert_whole(&on_postgres(&format!("{postgres}\n{damage}")).await, 4, 4).await;
}

/// A start survives a checkpoint that it cannot read, so opening whole does not show this.
#[tokio::test]
async fn the_checkpoint_of_each_format_is_read() {
    for dumps in [
        [include_str!("../formats/1.sqlite.sql"), include_str!("../formats/1.postgres.sql")],
        [include_str!("../formats/2.sqlite.sql"), include_str!("../formats/2.postgres.sql")],
    ] {
        let directory = TempDir::new().unwrap();
        let sqlite = Database::Sqlite(directory.path().join("tally.db"));
        let postgres = Database::Postgres(testing::postgres_url().await.parse().unwrap());
        for (database, dump) in [sqlite, postgres].into_iter().zip(dumps) {
            testing::execute(&database, dump).await;
            let store = tally_store::Store::lead(database, None).await.unwrap();
            assert!(store.checkpoint::<tally_pool::Checkpoint>().await.unwrap().is_some());
        }
    }
}

#[tokio::test]
async fn an_unfinished_build_of_format_1_keeps_its_limits_as_those_of_its_run() {
    let directory = TempDir::new().unwrap();
    let sqlite = Database::Sqlite(directory.path().join("tally.db"));
    let postgres = Database::Postgres(testing::postgres_url().await.parse().unwrap());
    for (database, dump, jobs) in [
        (sqlite, include_str!("../formats/1.sqlite.sql"), "jobs"),
        (postgres, include_str!("../formats/1.postgres.sql"), "public.jobs"),
    ] {
        let unfinished = format!(
            "UPDATE {jobs} SET state = 'queued' WHERE id = 4;
             UPDATE {jobs} SET state = 'blocked', progress = '{{}}' WHERE id = 5;"
        );
        testing::execute(&database, &format!("{dump}\n{unfinished}")).await;
        let store = tally_store::Store::lead(database, None).await.unwrap();
        let jobs = store.jobs_of(RunId(2)).await.unwrap();
        let [timeout, max_silence] = ["10h", "2h"].map(|limit| limit.parse().ok());
        for job in &jobs {
            let limits = Limits { timeout, max_silence };
            assert_eq!(*job.status.progress.target_limits, [(RunId(2), limits)]);
        }
        assert!(jobs[0].status.progress.produced.is_some());
    }
}
