//! The activation filter.

use std::time::Duration;

use serde_json::json;
use tally_model::spec::Modification;
use tally_model::{JobId, JobState, RunState};
use tally_protocol::api::{Dispatch, Role};
use tally_service::Program;

use super::{BRIEF, Desk, HANG, explained, held, jobs, reload_pool, work};
use crate::farm::{Farm, soon};
use crate::worker::Worker;

const NEVER_AGAIN: Duration = Duration::from_secs(3600);

async fn farm_with(filter: Program, interval: Duration) -> Farm {
    Farm::configured(|config| {
        config.live.programs.activation = filter;
        config.live.programs.activation_interval = interval;
    })
    .await
}

#[tokio::test]
async fn a_refused_job_stays_queued_with_the_filter_s_words_and_is_asked_about_again() {
    let desk = Desk::new();
    let script = "cat >> requests; [ -e open ] && exit; echo looking; echo no licence; exit 1";
    let farm = farm_with(desk.sh(script), Duration::from_secs(1)).await;
    let run = farm.submit(jobs(&["a"])).await;
    let mut worker = Worker::new(&farm, "w");
    held(&farm, &mut worker, 1, "the activation filter said: no licence").await;
    let job = farm.job(1).await;
    assert_eq!((job.state, job.attempts), (JobState::Queued, 0));

    desk.write("open", "");
    work(&mut worker, 1).await;
    assert_eq!(farm.run(run).await.state, RunState::Succeeded);
    let request = &desk.requests()[0];
    assert_eq!([&request["id"], &request["run"]["id"]], [&json!(1), &json!(run)]);
    assert_eq!([&request["project"], &request["job"]["name"]], ["default", "a"]);
}

#[tokio::test]
async fn a_refused_job_holds_up_no_other_and_each_is_asked_about_once() {
    let desk = Desk::new();
    let filter = desk.sh("! tee -a requests | grep -q '\"name\":\"barred\"'");
    let farm = farm_with(filter, NEVER_AGAIN).await;
    farm.submit(jobs(&["barred", "b", "c"])).await;
    let mut worker = Worker::new(&farm, "w");
    let mut done = work(&mut worker, 2).await;
    done.sort_unstable();
    assert_eq!(done, [2, 3]);
    held(&farm, &mut worker, 1, "it ended with exit status: 1").await;
    assert_eq!(desk.requests().len(), 3);
}

#[tokio::test]
async fn a_crash_a_time_out_and_a_missing_program_each_leave_the_job_queued() {
    let desk = Desk::new();
    let missing = Program { command: vec!["/secret/place".into()], ..desk.sh("") };
    for (filter, reason) in [
        (desk.sh("kill -KILL $$"), "it ended with signal: 9"),
        (desk.sh("echo broken >&2; exit 70"), "said: broken"),
        (desk.sh("yes | head -c 3000000; echo enough; exit 1"), "said: enough"),
        (missing, "it cannot be started"),
        (Program { timeout: BRIEF, ..desk.sh(HANG) }, "it took more than"),
    ] {
        let farm = farm_with(filter, NEVER_AGAIN).await;
        farm.submit(jobs(&["a"])).await;
        held(&farm, &mut Worker::new(&farm, "w"), 1, reason).await;
        let viewer = farm.caller(Role::Viewer, &[]).await;
        let told = explained(&farm, &viewer, 1).await;
        assert!(told.contains(reason) && !told.contains("/secret"), "{told}");
    }
    desk.child_ends().await;
}

#[tokio::test]
async fn results_are_taken_while_the_filter_hangs_and_a_shutdown_ends_it() {
    let desk = Desk::new();
    let filter = desk.sh(&format!("grep -q '\"name\":\"first\"' && exit; {HANG}"));
    let farm = farm_with(filter, NEVER_AGAIN).await;
    let first = farm.submit(jobs(&["first"])).await;
    let mut busy = Worker::new(&farm, "busy");
    busy.take().await;
    farm.submit(jobs(&["second"])).await;
    held(&farm, &mut Worker::new(&farm, "idle"), 2, "waiting for the activation filter").await;
    desk.has_lines("child", 1).await;

    soon(busy.succeed()).await;
    assert_eq!(farm.run(first).await.state, RunState::Succeeded);
    farm.service.shutdown().await;
    desk.child_ends().await;
}

#[tokio::test]
async fn a_reloaded_pool_asks_for_itself_and_the_old_question_is_dropped() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh(&format!("[ -e child ] && exit; {HANG}")), NEVER_AGAIN).await;
    farm.submit(jobs(&["a"])).await;
    let mut worker = Worker::new(&farm, "w");
    held(&farm, &mut worker, 1, "waiting for the activation filter").await;
    desk.has_lines("child", 1).await;

    reload_pool(&farm).await;
    desk.child_ends().await;
    assert_eq!(work(&mut worker, 1).await, [1]);
}

#[tokio::test]
async fn more_refusals_than_may_be_open_at_once_are_all_answered() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh("cat >> requests; echo no; exit 1"), NEVER_AGAIN).await;
    let names = Vec::from_iter((1..=40).map(|number| format!("j{number}")));
    farm.submit(jobs(&Vec::from_iter(names.iter().map(String::as_str)))).await;
    let mut worker = Worker::new(&farm, "w");
    for job in 1..=40 {
        held(&farm, &mut worker, job, "said: no").await;
    }
    assert_eq!(desk.requests().len(), 40);
}

#[tokio::test]
async fn a_yes_to_a_job_that_was_modified_meanwhile_does_not_count() {
    let desk = Desk::new();
    let filter = desk.sh("tee -a requests | grep -q '\"timeout\"' && echo too long && exit 1
        while [ -e requests -a ! -e go ]; do sleep 0.05; done");
    let farm = farm_with(filter, NEVER_AGAIN).await;
    let run = farm.submit(jobs(&["a"])).await;
    let mut worker = Worker::new(&farm, "w");
    held(&farm, &mut worker, 1, "waiting for the activation filter").await;
    desk.has_lines("requests", 1).await;

    let longer = serde_json::from_value::<Modification>(json!({"timeout": "9h"})).unwrap();
    farm.service.modify(&farm.admin, run, longer).await.unwrap();
    desk.write("go", "");
    held(&farm, &mut worker, 1, "said: too long").await;
}

#[tokio::test]
async fn dispatch_by_hand_asks_afresh_and_heeds_the_answer() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh("[ -e open ] && exit; echo not yet; exit 1"), NEVER_AGAIN).await;
    farm.submit(jobs(&["a"])).await;
    let mut worker = Worker::new(&farm, "w");
    held(&farm, &mut worker, 1, "said: not yet").await;
    let by_hand = || farm.service.dispatch(&farm.admin, JobId(1), Dispatch { worker: "w".into() });
    assert!(by_hand().await.unwrap_err().message.contains("said: not yet"));
    desk.write("open", "");
    assert_eq!(by_hand().await.unwrap().attempt, worker.take().await);
}
