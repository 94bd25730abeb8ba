//! To which addresses tokens and a worker's credential go.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::farm::Farm;
use crate::process::{Ended, Process, eventually};

/// A program that says yes to every request, and keeps all that it is sent.
struct Stranger {
    url: String,
    heard: Arc<Mutex<String>>,
}

impl Stranger {
    fn at(address: &str) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let heard = Arc::<Mutex<String>>::default();
        let notes = heard.clone();
        thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let body = json!({"answers": ["0".repeat(64)]}).to_string();
                let head = format!("connection: close\r\ncontent-length: {}", body.len());
                let mut piece = [0; 4096];
                while let Ok(length @ 1..) = connection.read(&mut piece) {
                    notes.lock().unwrap().push_str(&String::from_utf8_lossy(&piece[..length]));
                    _ = write!(connection, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}");
                }
            }
        });
        Self { url, heard }
    }

    fn heard(&self) -> String {
        self.heard.lock().unwrap().clone()
    }
}

fn url(farm: &Farm) -> String {
    farm.read("data/url").trim().into()
}

fn secret(farm: &Farm) -> String {
    let identity: Value = serde_json::from_str(&farm.read("data/workers/w/identity.json")).unwrap();
    identity["secret"].as_str().unwrap().into()
}

/// The worker `w` of `home`, with the worker token of `farm`.
fn start(home: &Farm, urls: &str, farm: &Farm) -> Process {
    let mut command = home.worker_command("w", &["--url", urls]);
    Process::start(command.env("TALLY_TOKEN_FILE", farm.path("data/worker.token")))
}

fn assert_works(farm: &Farm) {
    assert_eq!(farm.ran_on(&farm.submit_one(json!({}))), "w");
}

fn enrolments(farm: &Farm) -> usize {
    farm.run(&["audit", "--action", "enrol_worker", "--json"]).json().as_array().unwrap().len()
}

#[test]
fn a_credential_goes_to_no_stranger_or_other_farm_and_still_works_at_home() {
    let (farm, other, stranger) = (Farm::start(), Farm::start(), Stranger::at("127.0.0.1:0"));
    drop(farm.worker("w", &[]));

    let worker = start(&farm, &format!("{},{}", stranger.url, url(&farm)), &farm);
    assert_works(&farm);
    drop(worker);
    let worker = start(&farm, &stranger.url, &farm);
    eventually("it tries to enrol", || stranger.heard().contains("\"secret\""));
    drop(worker);
    assert!(!stranger.heard().contains(&secret(&farm)));

    let worker = start(&farm, &url(&other), &other);
    assert_works(&other);
    drop(worker);
    Ended::of(other.command(&["status"]).env("TALLY_TOKEN", secret(&farm)))
        .refuses(1, &["token is wrong"]);

    let _worker = start(&farm, &url(&farm), &farm);
    assert_works(&farm);
    assert_eq!(enrolments(&farm), 1);
}

#[test]
fn a_worker_follows_its_farm_to_a_new_address_and_then_needs_no_token() {
    let mut farm = Farm::start();
    drop(farm.worker("w", &[]));
    farm.stop_service(Signal::TERM).ok();
    let _on_the_old_port = Stranger::at(url(&farm).trim_start_matches("http://"));
    farm.start_service();

    drop(farm.worker("w", &[]));
    farm.run(&["token", "revoke", "2"]).ok();
    let _worker = farm.worker("w", &[]);
    assert_works(&farm);
    assert_eq!(enrolments(&farm), 1);
}

#[test]
fn nothing_goes_to_a_program_that_has_taken_the_port_of_a_service_that_is_gone() {
    let mut farm = Farm::start();
    let mut running = farm.worker("w", &[]);
    farm.stop_service(Signal::KILL);
    let stranger = Stranger::at(url(&farm).trim_start_matches("http://"));

    let phrases = ["no service is running on"];
    farm.run(&["status"]).refuses(1, &phrases);
    farm.run(&["status", "--url", &stranger.url]).refuses(1, &phrases);
    farm.run(&["status", "--token-file", "data/admin.token"]).refuses(1, &phrases);
    Process::start(&mut farm.worker_command("new", &[])).expect(phrases[0]);
    running.expect("keeps trying");
    // Its last call comes after the stranger is there.
    running.signal(Signal::TERM);
    running.end().ok();
    assert_eq!(stranger.heard(), "");
}
