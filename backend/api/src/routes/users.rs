//! Users, and the log of who did what.

use axum::Json;
use axum::extract::Request;
use tally_model::UserId;
use tally_protocol::api::{AuditEntry, AuditFilter, NewUser, Page, Paging, User, UserChange};
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::body::{self, MAX_OTHER_BYTES};
use crate::error::Reply;
use crate::extract::{Call, Path, Query};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(create_user, list_users))
        .routes(routes!(get_user, change_user, remove_user))
        .routes(routes!(list_audit_entries))
}

/// Adds a user, who logs in to the board with a password.
#[utoipa::path(post, path = "/users", tag = "users", request_body = NewUser,
    responses((status = OK, description = "The user.", body = User)))]
async fn create_user(
    Call(service, caller): Call<can::ManageUsers>,
    request: Request,
) -> Reply<User> {
    let asked = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.access.create_user(&caller, asked).await?))
}

/// Lists users, in the order of their ids.
#[utoipa::path(get, path = "/users", tag = "users", params(Paging),
    responses((status = OK, description = "One page.", body = Page<User>)))]
async fn list_users(
    Call(service, caller): Call<can::ManageUsers>,
    Query(paging): Query<Paging>,
) -> Reply<Page<User>> {
    Ok(Json(service.access.users(&caller, paging)?))
}

/// Gets a user.
#[utoipa::path(get, path = "/users/{id}", tag = "users", params(("id" = UserId, Path)),
    responses((status = OK, description = "The user.", body = User)))]
async fn get_user(
    Call(service, caller): Call<can::ManageUsers>,
    Path(id): Path<UserId>,
) -> Reply<User> {
    Ok(Json(service.access.user(&caller, id)?))
}

/// Sets a user's role, projects or password. A new password ends their sessions.
#[utoipa::path(patch, path = "/users/{id}", tag = "users", params(("id" = UserId, Path)),
    request_body = UserChange,
    responses((status = OK, description = "The user as they are now.", body = User)))]
async fn change_user(
    Call(service, caller): Call<can::ManageUsers>,
    Path(id): Path<UserId>,
    request: Request,
) -> Reply<User> {
    let asked = body::json(&caller, request, MAX_OTHER_BYTES).await?;
    Ok(Json(service.access.change_user(&caller, id, asked).await?))
}

/// Removes a user, with their sessions.
#[utoipa::path(delete, path = "/users/{id}", tag = "users", params(("id" = UserId, Path)),
    responses((status = OK, description = "The user that they were.", body = User)))]
async fn remove_user(
    Call(service, caller): Call<can::ManageUsers>,
    Path(id): Path<UserId>,
) -> Reply<User> {
    Ok(Json(service.access.remove_user(&caller, id).await?))
}

/// Lists who did what, newest first.
#[utoipa::path(get, path = "/audit", tag = "users", params(AuditFilter, Paging),
    responses((status = OK, description = "One page.", body = Page<AuditEntry>)))]
async fn list_audit_entries(
    Call(service, caller): Call<can::ReadAudit>,
    Query(filter): Query<AuditFilter>,
    Query(paging): Query<Paging>,
) -> Reply<Page<AuditEntry>> {
    Ok(Json(service.access.audit_log(&caller, &filter, paging).await?))
}
