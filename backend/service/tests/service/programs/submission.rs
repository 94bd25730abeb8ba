//! The submission filter.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tally_model::{RunId, RunState};
use tally_protocol::api::{ErrorCode, Role, RunWait, Submitted};
use tally_service::{Caller, Program, Result};

use super::{BRIEF, Desk, HANG, jobs, work};
use crate::farm::{Farm, body, chain, code, file, soon, waiting};
use crate::superusers::COMMAND_IS_HELD;
use crate::worker::Worker;

/// Notes the request, and runs the file `reply`.
pub(super) const SCRIPTED: &str = "cat >> requests; . ./reply";
const ACCEPT: &str = r#"echo '{"verdict": "accept"}'"#;

pub(super) async fn farm_with(filter: Program) -> Farm {
    Farm::configured(|config| config.live.programs.submission = filter).await
}

pub(super) fn reply(desk: &Desk, reply: Value) {
    desk.write("reply", &format!("cat <<'END'\n{reply}\nEND"));
}

async fn submit(farm: &Farm, caller: &Caller) -> Result<Submitted> {
    farm.service.submit(caller, body(jobs(&["a"]))).await
}

pub(super) async fn assert_no_run(farm: &Farm) {
    let first = farm.service.run(&farm.admin, RunId(1), RunWait::default()).await;
    assert_eq!(code(first), Some(ErrorCode::NotFound));
}

#[tokio::test]
async fn it_is_told_who_submits_what_and_its_note_is_passed_on() {
    let desk = Desk::new();
    reply(&desk, json!({"verdict": "accept", "message": "mind the quota"}));
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let member = farm.caller(Role::Member, &["apps"]).await;
    let warnings = submit(&farm, &member).await.unwrap().warnings;
    assert!(warnings.contains(&"the submission filter says: mind the quota".into()));
    let expected = json!({
        "version": 1, "kind": "jobs", "project": "apps", "run_id": null, "run": jobs(&["a"]),
        "submitter": {"name": member.name(), "role": "member", "projects": ["apps"]},
    });
    assert_eq!(desk.requests(), [expected]);

    // What would be refused anyway never reaches it.
    assert_eq!(
        code(farm.service.submit(&member, body(jobs(&["a", "a"]))).await),
        Some(ErrorCode::Invalid)
    );
    assert_eq!(desk.requests().len(), 1);
}

#[tokio::test]
async fn a_rejection_reaches_the_user_as_text() {
    let desk = Desk::new();
    reply(&desk, json!({"verdict": "reject", "message": "not on\u{1b}[2J Fridays"}));
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let error = submit(&farm, &farm.admin).await.unwrap_err();
    assert_eq!(error.code, ErrorCode::Forbidden);
    assert_eq!(error.message, "the submission filter rejected it: not on\\u{1b}[2J Fridays");
    assert_no_run(&farm).await;
}

#[tokio::test]
async fn a_large_run_is_queued_as_it_is_rewritten() {
    let desk = Desk::new();
    let farm = farm_with(desk.python(
        "run = json.load(sys.stdin)['run']\nrun['jobs'][0]['name'] = 'renamed'\n\
         print(json.dumps({'verdict': 'rewrite', 'run': run}))",
    ))
    .await;
    farm.submit(chain(3000)).await;
    assert_eq!([farm.job(1).await.name, farm.job(3000).await.name], ["renamed", "j2999"]);
}

#[tokio::test]
async fn a_members_command_is_no_superusers_for_being_rewritten() {
    let desk = Desk::new();
    reply(&desk, json!({"verdict": "rewrite", "run": jobs(&["b"])}));
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    submit(&farm, &farm.caller(Role::Member, &["apps"]).await).await.unwrap();
    assert_eq!(farm.hold_on(&mut Worker::for_superusers(&farm), 1).await, COMMAND_IS_HELD);
}

