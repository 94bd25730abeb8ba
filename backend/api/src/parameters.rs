//! Refuses a query parameter that a route does not have. Ignoring a filter would give a wrong answer.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{MatchedPath, Query, Request};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use tally_model::text::unknown_parameter;
use utoipa::openapi::path::ParameterIn;
use utoipa::openapi::{OpenApi, RefOr};

use crate::error::ApiError;

/// The parameters of each route, as its description has them.
pub(crate) struct Parameters(HashMap<String, Vec<(Method, Vec<String>)>>);

impl Parameters {
    pub(crate) fn of(description: &OpenApi) -> Arc<Self> {
        let routes = description.paths.paths.iter().map(|(path, item)| {
            let operations = [
                (Method::GET, &item.get),
                (Method::POST, &item.post),
                (Method::PUT, &item.put),
                (Method::PATCH, &item.patch),
                (Method::DELETE, &item.delete),
            ];
            let names = operations.into_iter().filter_map(|(method, operation)| {
                let all = operation.as_ref()?.parameters.iter().flatten();
                let in_query = all.filter_map(|parameter| match parameter {
                    RefOr::T(it) if it.parameter_in == ParameterIn::Query => Some(it.name.clone()),
                    _ => None,
                });
                Some((method, in_query.collect()))
            });
            (path.clone(), names.collect())
        });
        Arc::new(Self(routes.collect()))
    }
}

pub(crate) async fn refuse_unknown(
    Extension(parameters): Extension<Arc<Parameters>>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let Query(given): Query<Vec<(String, String)>> =
        Query::try_from_uri(request.uri()).unwrap_or_default();
    let mut operations = parameters.0.get(path.as_str()).into_iter().flatten();
    if let Some((_, known)) = operations.find(|(method, _)| method == request.method())
        && let Some((name, _)) = given.iter().find(|(name, _)| !known.contains(name))
    {
        return Err(ApiError::invalid(unknown_parameter(name, known)));
    }
    Ok(next.run(request).await)
}
