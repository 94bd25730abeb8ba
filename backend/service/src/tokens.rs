//! Issuing, checking and revoking tokens.

use tally_protocol::TokenId;
use tally_protocol::api::{ErrorCode, IssuedToken, NewToken, Page, Paging, Role, Token};
use tally_protocol::text::check_name;

use crate::lists::page_of;
use crate::{Action, Caller, Error, Result, Service, secret};

const MAX_PROJECTS: usize = 256;

impl Service {
    /// The holder of a bearer token. This makes no query.
    pub fn authenticate(&self, token: &str) -> Result<Caller> {
        self.directory.by_hash(secret::hash(token)).ok_or_else(|| {
            let message = "the token is wrong or has been revoked; ask a superuser for a new one";
            Error::new(ErrorCode::Unauthenticated, message)
        })
    }

    /// `POST /tokens`: issues a token, and creates the projects that it names.
    pub async fn create_token(&self, caller: &Caller, new: NewToken) -> Result<IssuedToken> {
        self.authorise(caller, Action::ManageTokens)?;
        let NewToken { name, role, mut projects } = new;
        let name = name.unwrap_or_else(|| role.to_string());
        projects.sort_unstable();
        projects.dedup();
        check(&name, role, &projects).map_err(Error::invalid)?;
        let secret = secret::generate().map_err(Error::internal)?;
        self.uninterrupted(|service| async move {
            let hash = secret::hash(&secret);
            let token = service.directory.add_token(hash, &name, role, &projects).await?;
            Ok(IssuedToken { token, secret })
        })
        .await
    }

    /// `GET /tokens`: the tokens, by id.
    pub fn tokens(&self, caller: &Caller, paging: Paging) -> Result<Page<Token>> {
        self.authorise(caller, Action::ManageTokens)?;
        Ok(page_of(self.directory.tokens(), paging, |token| token.id.0))
    }

    /// `DELETE /tokens/{id}`: ends a token, with its sessions and login links.
    pub async fn revoke_token(&self, caller: &Caller, id: TokenId) -> Result<Token> {
        self.authorise(caller, Action::ManageTokens)?;
        let holder = self.directory.by_id(id).ok_or_else(|| Error::not_found("token", id))?;
        self.uninterrupted(|service| async move {
            service.directory.remove_token(id).await?;
            Ok(holder.token().clone())
        })
        .await
    }
}

fn check(name: &str, role: Role, projects: &[String]) -> Result<(), String> {
    check_name(name).map_err(|problem| format!("a token's name {problem}"))?;
    for project in projects {
        check_name(project).map_err(|problem| format!("a project's name {problem}"))?;
    }
    match (role, projects.len()) {
        (Role::Member, 0) => Err("a member token needs at least one project".into()),
        (Role::Superuser | Role::Worker, 1..) => {
            Err(format!("a {role} token is not limited to projects; leave them out"))
        }
        (_, ..=MAX_PROJECTS) => Ok(()),
        _ => Err(format!("a token may name at most {MAX_PROJECTS} projects")),
    }
}
