//! Workers that drive another machine's Nix, through a real `sshd` on loopback.

mod far;

use serde_json::{Value, json};
use tally_nix::testing::{each_nix, newest_nix};

use super::farm::NixFarm;
use crate::farm::block_on;
use crate::process::{Ended, Process, assert_has, eventually, is_alive};
use far::{Far, Setup};

fn worker(farm: &NixFarm, name: &str) -> Value {
    let workers = farm.run(&["workers", "--json"]).json();
    workers.as_array().unwrap().iter().find(|it| it["name"] == name).cloned().unwrap_or_default()
}

fn await_state(farm: &NixFarm, name: &str, state: &str) {
    eventually(&format!("{name} is {state}"), || worker(farm, name)["state"] == state);
}

fn history(farm: &NixFarm, job: &Value) -> Vec<Value> {
    let page = farm.page(&format!("/api/v1/jobs/{}", job["id"]));
    serde_json::from_str::<Value>(&page).unwrap()["history"].as_array().unwrap().clone()
}

/// The processes of the builders that wait at a gate of this farm.
fn builders(farm: &NixFarm) -> usize {
    let gate = farm.path("shared").display().to_string();
    let is_builder = |entry: std::fs::DirEntry| {
        let line = std::fs::read_to_string(entry.path().join("cmdline")).unwrap_or_default();
        line.starts_with("sh\0-ec")
            && line.contains(&gate)
            && is_alive(&entry.file_name().to_string_lossy())
    };
    std::fs::read_dir("/proc").unwrap().flatten().map(is_builder).filter(|it| *it).count()
}

#[test]
fn a_member_builds_with_inputs_there_and_can_follow_and_cancel() {
    let setups =
        each_nix().into_iter().flat_map(|nix| [(nix.clone(), Setup::Root), (nix, Setup::Daemon)]);
    for (nix, setup) in setups {
        eprintln!("{setup:?}");
        let mut farm = NixFarm::start(nix);
        let far = Far::start(&farm, setup);
        let _relay = far.relay(&farm, "far", &["--nix-store", &far.uri(), "--cores", "3"]);
        let offer = worker(&farm, "far");
        assert_eq!(offer["systems"][0], format!("{}-linux", std::env::consts::ARCH));
        assert_eq!([&offer["runs_commands"], &offer["cpu_score"]], [&json!(false), &Value::Null]);
        assert!(offer["memory_total_bytes"].as_u64() > Some(0));
        assert_eq!(offer["superusers_only"], Value::Null);

        farm.write("source", "hello");
        let gate = farm.gate("go");
        farm.define(&format!(
            r#"rec {{
              word = build "word" "cat ${{./source}} > $out" {{ }};
              both = build "both" "echo halfway; {gate}; echo $(cat ${{word}}) $NIX_BUILD_CORES > $out" {{ }};
              endless = build "endless" "echo begun; {}" {{ }};
            }}"#,
            farm.gate("never")
        ));
        let token = farm.member_token(&[]);
        farm.variables.push(("TALLY_TOKEN", token));
        let mut build = farm.start_build(&["both", "-L"]);
        build.expect("halfway");
        block_on(far.store.run("nix-store", &["--gc"]));
        farm.open("go");
        build.end().ok();
        assert_eq!(farm.linked("result"), "hello 3\n");
        let measured = &history(&farm, &farm.job("1", "both"))[0]["end"]["measured"];
        assert!(
            measured["build_secs"].is_f64()
                && measured["peak_bytes"].is_null()
                && measured["cpu_secs"].is_null()
        );

        let mut endless = farm.start_build(&["endless", "-L"]);
        endless.expect("begun");
        assert!(builders(&farm) > 0);
        farm.run(&["cancel", "--run", "2"]).ok();
        eventually("the builder there is gone", || builders(&farm) == 0);
        await_state(&farm, "far", "idle");
    }
}

