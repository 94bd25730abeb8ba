//! Credentials.

use axum::extract::{Request, State};
use axum::{Extension, Json};
use tally_model::TokenId;
use tally_protocol::api::{IssuedToken, LoginLink, NewToken, Page, Paging, Token};
use tally_service::{Caller, Service, can};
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
async fn create_token(
    Call(service, caller): Call<can::ManageTokens>,
    request: Request,
) -> Reply<IssuedToken> {
    let asked = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.access.create_token(&caller, asked).await?))
}

/// Lists tokens, in the order of their ids.
#[utoipa::path(get, path = "/tokens", tag = "tokens", params(Paging),
    responses((status = OK, description = "One page.", body = Page<Token>)))]
async fn list_tokens(
    Call(service, caller): Call<can::ManageTokens>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Token>> {
    Ok(Json(service.access.tokens(&caller, paging)?))
}

/// Revokes a token, with its sessions and login links.
#[utoipa::path(delete, path = "/tokens/{id}", tag = "tokens", params(("id" = TokenId, Path)),
    responses((status = OK, description = "The token that it was.", body = Token)))]
async fn revoke_token(
    Call(service, caller): Call<can::ManageTokens>,
    Path(id): Path<TokenId>,
) -> Reply<Token> {
    Ok(Json(service.access.revoke_token(&caller, id).await?))
}

/// Gets the caller's own token.
#[utoipa::path(get, path = "/me", tag = "tokens",
    responses((status = OK, description = "The token.", body = Token)))]
async fn get_own_token(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
) -> Reply<Token> {
    Ok(Json(service.access.me(&caller)?))
}

/// Makes a link that logs a browser in to the board as the caller, once, within 24 hours.
#[utoipa::path(post, path = "/login-links", tag = "tokens",
    responses((status = OK, description = "The link.", body = LoginLink)))]
async fn create_login_link(Call(service, caller): Call<can::Read>) -> Reply<LoginLink> {
    Ok(Json(service.access.login_link(&caller).await?))
}
