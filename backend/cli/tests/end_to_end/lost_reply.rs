//! A submit whose reply never reaches the client.

use std::io::{Read, Write, copy};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::process::Ended;

/// Passes two connections on, and cuts the first as its reply begins.
fn cutting_proxy(service: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for is_cut in [true, false] {
            let (client, server) =
                (listener.accept().unwrap().0, TcpStream::connect(&service).unwrap());
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || copy(&mut from, &mut to));
            let mut reply = [0; 4096];
            let length = (&server).read(&mut reply).unwrap();
            if is_cut {
                client.shutdown(Shutdown::Both).unwrap();
            } else {
                (&client).write_all(&reply[..length]).unwrap();
                _ = copy(&mut &server, &mut &client);
            }
        }
    });
    url
}

#[test]
fn a_submit_whose_reply_is_lost_is_repeated_and_starts_one_run() {
    let farm = Farm::start();
    let url = cutting_proxy(farm.read("data/url").trim().trim_start_matches("http://").into());
    farm.write("jobs.json", json!({"jobs": [{"name": "deploy", "command": "true"}]}).to_string());
    let mut submit = farm.command(&["submit", "jobs.json", "--url", &url]);
    let ended = Ended::of(submit.env("TALLY_TOKEN", farm.read("data/admin.token").trim()));
    assert!(ended.stderr.contains("trying again"), "{}", ended.stderr);
    ended.ok();
    let runs: Vec<Value> = serde_json::from_str(&farm.run(&["status", "--json"]).ok()).unwrap();
    assert_eq!(runs.len(), 1);
}
