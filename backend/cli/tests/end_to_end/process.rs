//! Runs the binary, and waits for things with a deadline.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

const DEADLINE: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(10);

/// The binary, at work in `home` and out of reach of any real farm's settings.
pub(crate) fn tally(home: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tally"));
    command.args(args).current_dir(home).env_clear().env("HOME", home);
    command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

/// A port on loopback that was free a moment ago.
pub(crate) fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub(crate) fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}");
        thread::sleep(PAUSE);
    }
}

/// A zombie counts as gone: in a container there may be nothing that reaps it.
pub(crate) fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|at| !at.contains(") Z "))
}

/// The most memory that a live process has held so far, apart from its children.
pub(crate) fn peak_bytes(pid: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", pid.trim())).ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
}

/// A process that does not outlive its test.
pub(crate) struct Process {
    child: Child,
    command: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub(crate) fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let child = command.stdin(Stdio::piped()).spawn().unwrap();
        Self { child, command: format!("{:?}", command.get_args()), stdout, stderr }
    }

    pub(crate) fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into()
    }

    pub(crate) fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into()
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn peak_bytes(&self) -> u64 {
        peak_bytes(&self.child.id().to_string()).unwrap()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits until it has printed this, and fails at once if it ends without doing so.
    #[track_caller]
    pub(crate) fn expect(&mut self, text: &str) {
        eventually(&format!("{text:?} is printed"), || {
            let has_ended = self.has_ended();
            let is_printed = self.stdout().contains(text) || self.stderr().contains(text);
            assert!(is_printed || !has_ended, "it ended without printing {text:?}");
            is_printed
        });
    }

    pub(crate) fn write(&mut self, input: &str) {
        self.child.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
    }

    pub(crate) fn close_input(&mut self, input: &[u8]) {
        self.child.stdin.take().unwrap().write_all(input).unwrap();
    }

    pub(crate) fn feed(mut self, input: &[u8]) -> Ended {
        self.close_input(input);
        self.end()
    }

    #[track_caller]
    pub(crate) fn end(mut self) -> Ended {
        eventually("the process ends", || self.has_ended());
        let status = self.child.wait().unwrap().code();
        Ended { status, stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("--- {}\n{}{}", self.command, self.stdout(), self.stderr());
        }
        if !self.has_ended() {
            // Two signals make a worker end its jobs instead of waiting for them.
            self.signal(Signal::CONT);
            self.signal(Signal::TERM);
            self.signal(Signal::INT);
            let start = Instant::now();
            while !self.has_ended() && start.elapsed() < Duration::from_secs(20) {
                thread::sleep(PAUSE);
            }
            self.child.kill().and_then(|()| self.child.wait()).unwrap();
        }
    }
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    pub(crate) fn of(command: &mut Command) -> Self {
        Process::start(command).end()
    }

    /// Its standard output, given that it succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Checks its status, and that its standard error has each of these phrases.
    #[track_caller]
    pub(crate) fn fails(self, status: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        assert_has(&self.stderr, phrases);
        self
    }

    /// Like `fails`, where that one line is all that it printed.
    #[track_caller]
    pub(crate) fn refuses(self, status: i32, phrases: &[&str]) {
        let ended = self.fails(status, phrases);
        assert_eq!((&*ended.stdout, ended.stderr.lines().count()), ("", 1), "{ended:#?}");
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}
