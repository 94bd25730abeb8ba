//! Repositories to fetch from, and a store to do it in.

use std::convert::Infallible;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use axum::http::{StatusCode, Uri};
use tally_model::nix::{EvaluationWork, FetchWork, Remainder, Source, StorePath};
use tally_nix::flake::{
    Ended, Evaluation, Home, Process, Runner, Session, Stream, Targets, Unfinished,
};
use tally_nix::testing::{Nix, Store, build_function, each_nix};
use tally_nix::tools::Tools;
use tally_protocol::nix::TargetSpec;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::process::Command;

pub(crate) struct Bench {
    pub(crate) store: Store,
    pub(crate) tools: Tools,
    pub(crate) may_download: bool,
    /// All of an evaluation but its patterns.
    pub(crate) work: EvaluationWork,
    pub(crate) deadline: Option<Instant>,
    pub(crate) spare_slots: usize,
    /// What each evaluator is said to use.
    pub(crate) used_bytes: u64,
    /// Stands in for a Nix that reads trees lazily: locking leaves nothing in the store, and gives
    /// no hash for the flake itself.
    pub(crate) is_lazy: bool,
    pub(crate) log: Mutex<String>,
    pub(crate) processes: AtomicUsize,
    pub(crate) kept: Mutex<Vec<StorePath>>,
}

/// What one pass of an evaluation came to.
#[derive(Debug)]
pub(crate) struct Pass {
    pub(crate) targets: Vec<TargetSpec>,
    pub(crate) imports: Vec<StorePath>,
    pub(crate) remainder: Remainder,
}

pub(crate) fn each_bench() -> impl Iterator<Item = Bench> {
    each_nix().into_iter().map(|nix| Bench::new(&nix))
}

impl Bench {
    pub(crate) fn new(nix: &Nix) -> Self {
        let store = nix.fresh_store().with_settings("download-attempts = 1");
        let (work, deadline, spare_slots, used_bytes, is_lazy, log, processes, kept) =
            Default::default();
        let bench = Self {
            tools: store.tools(),
            store,
            may_download: true,
            work,
            deadline,
            spare_slots,
            used_bytes,
            is_lazy,
            log,
            processes,
            kept,
        };
        fs::create_dir(bench.path("allowed")).unwrap();
        bench
    }

    /// Local sources may be below `allowed`.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.store.dir().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// Commits a flake whose outputs can use `build`, `self` and `inputs`, and gives its reference.
    pub(crate) fn flake(&self, name: &str, inputs: &str, outputs: &str) -> String {
        let build = build_function();
        let outputs = format!("inputs@{{ self, ... }}: let build = {build}; in {outputs}");
        self.write(
            &format!("{name}/flake.nix"),
            &format!("{{ inputs = {{ {inputs} }}; outputs = {outputs}; }}"),
        );
        self.commit(name);
        format!("git+file://{}", self.path(name).display())
    }

    pub(crate) fn commit(&self, name: &str) -> String {
        self.git(name, &["init", "--initial-branch=main"]);
        self.git(name, &["add", "."]);
        self.git(name, &["commit", "--allow-empty", "--message=change"]);
        self.git(name, &["update-server-info"]);
        self.head(name)
    }

    pub(crate) fn head(&self, name: &str) -> String {
        self.git(name, &["rev-parse", "HEAD"])
    }

    pub(crate) fn git(&self, name: &str, arguments: &[&str]) -> String {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]);
        git.args(["-c", "protocol.file.allow=always"]).args(arguments);
        git.envs(self.store.environment()).env("GIT_COMMITTER_DATE", "2020-01-02T03:04:05Z");
        let output = git.current_dir(self.path(name)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Serves the files below `served` on loopback until the test ends, and gives their URL.
    pub(crate) async fn serve(&self) -> String {
        let root = self.path("served");
        let files = move |uri: Uri| {
            let file = fs::read(root.join(uri.path().trim_start_matches('/')));
            async { file.map_err(|_| StatusCode::NOT_FOUND) }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(files)).into_future());
        url
    }

    pub(crate) async fn hash(&self, kind: &str, path: &Path) -> String {
        self.store.run("nix", &["hash", kind, path.to_str().unwrap()]).await
    }

    fn home(&self) -> (TempDir, Home) {
        let (directory, caches) =
            (TempDir::new_in(self.store.dir()).unwrap(), self.path("home/.cache"));
        let home = Home::new(directory.path(), &caches, &self.tools, &Default::default()).unwrap();
        (directory, home)
    }

    pub(crate) async fn fetch(&self, flake: &str) -> Result<Source, String> {
        self.fetch_at(flake, None).await
    }

    pub(crate) async fn fetch_at(
        &self,
        flake: &str,
        revision: Option<&str>,
    ) -> Result<Source, String> {
        let allowed_paths = vec![self.path("allowed").display().to_string()];
        let work =
            FetchWork { flake: flake.into(), revision: revision.map(Into::into), allowed_paths };
        let scratch = TempDir::new_in(self.store.dir()).unwrap();
        let (_directory, home) = &self.home();
        let session = Session { tools: &self.tools, runner: self, scratch: scratch.path(), home };
        session.fetch(&work, async |_| Ok(())).await.map_err(|error| error.to_string())
    }

    pub(crate) async fn evaluate(
        &self,
        source: &Source,
        patterns: &[&str],
    ) -> Result<Pass, String> {
        let patterns: Vec<_> = patterns.iter().map(|pattern| pattern.to_string()).collect();
        let scratch = TempDir::new_in(self.store.dir()).unwrap();
        let (_directory, home) = &self.home();
        let session = Session { tools: &self.tools, runner: self, scratch: scratch.path(), home };
        let evaluation = Evaluation {
            source,
            work: &EvaluationWork { patterns, ..self.work.clone() },
            may_download: self.may_download,
            deadline: self.deadline,
            worth_sharing: Duration::from_millis(40),
        };
        let (sender, mut receiver) = Targets::channel();
        let mut targets = Vec::new();
        let receiving = async { while receiver.recv_many(&mut targets, 100).await > 0 {} };
        self.processes.store(0, Ordering::Relaxed);
        let (unfinished, ()) = tokio::join!(session.evaluate(evaluation, sender), receiving);
        let Unfinished { imports, remainder } = unfinished.map_err(|error| error.to_string())?;
        Ok(Pass { targets, imports: imports.into_keys().collect(), remainder })
    }

    /// Fetches a flake without inputs that has these outputs.
    pub(crate) async fn source(&self, outputs: &str) -> Source {
        self.fetch(&self.flake("allowed/top", "", outputs)).await.unwrap()
    }

    /// A variable in the environment of a target's derivation.
    pub(crate) async fn variable(&self, target: &TargetSpec, name: &str) -> String {
        let derivation = target.derivation.as_ref().unwrap_or_else(|| panic!("{target:?}"));
        self.store.run("nix-store", &["--query", "--binding", name, derivation.as_str()]).await
    }
}

