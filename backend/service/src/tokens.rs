//! Issuing, checking and revoking tokens.

use tally_model::text::check_name;
use tally_model::{Identity, TokenId};
use tally_protocol::api::{IssuedToken, NewToken, Page, Paging, Token};

use crate::grant::Grant;
use crate::lists::page_of;
use crate::{Action, Caller, Error, Result, Service, secret};

impl Service {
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
    pub async fn create_token(&self, caller: &Caller, new: NewToken) -> Result<IssuedToken> {
        self.authorise(caller, Action::ManageTokens)?;
        let name = new.name.unwrap_or_else(|| new.role.to_string());
        check_name(&name).map_err(|problem| Error::invalid(format!("a token's name {problem}")))?;
        let grant = Grant::new(new.role, new.projects)?.trusted_if(new.trusted)?;
        if new.expires_in.is_some_and(|lifetime| lifetime.0.is_zero()) {
            return Err(Error::invalid(
                "a token cannot expire at once; without a time it lasts until it is revoked",
            ));
        }
        let actor = caller.actor();
        let secret = secret::generate().map_err(Error::internal)?;
        self.uninterrupted(|service| async move {
            let hash = secret::hash(&secret);
            let token =
                service.directory.add_token(&actor, hash, &name, &grant, new.expires_in).await?;
            Ok(IssuedToken { token, secret })
        })
        .await
    }

    /// `GET /tokens`: the tokens, by id.
    pub fn tokens(&self, caller: &Caller, paging: Paging) -> Result<Page<Token>> {
        self.authorise(caller, Action::ManageTokens)?;
        Ok(page_of(self.directory.tokens(), paging, |token| token.id.0))
    }

    /// `DELETE /tokens/{id}`: ends a token, with its sessions and login links, unless it is the
    /// last superuser.
    pub async fn revoke_token(&self, caller: &Caller, id: TokenId) -> Result<Token> {
        self.authorise(caller, Action::ManageTokens)?;
        let caller = caller.clone();
        self.uninterrupted(|service| async move {
            let token = service.directory.remove_token(&caller, id).await?;
            service.review_access().await;
            Ok(token)
        })
        .await
    }
}
