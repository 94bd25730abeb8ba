//! Issuing, checking and revoking tokens.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use tally_model::text::check_name;
use tally_model::{Identity, TokenId};
use tally_protocol::api::{IssuedToken, NewToken, Page, Paging, Role, Token};

use super::grant::Grant;
use super::{Actor, Directory, secret};
use crate::data_dir::{self, PRIVATE_FILE};
use crate::paging::page_of;
use crate::{Access, Authorised, Caller, Error, Result, StartError, can, uninterrupted};

impl Access {
    /// The holder of a bearer token, or of a worker's credential. This makes no query.
    pub fn authenticate(&self, token: &str) -> Result<Caller> {
        let wrong = "the token is wrong or has been revoked; ask a superuser for a new one";
        let hash = secret::hash(token);
        let caller =
            self.directory.by_hash(hash).map(Ok).or_else(|| self.directory.worker_by_hash(hash));
        let caller = caller.unwrap_or_else(|| Err(Error::unauthenticated(wrong)))?;
        caller.check_unexpired().map(|()| caller)
    }

    /// `GET /me`: the caller's own token.
    pub fn me(&self, caller: &Caller) -> Result<Token> {
        self.directory.check_current(caller)?;
        match caller.identity() {
            Some(Identity::Token(id)) => self.directory.token(id),
            _ => Err(Error::unauthenticated("this needs a token")),
        }
    }

    /// `POST /tokens`: issues a token, and creates the projects that it names.
    pub async fn create_token(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageTokens>,
        new: NewToken,
    ) -> Result<IssuedToken> {
        let name = new.name.unwrap_or_else(|| new.role.to_string());
        check_name(&name)
            .map_err(|problem| Error::invalid(format!("a token's name {problem}")).about("name"))?;
        self.check_unlisted(&new.projects)?;
        let grant = Grant::new(new.role, new.projects)?.trusted_if(new.trusted)?;
        if new.expires_in.is_some_and(|lifetime| lifetime.0.is_zero()) {
            return Err(Error::invalid(
                "a token cannot expire at once; without a time it lasts until it is revoked",
            ));
        }
        let actor = caller.actor();
        let secret = secret::generate().map_err(Error::internal)?;
        uninterrupted(self, |access| async move {
            let hash = secret::hash(&secret);
            let token =
                access.directory.add_token(&actor, hash, &name, &grant, new.expires_in).await?;
            Ok(IssuedToken { token, secret })
        })
        .await
    }

    /// `GET /tokens`: the tokens, by id.
    pub fn tokens(&self, _: &Authorised<can::ManageTokens>, paging: Paging) -> Result<Page<Token>> {
        Ok(page_of(self.directory.tokens(), paging, |token| token.id.0))
    }

    /// `DELETE /tokens/{id}`: ends a token, with its sessions and login links, unless it is the
    /// last superuser.
    pub async fn revoke_token(
        self: &Arc<Self>,
        caller: &Authorised<can::ManageTokens>,
        id: TokenId,
    ) -> Result<Token> {
        let caller = caller.clone();
        uninterrupted(self, |access| async move {
            let token = access.directory.remove_token(&caller, id).await?;
            access.review_access().await;
            Ok(token)
        })
        .await
    }
}

/// Sees to it that `admin.token` and `worker.token` in the data directory hold valid tokens.
pub(crate) async fn ensure_token_files(
    directory: &Directory,
    dir: &Path,
) -> Result<(), StartError> {
    ensure_token_file(directory, dir, "admin", Role::Superuser).await?;
    ensure_token_file(directory, dir, "worker", Role::Worker).await
}

async fn ensure_token_file(
    directory: &Directory,
    dir: &Path,
    name: &str,
    role: Role,
) -> Result<(), StartError> {
    let file_name = format!("{name}.token");
    let path = dir.join(&file_name);
    let content = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        content => content.map_err(StartError::at(&path))?,
    };
    let holder = directory.by_hash(secret::hash(&String::from_utf8_lossy(&content)));
    if holder.is_some_and(|holder| holder.role() == role && holder.check_unexpired().is_ok()) {
        return data_dir::set_mode(&path, PRIVATE_FILE).map_err(StartError::at(&path));
    }
    // The file comes first: a crash in between then leaves no valid token that nobody holds.
    let secret = secret::generate().map_err(StartError::at(&path))?;
    data_dir::write_line(dir, &file_name, &secret, PRIVATE_FILE).map_err(StartError::at(&path))?;
    directory
        .add_token(&Actor::service(), secret::hash(&secret), name, &Grant::unlimited(role), None)
        .await?;
    tracing::info!("wrote a new {role} token to {}", path.display());
    Ok(())
}
