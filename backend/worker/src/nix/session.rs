//! Connections to the store, each used by one attempt at a time.
//!
//! A connection's temporary roots end only with it, and starting a daemon takes as long as a
//! small build. So small attempts pass a connection on for a few seconds, and others close theirs.

use std::ffi::OsString;
use std::ops::{Deref, DerefMut};
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, mem};

use futures_util::future::{OptionFuture, join_all};
use tally_model::nix::StorePath;
use tally_model::worker::WorkerInfo;
use tally_nix::daemon::{Connection, DaemonError, Options};
use tally_nix::tools::Tools;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::setup::Access;
use super::watch::Builders;
use super::{Installation, environment, peer, sandbox};
use crate::cgroup::Cgroup;
use crate::error::Failure;
use crate::relay::Obedience;
use crate::{blocking, lock, processes};

/// How long after it was opened a connection may go to another attempt.
const LIFETIME: Duration = Duration::from_secs(3);
/// How much disk and memory a connection's attempts may have taken, for it to go to another.
const MAX_REUSE_BYTES: u64 = 64 << 20;
/// How long a daemon gets to stop its build and remove what that wrote.
const TIMEOUT: Duration = Duration::from_secs(8);

pub(super) struct Sessions {
    tools: Tools,
    pub(super) access: Access,
    /// Lets a daemon of the worker's own build all that the worker offers.
    settings: Vec<OsString>,
    cgroup: Option<Cgroup>,
    reads_cgroups: bool,
    requires_sandbox: bool,
    opened: Arc<AtomicU64>,
    idle: Mutex<Vec<Daemon>>,
}

/// A connection, and the process at its other end.
pub(super) struct Daemon {
    pub(super) connection: Connection,
    /// A second one for builds with these options, where the first takes none.
    for_builds: Option<(Options, Connection)>,
    builders: Builders,
    child: Option<Child>,
    expires: Instant,
    taken_bytes: u64,
}

/// An attempt's connection.
pub(crate) struct Session {
    /// Absent only while the session is being dropped.
    daemon: Option<Daemon>,
    sessions: Arc<Sessions>,
}

pub(super) fn store_fault(error: DaemonError) -> Failure {
    Failure::cannot("use its Nix store")(error)
}

impl Sessions {
    pub(super) fn new(
        nix: &Installation,
        info: &WorkerInfo,
        cgroup: Option<Cgroup>,
        reads_cgroups: bool,
    ) -> Self {
        let settings = [("system-features", &info.features), ("extra-platforms", &info.systems)];
        let option = |(name, words): (&str, &Vec<String>)| {
            ["--option".into(), name.into(), words.join(" ").into()]
        };
        Self {
            tools: nix.tools.clone(),
            access: nix.access.clone(),
            settings: settings.into_iter().flat_map(option).collect(),
            cgroup,
            reads_cgroups,
            requires_sandbox: nix.requires_sandbox,
            opened: Arc::default(),
            idle: Mutex::default(),
        }
    }

    /// Connections that are measured like these, to a store that builds nothing.
    pub(super) fn for_store(&self, tools: Tools) -> Self {
        Self {
            tools,
            access: Access::Own,
            settings: Vec::new(),
            cgroup: self.cgroup.clone(),
            reads_cgroups: false,
            requires_sandbox: false,
            opened: self.opened.clone(),
            idle: Mutex::default(),
        }
    }

    pub(super) async fn take(self: &Arc<Self>) -> Result<Session, String> {
        let idle = lock(&self.idle).pop();
        let daemon = match idle {
            Some(daemon) => daemon,
            None => {
                let mut daemon = self.open(self.cgroup.as_ref()).await?;
                if self.requires_sandbox
                    && let Err(error) = daemon.connection.set_options(&sandbox::required()).await
                {
                    daemon.close().await;
                    return Err(error.to_string());
                }
                tokio::spawn(self.clone().close_expired_at(daemon.expires));
                daemon
            }
        };
        Ok(Session { daemon: Some(daemon), sessions: self.clone() })
    }

    /// Opens a connection for what is not an attempt's work, and must not be killed for the
    /// attempts' memory.
    pub(super) async fn open_unmeasured(&self) -> Result<Daemon, String> {
        self.open(None).await
    }

    async fn open(&self, parent: Option<&Cgroup>) -> Result<Daemon, String> {
        let socket = match &self.access {
            Access::Socket(socket) => socket,
            Access::Link(link) => {
                let connection = link.connect(&Options::default()).await;
                let connection = connection.map_err(|error| error.to_string())?;
                return Ok(Daemon::new(connection, Builders::Hidden, None));
            }
            Access::Own => {
                let name = format!("nix-{}", self.opened.fetch_add(1, Ordering::Relaxed));
                let cgroup = parent.map(|parent| parent.create_child(&name)).transpose();
                let cgroup = cgroup.map_err(|error| format!("cannot make a cgroup: {error}"))?;
                let started = self.start(cgroup.clone()).await;
                return started.inspect_err(|_| drop(cgroup.as_ref().map(Cgroup::remove)));
            }
        };
        let connected = peer::connect(socket).await;
        let (reader, writer, mut server) = connected.map_err(|cause| {
            DaemonError::Unreachable { socket: socket.clone(), cause }.to_string()
        })?;
        let connection =
            Connection::over(reader, writer).await.map_err(|error| error.to_string())?;
        let builders = match server.try_recv() {
            Ok(server) if processes::is_running(server) => {
                Builders::of_system(server, self.reads_cgroups)
            }
            _ => Builders::Hidden,
        };
        Ok(Daemon::new(connection, builders, None))
    }

