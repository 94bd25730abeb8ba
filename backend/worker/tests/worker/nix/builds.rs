//! Building derivations.

use std::fs;

use tally_model::record::Work;
use tally_model::{Outcome, Stage};
use tally_nix::testing::{each_nix, newest_nix};
use tally_protocol::api::ErrorCode;

use super::{Bench, each_bench, each_bench_or_relay, out};
use crate::process::eventually;

/// `top` uses `middle`, whose `dev` output refers to `bottom`.
pub(super) const CHAIN: &str = r#"let
  bottom = build "bottom" "echo bottom > $out" { };
  middle = build "middle" "echo a > $out; echo ${bottom} > $dev" { outputs = [ "out" "dev" ]; };
  top = build "top" "echo making; cat $(cat ${middle.dev}) ${builtins.toFile "s" "source"} > $out" { };
in [ bottom middle top ]"#;

/// A script that runs until it is killed, and whether it does.
fn sleeper() -> (String, impl Fn() -> bool) {
    let secs = (1_000_000 + fastrand::u32(..1_000_000_000)).to_string();
    let command_line = format!("sleep\0{secs}\0");
    let is_running = move || {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let mut lines = processes.flat_map(|entry| fs::read(entry.path().join("cmdline")));
        lines.any(|line| line == command_line.as_bytes())
    };
    (format!("echo waits; sleep {secs}; true"), is_running)
}

#[test]
fn a_build_pulls_the_closure_of_its_inputs_and_pushes_its_outputs() {
    for bench in each_bench_or_relay() {
        let [bottom, middle, top] = bench.plan(CHAIN);
        let mut worker = bench.start();
        bench.expect(&bottom, Outcome::Succeeded);
        let produced = bench.expect(&middle, Outcome::Succeeded).produced.unwrap();
        let sizes = middle.outputs.values().map(|path| (path.clone(), bench.nar_bytes(path)));
        assert_eq!(produced.outputs, sizes.collect());
        worker.drain();
        bench.remove(out(&bottom));

        let _worker = bench.start();
        let attempt = bench.assign(&top);
        let measured = bench.mock.expect(attempt, Outcome::Succeeded).measured;
        assert_eq!(bench.text(out(&top)), "bottom\nsource");
        assert_eq!(bench.mock.log(attempt), "making\n");
        let (prefetch, upload) = (measured.prefetch.unwrap(), measured.upload.unwrap());
        let closure = top.inputs.iter().chain([out(&bottom)]).map(|path| bench.nar_bytes(path));
        assert_eq!((prefetch.paths, prefetch.bytes), (3, closure.sum()));
        assert_eq!((upload.paths, upload.bytes), (1, bench.nar_bytes(out(&top))));
        assert!(upload.offset_secs >= prefetch.secs + measured.build_secs.unwrap());
    }
}

#[test]
fn a_small_build_takes_two_requests_and_present_outputs_are_only_uploaded() {
    let bench = Bench::new(&newest_nix(), "");
    let (work, _worker) = (bench.script("echo $NIX_BUILD_CORES > $out"), bench.start());
    let requests = || bench.mock.with(|farm| farm.requests("/nix/"));
    let before = requests();
    bench.expect(&work, Outcome::Succeeded);
    assert_eq!(requests() - before, 2);
    let cores = bench.text(out(&work));
    assert!(cores.trim().parse::<u32>().unwrap() > 0);

    bench.mock.with(|farm| farm.cache.held.clear());
    let measured = bench.expect(&work, Outcome::Succeeded).measured;
    assert_eq!((measured.prefetch, measured.build_secs, measured.peak_bytes), (None, None, None));
    assert_eq!(bench.text(out(&work)), cores);
}

