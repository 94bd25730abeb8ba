//! Creating projects, and deleting those that nothing uses.

use std::sync::Arc;

use tally_model::text::check_name;
use tally_protocol::api::{AuditAction, Project};

use crate::{Access, Authorised, Error, Result, can, uninterrupted};

impl Access {
    /// `GET /projects`: those that the caller sees, by name.
    pub fn projects(&self, caller: &Authorised<can::Read>) -> Vec<Project> {
        let visible =
            self.directory.projects().into_iter().filter(|(_, id)| caller.scope().contains(*id));
        visible.map(|(name, _)| Project { name }).collect()
    }

    /// `PUT /projects/{name}`: creates a project, unless it is there.
    pub async fn create_project(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageUsers>,
        name: &str,
    ) -> Result<Project> {
        let name = name.trim().to_owned();
        check_name(&name).map_err(|problem| {
            Error::invalid(format!("a project's name {problem}")).about("name")
        })?;
        let event = caller.audit_event(AuditAction::CreateProject, format!("project {name}"));
        uninterrupted(self, |access| async move {
            access.directory.create_project(&name, event).await?;
            Ok(Project { name })
        })
        .await
    }

    /// Refuses what is more likely a list of projects than the name of a new one.
    pub(super) fn check_unlisted(&self, projects: &[String]) -> Result<()> {
        match projects
            .iter()
            .find(|name| name.contains(',') && self.directory.project(name).is_none())
        {
            Some(name) => Err(Error::invalid(format!(
                "there is no project {name:?}; name several one by one"
            ))),
            None => Ok(()),
        }
    }

    /// Why a project cannot be deleted, if it cannot.
    pub async fn use_of_project(
        &self,
        _: &Authorised<can::ManageUsers>,
        name: &str,
    ) -> Result<Option<&'static str>> {
        let id = self.directory.existing_project(name)?;
        let is_configured = self.current.layers().config.named_projects().any(|it| it == name);
        Ok(if self.directory.is_granted(name) {
            Some("a user or token has it")
        } else if is_configured {
            Some("the config or a setting names it")
        } else if self.store.has_history(id).await? {
            Some("it has runs or usage")
        } else {
            let is_set_aside =
                self.scheduler.read(move |pool, _| pool.is_set_aside_for(id)).await?;
            is_set_aside.then_some("a worker is limited to it, or something is reserved for it")
        })
    }

    /// `DELETE /projects/{name}`: deletes a project that nothing uses.
    pub async fn delete_project(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageUsers>,
        name: &str,
    ) -> Result<Project> {
        let (caller, name) = (caller.clone(), name.to_owned());
        uninterrupted(self, |access| async move {
            let _deleting = access.directory.exclude_uses().await;
            let unused = async {
                match access.use_of_project(&caller, &name).await? {
                    Some(why) => {
                        Err(Error::conflict(format!("the project {name:?} is in use: {why}")))
                    }
                    None => Ok(()),
                }
            };
            let event = caller.audit_event(AuditAction::DeleteProject, format!("project {name}"));
            access.directory.delete_project(&name, unused, event).await?;
            Ok(Project { name })
        })
        .await
    }
}