    /// The daemon stops its build and exits when its input closes, so it never outlives the worker.
    async fn start(&self, cgroup: Option<Cgroup>) -> Result<Daemon, String> {
        let spawned = self.spawn(cgroup.as_ref());
        let mut child = spawned.map_err(|error| format!("cannot start nix-daemon: {error}"))?;
        let pipes = child.stdout.take().zip(child.stdin.take());
        let (reader, writer) = pipes.ok_or("nix-daemon has no pipes")?;
        let connection = match Connection::over(reader, writer).await {
            Ok(connection) => connection,
            Err(error) => {
                let _ = child.kill().await;
                // That way of starting it also gets Nix's own account of what is wrong.
                return Err(Connection::spawn(&self.tools)
                    .await
                    .err()
                    .unwrap_or(error)
                    .to_string());
            }
        };
        let server = child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?));
        let builders = match (cgroup, server) {
            (Some(cgroup), _) => Builders::Within(cgroup),
            (None, Some(server)) => Builders::Below(server, None),
            (None, None) => Builders::Hidden,
        };
        Ok(Daemon::new(connection, builders, Some(child)))
    }

    fn spawn(&self, cgroup: Option<&Cgroup>) -> io::Result<Child> {
        let argv = self.tools.daemon_argv();
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).args(&self.settings).env_clear().envs(environment(&self.tools));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        spawn_in(command, cgroup)
    }

    async fn close_expired_at(self: Arc<Self>, time: Instant) {
        sleep_until(time).await;
        let expired: Vec<_> =
            lock(&self.idle).extract_if(.., |daemon| daemon.expires <= time).collect();
        join_all(expired.into_iter().map(Daemon::close)).await;
    }

    pub(super) async fn close_idle(&self) {
        let idle = mem::take(&mut *lock(&self.idle));
        join_all(idle.into_iter().map(Daemon::close)).await;
    }
}

#[cfg(target_os = "linux")]
fn spawn_in(mut command: Command, cgroup: Option<&Cgroup>) -> io::Result<Child> {
    use crate::sys::{confine, confinement_error};
    let join_files = cgroup.map_or(Ok(Vec::new()), Cgroup::join_files)?;
    confine(command.as_std_mut(), join_files, None, c"/".into());
    command.spawn().map_err(|error| confinement_error(&error).unwrap_or(error))
}

#[cfg(not(target_os = "linux"))]
fn spawn_in(mut command: Command, _: Option<&Cgroup>) -> io::Result<Child> {
    command.spawn()
}

impl Daemon {
    fn new(connection: Connection, builders: Builders, child: Option<Child>) -> Self {
        Self {
            connection,
            for_builds: None,
            builders,
            child,
            expires: Instant::now() + LIFETIME,
            taken_bytes: 0,
        }
    }

    /// Hangs up, and waits until the daemon and its builders are gone.
    pub(super) async fn close(self) {
        let for_builds = self.for_builds.map(|(_, connection)| connection.close());
        tokio::join!(self.connection.close(), OptionFuture::from(for_builds));
        if let Some(mut child) = self.child {
            if timeout(TIMEOUT, child.wait()).await.is_err() {
                let _ = child.kill().await;
            }
        } else if let Builders::Below(server, _) = self.builders {
            let deadline = Instant::now() + TIMEOUT;
            while processes::is_running(server) && Instant::now() < deadline {
                sleep(Duration::from_millis(10)).await;
            }
        }
        if let Builders::Within(cgroup) = self.builders {
            blocking(move || cgroup.destroy()).await;
        }
    }
}

impl Session {
    fn daemon(&mut self) -> &mut Daemon {
        self.daemon.as_mut().expect("a session has its daemon until it ends")
    }

    /// Keeps these paths and their closures, once they exist, from the garbage collector.
    pub(crate) async fn keep(&mut self, paths: &[StorePath]) -> Result<(), Failure> {
        self.add_temp_roots(paths).await.map_err(store_fault)
    }

    /// The connection on which to build with these options.
    pub(super) async fn builder(
        &mut self,
        options: &Options,
    ) -> Result<&mut Connection, DaemonError> {
        let sessions = Arc::clone(&self.sessions);
        let daemon = self.daemon();
        let link = sessions.access.link().filter(|link| link.obedience == Obedience::AsArguments);
        let Some(link) = link else {
            daemon.connection.set_options(options).await?;
            return Ok(&mut daemon.connection);
        };
        let mut options = options.clone();
        if sessions.requires_sandbox {
            options.overrides.extend(sandbox::required().overrides);
        }
        let last = daemon.for_builds.take().filter(|(last, it)| *last == options && it.is_open());
        let connection = match last {
            Some((_, connection)) => connection,
            None => link.connect(&options).await?,
        };
        Ok(&mut daemon.for_builds.insert((options, connection)).1)
    }

    pub(super) fn builders(&mut self) -> Builders {
        self.daemon().builders.clone()
    }

    /// Notes disk or memory that the attempt took, of which no later one should inherit much.
    pub(super) fn count(&mut self, bytes: u64) {
        let daemon = self.daemon();
        daemon.taken_bytes = daemon.taken_bytes.saturating_add(bytes);
    }

    /// Closes the connection so that it is not reused, which ends any build on it.
    pub(super) async fn close(mut self) {
        if let Some(daemon) = self.daemon.take() {
            daemon.close().await;
        }
    }
}

impl Deref for Session {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.daemon.as_ref().expect("a session has its daemon until it ends").connection
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.daemon().connection
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(daemon) = self.daemon.take() else { return };
        // Locked before the clock is read, so that the timer cannot pass in between.
        let mut idle = lock(&self.sessions.idle);
        let is_fresh = Instant::now() < daemon.expires && daemon.taken_bytes <= MAX_REUSE_BYTES;
        if is_fresh && daemon.connection.is_open() {
            idle.push(daemon);
        } else {
            tokio::spawn(daemon.close());
        }
    }
}
