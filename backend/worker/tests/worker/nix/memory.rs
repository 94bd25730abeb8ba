//! The memory of builds, with a private store and under a system daemon.

use std::fs;
use std::path::PathBuf;

use tally_model::Outcome;
use tally_model::nix::DerivationWork;
use tally_nix::testing::{each_nix, newest_nix};

use super::{Bench, each_bench};
use crate::process::{announce, eventually};

const MIB: u64 = 1 << 20;

/// A script that fills a buffer of this size and holds it while `then` runs.
fn holding(mebibytes: u64, then: &str) -> String {
    let reader = format!("{{ head -c 1 >/dev/null; {then}; cat >/dev/null; }}");
    format!(
        "mkfifo pipe; {reader} <pipe & dd if=/dev/zero of=pipe bs={mebibytes}M count=1; echo > $out"
    )
}

fn peak_mebibytes(bench: &Bench, work: &DerivationWork) -> u64 {
    bench.expect(work, Outcome::Succeeded).measured.peak_bytes.unwrap() / MIB
}

#[test]
fn each_build_is_measured_apart_from_its_neighbour() {
    let mut without_cgroups = Bench::new(&newest_nix(), "");
    without_cgroups.machine.setup.cgroups = false;
    for bench in each_bench().chain([without_cgroups]) {
        let [large, small] = [(96, "sleep 300"), (40, "sleep 1")]
            .map(|(mebibytes, then)| bench.script(&holding(mebibytes, then)));
        let (_worker, attempt) = (bench.start(), bench.assign(&large));
        bench
            .mock
            .call_where(|poll| poll.attempts.iter().any(|it| it.peak_bytes >= Some(90 * MIB)));
        let peak = peak_mebibytes(&bench, &small);
        assert!((36..72).contains(&peak), "{peak}");
        bench.mock.with(|farm| farm.cancellations.insert(attempt));
        let measured = bench.mock.expect(attempt, Outcome::Cancelled).measured;
        assert!((90 * MIB..128 * MIB).contains(&measured.peak_bytes.unwrap()), "{measured:?}");
        assert!(measured.cpu_secs > Some(0.0), "{measured:?}");
    }
}

#[test]
fn a_build_does_not_inherit_the_peak_of_the_one_before() {
    let bench = Bench::new(&newest_nix(), "");
    let [first, second] = [holding(24, "sleep 0.5"), "sleep 0.5; echo > $out".into()];
    let ([first, second], worker) = ([first, second].map(|it| bench.script(&it)), bench.start());
    let peaks = [first, second].map(|work| peak_mebibytes(&bench, &work));
    assert!(peaks[0] >= 20 && (peaks[1] < 20 || !worker.has_cgroups()), "{peaks:?}");
}

#[test]
fn the_budget_limits_builds_and_the_worker_goes_on() {
    for mut bench in each_bench() {
        bench.machine.setup.memory_bytes = Some(64 * MIB);
        let (hog, modest) = (bench.script(&holding(128, "sleep 300")), bench.script("echo > $out"));
        let _worker = bench.start();
        let result = bench.expect(&hog, Outcome::OutOfMemory);
        assert!(result.measured.peak_bytes > Some(40 * MIB), "{result:?}");
        bench.expect(&modest, Outcome::Succeeded);
    }
}

/// A cgroup below this process's own, which is removed when this is dropped.
struct Limit(PathBuf);

impl Limit {
    /// Only under v1 can a test make one without moving itself.
    fn on(pid: u32, bytes: u64) -> Option<Self> {
        let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
        let (_, own) = groups.lines().find_map(|line| line.split_once(":memory:"))?;
        let group = PathBuf::from(format!("/sys/fs/cgroup/memory{own}/tally-test-{pid}"));
        fs::create_dir(&group).ok()?;
        fs::write(group.join("memory.limit_in_bytes"), bytes.to_string()).unwrap();
        let _ = fs::write(group.join("memory.memsw.limit_in_bytes"), bytes.to_string());
        fs::write(group.join("cgroup.procs"), pid.to_string()).unwrap();
        Some(Self(group))
    }
}

impl Drop for Limit {
    fn drop(&mut self) {
        eventually("the cgroup empties", || fs::remove_dir(&self.0).ok());
    }
}

#[test]
fn the_kernels_kill_under_a_system_daemon_is_told_from_a_failure() {
    for nix in each_nix() {
        let limit;
        let bench = Bench::new(&nix, "").behind_daemon("*");
        limit = Limit::on(bench.daemon.as_ref().unwrap().0.id(), 96 * MIB);
        let (hog, failing) = (bench.script(&holding(192, "true")), bench.script("exit 137"));
        let _worker = bench.start();
        if limit.is_some() {
            bench.expect(&hog, Outcome::OutOfMemory);
        } else {
            announce("no cgroup can be made here, so this checks only the failure");
        }
        assert_eq!(bench.expect(&failing, Outcome::Failed).exit_code, Some(137));
    }
}
