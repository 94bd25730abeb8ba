//! A binary cache on loopback that real Nix has filled, and that can be slow, private or broken.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tally_model::nix::StorePath;
use tally_nix::signing::SecretKey;
use tally_nix::testing::Store;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use crate::farm::block_on;

/// An answer in place of the file that a request asks for.
type Behaviour = Box<dyn Fn(&Request) -> Option<Response> + Send>;

pub(super) struct Upstream {
    pub(super) url: String,
    pub(super) directory: PathBuf,
    pub(super) public_key: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

#[derive(Default)]
struct State {
    requests: Vec<String>,
    delay: Duration,
    behaviour: Option<Behaviour>,
}

impl Upstream {
    /// It has the closures of these paths of a store, and lies in that store's directory.
    pub(super) fn start(name: &str, origin: &Store, paths: &[StorePath]) -> Self {
        let (directory, secret) = (origin.dir().join(name), origin.dir().join("secret"));
        let key = SecretKey::generate(&format!("{name}-1")).unwrap();
        fs::write(&secret, key.reveal()).unwrap();
        let to = format!("file://{}?secret-key={}", directory.display(), secret.display());
        let mut arguments = vec!["copy", "--to", &to];
        arguments.extend(paths.iter().map(StorePath::as_str));
        block_on(origin.run("nix", &arguments));

        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let listener = listener.tap_io(|connection| connection.set_nodelay(true).unwrap());
        let state = Arc::<Mutex<State>>::default();
        let (shared, files) = (state.clone(), directory.clone());
        let handler = move |request| answer(shared, files, request);
        runtime.spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self { url, directory, public_key: key.public_key().to_string(), state, _runtime: runtime }
    }

    /// Its entry in the farm's configuration, to which more keys can be appended.
    pub(super) fn config(&self) -> String {
        format!("[[upstreams]]\nurl = '{}'\npublic_keys = ['{}']\n", self.url, self.public_key)
    }

    /// The lines of `nix.conf` for stock Nix to use these.
    pub(super) fn nix_settings(upstreams: &[&Self]) -> String {
        let all = |field: fn(&Self) -> &str| Vec::from_iter(upstreams.iter().map(|it| field(it)));
        let (urls, keys) = (all(|it| &it.url).join(" "), all(|it| &it.public_key).join(" "));
        format!("substituters = {urls}\ntrusted-public-keys = {keys}")
    }

    pub(super) fn behave(&self, behaviour: impl Fn(&Request) -> Option<Response> + Send + 'static) {
        self.state.lock().unwrap().behaviour = Some(Box::new(behaviour));
    }

    /// Answers with this status wherever the path of a request holds this text.
    pub(super) fn refuse(&self, text: &'static str, status: StatusCode) {
        self.behave(move |request| {
            request.uri().path().contains(text).then(|| status.into_response())
        });
    }

    pub(super) fn recover(&self) {
        self.behave(|_| None);
    }

    pub(super) fn delay(&self, delay: Duration) {
        self.state.lock().unwrap().delay = delay;
    }

    pub(super) fn set_priority(&self, priority: u32) {
        let info = format!("StoreDir: /nix/store\nPriority: {priority}\n");
        fs::write(self.directory.join("nix-cache-info"), info).unwrap();
    }

    /// The paths of the requests so far that hold this text, sorted.
    pub(super) fn requests(&self, text: &str) -> Vec<String> {
        let mut requests = self.state.lock().unwrap().requests.clone();
        requests.retain(|request| request.contains(text));
        requests.sort();
        requests
    }

    pub(super) fn narinfo_file(&self, path: &StorePath) -> PathBuf {
        self.directory.join(format!("{}.narinfo", path.hash_part()))
    }

    pub(super) fn nar_file(&self, path: &StorePath) -> PathBuf {
        let narinfo = fs::read_to_string(self.narinfo_file(path)).unwrap();
        self.directory.join(narinfo.lines().find_map(|line| line.strip_prefix("URL: ")).unwrap())
    }

    /// Leaves out a path, but not what refers to it, as hosted caches do.
    pub(super) fn leave_out(&self, path: &StorePath) {
        fs::remove_file(self.narinfo_file(path)).unwrap();
    }
}

async fn answer(state: Arc<Mutex<State>>, directory: PathBuf, request: Request) -> Response {
    let path = request.uri().path()[1..].to_owned();
    let (delay, special) = {
        let mut state = state.lock().unwrap();
        state.requests.push(path.clone());
        (state.delay, state.behaviour.as_ref().and_then(|behaviour| behaviour(&request)))
    };
    tokio::time::sleep(delay).await;
    let file = || fs::read(directory.join(path)).map_err(|_| StatusCode::NOT_FOUND).into_response();
    special.unwrap_or_else(file)
}
