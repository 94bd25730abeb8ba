use std::collections::BTreeSet;

use serde_json::{Value, json};
use tally_api::testing::Farm;
use tally_protocol::api::{LOG_ATTEMPT_HEADER, LOG_COMPLETE_HEADER, LOG_OFFSET_HEADER};

use crate::access::HOOK_ROUTE;
use crate::{document, operations};

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(members) => {
            members.values().flat_map(references).chain(value["$ref"].as_str()).collect()
        }
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn every_reference_resolves() {
    let document = document(&Farm::start().await).await;
    let references = references(&document);
    assert!(references.contains(&"#/components/schemas/JobSpec"));
    for reference in references {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference}");
    }
}

#[tokio::test]
async fn types_of_one_name_have_a_schema_each() {
    let document = document(&Farm::start().await).await;
    let schemas = &document["components"]["schemas"];
    assert!(
        schemas["Demand"]["enum"].is_array() && schemas["QueueDemand"]["properties"].is_object()
    );
    assert!(schemas["FlakeSource"]["properties"]["locked"].is_object());
    assert_ne!(schemas["Source"], schemas["FlakeSource"]);
}

#[tokio::test]
async fn every_operation_has_a_name_a_summary_its_errors_and_its_credential() {
    let document = document(&Farm::start().await).await;
    assert_eq!(document["security"], json!([{ "bearer": [] }]));
    assert_eq!(document["components"]["securitySchemes"]["bearer"]["scheme"], "bearer");
    let mut names = BTreeSet::new();
    for (route, operation) in operations(&document) {
        assert!(names.insert(operation["operationId"].as_str().unwrap()), "{route}");
        assert!(operation["summary"].is_string(), "{route}");
        assert_eq!(operation["responses"]["4XX"]["$ref"], "#/components/responses/Error");
        let own_security =
            if ["GET /healthz", HOOK_ROUTE].contains(&&*route) { json!([{}]) } else { Value::Null };
        assert_eq!(operation["security"], own_security, "{route}");
    }
}

#[tokio::test]
async fn the_headers_of_a_log_are_documented_as_they_are_sent() {
    let document = document(&Farm::start().await).await;
    let reply = &document["paths"]["/api/v1/jobs/{id}/log"]["get"]["responses"]["200"];
    for header in [LOG_ATTEMPT_HEADER, LOG_OFFSET_HEADER, LOG_COMPLETE_HEADER] {
        assert!(reply["headers"][header].is_object(), "{header}");
    }
}

#[tokio::test]
async fn the_client_has_one_method_for_each_route() {
    let document = document(&Farm::start().await).await;
    let documented = BTreeSet::from_iter(operations(&document).into_iter().map(|(route, _)| route));
    let called = BTreeSet::from_iter(tally_client::ROUTES.iter().map(ToString::to_string));
    let unmatched =
        Vec::from_iter(documented.symmetric_difference(&called).filter(|it| *it != HOOK_ROUTE));
    assert!(unmatched.is_empty(), "the client's routes.rs and the API differ in {unmatched:?}");
    assert_eq!(called.len(), tally_client::ROUTES.len());
}
