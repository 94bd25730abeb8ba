//! A service in a temporary directory, with workers and client commands for it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};
use tally_client::Client;
use tempfile::TempDir;

use crate::process::{Ended, Process, eventually, tally};

pub(crate) fn block_on<T>(future: impl IntoFuture<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(future.into_future())
}

pub(crate) fn new_postgres_url() -> String {
    block_on(tally_store::testing::postgres_url())
}

pub(crate) struct Farm {
    service: Option<Process>,
    serve_flags: Vec<String>,
    /// Variables for every command.
    pub(crate) variables: Vec<(&'static str, String)>,
    home: TempDir,
}

impl Farm {
    pub(crate) fn start() -> Self {
        Self::start_with("", &[])
    }

    /// With this configuration file, and these flags for `tally serve`.
    pub(crate) fn start_with(config: &str, flags: &[&str]) -> Self {
        let mut farm = Self::without_service(config, flags);
        farm.start_service();
        farm
    }

    pub(crate) fn without_service(config: &str, flags: &[&str]) -> Self {
        let flags = [&["serve", "--listen", "127.0.0.1:0", "--config", "tally.toml"], flags];
        let serve_flags = flags.concat().into_iter().map(String::from).collect();
        let farm = Self {
            service: None,
            serve_flags,
            variables: Vec::new(),
            home: TempDir::new().unwrap(),
        };
        farm.write("tally.toml", config);
        // As root, the jobs of each project run as another user.
        fs::create_dir(farm.path("shared")).unwrap();
        fs::set_permissions(farm.path(""), Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(farm.path("shared"), Permissions::from_mode(0o777)).unwrap();
        farm.write("shared/trace", "");
        fs::set_permissions(farm.path("shared/trace"), Permissions::from_mode(0o666)).unwrap();
        farm
    }

    pub(crate) fn serve_command(&self) -> Command {
        let mut command = self.command(&[]);
        command.args(&self.serve_flags);
        command
    }

    pub(crate) fn start_service(&mut self) {
        self.service.insert(Process::start(&mut self.serve_command())).expect("Tally is serving");
    }

    pub(crate) fn service(&self) -> &Process {
        self.service.as_ref().unwrap()
    }

    pub(crate) fn stop_service(&mut self, signal: Signal) -> Ended {
        let service = self.service.take().unwrap();
        service.signal(signal);
        service.end()
    }

    /// It takes members' commands, whoever runs the tests.
    pub(crate) fn worker_command(&self, name: &str, flags: &[&str]) -> Command {
        let mut command = self.wary_worker_command(name, flags);
        command.args((!rustix::process::geteuid().is_root()).then_some("--trust-submitters"));
        command
    }

    /// It does no Nix work unless the flags name a store.
    pub(crate) fn wary_worker_command(&self, name: &str, flags: &[&str]) -> Command {
        let mut command = self.command(&["worker", "--name", name]);
        command.arg("--stop-with-stdin").args(flags);
        if self.variables.iter().any(|(name, _)| *name == "TALLY_TOKEN_FILE") {
            command.env("TALLY_TOKEN_FILE", self.path("data/worker.token"));
        }
        let defaults = [["--memory", "2GiB"], ["--cpu-score", "1000"]];
        command.args(defaults.iter().filter(|[flag, _]| !flags.contains(flag)).flatten());
        if !flags.contains(&"--nix-store") {
            command.arg("--no-nix");
        }
        command
    }

    /// Starts a worker, and waits until the service has heard from it.
    pub(crate) fn worker(&self, name: &str, flags: &[&str]) -> Process {
        self.start_worker(name, &mut self.worker_command(name, flags))
    }

    pub(crate) fn start_worker(&self, name: &str, command: &mut Command) -> Process {
        let mut worker = Process::start(command);
        eventually("the worker calls", || {
            assert!(!worker.has_ended(), "the worker ended");
            matches!(self.worker_state(name).as_deref(), Some("idle" | "busy"))
        });
        worker
    }

    pub(crate) fn worker_state(&self, name: &str) -> Option<String> {
        let workers = self.run(&["workers", "--json"]).json();
        let worker = workers.as_array().unwrap().iter().find(|worker| worker["name"] == name)?;
        Some(worker["state"].as_str().unwrap().into())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// A file's text, which is empty if there is no such file yet.
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = tally(self.home.path(), args);
        command.env("TALLY_DATA_DIR", self.path("data")).envs(self.variables.clone());
        command
    }

    pub(crate) fn spawn(&self, args: &[&str]) -> Process {
        Process::start(&mut self.command(args))
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ended {
        self.spawn(args).end()
    }

    /// Submits these jobs, and returns the run's id.
    pub(crate) fn submit(&self, jobs: Value) -> String {
        self.write("jobs.json", json!({ "jobs": jobs }).to_string());
        self.submit_file(Path::new("jobs.json"))
    }

    pub(crate) fn submit_file(&self, file: &Path) -> String {
        let submitted = self.run(&["submit", file.to_str().unwrap(), "--json"]).json();
        submitted["run"].as_i64().unwrap().to_string()
    }

    pub(crate) fn status(&self, run: &str) -> Value {
        self.run(&["status", run, "--json"]).json()
    }

    /// For what no command prints.
    pub(crate) fn api(&self) -> Client {
        let named = self.variables.iter().find(|(name, _)| *name == "TALLY_URL");
        let urls = named.map_or_else(|| self.read("data/url"), |(_, urls)| urls.clone());
        Client::new(urls.trim(), &self.read("data/admin.token")).unwrap()
    }

    /// A page outside the API, as a superuser sees it.
    pub(crate) fn page(&self, path: &str) -> String {
        self.page_for(&self.read("data/admin.token"), path)
    }

    pub(crate) fn page_for(&self, token: &str, path: &str) -> String {
        let url = format!("{}{path}", self.read("data/url").trim()).parse().unwrap();
        let client = tally_client::http_builder(&url).build().unwrap();
        let request = client.get(url).bearer_auth(token.trim());
        block_on(async { request.send().await?.error_for_status()?.text().await }).unwrap()
    }

    /// One field of each of a run's jobs.
    pub(crate) fn each(&self, run: &str, field: &str) -> Vec<Value> {
        self.status(run)["jobs"].as_array().unwrap().iter().map(|job| job[field].clone()).collect()
    }

    pub(crate) fn job_ids<const N: usize>(&self, run: &str) -> [String; N] {
        let ids = self.each(run, "id").iter().map(Value::to_string).collect::<Vec<_>>();
        ids.try_into().unwrap()
    }

    /// Shell words for a file that jobs and the test can both reach, as `shared/NAME`.
    pub(crate) fn shared(&self, name: &str) -> String {
        format!("'{}'", self.path("shared").join(name).display())
    }

    /// A script that adds a line to the trace.
    pub(crate) fn trace(&self, line: &str) -> String {
        format!("echo {line} >> {}", self.shared("trace"))
    }

    pub(crate) fn traced(&self) -> Vec<String> {
        self.read("shared/trace").lines().map(String::from).collect()
    }

    pub(crate) fn await_traced(&self, lines: usize) {
        eventually("the jobs have got that far", || self.traced().len() >= lines);
    }

    /// A script that waits until the test opens this gate, or has ended.
    pub(crate) fn gate(&self, name: &str) -> String {
        let (gate, shared) = (self.shared(name), self.shared(""));
        format!("while [ -d {shared} ] && [ ! -e {gate} ]; do sleep 0.05; done")
    }

    pub(crate) fn open(&self, gate: &str) {
        self.write(&format!("shared/{gate}"), "");
    }
}
