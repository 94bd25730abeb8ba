//! A worker as a real process: this very program, started again with another first argument.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use tally_client::Client;
use tally_nix::machines::{self, Address};
use tally_worker::{Config, NixChoice, Stop};
use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};

// The test harness owns `main` and starts threads, so the other roles branch off before it.
#[allow(unsafe_code)]
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = take_role;

extern "C" fn take_role() {
    let arguments = fs::read_to_string("/proc/self/cmdline").unwrap();
    let succeeded = match arguments.split('\0').collect::<Vec<_>>()[1..] {
        ["--be-supervisor", ..] => tally_worker::supervise() == ExitCode::SUCCESS,
        ["--be-worker", setup, ..] => work(serde_json::from_str(setup).unwrap()),
        _ => return,
    };
    process::exit((!succeeded).into());
}

#[tokio::main(worker_threads = 2)]
async fn work(setup: Setup) -> bool {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    // Outside `main`, a write to a closed connection would otherwise be fatal.
    let _broken_pipes = signal(SignalKind::pipe()).unwrap();
    let mut interrupts = signal(SignalKind::interrupt()).unwrap();
    let (sender, stop) = tokio::sync::watch::channel(Stop::No);
    tokio::spawn(async move {
        for wanted in [Stop::Drain, Stop::Now] {
            interrupts.recv().await;
            sender.send_replace(wanted);
        }
    });
    let address = setup.nix_store.as_ref().and_then(|uri| Address::of_store(uri).unwrap());
    let config = Config {
        runs_commands: setup.runs_commands && address.is_none(),
        build_cores: Default::default(),
        labels: Default::default(),
        state_dir: setup.state_dir,
        name: setup.name,
        slots: Some(2),
        memory_bytes: setup.memory_bytes,
        systems: setup.systems,
        features: setup.features,
        mandatory_features: setup.mandatory_features,
        resources: Default::default(),
        owner: None,
        nix: match setup.nix_store {
            _ if let Some(address) = address => {
                NixChoice::Relay(Box::new(machines::Machine::at(address)))
            }
            Some(uri) => NixChoice::Store(uri),
            None if setup.looks_for_nix => NixChoice::IfPresent,
            None => NixChoice::Off,
        },
        can_fetch: true,
        min_free_bytes: setup.min_free_bytes,
        max_free_bytes: None,
        cpu_score: None,
        cache_bytes: setup.cache_bytes,
        job_user: setup.job_user,
        job_uid_base: setup.job_uid_base,
        trusts_submitters: setup.trusts_submitters,
        owns_store: setup.owns_store,
        cgroups: setup.cgroups,
        idle_exit: None,
        supervisor: vec![setup.supervisor.into(), "--be-supervisor".into()],
    };
    let client = Client::new(&setup.url, &env::var("TALLY_TOKEN").unwrap()).unwrap();
    tally_worker::run(config, client, stop).await.inspect_err(|error| eprintln!("{error}")).is_ok()
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) url: String,
    pub(crate) state_dir: PathBuf,
    pub(crate) name: String,
    pub(crate) memory_bytes: Option<u64>,
    pub(crate) cache_bytes: u64,
    pub(crate) job_user: Option<String>,
    pub(crate) job_uid_base: Option<u32>,
    pub(crate) trusts_submitters: bool,
    pub(crate) owns_store: bool,
    pub(crate) cgroups: bool,
    pub(crate) supervisor: PathBuf,
    pub(crate) systems: Vec<String>,
    pub(crate) features: Vec<String>,
    pub(crate) mandatory_features: Vec<String>,
    pub(crate) nix_store: Option<String>,
    pub(crate) looks_for_nix: bool,
    pub(crate) runs_commands: bool,
    pub(crate) min_free_bytes: Option<u64>,
}

/// A directory that jobs can look into, with the settings of the workers that live there.
pub(crate) struct Machine {
    pub(crate) setup: Setup,
    pub(crate) environment: Vec<(OsString, OsString)>,
    /// A directory that is a disk of this many bytes to the worker, and to it alone.
    pub(crate) small_disk: Option<(PathBuf, u64)>,
    /// Whether the worker is in a container that lets it make no namespaces.
    pub(crate) lacks_namespaces: bool,
    directory: TempDir,
}

