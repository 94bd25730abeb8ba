//! The mock's binary cache, which takes a path on the service's terms, and an upstream beside it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use tally_model::nix::{PathInfo, StorePath};
use tally_model::{AttemptId, RunId};
use tally_nix::bundle;
use tally_protocol::api::{ErrorCode, Submitted};
use tally_protocol::nix::{Closure, MoreTargets, Paths, TargetSpec, Uploader, UpstreamNar};

use crate::mock::{Service, Shared, refuse};

#[derive(Default)]
pub(crate) struct Cache {
    /// Each after all that it refers to, with its NAR.
    pub(crate) held: Vec<(PathInfo, Vec<u8>)>,
    /// The outputs that each attempt may upload.
    pub(crate) awaited: BTreeSet<(AttemptId, StorePath)>,
    /// Every path that was downloaded, as often as it was.
    pub(crate) exported: Vec<StorePath>,
    /// What assignments say of it.
    pub(crate) epoch: u64,
    /// What evaluations have found.
    pub(crate) targets: Vec<TargetSpec>,
    /// The paths that are at the upstream, each after all that it refers to.
    pub(crate) offers: Vec<(PathInfo, UpstreamNar)>,
    /// What is served at `/upstream`.
    pub(crate) upstream_dir: PathBuf,
}

impl Cache {
    pub(crate) fn find(&self, path: &StorePath) -> Option<&(PathInfo, Vec<u8>)> {
        self.held.iter().find(|held| held.0.path == *path)
    }

    fn takes(&self, info: &PathInfo, attempt: Option<AttemptId>) -> bool {
        let is_own = attempt.is_some_and(|id| self.awaited.contains(&(id, info.path.clone())));
        (is_own || info.ca.is_some() || !info.signatures.is_empty())
            && info.references.iter().all(|path| *path == info.path || self.find(path).is_some())
    }
}

pub(crate) fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/api/v1/nix/missing", post(lacking))
        .route("/api/v1/nix/closure", post(closure))
        .route("/api/v1/nix/export", post(send))
        .route("/api/v1/nix/paths", post(receive))
        .route("/api/v1/attempts/{id}/targets", post(add_targets))
        .route("/api/v1/attempts/{id}/source-access", get(async || "{}"))
        .route("/upstream/{*name}", get(upstream_file))
}

async fn lacking(State(shared): Service, Json(Paths { paths }): Json<Paths>) -> Json<Paths> {
    let cache = &shared.farm().cache;
    Json(Paths { paths: paths.into_iter().filter(|path| cache.find(path).is_none()).collect() })
}

async fn closure(State(shared): Service, Json(Paths { paths }): Json<Paths>) -> Json<Closure> {
    let (cache, mut unfound) = (&shared.farm().cache, BTreeSet::from_iter(paths));
    let mut closure = Closure::default();
    let upstream =
        cache.offers.iter().map(|(info, nar)| (info.path.clone(), nar.clone())).collect();
    let offered = cache.offers.iter().map(|offer| &offer.0);
    for info in cache.held.iter().map(|held| &held.0).chain(offered).rev() {
        if unfound.remove(&info.path) {
            unfound.extend(info.references.iter().filter(|path| **path != info.path).cloned());
            closure.paths.push(info.clone());
        }
    }
    closure.paths.reverse();
    Json(Closure { missing: Vec::from_iter(unfound), upstream, ..closure })
}

async fn send(State(shared): Service, Json(Paths { paths }): Json<Paths>) -> Response {
    let mut bundle = bundle::Writer::new(Vec::new());
    for path in paths {
        if shared.farm().cache.offers.iter().any(|offer| offer.0.path == path) {
            return refuse(ErrorCode::Upstream);
        }
        let Some((info, nar)) = shared.farm().cache.find(&path).cloned() else {
            return refuse(ErrorCode::NotFound);
        };
        shared.farm().cache.exported.push(path);
        bundle.add_nar(&info, nar.as_slice()).await.unwrap();
    }
    bundle.finish().await.unwrap().into_response()
}

async fn receive(State(shared): Service, Query(from): Query<Uploader>, body: Bytes) -> Response {
    let (mut bundle, mut taken) = (bundle::Reader::new(body.as_ref()), Paths::default());
    while let Some(record) = bundle.next().await.unwrap() {
        let mut held = (record.info().clone(), Vec::new());
        record.copy_nar(&mut held.1).await.unwrap();
        let cache = &mut shared.farm().cache;
        if !cache.takes(&held.0, from.ledger.as_ref().and(from.attempt)) {
            return refuse(ErrorCode::Forbidden);
        }
        taken.paths.push(held.0.path.clone());
        if cache.find(&held.0.path).is_none() {
            cache.held.push(held);
        }
    }
    Json(taken).into_response()
}

async fn add_targets(State(shared): Service, Json(more): Json<MoreTargets>) -> Json<Submitted> {
    shared.farm().cache.targets.extend(more.targets);
    Json(Submitted { run: RunId(7), warnings: Vec::new() })
}

async fn upstream_file(State(shared): Service, Path(name): Path<String>) -> Response {
    let content = std::fs::read(shared.farm().cache.upstream_dir.join(name));
    content.map_err(|_| StatusCode::NOT_FOUND).into_response()
}