#[test]
fn the_farm_is_asked_about_inputs_once_in_each_epoch() {
    let bench = Bench::new(&newest_nix(), "");
    let works: [_; 3] = bench
        .plan(r#"map (name: build name "cp ${builtins.toFile "s" "x"} $out" { }) [ "a" "b" "c" ]"#);
    let _worker = bench.start();
    for (work, (epoch, requests)) in works.iter().zip([(0, 1), (0, 1), (1, 2)]) {
        bench.mock.with(|farm| farm.cache.epoch = epoch);
        bench.expect(work, Outcome::Succeeded);
        assert_eq!(bench.mock.with(|farm| farm.requests("/nix/closure")), requests);
    }
}

#[test]
fn a_shared_store_keeps_a_copy_that_somebody_else_made() {
    for nix in each_nix() {
        let bench = Bench::new(&nix, "").behind_daemon("*");
        let list = format!(
            r#"let lib = build "lib" "cat /proc/sys/kernel/random/uuid > $out # {}" {{ }};
            in [ lib (build "app" "cp ${{lib}} $out" {{ }}) ]"#,
            bench.mock.url
        );
        let ([lib, app], mut worker) = (bench.plan(&list), bench.start());
        bench.expect(&lib, Outcome::Succeeded);
        worker.drain();
        bench.remove(out(&lib));
        // The store dates its paths in whole seconds.
        let second = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let removed_at = second();
        eventually("the next second", || (second() > removed_at).then_some(()));
        bench.wait(async {
            bench.store.realise(&bench.store.instantiate_all(&list).await[0]).await
        });

        let _worker = bench.start();
        assert_eq!(bench.expect(&app, Outcome::WorkerFault).kept_copy.as_ref(), Some(out(&lib)));
        let reported = || bench.mock.with(|farm| farm.polls.last().unwrap().kept_copies.clone());
        assert!(reported() == [out(&lib).clone()] && bench.has(out(&lib)));
        bench.remove(out(&lib));
        eventually("it is no longer reported", || reported().is_empty().then_some(()));
        bench.expect(&app, Outcome::Succeeded);
        assert_eq!(bench.text(out(&app)), bench.text(out(&lib)));
    }
}

#[test]
fn a_derivations_own_failure_is_told_in_nixs_words() {
    for mut bench in each_bench_or_relay() {
        bench.machine.environment.push(("AWS_SECRET_ACCESS_KEY".into(), "the bucket's".into()));
        let [exits, lazy, mismatch, absent] = bench.plan(
            r#"[ (build "exits" "echo oops; exit 3" { })
                 (build "lazy" "true" { })
                 (build "mismatch" "echo token=$TALLY_TOKEN$AWS_SECRET_ACCESS_KEY | tee $out" {
                   outputHash = "sha256-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
                   impureEnvVars = [ "TALLY_TOKEN" "AWS_SECRET_ACCESS_KEY" ];
                 })
                 (build "absent" "" { builder = "/bin/none"; }) ]"#,
        );
        let _worker = bench.start();
        for (work, words, log) in [
            (&exits, "exit code 3", "oops\n"),
            (&lazy, "failed to produce output", ""),
            (&mismatch, "hash mismatch", "token=\n"),
            (&absent, "exit code 1", ""),
        ] {
            let attempt = bench.assign(work);
            let result = bench.mock.expect(attempt, Outcome::Failed);
            assert!(
                result.message.contains(words) && !result.message.contains("oops"),
                "{result:?}"
            );
            assert!(bench.mock.log(attempt).starts_with(log));
            assert!(result.measured.build_secs.is_some() && result.produced.is_none());
        }
    }
}

#[test]
fn a_derivations_mistake_that_nix_has_no_status_for_is_still_its_own() {
    for bench in each_bench_or_relay() {
        let mistakes: [_; 6] = bench.plan(
            r#"[ (build "fifo" "mkdir $out; mkfifo $out/pipe" { })
                 (build "unconfined" "echo > $out" { __noChroot = true; })
                 (build "odd-rule" "echo > $out" { allowedReferences = [ "no-such-output" ]; })
                 (build "odd-graph" "echo > $out" { exportReferencesGraph = [ "odd" ]; })
                 (build "odd-check" "" { __structuredAttrs = true; outputChecks.out.maxSize = "a"; })
                 (build "flat" "mkdir $out" {
                   outputHash = "sha256-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
                 }) ]"#,
        );
        let _worker = bench.start();
        for work in &mistakes {
            assert!(!bench.expect(work, Outcome::Failed).message.is_empty());
        }
    }
}

#[test]
fn a_sandbox_that_cannot_be_set_up_is_the_workers_fault_whatever_the_job() {
    for nix in each_nix() {
        let bench = Bench::new(&nix, "extra-sandbox-paths = /no/such/path");
        let (work, _worker) = (bench.script("echo > $out"), bench.start());
        let result = bench.expect(&work, Outcome::WorkerFault);
        assert!(result.blameless && result.message.contains("/no/such/path"), "{result:?}");
    }
}

#[test]
fn a_build_that_is_cancelled_or_overruns_is_killed() {
    for bench in each_bench() {
        let (script, is_running) = sleeper();
        let (work, _worker) = (bench.script(&script), bench.start());
        let attempt = bench.assign(&work);
        bench.mock.log_with(attempt, "waits");
        eventually("the builder sleeps", || is_running().then_some(()));
        bench.mock.with(|farm| farm.cancellations.insert(attempt));
        bench.mock.expect(attempt, Outcome::Cancelled);
        assert!(!is_running());

        let attempt = bench.mock.assign_work(Work::Derivation(work), "300ms".parse().ok());
        let message = bench.mock.expect(attempt, Outcome::TimedOut).message;
        assert!(message.starts_with("timed out after") && !is_running(), "{message}");
    }
}

