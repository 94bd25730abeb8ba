//! A web server on loopback, which stands for an upstream cache or a webhook's receiver.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{StatusCode, Uri};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

pub(super) struct Server {
    pub(super) url: String,
    bodies: Arc<Mutex<Vec<String>>>,
    _runtime: Runtime,
}

impl Server {
    /// Answers each request as `answer` says of its path and of how many came before, or never.
    pub(super) fn start(
        answer: impl Fn(&str, usize) -> Option<(StatusCode, Vec<u8>)> + Clone + Send + Sync + 'static,
    ) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let bodies = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&bodies);
        let handler = move |uri: Uri, body: String| async move {
            let earlier = heard.lock().unwrap().len();
            heard.lock().unwrap().push(body);
            match answer(uri.path(), earlier) {
                Some(reply) => reply,
                None => std::future::pending().await,
            }
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self { url, bodies, _runtime: runtime }
    }

    pub(super) fn of_files(directory: PathBuf) -> Self {
        Self::start(move |path, _| match std::fs::read(directory.join(&path[1..])) {
            Ok(content) => Some((StatusCode::OK, content)),
            Err(_) => Some((StatusCode::NOT_FOUND, Vec::new())),
        })
    }

    /// The body of each request so far.
    pub(super) fn requests(&self) -> Vec<String> {
        self.bodies.lock().unwrap().clone()
    }
}
