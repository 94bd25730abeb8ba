//! What the tests are made of.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::hash::{sha256, to_base32};
use tally_nix::narinfo::NarInfo;
use tally_nix::signing::SecretKey;
use tally_nix::testing::Store;
use tally_nix::upstream::Upstream;
use tokio::net::TcpListener;
use tokio::sync::watch;

pub(crate) fn path(name: &str) -> StorePath {
    let hash = to_base32(&sha256(name.as_bytes()).0[..20]);
    StorePath::from_base_name(&format!("{hash}-{name}")).unwrap()
}

/// A path with this NAR that nobody vouches for.
pub(crate) fn info(name: &str, nar: &[u8]) -> PathInfo {
    PathInfo {
        path: path(name),
        nar_hash: sha256(nar),
        nar_bytes: nar.len() as u64,
        references: Vec::new(),
        deriver: None,
        ca: None,
        signatures: Vec::new(),
    }
}

pub(crate) fn narinfo(info: PathInfo) -> NarInfo {
    let (url, compression) = ("nar/a.nar".into(), "none".into());
    NarInfo { info, url, compression, file_hash: None, file_bytes: None }
}

/// The input with a few bytes changed, added, repeated or cut out.
pub(crate) fn mangle(input: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..16));
        let likely = random.choice(*b"\0\x01\xff\n\"\\,:()[]{} 9").unwrap();
        match random.u8(..6) {
            0 => bytes.truncate(start),
            1 => _ = bytes.drain(start..end),
            2 => _ = bytes.splice(start..start, bytes[start..end].to_vec()),
            3 => bytes.insert(start, likely),
            4 => bytes[start..end].iter_mut().take(1).for_each(|byte| *byte = likely),
            _ => bytes[start..end].iter_mut().take(1).for_each(|byte| *byte = random.u8(..)),
        }
    }
    bytes
}

#[track_caller]
pub(crate) fn assert_says(message: impl ToString, expected: &[&str]) {
    let message = message.to_string();
    for words in expected {
        assert!(message.contains(words), "{message:?} does not say {words:?}");
    }
}

/// A path as Nix puts it in a binary cache.
pub(crate) struct Exported {
    pub(crate) text: String,
    pub(crate) info: PathInfo,
    pub(crate) nar: Vec<u8>,
}

/// Has Nix copy paths to a binary cache in the store's directory, with these further parameters.
pub(crate) async fn export(store: &Store, paths: &[StorePath], parameters: &str) -> Vec<Exported> {
    let cache = store.dir().join("cache");
    let url = format!("file://{}?compression=none{parameters}", cache.display());
    let mut arguments = vec!["copy", "--to", &url];
    arguments.extend(paths.iter().map(StorePath::as_str));
    store.run("nix", &arguments).await;
    let read = |path: &StorePath| {
        let text = fs::read_to_string(cache.join(format!("{}.narinfo", path.hash_part()))).unwrap();
        let NarInfo { info, url, .. } = NarInfo::parse(text.as_bytes()).unwrap();
        Exported { text, info, nar: fs::read(cache.join(url)).unwrap() }
    };
    paths.iter().map(read).collect()
}

/// A binary cache on loopback that has only narinfos.
#[derive(Clone)]
pub(crate) struct Server {
    url: String,
    pub(crate) key: SecretKey,
    narinfos: Arc<Mutex<HashMap<String, String>>>,
    pub(crate) state: watch::Sender<Served>,
}

#[derive(Default)]
pub(crate) struct Served {
    pub(crate) requests: usize,
    /// Requests up to this number wait until it is lowered.
    pub(crate) hangs_up_to: usize,
    /// Those up to this number fail.
    pub(crate) fails_up_to: usize,
}

impl Server {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self {
            url: format!("http://{}/cache?priority=40", listener.local_addr().unwrap()),
            key: SecretKey::generate("upstream-1").unwrap(),
            narinfos: Arc::default(),
            state: watch::Sender::default(),
        };
        let routes = Router::new().route("/cache/{name}", get(answer)).with_state(server.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        server
    }

    pub(crate) fn upstream(&self) -> Upstream {
        let public_keys = vec![self.key.public_key().clone()];
        Upstream { url: self.url.clone(), public_keys, ..Upstream::default() }
    }

    pub(crate) fn signed(&self, name: &str, nar_bytes: u64) -> PathInfo {
        let info = PathInfo { nar_bytes, ..info(name, b"") };
        PathInfo { signatures: vec![self.key.sign(&info)], ..info }
    }

    pub(crate) fn add(&self, name: &str, nar_bytes: u64) {
        self.serve(name, narinfo(self.signed(name, nar_bytes)).to_string());
    }

    /// Adds a path that refers to others, whose names spaces separate.
    pub(crate) fn add_referring(&self, name: &str, references: &str) {
        let references = references.split_whitespace().map(path).collect::<BTreeSet<_>>();
        let info = PathInfo { references: Vec::from_iter(references), ..self.signed(name, 100) };
        let info = PathInfo { signatures: vec![self.key.sign(&info)], ..info };
        self.serve(name, narinfo(info).to_string());
    }

    pub(crate) fn serve(&self, name: &str, text: String) {
        self.serve_at(&path(name), text);
    }

    pub(crate) fn serve_at(&self, path: &StorePath, text: String) {
        self.narinfos.lock().unwrap().insert(format!("{}.narinfo", path.hash_part()), text);
    }

    pub(crate) fn requests(&self) -> usize {
        self.state.borrow().requests
    }
}

async fn answer(State(server): State<Server>, Path(name): Path<String>) -> (StatusCode, String) {
    let mut number = 0;
    server.state.send_modify(|state| {
        state.requests += 1;
        number = state.requests;
    });
    server.state.subscribe().wait_for(|state| number > state.hangs_up_to).await.unwrap();
    match server.narinfos.lock().unwrap().get(&name) {
        _ if number <= server.state.borrow().fails_up_to => (StatusCode::BAD_GATEWAY, "".into()),
        Some(text) => (StatusCode::OK, text.clone()),
        None => (StatusCode::NOT_FOUND, "not here".into()),
    }
}
