//! Ordering providers.

use serde_json::json;
use tally_model::{JobId, JobState, RunState};
use tally_protocol::api::Role;
use tally_protocol::programs::ProviderFault;
use tally_service::{Caller, Program, Target};

use super::{BRIEF, Desk, HANG, explained, held, jobs, reload_pool, work};
use crate::farm::{Farm, eventually, soon};
use crate::worker::Worker;

/// The youngest job first, which no policy would choose. Given jobs, it first runs the file `mood`.
const REVERSE: &str = "
print(os.getpid(), file=open('starts', 'a'), flush=True)
for line in sys.stdin:
    print(line, end='', file=open('requests', 'a'), flush=True)
    order = sorted((job['id'] for job in json.loads(line)['pending']), reverse=True)[:64]
    if order and os.path.exists('mood'):
        exec(open('mood').read())
    print(json.dumps(order))
open('closed', 'w').write('yes\\n')
";

async fn farm_with(provider: Program) -> Farm {
    Farm::configured(|config| config.live.programs.provider = provider).await
}

fn fault(farm: &Farm, caller: &Caller) -> Option<ProviderFault> {
    farm.service.programs(caller).unwrap().provider_fault
}

#[tokio::test]
async fn one_process_is_told_only_ids_and_times_and_its_order_is_followed() {
    let desk = Desk::new();
    let farm = farm_with(desk.python(REVERSE)).await;
    let run = farm.submit(jobs(&["a", "b", "c", "d"])).await;
    let mut busy = Worker::new(&farm, "busy");
    let attempt = busy.take().await;
    assert_eq!(busy.assignment().job, JobId(4));
    assert_eq!(work(&mut Worker::new(&farm, "w"), 3).await, [3, 2, 1]);
    assert!(explained(&farm, &farm.admin, 3).await.contains("ProviderRule"));

    let created_at = farm.run(run).await.created_at.micros() as f64 / 1e6;
    let expected = json!({
        "version": 1,
        "pending": [{"id": 1, "project_id": 1, "created_at": created_at}],
        "active": [{"id": attempt, "job_id": 4, "project_id": 1}],
    });
    assert!(desk.requests().contains(&expected), "{:?}", desk.requests());
    assert_eq!(desk.lines("starts").len(), 1);
    farm.service.shutdown().await;
    assert_eq!(desk.lines("closed"), ["yes"]);
}

#[tokio::test]
async fn an_empty_reply_leaves_the_order_to_the_policy() {
    let desk = Desk::new();
    let farm = farm_with(desk.sh("while read -r line; do echo '[]'; done")).await;
    farm.submit(jobs(&["a", "b", "c"])).await;
    assert_eq!(work(&mut Worker::new(&farm, "w"), 3).await, [1, 2, 3]);
}

#[tokio::test]
async fn priority_filters_and_the_activation_filter_come_before_its_order() {
    let desk = Desk::new();
    let farm = Farm::configured(|config| {
        config.live.programs.provider = desk.python(REVERSE);
        config.live.programs.activation = desk.sh("! grep -q '\"name\":\"barred\"'");
    })
    .await;
    let mut run = jobs(&["urgent", "b", "c", "barred", "misfit"]);
    run["jobs"][4]["features"] = json!(["kvm"]);
    farm.submit(run).await;
    farm.service.prioritize(&farm.admin, Target::Job(JobId(1)), true).await.unwrap();
    let mut worker = Worker::new(&farm, "w");
    assert_eq!(work(&mut worker, 3).await, [1, 3, 2]);
    held(&farm, &mut worker, 4, "activation filter said").await;
    held(&farm, &mut worker, 5, "kvm").await;
}

#[tokio::test]
async fn a_limit_holds_the_jobs_that_it_names() {
    let desk = Desk::new();
    let farm = Farm::configured(|config| {
        config.live.programs.provider = desk.python(REVERSE);
        config.live.scheduler.max_running = Some(1);
    })
    .await;
    farm.submit(jobs(&["a", "b"])).await;
    let mut worker = Worker::new(&farm, "w");
    worker.state.worker.slots = 2;
    worker.take().await;
    held(&farm, &mut worker, 1, "farm_limit").await;
    worker.succeed().await;
    assert_eq!(work(&mut worker, 1).await, [1]);
}

#[tokio::test]
async fn a_veto_holds_the_job_that_it_names_first() {
    let desk = Desk::new();
    let farm = farm_with(desk.python(REVERSE)).await;
    let mut run = jobs(&["small", "large"]);
    run["jobs"][1]["memory"] = json!("6GiB");
    farm.submit(run).await;
    let mut worker = Worker::new(&farm, "w");
    worker.state.metrics.memory_total_bytes = Some(8 << 30);
    worker.state.metrics.memory_free_bytes = Some(2 << 30);
    assert_eq!(work(&mut worker, 1).await, [1]);
    let proposed_first = |request: &serde_json::Value| request["pending"][1]["id"] == 2;
    assert!(desk.requests().iter().any(proposed_first));
    assert_eq!(farm.job(2).await.state, JobState::Queued);
}

