//! What each kind of token may do.

use std::io::ErrorKind;
use std::net::TcpListener;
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

#[test]
fn the_data_directorys_tokens_go_only_to_its_own_service() {
    let farm = Farm::start();
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    stranger.set_nonblocking(true).unwrap();
    let home = farm.read("data/url").trim().to_owned();
    let other = format!("http://{}", stranger.local_addr().unwrap());
    for urls in [other.clone(), format!("{home},{other}"), format!("{other},{home}")] {
        farm.run(&["status", "--url", &urls])
            .refuses(2, &["admin.token goes only", "--token-file"]);
        Ended::of(farm.worker_command("w", &[]).env("TALLY_URL", urls))
            .refuses(2, &["worker.token goes only"]);
    }
    for url in [home.clone(), format!("{home}/"), home.replace("127.0.0.1", "localhost")] {
        farm.run(&["status", "--url", &url]).ok();
    }
    std::fs::remove_file(farm.path("data/url")).unwrap();
    farm.run(&["status", "--url", &other]).refuses(2, &["admin.token goes only"]);
    farm.run(&["status", "--url", &home, "--token-file", "data/admin.token"]).ok();
    assert_eq!(stranger.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn users_are_managed_without_a_password_in_any_argument_or_output() {
    const PASSWORD: &str = "correct horse battery";
    let farm = Farm::start();
    farm.write("password", format!("{PASSWORD}\r\n"));
    let create = ["user", "create", "ann", "--role", "member"];
    farm.spawn(&create).feed(b"short\n").refuses(2, &["standard input", "12 characters"]);
    let added = farm.spawn(&create).feed(PASSWORD.as_bytes()).ok();
    assert_has(&added, &["ann, a member of default"]);
    farm.spawn(&create).feed(PASSWORD.as_bytes()).refuses(1, &["already"]);

    let set = |flags: &[&str]| farm.run(&[&["user", "set", "ann"], flags].concat());
    set(&[]).fails(2, &["--role"]);
    set(&["--all-projects"]).refuses(2, &["at least one project"]);
    assert_has(&set(&["--role", "viewer", "--all-projects"]).ok(), &["viewer of all projects"]);
    assert_has(&set(&["--password-file", "password"]).ok(), &["new password"]);
    assert_has(&farm.run(&["user", "list"]).ok(), &["ann", "viewer"]);
    farm.run(&["user", "remove", "anne"]).refuses(1, &["did you mean \"ann\""]);
    farm.run(&["user", "remove", "ann"]).ok();

    let log = farm.run(&["audit", "--subject", "user ann"]).ok();
    assert_has(&log, &["admin", "token 1", "create_user", "new password", "remove_user"]);
    assert!(!log.contains(PASSWORD) && !log.contains("create_token"), "{log}");
    let newest = farm.run(&["audit", "--action", "change_user", "--limit", "1", "--json"]).json();
    assert!(newest[0]["detail"] == "new password" && newest[1].is_null(), "{newest}");
    farm.run(&["token", "revoke", "1"]).refuses(1, &["last superuser"]);
}
