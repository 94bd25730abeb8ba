//! Finding the worker's Nix at its start, and making sure that it can be used.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tally_model::finding::Findings;
use tally_model::nix::STORE_DIR;
use tally_nix::daemon::{Connection, DaemonError, Options};
use tally_nix::tools::{self, ToolError, Tools};

use super::own_store;
use crate::disk::Place;
use crate::relay::Link;
use crate::{Config, NixChoice, WorkerError};

/// Where Nix's installers put its programs, which only a login shell then finds.
const INSTALLED_BIN: &str = "/nix/var/nix/profiles/default/bin";

/// A Nix whose store opens, and trusts the worker.
pub(crate) struct Installation {
    pub(super) version: String,
    pub(super) settings: tools::Config,
    pub(super) tools: Tools,
    pub(super) access: Access,
    pub(crate) store_place: Place,
    pub(super) state_dir: PathBuf,
    /// Whether nobody else uses the store.
    pub(super) owns_store: bool,
    /// Whether builds have to be sandboxed, whatever Nix's settings say.
    pub(super) requires_sandbox: bool,
    /// Whether the store is the worker's own, or else neither the system's store nor a daemon's.
    pub(super) is_private: bool,
}

/// How the worker reaches a daemon.
#[derive(Clone)]
pub(super) enum Access {
    /// It starts daemons of its own.
    Own,
    /// The system's daemon listens at this socket.
    Socket(PathBuf),
    /// It is a relay.
    Link(Arc<Link>),
}

impl Access {
    pub(super) fn link(&self) -> Option<&Arc<Link>> {
        if let Self::Link(link) = self { Some(link) } else { None }
    }

    /// A connection for a question, whose builds are not measured.
    async fn connect(&self, tools: &Tools, options: &Options) -> Result<Connection, DaemonError> {
        let mut daemon = match self {
            Self::Own => Connection::spawn(tools).await?,
            Self::Socket(socket) => Connection::connect(socket).await?,
            Self::Link(link) => return link.connect(options).await,
        };
        daemon.set_options(options).await.map(|()| daemon)
    }
}

enum Unusable {
    Because(String),
    /// Opening the store would create it.
    New(PathBuf),
}

impl From<ToolError> for Unusable {
    fn from(error: ToolError) -> Self {
        match error {
            ToolError::Start { .. } if Path::new(INSTALLED_BIN).join("nix").exists() => {
                Self::Because(format!(
                    "Nix is in {INSTALLED_BIN}, which is not on its PATH; add it there"
                ))
            }
            error => Self::Because(error.to_string()),
        }
    }
}

/// Makes the worker's directory for Nix. It holds the repositories of all projects, which no
/// command may read.
pub(crate) fn state_dir(config: &Config) -> Result<PathBuf, WorkerError> {
    let directory = config.state_dir.join("nix");
    let made = fs::create_dir_all(&directory)
        .and_then(|()| fs::set_permissions(&directory, Permissions::from_mode(0o700)))
        .and_then(|()| directory.canonicalize());
    made.map_err(WorkerError::at(&directory))
}

impl Installation {
    /// Finds the Nix to use, or nothing if the worker is to do no Nix work. With a `scratch`
    /// directory it only looks: it creates no store, and nothing in the state directory.
    pub(crate) async fn find(
        config: &Config,
        link: Option<&Arc<Link>>,
        scratch: Option<&Path>,
        findings: &mut Findings,
    ) -> Result<Option<Self>, WorkerError> {
        let uri = match &config.nix {
            NixChoice::Off => return Ok(None),
            NixChoice::IfPresent | NixChoice::Relay(_) => None,
            NixChoice::Store(uri) => Some(uri.as_str()),
        };
        let directory = scratch.map_or_else(|| state_dir(config), |it| Ok(it.into()))?;
        let mut opened = match link {
            Some(link) => Ok(Self::behind(link, config, directory.clone())),
            None => Self::open(uri, config, directory.clone(), scratch.is_none()).await,
        };
        if let Err(Unusable::New(store)) = &opened {
            findings.ok(
                "nix",
                format!(
                    "the worker will create {}, so another new store stands in",
                    store.display()
                ),
            );
            let (store_place, stand_in) =
                (disk_of(store), directory.join("store").display().to_string());
            let found = Self::open(Some(&stand_in), config, directory, true).await;
            opened = found.map(|nix| Self { store_place, ..nix });
        }
        match opened {
            Ok(installation) => {
                findings.ok("nix", format!("Nix {} trusts this worker", installation.version));
                return Ok(Some(installation));
            }
            Err(Unusable::New(_)) => {}
            Err(Unusable::Because(why)) if uri.is_some() || !config.runs_commands => {
                return Err(WorkerError::Nix(one_line(&why)));
            }
            Err(Unusable::Because(why)) => {
                let text = format!(
                    "this worker does no Nix work: {}. If it is not to, pass --no-nix",
                    one_line(&why)
                );
                findings.warning("nix", text);
            }
        }
        Ok(None)
    }

