//! A stand-in for the service's routes, which keeps its cache in memory and can misbehave.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::json;
use tally_client::Client;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::bundle::{Reader, Writer};
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{Closure, Paths};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// Every request is refused before its body is read.
    Unavailable,
    /// Uploads alone are.
    NoUploads,
    /// Downloads stop halfway.
    Truncated,
    /// Downloads have a wrong byte.
    Corrupt,
}

#[derive(Default)]
struct Cache {
    /// In the order of arrival, and so each after its references.
    paths: Vec<(PathInfo, Vec<u8>)>,
    requests: Vec<String>,
    fault: Option<Fault>,
}

impl Cache {
    fn get(&self, path: &StorePath) -> Option<&(PathInfo, Vec<u8>)> {
        self.paths.iter().find(|(info, _)| info.path == *path)
    }
}

type Shared = Arc<Mutex<Cache>>;

pub(crate) struct Farm {
    pub(crate) client: Client,
    cache: Shared,
}

impl Farm {
    pub(crate) async fn start() -> Self {
        let cache = Shared::default();
        let routes = Router::new()
            .route("/api/v1/nix/missing", post(missing))
            .route("/api/v1/nix/closure", post(closure))
            .route("/api/v1/nix/export", post(export))
            .route("/api/v1/nix/paths", post(upload))
            .layer(DefaultBodyLimit::max(64 << 20))
            .layer(from_fn_with_state(cache.clone(), record))
            .with_state(cache.clone());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { client: Client::new(&url, "token").unwrap(), cache }
    }

    pub(crate) fn set_fault(&self, fault: Option<Fault>) {
        self.cache.lock().unwrap().fault = fault;
    }

    /// The last part of each request's address, since the previous call.
    pub(crate) fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.cache.lock().unwrap().requests)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.cache.lock().unwrap().paths.iter().map(|(info, _)| info.path.name().into()).collect()
    }
}

fn refusal(status: StatusCode, code: ErrorCode, message: &str) -> Response {
    (status, Json(json!({ "error": { "code": code, "message": message } }))).into_response()
}

async fn record(State(cache): State<Shared>, request: Request, next: Next) -> Response {
    let route = request.uri().to_string().replace("/api/v1/nix/", "");
    cache.lock().unwrap().requests.push(route.clone());
    let fault = cache.lock().unwrap().fault;
    if fault == Some(Fault::Unavailable) || (fault == Some(Fault::NoUploads) && route == "paths") {
        return refusal(StatusCode::SERVICE_UNAVAILABLE, ErrorCode::Unavailable, "not now");
    }
    next.run(request).await
}

async fn missing(State(cache): State<Shared>, Json(mut asked): Json<Paths>) -> Json<Paths> {
    asked.paths.retain(|path| cache.lock().unwrap().get(path).is_none());
    Json(asked)
}

async fn closure(State(cache): State<Shared>, Json(asked): Json<Paths>) -> Json<Closure> {
    let cache = cache.lock().unwrap();
    let (mut wanted, missing): (Vec<_>, _) =
        asked.paths.into_iter().partition(|path| cache.get(path).is_some());
    let mut paths = Vec::new();
    for (info, _) in cache.paths.iter().rev() {
        if wanted.contains(&info.path) {
            wanted.extend_from_slice(&info.references);
            paths.insert(0, info.clone());
        }
    }
    Json(Closure { paths, missing, ..Closure::default() })
}

async fn export(State(cache): State<Shared>, Json(asked): Json<Paths>) -> Body {
    let fault = cache.lock().unwrap().fault;
    let mut writer = Writer::new(Vec::new());
    for path in &asked.paths {
        let (info, mut nar) = cache.lock().unwrap().get(path).unwrap().clone();
        if fault == Some(Fault::Corrupt) {
            nar[info.nar_bytes as usize / 2] ^= 1;
        }
        writer.add_nar(&info, &nar[..]).await.unwrap();
    }
    let mut bundle = writer.finish().await.unwrap();
    if fault == Some(Fault::Truncated) {
        bundle.truncate(bundle.len() / 2);
    }
    bundle.into()
}

async fn upload(State(cache): State<Shared>, bundle: Bytes) -> Response {
    let (mut reader, mut paths) = (Reader::new(&bundle[..]), Vec::new());
    while let Some(record) = reader.next().await.unwrap() {
        let (info, mut nar) = (record.info().clone(), Vec::new());
        record.copy_nar(&mut nar).await.unwrap();
        let mut cache = cache.lock().unwrap();
        if info.references.iter().any(|path| *path != info.path && cache.get(path).is_none()) {
            return refusal(StatusCode::BAD_REQUEST, ErrorCode::Invalid, "a reference is missing");
        }
        paths.push(info.path.clone());
        cache.paths.push((info, nar));
    }
    Json(Paths { paths }).into_response()
}
