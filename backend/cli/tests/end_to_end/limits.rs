//! Clients that are slow or too many, and jobs that pry.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::farm::Farm;
use crate::process::{assert_has, eventually};

fn begin(farm: &Farm, request: &str) -> TcpStream {
    let mut stream =
        TcpStream::connect(farm.read("data/url").trim().replace("http://", "")).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

#[test]
fn clients_that_never_finish_their_requests_hold_nothing_up() {
    let farm = Farm::start();
    let token = farm.read("data/admin.token");
    let rest = format!(
        "HTTP/1.1\r\nauthorization: Bearer {}\r\ncontent-length: 999\r\n\r\n{{",
        token.trim()
    );
    let starts = [
        "GET /healthz HT".into(),
        format!("POST /login {rest}"),
        format!("POST /api/v1/runs {rest}"),
        format!("PUT /api/v1/blobs/{:064} {rest}", 0),
    ];
    let _slow = Vec::from_iter(starts.iter().cycle().take(200).map(|start| begin(&farm, start)));
    let _worker = farm.worker("w", &[]);
    let run = farm.submit(json!([{"name": "a", "command": "echo > out", "outputs": ["out"]}]));
    farm.run(&["wait", &run]).ok();
}

#[test]
fn a_connection_past_the_most_is_told_so_and_a_head_too_long_is_refused() {
    let farm = Farm::start_with("max_connections = 4", &[]);
    let open = [(); 4].map(|()| begin(&farm, "GET "));
    farm.run(&["workers"]).refuses(1, &["`max_connections`"]);
    drop(open);
    eventually("there is room again", || farm.run(&["workers"]).status == Some(0));

    let mut answer = [0; 12];
    let head = format!("GET /healthz HTTP/1.1\r\nx: {}", "x".repeat(128 << 10));
    begin(&farm, &head[..128 << 10]).read_exact(&mut answer).unwrap();
    assert_eq!(&answer, b"HTTP/1.1 431");
}

#[test]
fn a_command_cannot_read_the_secrets_of_its_worker_or_the_service() {
    let farm = Farm::start();
    let mut command = farm.worker_command("w", &[]);
    let mut worker =
        farm.start_worker("w", command.env("TALLY_TOKEN", farm.read("data/worker.token")));
    if !rustix::process::geteuid().is_root() {
        return worker.expect("it takes only superusers'");
    }
    let data = farm.path("data");
    let (data, service) = (data.display(), farm.service().id());
    let script = format!(
        "env; cat {data}/url {data}/cache.secret /proc/{service}/environ /proc/{}/environ /proc/$PPID/environ
        ls {data}/database {data}/cache; find {data} -type f -exec cat {{}} +; true",
        worker.id()
    );
    let run = farm.submit(json!([{"name": "pry", "command": script}]));
    farm.run(&["wait", &run]).ok();
    let seen = farm.run(&["logs", "1"]).ok();
    assert_has(&seen, &[farm.read("data/url").trim(), "Permission denied"]);
    // Every token and credential starts like this, and the database like that.
    let is_secret =
        |word: &str| word.len() >= 64 && word.as_bytes()[..64].iter().all(u8::is_ascii_hexdigit);
    assert!(is_secret(farm.read("data/admin.token").trim_start_matches("tally_")));
    assert!(!seen.split("tally_").any(is_secret) && !seen.contains("SQLite format"), "{seen}");
    assert!(!seen.contains(farm.read("data/cache.secret").trim()));
}

#[test]
fn an_input_that_is_too_large_is_refused_without_being_read() {
    let farm = Farm::start();
    // Reading a terabyte would outlast the test.
    std::fs::File::create(farm.path("huge")).unwrap().set_len(1 << 40).unwrap();
    farm.write("jobs.json", r#"{"jobs": [{"name": "a", "command": "true", "inputs": ["huge"]}]}"#);
    farm.run(&["submit", "jobs.json"]).refuses(2, &["\"huge\" has 1 TiB", "is 16 GiB"]);
}