#[tokio::test]
async fn after_any_fault_nothing_starts_until_it_answers_well_again() {
    let wrong = "its reply is wrong";
    let moods = [
        ("order = [4242]", wrong, "job 4242, which is not"),
        ("order = order[:1] * 2", wrong, "job 2 twice"),
        ("order = order * 33", wrong, "names 66 jobs"),
        ("order = {'their': 'words'}", wrong, "their"),
        ("order = 'x' * 999999", wrong, "more than 65536 bytes"),
        ("sys.exit('their words')", "it ended with exit status: 1", "their words"),
        ("os.write(1, b'[]\\ntheir words\\n')", "more than one line", ""),
    ];
    let try_mood = async |(mood, problem, words): (&str, &str, &str)| {
        let desk = Desk::new();
        desk.write("mood", mood);
        let farm = farm_with(desk.python(REVERSE)).await;
        let run = farm.submit(jobs(&["a", "b"])).await;
        let mut worker = Worker::new(&farm, "w");
        held(&farm, &mut worker, 2, problem).await;
        eventually(async || fault(&farm, &farm.admin).unwrap().failures > 1).await;
        held(&farm, &mut worker, 1, "while the ordering provider fails").await;
        let detail = fault(&farm, &farm.admin).unwrap().detail.unwrap();
        assert!(detail.contains(words), "{mood}: {detail}");

        let member = farm.caller(Role::Member, &["default"]).await;
        let status = farm.service.programs(&member).unwrap();
        assert_eq!(status.provider.unwrap().command, None);
        assert_eq!(status.provider_fault.unwrap().detail, None);
        let told = explained(&farm, &member, 1).await;
        assert!(told.contains(problem) && !told.contains(&detail), "{told}");

        desk.write("mood", "");
        assert_eq!(work(&mut worker, 2).await, [2, 1], "{mood}");
        assert_eq!(fault(&farm, &farm.admin), None);
        assert_eq!(farm.run(run).await.state, RunState::Succeeded);
    };
    futures_util::future::join_all(moods.map(try_mood)).await;
}

#[tokio::test]
async fn one_that_fails_at_the_start_is_killed_and_restarted_while_the_service_takes_runs() {
    let desk = Desk::new();
    let script = format!("[ -e well ] || {{ {HANG}; }}; while read -r line; do echo '[]'; done");
    let farm = farm_with(Program { timeout: BRIEF, ..desk.sh(&script) }).await;
    farm.submit(jobs(&["a"])).await;
    let mut worker = Worker::new(&farm, "w");
    held(&farm, &mut worker, 1, "it took more than").await;
    desk.child_ends().await;
    desk.write("well", "");
    assert_eq!(work(&mut worker, 1).await, [1]);
}

#[tokio::test]
async fn one_that_dies_between_requests_is_restarted_unasked() {
    let desk = Desk::new();
    let script = "echo >> starts; read -r line; echo '[]'; sleep 600 & echo $! >> child";
    let _farm = farm_with(desk.sh(script)).await;
    desk.has_lines("starts", 2).await;
    desk.child_ends().await;
}

#[tokio::test]
async fn results_are_taken_while_it_hangs_and_a_shutdown_ends_it() {
    let desk = Desk::new();
    let farm = farm_with(desk.python(REVERSE)).await;
    let first = farm.submit(jobs(&["first"])).await;
    let mut busy = Worker::new(&farm, "busy");
    busy.take().await;
    desk.write("mood", &format!("os.system('{HANG}')"));
    farm.submit(jobs(&["second"])).await;
    held(&farm, &mut Worker::new(&farm, "idle"), 2, "waiting for the ordering provider").await;
    desk.has_lines("child", 1).await;

    soon(busy.succeed()).await;
    assert_eq!(farm.run(first).await.state, RunState::Succeeded);
    farm.service.shutdown().await;
    desk.child_ends().await;
}

#[tokio::test]
async fn a_reloaded_pool_is_served_by_the_same_process() {
    let desk = Desk::new();
    desk.write(
        "mood",
        "os.system('echo >> asked; while [ -e mood -a ! -e go ]; do sleep 0.05; done')",
    );
    let farm = farm_with(desk.python(REVERSE)).await;
    farm.submit(jobs(&["a", "b", "c"])).await;
    let mut worker = Worker::new(&farm, "w");
    held(&farm, &mut worker, 1, "waiting for the ordering provider").await;
    desk.has_lines("asked", 1).await;

    reload_pool(&farm).await;
    desk.write("go", "");
    assert_eq!(work(&mut worker, 3).await, [3, 2, 1]);
    assert_eq!(desk.lines("starts").len(), 1);
}
