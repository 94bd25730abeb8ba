//! What the store holds of projects, tokens and users, in memory.

use std::collections::HashMap;
use std::sync::Arc;

use tally_protocol::api::{Identity, Role, Token, User};
use tally_protocol::{Digest, ProjectId, Timestamp, TokenId, UserId};
use tally_store::Scope;

use crate::caller::Account;
use crate::grant::Grant;
use crate::{Caller, Error, Result};

#[derive(Default)]
pub(super) struct Mirror {
    pub(super) projects: HashMap<String, ProjectId>,
    pub(super) callers: HashMap<Identity, Caller>,
    pub(super) tokens: HashMap<Digest, Token>,
    /// Each with the hash of their password, by [`folded`] name.
    pub(super) users: HashMap<String, (User, String)>,
}

/// A user's name as it is compared.
pub(crate) fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Mirror {
    pub(super) fn put_token(&mut self, hash: Digest, token: Token) {
        let grant = Grant { role: token.role, projects: token.projects.clone() };
        self.put_caller(Identity::Token(token.id), &token.name, grant, token.created_at);
        self.tokens.insert(hash, token);
    }

    pub(super) fn put_user(&mut self, user: User, password_hash: String) {
        let grant = Grant { role: user.role, projects: user.projects.clone() };
        self.put_caller(Identity::User(user.id), &user.name, grant, user.changed_at);
        self.users.insert(folded(&user.name), (user, password_hash));
    }

    pub(super) fn token(&self, id: TokenId) -> Result<Token> {
        let token = self.tokens.values().find(|token| token.id == id);
        token.cloned().ok_or_else(|| Error::not_found("token", id))
    }

    pub(super) fn user(&self, id: UserId) -> Result<(User, String)> {
        let user = self.users.values().find(|(user, _)| user.id == id);
        user.cloned().ok_or_else(|| Error::not_found("user", id))
    }

    pub(super) fn remove(&mut self, identity: Identity) {
        self.callers.remove(&identity);
        self.tokens.retain(|_, token| Identity::Token(token.id) != identity);
        self.users.retain(|_, (user, _)| Identity::User(user.id) != identity);
    }

    /// Refuses to do without a superuser if there is no other.
    pub(super) fn check_dispensable(&self, identity: Identity) -> Result<()> {
        let mut superusers = self.callers.iter().filter(|(_, it)| it.role() == Role::Superuser);
        match (superusers.next(), superusers.next()) {
            (Some((only, caller)), None) if *only == identity => Err(Error::conflict(format!(
                "the last superuser is {:?}, and without one nobody could manage the farm; \
                 add another superuser or superuser token first",
                caller.name()
            ))),
            _ => Ok(()),
        }
    }

    fn put_caller(&mut self, identity: Identity, name: &str, grant: Grant, changed_at: Timestamp) {
        let projects = grant.projects.iter().filter_map(|name| self.projects.get(name).copied());
        let scope = match grant.role {
            Role::Superuser => Scope::All,
            Role::Viewer if grant.projects.is_empty() => Scope::All,
            Role::Viewer | Role::Member | Role::Worker => Scope::Only(projects.collect()),
        };
        let account = Account { identity: Some(identity), name: name.into(), grant, changed_at };
        self.callers.insert(identity, Caller { account: Arc::new(account), scope });
    }
}
