//! Logging in by single sign-on, at which a person's groups decide their role and projects.

use std::sync::Arc;

use tally_model::Identity;
use tally_protocol::api::{ErrorCode, Password, Role};

use super::provider::{self, Person, Provider};
use super::{Actor, Browser, Grant, secret};
use crate::{Access, Caller, Error, GroupConfig, Result, Session, uninterrupted};

/// A login that has begun.
pub struct SignOn {
    /// Where the browser goes.
    pub url: String,
    /// What it must show when it comes back.
    pub secret: String,
}

impl Access {
    /// What the login page calls the provider, if there is one.
    pub fn sign_on_name(&self) -> Option<&str> {
        self.config.sso.issuer.as_ref().map(|_| self.config.sso.name.as_str())
    }

    pub async fn begin_sign_on(&self) -> Result<SignOn> {
        let secret = secret::generate().map_err(Error::internal)?;
        Ok(SignOn { url: self.provider().await?.login_url(&secret), secret })
    }

    /// Takes the `state` and `code` with which the provider has sent a browser back.
    pub async fn finish_sign_on(
        self: &Arc<Self>,
        secret: &str,
        [state, code]: [&str; 2],
        browser: &Browser,
    ) -> Result<Session> {
        let caller = async {
            if !secret::is_well_formed(secret)
                || secret::hash(state) != secret::hash(&provider::state(secret))
            {
                return Err(Error::unauthenticated(
                    "that login did not begin in this browser, or took too long; try again",
                ));
            }
            let person = self.provider().await?.person(secret, code).await.map_err(failed)?;
            uninterrupted(self, |access| async move { access.user_for(person).await }).await
        };
        self.admit(caller.await, browser.using("single sign-on")).await
    }

    async fn provider(&self) -> Result<Provider<'_>> {
        let set_up = self.config.sso.issuer.as_ref().zip(self.config.link("/login/sso/back"));
        let (issuer, back) = set_up
            .ok_or_else(|| Error::new(ErrorCode::NotFound, "this farm has no single sign-on"))?;
        Provider::discover(&self.config.sso, issuer, back).await.map_err(failed)
    }

    /// Adds, changes or removes the person's user. A name alone never leads to a user who is there.
    async fn user_for(&self, Person { subject, name, groups }: Person) -> Result<Caller> {
        let grant = grant_for(&self.current.layers().config.groups, &groups)?;
        let known = self.store.user_of_subject(&subject).await?;
        let known =
            known.and_then(|id| Some((id, self.directory.by_identity(Identity::User(id))?)));
        let id = match (known, grant) {
            (Some((id, caller)), grant) => {
                let is_out = grant.is_none();
                match grant {
                    Some(grant) => {
                        self.directory.change_user(&caller, id, |_| Ok(grant), None).await?
                    }
                    None => self.directory.remove_user(&caller, id).await?,
                };
                self.review_access().await;
                Some(id).filter(|_| !is_out)
            }
            (None, Some(grant)) => {
                let is_taken = self.directory.by_name(&name).is_some();
                let name = if is_taken { format!("{name}-{subject:.6}") } else { name };
                let unknown = Password(secret::generate().map_err(Error::internal)?);
                let hash = self.logins.hasher.hash(unknown).await?;
                Some(
                    self.directory
                        .add_user(&Actor::service(), &name, &grant, hash, Some(&subject))
                        .await?
                        .id,
                )
            }
            (None, None) => None,
        };
        id.and_then(|id| self.directory.by_identity(Identity::User(id))).ok_or_else(|| {
            let groups = if groups.is_empty() { "none".into() } else { format!("{:.500}", groups.join(", ")) };
            let message = format!("none of your groups has a role on this farm; ask a superuser. Your groups: {groups}");
            Error::new(ErrorCode::Forbidden, message)
        })
    }
}

/// The highest role that any of a person's groups has, in all the projects where one has that role.
fn grant_for(entries: &[GroupConfig], groups: &[String]) -> Result<Option<Grant>> {
    let with = |role| entries.iter().filter(move |it| it.role == role && groups.contains(&it.name));
    let role = [Role::Superuser, Role::Member, Role::Viewer]
        .into_iter()
        .find(|role| with(*role).count() > 0);
    let grant = role.map(|role| {
        let has_all = with(role).any(|it| it.projects.is_empty());
        Grant::new(
            role,
            with(role).filter(|_| !has_all).flat_map(|it| it.projects.clone()).collect(),
        )
    });
    grant.transpose()
}

/// The cause may name addresses within the operator's network.
fn failed(cause: String) -> Error {
    tracing::warn!("single sign-on has failed: {cause}");
    Error::unauthenticated("single sign-on has failed; the service's log has the cause")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_gets_the_highest_role_of_their_groups_and_only_its_projects() {
        let entries = [
            ("all", Role::Viewer, &[][..]),
            ("guests", Role::Viewer, &["docs"]),
            ("web", Role::Member, &["site"]),
            ("data", Role::Member, &["etl"]),
            ("ops", Role::Superuser, &[]),
        ];
        let entries = entries.map(|(name, role, projects)| GroupConfig {
            name: name.into(),
            role,
            projects: projects.iter().map(ToString::to_string).collect(),
        });
        for (groups, expected) in [
            ("others", None),
            ("guests", Some("viewer of docs")),
            ("guests all", Some("viewer")),
            ("guests web data", Some("member of etl, site")),
            ("web ops", Some("superuser")),
        ] {
            let grant = grant_for(&entries, &Vec::from_iter(groups.split(' ').map(String::from)));
            assert_eq!(grant.unwrap().map(|it| it.to_string()).as_deref(), expected);
        }
    }
}
