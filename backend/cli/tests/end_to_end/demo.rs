//! `tally demo`.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::farm::new_postgres_url;
use crate::process::{Process, assert_has, tally};

/// A demo whose home and temporary directory are one, and watched.
struct Demo {
    process: Process,
    home: TempDir,
}

impl Demo {
    fn start(flags: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        fs::set_permissions(&home, Permissions::from_mode(0o755)).unwrap();
        let mut command = tally(home.path(), &[&["demo"], flags].concat());
        // The settings of a real farm must not reach it.
        command.env("TALLY_DATABASE_URL", "wrong").env("TALLY_TOKEN", "wrong");
        Self { process: Process::start(command.env("TMPDIR", home.path())), home }
    }

    /// Its output, given that it succeeded and left nothing behind.
    fn end(self) -> String {
        let output = self.process.end().ok();
        assert_eq!(fs::read_dir(&self.home).unwrap().count(), 0);
        let home = self.home.path().display().to_string();
        for process in fs::read_dir("/proc").unwrap().flatten() {
            let environment = fs::read(process.path().join("environ")).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&environment).contains(&home), "{process:?} is left");
        }
        output
    }
}

/// The whole answer to a GET, headers included.
fn get(url: &str, headers: &str) -> String {
    let (address, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET /{path} HTTP/1.0\r\nHost: {address}\r\n{headers}\r\n").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn the_second_pass_uses_what_the_first_taught() {
    let output = Demo::start(&["--exit", "--database-url", &new_postgres_url()]).end();
    assert_has(&output, &["small", "medium", "large", " 0 of 12", "12 of 12"]);
    assert_eq!(output.matches("= EstimatedTime").count(), 24, "{output}");
}

#[test]
fn it_serves_the_board_until_it_is_interrupted() {
    let mut demo = Demo::start(&[]);
    demo.process.expect("Ctrl-C");
    let output = demo.process.stdout();
    let link = output.split_whitespace().find(|word| word.contains("/login?")).unwrap();
    let answer = get(link, "");
    let cookie = answer.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    let cookie = format!("Cookie: {}\r\n", cookie.split(';').next().unwrap());
    let page = format!("{}/runs/2", link.split("/login").next().unwrap());
    assert_has(&get(&page, &cookie), &["200 OK", "rank-factors"]);
    demo.process.signal(Signal::INT);
    demo.end();
}

#[test]
fn it_leaves_nothing_behind_when_interrupted_at_work() {
    let mut demo = Demo::start(&[]);
    demo.process.expect("list-trillion");
    demo.process.signal(Signal::TERM);
    demo.end();
}
