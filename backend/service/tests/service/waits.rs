//! Showing that a job is held, and that a change starts it at once.

use std::fs;

use tally_model::JobId;
use tally_model::explain::Hold;
use tally_protocol::api::{AuditAction, AuditFilter, Paging, Setting};
use tally_service::{Config, Overrides, Result};

use crate::farm::{Farm, soon, waiting};
use crate::worker::Worker;

impl Farm {
    /// A farm that reads this as its config file.
    pub(crate) async fn from_file(text: &str) -> Self {
        Self::configured(|config| {
            let path = config.data_dir.with_file_name("tally.toml");
            fs::write(&path, text).unwrap();
            let flags =
                Overrides { data_dir: Some(config.data_dir.clone()), ..Overrides::default() };
            *config = Config::load(Some(&path), flags).unwrap();
        })
        .await
    }

    pub(crate) async fn reload_from(&self, text: &str) -> Result<()> {
        fs::write(self.config.origin.0.as_ref().unwrap(), text).unwrap();
        self.service.request_reload(&self.admin).await.map(drop)
    }

    pub(crate) async fn set_key(&self, key: &str, value: &str) -> Result<Setting> {
        self.service.set_config(&self.admin, key, Some(value.into())).await
    }

    /// The subjects and details of what the audit log has of an action, oldest first.
    pub(crate) async fn audited(&self, action: AuditAction) -> Vec<String> {
        let filter = AuditFilter { action: Some(action), ..AuditFilter::default() };
        let page = self.service.audit_log(&self.admin, &filter, Paging::default()).await.unwrap();
        let events = page.items.into_iter().rev().map(|entry| entry.event);
        events.map(|event| format!("{}: {}", event.subject, event.detail)).collect()
    }

    /// Why a worker that asks for work does not get a job.
    pub(crate) async fn hold_on(&self, worker: &mut Worker, job: i64) -> Hold {
        assert_eq!(worker.call(0.0).await.unwrap().assignments, []);
        let holds = self.service.explanation(&self.admin, JobId(job)).await.unwrap().holds;
        holds.into_iter().find(|it| it.worker == worker.state.worker.name).unwrap().hold
    }
}

impl Worker {
    /// Shows that a call which waits is answered with a job because of `change` alone.
    pub(crate) async fn is_woken_by<T>(
        &mut self,
        job: i64,
        change: impl Future<Output = Result<T>>,
    ) {
        let call = waiting(self.call(10.0)).await;
        change.await.unwrap();
        let assignments = soon(call).await.unwrap().assignments;
        assert_eq!(Vec::from_iter(assignments.iter().map(|it| it.job)), [JobId(job)]);
    }
}
