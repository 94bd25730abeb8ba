//! The service's settings: defaults, then a TOML file, then the environment, then flags.

mod file;
mod keys;
mod lists;
mod live;
mod nix;
mod operation;
mod programs;
mod restart;
mod values;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use tally_cache::BucketConfig;
use tally_model::{Digest, text};
use tally_nix::upstream::Upstream;
use tally_pool::Settings;
use tally_protocol::api::Source;
use tally_rules::Policy;
use tally_store::PostgresUrl;

use keys::KEYS;
pub(crate) use live::LiveKey;
pub use live::ProjectConfig;
pub use nix::{NixConfig, Recipients, TaskConfig};
pub use operation::{Failover, Retention};
pub use programs::{Program, Programs};
use values::{Secrets, Value};

pub(crate) const POLICY_KEY: &str = "scheduler.scoring_policy";

/// The service's settings.
#[derive(Clone)]
pub struct Config {
    /// Where the tokens, the cache, the logs and an SQLite database lie.
    pub data_dir: PathBuf,
    /// The address of the API and the board.
    pub listen: SocketAddr,
    /// The most connections that are open to it at once.
    pub max_connections: u32,
    /// A PostgreSQL database to use in place of SQLite.
    pub database_url: Option<PostgresUrl>,
    /// Whether other services share that database.
    pub failover: Failover,
    /// A bucket to keep artifacts and logs in, in place of the data directory.
    pub storage: BucketConfig,
    /// What expires.
    pub retention: Retention,
    /// The name of the policy. An unknown one selects the default, with a warning.
    pub policy: Option<String>,
    /// The operator's own policies, which `policy` may name too.
    pub policies: Vec<Policy>,
    /// The pool's settings. Their policy and projects give way to `policy` and `projects`.
    pub scheduler: Settings,
    /// The projects that differ from the default, by name.
    pub projects: BTreeMap<String, ProjectConfig>,
    /// The largest file or NAR that the cache takes.
    pub max_blob_bytes: u64,
    /// The most log that is kept of an attempt.
    pub max_log_bytes: u64,
    /// How long a browser stays logged in.
    pub session_lifetime: Duration,
    /// Whether anyone may read the board without logging in.
    pub public_board: bool,
    /// The binary cache, and the limits of Nix work.
    pub nix: NixConfig,
    /// The caches that substitutes may come from.
    pub upstreams: Vec<Upstream>,
    /// The flakes that can be started by name.
    pub tasks: Vec<TaskConfig>,
    /// Who is told the result of every run.
    pub notify: Recipients,
    /// How long one try at telling a result may take.
    pub notify_timeout: Duration,
    /// How many such tries there are.
    pub notify_attempts: u32,
    /// The filters and the ordering provider.
    pub programs: Programs,
    /// The file and the flags that these came from, for reading them again.
    pub origin: (Option<PathBuf>, Overrides),
    /// Where each key that is not at its default got its value.
    pub sources: BTreeMap<String, Source>,
    /// For each key or list that was given, hashes of what was written, to notice a change by.
    pub fingerprints: BTreeMap<String, Vec<Digest>>,
}

/// What the command line says. It wins over everything else.
#[derive(Clone, Default)]
pub struct Overrides {
    /// `--data-dir`.
    pub data_dir: Option<PathBuf>,
    /// `--listen`.
    pub listen: Option<SocketAddr>,
    /// `--database-url`.
    pub database_url: Option<String>,
    /// `--policy`.
    pub policy: Option<String>,
}

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {}", text::printable(problem))]
pub struct ConfigError {
    /// The file and line, the variable, or the flag.
    place: String,
    problem: String,
}

impl ConfigError {
    fn at(place: impl ToString) -> impl FnOnce(String) -> Self {
        move |problem| Self { place: place.to_string(), problem }
    }
}

/// `$XDG_DATA_HOME/tally`, or else `~/.local/share/tally`.
pub fn default_data_dir() -> PathBuf {
    let data_home = env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let data_home = data_home.filter(|path| path.is_absolute());
    data_home
        .unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".local/share"))
        .join("tally")
}