    fn behind(link: &Arc<Link>, config: &Config, state_dir: PathBuf) -> Self {
        Self {
            version: link.nix_version.clone(),
            settings: tools::Config::default(),
            tools: Tools::default(),
            access: Access::Link(link.clone()),
            store_place: Place::Far(link.vitals.clone()),
            state_dir,
            owns_store: config.owns_store,
            requires_sandbox: false,
            is_private: config.owns_store,
        }
    }

    async fn open(
        uri: Option<&str>,
        config: &Config,
        state_dir: PathBuf,
        may_create: bool,
    ) -> Result<Self, Unusable> {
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
            return Err(Unusable::Because(format!("Nix's default store does not exist; {advice}")));
        }
        let (access, owns_store) = match socket {
            Some(socket) => (Access::Socket(socket), config.owns_store),
            None if !may_create && !store_dir.exists() => return Err(Unusable::New(store_dir)),
            None => {
                let owner = config.state_dir.canonicalize().unwrap_or(config.state_dir.clone());
                (Access::Own, own_store::claim(&store_dir, &owner, config.owns_store))
            }
        };
        let connection = access.connect(&tools, &Options::default()).await.map_err(|error| {
            Unusable::Because(format!("cannot open the Nix store {name}: {error}"))
        })?;
        let (version, trusted) = (connection.nix_version().to_owned(), connection.is_trusted());
        connection.close().await;
        if !trusted {
            return Err(Unusable::Because(
                "Nix's daemon does not trust this worker; add its user to `trusted-users` in \
                 nix.conf, or give it a store of its own with --nix-store"
                    .into(),
            ));
        }
        let is_private =
            owns_store || (matches!(access, Access::Own) && store_dir != Path::new(STORE_DIR));
        Ok(Self {
            version,
            settings,
            tools,
            access,
            store_place: disk_of(&store_dir),
            state_dir,
            owns_store,
            requires_sandbox: false,
            is_private,
        })
    }

    pub(super) fn link(&self) -> Option<&Arc<Link>> {
        self.access.link()
    }

    pub(super) async fn connect(&self, options: &Options) -> Result<Connection, DaemonError> {
        self.access.connect(&self.tools, options).await
    }
}

/// The disk on which a directory is, or will be.
fn disk_of(directory: &Path) -> Place {
    Place::Here(directory.ancestors().find(|it| it.exists()).unwrap_or(Path::new("/")).into())
}

/// Makes a path absolute, since Nix's programs do not all run in the worker's directory.
fn absolute(uri: &str) -> String {
    let is_directory = uri.contains('/') && !uri.contains([':', '?']);
    let path = std::path::absolute(uri).ok().filter(|_| is_directory);
    path.map_or_else(|| uri.into(), |path| path.display().to_string())
}

/// Where the paths of the store with this URI are on disk.
pub(crate) fn store_dir(uri: &str) -> PathBuf {
    let (base, query) = uri.split_once('?').unwrap_or((uri, ""));
    let parameter = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
    let base = base.strip_prefix("local://").unwrap_or(base);
    let root = parameter("root=").or(base.starts_with('/').then_some(base)).unwrap_or("/");
    parameter("real=").map_or_else(|| Path::new(root).join(&STORE_DIR[1..]), PathBuf::from)
}

pub(crate) fn one_line(text: &str) -> String {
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
