//! A PostgreSQL server that a test has to itself, and so may crash.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tempfile::TempDir;

use crate::process::Ended;

const NOBODY: u32 = 65_534;

pub(crate) struct Postgres(TempDir);

impl Postgres {
    pub(crate) fn start() -> Self {
        // A socket's path must be short, and `nobody` must be able to reach it.
        let server = Self(TempDir::new_in("/tmp").unwrap());
        if rustix::process::geteuid().is_root() {
            chown(server.0.path(), Some(NOBODY), None).unwrap();
        }
        let flags = ["--username", "postgres", "--auth", "trust", "--no-locale", "--no-sync"];
        server.run("initdb", &flags).ok();
        server.resume();
        server
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://postgres@localhost/postgres?host={}", self.0.path().display())
    }

    /// It ends without a checkpoint, and has to recover from its log.
    pub(crate) fn crash(&self) -> Ended {
        self.run("pg_ctl", &["stop", "--mode", "immediate"])
    }

    pub(crate) fn resume(&self) {
        let options = format!("-h '' -k {}", self.0.path().display());
        self.run("pg_ctl", &["start", "--log", "log", "--options", &options]).ok();
    }

    fn run(&self, program: &str, args: &[&str]) -> Ended {
        let mut command = Command::new(program);
        command.args(args).env("PGDATA", "data").current_dir(self.0.path());
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        Ended::of(&mut command)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
