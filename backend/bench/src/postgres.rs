//! A throwaway PostgreSQL with its default, durable settings, and the usual queue in it.

use std::os::unix::fs::chown;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{env, fs};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tally_model::failure::{Failure, Result};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{Options, cannot, output_of};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;
const CLIENTS: [u32; 3] = [2, 4, 8];
const SECS: u64 = 10;
/// More than any of the rounds can finish.
const QUEUED: u64 = 300_000;

const FILL: &str = "
    DROP TABLE IF EXISTS queue;
    CREATE TABLE queue (id bigint PRIMARY KEY, state text NOT NULL);
    CREATE INDEX ON queue (id) WHERE state = 'queued';
    INSERT INTO queue SELECT generate_series(1, :jobs), 'queued';
    VACUUM ANALYZE queue;
";
/// A claim and a completion, each in a commit of its own.
const JOB: &str = r"
    UPDATE queue SET state = 'running' WHERE id = (
        SELECT id FROM queue WHERE state = 'queued' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
    ) RETURNING id \gset
    UPDATE queue SET state = 'succeeded' WHERE id = :id;
";

pub(crate) struct Postgres {
    server: Child,
    programs: PathBuf,
    /// Holds the data and the socket. The server has no TCP port.
    dir: TempDir,
}

impl Postgres {
    pub(crate) async fn start(options: &Options) -> Result<Self> {
        let (programs, dir) = (find_programs()?, options.scratch()?);
        let owner = geteuid().is_root().then_some(NOBODY);
        // It trusts whoever reaches its socket.
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        fs::set_permissions(&dir, private)
            .and_then(|()| chown(&dir, owner, owner))
            .map_err(cannot("make a directory for PostgreSQL"))?;
        let as_owner = |program| {
            let mut command = command(&programs, program, dir.path());
            command.arg("-D").arg(dir.path().join("data")).process_group(0);
            owner.map(|owner| command.uid(owner).gid(owner));
            command
        };
        let flags = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"];
        output_of(as_owner("initdb").args(flags).arg("--no-sync")).await?;
        let mut server = as_owner("postgres");
        server.args(["-h", "", "-k"]).arg(dir.path()).stderr(Stdio::null());
        let server = server.into_std().spawn().map_err(cannot("start PostgreSQL"))?;

        let mut postgres = Self { server, programs, dir };
        while output_of(&mut postgres.client("pg_isready")).await.is_err() {
            if let Ok(Some(status)) = postgres.server.try_wait() {
                return Err(Failure::failed(format!("PostgreSQL did not start ({status})")));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(postgres)
    }

    pub(crate) fn url(&self) -> String {
        let host = self.dir.path().as_os_str().as_encoded_bytes();
        let host = String::from_iter(form_urlencoded::byte_serialize(host));
        format!("postgres://postgres@localhost/postgres?host={host}")
    }

    /// Jobs a second that pgbench claims and completes, with the best number of clients.
    pub(crate) async fn skip_locked(&self, options: &Options) -> Result<f64> {
        let secs = options.count(SECS);
        let jobs = format!("--define=jobs={}", QUEUED / SECS * secs);
        let mut best = 0.0;
        for clients in CLIENTS {
            self.pgbench(FILL, &["--transactions=1", &jobs]).await?;
            let (clients, time) = (format!("--client={clients}"), format!("--time={secs}"));
            let report =
                self.pgbench(JOB, &["--protocol=prepared", "-j2", &clients, &time]).await?;
            let rate = report.lines().find_map(|line| line.strip_prefix("tps = "));
            let rate = rate.and_then(|rest| rest.split(' ').next()?.parse().ok());
            best = f64::max(best, rate.ok_or_else(|| Failure::failed("pgbench gave no rate"))?);
        }
        self.pgbench("DROP TABLE queue; CHECKPOINT;", &["--transactions=1"]).await?;
        Ok(best)
    }

    async fn pgbench(&self, script: &str, options: &[&str]) -> Result<String> {
        let file = self.dir.path().join("script.sql");
        fs::write(&file, script).map_err(cannot("write a script for pgbench"))?;
        output_of(self.client("pgbench").args(["--no-vacuum", "--file"]).arg(file).args(options))
            .await
    }

    fn client(&self, program: &str) -> Command {
        let mut command = command(&self.programs, program, self.dir.path());
        command.env("PGHOST", self.dir.path()).env("PGUSER", "postgres");
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Unlike a kill, this has it end its other processes first.
        if let Ok(None) = self.server.try_wait()
            && kill_process(Pid::from_child(&self.server), Signal::QUIT).is_ok()
        {
            drop(self.server.wait());
        }
    }
}

/// One of PostgreSQL's programs, without the settings that would lead it to another server.
fn command(programs: &Path, program: &str, dir: &Path) -> Command {
    let mut command = Command::new(programs.join(program));
    command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).current_dir(dir);
    command
}

/// Debian keeps the server's programs off the `PATH`, in one directory per version.
fn find_programs() -> Result<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions.map(|version| version.path().join("bin")).max();
    let path = env::var_os("PATH").unwrap_or_default();
    let has_all = |dir: &PathBuf| ["initdb", "pgbench"].iter().all(|it| dir.join(it).exists());
    env::split_paths(&path).chain(newest).find(has_all).ok_or_else(|| {
        Failure::failed(
            "initdb and pgbench are not on the PATH; install PostgreSQL, or name other cases",
        )
    })
}
