//! Starting and stopping.

mod background;
mod standby;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tally_cache::CacheError;
use tally_model::AttemptId;
use tally_store::{Database, Store, StoreError};

use crate::access::{Directory, ensure_token_files};
use crate::artifacts::OpenCache;
use crate::forges::{self, Forges, Hosts};
use crate::scheduler::Scheduler;
use crate::settings::CurrentSettings;
use crate::{
    Access, Advisor, Artifacts, Config, Fleet, Logs, ProgramRunner, Queries, Result, Runs, Service,
    Settings, Shared, data_dir,
};

pub use standby::Standby;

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
    File { path: PathBuf, cause: io::Error },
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
        let hosts = forges::hosts(&config).map_err(StartError::Config)?;
        let dir = &config.data_dir;
        let lock = data_dir::lock(dir)?;
        data_dir::free_room_if_needed(dir);
        let database = match &config.database_url {
            Some(url) => Database::Postgres(url.clone()),
            None => Database::Sqlite(data_dir::private_dir(dir.join("database"))?.join("tally.db")),
        };
        let address = config.failover.address.clone().filter(|_| config.failover.enabled);
        let store = Store::lead(database, address).await?;

        let cache = Artifacts::open(&config, &store).await?;

        let directory = Arc::new(Directory::new(store.clone()));
        directory.reload().await?;
        ensure_token_files(&directory, dir).await?;
        for name in Vec::from_iter(config.live.named_projects()) {
            directory.ensure_project(name).await?;
        }

        data_dir::set_room_aside(dir);

        let current = Arc::new(CurrentSettings::new(&config));
        let truncated_logs = store.truncated_logs().await?;
        let scheduler =
            Scheduler::start(&config, store.clone(), directory.clone(), current.clone(), lock);
        let scheduler = scheduler.await?;
        let shared = Shared { config: Arc::new(config), store, directory, current, scheduler };
        let service = Self::assemble(&shared, cache, truncated_logs, hosts);
        service.start_background(&shared);
        Ok(service)
    }

    /// Builds each part after those that it uses.
    fn assemble(
        shared: &Shared,
        cache: OpenCache,
        truncated_logs: Vec<AttemptId>,
        hosts: Hosts,
    ) -> Self {
        let forges = Arc::new(Forges::new(shared, hosts));
        let access = Arc::new(Access::new(shared));
        let programs = Arc::new(ProgramRunner::new(shared));
        let settings = Arc::new(Settings::new(shared, programs.clone()));
        let artifacts = Arc::new(Artifacts::new(shared, cache));
        let logs = Arc::new(Logs::new(shared, artifacts.clone(), truncated_logs));
        Self {
            runs: Runs::new(shared, artifacts.clone(), programs.clone(), forges.clone()).into(),
            fleet: Fleet::new(shared, artifacts.clone(), logs.clone(), settings.clone()).into(),
            queries: Queries::new(
                shared,
                access.clone(),
                artifacts.clone(),
                logs.clone(),
                forges.clone(),
            )
            .into(),
            forges,
            advisor: Advisor::new(shared).into(),
            access,
            artifacts,
            logs,
            settings,
            programs,
            scheduler: shared.scheduler.clone(),
            _running: shared.scheduler.stopping().clone().drop_guard().into(),
        }
    }

    /// `GET /healthz`: an error while the service reloads, and once it stops.
    pub fn health(&self) -> Result<()> {
        self.scheduler.health()
    }

    /// Waits until another service has taken over. This one has then stopped scheduling.
    pub async fn deposed(&self) {
        self.scheduler.stopping().cancelled().await;
    }

    /// Ends long polls at once, commits what is pending, ends every program, and frees the database
    /// and the data directory for the next service.
    pub async fn shutdown(&self) {
        self.scheduler.stop().await;
        self.programs.all_ended().await;
    }
}
