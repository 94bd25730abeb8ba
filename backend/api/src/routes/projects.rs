//! Projects.

use axum::Json;
use tally_protocol::api::Project;
use tally_service::{Service, can};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Reply;
use crate::extract::{Call, Path};

pub(super) fn router() -> OpenApiRouter<Service> {
    OpenApiRouter::default()
        .routes(routes!(list_projects))
        .routes(routes!(create_project, delete_project))
}

/// Lists the projects that the caller sees.
#[utoipa::path(get, path = "/projects", tag = "farm",
    responses((status = OK, description = "All of them, by name.", body = Vec<Project>)))]
async fn list_projects(Call(service, caller): Call<can::Read>) -> Reply<Vec<Project>> {
    Ok(Json(service.access.projects(&caller)))
}

/// Creates a project, unless it is there.
#[utoipa::path(put, path = "/projects/{name}", tag = "farm", params(("name" = String, Path)),
    responses((status = OK, description = "It is there.", body = Project)))]
async fn create_project(
    Call(service, caller): Call<can::ManageUsers>,
    Path(name): Path<String>,
) -> Reply<Project> {
    Ok(Json(service.access.create_project(&caller, &name).await?))
}

/// Deletes a project that nothing uses.
#[utoipa::path(delete, path = "/projects/{name}", tag = "farm", params(("name" = String, Path)),
    responses((status = OK, description = "It is gone.", body = Project)))]
async fn delete_project(
    Call(service, caller): Call<can::ManageUsers>,
    Path(name): Path<String>,
) -> Reply<Project> {
    Ok(Json(service.access.delete_project(&caller, &name).await?))
}
