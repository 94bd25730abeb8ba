//! A machine with Nix and sshd, and nothing of Tally.

use std::env;
use std::os::unix::net::UnixStream;
use std::process::Command;

use tally_nix::testing::Store;

use super::NixFarm;
use crate::link::Link;
use crate::process::{Ended, Process, eventually, free_port};
use crate::ssh_key::new_key;

/// The keys and settings of whoever runs the tests stay out of them.
pub(super) const SSH_FLAGS: &str =
    "-F /dev/null -oIdentitiesOnly=yes -oIdentityAgent=none -oIdentityFile=/dev/null";

/// Who logs in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Setup {
    /// Somebody who opens the store themselves.
    Root,
    /// A user whom the system's daemon trusts.
    Daemon,
    /// One whom it does not.
    Untrusting,
}

pub(super) struct Far {
    /// The network in front of sshd.
    pub(super) link: Link,
    uri_query: String,
    _processes: Vec<Process>,
    pub(super) store: Store,
}

impl Far {
    pub(super) fn start(farm: &NixFarm, setup: Setup) -> Self {
        let (home, port) = (farm.path("").display().to_string(), free_port());
        let trusted = if setup == Setup::Untrusting { "" } else { "*" };
        let store = farm.nix.fresh_store().with_settings(&format!(
            "extra-sandbox-paths = {home}/shared\nsystem-features = shiny\ntrusted-users = {trusted}"
        ));
        let (mut environment, mut processes) = (store.environment(), Vec::new());
        if setup != Setup::Root {
            let socket = store.dir().join("socket");
            let mut daemon = farm.stock_on(&store, "nix-daemon", &["--store", &store.uri()]);
            processes.push(Process::start(daemon.env("NIX_DAEMON_SOCKET_PATH", &socket)));
            eventually("the daemon listens", || UnixStream::connect(&socket).is_ok());
            let remote = format!("unix://{}?root={}", socket.display(), store.uri());
            environment.push(("NIX_REMOTE".into(), remote.into()));
        }
        let export = |(name, value): &(std::ffi::OsString, std::ffi::OsString)| {
            format!("export {}='{}'\n", name.display(), value.display())
        };
        let exports = String::from_iter(environment.iter().map(export));
        farm.write("login", format!("{exports}eval \"$(cat {home}/forced 2>/dev/null || echo \"$SSH_ORIGINAL_COMMAND\")\""));
        farm.write("authorized_keys", new_key(farm, "key"));
        new_key(farm, "host");
        farm.write(
            "sshd_config",
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nPidFile none\nStrictModes no
                 AuthorizedKeysFile {home}/authorized_keys\nAuthenticationMethods publickey
                 ForceCommand exec /bin/sh {home}/login"
            ),
        );
        let sshd =
            env::var_os("TALLY_TEST_SSHD").expect("this test needs sshd; run it through ./check");
        let mut sshd = Process::start(
            Command::new(sshd).args(["-D", "-e", "-f"]).arg(farm.path("sshd_config")),
        );
        sshd.expect("Server listening");
        processes.push(sshd);
        let mut far = Self {
            link: Link::to(&format!("127.0.0.1:{port}")),
            uri_query: String::new(),
            _processes: processes,
            store,
        };
        far.uri_query =
            format!("ssh-key={home}/key&base64-ssh-public-host-key={}", far.host_key(farm));
        far
    }

    /// From now on it runs this, whatever it is asked to.
    pub(super) fn force(&self, farm: &NixFarm, command: &str) {
        farm.write("forced", command);
    }

    pub(super) fn place(&self) -> String {
        self.link.url.replace("http://", "")
    }

    pub(super) fn host_key(&self, farm: &NixFarm) -> String {
        Ended::of(Command::new("base64").arg("-w0").arg(farm.path("host.pub"))).ok()
    }

    pub(super) fn uri(&self) -> String {
        format!("ssh-ng://{}?{}", self.place(), self.uri_query)
    }

    /// `tally worker` with default settings, on a host that has no Nix of its own.
    pub(super) fn command(&self, farm: &NixFarm, flags: &[&str]) -> Command {
        let ssh = env::split_paths(&env::var_os("PATH").unwrap())
            .map(|it| it.join("ssh"))
            .find(|it| it.exists());
        std::fs::create_dir_all(farm.path("bin")).unwrap();
        let _ = std::os::unix::fs::symlink(ssh.unwrap(), farm.path("bin/ssh"));
        let mut command = farm.command(&["worker", "--stop-with-stdin"]);
        command
            .args(flags)
            .env("PATH", farm.path("bin"))
            .env("NIX_SSHOPTS", format!("{SSH_FLAGS} -oControlMaster=auto -oControlPersist=5"));
        command
    }

    pub(super) fn relay(&self, farm: &NixFarm, name: &str, flags: &[&str]) -> Process {
        farm.start_worker(name, self.command(farm, flags).args(["--name", name]))
    }
}
