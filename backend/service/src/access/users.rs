//! Adding, changing and removing users.

use std::sync::Arc;

use tally_model::UserId;
use tally_model::text::check_name;
use tally_protocol::api::{NewUser, Page, Paging, Role, User, UserChange};

use super::grant::Grant;
use crate::paging::page_of;
use crate::{Access, Authorised, Error, Result, can, uninterrupted};

impl Access {
    /// `POST /users`: adds a user, and creates the projects that they are given.
    pub async fn create_user(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageUsers>,
        new: NewUser,
    ) -> Result<User> {
        let name = new.name.trim().to_owned();
        check_name(&name)
            .map_err(|problem| Error::invalid(format!("a user's name {problem}")).about("name"))?;
        self.check_unlisted(&new.projects)?;
        let (caller, grant) = (caller.clone(), user_grant(new.role, new.projects)?);
        let hash = self.logins.hasher.hash(new.password).await?;
        uninterrupted(self, |access| async move {
            access.directory.add_user(&caller.actor(), &name, &grant, hash, None).await
        })
        .await
    }

    /// `GET /users`: the users, by id.
    pub fn users(&self, _: &Authorised<can::ManageUsers>, paging: Paging) -> Result<Page<User>> {
        Ok(page_of(self.directory.users(), paging, |user| user.id.0))
    }

    /// `GET /users/{id}`.
    pub fn user(&self, _: &Authorised<can::ManageUsers>, id: UserId) -> Result<User> {
        self.directory.user(id)
    }

    /// `PATCH /users/{id}`. A new role or new projects hold in the user's sessions at once, and a
    /// new password ends them. The last superuser keeps that role.
    pub async fn change_user(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageUsers>,
        id: UserId,
        change: UserChange,
    ) -> Result<User> {
        let UserChange { role, projects, password } = change;
        self.check_unlisted(projects.as_deref().unwrap_or_default())?;
        let hash = match password {
            Some(password) => Some(self.logins.hasher.hash(password).await?),
            None => None,
        };
        let regrant = move |user: &User| {
            let role = role.unwrap_or(user.role);
            let kept = if role == Role::Superuser { Vec::new() } else { user.projects.clone() };
            user_grant(role, projects.unwrap_or(kept))
        };
        let caller = caller.clone();
        uninterrupted(self, |access| async move {
            let user = access.directory.change_user(&caller, id, regrant, hash).await?;
            access.review_access().await;
            Ok(user)
        })
        .await
    }

    /// `DELETE /users/{id}`: removes a user with their sessions, unless they are the last superuser.
    pub async fn remove_user(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageUsers>,
        id: UserId,
    ) -> Result<User> {
        let caller = caller.clone();
        uninterrupted(self, |access| async move {
            let user = access.directory.remove_user(&caller, id).await?;
            access.review_access().await;
            Ok(user)
        })
        .await
    }
}

fn user_grant(role: Role, projects: Vec<String>) -> Result<Grant> {
    if role == Role::Worker {
        return Err(Error::invalid("a user cannot be a worker; give the worker a token"));
    }
    Grant::new(role, projects)
}
