//! One SSH connection to a machine, over which each connection to its Nix daemon is a session.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tally_nix::daemon::{BuildStatus, Connection, DaemonError, Options};
use tally_nix::machines::Address;
use tally_nix::tools::{ToolError, Tools};
use tokio::process::Command;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Vitals;
use crate::WorkerError;
use crate::nix::{environment, one_line};

/// A machine that is silent for 30 s is taken to be gone. `NIX_SSHOPTS` comes first, and so wins.
const PATIENCE: [&str; 3] =
    ["-oConnectTimeout=15", "-oServerAliveInterval=5", "-oServerAliveCountMax=5"];
/// These come before all others. SSH asks nothing, stays in the foreground, and gives the machine
/// nothing of this one's: no agent, no display and no port.
const FIXED: &str =
    "-oBatchMode=yes -oControlMaster=no -oControlPersist=no -oClearAllForwardings=yes -T -a -x";
/// The file that holds a host key from the list of machines, under the name `machine`.
const HOST_KEY_FILE: &str = "host-key";
/// Past sshd's `MaxSessions` each session logs in anew, and sshd drops logins beyond ten at once.
const OPENING_AT_ONCE: usize = 8;
const OPENING_TIMEOUT: Duration = Duration::from_secs(60);
/// How much later than one of its sessions SSH may be found to have ended.
const NOTICE: Duration = Duration::from_secs(1);
/// No machine builds for this system unless it is told to.
const MADE_UP_SYSTEM: &str = "tally-rehearsal";

/// How a machine's Nix takes settings, such as a build's cores or that it must be sandboxed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obedience {
    /// It takes them on a connection that is open, as a daemon should.
    InProtocol,
    /// In front of the system's daemon, `nix-daemon --stdio` passes on only its arguments.
    AsArguments,
    /// It is such a one, and SSH forces its command line.
    Not,
}

pub(crate) struct Link {
    pub(crate) address: Address,
    pub(crate) nix_version: String,
    pub(crate) obedience: Obedience,
    pub(crate) vitals: Arc<Vitals>,
    /// SSH runs here, so that the path of its socket is short.
    directory: PathBuf,
    ssh_flags: Vec<String>,
    opening: Semaphore,
    is_lost: watch::Sender<bool>,
    /// Dropping these closes the input of SSH and of the shell, which ends both.
    tasks: JoinSet<()>,
}

impl Link {
    /// Connects, and makes sure that the machine's Nix can be used. `directory` is the worker's own.
    pub(crate) async fn open(address: &Address, directory: &Path) -> Result<Self, WorkerError> {
        let socket = format!("ssh-{:08x}", getrandom::u32().unwrap_or_default());
        let mut link = Self {
            ssh_flags: ssh_flags(address, directory, &socket)?,
            address: address.clone(),
            nix_version: String::new(),
            obedience: Obedience::Not,
            vitals: Arc::default(),
            directory: directory.into(),
            opening: Semaphore::new(OPENING_AT_ONCE),
            is_lost: watch::Sender::new(false),
            tasks: JoinSet::new(),
        };
        let starting = timeout(OPENING_TIMEOUT, link.start(&socket)).await;
        starting.unwrap_or_else(|_| Err(link.unreachable("it does not answer")))?;
        Ok(link)
    }

    async fn start(&mut self, socket: &str) -> Result<(), WorkerError> {
        // This one goes first and alone, since Nix fails if two set up a new store at once.
        let first = self.connect(&Options::default()).await.map_err(|it| self.explain(it))?;
        let is_trusted = first.is_trusted();
        self.nix_version = first.nix_version().into();
        first.close().await;
        if !is_trusted {
            return Err(WorkerError::Nix(format!(
                "the Nix daemon of {} does not trust the user who logs in; add that user to \
                 `trusted-users` in nix.conf there, and restart the daemon",
                self.address
            )));
        }
        if !self.address.is_here() {
            self.share_connection(socket).await?;
        }
        for way in [Obedience::InProtocol, Obedience::AsArguments, Obedience::Not] {
            self.obedience = way;
            match self.obeys().await {
                Ok(true) => break,
                // A forced command may refuse arguments. Any other error is the machine's.
                Err(error) if way != Obedience::AsArguments => return Err(self.explain(error)),
                _ => {}
            }
        }
        let shell = self.command(&["sh".into()], &[], &[]);
        self.vitals.follow(shell, self.address.store.as_deref(), &mut self.tasks).await;
        Ok(())
    }

