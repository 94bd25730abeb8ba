//! Filters and ordering providers: those that Tally ships, those of the manual, and reloading them.

mod ficc;

use rustix::process::Signal;
use serde_json::{Value, json};
use tally_model::units::Span;

use crate::farm::{Farm, block_on};
use crate::process::{Ended, Process, assert_has, eventually, is_alive};

const TALLY: &str = env!("CARGO_BIN_EXE_tally");

/// The program in the manual whose first line names this file.
fn example(name: &str) -> &'static str {
    let manual = include_str!("../../../../docs/guides/programs.md");
    manual[manual.find(&format!("# {name}\n")).unwrap()..].split("```").next().unwrap()
}

fn provider(command: &[&str]) -> String {
    format!("[provider]\nprogram = {}\ntimeout = '1m'", json!(command))
}

fn filter(kind: &str, command: &[&str]) -> String {
    format!("[filters]\n{kind} = {}\n{kind}_timeout = '1m'\n", json!(command))
}

fn reload(farm: &Farm, config: &str) -> Ended {
    farm.write("tally.toml", config);
    farm.run(&["config", "reload"])
}

fn token(farm: &Farm, role: &str) -> String {
    farm.run(&["token", "create", "--role", role, "--project", "default"]).ok().trim().into()
}

/// The order in which one slot runs three jobs of the project `a`, and two later ones of `b`.
fn order_of_two_projects(farm: &Farm) -> Vec<String> {
    for (project, count) in [("a", 3), ("b", 2)] {
        let names = (1..=count).map(|number| format!("{project}{number}"));
        let jobs = names.map(|name| json!({"command": farm.trace(&name), "name": name}));
        farm.write(
            "run.json",
            json!({"project": project, "jobs": Vec::from_iter(jobs)}).to_string(),
        );
        farm.submit_file("run.json".as_ref());
    }
    let _worker = farm.worker("w", &["--slots", "1"]);
    farm.await_traced(5);
    farm.traced()
}

