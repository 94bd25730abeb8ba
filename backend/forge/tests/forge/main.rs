//! GitHub and GitLab, played by a server on loopback with the answers that their documentation gives.

mod github;
mod gitlab;

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName};
use axum::response::Response;
use serde_json::Value;
use tally_forge::{Forge, Kind, Login, State, Status};
use tally_model::nix::GitRef;

const SECRET: &str = "It's a Secret to Everybody";

#[derive(Clone, Debug)]
struct Call {
    /// Such as `GET /api/v3/repos/a/b?page=1`.
    line: String,
    headers: HeaderMap,
    body: Value,
}

struct StandIn {
    forge: Forge,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl StandIn {
    async fn start(
        kind: Kind,
        login: Login,
        answer: impl Fn(&Call) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        let calls = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&calls);
        let handler = move |request: Request| async move {
            let (parts, body) = request.into_parts();
            let body: Bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let (line, body) =
                (format!("{} {}", parts.method, parts.uri), serde_json::from_slice(&body));
            let call = Call { line, headers: parts.headers, body: body.unwrap_or_default() };
            heard.lock().unwrap().push(call.clone());
            answer(&call)
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { forge: Forge::new(kind, &url, login, Some(SECRET.into())).unwrap(), calls }
    }

    fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

fn token() -> Login {
    Login::Token("token".into())
}

fn reply(status: u16, headers: &[(&str, &str)], body: Value) -> Response {
    let reply = headers.iter().fold(Response::builder().status(status), |reply, (name, value)| {
        reply.header(*name, *value)
    });
    reply.body(body.to_string().into()).unwrap()
}

fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    pairs
        .iter()
        .map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()))
        .collect()
}

fn status(state: State, description: &str) -> Status {
    Status {
        name: "tally/web/ci".into(),
        state,
        description: description.into(),
        link: Some("https://ci.example.org/runs/1".into()),
    }
}

fn named(name: &str) -> GitRef {
    name.parse().unwrap()
}

/// Each head as `REF COMMIT`, and a mark if it is from a fork.
fn described(heads: Vec<tally_forge::Head>) -> Vec<String> {
    let mark = |head: &tally_forge::Head| {
        if head.pull.as_ref().is_some_and(|it| it.from_fork) { " fork" } else { "" }
    };
    heads.iter().map(|head| format!("{} {}{}", head.name, head.commit, mark(head))).collect()
}
