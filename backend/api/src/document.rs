//! What the OpenAPI document says of all routes alike.

use serde_json::{Value, json};
use tally_model::spec::Demands;
use tally_protocol::api::{ErrorCode, ErrorReply};
use utoipa::OpenApi;

/// The finished document.
pub(crate) struct Document(pub(crate) Value);

/// The title, and the schemas that no handler names.
pub(crate) fn outline() -> utoipa::openapi::OpenApi {
    #[derive(OpenApi)]
    #[openapi(info(title = "Tally"), components(schemas(ErrorReply, Demands)))]
    struct Outline;
    Outline::openapi()
}

/// Adds the bearer scheme, and the error replies to every operation.
pub(crate) fn complete(routes: utoipa::openapi::OpenApi) -> Document {
    let mut document = json!(routes);
    document["security"] = json!([{ "bearer": [] }]);
    document["components"]["securitySchemes"] =
        json!({ "bearer": { "type": "http", "scheme": "bearer" } });

    let codes = ErrorCode::ALL.iter();
    let codes: Vec<_> = codes.map(|code| format!("{} `{code}`", code.http_status())).collect();
    document["components"]["responses"]["Error"] = json!({
        "description": format!("An error: {}.", codes.join(", ")),
        "content": { "application/json": { "schema": { "$ref": "#/components/schemas/ErrorReply" } } },
    });
    for operation in members(&mut document["paths"]).flat_map(members) {
        for class in ["4XX", "5XX"] {
            operation["responses"][class] = json!({ "$ref": "#/components/responses/Error" });
        }
    }
    Document(document)
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|object| object.values_mut())
}