    /// Starts the `ssh` whose connection the others use. It has a session that stays idle, so that
    /// it ends with the worker however that ends.
    async fn share_connection(&mut self, socket: &str) -> Result<(), WorkerError> {
        let mut command = self.daemon_command(&[], &["-M"]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut ssh = command.spawn().map_err(|error| self.unreachable(&error.to_string()))?;
        let (input, is_lost) = (ssh.stdin.take(), self.is_lost.clone());
        self.tasks.spawn(async move {
            let _ = (ssh.wait().await, input);
            is_lost.send_replace(true);
        });
        while !self.directory.join(socket).exists() {
            if self.is_lost() {
                return Err(self.unreachable("it has hung up"));
            }
            sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    }

    async fn obeys(&self) -> Result<bool, DaemonError> {
        let overrides = vec![("extra-platforms".into(), MADE_UP_SYSTEM.into())];
        let overrides = [overrides, crate::nix::quiet_settings()].concat();
        let mut daemon = self.connect(&Options { overrides, ..Options::default() }).await?;
        let built = daemon.probe_build(MADE_UP_SYSTEM, &[]).await;
        daemon.close().await;
        match built {
            Ok(built) => Ok(built.status != BuildStatus::Mismatch),
            Err(DaemonError::Refused(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A new connection to the machine's daemon, with these options as far as that obeys.
    pub(crate) async fn connect(&self, options: &Options) -> Result<Connection, DaemonError> {
        let _turn = self.opening.acquire().await;
        let as_arguments = self.obedience == Obedience::AsArguments;
        let settings = if as_arguments { options.settings() } else { Vec::new() };
        let program = if self.address.is_here() { "nix-daemon" } else { "ssh" };
        let mut daemon = Connection::through(self.daemon_command(&settings, &[]), program).await?;
        daemon.set_options(options).await?;
        Ok(daemon)
    }

    fn daemon_command(&self, settings: &[(String, String)], ssh_flags: &[&str]) -> Command {
        let mut arguments = vec!["--stdio"];
        arguments.extend(self.address.store.iter().flat_map(|store| ["--store", store]));
        arguments.extend(settings.iter().flat_map(|(name, value)| ["--option", name, value]));
        self.command(&self.address.program, &arguments, ssh_flags)
    }

    /// Runs a program on the machine. As in Nix, its shell reads the words of `program`, whereas
    /// the arguments arrive as they are.
    fn command(&self, program: &[String], arguments: &[&str], ssh_flags: &[&str]) -> Command {
        let is_here = self.address.is_here();
        let mut command = Command::new(if is_here { &program[0] } else { "ssh" });
        if is_here {
            command.args(&program[1..]).args(arguments);
        } else {
            command.args(ssh_flags).args(&self.ssh_flags).arg("--").arg(&self.address.host);
            command.args(program).args(shlex::try_join(arguments.iter().copied()));
        }
        // In a group of its own, it does not get the Ctrl-C that asks the worker to drain.
        command.env_clear().envs(environment(&Tools::default())).process_group(0);
        command.current_dir(&self.directory);
        command
    }

    /// Waits until the connection is lost.
    pub(crate) async fn lost(&self) {
        let _ = self.is_lost.subscribe().wait_for(|is_lost| *is_lost).await;
    }

    pub(crate) fn is_lost(&self) -> bool {
        *self.is_lost.borrow()
    }

    /// Whether a session that has just broken did so because the connection is lost.
    pub(crate) async fn turns_out_lost(&self) -> bool {
        timeout(NOTICE, self.lost()).await.is_ok()
    }

    pub(crate) fn loss(&self) -> String {
        format!("the connection to {} was lost", self.address)
    }

    fn unreachable(&self, why: &str) -> WorkerError {
        WorkerError::Unreachable(format!("cannot reach the Nix of {} ({why})", self.address))
    }

    /// Adds to an error what to change, where it is one that is often met.
    fn explain(&self, error: DaemonError) -> WorkerError {
        let message = match error {
            DaemonError::Tool(ToolError::Start { program, cause }) => {
                return WorkerError::Nix(format!(
                    "cannot run {program} ({cause}); put it on the PATH"
                ));
            }
            // SSH's own words would name the worker's copy of the key.
            DaemonError::Tool(ToolError::Failed { message, .. })
                if self.address.host_key.is_some() && message.contains("Host key verification") =>
            {
                return self.unreachable("its host key is not the one that was given for it");
            }
            DaemonError::Tool(ToolError::Failed { message, .. }) => one_line(&message),
            other => other.to_string(),
        };
        let advice = ADVICE.iter().find(|(phrase, _)| message.contains(phrase));
        self.unreachable(&advice.map_or(message.clone(), |(_, it)| format!("{message}; {it}")))
    }
}

/// What SSH, a shell or Nix says, and what to do about it.
const ADVICE: [(&str, &str); 5] = [
    (
        "Host key verification failed",
        "add its key to `known_hosts`, or to its line in the list of machines",
    ),
    (
        "Permission denied",
        "name a key without a passphrase that it accepts, and that this user can read",
    ),
    ("not found", "give the whole path of `nix-daemon` there, as `?remote-program=PATH`"),
    (
        "protocol mismatch",
        "if its SSH forces `nix-store --serve`, force `nix-daemon --stdio` instead, as `nix.sshServe.protocol = \"ssh-ng\"` does",
    ),
    ("does not greet", "see to it that logging in there prints nothing"),
];

fn ssh_flags(
    address: &Address,
    directory: &Path,
    socket: &str,
) -> Result<Vec<String>, WorkerError> {
    let own = shlex::split(&std::env::var("NIX_SSHOPTS").unwrap_or_default());
    let own = own.ok_or_else(|| WorkerError::Config("NIX_SSHOPTS has an unclosed quote".into()))?;
    let mut flags = Vec::from_iter(FIXED.split(' ').map(String::from).chain(own));
    let mut add = |words: &[&str]| flags.extend(words.iter().map(|word| (*word).to_owned()));
    add(&["-S", socket]);
    add(&PATIENCE);
    address.user.iter().for_each(|user| add(&["-l", user]));
    address.port.iter().for_each(|port| add(&["-p", &port.to_string()]));
    address.key.iter().for_each(|key| add(&["-i", &key.to_string_lossy()]));
    add(if address.compresses { &["-C"] } else { &[] });
    if let Some(key) = &address.host_key {
        let file = directory.join(HOST_KEY_FILE);
        fs::write(&file, format!("machine {key}\n")).map_err(WorkerError::at(&file))?;
        add(&["-oHostKeyAlias=machine", &format!("-oUserKnownHostsFile={HOST_KEY_FILE}")]);
    }
    Ok(flags)
}
