//! What a worker makes of its Nix at the start.

use tally_model::Outcome;
use tally_model::record::Ability;
use tally_nix::testing::{each_nix, newest_nix};

use super::Bench;
use crate::mock::shell;

const SETTINGS: &str = "extra-platforms = riscv64-linux\nsystem-features = kvm big-parallel";

#[test]
fn systems_and_features_come_from_nix_and_flags_add_features() {
    for nix in each_nix() {
        let mut bench = Bench::new(&nix, SETTINGS);
        let setup = &mut bench.machine.setup;
        (setup.features, setup.mandatory_features) = (vec!["kvm".into()], vec!["gpu".into()]);
        let _worker = bench.start();
        let offer = bench.mock.call_where(|_| true).worker;
        assert_eq!(offer.systems, [&format!("{}-linux", std::env::consts::ARCH), "riscv64-linux"]);
        assert_eq!(offer.features, ["kvm", "gpu", "big-parallel"]);
        assert_eq!((offer.mandatory_features, offer.can_fetch), (vec!["gpu".into()], true));
        assert_eq!(offer.nix, bench.wait(bench.store.tools().version()).ok());
        let [work] =
            bench.plan(r#"build "a" "echo > $out" { requiredSystemFeatures = [ "gpu" ]; }"#);
        bench.expect(&work, Outcome::Succeeded);
    }
}

#[test]
fn given_systems_replace_those_of_nix_and_commands_can_be_off() {
    let mut bench = Bench::new(&newest_nix(), SETTINGS);
    let setup = &mut bench.machine.setup;
    (setup.systems, setup.runs_commands) = (vec!["odd-linux".into()], false);
    let _worker = bench.start();
    let offer = bench.mock.call_where(|_| true).worker;
    assert_eq!((offer.systems, offer.runs_commands), (vec!["odd-linux".into()], false));
    let [work] = bench.plan(r#"build "a" "echo > $out" { system = "odd-linux"; }"#);
    bench.expect(&work, Outcome::Succeeded);
    bench.mock.message_of(shell("true"), Outcome::WorkerFault);
}

#[test]
fn a_system_or_feature_that_the_daemon_lacks_is_refused_at_the_start() {
    for nix in each_nix() {
        let mut bench = Bench::new(&nix, SETTINGS).behind_daemon("*");
        let gpu = || vec!["kvm".to_owned(), "gpu".into()];
        let odd = vec!["riscv64-linux".into(), "odd-linux".into()];
        for (systems, features, mandatory_features, lacking) in [
            (odd, vec![], vec![], "the system odd-linux; add it to `extra-platforms`"),
            (vec![], gpu(), vec![], "the feature gpu; add it to `system-features`"),
            (vec![], vec![], gpu(), "the feature gpu; add it to `system-features`"),
        ] {
            let setup = &mut bench.machine.setup;
            (setup.systems, setup.features) = (systems, features);
            setup.mandatory_features = mandatory_features;
            let sentence = bench.machine.refusal();
            assert!(sentence.starts_with(&format!("Nix's daemon lacks {lacking}")), "{sentence}");
        }
        assert_eq!(bench.mock.with(|farm| farm.requests("/")), 0);
    }
}

#[test]
fn what_only_the_workers_own_nix_conf_lists_is_not_offered() {
    for nix in each_nix() {
        let mut bench = Bench::new(&nix, SETTINGS).behind_daemon("*");
        let settings = bench.machine.environment.iter_mut().find(|(name, _)| name == "NIX_CONFIG");
        settings.unwrap().1.push("extra-system-features = gpu\nextra-extra-platforms = odd-linux");
        let worker = bench.start();
        worker.says("Nix's daemon lacks the feature gpu, so this worker does not offer it");
        let offer = bench.mock.call_where(|_| true).worker;
        assert_eq!(offer.systems, [&format!("{}-linux", std::env::consts::ARCH), "riscv64-linux"]);
        assert_eq!(offer.features, ["big-parallel", "kvm"]);
    }
}

#[test]
fn a_build_cannot_leave_the_sandbox_unless_submitters_are_trusted() {
    for (nix, has_daemon) in each_nix().iter().flat_map(|nix| [(nix, false), (nix, true)]) {
        let bench = Bench::new(nix, "sandbox = relaxed");
        let mut bench = if has_daemon { bench.behind_daemon("*") } else { bench };
        let [work] = bench.plan(r#"build "a" "echo > $out" { __noChroot = true; }"#);
        let mut worker = bench.start();
        assert!(!bench.mock.call_where(|_| true).worker.superusers_only.contains(&Ability::Builds));
        let message = bench.expect(&work, Outcome::Failed).message;
        assert!(message.contains("__noChroot"), "{message}");
        worker.drain();

        bench.machine.setup.trusts_submitters = true;
        let _worker = bench.start();
        bench.expect(&work, Outcome::Succeeded);
    }
}

#[test]
fn a_nix_that_cannot_sandbox_gets_only_superusers_builds_unless_submitters_are_trusted() {
    for trusts in [false, true] {
        let mut bench = Bench::new(&newest_nix(), "");
        (bench.machine.lacks_namespaces, bench.machine.setup.trusts_submitters) = (true, trusts);
        let _worker = bench.start();
        let offer = bench.mock.call_where(|_| true).worker;
        let withheld = [Ability::Commands, Ability::Builds].into_iter().filter(|_| !trusts);
        assert_eq!(offer.superusers_only, withheld.collect());
    }
}

#[test]
fn unless_asked_a_worker_uses_only_a_store_that_exists() {
    let mut bench = Bench::new(&newest_nix(), "");
    (bench.machine.setup.nix_store, bench.machine.setup.looks_for_nix) = (None, true);
    let offers_nix = || {
        bench.start().drain();
        bench.mock.with(|farm| farm.polls.last().unwrap().worker.nix.is_some())
    };
    assert!(!offers_nix());
    assert_eq!(std::fs::read_dir(bench.store.uri()).unwrap().count(), 0);
    bench.collect_garbage();
    assert!(offers_nix());
}

#[test]
fn a_store_that_cannot_be_used_is_one_sentence() {
    for nix in each_nix() {
        let mut bench = Bench::new(&nix, "").behind_daemon("somebody-else");
        let sentence = bench.machine.refusal();
        assert!(sentence.starts_with("Nix's daemon does not trust this worker"), "{sentence}");
        for uri in ["/dev/null/store".into(), format!("unix://{}/none", bench.store.uri())] {
            bench.machine.setup.nix_store = Some(uri.clone());
            let sentence = bench.machine.refusal();
            assert!(
                sentence.starts_with(&format!("cannot open the Nix store {uri}: ")),
                "{sentence}"
            );
        }
        assert_eq!(bench.mock.with(|farm| farm.requests("/")), 0);
    }
}
