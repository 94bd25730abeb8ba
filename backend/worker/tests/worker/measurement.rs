//! What a worker says of memory and processor time.

use std::fs;
use std::path::PathBuf;

use tally_model::{Outcome, Stage};
use tally_protocol::poll::{Metrics, Poll};

use crate::mock::{farm, farm_with, producing, shell};

const MIB: u64 = 1 << 20;

/// Fills a buffer of 64 MiB, and holds it until the script on its right ends.
const HOLD: &str = "dd if=/dev/zero bs=64M count=1 2>/dev/null |";

#[test]
fn a_worker_describes_its_host() {
    let (mock, _machine, _worker) = farm();
    let Poll { worker, metrics, .. } = mock.call_where(|_| true);
    assert!(worker.systems[0].ends_with("-linux") && worker.cpu_score > Some(0.0));
    assert!(
        Some(0) < metrics.memory_free_bytes
            && metrics.memory_free_bytes < metrics.memory_total_bytes
    );
    mock.assign(shell("sleep 300"));
    mock.call_where(|poll| poll.metrics.cpu_percent.is_some());
}

#[test]
fn the_peak_and_processor_time_of_a_short_job_are_measured() {
    for cgroups in [true, false] {
        let (mock, _machine, _worker) = farm_with(|machine| machine.setup.cgroups = cgroups);
        let attempt = mock.assign(shell("dd if=/dev/zero of=/dev/null bs=64M count=1; true"));
        let measured = mock.expect(attempt, Outcome::Succeeded).measured;
        assert!((64 * MIB..96 * MIB).contains(&measured.peak_bytes.unwrap()), "{measured:?}");
        assert!(measured.cpu_secs > Some(0.0) && measured.build_secs > Some(0.0), "{measured:?}");
    }
}

#[test]
fn a_slice_reports_what_its_running_attempts_hold_together() {
    for cgroups in [true, false] {
        let (mock, machine, _worker) = farm_with(|machine| {
            (machine.setup.cgroups, machine.setup.memory_bytes) = (cgroups, Some(512 * MIB));
        });
        let idle = mock.call_where(|_| true).metrics;
        assert_eq!(
            (idle.memory_total_bytes, idle.memory_free_bytes),
            (Some(512 * MIB), Some(512 * MIB))
        );
        let attempt = mock.assign(shell(&format!("{HOLD} {0} & {HOLD} {0}; wait", machine.gate())));
        let busy = mock.call_where(|poll| poll.metrics.memory_free_bytes <= Some(384 * MIB));
        assert_eq!(busy.attempts[0].stage, Stage::Build);
        assert!(busy.attempts[0].peak_bytes >= Some(128 * MIB));
        machine.open_gate();
        assert!(mock.expect(attempt, Outcome::Succeeded).measured.peak_bytes >= Some(128 * MIB));
        let last = mock.with(|farm| farm.polls.last().unwrap().metrics);
        let Metrics { disk_free_bytes, round_trip_secs, .. } = idle;
        assert_eq!(Metrics { disk_free_bytes, round_trip_secs, ..last }, idle);
    }
}

#[test]
fn a_file_that_a_job_writes_is_not_its_memory() {
    let (mock, machine, _worker) = farm();
    let attempt = mock.assign(producing("head -c 100000000 /dev/zero > large; touch a", &["a"]));
    let peak_bytes = mock.expect(attempt, Outcome::Succeeded).measured.peak_bytes.unwrap();
    if rustix::fs::statfs(machine.path()).unwrap().f_type == libc::TMPFS_MAGIC {
        crate::process::announce("files are in memory here, so this checks only for a peak");
        assert!(peak_bytes > 0);
    } else {
        assert!(peak_bytes < 50 * MIB, "{peak_bytes}");
    }
}

#[test]
fn a_budget_holds_over_all_attempts_and_a_kill_is_named() {
    let (mock, machine, mut worker) =
        farm_with(|machine| machine.setup.memory_bytes = Some(100 * MIB));
    // Either fits alone. Reading the first byte shows that the buffer is full.
    let holder = |then: &str| {
        let reader = format!("{{ head -c 1 >/dev/null; echo full; {then}; cat >/dev/null; }}");
        shell(&format!("mkfifo pipe; {reader} <pipe & dd if=/dev/zero of=pipe bs=64M count=1"))
    };
    let first = mock.assign(holder(&machine.gate()));
    mock.log_with(first, "full");
    let second = mock.assign(holder("true"));
    mock.result(second);
    machine.open_gate();
    let killed: Vec<_> = [first, second]
        .into_iter()
        .filter(|attempt| mock.result(*attempt).outcome == Outcome::OutOfMemory)
        .collect();
    if !worker.has_cgroups() {
        assert_eq!(killed, []);
        return worker.says("its memory budget is not enforced");
    }
    assert!(mock.log(killed[0]).contains("tally: killed for memory at a peak of"));

    let record = fs::read(machine.setup.state_dir.join("cgroup.json")).unwrap();
    let record: serde_json::Value = serde_json::from_slice(&record).unwrap();
    let cgroup = PathBuf::from(record["v2"].as_str().or(record["v1"]["memory"].as_str()).unwrap());
    assert!(cgroup.exists());
    worker.drain();
    assert!(!cgroup.exists());
}

#[test]
fn the_call_with_a_result_already_leaves_out_its_processor_time() {
    for cgroups in [true, false] {
        let (mock, machine, _worker) = farm_with(|machine| {
            (machine.setup.cgroups, machine.setup.memory_bytes) = (cgroups, Some(512 * MIB));
        });
        let attempt = mock.assign(shell(&machine.gate().replace("sleep 0.02", ":")));
        let busy = mock.call_where(|poll| poll.metrics.cpu_percent > Some(1.0));
        assert!(busy.metrics.cpu_percent < Some(60.0), "one core is half of two slots");
        machine.open_gate();
        mock.expect(attempt, Outcome::Succeeded);
        let last =
            mock.call_where(|poll| poll.attempts.iter().any(|report| report.result.is_some()));
        assert_eq!(last.metrics.cpu_percent, Some(0.0));
    }
}

#[test]
fn no_job_inherits_the_peak_or_time_of_one_before_it() {
    let (mock, _machine, _worker) = crate::mock::farm();
    let measure = |script| mock.expect(mock.assign(shell(script)), Outcome::Succeeded).measured;
    let large = "dd if=/dev/zero of=/dev/null bs=64M count=8";
    let [_, first, small, second] = ["true", large, "true", large].map(measure);
    assert!(first.peak_bytes.min(second.peak_bytes) >= Some(64 * MIB));
    assert!(small.peak_bytes < Some(32 * MIB) && small.cpu_secs < first.cpu_secs, "{small:?}");
}
