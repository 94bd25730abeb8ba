//! How a command is run, logged and ended.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tally_model::record::{Ability, CommandWork};
use tally_model::units::Span;
use tally_model::{AttemptId, Outcome};

use crate::mock::{Mock, farm, farm_with, shell};
use crate::process::{announce, eventually, is_root, is_running};

/// Starts a background process, one in a new session, and one that is also orphaned at once.
pub(crate) const DETACH: &str = "sleep 300 & echo $!; setsid sleep 300 & echo $!; \
    (setsid sleep 300 >/dev/null 2>&1 & echo $!); echo $$; echo started";

/// The processes of an attempt that began with [`DETACH`].
pub(crate) fn family(mock: &Mock, attempt: AttemptId) -> Vec<i32> {
    let pids: Vec<_> = mock.log_with(attempt, "started").lines().flat_map(str::parse).collect();
    assert_eq!(pids.len(), 4);
    pids
}

pub(crate) fn count_running(pids: &[i32]) -> usize {
    pids.iter().filter(|pid| is_running(**pid)).count()
}

#[test]
fn every_process_ends_when_the_command_exits_or_is_cancelled() {
    for cgroups in [true, false] {
        let (mock, _machine, _worker) = farm_with(|machine| machine.setup.cgroups = cgroups);
        let exiting = mock.assign(shell(DETACH));
        mock.expect(exiting, Outcome::Succeeded);
        assert_eq!(count_running(&family(&mock, exiting)), 0);

        let cancelled = mock.assign(shell(&format!("trap '' TERM; {DETACH}; sleep 300")));
        let pids = family(&mock, cancelled);
        assert_eq!(count_running(&pids), 4);
        mock.with(|farm| farm.cancellations.insert(cancelled));
        mock.expect(cancelled, Outcome::Cancelled);
        assert_eq!(count_running(&pids), 0);
    }
}

#[test]
fn a_timeout_ends_every_process_and_says_so_in_the_log() {
    let (mock, _machine, _worker) = farm();
    let work = shell(&format!("{DETACH}; printf unfinished; sleep 300"));
    let attempt = mock.assign_within(work, Some(Span::from_secs(2.0)));
    let result = mock.expect(attempt, Outcome::TimedOut);
    assert_eq!(count_running(&family(&mock, attempt)), 0);
    assert!(mock.log(attempt).ends_with("unfinished\ntally: timed out after 2 s\n"));
    assert!(result.measured.build_secs.is_some() && result.exit_code.is_none());
}

#[test]
fn a_cancellation_that_overtook_its_assignment_is_confirmed() {
    let (mock, _machine, _worker) = farm();
    mock.with(|farm| farm.cancellations.insert(AttemptId(99)));
    mock.expect(AttemptId(99), Outcome::Cancelled);
}

#[test]
fn a_failure_carries_its_status_and_both_streams_in_order() {
    let (mock, _machine, _worker) = farm();
    let attempt = mock.assign(shell("echo one; echo two >&2; echo three >/dev/stderr; exit 3"));
    let result = mock.expect(attempt, Outcome::Failed);
    assert_eq!((result.message.as_str(), result.exit_code), ("exited with status 3", Some(3)));
    assert_eq!(mock.log(attempt), "one\ntwo\nthree\n");
}

#[test]
fn a_command_that_signals_its_group_ends_only_itself() {
    let (mock, _machine, _worker) = farm();
    let attempt = mock.assign(shell("kill 0; sleep 300"));
    mock.expect(attempt, Outcome::Failed);
    assert_eq!(mock.log(attempt), "tally: killed by signal 15\n");
}

#[test]
fn a_command_that_cannot_start_fails_with_the_reason_in_its_log() {
    let (mock, _machine, _worker) = farm();
    let attempt = mock.assign(CommandWork { argv: vec!["no-such-program".into()], ..shell("") });
    mock.expect(attempt, Outcome::Failed);
    let log = mock.log(attempt);
    assert!(log.starts_with("tally: cannot start \"no-such-program\": No such file"), "{log}");
    assert_eq!(mock.message_of(CommandWork::default(), Outcome::Failed), "the command is empty");
}

#[test]
fn a_command_inherits_nothing_but_the_path() {
    let (mock, _machine, _worker) = farm();
    let env = [("COLOUR".into(), "red".into())].into();
    let log = mock.output_of(CommandWork { argv: vec!["env".into()], env, ..shell("") });
    let names: Vec<_> = log.lines().flat_map(|line| line.split('=').next()).collect();
    let user = if is_root() { " USER" } else { "" };
    assert_eq!(
        names.join(" "),
        "COLOUR HOME PATH TALLY_ATTEMPT TALLY_CORES TALLY_JOB TALLY_JOB_NAME TALLY_MARK TALLY_RUN TMPDIR".to_owned() + user
    );
    assert!(log.contains("TALLY_ATTEMPT=1\nTALLY_CORES=1\nTALLY_JOB=101\n"), "{log}");
    // The fourth descriptor is the one through which `ls` lists them.
    let script = "ls -A; touch $HOME/a $TMPDIR/b; ls /proc/self/fd; readlink /proc/self/fd/0";
    assert_eq!(mock.output_of(shell(script)), "0\n1\n2\n3\n/dev/null\n");
}

