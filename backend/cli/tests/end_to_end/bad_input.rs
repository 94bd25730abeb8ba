//! Mistakes get one clear sentence, and change nothing.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::json;

use crate::farm::Farm;
use crate::process::{Ended, assert_has};

#[test]
fn a_bad_job_file_is_refused_whole_with_its_job_and_field() {
    let farm = Farm::start();
    farm.write("project/source", "text");
    fs::create_dir_all(farm.path("project/empty")).unwrap();
    fs::create_dir_all(farm.path("project/loop")).unwrap();
    symlink(".", farm.path("project/loop/again")).unwrap();
    symlink("../data/admin.token", farm.path("project/secret")).unwrap();
    let cases = [
        ("needs", json!(["bad"]), "cycle"),
        ("needs", json!(["god"]), "did you mean \"good\""),
        ("neds", json!(["good"]), "did you mean `needs`"),
        ("outputs", json!(["../escape"]), "leaves the job's directory"),
        ("outputs", json!(["/etc/passwd"]), "leaves the job's directory"),
        ("memory", json!("lots"), "not a size"),
        ("command", json!(""), "must not be empty"),
        ("inputs", json!(["absent"]), "No such file"),
        ("inputs", json!(["empty"]), "holds no file"),
        ("inputs", json!(["loop"]), "links back"),
        ("inputs", json!(["secret"]), "links out of"),
    ];
    let good = json!({"name": "good", "command": "true", "inputs": ["source"]});
    let submit = |file: &str, content: String| {
        farm.write(file, content);
        farm.run(&["submit", file, "--json"])
    };
    for (field, value, problem) in cases {
        let mut bad = json!({"name": "bad", "command": "true"});
        bad[field] = value;
        let run = json!({"jobs": [good, bad]});
        let phrases = ["job \"bad\"", &format!("field \"{field}\""), problem];
        submit("project/jobs.json", run.to_string()).refuses(2, &phrases);
        submit("project/jobs.toml", toml::to_string(&run).unwrap()).refuses(2, &phrases);
    }
    let twice = json!({"jobs": [good, good]}).to_string();
    submit("project/jobs.json", twice).refuses(2, &["job \"good\"", "two jobs have this name"]);
    submit("project/jobs.json", "{\"jobs\": [\n{".into()).refuses(2, &["jobs.json", "line 2"]);
    submit("project/jobs.json", " \n".into()).refuses(2, &["jobs.json", "empty"]);
    farm.run(&["submit", "absent.json"]).refuses(2, &["absent.json", "No such file"]);

    assert_eq!(farm.run(&["status", "--json"]).json(), json!([]));
    let accepted = submit("project/jobs.json", json!({"jobs": [good]}).to_string());
    assert_has(&accepted.stderr, &["Uploaded 1 file"]);
}

#[test]
fn a_wrong_token_gets_one_sentence() {
    let farm = Farm::start();
    Ended::of(farm.command(&["status"]).env("TALLY_TOKEN", "wrong")).refuses(1, &["token"]);
    let worker = Ended::of(farm.worker_command("w", &[]).env("TALLY_TOKEN", "wrong"));
    assert_has(worker.fails(1, &[]).stderr.lines().last().unwrap(), &["error:", "token"]);
}

#[test]
fn a_service_that_is_away_gets_one_sentence() {
    let mut farm = Farm::start();
    farm.stop_service(Signal::INT).ok();
    let url = farm.read("data/url");
    for args in [&["status"][..], &["wait", "1"], &["logs", "-f", "1"]] {
        farm.run(args).refuses(1, &["cannot reach Tally", url.trim()]);
    }
    farm.run(&["status", "--data-dir", "elsewhere"]).refuses(2, &["elsewhere/url", "TALLY_URL"]);
    farm.run(&["status", "--url", "nonsense"]).refuses(2, &["not a URL"]);
}

#[test]
fn a_port_in_use_gets_one_sentence() {
    let farm = Farm::start();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let serve = farm.run(&["serve", "--data-dir", "other", "--listen", &address]);
    serve.refuses(1, &[&address, "in use"]);
    assert!(!farm.path("other").exists());
}

#[test]
fn a_data_directory_in_use_gets_one_sentence() {
    let farm = Farm::start();
    let url = farm.read("data/url");
    let phrases = ["data directory", &farm.path("data").display().to_string(), "in use"];
    Ended::of(&mut farm.serve_command()).refuses(1, &phrases);
    let same_address = url.trim().trim_start_matches("http://");
    farm.run(&["serve", "--listen", same_address]).refuses(1, &phrases);
    assert_eq!(farm.read("data/url"), url);
    farm.run(&["status"]).ok();
}

#[test]
fn what_does_not_exist_is_refused_and_bad_usage_is_told_apart() {
    let farm = Farm::start();
    for command in ["status", "wait", "explain", "logs", "download", "cancel", "retry"] {
        farm.run(&[command, "404"]).refuses(1, &["404"]);
        farm.run(&[command, "first"]).fails(2, &["first"]);
    }
    farm.run(&["cancel"]).fails(2, &["--run"]);
    farm.run(&["cancel", "1", "--run", "1"]).fails(2, &["--run"]);
    farm.run(&["worker", "--memory", "8"]).fails(2, &["8GiB"]);
    farm.run(&["token", "create", "--role", "boss"]).fails(2, &["superuser"]);
    farm.write("bad.toml", "[scheduler]\nscoring_polcy = 'simple'");
    let serve = farm.run(&["serve", "--listen", "127.0.0.1:0", "--config", "bad.toml"]);
    serve.refuses(2, &["bad.toml", "scoring_policy"]);
}
