//! Whatever is wrong with a request, the reply has one shape and says what.

use std::io;

use futures_util::{StreamExt, stream};
use reqwest::Body;
use serde_json::Value;
use tally_api::testing::Farm;
use tally_protocol::api::{ErrorCode, Page, Role};

use crate::{as_admin, refusal, request};

/// A body that starts and never ends, so that a reply proves that it was not waited for.
fn unending() -> Body {
    Body::wrap_stream(stream::iter([io::Result::Ok("{")]).chain(stream::pending()))
}

#[tokio::test]
async fn mistakes_are_named() {
    let farm = Farm::start().await;
    let cycle = r#"{"jobs": [{"name": "a", "command": "true", "needs": ["a"]}]}"#;
    let cases = [
        ("GET /api", "", 404, "no route /api;"),
        ("GET /api/v1/", "", 404, "no route /api/v1/;"),
        ("POST /api/v2/runs", "", 404, "no route /api/v2/runs"),
        ("GET /api/v1/runs/1/nothing", "", 404, "openapi.json"),
        ("PATCH /api/v1/runs", "", 405, "/api/v1/runs does not take PATCH"),
        ("POST /healthz", "", 405, "does not take POST"),
        ("GET /api/v1/jobs/7", "", 404, "no job 7"),
        ("GET /api/v1/jobs/seven", "", 400, "\"seven\" is not an id"),
        ("GET /api/v1/runs/99999999999999999999", "", 400, "is not an id"),
        ("GET /api/v1/runs/%FF", "", 400, "UTF-8"),
        ("GET /api/v1/blobs/abc", "", 400, "64 hexadecimal digits"),
        ("GET /api/v1/runs?limit=-1", "", 400, "wrong at limit: "),
        ("GET /api/v1/jobs?state=done", "", 400, "`succeeded`"),
        ("POST /api/v1/tokens", "", 400, "JSON is wrong: EOF"),
        ("POST /api/v1/tokens", r#"{"role": "viewer"} x"#, 400, "trailing characters"),
        ("POST /api/v1/tokens", r#"{"role": "viewer", "projects": [1]}"#, 400, "`projects[0]`"),
        ("POST /api/v1/tokens", r#"{"rol": "viewer"}"#, 400, "did you mean `role`?"),
        ("POST /api/v1/runs", "jobs = []", 400, "line 1"),
        ("POST /api/v1/runs", cycle, 400, "job \"a\", field \"needs\""),
    ];
    for (line, body, expected, phrase) in cases {
        let (status, _, message) =
            refusal(as_admin(&farm, line).body(body).send().await.unwrap()).await;
        assert!(status == expected && message.contains(phrase), "{line}: {status} {message}");
    }
    assert!(farm.admin.get::<Page<Value>>("/runs", &()).await.unwrap().items.is_empty());
}

#[tokio::test]
async fn a_wrong_method_is_told_the_right_ones() {
    let farm = Farm::start().await;
    let response = as_admin(&farm, "GET /api/v1/jobs/1/priority").send().await.unwrap();
    assert_eq!(response.headers()["allow"], "PUT,DELETE");
}

#[tokio::test]
async fn a_caller_is_refused_before_its_body_is_read() {
    let farm = Farm::start().await;
    let viewer = farm.token(Role::Viewer).await.secret;
    let blob = format!("PUT /api/v1/blobs/{}", "0".repeat(64));
    for line in ["POST /api/v1/runs", "POST /api/v1/poll", "POST /api/v1/tokens", &blob] {
        for (token, status) in [("wrong", 401), (&viewer, 403)] {
            let response = request(&farm, line).bearer_auth(token).body(unending()).send().await;
            assert_eq!(refusal(response.unwrap()).await.0, status, "{line}");
        }
    }
}

#[tokio::test]
async fn a_body_past_its_limit_is_refused_whether_or_not_it_says_so() {
    let farm = Farm::start().await;
    let declared = as_admin(&farm, "POST /api/v1/runs").header("content-length", (256 << 20) + 1);
    let pieces = stream::repeat_with(|| io::Result::Ok(vec![b' '; 1 << 16])).take(200);
    let chunked = as_admin(&farm, "POST /api/v1/tokens").body(Body::wrap_stream(pieces));
    for (request, limit) in [(declared.body(unending()), "256 MiB"), (chunked, "1 MiB")] {
        let (status, code, message) = refusal(request.send().await.unwrap()).await;
        assert_eq!((status, code), (413, ErrorCode::TooLarge));
        assert!(message.contains(limit), "{message}");
    }
}

#[tokio::test]
async fn a_run_may_be_far_larger_than_other_bodies() {
    let farm = Farm::start().await;
    let padded = format!("{}{}", " ".repeat(5 << 20), crate::one_job());
    let response = as_admin(&farm, "POST /api/v1/runs").body(padded).send().await.unwrap();
    assert_eq!(response.status(), 201);
}

#[tokio::test]
async fn health_fails_once_the_service_stops() {
    let farm = Farm::start().await;
    farm.service.shutdown().await;
    let (status, code, _) = refusal(request(&farm, "GET /healthz").send().await.unwrap()).await;
    assert_eq!((status, code), (503, ErrorCode::Unavailable));
}

#[tokio::test]
async fn a_token_that_is_revoked_while_its_body_comes_is_refused() {
    let farm = Farm::start().await;
    let (issued, access) = (farm.token(Role::Superuser).await, farm.service.access.clone());
    let admin = access.authorise(&access.authenticate(&farm.admin_token).unwrap()).unwrap();
    let rest = async move {
        // Time for the service to accept the headers.
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        access.revoke_token(&admin, issued.token.id).await.unwrap();
        io::Result::Ok(r#""role": "superuser"}"#)
    };
    let body = Body::wrap_stream(stream::iter([Ok("{")]).chain(stream::once(rest)));
    let sent = request(&farm, "POST /api/v1/tokens").bearer_auth(&issued.secret).body(body).send();
    assert_eq!(refusal(sent.await.unwrap()).await.1, ErrorCode::Unauthenticated);
}
