//! Tasks, their evaluations, and what those import.

use tally_model::nix::{EvaluationWork, Produced, Source, StorePath};
use tally_model::record::{Ability, Work};
use tally_model::units::Span;
use tally_model::{JobId, JobState, Outcome, RunId, RunState};
use tally_protocol::api::{ErrorCode, Paging, Role, RunFilter};
use tally_protocol::nix::{MoreTargets, Trigger};
use tally_service::{Result, Target, TaskConfig};

use crate::farm::{Farm, code, eventually};
use crate::nix::{Recipes, target};
use crate::worker::Worker;

pub(crate) const REVISION: &str = "0123456789012345678901234567890123456789";

pub(crate) fn nightly() -> TaskConfig {
    TaskConfig {
        project: "site".into(),
        name: "nightly".into(),
        flake: "git+https://example.invalid/site".into(),
        patterns: vec!["checks.*.*".into()],
        ..TaskConfig::default()
    }
}

pub(crate) fn fetched() -> Produced {
    let source = Source { locked: "locked".into(), revision: Some(REVISION.into()), paths: vec![] };
    Produced { source: Some(source), ..Produced::default() }
}

impl Farm {
    pub(crate) async fn trigger(&self) -> RunId {
        self.service.trigger(&self.admin, "site", "nightly", Trigger::default()).await.unwrap().run
    }
}

impl Worker {
    /// One that may fetch, and that the farm knows to be online.
    pub(crate) async fn fetcher(farm: &Farm) -> Self {
        let mut worker = Self::new(farm, "fetcher");
        worker.state.worker.can_fetch = true;
        worker.call(0.0).await.unwrap();
        worker
    }

    pub(crate) async fn find(&self, derivation: &StorePath) -> Result<RunId> {
        let targets = MoreTargets { targets: vec![target("checks.x.it", derivation)], more: false };
        let (attempt, ledger) = (self.assignment().attempt, &self.state.worker.ledger);
        Ok(self.service.add_evaluated_targets(&self.caller, attempt, ledger, targets).await?.run)
    }

    async fn take_evaluation(&mut self) -> EvaluationWork {
        self.take().await;
        let Work::Evaluation(evaluation) = self.work() else { panic!("it is no evaluation") };
        *evaluation
    }

    async fn defer(&mut self, import: &StorePath) {
        self.produce(Outcome::Deferred, Produced { imports: vec![import.clone()], ..fetched() })
            .await;
    }
}

async fn farm_with_nightly() -> Farm {
    Farm::configured(|config| config.live.tasks = vec![nightly()]).await
}

#[tokio::test]
async fn a_task_is_fetched_evaluated_and_built_in_one_run() {
    let farm = farm_with_nightly().await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    let trigger = Trigger { revision: Some(REVISION.into()), ..Trigger::default() };
    let run = farm.service.trigger(&farm.admin, "site", "nightly", trigger).await.unwrap().run;
    let mut worker = Worker::fetcher(&farm).await;
    worker.take().await;
    let Work::Fetch(fetch) = worker.work() else { panic!("it is no fetch") };
    assert_eq!((fetch.flake, fetch.revision.as_deref()), (nightly().flake, Some(REVISION)));
    assert_eq!(code(worker.find(&recipes.roots[1]).await), Some(ErrorCode::Conflict));
    worker.produce(Outcome::Succeeded, fetched()).await;

    assert_eq!(worker.take_evaluation().await.source, fetched().source);
    assert_eq!(
        farm.service.job(&farm.admin, JobId(2)).await.unwrap().definition.package,
        "nightly"
    );
    assert_eq!(worker.find(&recipes.roots[1]).await.unwrap(), run);
    worker.succeed().await;
    assert_eq!(code(worker.find(&recipes.roots[0]).await), Some(ErrorCode::Conflict));
    worker.take().await;
    worker.realise().await;
    let ended = farm.run(run).await;
    assert_eq!((ended.state, ended.counts.total()), (RunState::Succeeded, 3));
}

#[tokio::test]
async fn the_evaluation_fetches_by_itself_while_every_nix_worker_may() {
    let farm = farm_with_nightly().await;
    let mut commands_only = Worker::new(&farm, "plain");
    commands_only.state.worker.nix = None;
    commands_only.call(0.0).await.unwrap();
    Worker::fetcher(&farm).await;
    assert_eq!(farm.run(farm.trigger().await).await.counts.total(), 1);
    let only = farm.service.job(&farm.admin, JobId(1)).await.unwrap().definition;
    assert_eq!((&*only.name, only.requirements.ability), ("evaluate", Ability::Fetches));

    Worker::new(&farm, "offline from the world").call(0.0).await.unwrap();
    assert_eq!(farm.run(farm.trigger().await).await.counts.total(), 2);
}

