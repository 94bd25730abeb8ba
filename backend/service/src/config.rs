//! The service's settings. [`Config`] is read at the start, and [`LiveConfig`] can change later.

mod entries;
mod file;
mod key;
mod layers;
mod lists;
mod live;
mod policies;
mod sections;
mod set;
mod sso;
mod tasks;
mod values;

use std::collections::BTreeMap;
use std::env;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use tally_cache::BucketConfig;
use tally_model::Digest;
use tally_model::nix::Limits;
use tally_nix::upstream::Upstream;
use tally_pool::Settings;
use tally_store::PostgresUrl;

pub use entries::{ProjectConfig, Recipients};
pub use file::ConfigError;
use key::{Key, key, keys, settings};
pub use layers::Overrides;
pub(crate) use live::POLICY_KEY;
pub use live::{LiveConfig, Program, Programs};
pub use sections::{Failover, NixConfig, Retention, SchedulerConfig};
pub(crate) use set::LiveKey;
pub use sso::{GroupConfig, SsoConfig};
pub use tasks::{ForgeConfig, TaskConfig};
pub(crate) use values::read_text;
use values::*;

settings! {
    /// The settings that a service starts with. A change to any but `live` takes a restart.
    #[derive(Clone)]
    pub struct Config {
        /// See [The data directory](#the-data-directory)
        pub data_dir: PathBuf = default_data_dir() =>
            key("data_dir", path).otherwise("`$XDG_DATA_HOME/tally`, else `~/.local/share/tally`"),
        /// The address of the API and the board. Port 0 picks a free one
        pub listen: SocketAddr = (Ipv4Addr::LOCALHOST, 0).into() =>
            key("listen", address).default("127.0.0.1:7878"),
        /// The most connections that are open at once. Each waiting worker and each open board
        /// holds one
        pub max_connections: u32 => key("max_connections", positive).default("16384"),
        /// The URL of a PostgreSQL database
        pub database_url: Option<PostgresUrl> => [
            key("database.url_file", url_in_file).means("A file that holds the database's URL"),
            key("database.url", url).secret().otherwise("SQLite"),
        ],
        pub failover: Failover => Failover::keys(),
        pub storage: BucketConfig => keys!(BucketConfig {
            /// `s3://BUCKET` or `s3://BUCKET/FOLDER`, to keep
            /// [artifacts and logs](../guides/operations.md#s3) in
            url => key("storage.url", bucket_url).otherwise("the data directory"),
            /// The URL of the S3 server
            endpoint => key("storage.endpoint", server_url).otherwise("Amazon's"),
            /// The region of the bucket
            region => key("storage.region", |value| word(value).map(Some)).otherwise("us-east-1"),
            /// Whether the server wants the bucket's name in the host, and not in the path
            virtual_host => key("storage.virtual_host", flag).default("false"),
            /// The id of the access key that signs requests
            access_key_id => key("storage.access_key_id", word).otherwise("the variable `AWS_ACCESS_KEY_ID`"),
            /// A file that holds the secret of the access key
            secret_key => key("storage.secret_key_file", secret_in_file).otherwise("the variable `AWS_SECRET_ACCESS_KEY`"),
        }),
        pub retention: Retention => Retention::keys(),
        pub scheduler: SchedulerConfig => SchedulerConfig::keys(),
        /// The largest input or output file, and the largest NAR before compression
        pub max_blob_bytes: u64 => key("cache.max_file_size", size).default("16GiB"),
        /// The most log that is kept of one attempt
        pub max_log_bytes: u64 => key("cache.max_log_size", size).default("64MiB"),
        /// How long a browser stays logged in
        pub session_lifetime: Duration => key("board.session_lifetime", seconds).default("7d"),
        /// The address at which people reach the board, for links in statuses and webhooks, and for
        /// single sign-on
        pub board_url: Option<String> => key("board.url", server_url),
        pub sso: SsoConfig => SsoConfig::keys(),
        pub nix: NixConfig => NixConfig::keys(),
        pub notify: Recipients => keys!(Recipients {
            /// A file that holds the webhook's URL
            webhook => key("notify.webhook_file", url_in_file),
            /// A URL that is [told the result](../guides/tasks.md#results) of every run
            webhook => key("notify.webhook", url).secret(),
            /// A file that holds the secret with which what is sent there is signed
            webhook_secret => key("notify.webhook_secret_file", secret_in_file),
            /// A program that is told the result of every run, or a list of it and its arguments.
            /// Without a slash it is looked up in `PATH`
            program => key("notify.program", program).list(),
        }),
        /// How long one try at telling a result may take
        pub notify_timeout: Duration => key("notify.timeout", seconds).default("30s"),
        /// How often the service tries to tell a result. The default spans about four hours
        pub notify_attempts: u32 => key("notify.max_attempts", positive).default("12"),
        /// The caches that substitutes may come from.
        pub upstreams: Vec<Upstream>,
        /// The forges whose repositories tasks may follow, by name.
        pub forges: BTreeMap<String, ForgeConfig>,
        /// The live settings as they were at the start. A running service may have others in force.
        pub live: LiveConfig => LiveConfig::keys(),
        /// The file and the flags that these settings came from, for reading them again.
        pub origin: (Option<PathBuf>, Overrides),
        /// For each key or list that was given, hashes of what was written, to notice a change by.
        pub fingerprints: BTreeMap<String, Vec<Digest>>,
    }
}