#[test]
fn commands_run_as_their_projects_user_or_are_for_superusers_only() {
    let (mock, machine, _worker) = farm();
    let offer = mock.call_where(|_| true).worker;
    assert_eq!(offer.superusers_only.contains(&Ability::Commands), !is_root());
    if is_root() {
        let state = machine.setup.state_dir.display();
        let script =
            format!("id -u; id -G; cat {state}/identity.json || ls {state}/cache || echo shut");
        let log = mock.output_of(shell(&script));
        assert!(log.starts_with("2100000001\n2100000001\n") && log.ends_with("shut\n"), "{log}");
    } else {
        announce("not root, so this checks the offer");
    }
}

#[test]
fn a_projects_user_has_a_name_and_is_never_somebody_elses_account() {
    if !(is_root() && Command::new("unshare").args(["-m", "true"]).status().unwrap().success()) {
        return announce("no mounts can be made here, so this checks nothing");
    }
    let (mock, _machine, _worker) = farm();
    let script = "id -un; id -gn; id -un 0; test ~tally-job-1 = $HOME -a $USER = tally-job-1";
    assert_eq!(mock.output_of(shell(script)), "tally-job-1\ntally-job-1\nroot\n");
    assert!(!fs::read_to_string("/etc/passwd").unwrap().contains("tally-job-1:"));

    let (mock, _machine, _worker) = farm_with(|machine| machine.setup.job_uid_base = Some(65_533));
    let message = mock.message_of(shell("true"), Outcome::WorkerFault);
    assert!(message.ends_with("nobody has the id 65534; give another --job-uid-base"), "{message}");
}

#[test]
fn a_private_state_directory_does_not_keep_commands_from_running() {
    let (mock, machine, mut worker) = farm_with(|machine| {
        fs::set_permissions(machine.path(), Permissions::from_mode(0o700)).unwrap();
    });
    let log = mock.output_of(shell("touch \"$PWD/a\" && pwd"));
    let directory = Path::new(log.trim());
    assert_eq!(directory.starts_with(machine.path()), !is_root());
    worker.drain();
    assert!(!directory.ancestors().nth(2).unwrap().exists());
}

#[test]
fn a_directory_left_read_only_is_removed() {
    let (mock, _machine, _worker) = farm();
    let log =
        mock.output_of(shell("mkdir -p a/b && touch a/b/c && pwd && chmod 0 a/b && chmod 500 a ."));
    eventually("the directory goes", || (!Path::new(log.trim()).exists()).then_some(()));
}

#[test]
fn an_unusable_directory_is_the_workers_fault() {
    let (mock, _machine, _worker) = farm();
    let log = mock.output_of(shell("pwd"));
    let attempts = Path::new(log.trim()).ancestors().nth(2).unwrap();
    eventually("it is empty", || fs::remove_dir(attempts).ok());
    fs::write(attempts, "").unwrap();
    let message = mock.message_of(shell("true"), Outcome::WorkerFault);
    assert!(message.starts_with("the worker cannot prepare a directory"), "{message}");
    fs::remove_file(attempts).unwrap();
    assert_eq!(mock.output_of(shell("echo mended")), "mended\n");
}

#[test]
fn a_silent_job_costs_only_polls_and_reuses_its_supervisor() {
    let (mock, _machine, _worker) = farm();
    for _ in 0..20 {
        assert_eq!(mock.output_of(shell("true")), "");
    }
    mock.with(|farm| {
        assert_eq!(farm.enrolments.len() + farm.requests("/poll"), farm.requests("/"))
    });
    assert_eq!(mock.output_of(shell("echo $PPID")), mock.output_of(shell("echo $PPID")));
}

#[test]
fn a_long_log_arrives_whole_before_the_result() {
    let (mock, _machine, _worker) = farm();
    let expected: String = (1..=500_000).map(|line| format!("{line}\n")).collect();
    assert!(mock.output_of(shell("seq 500000")) == expected);
}

#[test]
fn a_full_log_is_sent_no_more_and_holds_nothing_up() {
    let (mock, _machine, _worker) = farm();
    mock.with(|farm| farm.log_limit_bytes = Some(4));
    assert_eq!(mock.output_of(shell("yes | head -c 20000000")), "y\ny\n");
    assert_eq!(mock.with(|farm| farm.requests("/log")), 1);
}

#[test]
fn what_the_service_lost_of_a_log_is_sent_again() {
    let (mock, machine, _worker) = farm();
    let attempt = mock.assign(shell(&format!("echo first; {}; echo second", machine.gate())));
    mock.log_with(attempt, "first");
    mock.with(|farm| farm.logs.clear());
    machine.open_gate();
    mock.expect(attempt, Outcome::Succeeded);
    assert_eq!(mock.log(attempt), "first\nsecond\n");
}
