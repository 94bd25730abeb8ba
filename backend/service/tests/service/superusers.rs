//! Which jobs go to a worker that takes only superusers'.

use serde_json::{Value, json};
use tally_model::explain::Hold;
use tally_model::record::Ability;
use tally_model::spec::Modification;
use tally_model::{JobId, Outcome};
use tally_protocol::api::{Dispatch, Role};
use tally_protocol::nix::{BuildSpec, MoreTargets, Uploader};
use tally_service::Target;

use crate::farm::{Farm, body, file, one_job_in};
use crate::nix::{Recipes, bundle_of, in_pieces, target};
use crate::tasks::{fetched, nightly};
use crate::worker::Worker;

pub(crate) const COMMAND_IS_HELD: Hold = Hold::SuperusersOnly { ability: Ability::Commands };
const BUILD_IS_HELD: Hold = Hold::SuperusersOnly { ability: Ability::Builds };

impl Worker {
    pub(crate) fn for_superusers(farm: &Farm) -> Self {
        let mut worker = Self::new(farm, "wary");
        worker.state.worker.superusers_only = [Ability::Commands, Ability::Builds].into();
        worker
    }
}

async fn job_with_an_input(farm: &Farm) -> Value {
    let input = file("in", "text");
    farm.upload(&input, "text").await;
    let job = json!({"name": "a", "command": "true", "inputs": ["in"]});
    json!({"project": "site", "files": [input], "jobs": [job]})
}

#[tokio::test]
async fn after_a_restart_a_members_command_is_held_and_a_superusers_is_not() {
    for farm in Farm::on_each_database().await {
        let member = farm.caller(Role::Member, &["site"]).await;
        Worker::for_superusers(&farm).call(0.0).await.unwrap();
        let submitted = farm.service.submit(&member, body(one_job_in("site"))).await.unwrap();
        assert!(submitted.warnings[0].contains("--trust-submitters"), "{submitted:?}");
        let spec = body(job_with_an_input(&farm).await);
        assert_eq!(farm.service.submit(&farm.admin, spec).await.unwrap().warnings, [""; 0]);

        let farm = farm.restarted().await;
        let mut worker = Worker::for_superusers(&farm);
        worker.state.boot = 2;
        worker.take().await;
        assert_eq!(worker.assignment().job, JobId(2));
        worker.succeed().await;
        assert_eq!(farm.hold_on(&mut worker, 1).await, COMMAND_IS_HELD);

        let mut silent_on_it = Worker::new(&farm, "other");
        silent_on_it.take().await;
        assert_eq!(silent_on_it.assignment().job, JobId(1));
    }
}

#[tokio::test]
async fn nothing_that_a_superuser_does_to_a_members_command_makes_it_theirs() {
    let farm = Farm::on_sqlite().await;
    let (service, admin) = (&farm.service, &farm.admin);
    let member = farm.caller(Role::Member, &["site"]).await;
    let run = service.submit(&member, body(one_job_in("site"))).await.unwrap().run;
    service.cancel(admin, Target::Run(run)).await.unwrap();
    service.retry(admin, Target::Run(run)).await.unwrap();
    service.modify(admin, run, Modification::default()).await.unwrap();
    service.prioritize(admin, Target::Run(run), true).await.unwrap();
    assert_eq!(farm.hold_on(&mut Worker::for_superusers(&farm), 1).await, COMMAND_IS_HELD);
    let by_hand = service.dispatch(admin, JobId(1), Dispatch { worker: "wary".into() }).await;
    assert!(by_hand.unwrap_err().message.contains("takes only superusers' commands"));
}

#[tokio::test]
async fn a_superusers_command_stays_theirs_until_a_member_modifies_or_retries_it() {
    let farm = Farm::on_sqlite().await;
    let (service, admin) = (&farm.service, &farm.admin);
    let member = farm.caller(Role::Member, &["site"]).await;
    let mut worker = Worker::for_superusers(&farm);
    let run = farm.submit(job_with_an_input(&farm).await).await;
    service.modify(admin, run, Modification::default()).await.unwrap();
    for retrier in [admin, &member] {
        worker.take().await;
        worker.fail().await;
        service.retry(retrier, Target::Job(JobId(1))).await.unwrap();
    }
    assert_eq!(farm.hold_on(&mut worker, 1).await, COMMAND_IS_HELD);

    let elsewhere = json!({"name": "a", "command": "true", "avoid": ["wary"]});
    let run = farm.submit(json!({"project": "site", "jobs": [elsewhere]})).await;
    let anywhere = serde_json::from_value::<Modification>(json!({"avoid": []})).unwrap();
    service.modify(&member, run, anywhere).await.unwrap();
    service.modify(admin, run, Modification::default()).await.unwrap();
    assert_eq!(farm.hold_on(&mut worker, 2).await, COMMAND_IS_HELD);
}

#[tokio::test]
async fn a_derivation_is_held_until_a_superuser_asks_for_it() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::app_and_lib().await;
    let member = farm.caller(Role::Member, &["site"]).await;
    let bundle = bundle_of(&Vec::from_iter(&recipes.objects())).await;
    farm.service.import_paths(&member, Uploader::default(), in_pieces(&bundle)).await.unwrap();
    let open = BuildSpec { project: Some("site".into()), more: true, ..BuildSpec::default() };
    let run = farm.build(open).await;
    let superusers = MoreTargets { targets: vec![target("lib", &recipes.roots[1])], more: true };
    farm.service.add_targets(&farm.admin, run, superusers).await.unwrap();
    let members = MoreTargets { targets: vec![target("app", &recipes.roots[0])], more: false };
    farm.service.add_targets(&member, run, members).await.unwrap();
    let mut worker = Worker::for_superusers(&farm);
    assert_eq!(farm.hold_on(&mut worker, 1).await, BUILD_IS_HELD);

    farm.build(recipes.spec(1)).await;
    worker.take().await;
    worker.realise().await;
    assert_eq!(farm.hold_on(&mut worker, 2).await, BUILD_IS_HELD);
}

#[tokio::test]
async fn a_task_is_evaluated_there_and_not_built() {
    let farm = Farm::configured(|config| config.live.tasks = vec![nightly()]).await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    farm.trigger().await;
    let mut worker = Worker::for_superusers(&farm);
    worker.state.worker.can_fetch = true;
    worker.take().await;
    worker.produce(Outcome::Succeeded, fetched()).await;
    worker.take().await;
    worker.find(&recipes.roots[1]).await.unwrap();
    worker.succeed().await;
    assert_eq!(farm.hold_on(&mut worker, 3).await, BUILD_IS_HELD);
}
