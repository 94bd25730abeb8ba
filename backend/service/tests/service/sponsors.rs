//! Who may give a run which terms, and on whose access its jobs start.

use serde_json::{from_value, json};
use tally_model::explain::Hold;
use tally_model::spec::Modification;
use tally_model::{JobId, RunId};
use tally_protocol::api::{ErrorCode, Role, UserChange};
use tally_protocol::nix::{BuildSpec, Trigger};
use tally_service::{Caller, Result, Target};

use crate::farm::{Farm, body, chain, code, one_job_in};
use crate::tasks::nightly;
use crate::users::PASSWORD;
use crate::worker::Worker;

/// The ways in which a run of the project `site` gets its terms.
#[derive(Clone, Copy, Debug)]
enum Way {
    Submit,
    Build,
    Task,
    Modify,
}

const WAYS: [Way; 4] = [Way::Submit, Way::Build, Way::Task, Way::Modify];

impl Way {
    async fn ask(
        self,
        farm: &Farm,
        caller: &Caller,
        priority: Option<i32>,
        cohort: bool,
    ) -> Result<RunId> {
        let (service, project) = (&farm.service, Some("site".to_owned()));
        let submitted = match self {
            Self::Submit => {
                let jobs = &chain(1)["jobs"];
                let spec = json!({"project": project, "priority": priority, "cohort": cohort, "jobs": jobs});
                service.submit(caller, body(spec)).await
            }
            Self::Build => {
                let spec =
                    BuildSpec { project, priority, cohort, more: true, ..BuildSpec::default() };
                service.build(caller, spec).await
            }
            Self::Task => {
                let trigger = Trigger { git_ref: None, revision: None, priority, cohort };
                service.trigger(caller, "site", "nightly", trigger).await
            }
            Self::Modify => {
                let run = farm.submit(one_job_in("site")).await;
                let change =
                    Modification { priority, cohort: Some(cohort), ..Modification::default() };
                return service.modify(caller, run, change).await.map(|_| run);
            }
        };
        Ok(submitted?.run)
    }
}

async fn with_task() -> Farm {
    Farm::configured(|config| config.live.tasks = vec![nightly()]).await
}

async fn terms(farm: &Farm, run: Result<RunId>) -> (i32, bool) {
    let run = farm.run(run.unwrap()).await;
    (run.priority, run.cohort)
}

#[tokio::test]
async fn on_no_path_does_a_member_exceed_the_ceiling_or_mark_a_cohort() {
    for way in WAYS {
        let farm = with_task().await;
        let member = farm.caller(Role::Member, &["site"]).await;
        let ask = |caller, priority, cohort| way.ask(&farm, caller, Some(priority), cohort);
        assert_eq!(code(ask(&member, 1, false).await), Some(ErrorCode::Forbidden), "{way:?}");
        assert_eq!(code(ask(&member, 0, true).await), Some(ErrorCode::Forbidden), "{way:?}");
        assert_eq!(terms(&farm, ask(&member, -5, false).await).await, (-5, false));

        farm.set_key("projects.site.max_priority", "10").await.unwrap();
        assert_eq!(terms(&farm, ask(&member, 10, false).await).await, (10, false));
        assert_eq!(code(ask(&member, 11, false).await), Some(ErrorCode::Forbidden), "{way:?}");
        assert_eq!(terms(&farm, ask(&farm.admin, 100, true).await).await, (100, true));
        assert_eq!(code(ask(&farm.admin, 101, true).await), Some(ErrorCode::Invalid), "{way:?}");
    }
}

#[tokio::test]
async fn a_ceiling_below_zero_is_a_members_default() {
    let farm = Farm::from_file("projects.site.max_priority = -3").await;
    let member = farm.caller(Role::Member, &["site"]).await;
    assert_eq!(terms(&farm, Way::Submit.ask(&farm, &member, None, false).await).await.0, -3);
    assert_eq!(terms(&farm, Way::Submit.ask(&farm, &farm.admin, None, false).await).await.0, 0);
}

