//! A service in a process of its own, so that its memory and processor time are its own.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs, io};

use procfs_core::FromRead;
use procfs_core::process::{Stat, Status};
use tally_client::Client;
use tally_client::data_dir::{ADMIN_TOKEN_FILE, URL_FILE, WORKER_TOKEN_FILE};
use tally_model::RunId;
use tally_model::failure::{Failure, Result};
use tally_model::spec::{self, JobSpec, RunSpec};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::{Options, cannot};

pub(crate) struct Farm {
    /// Killed when dropped, and so before its directory goes.
    service: Child,
    pub(crate) admin: Client,
    /// A client with the token that workers share.
    pub(crate) workers: Client,
    program: PathBuf,
    database_url: Option<String>,
    scratch: TempDir,
}

impl Farm {
    /// Starts a service, on SQLite unless it is given a database.
    pub(crate) async fn start(options: &Options, database_url: Option<String>) -> Result<Self> {
        let scratch = options.scratch()?;
        let dir = data_dir(&scratch);
        let service = serve(&options.program, &dir, database_url.as_deref()).await?;
        let read = |name| fs::read_to_string(dir.join(name)).map_err(cannot("find the service"));
        let client = |file| Ok::<_, Failure>(Client::new(read(URL_FILE)?.trim(), &read(file)?)?);
        let (admin, workers) = (client(ADMIN_TOKEN_FILE)?, client(WORKER_TOKEN_FILE)?);
        Ok(Self {
            service,
            admin,
            workers,
            program: options.program.clone(),
            database_url,
            scratch,
        })
    }

    /// Kills the service, and starts another on its port and data.
    pub(crate) async fn restart(&mut self) -> Result {
        self.service.kill().await.map_err(cannot("kill the service"))?;
        self.service =
            serve(&self.program, &data_dir(&self.scratch), self.database_url.as_deref()).await?;
        Ok(())
    }

    /// Starts a real worker, which stops when its standard input is dropped.
    pub(crate) fn worker(&self, slots: u32) -> Result<Child> {
        let mut command = tally(&self.program, "worker", &data_dir(&self.scratch));
        command.args(["--no-nix", "--stop-with-stdin", "--slots", &slots.to_string()]);
        // With a budget it disregards the host's load, of which the service makes most.
        command.args(["--memory", "1GiB"]).stdin(Stdio::piped());
        command.spawn().map_err(cannot("start a worker"))
    }

    pub(crate) async fn submit(&self, jobs: Vec<JobSpec>) -> Result<RunId> {
        let spec = RunSpec { jobs, ..RunSpec::default() };
        Ok(self.admin.submit_run(&spec).await?.run)
    }

    /// The most memory that the service has had resident.
    pub(crate) fn peak_mib(&self) -> Result<f64> {
        let kib = self.read_proc::<Status>("status")?.vmhwm;
        let kib = kib.ok_or_else(|| Failure::failed("/proc does not tell the service's memory"))?;
        Ok(kib as f64 / 1024.0)
    }

    /// The processor time that the service has used, in all its threads.
    pub(crate) fn cpu_time(&self) -> Result<Duration> {
        let Stat { utime, stime, .. } = self.read_proc("stat")?;
        Ok(Duration::from_secs(utime + stime) / rustix::param::clock_ticks_per_second() as u32)
    }

    fn read_proc<T: FromRead>(&self, file: &str) -> Result<T> {
        let path = format!("/proc/{}/{file}", self.service.id().unwrap_or_default());
        T::from_file(path)
            .map_err(io::Error::other)
            .map_err(cannot("look at the service's process"))
    }
}

/// A job that does nothing.
pub(crate) fn job(index: u64, package: u64) -> JobSpec {
    JobSpec {
        name: name(index),
        package: Some(format!("package-{package}")),
        command: spec::Command::Program(vec!["/bin/true".into()]),
        ..JobSpec::default()
    }
}

pub(crate) fn name(index: u64) -> String {
    format!("job-{index}")
}

fn data_dir(scratch: &TempDir) -> PathBuf {
    scratch.path().join("farm")
}

async fn serve(program: &Path, data_dir: &Path, database_url: Option<&str>) -> Result<Child> {
    let mut command = tally(program, "serve", data_dir);
    command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).kill_on_drop(true);
    command.envs(database_url.map(|url| ("TALLY_DATABASE_URL", url)));
    let mut service = command.spawn().map_err(cannot("start the service"))?;
    // It prints one line, once it serves.
    let mut line = String::new();
    if let Some(printed) = &mut service.stdout {
        BufReader::new(printed).read_line(&mut line).await.map_err(cannot("start the service"))?;
    }
    if line.is_empty() { Err(Failure::failed("the service did not start")) } else { Ok(service) }
}

/// A command of `tally`, without the settings that would lead it to a real farm.
fn tally(program: &Path, subcommand: &str, data_dir: &Path) -> Command {
    let mut command = Command::new(program);
    command.args([subcommand, "--log-level", "error", "--data-dir"]).arg(data_dir);
    for (name, _) in env::vars_os() {
        if ["TALLY_", "PG"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    // Ctrl-C is for the benchmark, which ends its processes in order.
    command.process_group(0);
    command
}
