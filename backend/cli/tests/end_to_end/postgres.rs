//! A PostgreSQL server that a test has to itself, and so may crash.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::certificate;
use crate::process::Ended;

const NOBODY: u32 = 65_534;

pub(crate) struct Postgres(TempDir);

impl Postgres {
    pub(crate) fn start() -> Self {
        let server = Self::empty();
        let flags = ["--username", "postgres", "--auth", "trust", "--no-locale", "--no-sync"];
        server.run("initdb", &flags).ok();
        server.resume();
        server
    }

    fn empty() -> Self {
        // A socket's path must be short, and `nobody` must be able to reach it.
        let server = Self(TempDir::new_in("/tmp").unwrap());
        server.give("");
        server
    }

    fn give(&self, file: &str) {
        if rustix::process::geteuid().is_root() {
            chown(self.0.path().join(file), Some(NOBODY), None).unwrap();
        }
    }

    /// A server that follows this one, and that each commit waits for.
    pub(crate) fn replica(&self) -> Self {
        let replica = Self::empty();
        let flags = [
            "--pgdata",
            "data",
            "--write-recovery-conf",
            "--checkpoint",
            "fast",
            "--dbname",
            &self.url(),
        ];
        replica.run("pg_basebackup", &flags).ok();
        replica.resume();
        self.set("synchronous_standby_names = '*'");
        replica
    }

    pub(crate) fn promote(&self) {
        self.run("pg_ctl", &["promote"]).ok();
    }

    /// Has it take TLS at this port of loopback too, and gives the authority of its certificate.
    pub(crate) fn serve_tls(&self, port: u16) -> PathBuf {
        let authority = certificate::issue(&self.0.path().join("data"));
        self.give("data/server.key");
        self.set("ssl = on");
        self.crash();
        self.start_with(&format!("-h 127.0.0.1 -p {port}"));
        authority
    }

    fn set(&self, setting: &str) {
        let sql = format!("ALTER SYSTEM SET {setting}");
        self.run("psql", &[&self.url(), "-c", &sql, "-c", "SELECT pg_reload_conf()"]).ok();
    }

    /// The directory of its socket.
    pub(crate) fn host(&self) -> String {
        self.0.path().display().to_string()
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://postgres@localhost/postgres?host={}", self.0.path().display())
    }

    /// It ends without a checkpoint, and has to recover from its log.
    pub(crate) fn crash(&self) -> Ended {
        self.run("pg_ctl", &["stop", "--mode", "immediate"])
    }

    pub(crate) fn resume(&self) {
        self.start_with("-h ''");
    }

    fn start_with(&self, listening: &str) {
        let options = format!("{listening} -k {}", self.host());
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