#[test]
fn only_what_the_machine_lacks_is_sent_there_and_it_evaluates_nothing() {
    let farm = NixFarm::start(newest_nix());
    let far = Far::start(&farm, Setup::Daemon);
    let _relay = far.relay(&farm, "far", &["--nix-store", &far.uri()]);
    farm.write("large", vec![7; 1 << 20]);
    farm.define(r#"{ a = build "a" "wc ${./large} > $out" { }; b = build "b" "wc -c ${./large} > $out" { }; }"#);
    for (attribute, lacked_bytes) in [("a", 1 << 20..2 << 20), ("b", 0..1)] {
        farm.run(&["workers", "pause", "far"]).ok();
        let run = farm.build(&[attribute, "--detach", "--json"]).json()["run"].to_string();
        farm.run(&["workers", "resume", "far"]).ok();
        farm.run(&["wait", &run]).ok();
        let measured = &history(&farm, &farm.job(&run, attribute))[0]["end"]["measured"];
        assert!(
            lacked_bytes.contains(&measured["prefetch"]["bytes"].as_u64().unwrap()),
            "{measured}"
        );
    }
    let offer: tally_model::worker::WorkerInfo =
        serde_json::from_value(worker(&farm, "far")).unwrap();
    assert!(!offer.evaluates() && !offer.can_fetch);
}

#[test]
fn a_stall_costs_nothing_and_after_a_lost_connection_the_worker_comes_back() {
    let farm = NixFarm::start(newest_nix());
    let far = Far::start(&farm, Setup::Daemon);
    far.link.with(|link| link.is_cut = true);
    let mut relay =
        Process::start(&mut far.command(&farm, &["--name", "far", "--nix-store", &far.uri()]));
    relay.expect("keeps trying");
    far.link.with(|link| link.is_cut = false);
    let script = |name| {
        format!(
            r#"{name} = build "{name}" "{}; {}; touch $out" {{ }};"#,
            farm.trace(name),
            farm.gate(name)
        )
    };
    farm.define(&format!("{{ {} {} }}", script("stalled"), script("cut")));

    let build = farm.start_build(&["stalled"]);
    farm.await_traced(1);
    far.link.with(|link| link.is_stopped = true);
    farm.open("stalled");
    eventually("the build there has ended", || builders(&farm) == 0);
    far.link.with(|link| link.is_stopped = false);
    build.end().ok();
    assert_eq!(farm.job("1", "stalled")["attempts"], 1);

    let build = farm.start_build(&["cut"]);
    farm.await_traced(2);
    far.link.with(|link| link.is_cut = true);
    await_state(&farm, "far", "offline");
    far.link.with(|link| link.is_cut = false);
    farm.await_traced(3);
    farm.open("cut");
    build.end().ok();
    let attempts = history(&farm, &farm.job("2", "cut"));
    let ends = Vec::from_iter(attempts.iter().map(|it| it["end"]["outcome"].as_str().unwrap()));
    assert_eq!(ends, ["lost", "succeeded"]);
    assert_has(
        attempts[0]["end"]["message"].as_str().unwrap(),
        &["the connection to 127.0.0.1:", "was lost"],
    );
}

#[test]
fn each_line_of_a_machines_file_is_a_worker_and_one_that_is_away_holds_up_no_other() {
    let farm = NixFarm::start(newest_nix());
    let far = Far::start(&farm, Setup::Daemon);
    let (place, system) = (far.place(), format!("{}-linux", std::env::consts::ARCH));
    let (key, host_key) = (farm.path("key").display().to_string(), far.host_key(&farm));
    farm.write(
        "machines",
        format!(
            "# As NixOS writes it.\r\nssh://{place} {system},absent-system {key} 12 2 shiny - {host_key}\r\n\
             127.0.0.1:1 - {key} ; {place} - {key} 1 1 - shiny {host_key}"
        ),
    );
    let mut relay =
        Process::start(&mut far.command(&farm, &["--machines", "machines", "--cpu-score", "100"]));
    let second = format!("{place}+2");
    [&place, &second].iter().for_each(|name| await_state(&farm, name, "idle"));
    relay.expect("cannot reach the Nix of 127.0.0.1:1");
    relay.expect("lacks the system absent-system");
    let offer = |name| {
        let it = worker(&farm, name);
        json!([it["slots"], it["cpu_score"], it["features"], it["mandatory_features"]])
    };
    assert_eq!(offer(&place), json!([12, 200.0, ["shiny"], []]));
    assert_eq!(offer(&second), json!([1, 100.0, ["shiny"], ["shiny"]]));

    // Together they need more sessions than sshd allows on one connection.
    let script = format!("{}; {}; touch $out", farm.trace("began"), farm.gate("go"));
    farm.define(&format!(r#"builtins.genList (n: build "b${{toString n}}" "{script}" {{ }}) 12"#));
    farm.run(&["config", "set", "scheduler.scoring_policy", "simple"]).ok();
    let build = farm.start_build(&["--no-link"]);
    farm.await_traced(12);
    farm.open("go");
    build.end().ok();
    assert_eq!(farm.each("1", "attempts"), vec![json!(1); 12]);

    farm.run(&["workers", "drain", &second]).ok();
    await_state(&farm, &second, "paused");
    farm.run(&["workers", "resume", &second]).ok();
    await_state(&farm, &second, "idle");
    relay.signal(rustix::process::Signal::TERM);
    relay.end().ok();
}

#[test]
fn a_forced_command_tells_no_figures_and_cannot_be_made_to_sandbox() {
    let farm = NixFarm::start(newest_nix());
    let far = Far::start(&farm, Setup::Daemon);
    far.force(&farm, "nix-daemon --stdio");
    let mut relay = far.relay(&farm, "far", &["--nix-store", &far.uri()]);
    relay.expect("takes only superusers' builds");
    let offer = worker(&farm, "far");
    assert_eq!(offer["superusers_only"], json!(["builds"]));
    for figure in ["cpu_percent", "memory_total_bytes", "memory_free_bytes", "disk_free_bytes"] {
        assert_eq!(offer[figure], Value::Null, "{figure}");
    }
    farm.define(r#"build "word" "echo hello > $out" { }"#);
    farm.build(&[]).ok();
}

#[test]
fn a_machine_that_cannot_be_used_says_what_to_change() {
    let farm = NixFarm::start(newest_nix());
    let far = Far::start(&farm, Setup::Untrusting);
    let doctor = |uri: &str, phrase: &str| {
        let mut command = farm.command(&["doctor", "worker", "--nix-store", uri]);
        let ended =
            Ended::of(command.env("NIX_SSHOPTS", far::SSH_FLAGS)).fails(1, &["found 1 problem"]);
        assert_has(&ended.stdout, &[phrase]);
    };
    doctor(&far.uri(), "`trusted-users`");
    doctor(&format!("ssh-ng://{}", far.place()), "add its key to `known_hosts`");
    let other_key =
        Ended::of(std::process::Command::new("base64").arg("-w0").arg(farm.path("key.pub"))).ok();
    doctor(&far.uri().replace(&far.host_key(&farm), &other_key), "not the one that was given");
    doctor(&far.uri().replace("/key", "/host"), "name a key without a passphrase");
    doctor(&format!("{}&remote-program=absent", far.uri()), "?remote-program=PATH");
    Ended::of(&mut far.command(&farm, &["--nix-store", &far.uri()])).fails(1, &["`trusted-users`"]);
    far.force(&farm, "nix-store --serve --write");
    doctor(&far.uri().replace("ssh-ng:", "ssh:"), "force `nix-daemon --stdio` instead");
}

#[test]
fn the_store_that_the_uri_names_is_built_in_and_its_disk_is_read() {
    let farm = NixFarm::start(newest_nix());
    let (far, named) = (Far::start(&farm, Setup::Root), farm.nix.fresh_store());
    let uri = format!("{}&remote-store={}", far.uri(), named.uri());
    let _relay = far.relay(&farm, "far", &["--nix-store", &uri]);
    assert!(worker(&farm, "far")["disk_free_bytes"].as_u64() > Some(0));
    farm.define(r#"build "word" "echo hello > $out" { }"#);
    let output = farm.start_build(&["--no-link"]).end().ok();
    block_on(named.run("nix-store", &["--check-validity", output.trim()]));
}