#[test]
fn silence_is_limited_and_dots_are_not_silence() {
    let relayed = Bench::new(&newest_nix(), "").behind_relay();
    for bench in each_nix().iter().map(|nix| Bench::new(nix, "")).chain([relayed]) {
        let mut work =
            bench.script("for _ in $(seq 15); do printf .; sleep 0.2; done; echo end; sleep 300");
        work.max_silence = "2s".parse().ok();
        let (_worker, attempt) = (bench.start(), bench.assign(&work));
        let message = bench.mock.expect(attempt, Outcome::TimedOut).message;
        assert_eq!(message, "timed out after 2 s of silence");
        assert!(bench.mock.log(attempt).contains("..end"));
    }
}

#[test]
fn a_killed_worker_leaves_no_builder() {
    let bench = Bench::new(&newest_nix(), "");
    let (script, is_running) = sleeper();
    let (work, mut worker) = (bench.script(&script), bench.start());
    let attempt = bench.assign(&work);
    eventually("the builder sleeps", || is_running().then_some(()));
    worker.kill();
    eventually("the builder ends", || (!is_running()).then_some(()));
    let _worker = bench.start();
    bench.mock.expect(attempt, Outcome::Lost);
}

#[test]
fn paths_are_kept_while_a_busy_service_is_waited_for_and_then_let_go() {
    let bench = Bench::new(&newest_nix(), "");
    let (work, _worker) = (bench.script(r#"cp ${builtins.toFile "s" "x"} $out"#), bench.start());
    let busy = |route| {
        let before = bench.mock.with(|farm| {
            farm.refusal = Some((route, ErrorCode::Unavailable));
            farm.requests(route)
        });
        move |bench: &Bench| {
            bench.mock.wait("retries", |farm| (farm.requests(route) > before + 3).then_some(()))
        }
    };
    let retries = busy("/nix/export");
    let attempt = bench.assign(&work);
    retries(&bench);
    busy("/nix/paths")(&bench);
    bench.mock.call_where(|poll| poll.attempts.iter().any(|it| it.stage == Stage::Upload));
    bench.collect_garbage();
    assert!(bench.has(&work.inputs[0]) && bench.has(out(&work)));
    bench.mock.with(|farm| farm.refusal = None);
    bench.mock.expect(attempt, Outcome::Succeeded);
    bench.remove(out(&work));
    assert!(!bench.has(&work.inputs[0]));
}

#[test]
fn builds_that_start_together_share_a_download() {
    let bench = Bench::new(&newest_nix(), "");
    let works: [_; 2] = bench
        .plan(r#"map (name: build name "cp ${builtins.toFile "s" "x"} $out" { }) [ "a" "b" ]"#);
    let (attempts, _worker) = (works.each_ref().map(|work| bench.assign(work)), bench.start());
    let results = attempts.map(|attempt| bench.mock.expect(attempt, Outcome::Succeeded));
    assert_eq!(
        results.map(|result| result.measured.prefetch.unwrap().paths).iter().sum::<u32>(),
        1
    );
    let exported = bench.mock.with(|farm| farm.cache.exported.clone());
    assert_eq!(exported.iter().filter(|path| **path == works[0].inputs[0]).count(), 1);
}

#[test]
fn an_input_that_the_farm_lacks_is_named() {
    let bench = Bench::new(&newest_nix(), "");
    let ([bottom, middle, _], _worker) = (bench.plan(CHAIN), bench.start());
    assert!(bench.expect(&middle, Outcome::Deferred).message.contains(out(&bottom).as_str()));
}

#[test]
fn what_this_nix_cannot_build_is_the_workers_fault() {
    for bench in each_bench_or_relay() {
        let [feature, system] = bench.plan(
            r#"[ (build "a" "echo > $out" { requiredSystemFeatures = [ "unheard-of" ]; })
                 (build "b" "echo > $out" { system = "unheard-of"; }) ]"#,
        );
        let _worker = bench.start();
        for work in [feature, system] {
            let result = bench.expect(&work, Outcome::WorkerFault);
            assert!(result.message.contains("unheard-of") && !result.blameless, "{result:?}");
        }
    }
}

#[test]
fn a_broken_store_is_the_workers_fault() {
    let bench = Bench::new(&newest_nix(), "");
    let (work, _worker) = (bench.script("echo > $out"), bench.start());
    let database = format!("{}/nix/var/nix/db", bench.store.uri());
    fs::remove_dir_all(&database).and_then(|()| fs::write(&database, "")).unwrap();
    let message = bench.expect(&work, Outcome::WorkerFault).message;
    assert!(
        message.starts_with("the worker cannot open its Nix store") && message.contains("/db"),
        "{message}"
    );
}