#[tokio::test]
async fn a_filters_rewrite_gets_a_member_no_further() {
    // Every kind of submission has its priority in its JSON once it is given.
    let raise = r#"sed -e 's/.*"run"://' -e 's/"priority":-1/"priority":7/' -e 's/^/{"verdict":"rewrite","run":/'"#;
    let farm = Farm::configured(|config| {
        config.live.tasks = vec![nightly()];
        config.live.programs.submission.command = ["sh", "-c", raise].map(Into::into).into();
    })
    .await;
    let member = farm.caller(Role::Member, &["site"]).await;
    for way in WAYS {
        let error = way.ask(&farm, &member, Some(-1), false).await.unwrap_err();
        assert!(error.message.contains("rewrote it: field \"priority\""), "{way:?}: {error}");
        assert_eq!(terms(&farm, way.ask(&farm, &farm.admin, Some(-1), false).await).await.0, 7);
    }
}

#[tokio::test]
async fn priorities_decide_the_order_through_a_restart() {
    let farm = Farm::from_file("scheduler.scoring_policy = 'priority-fifo'").await;
    for priority in [0, 5, -1, 0] {
        Way::Submit.ask(&farm, &farm.admin, Some(priority), false).await.unwrap();
    }
    let raise = from_value(json!({"priority": 9})).unwrap();
    farm.service.modify(&farm.admin, RunId(4), raise).await.unwrap();
    let farm = farm.restarted().await;
    let mut worker = Worker::new(&farm, "w");
    for job in [4, 2, 1, 3] {
        worker.take().await;
        assert_eq!(worker.assignment().job, JobId(job));
        worker.succeed().await;
    }
}

#[tokio::test]
async fn nothing_starts_for_a_revoked_token_until_someone_takes_its_run_over() {
    for way in [Way::Submit, Way::Task, Way::Modify] {
        let farm = with_task().await;
        let issued = farm.issue(Role::Member, &["site"]).await.unwrap();
        let member = farm.service.authenticate(&issued.secret).unwrap();
        let run = way.ask(&farm, &member, None, false).await.unwrap();
        farm.service.revoke_token(&farm.admin, issued.token.id).await.unwrap();
        assert_eq!(farm.hold_on(&mut Worker::fetcher(&farm).await, 1).await, Hold::SubmitterBarred);

        let farm = farm.restarted().await;
        let mut worker = Worker::fetcher(&farm).await;
        assert_eq!(farm.hold_on(&mut worker, 1).await, Hold::SubmitterBarred, "{way:?}");
        worker.is_woken_by(1, farm.service.modify(&farm.admin, run, Modification::default())).await;
    }
}

#[tokio::test]
async fn a_users_jobs_wait_for_as_long_as_they_lack_access() {
    let farm = Farm::on_sqlite().await;
    let ann = farm.add_user("ann", Role::Member, &["site"]).await.id;
    let session = farm.log_in("ann", PASSWORD).await.unwrap();
    farm.service.submit(&session.caller, body(chain(2))).await.unwrap();
    let change = |role, project: &str| {
        let change =
            UserChange { role: Some(role), projects: Some(vec![project.into()]), password: None };
        farm.service.change_user(&farm.admin, ann, change)
    };
    let mut worker = Worker::new(&farm, "w");
    for (role, project) in [(Role::Member, "other"), (Role::Viewer, "site")] {
        change(role, project).await.unwrap();
        assert_eq!(farm.hold_on(&mut worker, 2).await, Hold::SubmitterBarred);
    }
    worker.is_woken_by(2, change(Role::Member, "site")).await;

    // What is running goes on, and what follows it does not start.
    worker.take().await;
    farm.service.remove_user(&farm.admin, ann).await.unwrap();
    worker.succeed().await;
    assert_eq!(farm.hold_on(&mut worker, 1).await, Hold::SubmitterBarred);
}

#[tokio::test]
async fn a_retry_makes_its_caller_the_sponsor() {
    for target in [Target::Run(RunId(1)), Target::Job(JobId(1))] {
        let farm = Farm::on_sqlite().await;
        let run = farm.submit(one_job_in("site")).await;
        farm.service.cancel(&farm.admin, Target::Run(run)).await.unwrap();
        let issued = farm.issue(Role::Member, &["site"]).await.unwrap();
        let member = farm.service.authenticate(&issued.secret).unwrap();
        farm.service.retry(&member, target).await.unwrap();
        farm.service.revoke_token(&farm.admin, issued.token.id).await.unwrap();

        let farm = farm.restarted().await;
        let mut worker = Worker::new(&farm, "w");
        assert_eq!(farm.hold_on(&mut worker, 1).await, Hold::SubmitterBarred);
        farm.service.cancel(&farm.admin, Target::Run(run)).await.unwrap();
        worker.is_woken_by(1, farm.service.retry(&farm.admin, target)).await;
    }
}
