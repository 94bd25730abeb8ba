//! Starting, losing the service, crashing and leaving.

use rustix::process::{Pid, Signal, kill_process};
use tally_model::{AttemptId, Outcome};
use tally_protocol::api::ErrorCode;
use tally_protocol::poll::Intent;

use crate::commands::{DETACH, count_running, family};
use crate::mock::{Mock, farm, farm_with, producing, shell};
use crate::process::{Machine, Setup, eventually};

/// Starts a job that runs for long, and returns its processes and its supervisor.
fn long_job(mock: &Mock) -> (AttemptId, Vec<i32>, Pid) {
    let attempt = mock.assign(shell(&format!("echo below $PPID; {DETACH}; sleep 300")));
    let pids = family(mock, attempt);
    let supervisor = mock.log(attempt).split_whitespace().nth(1).unwrap().parse().unwrap();
    (attempt, pids, Pid::from_raw(supervisor).unwrap())
}

#[test]
fn a_killed_workers_processes_end_and_its_attempts_are_lost_when_it_returns() {
    for cgroups in [true, false] {
        let (mock, machine, mut worker) = farm_with(|machine| machine.setup.cgroups = cgroups);
        let (attempt, pids, _) = long_job(&mock);
        worker.kill();
        eventually("the job's processes end", || (count_running(&pids) == 0).then_some(()));
        let _worker = machine.start();
        assert_eq!(mock.expect(attempt, Outcome::Lost).message, "its worker restarted");
        let (first, last) =
            mock.with(|farm| (farm.polls[0].clone(), farm.polls.last().cloned().unwrap()));
        assert_eq!((first.boot, last.boot, first.worker.ledger), (1, 2, last.worker.ledger));
    }
}

#[test]
fn processes_that_outlive_worker_and_supervisor_end_at_the_next_start() {
    for cgroups in [true, false] {
        let (mock, machine, mut worker) = farm_with(|machine| machine.setup.cgroups = cgroups);
        let (attempt, pids, supervisor) = long_job(&mock);
        worker.signal(Signal::STOP);
        kill_process(supervisor, Signal::KILL).unwrap();
        worker.kill();
        let _worker = machine.start();
        mock.expect(attempt, Outcome::Lost);
        eventually("the job's processes end", || (count_running(&pids) == 0).then_some(()));
    }
}

#[test]
fn a_killed_supervisor_costs_one_attempt_and_leaves_nothing_running() {
    let (mock, _machine, _worker) = farm_with(|machine| machine.setup.cgroups = false);
    let (attempt, pids, supervisor) = long_job(&mock);
    kill_process(supervisor, Signal::KILL).unwrap();
    mock.expect(attempt, Outcome::Lost);
    eventually("the job's processes end", || (count_running(&pids) == 0).then_some(()));
    assert_eq!(mock.output_of(shell("echo next")), "next\n");
}

#[test]
fn a_result_is_kept_across_restarts_until_it_is_acknowledged() {
    let (mock, machine, mut worker) = farm();
    mock.with(|farm| farm.withholds_acknowledgements = true);
    let attempt = mock.assign(producing("echo a > a", &["a"]));
    let result = mock.expect(attempt, Outcome::Succeeded);
    worker.kill();
    let mut worker = machine.start();
    let first_call = |boot| {
        mock.wait("a call", |farm| farm.polls.iter().find(|poll| poll.boot == boot).cloned())
    };
    assert_eq!(first_call(2).attempts[0].result, Some(result));
    mock.with(|farm| farm.withholds_acknowledgements = false);
    worker.drain();
    let _worker = machine.start();
    assert_eq!(first_call(3).attempts, []);
}

#[test]
fn an_attempt_goes_on_through_an_outage_and_nothing_of_it_is_lost() {
    let (mock, machine, worker) = farm();
    let script = format!("echo before; {}; echo during; echo a > a", machine.gate());
    let attempt = mock.assign(producing(&script, &["a"]));
    mock.log_with(attempt, "before");
    mock.with(|farm| farm.refusal = Some(("/", ErrorCode::Unavailable)));
    machine.open_gate();
    worker.says("keeps trying");
    mock.wait("retries", |farm| (farm.requests("/missing") > 2).then_some(()));
    mock.with(|farm| farm.refusal = None);
    let result = mock.expect(attempt, Outcome::Succeeded);
    assert!(mock.with(|farm| farm.blobs.contains_key(&result.outputs[0].digest)));
    assert_eq!(mock.log(attempt), "before\nduring\n");
}

