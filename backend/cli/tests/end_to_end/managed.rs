//! Databases and buckets as a cloud or Patroni hands them out.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::farm::Farm;
use crate::pgbouncer;
use crate::postgres::Postgres;
use crate::process::{Ended, Process, assert_has, eventually, free_port};

fn runs_a_job(farm: &Farm) -> String {
    let run =
        farm.submit(json!([{"name": "a", "command": "echo hello | tee out", "outputs": ["out"]}]));
    farm.run(&["wait", &run]).ok();
    run
}

#[test]
fn of_several_hosts_the_primary_is_used_and_then_its_successor() {
    let primary = Postgres::start();
    let replica = primary.replica();
    let hosts = format!("/absent,{},{}", replica.host(), primary.host());
    let url = format!("postgres://postgres@/postgres?host={hosts}&target_session_attrs=read-write");
    let farm = Farm::start_with("", &["--database-url", &url]);
    let _worker = farm.worker("w", &[]);
    let before = runs_a_job(&farm);
    primary.crash();
    replica.promote();
    eventually("the service is back", || {
        farm.run(&["project", "create", "later"]).status == Some(0)
    });
    assert_eq!(farm.status(&before)["state"], "succeeded");
    runs_a_job(&farm);
}

#[test]
fn the_systems_authorities_vouch_for_a_database() {
    let (server, port) = (Postgres::start(), free_port());
    let authority = server.serve_tls(port);
    let url = format!("postgres://postgres@127.0.0.1:{port}/postgres?sslrootcert=system");
    let mut farm = Farm::without_service("", &["--database-url", &url]);
    Ended::of(&mut farm.serve_command()).refuses(1, &["certificate", "`sslrootcert=FILE`"]);
    let mut absent = farm.command(&["serve", "--listen", "127.0.0.1:0", "--database-url"]);
    Ended::of(absent.arg(url.replace("system", "absent&sslmode=require")))
        .refuses(1, &["check the files of `sslrootcert`"]);
    farm.variables.push(("SSL_CERT_FILE", authority.display().to_string()));
    farm.start_service();
    farm.run(&["project", "create", "web"]).ok();
}

#[test]
fn pgbouncer_serves_in_session_mode_and_the_doctor_objects_to_another() {
    for mode in ["session", "transaction"] {
        let mut farm = Farm::without_service("", &[]);
        let (_pgbouncer, url) = pgbouncer::start(&farm, ("127.0.0.1", free_port()), mode);
        farm.variables.push(("TALLY_DATABASE_URL", url));
        let report = farm.run(&["doctor", "serve", "--listen", "127.0.0.1:0"]);
        if mode == "session" {
            report.ok();
            farm.start_service();
            let _worker = farm.worker("w", &[]);
            runs_a_job(&farm);
        } else {
            assert_has(&report.fails(1, &["1 problem"]).stdout, &["`pool_mode` to `session`"]);
        }
    }
}

#[test]
fn with_s3_the_key_may_be_in_the_usual_variables() {
    let mut farm = Farm::without_service("storage.url = 's3://tally/variables'", &[]);
    farm.variables.extend([
        ("AWS_ENDPOINT_URL", std::env::var("TALLY_TEST_S3").unwrap()),
        ("AWS_ACCESS_KEY_ID", "tally".into()),
        ("AWS_SECRET_ACCESS_KEY", "only-for-tests".into()),
    ]);
    let doctor = ["doctor", "serve", "--config", "tally.toml", "--listen", "127.0.0.1:0"];
    assert_has(&farm.run(&doctor).ok(), &["s3://tally/variables can be written"]);
    farm.start_service();
    let _worker = farm.worker("w", &[]);
    runs_a_job(&farm);
    farm.run(&["download", "1"]).ok();
    assert_eq!(farm.read("out"), "hello\n");
    farm.variables.push(("AWS_SECRET_ACCESS_KEY", "hunter2".into()));
    let report = farm.run(&doctor).fails(1, &["1 problem"]).stdout;
    assert!(report.contains("PROBLEM  bucket") && !report.contains("hunter2"), "{report}");
}

#[test]
fn a_request_to_a_virtual_host_has_the_session_token_and_no_bucket_in_its_path() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    // With the bucket `127` in front, this is the listener's address.
    let endpoint = format!("http://0.0.1:{}", listener.local_addr().unwrap().port());
    let config =
        format!("[storage]\nurl = 's3://127/folder'\nendpoint = '{endpoint}'\nvirtual_host = true");
    let mut farm = Farm::without_service(&config, &[]);
    let variables = [
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", "secret"),
        ("AWS_SESSION_TOKEN", "session"),
        ("AWS_REGION", "eu-1"),
    ];
    farm.variables.extend(variables.map(|(name, value)| (name, value.into())));
    let service = Process::start(&mut farm.serve_command());
    listener.set_nonblocking(true).unwrap();
    let mut accepted = None;
    eventually("the service calls", || accepted.insert(listener.accept()).is_ok());
    let (mut stream, _) = accepted.unwrap().unwrap();
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
    stream.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n").unwrap();
    assert_has(
        &head,
        &["PUT /folder/", "x-amz-security-token: session", "Credential=id/", "/eu-1/s3/"],
    );
    service.end().fails(1, &["bucket"]);
}
