//! Users, tokens, workers' credentials and projects, kept in memory so that authentication needs
//! no query. A change goes to the store and then to memory, so its caller must not be interrupted.

mod accounts;
mod credentials;
mod projects;

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use tally_model::units::Span;
use tally_model::{Digest, Identity, Timestamp, TokenId, UserId};
use tally_pool::Refusal;
use tally_protocol::api::{AuditAction, Role, Token, User};
use tally_store::{AuditRow, Store, StoreError, Ticket, TokenRow, UserRow};
use tokio::sync::watch;

use super::Actor;
use super::audit::user_subject;
use super::grant::Grant;
use crate::{Caller, Error, Result};
use accounts::{Accounts, token_of, user_of};

pub(super) use accounts::folded;

pub(crate) struct Directory {
    store: Store,
    accounts: RwLock<Accounts>,
    /// Held from the checks of a change, through the store, to memory, so all see one order.
    changing: tokio::sync::Mutex<()>,
    /// Changes when a token or a worker is removed, which may end a long poll.
    revocations: watch::Sender<()>,
    using_projects: tokio::sync::RwLock<()>,
}

impl Directory {
    /// A directory that knows nobody until it is reloaded.
    pub(crate) fn new(store: Store) -> Self {
        let (accounts, changing, revocations, using_projects) = Default::default();
        Self { store, accounts, changing, revocations, using_projects }
    }

    pub(crate) async fn reload(&self) -> Result<(), StoreError> {
        let _changing = self.changing.lock().await;
        let store = &self.store;
        let (projects, tokens, users, credentials) =
            tokio::try_join!(store.projects(), store.tokens(), store.users(), store.credentials())?;
        let mut accounts = Accounts { projects, ..Accounts::default() };
        for (hash, token) in tokens {
            accounts.put_token(hash, token_of(token)?);
        }
        for (user, password_hash) in users {
            accounts.put_user(user_of(user)?, password_hash);
        }
        for stored in credentials {
            accounts.put_credential(stored);
        }
        *self.write() = accounts;
        Ok(())
    }

    /// The holder of the token with this hash.
    pub(super) fn by_hash(&self, hash: Digest) -> Option<Caller> {
        let accounts = self.read();
        accounts.callers.get(&Identity::Token(accounts.tokens.get(&hash)?.id)).cloned()
    }

    /// The user of this name, and the hash of their password.
    pub(super) fn by_name(&self, name: &str) -> Option<(Caller, String)> {
        let accounts = self.read();
        let (user, password_hash) = accounts.users.get(&folded(name))?;
        Some((accounts.callers.get(&Identity::User(user.id))?.clone(), password_hash.clone()))
    }

    /// A user or token with the rights that it has now.
    pub(super) fn by_identity(&self, identity: Identity) -> Option<Caller> {
        self.read().callers.get(&identity).cloned()
    }

    /// Refuses a caller who has expired, or been changed or removed since showing a credential.
    pub(super) fn check_current(&self, caller: &Caller) -> Result<()> {
        let Some(identity) = caller.identity() else { return Ok(()) };
        caller.check_unexpired()?;
        let accounts = self.read();
        let changed_at = accounts.callers.get(&identity).map(|now| now.account.changed_at);
        Err(Error::unauthenticated(match (changed_at, identity) {
            (Some(at), _) if at == caller.account.changed_at => return Ok(()),
            (Some(_), _) => "your account has just been changed; try again",
            (None, Identity::User(_)) => "your account has been removed",
            (None, Identity::Token(_)) => "the token has been revoked",
            (None, Identity::Worker(id)) if accounts.removed.values().any(|it| it.id == id) => {
                return Err(Refusal::Removed.into());
            }
            (None, Identity::Worker(_)) => "another worker has enrolled under this name",
        }))
    }

    pub(super) fn tokens(&self) -> Vec<Token> {
        self.read().tokens.values().cloned().collect()
    }

    pub(super) fn token(&self, id: TokenId) -> Result<Token> {
        self.read().token(id)
    }

    pub(super) fn users(&self) -> Vec<User> {
        self.read().users.values().map(|(user, _)| user.clone()).collect()
    }

    pub(super) fn user(&self, id: UserId) -> Result<User> {
        Ok(self.read().user(id)?.0)
    }

