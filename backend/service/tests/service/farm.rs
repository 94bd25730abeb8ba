//! A service in a directory of its own, and ways to wait for it.

use std::fs;
use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tally_model::{Digest, File, JobId, RunId};
use tally_protocol::api::{ErrorCode, IssuedToken, Job, NewToken, Role, Run, RunWait};
use tally_service::{Caller, Config, Result, Service};
use tally_store::{Database, testing};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use crate::driver::Driver;

/// Far longer than anything takes, and shorter than the waits that the tests ask for.
pub(crate) const PATIENCE: Duration = Duration::from_secs(45);

pub(crate) struct Farm {
    pub(crate) service: Driver,
    pub(crate) admin: Caller,
    pub(crate) config: Config,
    _directory: TempDir,
}

impl Farm {
    pub(crate) async fn on_sqlite() -> Self {
        Self::configured(|_| {}).await
    }

    pub(crate) async fn on_postgres() -> Self {
        let url = testing::postgres_url().await.parse().unwrap();
        Self::configured(|config| config.database_url = Some(url)).await
    }

    pub(crate) async fn on_each_database() -> [Self; 2] {
        [Self::on_sqlite().await, Self::on_postgres().await]
    }

    pub(crate) async fn configured(adjust: impl FnOnce(&mut Config)) -> Self {
        let directory = TempDir::new().unwrap();
        let mut config = Config::new(directory.path().join("data"));
        adjust(&mut config);
        Self::start(config, directory).await
    }

    pub(crate) async fn restarted(self) -> Self {
        self.service.shutdown().await;
        Self::start(self.config, self._directory).await
    }

    pub(crate) async fn start(config: Config, _directory: TempDir) -> Self {
        let service = Driver(Service::start(config.clone()).await.unwrap());
        let token = fs::read_to_string(config.data_dir.join("admin.token")).unwrap();
        Self { admin: service.authenticate(&token).unwrap(), service, config, _directory }
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.config.data_dir.join(name)).unwrap()
    }

    pub(crate) fn database(&self) -> Database {
        let file = || Database::Sqlite(self.config.data_dir.join("database/tally.db"));
        self.config.database_url.clone().map_or_else(file, Database::Postgres)
    }

    /// Runs SQL behind the service's back, and counts the rows returned.
    pub(crate) async fn sql(&self, sql: &str) -> usize {
        testing::execute(&self.database(), sql).await
    }

    pub(crate) async fn issue(&self, role: Role, projects: &[&str]) -> Result<IssuedToken> {
        let projects = projects.iter().map(ToString::to_string).collect();
        self.service
            .create_token(
                &self.admin,
                NewToken { name: None, role, projects, trusted: false, expires_in: None },
            )
            .await
    }

    pub(crate) async fn caller(&self, role: Role, projects: &[&str]) -> Caller {
        self.service.authenticate(&self.issue(role, projects).await.unwrap().secret).unwrap()
    }

    pub(crate) async fn submit(&self, spec: Value) -> RunId {
        self.service.submit(&self.admin, body(spec)).await.unwrap().run
    }

    pub(crate) async fn run(&self, id: RunId) -> Run {
        self.service.run(&self.admin, id, RunWait::default()).await.unwrap()
    }

    pub(crate) async fn job(&self, id: i64) -> Job {
        self.service.job(&self.admin, JobId(id)).await.unwrap().job
    }

    pub(crate) async fn upload(&self, file: &File, content: &'static str) {
        let content = futures_util::stream::iter([Ok(Bytes::from(content))]);
        self.service.put_blob(&self.admin, file.digest, content).await.unwrap();
    }
}

/// A run of jobs named `j0`, `j1` and so on, each of which needs the next one.
pub(crate) fn chain(length: usize) -> Value {
    let job = |index: usize| {
        let needs: Vec<_> = (index + 1..length).take(1).map(|next| format!("j{next}")).collect();
        json!({"name": format!("j{index}"), "command": "true", "needs": needs})
    };
    json!({"jobs": (0..length).map(job).collect::<Vec<_>>()})
}

pub(crate) fn one_job_in(project: &str) -> Value {
    json!({"project": project, "jobs": chain(1)["jobs"]})
}

pub(crate) fn body(spec: Value) -> Bytes {
    spec.to_string().into()
}

pub(crate) fn file(path: &str, content: &str) -> File {
    let (digest, bytes) = (Digest(Sha256::digest(content).into()), content.len() as u64);
    File { path: path.parse().unwrap(), digest, bytes, executable: false }
}

/// The code of an error; nothing for a success.
pub(crate) fn code<T>(result: Result<T>) -> Option<ErrorCode> {
    result.err().map(|error| error.code)
}

/// Starts a call and shows that it waits.
pub(crate) async fn waiting<F: Future>(call: F) -> Pin<Box<F>> {
    let mut call = Box::pin(call);
    assert!(timeout(Duration::from_millis(100), &mut call).await.is_err(), "it did not wait");
    call
}

pub(crate) async fn soon<F: Future>(call: F) -> F::Output {
    timeout(PATIENCE, call).await.expect("it never came")
}

pub(crate) async fn eventually(condition: impl AsyncFn() -> bool) {
    soon(async {
        while !condition().await {
            sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}
