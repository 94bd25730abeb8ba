//! Finding the worker's Nix at its start, and making sure that it can be used.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tally_model::nix::STORE_DIR;
use tally_nix::daemon::Connection;
use tally_nix::tools::{self, ToolError, Tools};

use super::own_store;
use crate::{Config, NixChoice, WorkerError};

/// A Nix whose store opens, and trusts the worker.
pub(crate) struct Installation {
    pub(crate) version: String,
    pub(crate) settings: tools::Config,
    pub(super) tools: Tools,
    /// The system daemon's socket, unless the worker starts daemons of its own.
    pub(super) socket: Option<PathBuf>,
    pub(super) store_dir: PathBuf,
    pub(super) state_dir: PathBuf,
    /// Whether nobody else uses the store.
    pub(super) owns_store: bool,
    /// Whether builds have to be sandboxed, whatever Nix's settings say.
    pub(super) requires_sandbox: bool,
    /// Whether the store is the worker's own, or else neither the system's store nor a daemon's.
    pub(super) is_private: bool,
}

enum Unusable {
    /// There is no Nix or no store, which is not worth a message unless Nix was asked for.
    Absent(String),
    Broken(String),
}

impl From<ToolError> for Unusable {
    fn from(error: ToolError) -> Self {
        match error {
            ToolError::Start { .. } => Self::Absent(error.to_string()),
            ToolError::Failed { .. } => Self::Broken(error.to_string()),
        }
    }
}

impl Installation {
    /// Finds the Nix to use, or nothing if the worker is to do no Nix work. The state directory
    /// must exist.
    pub(crate) async fn find(config: &Config) -> Result<Option<Self>, WorkerError> {
        let uri = match &config.nix {
            NixChoice::Off => return Ok(None),
            NixChoice::IfPresent => None,
            NixChoice::Store(uri) => Some(uri.as_str()),
        };
        let state_dir = config.state_dir.join("nix");
        // Nix keeps the repositories of all projects there, which no command may read.
        let made = fs::create_dir_all(&state_dir)
            .and_then(|()| fs::set_permissions(&state_dir, Permissions::from_mode(0o700)))
            .and_then(|()| state_dir.canonicalize());
        match Self::open(uri, config.owns_store, made.map_err(WorkerError::at(&state_dir))?).await {
            Ok(installation) => return Ok(Some(installation)),
            Err(Unusable::Absent(why) | Unusable::Broken(why))
                if uri.is_some() || !config.runs_commands =>
            {
                return Err(WorkerError::Nix(one_line(&why)));
            }
            Err(Unusable::Absent(why)) => tracing::debug!("this worker does no Nix work: {why}"),
            Err(Unusable::Broken(why)) => {
                tracing::warn!("this worker does no Nix work: {}", one_line(&why));
            }
        }
        Ok(None)
    }

    async fn open(uri: Option<&str>, is_given: bool, state_dir: PathBuf) -> Result<Self, Unusable> {
        // The worker's user may have no home, and two workers do better not to share a cache.
        let mut tools = Tools::default().with_variable("XDG_CACHE_HOME", state_dir.join("cache"));
        if let Some(uri) = uri {
            tools = tools.with_store(absolute(uri));
        }
        let settings = tools.config().await?;
        let name = tools.store().unwrap_or(&settings.store).to_owned();
        let socket = tools.clone().with_store(&name).daemon_socket().await?;
        let store_dir = store_dir(&name);
        if uri.is_none() && !socket.as_ref().unwrap_or(&store_dir).exists() {
            let advice = "create it, or name one with --nix-store";
            return Err(Unusable::Absent(format!("Nix's default store does not exist; {advice}")));
        }
        let owns_store = match socket {
            Some(_) => is_given,
            None => {
                own_store::claim(&store_dir, state_dir.parent().unwrap_or(&state_dir), is_given)
            }
        };
        let connection = match &socket {
            Some(socket) => Connection::connect(socket).await,
            None => Connection::spawn(&tools).await,
        };
        let connection = connection.map_err(|error| {
            Unusable::Broken(format!("cannot open the Nix store {name}: {error}"))
        })?;
        let (version, trusted) = (connection.nix_version().to_owned(), connection.is_trusted());
        connection.close().await;
        if !trusted {
            return Err(Unusable::Broken(
                "Nix's daemon does not trust this worker; add its user to `trusted-users` in \
                 nix.conf, or give it a store of its own with --nix-store"
                    .into(),
            ));
        }
        let is_private = owns_store || (socket.is_none() && store_dir != Path::new(STORE_DIR));
        let store_dir = store_dir.ancestors().find(|dir| dir.exists()).unwrap_or(&state_dir).into();
        Ok(Self {
            version,
            settings,
            tools,
            socket,
            store_dir,
            state_dir,
            owns_store,
            requires_sandbox: false,
            is_private,
        })
    }
}

/// Makes a path absolute, since Nix's programs do not all run in the worker's directory.
fn absolute(uri: &str) -> String {
    let is_directory = uri.contains('/') && !uri.contains([':', '?']);
    let path = std::path::absolute(uri).ok().filter(|_| is_directory);
    path.map_or_else(|| uri.into(), |path| path.display().to_string())
}

/// Where the paths of the store with this URI are on disk.
fn store_dir(uri: &str) -> PathBuf {
    let (base, query) = uri.split_once('?').unwrap_or((uri, ""));
    let parameter = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
    let base = base.strip_prefix("local://").unwrap_or(base);
    let root = parameter("root=").or(base.starts_with('/').then_some(base)).unwrap_or("/");
    parameter("real=").map_or_else(|| Path::new(root).join(&STORE_DIR[1..]), PathBuf::from)
}

fn one_line(text: &str) -> String {
    text.replace("error: ", "").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stores_directory_follows_from_its_uri() {
        for (uri, directory) in [
            ("auto", "/nix/store"),
            ("unix:///run/socket", "/nix/store"),
            ("/data", "/data/nix/store"),
            ("local:///data", "/data/nix/store"),
            ("local?log=/log&root=/data", "/data/nix/store"),
            ("local?real=/paths", "/paths"),
        ] {
            assert_eq!(store_dir(uri), Path::new(directory), "{uri}");
        }
    }
}
