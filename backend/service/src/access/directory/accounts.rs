//! What the store holds of projects, tokens, users and credentials, in memory.

use std::collections::HashMap;
use std::sync::Arc;

use tally_model::{Digest, Identity, ProjectId, Timestamp, TokenId, UserId};
use tally_protocol::api::{Credential, Role, Token, User};
use tally_store::{CredentialRow, Scope, StoreError, TokenRow, UserRow};

use crate::access::caller::Account;
use crate::access::grant::Grant;
use crate::{Caller, Error, Result};

#[derive(Default)]
pub(super) struct Accounts {
    pub(super) projects: HashMap<String, ProjectId>,
    pub(super) callers: HashMap<Identity, Caller>,
    pub(super) tokens: HashMap<Digest, Token>,
    /// Each user with the hash of their password, by [`folded`] name.
    pub(super) users: HashMap<String, (User, String)>,
    /// Workers' credentials that are in force.
    pub(super) credentials: HashMap<Digest, Credential>,
    /// The hashes of the credentials in force, by the worker's name.
    pub(super) enrolled: HashMap<String, Digest>,
    /// The credentials of removed workers.
    pub(super) removed: HashMap<Digest, Credential>,
}

/// A user's name as it is compared.
pub(crate) fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

pub(super) fn token_of(row: TokenRow) -> Result<Token, StoreError> {
    let TokenRow { id, name, role, projects, trusted, created_at, expires_at } = row;
    let role = role.parse().map_err(StoreError::Damaged)?;
    Ok(Token { id, name, role, projects, trusted, created_at, expires_at })
}

pub(super) fn user_of(row: UserRow) -> Result<User, StoreError> {
    let UserRow { id, name, role, projects, created_at, changed_at } = row;
    let role = role.parse().map_err(StoreError::Damaged)?;
    Ok(User { id, name, role, projects, created_at, changed_at })
}

impl Accounts {
    pub(super) fn put_token(&mut self, hash: Digest, token: Token) {
        let grant =
            Grant { role: token.role, projects: token.projects.clone(), trusted: token.trusted };
        self.put_caller(
            Identity::Token(token.id),
            &token.name,
            grant,
            token.created_at,
            token.expires_at,
        );
        self.tokens.insert(hash, token);
    }

    pub(super) fn put_user(&mut self, user: User, password_hash: String) {
        let grant = Grant::of_user(&user);
        self.put_caller(Identity::User(user.id), &user.name, grant, user.changed_at, None);
        self.users.insert(folded(&user.name), (user, password_hash));
    }

    pub(super) fn put_credential(&mut self, row: CredentialRow) -> Credential {
        let CredentialRow { id, worker: name, ledger, hash, removed } = row;
        let credential = Credential { id, name, ledger };
        if removed {
            self.removed.insert(hash, credential.clone());
        } else {
            let (identity, grant) =
                (Identity::Worker(credential.id), Grant::unlimited(Role::Worker));
            self.take_credential(&credential.name);
            self.put_caller(identity, &credential.name, grant, Timestamp::default(), None);
            self.enrolled.insert(credential.name.clone(), hash);
            self.credentials.insert(hash, credential.clone());
        }
        credential
    }

    pub(super) fn credential_of(&self, worker: &str) -> Option<&Credential> {
        self.credentials.get(self.enrolled.get(worker)?)
    }

    pub(super) fn take_credential(&mut self, worker: &str) -> Option<(Digest, Credential)> {
        let (hash, credential) = self.credentials.remove_entry(&self.enrolled.remove(worker)?)?;
        self.callers.remove(&Identity::Worker(credential.id));
        Some((hash, credential))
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

    /// Refuses to do without a superuser if there is no other, apart from tokens that expire.
    pub(super) fn check_dispensable(&self, identity: Identity) -> Result<()> {
        let mut superusers = self
            .callers
            .iter()
            .filter(|(_, it)| it.role() == Role::Superuser && it.account.expires_at.is_none());
        match (superusers.next(), superusers.next()) {
            (Some((only, caller)), None) if *only == identity => Err(Error::conflict(format!(
                "the last superuser is {:?}, and without one nobody could manage the farm; \
                 add another superuser or superuser token first",
                caller.name()
            ))),
            _ => Ok(()),
        }
    }

    fn put_caller(
        &mut self,
        identity: Identity,
        name: &str,
        grant: Grant,
        changed_at: Timestamp,
        expires_at: Option<Timestamp>,
    ) {
        let projects = grant.projects.iter().filter_map(|name| self.projects.get(name).copied());
        let scope = match grant.role {
            Role::Superuser => Scope::All,
            Role::Viewer if grant.projects.is_empty() => Scope::All,
            Role::Viewer | Role::Member | Role::Worker => Scope::Only(projects.collect()),
        };
        let account =
            Account { identity: Some(identity), name: name.into(), grant, changed_at, expires_at };
        self.callers.insert(identity, Caller { account: Arc::new(account), scope });
    }
}
