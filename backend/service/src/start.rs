//! Starting and stopping.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tally_cache::{Bucket, Cache, CacheError, Limits};
use tally_nix::upstream::Upstreams;
use tally_protocol::api::Role;
use tally_store::{Database, Store, StoreError};
use tokio_util::sync::CancellationToken;

use crate::audit::Actor;
use crate::binary_cache::BinaryCache;
use crate::builds::Backlog;
use crate::data_dir::{self, PRIVATE_FILE};
use crate::directory::Directory;
use crate::grant::Grant;
use crate::logs::CutLogs;
use crate::metrics::Meters;
use crate::programs::Host;
use crate::retention::Uses;
use crate::scheduler::{Scheduler, Surroundings};
use crate::settings::InForce;
use crate::signals::Signals;
use crate::transfers::Transfers;
use crate::{Config, Error, Result, Service, notify, secret};

/// Why the service did not start, in one sentence.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// Another service holds the data directory.
    #[error(
        "the data directory {} is in use by another Tally service; stop that one, or choose another with --data-dir",
        .0.display()
    )]
    DataDirInUse(PathBuf),
    /// Something in the data directory cannot be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// What.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// Settings do not fit together, or an upstream cannot be used as it is configured.
    #[error("{0}")]
    Config(String),
    /// The bucket cannot be used.
    #[error(transparent)]
    Bucket(#[from] CacheError),
    /// The database cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl StartError {
    /// Whether it was only that another service leads.
    pub fn is_beaten(&self) -> bool {
        matches!(self, Self::Store(StoreError::InUse(_) | StoreError::Deposed))
    }

    /// Whether it may be that the database or the bucket is just away.
    pub fn may_pass(&self) -> bool {
        let is_final = matches!(self, Self::Store(StoreError::Newer(_) | StoreError::Damaged(_)));
        matches!(self, Self::Store(_) | Self::Bucket(_)) && !is_final
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

impl Service {
    /// Locks the data directory, migrates the database, recovers the work in it, and sees to it
    /// that `admin.token` and `worker.token` hold valid tokens.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        config.check_complete().map_err(StartError::Config)?;
        let dir = &config.data_dir;
        let lock = data_dir::lock(dir)?;
        data_dir::free_room_if_needed(dir);
        let database = match &config.database_url {
            Some(url) => Database::Postgres(url.clone()),
            None => Database::Sqlite(data_dir::private_dir(dir.join("database"))?.join("tally.db")),
        };
        let address = config.failover.address.clone().filter(|_| config.failover.enabled);
        let store = Store::lead(database, address).await?;

        // Logs are filed by attempt id, and another database counts those from 1 again.
        let identity = store.identity().await?;
        let cache_dir = data_dir::private_dir(dir.join("cache"))?.join(&identity);
        let limits =
            Limits { max_blob_bytes: config.max_blob_bytes, max_log_bytes: config.max_log_bytes };
        let mut cache = Cache::open(&cache_dir, limits).map_err(StartError::at(&cache_dir))?;
        if config.storage.url.is_some() {
            cache = cache.in_bucket(Bucket::open(&config.storage, &identity).await?);
        }
        let uses = Arc::<Uses>::default();
        let paths =
            BinaryCache::open(&config, store.clone(), cache.clone(), uses.clone(), &identity);
        let paths = Arc::new(paths?);
        let upstreams = Upstreams::new(
            config.upstreams.clone(),
            &config.nix.trusted_public_keys,
            Default::default(),
        );
        let upstreams = upstreams.map_err(StartError::Config)?;

        let directory = Arc::new(Directory::new(store.clone()));
        directory.reload().await?;
        ensure_token_file(&directory, dir, "admin", Role::Superuser).await?;
        ensure_token_file(&directory, dir, "worker", Role::Worker).await?;
        for name in config.tasks.iter().map(|task| &task.project).chain(config.live.projects.keys())
        {
            directory.ensure_project(name).await?;
        }

        data_dir::set_room_aside(dir);

        let in_force = Arc::new(InForce::new(&config));
        let stopping = CancellationToken::new();
        let signals = Arc::new(Signals::new(stopping.clone()));
        let backlog = Arc::new(Backlog::default());
        let programs = Arc::new(Host::new(config.live.programs.clone()));
        let meters = Arc::new(Meters::new());
        let surroundings = Surroundings {
            in_force: in_force.clone(),
            store: store.clone(),
            directory: directory.clone(),
            signals: signals.clone(),
            meters: meters.clone(),
            backlog: backlog.clone(),
            programs: programs.clone(),
            channels: notify::channels(&config),
            has_standby: config.failover.enabled,
            stopping: stopping.clone(),
        };
        let service = Self {
            cut_logs: Arc::new(CutLogs::load(&store).await?),
            scheduler: Scheduler::start(surroundings, lock).await?,
            store,
            cache,
            paths,
            uses,
            upstreams,
            transfers: Transfers::new(&config.scheduler),
            directory,
            logins: Arc::default(),
            signals,
            meters,
            in_force,
            programs,
            config: Arc::new(config),
            turns: Arc::default(),
            retrying: Arc::default(),
            extending: Arc::default(),
            _running: Some(Arc::new(stopping.clone().drop_guard())),
        };
        service.start_background(backlog);
        Ok(service)
    }

    /// `GET /healthz`: an error while the service reloads, and once it stops.
    pub fn health(&self) -> Result<()> {
        let is_well = self.scheduler.is_ready() && self.store.leads();
        if is_well { Ok(()) } else { Err(Error::unavailable()) }
    }

    /// Waits until another service has taken over. This one has then stopped scheduling.
    pub async fn deposed(&self) {
        self.signals.stopping.cancelled().await;
    }

    /// Ends long polls at once, commits what is pending, ends every program, and frees the database
    /// and the data directory for the next service.
    pub async fn shutdown(&self) {
        self.scheduler.stop().await;
        self.programs.all_ended().await;
    }
}

async fn ensure_token_file(
    directory: &Directory,
    dir: &Path,
    name: &str,
    role: Role,
) -> Result<(), StartError> {
    let file_name = format!("{name}.token");
    let path = dir.join(&file_name);
    let content = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        content => content.map_err(StartError::at(&path))?,
    };
    let holder = directory.by_hash(secret::hash(&String::from_utf8_lossy(&content)));
    if holder.is_some_and(|holder| holder.role() == role && holder.check_unexpired().is_ok()) {
        return data_dir::set_mode(&path, PRIVATE_FILE).map_err(StartError::at(&path));
    }
    // The file comes first: a crash in between then leaves no valid token that nobody holds.
    let secret = secret::generate().map_err(StartError::at(&path))?;
    data_dir::write_line(dir, &file_name, &secret, PRIVATE_FILE).map_err(StartError::at(&path))?;
    directory
        .add_token(&Actor::service(), secret::hash(&secret), name, &Grant::unlimited(role), None)
        .await?;
    tracing::info!("wrote a new {role} token to {}", path.display());
    Ok(())
}