impl Pass {
    /// The attributes in the order found, each with a `!` if it failed or a `?` if it is left out.
    pub(crate) fn summary(&self) -> String {
        let shown = self.targets.iter().map(|target| {
            let mark = target.error.as_ref().map(|_| "!").or(target.left_out.as_ref().map(|_| "?"));
            format!("{}{}", target.attribute, mark.unwrap_or_default())
        });
        shown.collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn left_out(&self, attribute: &str) -> &str {
        let target = self.targets.iter().find(|target| target.attribute == attribute);
        target.and_then(|target| target.left_out.as_deref()).unwrap()
    }

    pub(crate) fn error(&self, attribute: &str) -> &str {
        let target = self.targets.iter().find(|target| target.attribute == attribute);
        let error = target.and_then(|target| target.error.as_deref());
        error.unwrap_or_else(|| panic!("{attribute} did not fail: {self:#?}"))
    }
}

#[track_caller]
pub(crate) fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "{phrase:?} is not in: {text}");
}

impl Runner for Bench {
    type Stop = Infallible;

    async fn run(
        &self,
        process: Process<'_>,
        listen: &mut (dyn FnMut(Stream, &[u8]) + Send),
    ) -> Result<Ended, Infallible> {
        self.processes.fetch_add(1, Ordering::Relaxed);
        let mut command = Command::new(&process.argv[0]);
        command.args(&process.argv[1..]).envs(self.store.environment());
        command.envs(
            self.tools.environment().iter().filter(|(name, _)| name != "NIX_CONFIG").cloned(),
        );
        command.envs(process.variables.iter().copied()).current_dir(process.directory);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().unwrap();
        let (mut log, mut out) = (child.stderr.take().unwrap(), child.stdout.take().unwrap());
        let mut output = Vec::new();
        let listening = async {
            let mut buffer = vec![0; 4096];
            while let bytes @ 1.. = log.read(&mut buffer).await.unwrap() {
                listen(Stream::Log, &buffer[..bytes]);
            }
        };
        let waiting = async {
            if let Some(handle) = process.handle {
                handle.observe(self.used_bytes);
                tokio::select! {
                    () = handle.kill_requested() => child.start_kill().unwrap(),
                    _ = child.wait() => {}
                }
            }
            child.wait().await.unwrap()
        };
        let (status, (), _) = tokio::join!(waiting, listening, out.read_to_end(&mut output));
        if self.is_lazy && process.argv.iter().any(|word| word == "metadata") {
            let mut metadata: serde_json::Value = serde_json::from_slice(&output).unwrap();
            metadata["locked"].as_object_mut().unwrap().remove("narHash");
            output = metadata.to_string().into();
            self.store.run("nix-store", &["--gc"]).await;
        }
        listen(Stream::Output, &output);
        let signalled = || Ended::Signalled(status.signal().unwrap());
        Ok(status.code().map_or_else(signalled, Ended::Exited))
    }

    async fn keep(&self, paths: &[StorePath]) -> Result<(), Infallible> {
        self.kept.lock().unwrap().extend_from_slice(paths);
        Ok(())
    }

    async fn is_served(&self, _: &[StorePath]) -> Result<bool, Infallible> {
        Ok(true)
    }

    fn spare_slots(&self) -> usize {
        self.spare_slots
    }

    fn log(&self, text: &str) {
        self.log.lock().unwrap().extend([text, "\n"]);
    }
}