#[tokio::test]
async fn a_task_belongs_to_its_project() {
    let farm = farm_with_nightly().await;
    let member = farm.caller(Role::Member, &["site"]).await;
    let stranger = farm.caller(Role::Member, &["other"]).await;
    let viewer = farm.caller(Role::Viewer, &[]).await;
    for (caller, name, revision, refusal) in [
        (&stranger, "nightly", None, Some(ErrorCode::NotFound)),
        (&viewer, "nightly", None, Some(ErrorCode::Forbidden)),
        (&member, "weekly", None, Some(ErrorCode::NotFound)),
        (&member, "nightly", Some("main".into()), Some(ErrorCode::Invalid)),
        (&member, "nightly", None, None),
    ] {
        let started =
            farm.service.trigger(caller, "site", name, Trigger { revision, ..Trigger::default() });
        assert_eq!(code(started.await), refusal);
    }
    let tasks = async |caller| farm.service.tasks(caller, Paging::default()).await.unwrap().items;
    assert_eq!(tasks(&viewer).await[0].last_run, Some(RunId(1)));
    assert_eq!(tasks(&stranger).await, []);
}

#[tokio::test]
async fn an_interval_counts_from_the_last_start_and_waits_for_its_run() {
    let every = |name: &str, secs| TaskConfig {
        name: name.into(),
        interval: Some(Span::from_secs(secs)),
        ..nightly()
    };
    let runs_of = async |farm: &Farm, task| {
        let runs = farm.service.runs(&farm.admin, &RunFilter::default(), Paging::default()).await;
        let runs = runs.unwrap().items.into_iter();
        Vec::from_iter(runs.filter(|run| run.task.as_deref() == Some(task)).map(|run| run.id))
    };
    let cancel_latest_of = async |farm: &Farm, task, count| {
        eventually(async || runs_of(farm, task).await.len() == count).await;
        let latest = Target::Run(runs_of(farm, task).await[0]);
        farm.service.cancel(&farm.admin, latest).await.unwrap();
    };
    let tasks = vec![every("rare", 3600.0), every("busy", 0.05), every("often", 0.05)];
    let farm = Farm::configured(|config| config.live.tasks = tasks).await;
    cancel_latest_of(&farm, "rare", 1).await;
    let farm = farm.restarted().await;
    for count in 1..=4 {
        cancel_latest_of(&farm, "often", count).await;
    }
    assert_eq!([runs_of(&farm, "rare").await.len(), runs_of(&farm, "busy").await.len()], [1, 1]);
}

#[tokio::test]
async fn one_slot_builds_an_import_and_evaluates_again_even_if_planning_was_cut_short() {
    let farm = farm_with_nightly().await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    let farm = farm.restarted().await;
    let mut worker = Worker::fetcher(&farm).await;
    let run = farm.trigger().await;
    worker.take_evaluation().await;
    farm.sql("ALTER TABLE paths RENAME summary TO mislaid").await;
    worker.defer(&recipes.roots[0]).await;
    let farm = farm.restarted().await;
    worker.service = farm.service.clone();
    assert_eq!(farm.run(run).await.counts.total(), 1);
    farm.sql("ALTER TABLE paths RENAME mislaid TO summary").await;

    for _ in ["lib", "app"] {
        worker.take().await;
        worker.realise().await;
    }
    let again = worker.take_evaluation().await;
    assert_eq!((again.imports, again.source), (vec![recipes.output(0)], fetched().source));
    worker.succeed().await;
    assert_eq!(farm.run(run).await.state, RunState::Succeeded);
    let summary = farm.service.explanation(&farm.admin, JobId(1)).await.unwrap().summary;
    assert!(summary.ends_with("It gave up its slot once to have an import built."), "{summary}");
}

#[tokio::test]
async fn an_evaluation_that_gets_nowhere_with_its_imports_fails() {
    let recipes = Recipes::app_and_lib().await;
    for (most, second, expected) in [(9, 1, "it asked again for"), (1, 0, "nix.max_deferrals")] {
        let farm = Farm::configured(|config| {
            (config.live.tasks, config.nix.max_deferrals) = (vec![nightly()], most);
        });
        let farm = farm.await;
        farm.import(&Vec::from_iter(&recipes.objects())).await.unwrap();
        let mut worker = Worker::fetcher(&farm).await;
        farm.trigger().await;
        worker.take_evaluation().await;
        worker.defer(&recipes.roots[1]).await;
        worker.take().await;
        worker.realise().await;
        worker.take_evaluation().await;
        worker.defer(&recipes.roots[second]).await;
        eventually(async || farm.job(1).await.state == JobState::Failed).await;
        let summary = farm.service.explanation(&farm.admin, JobId(1)).await.unwrap().summary;
        assert!(summary.starts_with("Failed after it had stopped on fetcher"), "{summary}");
        assert!(summary.contains(expected), "{summary}");
    }
}