impl Machine {
    pub(crate) fn new(url: &str) -> Self {
        let directory = tempfile::tempdir_in("/tmp").unwrap();
        fs::set_permissions(&directory, Permissions::from_mode(0o755)).unwrap();
        let setup = Setup {
            url: url.into(),
            state_dir: directory.path().join("state"),
            name: "tester".into(),
            cache_bytes: 1 << 30,
            cgroups: true,
            supervisor: env::current_exe().unwrap(),
            runs_commands: true,
            ..Setup::default()
        };
        Self {
            setup,
            environment: Vec::new(),
            small_disk: None,
            lacks_namespaces: false,
            directory,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        self.directory.path()
    }

    /// A script that waits for [`Machine::open_gate`].
    pub(crate) fn gate(&self) -> String {
        format!("until [ -e {}/gate ]; do sleep 0.02; done", self.path().display())
    }

    pub(crate) fn open_gate(&self) {
        fs::write(self.path().join("gate"), "").unwrap();
    }

    pub(crate) fn start(&self) -> Worker {
        let (messages, messages_path) =
            tempfile::NamedTempFile::new_in(self.path()).unwrap().keep().unwrap();
        let (mut command, mut script) = (Command::new("sh"), String::new());
        if let Some((directory, bytes)) = &self.small_disk {
            fs::create_dir_all(directory).unwrap();
            command = Command::new("unshare");
            command.args(if is_root() { ["-m", "sh"] } else { ["-rm", "sh"] });
            script = format!("mount -t tmpfs -o size={bytes},mode=755 disk {directory:?} && ");
        } else if self.lacks_namespaces {
            command = Command::new("unshare");
            command.args(["-r", "sh"]);
            // These limits belong to the new user namespace, not to the host.
            let limits = "/proc/sys/user/max_user_namespaces /proc/sys/user/max_mnt_namespaces";
            script = format!("echo 0 | tee {limits} >/dev/null && ");
        }
        // The shell leaves a descriptor open, as a careless parent might.
        let process = command
            .args(["-c", &format!(r#"{script}exec "$@" 7</dev/null"#), "sh"])
            .arg(env::current_exe().unwrap())
            .args(["--be-worker", &serde_json::to_string(&self.setup).unwrap()])
            .envs(self.environment.clone())
            .env("TALLY_TOKEN", "secret-token")
            .process_group(0)
            .stdin(Stdio::piped())
            .stderr::<File>(messages)
            .spawn()
            .unwrap();
        Worker { process, messages_path }
    }

    /// The last thing that a worker says before it gives up.
    pub(crate) fn refusal(&self) -> String {
        let mut worker = self.start();
        assert!(!worker.exits_cleanly());
        worker.messages().lines().last().unwrap().into()
    }
}

pub(crate) struct Worker {
    process: Child,
    messages_path: PathBuf,
}

impl Worker {
    /// Signals its whole process group, as a terminal does.
    pub(crate) fn signal(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Where others find what the worker sees at this path.
    pub(crate) fn view(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.process.id(), path.display()).into()
    }

    pub(crate) fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.process.wait().unwrap();
    }

    /// Waits for it to exit, and says whether it did so without an error.
    pub(crate) fn exits_cleanly(&mut self) -> bool {
        eventually("the worker exits", || self.process.try_wait().unwrap()).success()
    }

    pub(crate) fn drain(&mut self) {
        self.signal(Signal::INT);
        assert!(self.exits_cleanly());
    }

    pub(crate) fn messages(&self) -> String {
        fs::read_to_string(&self.messages_path).unwrap_or_default()
    }

    pub(crate) fn says(&self, text: &str) {
        eventually(text, || self.messages().contains(text).then_some(()));
    }

    /// Known once it has made a call. Prints the answer, so that a fallback is not passed in silence.
    pub(crate) fn has_cgroups(&self) -> bool {
        let has = !self.messages().contains("uses no cgroups");
        if !has {
            announce("no cgroups here, so this checks the fallback");
        }
        has
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("the worker said:\n{}", self.messages());
        }
        // Two interrupts stop it at once, and let it clean up.
        for _ in 0..1000 {
            if self.process.try_wait().unwrap().is_some() {
                return;
            }
            self.signal(Signal::INT);
            thread::sleep(Duration::from_millis(20));
        }
        self.kill();
    }
}

/// Prints past the harness, which hides the output of a test that passes.
pub(crate) fn announce(text: &str) {
    use std::io::Write;
    let line = format!("{}: {text}\n", thread::current().name().unwrap_or("test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

pub(crate) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub(crate) fn is_running(pid: i32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting: {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
