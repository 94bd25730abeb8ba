//! Tokens and projects, mirrored in memory so that authentication needs no query.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use tally_protocol::api::{Role, Token};
use tally_protocol::{Digest, ProjectId, Timestamp, TokenId};
use tally_store::{Scope, Store, StoreError};

use crate::Caller;

pub(crate) struct Directory {
    store: Store,
    mirror: RwLock<Mirror>,
    /// Held from a change in the store to the same one in the mirror, so both see one order.
    changing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Mirror {
    projects: HashMap<String, ProjectId>,
    callers: BTreeMap<TokenId, Caller>,
    hashes: HashMap<Digest, TokenId>,
}

impl Mirror {
    fn add_token(&mut self, hash: Digest, token: Token) {
        let projects = token.projects.iter().filter_map(|name| self.projects.get(name).copied());
        let scope = match token.role {
            Role::Superuser => Scope::All,
            Role::Viewer if token.projects.is_empty() => Scope::All,
            Role::Viewer | Role::Member | Role::Worker => Scope::Only(projects.collect()),
        };
        self.hashes.insert(hash, token.id);
        self.callers.insert(token.id, Caller { token: Arc::new(token), scope });
    }
}

impl Directory {
    /// A directory that knows nobody until it is reloaded.
    pub(crate) fn new(store: Store) -> Self {
        Self { store, mirror: RwLock::default(), changing: tokio::sync::Mutex::default() }
    }

    pub(crate) async fn reload(&self) -> Result<(), StoreError> {
        let _changing = self.changing.lock().await;
        let mut mirror = Mirror { projects: self.store.projects().await?, ..Mirror::default() };
        for (hash, token) in self.store.tokens().await? {
            mirror.add_token(hash, token);
        }
        *self.write() = mirror;
        Ok(())
    }

    pub(crate) fn by_hash(&self, hash: Digest) -> Option<Caller> {
        let mirror = self.read();
        mirror.callers.get(mirror.hashes.get(&hash)?).cloned()
    }

    pub(crate) fn by_id(&self, id: TokenId) -> Option<Caller> {
        self.read().callers.get(&id).cloned()
    }

    /// Every token, by id.
    pub(crate) fn tokens(&self) -> Vec<Token> {
        self.read().callers.values().map(|caller| caller.token().clone()).collect()
    }

    pub(crate) fn project(&self, name: &str) -> Option<ProjectId> {
        self.read().projects.get(name).copied()
    }

    /// The project of this name, which is created on first use.
    pub(crate) async fn ensure_project(&self, name: &str) -> Result<ProjectId, StoreError> {
        if let Some(id) = self.project(name) {
            return Ok(id);
        }
        let _changing = self.changing.lock().await;
        let id = self.store.ensure_project(name).await?;
        self.write().projects.insert(name.into(), id);
        Ok(id)
    }

    pub(crate) async fn add_token(
        &self,
        hash: Digest,
        name: &str,
        role: Role,
        projects: &[String],
    ) -> Result<Token, StoreError> {
        for project in projects {
            self.ensure_project(project).await?;
        }
        let _changing = self.changing.lock().await;
        let token = self.store.add_token(hash, name, role, projects, Timestamp::now()).await?;
        self.write().add_token(hash, token.clone());
        Ok(token)
    }

    pub(crate) async fn remove_token(&self, id: TokenId) -> Result<(), StoreError> {
        let _changing = self.changing.lock().await;
        self.store.remove_token(id).await?;
        let mut mirror = self.write();
        mirror.callers.remove(&id);
        mirror.hashes.retain(|_, token| *token != id);
        Ok(())
    }

    fn read(&self) -> RwLockReadGuard<'_, Mirror> {
        self.mirror.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Mirror> {
        self.mirror.write().unwrap_or_else(PoisonError::into_inner)
    }
}
