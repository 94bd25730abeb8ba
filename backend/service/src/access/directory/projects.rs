//! The projects. Whatever is about to use one holds [`Directory::keep_projects`] until it has.

use std::collections::BTreeMap;

use tally_model::ProjectId;
use tally_model::text::closest;
use tally_protocol::api::ErrorCode;
use tally_store::{AuditRow, StoreError};
use tokio::sync::{RwLockReadGuard, RwLockWriteGuard};

use super::Directory;
use crate::TaskConfig;
use crate::access::grant::Grant;
use crate::{Error, Result};
use tally_store::TaskKey;

impl Directory {
    pub(crate) fn task_key(&self, task: &TaskConfig) -> Result<TaskKey> {
        Ok(TaskKey { project: self.existing_project(&task.project)?, name: task.name.clone() })
    }

    pub(crate) fn project(&self, name: &str) -> Option<ProjectId> {
        self.read().projects.get(name).copied()
    }

    pub(crate) fn project_name(&self, id: ProjectId) -> Option<String> {
        self.read().projects.iter().find(|(_, other)| **other == id).map(|(name, _)| name.clone())
    }

    pub(in crate::access) fn projects(&self) -> BTreeMap<String, ProjectId> {
        self.read().projects.clone().into_iter().collect()
    }

    pub(crate) fn existing_project(&self, name: &str) -> Result<ProjectId> {
        self.project(name).ok_or_else(|| {
            let hint = match closest(name, self.projects().keys().map(String::as_str)) {
                Some(near) => format!("did you mean {near:?}?"),
                None => "`tally project create` makes one".into(),
            };
            Error::new(ErrorCode::NotFound, format!("there is no project {name:?}; {hint}"))
        })
    }

    /// The project of this name, which is created on first use.
    pub(crate) async fn ensure_project(&self, name: &str) -> Result<ProjectId, StoreError> {
        if let Some(id) = self.project(name) {
            return Ok(id);
        }
        let _changing = self.changing.lock().await;
        self.add_project(name, None).await
    }

    /// No project is deleted while this is held.
    pub(crate) async fn keep_projects(&self) -> RwLockReadGuard<'_, ()> {
        self.using_projects.read().await
    }

    pub(in crate::access) async fn exclude_uses(&self) -> RwLockWriteGuard<'_, ()> {
        self.using_projects.write().await
    }

    pub(in crate::access) fn is_granted(&self, name: &str) -> bool {
        let accounts = self.read();
        accounts.callers.values().any(|caller| caller.projects().iter().any(|it| it == name))
    }

    pub(in crate::access) async fn create_project(
        &self,
        name: &str,
        event: AuditRow,
    ) -> Result<()> {
        let _changing = self.changing.lock().await;
        if self.project(name).is_none() {
            self.add_project(name, Some(event)).await?;
        }
        Ok(())
    }

    /// No user or token gets the project between the check and its deletion.
    pub(in crate::access) async fn delete_project(
        &self,
        name: &str,
        check: impl Future<Output = Result<()>>,
        event: AuditRow,
    ) -> Result<()> {
        let _changing = self.changing.lock().await;
        check.await?;
        self.store.delete_project(name, event).await?;
        self.write().projects.remove(name);
        Ok(())
    }

    pub(super) async fn add_projects(&self, grant: &Grant) -> Result<(), StoreError> {
        for name in &grant.projects {
            if self.project(name).is_none() {
                self.add_project(name, None).await?;
            }
        }
        Ok(())
    }

    async fn add_project(
        &self,
        name: &str,
        event: Option<AuditRow>,
    ) -> Result<ProjectId, StoreError> {
        let id = self.store.add_project(name, event).await?;
        self.write().projects.insert(name.into(), id);
        Ok(id)
    }
}
