//! Derivations that come without their `.drv` closure.

use tally_model::record::Work;
use tally_nix::derivation::Derivation;
use tally_protocol::api::{ErrorCode, NewToken, Role};
use tally_protocol::nix::{BuildSpec, MoreTargets, TargetSpec};

use crate::farm::{Farm, code};
use crate::nix::{Recipes, target, text};
use crate::worker::Worker;

fn trusted(role: Role, projects: &[&str]) -> NewToken {
    let projects = projects.iter().map(ToString::to_string).collect();
    NewToken { name: None, role, projects, trusted: true, expires_in: None }
}

#[tokio::test]
async fn only_a_trusted_token_builds_one_and_the_real_file_wins() {
    for farm in Farm::on_each_database().await {
        let recipes = Recipes::app_and_lib().await;
        let lib = &recipes.roots[1];
        let mut forged = Derivation::parse(lib, &recipes.text(lib)).unwrap();
        forged.builder = "/bin/forger".into();
        let file = text(forged.to_text(), &[]);
        let member = farm.caller(Role::Member, &["default"]).await;
        farm.send(&member, &[&file]).await.unwrap();
        let targets =
            vec![TargetSpec { resolved: Some(file.0.path.clone()), ..target("lib", lib) }];
        let spec = BuildSpec { targets: targets.clone(), ..BuildSpec::default() };

        assert_eq!(
            code(farm.service.build(&member, spec.clone()).await),
            Some(ErrorCode::Forbidden)
        );
        let open = BuildSpec { more: true, ..BuildSpec::default() };
        let open = farm.service.build(&member, open).await.unwrap().run;
        let added = farm.service.add_targets(&member, open, MoreTargets { targets, more: false });
        assert_eq!(code(added.await), Some(ErrorCode::Forbidden));
        assert_eq!(farm.sql("SELECT id FROM jobs").await, 0);

        let token = farm.service.create_token(&farm.admin, trusted(Role::Member, &["default"]));
        let secret = token.await.unwrap().secret;
        let farm = farm.restarted().await;
        let caller = farm.service.authenticate(&secret).unwrap();
        let mut worker = Worker::new(&farm, "w");
        for expected in [Some(file.0.path.clone()), None] {
            farm.service.build(&caller, spec.clone()).await.unwrap();
            worker.take().await;
            let Work::Derivation(work) = worker.work() else { panic!("{:?}", worker.work()) };
            assert_eq!((&work.derivation, work.resolved), (lib, expected));
            worker.produce(tally_model::Outcome::Failed, Default::default()).await;
            farm.send(&caller, &Vec::from_iter(&recipes.objects())).await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_viewer_or_worker_cannot_be_trusted() {
    let farm = Farm::on_sqlite().await;
    for role in [Role::Viewer, Role::Worker] {
        let created = farm.service.create_token(&farm.admin, trusted(role, &[])).await;
        assert_eq!(code(created), Some(ErrorCode::Invalid));
    }
}