#[test]
fn a_drain_finishes_what_runs_and_the_interrupt_does_not_reach_it() {
    let (mock, machine, mut worker) = farm();
    let attempt = mock.assign(shell(&format!("echo $PPID waits; {}", machine.gate())));
    let supervisor = mock.log_with(attempt, "waits").split(' ').next().unwrap().parse().unwrap();
    worker.signal(Signal::INT);
    // A service manager sends this to every process of the worker's.
    kill_process(Pid::from_raw(supervisor).unwrap(), Signal::TERM).unwrap();
    mock.hears(Intent::Draining);
    assert_eq!(mock.output_of(shell("echo assigned before")), "assigned before\n");
    machine.open_gate();
    assert!(worker.exits_cleanly());
    mock.expect(attempt, Outcome::Succeeded);
    assert_eq!(mock.hears(Intent::Leaving).attempts, []);
    assert_eq!(count_running(&[supervisor]), 0);
}

#[test]
fn a_second_interrupt_ends_attempts_and_reports_them_lost() {
    let (mock, _machine, mut worker) = farm();
    let (attempt, pids, _) = long_job(&mock);
    worker.signal(Signal::INT);
    mock.hears(Intent::Draining);
    worker.drain();
    assert_eq!(count_running(&pids), 0);
    assert_eq!(
        mock.hears(Intent::Leaving).attempts[0].result.as_ref().unwrap().outcome,
        Outcome::Lost
    );
    assert!(mock.log(attempt).ends_with("tally: its worker was stopped\n"));
}

#[test]
fn an_idle_worker_leaves_even_if_the_service_is_unreachable() {
    let (mock, _machine, mut worker) = farm();
    // A socket that is bound and does not listen refuses connections, and keeps the port ours.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    worker.drain();
    mock.hears(Intent::Leaving);

    let machine = Machine::new(&format!("http://{}", closed.local_addr().unwrap()));
    let mut worker = machine.start();
    worker.says("cannot reach Tally at");
    worker.drain();

    let machine = Machine::new(&format!("http://{}", silent.local_addr().unwrap()));
    let mut worker = machine.start();
    let _unanswered = silent.accept().unwrap();
    worker.drain();
}

#[test]
fn a_name_in_use_is_logged_once_and_tried_again() {
    let mock = Mock::start();
    mock.with(|farm| farm.refusal = Some(("/poll", ErrorCode::Conflict)));
    let machine = Machine::new(&mock.url);
    let worker = machine.start();
    mock.wait("retries", |farm| (farm.requests("/poll") > 3).then_some(()));
    mock.with(|farm| farm.refusal = None);
    mock.output_of(shell("true"));
    assert_eq!(worker.messages().matches("the mock says conflict").count(), 1);
}

#[test]
fn a_wrong_token_ends_the_worker_with_one_sentence() {
    let mock = Mock::start();
    mock.with(|farm| farm.refusal = Some(("/", ErrorCode::Unauthenticated)));
    let sentence = Machine::new(&mock.url).refusal();
    assert!(sentence.starts_with("the service refuses this worker's token, which is wrong"));
    assert!(!sentence.contains("the mock says"), "{sentence}");
}

#[test]
fn a_state_directory_in_use_is_refused_and_its_owner_goes_on() {
    let (mock, machine, _worker) = farm();
    let attempt = mock.assign(shell(&format!("echo waits; {}", machine.gate())));
    mock.log_with(attempt, "waits");
    assert!(machine.refusal().starts_with("another worker is using"));
    machine.open_gate();
    mock.expect(attempt, Outcome::Succeeded);
}

#[test]
fn a_bad_setting_is_refused_before_any_call() {
    let mock = Mock::start();
    let refuses = |change: fn(&mut Setup), expected: &str| {
        let mut machine = Machine::new(&mock.url);
        change(&mut machine.setup);
        let sentence = machine.refusal();
        assert!(sentence.starts_with(expected), "{sentence}");
    };
    refuses(|setup| setup.name.clear(), "a worker's name must not be empty");
    refuses(|setup| setup.memory_bytes = Some(0), "a worker's memory must be above 0");
    refuses(|setup| setup.runs_commands = false, "a worker must run commands, do Nix work");
    refuses(|setup| setup.job_user = Some("no-such-user".into()), "there is no user");
    refuses(
        |setup| setup.state_dir = "/dev/null/state".into(),
        "the worker cannot use /dev/null/state",
    );
    refuses(|setup| setup.supervisor = "true".into(), "the worker cannot start a supervisor");
    assert_eq!(mock.with(|farm| farm.requests("/")), 0);
}

#[test]
fn enrolling_is_repeated_with_the_same_secret_after_a_lost_reply_and_a_crash() {
    let mock = Mock::start();
    mock.with(|farm| farm.loses_enrolment_replies = true);
    let machine = Machine::new(&mock.url);
    let worker = machine.start();
    mock.wait("a second try", |farm| farm.enrolments.get(1).map(drop));
    drop(worker);
    mock.with(|farm| farm.loses_enrolment_replies = false);
    let _worker = machine.start();
    let poll = mock.hears(Intent::Working);
    let enrolments = mock.with(|farm| farm.enrolments.clone());
    assert!(enrolments.iter().all(|enrolment| *enrolment == enrolments[0]));
    assert_eq!((poll.boot, &poll.worker.ledger), (2, &enrolments[0].ledger));
}
