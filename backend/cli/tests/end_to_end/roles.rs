//! What each kind of token may do.

use std::os::unix::fs::PermissionsExt;

use crate::farm::Farm;
use crate::process::{Ended, assert_has};

fn token(farm: &Farm, flags: &[&str]) -> String {
    farm.run(&[&["token", "create"], flags].concat()).ok()
}

fn run_as(farm: &Farm, token: &str, args: &[&str]) -> Ended {
    Ended::of(farm.command(args).env("TALLY_TOKEN", token))
}

#[test]
fn each_role_may_do_only_its_part() {
    let farm = Farm::start();
    farm.write("jobs.json", r#"{"jobs": [{"name": "a", "command": "true"}]}"#);
    let member = token(&farm, &["--role", "member", "--project", "red"]);
    let stranger = token(&farm, &["--role", "member", "--project", "blue"]);
    let viewer = token(&farm, &["--role", "viewer"]);
    let worker = farm.read("data/worker.token");

    run_as(&farm, &member, &["submit", "jobs.json"]).ok();
    assert_eq!(run_as(&farm, &viewer, &["status", "1", "--json"]).json()["project"], "red");
    let refused: [(&str, &[&str]); 10] = [
        (&member, &["submit", "jobs.json", "--project", "blue"]),
        (&member, &["prioritize", "--run", "1"]),
        (&member, &["token", "create", "--role", "superuser"]),
        (&stranger, &["status", "1"]),
        (&stranger, &["logs", "1"]),
        (&stranger, &["cancel", "--run", "1"]),
        (&viewer, &["submit", "jobs.json"]),
        (&viewer, &["cancel", "1"]),
        (&worker, &["submit", "jobs.json"]),
        (&worker, &["status"]),
    ];
    for (token, args) in refused {
        run_as(&farm, token, args).refuses(1, &[]);
    }
    let runs = farm.run(&["status", "--json"]).json();
    assert_eq!(runs.as_array().unwrap().len(), 1);
    assert!(runs[0]["state"] == "running" && runs[0]["prioritized"] == false, "{runs}");

    farm.run(&["prioritize", "--run", "1"]).ok();
    assert_eq!(farm.status("1")["prioritized"], true);
    run_as(&farm, &member, &["cancel", "--run", "1"]).ok();

    run_as(&farm, &token(&farm, &["--role", "member"]), &["submit", "jobs.json"]).ok();
    assert_eq!(farm.status("2")["project"], "default");
}

#[test]
fn a_token_works_from_a_file_until_it_is_revoked() {
    let farm = Farm::start();
    let issued =
        farm.run(&["token", "create", "--role", "viewer", "--name", "tv", "--json"]).json();
    let secret = issued["secret"].as_str().unwrap();
    farm.write("tv.token", format!("{secret}\n"));
    let by_flag = || farm.run(&["status", "--token-file", "tv.token"]);
    let by_variable = || Ended::of(farm.command(&["status"]).env("TALLY_TOKEN_FILE", "tv.token"));
    by_flag().ok();
    by_variable().ok();
    let listed = farm.run(&["token", "list"]).ok();
    assert_has(&listed, &["tv", "viewer", "superuser"]);
    assert!(!listed.contains(secret));

    farm.run(&["token", "revoke", &issued["id"].to_string()]).ok();
    by_flag().refuses(1, &["token"]);
    by_variable().refuses(1, &["token"]);
}

#[test]
fn the_first_tokens_are_private() {
    let farm = Farm::start();
    for file in ["data/admin.token", "data/worker.token"] {
        assert_eq!(farm.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
