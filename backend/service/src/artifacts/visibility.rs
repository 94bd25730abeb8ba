//! Which of the cache's files and store paths a caller may read. To that caller, no others exist.
//!
//! A project reads what it has uploaded, what its runs have used or made, and what a public upstream
//! has. Each of these is stored as a right when it happens, so a look-up is one query.

use std::collections::HashSet;

use tally_model::nix::StorePath;
use tally_model::{Digest, ProjectId};
use tally_protocol::api::Role;
use tally_store::{Reader, Right, Scope, Store, StoreError};

use crate::{Artifacts, Authorised, Capability, can};

type Result<T> = std::result::Result<T, StoreError>;

/// What one caller may read.
#[derive(Clone)]
pub(crate) enum Visibility {
    All,
    /// Whatever one of these readers has a right to.
    Rights(Store, Vec<Reader>),
}

impl Visibility {
    /// The given paths that are visible to the caller, in their order. The cache may lack them.
    pub(crate) async fn paths(&self, paths: &[StorePath]) -> Result<Vec<StorePath>> {
        self.filter(paths, |path| path.hash_part().into()).await
    }

    /// The given blobs that are visible to the caller, in their order. The cache may lack them.
    pub(crate) async fn blobs(&self, digests: &[Digest]) -> Result<Vec<Digest>> {
        self.filter(digests, Digest::to_string).await
    }

    /// Whether the path with this hash part is visible to the caller.
    pub(crate) async fn has(&self, hash: &str) -> Result<bool> {
        Ok(!self.filter(&[hash], |hash| (*hash).into()).await?.is_empty())
    }

    async fn filter<T: Clone + Sync>(&self, items: &[T], name: fn(&T) -> String) -> Result<Vec<T>> {
        let Self::Rights(store, readers) = self else { return Ok(items.to_vec()) };
        let names = Vec::from_iter(items.iter().map(name));
        let readable = HashSet::<_>::from_iter(store.readable(readers, &names).await?);
        let within = items.iter().zip(names).filter(|(_, name)| readable.contains(name));
        Ok(within.map(|(item, _)| item.clone()).collect())
    }
}

impl Authorised<can::Upload> {
    /// Who gets the right to what it uploads. An upload names no project, so that of a member of
    /// several stays their own until a run uses it. Superusers and workers need no rights.
    pub(super) fn owner_of_uploads(&self) -> Option<Reader> {
        match self.scope() {
            _ if self.role() != Role::Member => None,
            Scope::Only(projects) if projects.len() == 1 => Some(Reader::Project(projects[0])),
            _ => self.identity().map(Reader::Caller),
        }
    }
}

impl Artifacts {
    /// The blobs that a caller may read. A worker reads all, since it works for any project.
    pub(crate) fn blob_visibility(&self, caller: &Authorised<impl Capability>) -> Visibility {
        match caller.scope() {
            Scope::Only(projects) if caller.role() != Role::Worker => {
                let projects = projects.iter().copied().map(Reader::Project);
                let own = projects.chain(caller.identity().map(Reader::Caller));
                Visibility::Rights(self.store.clone(), own.chain([Reader::Everyone]).collect())
            }
            _ => Visibility::All,
        }
    }

    /// The store paths that a caller may read.
    pub(crate) fn path_visibility(&self, caller: &Authorised<impl Capability>) -> Visibility {
        if self.is_cache_public() { Visibility::All } else { self.blob_visibility(caller) }
    }

    pub(super) fn is_cache_public(&self) -> bool {
        self.current.layers().config.public_cache
    }

    /// Lets a project read the files that one of its runs starts with.
    pub(crate) async fn share_blobs(&self, project: ProjectId, digests: &[Digest]) -> Result<()> {
        let reader = Reader::Project(project);
        let had = Visibility::Rights(self.store.clone(), vec![reader]).blobs(digests).await?;
        let had = HashSet::<_>::from_iter(had);
        let new = digests.iter().filter(|digest| !had.contains(digest)).copied();
        self.store.add_rights(reader, &Vec::from_iter(new.map(Right::Blob))).await
    }
}
