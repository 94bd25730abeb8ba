//! Credentials.

use axum::Json;
use axum::extract::Request;
use tally_model::TokenId;
use tally_protocol::api::{IssuedToken, LoginLink, NewToken, Page, Paging, Token};
use tally_service::{Action, Service};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::Reply;
use crate::extract::{Call, Path, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(create_token, list_tokens))
        .routes(routes!(revoke_token))
        .routes(routes!(get_own_token))
        .routes(routes!(create_login_link))
}

/// Issues a token.
#[utoipa::path(post, path = "/tokens", tag = "tokens", request_body = NewToken,
    responses((status = OK, description = "The token, with its secret.", body = IssuedToken)))]
async fn create_token(Call(service, caller): Call, request: Request) -> Reply<IssuedToken> {
    service.authorise(&caller, Action::ManageTokens)?;
    Ok(Json(service.create_token(&caller, body::json(request, MAX_OTHER_BYTES).await?).await?))
}

/// Lists tokens, in the order of their ids.
#[utoipa::path(get, path = "/tokens", tag = "tokens", params(Paging),
    responses((status = OK, description = "One page.", body = Page<Token>)))]
async fn list_tokens(
    Call(service, caller): Call,
    Query(paging): Query<Paging>,
) -> Reply<Page<Token>> {
    Ok(Json(service.tokens(&caller, paging)?))
}

/// Revokes a token, with its sessions and login links.
#[utoipa::path(delete, path = "/tokens/{id}", tag = "tokens", params(("id" = TokenId, Path)),
    responses((status = OK, description = "The token that it was.", body = Token)))]
async fn revoke_token(Call(service, caller): Call, Path(id): Path<TokenId>) -> Reply<Token> {
    Ok(Json(service.revoke_token(&caller, id).await?))
}

/// Gets the caller's own token.
#[utoipa::path(get, path = "/me", tag = "tokens",
    responses((status = OK, description = "The token.", body = Token)))]
async fn get_own_token(Call(service, caller): Call) -> Reply<Token> {
    Ok(Json(service.me(&caller)?))
}

/// Makes a link that logs a browser in to the board as the caller, once, within 24 hours.
#[utoipa::path(post, path = "/login-links", tag = "tokens",
    responses((status = OK, description = "The link.", body = LoginLink)))]
async fn create_login_link(Call(service, caller): Call) -> Reply<LoginLink> {
    Ok(Json(service.login_link(&caller).await?))
}
