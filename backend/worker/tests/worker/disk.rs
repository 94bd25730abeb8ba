//! The floor of free space, on small disks that only the worker sees.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use tally_model::Outcome;
use tally_nix::testing::{each_nix, newest_nix};

use crate::mock::{Mock, farm_with, producing, shell};
use crate::nix::{Bench, each_bench_or_relay, out};
use crate::process::is_root;

const MIB: u64 = 1 << 20;

/// Waits for a call after those so far, which says that the disk is below its floor or not.
#[track_caller]
fn after(mock: &Mock, change: impl FnOnce(), is_low: bool) {
    let calls = mock.with(|farm| farm.polls.len());
    change();
    mock.wait("a call about the disk", |farm| {
        let mut metrics = farm.polls[calls..].iter().map(|poll| poll.metrics);
        metrics.find(|it| (it.disk_free_bytes < it.disk_floor_bytes) == is_low)
    });
}

#[test]
fn a_worker_without_nix_says_when_it_crosses_its_floor_and_empties_its_cache() {
    let (mock, machine, worker) = farm_with(|machine| {
        machine.small_disk = Some((machine.setup.state_dir.clone(), 40 * MIB));
    });
    let metrics = mock.call_where(|_| true).metrics;
    assert_eq!(metrics.disk_floor_bytes, Some(4 * MIB));
    assert!(metrics.disk_free_bytes > Some(39 * MIB));
    mock.output_of(producing("echo a > a", &["a"]));
    let state_dir = worker.view(&machine.setup.state_dir);
    let cached = || fs::read_dir(state_dir.join("cache")).unwrap().count();
    assert_eq!(cached(), 1);

    let ballast = state_dir.join("ballast");
    after(&mock, || fs::write(&ballast, vec![1; 38 << 20]).unwrap(), true);
    worker.says("less than 4 MiB of disk is free");
    crate::process::eventually("the cache empties", || (cached() == 0).then_some(()));
    after(&mock, || fs::remove_file(&ballast).unwrap(), false);
}

#[test]
fn a_job_for_which_the_cache_left_too_little_room_finds_room_the_next_time() {
    let (mock, _machine, _worker) = farm_with(|machine| {
        machine.small_disk = Some((machine.setup.state_dir.clone(), 40 * MIB));
    });
    let leaving = |mib| producing(&format!("head -c {mib}M /dev/urandom > out"), &["out"]);
    for _ in 0..4 {
        mock.expect(mock.assign(leaving(7)), Outcome::Succeeded);
    }
    mock.expect(mock.assign(leaving(15)), Outcome::WorkerFault);
    mock.expect(mock.assign(leaving(15)), Outcome::Succeeded);
    mock.expect(mock.assign(leaving(45)), Outcome::WorkerFault);
    mock.expect(mock.assign(leaving(45)), Outcome::Failed);
}

#[test]
fn an_assignment_that_arrives_below_the_floor_is_handed_back_unstarted() {
    let (mock, machine, worker) = farm_with(|machine| {
        machine.small_disk = Some((machine.setup.state_dir.clone(), 40 * MIB));
    });
    let ballast = worker.view(&machine.setup.state_dir).join("ballast");
    fs::write(&ballast, vec![1; 38 << 20]).unwrap();
    let attempt = mock.assign(shell("echo started"));
    let message = mock.expect(attempt, Outcome::WorkerFault).message;
    assert_eq!(message, "its worker handed it back, having less than 4 MiB of disk free");
    assert!(!mock.log(attempt).contains("started"));
    fs::remove_file(ballast).unwrap();
    assert_eq!(mock.output_of(shell("echo started")), "started\n");
}

fn on_small_disk(mut bench: Bench) -> Bench {
    bench.machine.small_disk = Some((bench.store.uri().into(), 64 * MIB));
    bench.machine.setup.min_free_bytes = Some(16 * MIB);
    bench
}

