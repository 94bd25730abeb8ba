//! Finding and starting Nix's programs.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Stdio;

use anstream::adapter::strip_str;
use rustix::fs::{Access, access};
use serde::Deserialize;
use tokio::process::Command;

/// Why one of Nix's programs gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The program is not installed, or cannot be started.
    #[error("cannot run {program} ({cause}); install Nix, or put it on the PATH")]
    Start { program: String, cause: std::io::Error },
    /// The program ran and failed.
    #[error("{program} failed: {message}")]
    Failed {
        program: String,
        /// The program's standard error, without colours.
        message: String,
    },
}

/// One installation of Nix, with the store and environment to use it with.
///
/// The default is the Nix on the `PATH`, with the store that it is configured for.
#[derive(Clone, Debug, Default)]
pub struct Tools {
    bin_dir: Option<PathBuf>,
    store: Option<String>,
    environment: Vec<(OsString, OsString)>,
}

/// What Nix is configured to build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// The native system, such as `x86_64-linux`.
    pub system: String,
    /// The other systems that Nix can build for.
    pub extra_platforms: Vec<String>,
    /// What derivations may ask for in `requiredSystemFeatures`.
    pub system_features: Vec<String>,
    /// Whether Nix puts each build in a cgroup of its own.
    pub use_cgroups: bool,
    /// The group whose members run builds. By default it is empty for all but root.
    pub build_users_group: String,
    /// Whether builds get ids of their own, in place of that group's members.
    pub auto_allocate_uids: bool,
    /// The store's URI, which is `auto` unless one was chosen.
    pub store: String,
}

impl Tools {
    /// Takes the programs from this directory instead of the `PATH`.
    pub fn with_bin_dir(mut self, bin_dir: impl Into<PathBuf>) -> Self {
        self.bin_dir = Some(bin_dir.into());
        self
    }

    /// Uses this store: a URI, or the directory that holds a private one.
    pub fn with_store(mut self, uri: impl Into<String>) -> Self {
        self.store = Some(uri.into());
        self
    }

    /// Sets a variable for every program, on top of this process's environment.
    pub fn with_variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        let name = name.into();
        self.environment.retain(|(other, _)| *other != name);
        self.environment.push((name, value.into()));
        self
    }

    /// The store, if one was chosen.
    pub fn store(&self) -> Option<&str> {
        self.store.as_deref()
    }

    /// The variables to add to this process's own when running an [`argv`](Self::argv).
    pub fn environment(&self) -> &[(OsString, OsString)] {
        &self.environment
    }

    /// How to start `nix`, `nix-store` or another of the programs; its own arguments follow.
    /// `nix` has its subcommands and flakes enabled.
    pub fn argv(&self, program: &str) -> Vec<OsString> {
        let path = self.bin_dir.as_ref().map_or_else(|| program.into(), |dir| dir.join(program));
        let mut argv = vec![path.into_os_string()];
        if program == "nix" {
            argv.extend(["--extra-experimental-features".into(), "nix-command flakes".into()]);
        }
        if let Some(store) = &self.store {
            argv.extend(["--store".into(), store.into()]);
        }
        argv
    }

    /// How to start a process that speaks the daemon protocol on its standard input and output.
    ///
    /// Use it only where there is no [`daemon_socket`](Self::daemon_socket): in front of another
    /// daemon, newer versions keep a client's options, such as its time limits, to themselves.
    pub fn daemon_argv(&self) -> Vec<OsString> {
        let mut argv = self.argv("nix-daemon");
        argv.push("--stdio".into());
        argv
    }

    /// The socket of the daemon that serves the store, or none if Nix would open the store itself.
    pub async fn daemon_socket(&self) -> Result<Option<PathBuf>, ToolError> {
        let store = match &self.store {
            Some(store) => store.clone(),
            None => self.config().await?.store,
        };
        let state_dir = self.path_in("NIX_STATE_DIR").unwrap_or_else(|| "/nix/var/nix".into());
        let usual = self.path_in("NIX_DAEMON_SOCKET_PATH");
        let usual = usual.unwrap_or_else(|| state_dir.join("daemon-socket/socket"));
        Ok(match store.split('?').next().unwrap_or_default() {
            "daemon" | "unix://" => Some(usual),
            "auto" | "" => {
                let writable = access(&state_dir, Access::READ_OK | Access::WRITE_OK).is_ok();
                (!writable && usual.exists()).then_some(usual)
            }
            other => other.strip_prefix("unix://").map(PathBuf::from),
        })
    }

    pub(crate) fn path_in(&self, variable: &str) -> Option<PathBuf> {
        let own = self.environment.iter().find(|(name, _)| name == variable);
        let value = own.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(variable));
        value.filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    /// A program's [`argv`](Self::argv) as a command, which reads no input and dies when dropped.
    pub fn command(&self, program: &str) -> Command {
        self.command_of(&self.argv(program))
    }

    pub(crate) fn command_of(&self, argv: &[OsString]) -> Command {
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).envs(self.environment.iter().cloned());
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Runs a program to its end, for an output that is known to be small.
    pub async fn output(
        &self,
        program: &str,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String, ToolError> {
        let output = self.command(program).args(arguments).output().await;
        let output = output.map_err(|cause| ToolError::Start { program: program.into(), cause })?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim_end().into());
        }
        let message = without_colours(&output.stderr);
        let message = if message.is_empty() { output.status.to_string() } else { message };
        Err(ToolError::Failed { program: program.into(), message })
    }

    /// Nix's version, such as `2.26.3`.
    pub async fn version(&self) -> Result<String, ToolError> {
        let output = self.output("nix-store", ["--version"]).await?;
        let first_line = output.lines().next().unwrap_or_default();
        Ok(first_line.rsplit(' ').next().unwrap_or_default().into())
    }

    /// Reads Nix's configuration. This opens no store.
    pub async fn config(&self) -> Result<Config, ToolError> {
        #[derive(Default, Deserialize)]
        struct Setting<T> {
            value: T,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "kebab-case")]
        struct Settings {
            system: Setting<String>,
            extra_platforms: Setting<Vec<String>>,
            system_features: Setting<Vec<String>>,
            #[serde(default)]
            use_cgroups: Setting<bool>,
            build_users_group: Setting<String>,
            #[serde(default)]
            auto_allocate_uids: Setting<bool>,
            store: Setting<String>,
        }
        // The newer spelling, `nix config show`, is unknown to older versions.
        let json = self.output("nix", ["show-config", "--json"]).await?;
        let settings: Settings = serde_json::from_str(&json).map_err(|error| {
            let message = format!("its configuration cannot be read ({error})");
            ToolError::Failed { program: "nix".into(), message }
        })?;
        Ok(Config {
            system: settings.system.value,
            extra_platforms: settings.extra_platforms.value,
            system_features: settings.system_features.value,
            use_cgroups: settings.use_cgroups.value,
            build_users_group: settings.build_users_group.value,
            auto_allocate_uids: settings.auto_allocate_uids.value,
            store: settings.store.value,
        })
    }
}

/// One of Nix's messages as plain lines, without colour codes or other control characters.
pub fn without_colours(message: &[u8]) -> String {
    let mut plain = strip_str(&String::from_utf8_lossy(message)).to_string();
    plain.retain(|character| !character.is_control() || matches!(character, '\n' | '\t'));
    plain.trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_codes_go_and_the_text_stays() {
        let message = b"\x1b[31;1merror:\x1b[0m no '\x1b[35;1m[x]\x1b[0m'\n  here\n\x1b[3";
        assert_eq!(without_colours(message), "error: no '[x]'\n  here");
    }
}