    pub(super) async fn add_token(
        &self,
        actor: &Actor,
        hash: Digest,
        name: &str,
        grant: &Grant,
        lifetime: Option<Span>,
    ) -> Result<Token, StoreError> {
        let _changing = self.changing.lock().await;
        self.add_projects(grant).await?;
        // The store makes the new token the subject.
        let event =
            actor.audit_event(AuditAction::CreateToken, "").with(format!("{name}: {grant}"));
        let (Grant { role, projects, trusted }, created_at) = (grant.clone(), Timestamp::now());
        let expires_at = lifetime.map(|lifetime| created_at + lifetime.0);
        let (id, name, role) = (TokenId(0), name.into(), role.to_string());
        let row = TokenRow { id, name, role, projects, trusted, created_at, expires_at };
        let token = token_of(self.store.add_token(hash, row, event).await?)?;
        self.write().put_token(hash, token.clone());
        Ok(token)
    }

    pub(super) async fn remove_token(&self, caller: &Caller, id: TokenId) -> Result<Token> {
        let _changing = self.changing.lock().await;
        let (token, identity) = (self.token(id)?, Identity::Token(id));
        self.read().check_dispensable(identity)?;
        let event = caller.audit_event(AuditAction::RevokeToken, identity).with(&token.name);
        self.store.remove_token(id, event).await?;
        self.write().remove(identity);
        self.revocations.send_replace(());
        Ok(token)
    }

    pub(super) async fn add_user(
        &self,
        actor: &Actor,
        name: &str,
        grant: &Grant,
        password_hash: String,
        subject: Option<&str>,
    ) -> Result<User> {
        let _changing = self.changing.lock().await;
        if let Some((other, _)) = self.by_name(name) {
            return Err(Error::conflict(format!("there is a user {:?} already", other.name()))
                .about("name"));
        }
        self.add_projects(grant).await?;
        let event =
            actor.audit_event(AuditAction::CreateUser, user_subject(name)).with(grant.to_string());
        let added = self.store.add_user(
            name,
            grant.role.as_str(),
            &grant.projects,
            &password_hash,
            subject,
            event,
        );
        let user = user_of(added.await?)?;
        self.write().put_user(user.clone(), password_hash);
        Ok(user)
    }

    /// Gives a user what `regrant` makes of them, and perhaps a new password.
    pub(super) async fn change_user(
        &self,
        caller: &Caller,
        id: UserId,
        regrant: impl FnOnce(&User) -> Result<Grant>,
        password_hash: Option<String>,
    ) -> Result<User> {
        let _changing = self.changing.lock().await;
        // Hashing takes a while, in which the caller may have lost the right to do this.
        self.check_current(caller)?;
        let (user, old_hash) = self.read().user(id)?;
        let grant = regrant(&user)?;
        let old_grant = Grant::of_user(&user);
        let detail = match (grant == old_grant, &password_hash) {
            (true, None) => return Ok(user),
            (true, Some(_)) => "new password".into(),
            (false, None) => format!("from {old_grant} to {grant}"),
            (false, Some(_)) => format!("from {old_grant} to {grant}; new password"),
        };
        if grant.role != Role::Superuser {
            self.read().check_dispensable(Identity::User(id))?;
        }
        self.add_projects(&grant).await?;
        let event =
            caller.audit_event(AuditAction::ChangeUser, user_subject(&user.name)).with(detail);
        // It differs from the last one whatever the clock does.
        let changed_at = event.at.max(user.changed_at + Duration::from_micros(1));
        let (User { name, created_at, .. }, Grant { role, projects, .. }) = (user, grant);
        let row = UserRow { id, name, role: role.to_string(), projects, created_at, changed_at };
        self.store.change_user(&row, password_hash.as_deref(), event).await?;
        let user = user_of(row)?;
        self.write().put_user(user.clone(), password_hash.unwrap_or(old_hash));
        Ok(user)
    }

    pub(super) async fn remove_user(&self, caller: &Caller, id: UserId) -> Result<User> {
        let _changing = self.changing.lock().await;
        let user = self.user(id)?;
        self.read().check_dispensable(Identity::User(id))?;
        self.store
            .remove_user(id, caller.audit_event(AuditAction::RemoveUser, user_subject(&user.name)))
            .await?;
        self.write().remove(Identity::User(id));
        Ok(user)
    }

    /// Stores a ticket, unless its holder has changed: a login with the old password must not slip
    /// in behind the change that ends all sessions.
    pub(super) async fn add_ticket(
        &self,
        holder: &Caller,
        ticket: Ticket,
        event: AuditRow,
    ) -> Result<()> {
        let _changing = self.changing.lock().await;
        self.check_current(holder)?;
        Ok(self.store.add_ticket(ticket, event).await?)
    }

    fn read(&self) -> RwLockReadGuard<'_, Accounts> {
        self.accounts.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Accounts> {
        self.accounts.write().unwrap_or_else(PoisonError::into_inner)
    }
}