static KEYS: LazyLock<Vec<Key<Config>>> = LazyLock::new(Config::keys);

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
        Self { data_dir: data_dir.into(), ..Self::default() }
    }

    /// Refuses keys that need others which are no secrets.
    fn check_together(&self) -> Result<(), String> {
        self.storage.check()?;
        let has_bucket = self.storage.url.is_some();
        Err(if !has_bucket && self.storage.endpoint.is_some() {
            "`storage.endpoint` needs `storage.url`, which names the bucket"
        } else if self.sso.issuer.is_some() && self.sso.client_id.is_empty() {
            "`sso.issuer` needs `sso.client_id`"
        } else if self.sso.issuer.is_some() && self.board_url.is_none() {
            "`sso.issuer` needs `board.url`, for the provider to send people back to"
        } else {
            return Ok(());
        }
        .into())
    }

    /// Refuses keys that need others. Those may be secrets, so only a start can tell.
    pub(crate) fn check_complete(&self) -> Result<(), String> {
        self.check_together()?;
        let storage = self.storage.with_environment();
        storage.check()?;
        let BucketConfig { url, access_key_id, secret_key, .. } = storage;
        Err(if url.is_some() && (access_key_id.is_empty() || secret_key.is_none()) {
            "`storage.url` needs `storage.access_key_id` and `storage.secret_key_file`, or neither of those and the variables AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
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

    /// The whole address of a page of the board, if the board's own is known.
    pub(crate) fn link(&self, path: &str) -> Option<String> {
        Some(format!("{}{path}", self.board_url.as_ref()?.trim_end_matches('/')))
    }

    /// The pool's settings while `live` is in force, but for the policy and the projects.
    pub(crate) fn pool_settings(&self, live: &LiveConfig) -> Settings {
        let SchedulerConfig { lease, stall_timeout, grace, download_slots, upload_slots } =
            self.scheduler;
        let mut settings = Settings {
            lease,
            stall_timeout,
            grace,
            download_slots,
            upload_slots,
            build_limits: Limits::new(self.nix.timeout, self.nix.max_silence),
            unsupported_timeout: self.nix.unsupported_timeout,
            ..live.scheduler.clone()
        };
        live.programs.apply(&mut settings);
        settings
    }

    /// Refuses a `reread` config whose tasks need what only a restart brings.
    pub(crate) fn check_reloadable(&self, reread: &Self) -> Result<(), String> {
        let mut forges = reread.live.tasks.iter().filter_map(|task| task.forge.as_ref());
        let url = |config: &Self, name| config.forges.get(name).map(|it| it.url().to_owned());
        forges.find(|name| url(self, *name) != url(reread, *name)).map_or(Ok(()), |name| {
            Err(format!("the forge {name} is new or has moved, which takes a restart"))
        })
    }

    /// Reads the live settings again, for a service that has yet to start with them. Gives the
    /// other changes.
    pub fn reload(&mut self) -> Result<Vec<String>, String> {
        let reread = self.reread().map_err(|problem| problem.to_string())?;
        self.check_reloadable(&reread)?;
        let awaiting_restart = self.awaiting_restart(&reread);
        self.live = reread.live;
        Ok(awaiting_restart)
    }

    /// The keys and lists that `reread` has changed, and that are read only at a start.
    pub(crate) fn awaiting_restart(&self, reread: &Self) -> Vec<String> {
        let is_live = |key: &Key<Self>| live::LIVE_KEYS.iter().any(|live| live.name == key.name);
        let is_rewritten =
            |name: &str| self.fingerprints.get(name) != reread.fingerprints.get(name);
        // To spell a value another way changes nothing.
        let differs =
            |key: &Key<Self>| key.about.is_secret || (key.state)(self) != (key.state)(reread);
        let keys = KEYS.iter().filter(|key| !is_live(key) && differs(key));
        let names = keys.map(|key| key.name).chain(["forges", "upstreams"]);
        names.filter(|name| is_rewritten(name)).map(String::from).collect()
    }
}

#[cfg(test)]
mod tests;