impl Config {
    /// The defaults, whatever the environment says.
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            listen: (Ipv4Addr::LOCALHOST, 7878).into(),
            max_connections: 16_384,
            database_url: None,
            failover: Failover::default(),
            storage: BucketConfig::default(),
            retention: Retention::default(),
            policy: None,
            policies: Vec::new(),
            scheduler: Settings { download_slots: 32, upload_slots: 16, ..Settings::default() },
            projects: BTreeMap::new(),
            max_blob_bytes: 16 << 30,
            max_log_bytes: 64 << 20,
            session_lifetime: Duration::from_secs(7 * 86_400),
            public_board: false,
            nix: NixConfig::default(),
            upstreams: Vec::new(),
            tasks: Vec::new(),
            notify: Recipients::default(),
            notify_timeout: Duration::from_secs(30),
            notify_attempts: 12,
            programs: Programs::default(),
            origin: Default::default(),
            sources: BTreeMap::new(),
            fingerprints: BTreeMap::new(),
        }
    }

    /// The defaults, overridden by the file, then by `TALLY_*` variables, then by the flags.
    pub fn load(file: Option<&Path>, overrides: Overrides) -> Result<Self, ConfigError> {
        let config =
            Self::layered(file, |name| env::var_os(name), overrides.clone(), Secrets::Read)?;
        Ok(Self { origin: (file.map(Into::into), overrides), ..config })
    }

    /// Whether [`Config::load`] would succeed, and with a policy that exists. It opens no file
    /// that holds a secret, so it can run where those are not.
    pub fn check(file: Option<&Path>) -> Result<(), ConfigError> {
        Self::without_secrets(file, Overrides::default(), Secrets::Skip).map(drop)
    }

    /// What the same file, environment and flags say now, but for the secrets.
    pub(crate) fn reread(&self) -> Result<Self, ConfigError> {
        Self::without_secrets(self.origin.0.as_deref(), self.origin.1.clone(), Secrets::Fingerprint)
    }

    fn without_secrets(
        file: Option<&Path>,
        overrides: Overrides,
        secrets: Secrets,
    ) -> Result<Self, ConfigError> {
        let config = Self::layered(file, |name| env::var_os(name), overrides, secrets)?;
        config.chosen_policy().map_err(ConfigError::at("`scheduler.scoring_policy`"))?;
        Ok(config)
    }

    /// The policies that a file defines. Like [`Config::check`], it opens no file with a secret.
    pub fn defined_policies(file: &Path) -> Result<Vec<Policy>, ConfigError> {
        Ok(Self::layered(Some(file), |_| None, Overrides::default(), Secrets::Skip)?.policies)
    }

    /// Refuses keys that need others. Those may be secrets, so only a start can tell.
    pub(crate) fn check_complete(&self) -> Result<(), String> {
        let BucketConfig { url, endpoint, access_key_id, secret_key, .. } = &self.storage;
        Err(if url.is_some() && (access_key_id.is_empty() || secret_key.is_none()) {
            "`storage.url` needs `storage.access_key_id` and `storage.secret_key_file`"
        } else if url.is_none() && endpoint.is_some() {
            "`storage.endpoint` needs `storage.url`, which names the bucket"
        } else if self.failover.enabled && self.database_url.is_none() {
            "failover needs PostgreSQL; set `database.url_file`"
        } else if self.failover.enabled && url.is_none() {
            "failover needs a bucket that all services reach; set `storage.url`"
        } else if self.failover.enabled && self.failover.address.is_none() {
            "set `failover.address` to the HOST:PORT at which the other services reach this one"
        } else {
            return Ok(());
        }
        .into())
    }

    /// The error lists the policies that there are.
    pub(crate) fn chosen_policy(&self) -> Result<Policy, String> {
        let Some(name) = &self.policy else { return Ok(Policy::default()) };
        let known = [Policy::built_in(), self.policies.clone()].concat();
        let names: Vec<_> = known.iter().map(Policy::name).collect();
        let unknown = || format!("unknown policy {name:?} (choose from {})", names.join(", "));
        known.iter().find(|policy| policy.name() == name).cloned().ok_or_else(unknown)
    }

    fn layered(
        file: Option<&Path>,
        variable: impl Fn(&str) -> Option<OsString>,
        overrides: Overrides,
        secrets: Secrets,
    ) -> Result<Self, ConfigError> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let mut config = Self::new(default_data_dir());
        if let Some(path) = file.map(PathBuf::from).or(variable("TALLY_CONFIG").map(Into::into)) {
            file::apply(&path, secrets, &mut config)?;
        }
        for key in KEYS {
            let name = key.variable();
            let Some(value) = variable(&name) else { continue };
            if programs::ONLY_IN_FILE.contains(&key.name) {
                return Err(ConfigError::at(name)(
                    "only the config file can name this program".into(),
                ));
            }
            let text = value.to_str().ok_or_else(|| "it is not UTF-8".to_string());
            let items = text.map(|text| match key.is_list {
                true => text.split_whitespace().map(String::from).collect(),
                false => vec![text.into()],
            });
            let items = items.map_err(ConfigError::at(&name))?;
            let value = Value::new(&items, Path::new(""), secrets);
            (key.set)(&mut config, value).map_err(ConfigError::at(name))?;
            config.fingerprints.insert(key.name.into(), vec![value.fingerprint(key.name)]);
            config.sources.insert(key.name.into(), Source::Environment);
        }
        lists::check_flakes(&config)?;
        let Overrides { data_dir, listen, database_url, policy } = overrides;
        config.sources.extend(policy.as_ref().map(|_| (POLICY_KEY.into(), Source::Flag)));
        let database_url = database_url.map(|url| url.parse()).transpose();
        Ok(Self {
            data_dir: data_dir.unwrap_or(config.data_dir),
            listen: listen.unwrap_or(config.listen),
            database_url: database_url
                .map_err(ConfigError::at("--database-url"))?
                .or(config.database_url),
            policy: policy.or(config.policy),
            ..config
        })
    }
}

fn read_text(path: &Path) -> Result<String, String> {
    text::decode(&fs::read(path).map_err(|error| format!("cannot read it: {error}"))?)
}

#[cfg(test)]
mod tests;