#[tokio::test]
async fn a_rewrite_is_validated_and_authorised_as_the_same_caller() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let member = farm.caller(Role::Member, &["apps"]).await;
    let absent = file("data", "never uploaded");
    for (field, value, expected) in [
        ("project", json!("theirs"), ErrorCode::Forbidden),
        ("cohort", json!(true), ErrorCode::Forbidden),
        ("priority", json!(100), ErrorCode::Forbidden),
        ("jobs", json!([{"name": "a", "command": "true", "needs": ["a"]}]), ErrorCode::Invalid),
        ("files", json!([absent]), ErrorCode::Invalid),
    ] {
        let mut run = jobs(&["a"]);
        run[field] = value;
        reply(&desk, json!({"verdict": "rewrite", "run": run}));
        let error = submit(&farm, &member).await.unwrap_err();
        assert_eq!(error.code, expected, "{error}");
        assert!(error.message.starts_with("as the submission filter rewrote it"), "{error}");
    }
    assert_no_run(&farm).await;
}

#[tokio::test]
async fn a_crash_or_a_bad_reply_refuses_the_run_and_only_superusers_get_the_details() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let member = farm.caller(Role::Member, &["apps"]).await;
    let wrong = "its reply is wrong";
    for (script, problem, detail) in [
        (&*format!("{ACCEPT}; echo oops >&2; exit 3"), "exit status: 3", "oops"),
        ("true", wrong, "EOF"),
        ("yes", wrong, "it has more than"),
        (r#"echo '{"verdict": "acept"}'"#, wrong, "did you mean `accept`"),
        (r#"echo '{"verdict": "rewrite"}'"#, wrong, "goes with the verdict"),
        (r#"echo '{"verdict": "accept", "run": {}}'"#, wrong, "goes with the verdict"),
        (r#"echo '{"verdict": "rewrite", "run": {"jbos": []}}'"#, wrong, "did you mean `jobs`"),
    ] {
        desk.write("reply", script);
        let for_member = submit(&farm, &member).await.unwrap_err().message;
        assert!(for_member.contains(problem) && !for_member.contains(detail), "{for_member}");
        let for_admin = submit(&farm, &farm.admin).await.unwrap_err().message;
        assert!(
            for_admin.contains("nothing was changed") && for_admin.contains(detail),
            "{for_admin}"
        );
    }
    assert_no_run(&farm).await;
}

#[tokio::test]
async fn a_time_out_refuses_the_run_and_ends_the_filter_s_children() {
    let desk = Desk::new();
    let farm = farm_with(Program { timeout: BRIEF, ..desk.sh(HANG) }).await;
    let error = submit(&farm, &farm.admin).await.unwrap_err();
    assert!(error.message.contains("it took more than"), "{error}");
    desk.child_ends().await;
    assert_no_run(&farm).await;
}

#[tokio::test]
async fn a_child_that_it_leaves_behind_is_ended_and_delays_nothing() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh(&format!("sleep 600 & echo $! > child; {ACCEPT}"))).await;
    soon(submit(&farm, &farm.admin)).await.unwrap();
    desk.child_ends().await;
}

#[tokio::test]
async fn a_caller_who_loses_access_while_it_thinks_is_refused() {
    let desk = Desk::new();
    desk.write("reply", &format!("while [ -e reply -a ! -e go ]; do sleep 0.05; done; {ACCEPT}"));
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let issued = farm.issue(Role::Member, &["apps"]).await.unwrap();
    let member = farm.service.authenticate(&issued.secret).unwrap();
    let (submitted, ()) = tokio::join!(submit(&farm, &member), async {
        desk.has_lines("requests", 1).await;
        farm.service.revoke_token(&farm.admin, issued.token.id).await.unwrap();
        desk.write("go", "");
    });
    assert_eq!(code(submitted), Some(ErrorCode::Unauthenticated));
    assert_no_run(&farm).await;
}

#[tokio::test]
async fn only_eight_hang_at_once_while_work_goes_on_and_a_shutdown_ends_them() {
    let desk = Desk::new();
    desk.write("reply", ACCEPT);
    let farm = farm_with(desk.sh(SCRIPTED)).await;
    let run = submit(&farm, &farm.admin).await.unwrap().run;
    desk.write("reply", HANG);
    let hanging = waiting(join_all((0..12).map(|_| submit(&farm, &farm.admin)))).await;
    let (refused, ()) = tokio::join!(hanging, async {
        desk.has_lines("child", 8).await;
        work(&mut Worker::new(&farm, "w"), 1).await;
        assert_eq!(farm.run(run).await.state, RunState::Succeeded);
        assert_eq!(desk.lines("child").len(), 8);
        farm.service.shutdown().await;
    });
    assert!(refused.into_iter().all(|result| code(result) == Some(ErrorCode::Unavailable)));
    desk.child_ends().await;
}
