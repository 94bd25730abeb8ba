//! The API over loopback HTTP, in front of the real service.

mod access;
mod blobs;

mod document;
mod errors;
mod history;
mod leaks;
mod metrics;
mod work;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tally_api::testing::Farm;
use tally_protocol::api::{ErrorCode, ErrorReply};

/// Starts a request, such as `GET /healthz`, that has no credential yet.
fn request(farm: &Farm, line: &str) -> RequestBuilder {
    let (method, path) = line.split_once(' ').unwrap();
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    http.request(method.parse::<Method>().unwrap(), format!("{}{path}", farm.url))
}

fn as_admin(farm: &Farm, line: &str) -> RequestBuilder {
    request(farm, line).bearer_auth(&farm.admin_token)
}

/// The status, code and message of a reply that must have the one error shape.
async fn refusal(response: Response) -> (u16, ErrorCode, String) {
    let status = response.status().as_u16();
    assert_eq!(response.headers()["content-type"], "application/json", "status {status}");
    let ErrorReply { error } = response.json().await.unwrap();
    (status, error.code, error.message)
}

fn one_job() -> Value {
    json!({ "jobs": [{ "name": "only", "command": "true" }] })
}

async fn document(farm: &Farm) -> Value {
    farm.admin.get("/openapi.json", &()).await.unwrap()
}

/// Each operation in a document, after its method and path.
fn operations(document: &Value) -> Vec<(String, &Value)> {
    let mut operations = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            operations.push((format!("{} {path}", method.to_uppercase()), operation));
        }
    }
    operations
}