#[test]
fn below_the_floor_garbage_goes_and_what_a_build_needs_stays() {
    let bench = on_small_disk(Bench::new(&newest_nix(), ""));
    let waiting = bench.script(r#"echo waits ${builtins.toFile "s" "x"}; sleep 300"#);
    let garbage = bench.script("head -c 30000000 /dev/zero > $out");
    let worker = bench.start();
    bench.mock.log_with(bench.assign(&waiting), "waits");
    bench.expect(&garbage, Outcome::Succeeded);
    let exists = |path| worker.view(&bench.store.real_path(path)).exists();
    assert!(exists(out(&garbage)));

    let ballast = worker.view(bench.store.uri().as_ref()).join("ballast");
    fs::write(ballast, vec![1; 24 << 20]).unwrap();
    worker.says("unused paths");
    assert!(!exists(out(&garbage)) && exists(&waiting.inputs[0]));
    after(&bench.mock, || {}, false);
}

#[test]
fn of_a_shared_store_only_the_workers_own_paths_go() {
    for mut bench in each_bench_or_relay() {
        let source = |name| format!(r#"${{builtins.toFile "{name}" "x"}}"#);
        let instantiate = |bench: &Bench, name| {
            let user = format!("build \"user\" ''echo {}'' {{ }}", source(name));
            bench.wait(bench.store.instantiate(&user))
        };
        let [found, shared, pulled] = ["found", "shared", "pulled"].map(source);
        let work = bench.script(&format!("echo {found} {shared} {pulled} > $out"));
        let input = |name| work.inputs.iter().find(|path| path.name() == name).unwrap();
        bench.wait(bench.store.run(
            "nix-instantiate",
            &["--eval", "--read-write-mode", "-E", &format!("\"{found}\"")],
        ));
        let worker = bench.start();
        bench.expect(&work, Outcome::Succeeded);
        let users = instantiate(&bench, "shared");
        drop(worker);

        // No disk has this much free. The notes have to outlive the restart.
        bench.machine.setup.min_free_bytes = Some(u64::MAX / 4);
        let worker = bench.start();
        worker.says("unused paths");
        assert!(!bench.has(out(&work)) && !bench.has(input("pulled")));
        assert!(bench.has(input("found")) && bench.has(input("shared")) && bench.has(&users));
    }
}

#[test]
fn of_a_store_that_it_created_or_was_given_all_garbage_goes() {
    for (nix, is_given) in each_nix().iter().flat_map(|nix| [(nix, false), (nix, true)]) {
        let mut bench = Bench::new(nix, "");
        let leave =
            |name| bench.wait(bench.store.instantiate(&format!(r#"build "{name}" "" {{ }}"#)));
        let earlier = is_given.then(|| leave("earlier"));
        bench.start().drain();
        let later = leave("later");

        (bench.machine.setup.min_free_bytes, bench.machine.setup.owns_store) =
            (Some(u64::MAX / 4), is_given);
        let worker = bench.start();
        worker.says("unused paths");
        assert!(!earlier.iter().chain([&later]).any(|path| bench.has(path)));
    }
}

#[test]
fn commands_cannot_read_the_workers_own_store_or_what_nix_has_fetched() {
    let bench = Bench::new(&newest_nix(), "");
    fs::set_permissions(bench.store.dir(), Permissions::from_mode(0o755)).unwrap();
    let (work, _worker) = (bench.script("echo > $out"), bench.start());
    bench.expect(&work, Outcome::Succeeded);
    for path in [bench.store.real_path(out(&work)), bench.machine.setup.state_dir.join("nix")] {
        assert!(path.exists());
        let outcome = if is_root() { Outcome::Failed } else { Outcome::Succeeded };
        bench.mock.message_of(shell(&format!("test -r {path:?}")), outcome);
    }
}

#[test]
fn a_build_that_meets_a_full_disk_is_the_workers_fault() {
    for nix in each_nix() {
        let bench = on_small_disk(Bench::new(&nix, ""));
        let (work, _worker) = (bench.script("cat /dev/zero > $out"), bench.start());
        assert!(bench.expect(&work, Outcome::WorkerFault).message.starts_with("the disk is full"));
    }
}