#[test]
fn the_shipped_provider_rotates_over_projects() {
    let farm = Farm::start_with(&provider(&[TALLY, "provider", "rotate"]), &[]);
    assert_eq!(order_of_two_projects(&farm), ["a1", "b1", "a2", "b2", "a3"]);
    assert_has(&farm.run(&["provider", "status"]).ok(), &["provider rotate", "filter: none"]);
    let rotate = |input: &str| farm.spawn(&["provider", "rotate"]).feed(input.as_bytes());
    rotate(r#"{"version": 2, "pending": [], "active": []}"#).refuses(2, &["line 1", "version 2"]);
    rotate("{}").refuses(2, &["missing field `version`"]);
}

#[test]
fn a_reload_takes_a_provider_only_if_it_passes_its_trial() {
    let farm = Farm::start();
    farm.write("newest.py", example("newest.py"));
    let noting = "echo $$ >> started; exec python3 newest.py";
    reload(&farm, &provider(&["sh", "-c", noting])).ok();
    for (command, problem) in [
        (&["./absent"][..], "it cannot be started"),
        (&["sh", "-c", "echo out of order >&2; exit 1"], "out of order"),
        (&["sh", "-c", "while read -r line; do echo '[1]'; done"], "not among the pending"),
    ] {
        reload(&farm, &provider(command)).fails(2, &["failed its trial", problem]);
    }
    assert!(!farm.page_for(&token(&farm, "viewer"), "/").contains("not among the pending"));
    assert_eq!(order_of_two_projects(&farm), ["b2", "b1", "a3", "a2", "a1"]);

    reload(&farm, &provider(&["sh", "-c", noting])).ok();
    let started = farm.read("started");
    assert!(started.lines().count() == 1 && is_alive(&started), "it was left alone throughout");
    reload(&farm, "").ok();
    eventually("it is closed", || !is_alive(&started));
    assert_eq!(farm.run(&["provider", "status", "--json"]).json()["provider"], Value::Null);
}

#[test]
fn a_failing_provider_shows_everywhere_until_it_is_taken_out() {
    let farm = Farm::start_with(&provider(&["sh", "-c", "echo '<b>private' >&2; exit 7"]), &[]);
    let _worker = farm.worker("w", &[]);
    let run = farm.submit(json!([{"name": "a", "command": "true"}]));
    let [job] = farm.job_ids(&run);
    eventually("the fault", || farm.run(&["explain", &job]).ok().contains("exit status: 7"));
    farm.run(&["provider", "status"]).fails(1, &["no job starts", "<b>private"]);

    let (admin, member) = (farm.read("data/admin.token"), token(&farm, "member"));
    for path in ["/", &format!("/jobs/{job}"), "/api/v1/programs"] {
        let (for_admin, for_member) = (farm.page_for(&admin, path), farm.page_for(&member, path));
        assert_has(&for_admin, &["exit status: 7", "private"]);
        assert!(for_member.contains("exit status: 7") && !for_member.contains("private"), "{path}");
    }
    let board = farm.page_for(&admin, "/");
    assert!(board.contains("The ordering provider is failing") && !board.contains("<b>private"));

    reload(&farm, "").ok();
    farm.run(&["wait", &run]).ok();
    assert!(!farm.page_for(&admin, "/").contains("exit status: 7"));
}

#[test]
fn the_manual_s_submission_filter_rejects_and_rewrites() {
    let farm = Farm::start();
    farm.write("admit.py", example("admit.py"));
    reload(&farm, &filter("submission", &["python3", "admit.py"])).ok();
    for program in ["./admit.py", "no-such-filter"] {
        reload(&farm, &filter("submission", &[program])).fails(2, &["missing or not executable"]);
    }
    let member = token(&farm, "member");
    let submit = |cores: u32| {
        let job = json!({"name": "a", "command": "true", "cores": cores});
        farm.write("run.json", json!({"jobs": [job]}).to_string());
        Ended::of(farm.command(&["submit", "run.json"]).env("TALLY_TOKEN", &member))
    };
    submit(9).refuses(1, &["rejected it: ask an operator for more than 8 cores"]);
    assert_has(&submit(1).stderr, &["rewrote it: jobs without a timeout get 1h"]);
    let widen = ["modify", "1", "--cores", "16"];
    Ended::of(farm.command(&widen).env("TALLY_TOKEN", &member)).refuses(1, &["ask an operator"]);
    let job: Value = block_on(farm.api().get("/jobs/1", &())).unwrap();
    assert_eq!(job["definition"]["timeout"], json!("1h".parse::<Span>().unwrap()));
}

#[test]
fn the_manual_s_activation_filter_holds_jobs_until_a_reload_replaces_it() {
    let farm = Farm::start();
    farm.write("gate.sh", example("gate.sh"));
    farm.write("maintenance", "the <i>NFS</i> server is down\n");
    let gate = |file| filter("activation", &["sh", "gate.sh", file]) + "activation_interval = '1h'";
    reload(&farm, &gate("maintenance")).ok();
    let _worker = farm.worker("w", &[]);
    let run = farm.submit(json!([{"name": "a", "command": "true"}]));
    let [job] = farm.job_ids(&run);
    let words = "the <i>NFS</i> server is down";
    eventually("the refusal", || farm.run(&["explain", &job]).ok().contains(words));
    let board = farm.page_for(&token(&farm, "member"), &format!("/jobs/{job}"));
    assert!(board.contains("server is down") && !board.contains(words));

    reload(&farm, &gate("absent")).ok();
    farm.run(&["wait", &run]).ok();
}

#[test]
fn programs_get_no_secrets_and_do_not_outlive_the_service() {
    let mut farm = Farm::start();
    farm.stop_service(Signal::TERM);
    let script = "env > seen; sleep 600 & echo $! > child; wait";
    farm.write("tally.toml", provider(&["sh", "-c", script]));
    let secrets = [("TALLY_TOKEN", "hunter2"), ("PGPASSWORD", "hunter2")];
    let service = Process::start(farm.serve_command().envs(secrets));
    eventually("it hangs", || farm.read("child").ends_with('\n'));
    let seen = farm.read("seen");
    assert!(seen.contains("PATH=") && !seen.contains("TALLY_") && !seen.contains("hunter2"));
    service.signal(Signal::TERM);
    service.end().ok();
    eventually("its child is gone", || !is_alive(&farm.read("child")));
}

#[test]
fn a_program_s_complaints_reach_the_log_but_cannot_flood_it() {
    let script = "echo first words >&2; yes more words | head -c 5000000 >&2; exit 1";
    let farm = Farm::start_with(&filter("activation", &["sh", "-c", script]), &[]);
    let _worker = farm.worker("w", &[]);
    let [job] = farm.job_ids(&farm.submit(json!([{"name": "a", "command": "true"}])));
    eventually("the refusal", || farm.run(&["explain", &job]).ok().contains("filter said"));
    let log = farm.service().stderr();
    assert!(log.contains("sh: first words") && log.contains("the rest is left out"));
    assert!(log.len() < 1_000_000);
}

#[test]
fn only_the_config_file_names_a_program() {
    let farm = Farm::start();
    let mut check = farm.command(&["config", "check"]);
    Ended::of(check.env("TALLY_PROVIDER_PROGRAM", "true")).refuses(2, &["only the config file"]);
    for key in ["filters.submission", "filters.activation", "provider.program"] {
        farm.run(&["config", "set", key, "true"]).fails(2, &[key]);
    }
    let status = farm.run(&["provider", "status", "--json"]).json();
    assert!(status.as_object().unwrap().values().all(Value::is_null), "{status}");
}
