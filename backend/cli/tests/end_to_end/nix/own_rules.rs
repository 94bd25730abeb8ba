//! The manual's example of licences, with real derivations.

use tally_nix::testing::newest_nix;

use super::farm::NixFarm;
use crate::farm::Farm;
use crate::own_rules::example;
use crate::process::{assert_has, eventually};

#[test]
fn derivations_take_turns_with_a_licence_on_the_machines_that_have_it() {
    let farm = NixFarm::new(newest_nix(), Farm::start_with(example("Licence-bound machines"), &[]));
    let flags = ["--slots", "4", "--feature", "matlab"];
    let _workers = ["lab", "other"].map(|name| farm.nix_worker(name, &flags));
    farm.define(&format!(
        r#"builtins.genList (n: build "model${{toString n}}" "{}; echo > $out" {{ requiredSystemFeatures = [ "matlab" ]; }}) 3"#,
        farm.gate("go")
    ));
    let token = farm.member_token(&["--project", "science"]);
    farm.write("member.token", token);
    let mut building = farm.start_build(&["--token-file", "member.token"]);
    building.expect("run 1");
    let explain = |job| farm.run(&["explain", job]).ok();
    eventually("both workers have reported", || {
        explain("1").contains("both workers have it vetoed by LicenceRule")
    });
    assert_has(&explain("1"), &["is not licensed for it"]);

    farm.run(&["workers", "label", "lab", "licensed=matlab"]).ok();
    eventually("two run", || farm.each("1", "state") == ["running", "running", "queued"]);
    assert_has(&explain("3"), &["waits for 1 of the resource matlab"]);
    farm.open("go");
    building.end().ok();
    assert_eq!(farm.each("1", "worker"), ["lab"; 3]);
}

#[test]
fn a_build_gets_the_idle_cores_unless_its_worker_names_a_number() {
    let farm = NixFarm::start(newest_nix());
    let cores_with = |name: &str, flags: &[&str]| {
        let worker = farm.nix_worker(name, &[&["--slots", "256"], flags].concat());
        farm.define(&format!(r#"build "{name}" "echo $NIX_BUILD_CORES > $out" {{ }}"#));
        let cores = farm.content(&farm.build(&[]).ok());
        farm.run(&["workers", "pause", name]).ok();
        drop(worker);
        cores.trim().parse::<usize>().unwrap()
    };
    assert_eq!(cores_with("idle", &[]), std::thread::available_parallelism().unwrap().get());
    assert_eq!(cores_with("fixed", &["--cores", "77"]), 77);
}
