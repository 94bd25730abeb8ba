//! A real service behind a loopback port, and a worker that a test plays by hand.

pub mod marked;
pub mod nix;

use std::fs;
use std::net::SocketAddr;

use axum::Router;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tally_client::Client;
use tally_model::{AttemptId, RunId, Stage};
use tally_protocol::api::{IssuedToken, LogAppend, LogLength, Role, User};
use tally_protocol::poll::{Assignment, AttemptReport, AttemptResult, Poll, PollReply};
use tally_service::{Config, Service, TaskConfig};
use tempfile::TempDir;
use tokio::net::TcpListener;

/// The password of every [`Farm::user`].
pub const PASSWORD: &str = "correct horse battery";

/// A service with a new data directory. It is served until the test's runtime ends.
pub struct Farm {
    pub service: Service,
    pub url: String,
    /// A superuser's token.
    pub admin_token: String,
    /// A superuser's client.
    pub admin: Client,
    _data_dir: TempDir,
}

impl Farm {
    /// Serves the API with the default settings.
    pub async fn start() -> Self {
        Self::start_with(|_| {}, |_| Router::new()).await
    }

    /// Serves the API and more routes beside it.
    pub async fn start_with(
        configure: impl FnOnce(&mut Config),
        more: fn(Service) -> Router,
    ) -> Self {
        Self::start_on(TcpListener::bind("127.0.0.1:0").await.unwrap(), configure, more).await
    }

    /// Serves them at an address that others have been told already.
    pub async fn start_on(
        listener: TcpListener,
        configure: impl FnOnce(&mut Config),
        more: fn(Service) -> Router,
    ) -> Self {
        let data_dir = TempDir::new().unwrap();
        let mut config = Config::new(data_dir.path());
        let url = format!("http://{}", listener.local_addr().unwrap());
        configure(&mut config);
        let service = Service::start(config).await.unwrap();
        let routes = crate::router(service.clone()).merge(more(service.clone()));
        let routes = routes.into_make_service_with_connect_info::<SocketAddr>();
        tokio::spawn(axum::serve(listener, routes).into_future());
        let admin_token = fs::read_to_string(data_dir.path().join("admin.token")).unwrap();
        let admin = Client::new(&url, &admin_token).unwrap();
        Self { service, url, admin_token: admin_token.trim().into(), admin, _data_dir: data_dir }
    }

    /// Issues a token. That of a member or viewer is limited to the project `default`.
    pub async fn token(&self, role: Role) -> IssuedToken {
        let projects = matches!(role, Role::Member | Role::Viewer).then_some("default");
        let new = json!({ "role": role, "projects": projects.as_slice() });
        self.admin.create_token(&typed(new)).await.unwrap()
    }

    /// Adds a user with [`PASSWORD`]. A member or viewer is limited to the project `default`.
    pub async fn user(&self, name: &str, role: Role) -> User {
        let projects = (role != Role::Superuser).then_some("default");
        let new = json!({ "name": name, "role": role, "projects": projects.as_slice(), "password": PASSWORD });
        self.admin.create_user(&typed(new)).await.unwrap()
    }

    /// A client with a new token.
    pub async fn client(&self, role: Role) -> Client {
        Client::new(&self.url, &self.token(role).await.secret).unwrap()
    }

    /// Submits a run as the superuser.
    pub async fn submit(&self, spec: Value) -> RunId {
        self.admin.submit_run(&typed(spec)).await.unwrap().run
    }

    /// A worker with one slot, which has not called yet.
    pub async fn worker(&self, name: &str) -> Worker {
        let info = json!({
            "name": name, "ledger": name, "version": "test", "slots": 1, "systems": ["x86_64-linux"],
            "runs_commands": true, "nix": "test", "can_fetch": true,
        });
        let state = json!({ "worker": info, "boot": 1, "sequence": 0, "intent": "working" });
        Worker { client: self.client(Role::Worker).await, state: typed(state) }
    }
}

/// A request's body, from JSON that leaves out its defaults.
pub fn typed<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

/// Configures the task `default/ci`, whose flake nothing fetches.
pub fn add_task(config: &mut Config) {
    config.live.tasks.push(TaskConfig {
        project: "default".into(),
        name: "ci".into(),
        flake: "git+https://example.invalid/repo".into(),
        patterns: vec!["checks.*.*".into()],
        ..TaskConfig::default()
    });
}

/// A worker that runs nothing, and reports what its test says.
pub struct Worker {
    pub client: Client,
    /// What it reports next.
    pub state: Poll,
}

impl Worker {
    /// Calls once, takes on what it is assigned and forgets what is acknowledged.
    pub async fn poll(&mut self, wait_secs: f64) -> PollReply {
        self.state.sequence += 1;
        self.state.wait_secs = wait_secs;
        let reply = self.client.poll(&self.state).await.unwrap();
        self.state.attempts.retain(|report| !reply.acknowledged.contains(&report.id));
        self.state.attempts.extend(
            reply.assignments.iter().map(|it| AttemptReport::new(it.attempt, Stage::Build)),
        );
        reply
    }

    /// Waits for an assignment.
    pub async fn take(&mut self) -> Assignment {
        self.poll(10.0).await.assignments.pop().expect("the worker was assigned nothing")
    }

    /// Adds to an attempt's log.
    pub async fn log(&self, attempt: AttemptId, offset: u64, text: Vec<u8>) -> LogLength {
        self.client.append_log(attempt, LogAppend { offset, last: false }, text).await.unwrap()
    }

    /// Reports the end of an attempt.
    pub async fn finish(&mut self, attempt: AttemptId, result: AttemptResult) -> PollReply {
        let report = self.state.attempts.iter_mut().find(|report| report.id == attempt);
        report.expect("the worker has no such attempt").result = Some(result);
        self.poll(0.0).await
    }
}
