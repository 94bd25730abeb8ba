//! The service on a loopback port, and the work that is submitted to it.

use std::fs;

use axum::serve::ListenerExt;
use serde_json::{Value, json};
use tally_api::testing::{Worker, typed};
use tally_client::Client;
use tally_model::worker::Measured;
use tally_model::{JobId, Outcome, RunId};
use tally_protocol::api::JobFilter;
use tally_protocol::poll::AttemptResult;
use tally_service::{Config, Service};
use tokio::net::TcpListener;

use crate::Args;

/// The member belongs to the first.
pub(crate) const PROJECTS: [&str; 6] = ["default", "kernel", "web", "docs", "mobile", "research"];
pub(crate) const SYSTEM: &str = "x86_64-linux";
pub(crate) const PACKAGES: u32 = 500;
/// How many jobs of a run with dependencies can run side by side.
pub(crate) const LAYER: u32 = 100;

#[derive(Clone)]
pub(crate) struct Farm {
    pub(crate) service: Service,
    pub(crate) admin_token: String,
    admin: Client,
    url: String,
    http: reqwest::Client,
}

/// The work under way.
pub(crate) struct Present {
    pub(crate) layered: RunId,
    pub(crate) largest: RunId,
    pub(crate) queued: JobId,
    pub(crate) blocked: JobId,
}

impl Farm {
    pub(crate) async fn start(config: Config) -> Self {
        let token_file = config.data_dir.join("admin.token");
        let service = Service::start(config).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let routes = tally_api::router(service.clone()).merge(tally_web::router(service.clone()));
        tokio::spawn(axum::serve(listener, routes).into_future());
        let admin_token = fs::read_to_string(token_file).unwrap().trim().to_string();
        let admin = Client::new(&url, &admin_token).unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { service, admin_token, admin, url, http }
    }

    /// Stops the service once it has stored a real attempt and decision for the past to copy.
    pub(crate) async fn leave_one_job_and_the_workers(self, count: u32) {
        self.submit(0, vec![job(0)]).await;
        for mut worker in self.workers(count).await {
            for assignment in worker.poll(0.0).await.assignments {
                worker.finish(assignment.attempt, success()).await;
            }
        }
        self.service.shutdown().await;
    }

    pub(crate) async fn token(&self, role: &str, projects: &[&str]) -> String {
        let new = json!({ "role": role, "projects": projects });
        self.admin.create_token(&typed(new)).await.unwrap().secret
    }

    pub(crate) async fn workers(&self, count: u32) -> Vec<Worker> {
        let token = self.token("worker", &[]).await;
        let worker = |index: u32| {
            let name = format!("w{index:02}");
            let state = json!({
                "worker": {
                    "name": name, "ledger": name, "version": "bench", "slots": 8,
                    "systems": [SYSTEM], "runs_commands": true, "cpu_score": 1.0,
                },
                "metrics": {
                    "cpu_percent": 40, "memory_total_bytes": 64_u64 << 30,
                    "memory_free_bytes": 48_u64 << 30,
                },
                "boot": 1, "sequence": 0, "intent": "working",
            });
            let client = Client::new(&self.url, &token).unwrap();
            Worker { client, state: serde_json::from_value(state).unwrap() }
        };
        (0..count).map(worker).collect()
    }

    /// A run with dependencies, a run with half the queue, and small runs with the other half.
    pub(crate) async fn fill_queue(&self, args: &Args) -> Present {
        let layered = (0..args.run_jobs).map(|index| {
            let mut job = job(index);
            job["needs"] = needs(index).map(name).collect();
            job
        });
        let layered = self.submit(0, layered.collect()).await;
        // No worker takes these, so they are still there to be looked at.
        let mut jobs: Vec<_> = (0..args.queued / 2).map(job).collect();
        jobs[0]["features"] = json!(["kvm"]);
        jobs[1]["needs"] = json!([name(0)]);
        let largest = self.submit(0, jobs).await;
        self.add_jobs(args.queued / 2).await;
        let filter = JobFilter { run: Some(largest), ..JobFilter::default() };
        let first = self.admin.list_jobs(&filter).first(2).await.unwrap();
        Present { layered, largest, queued: first[0].id, blocked: first[1].id }
    }

    pub(crate) async fn add_jobs(&self, count: u32) {
        for (run, first) in (0..count).step_by(1000).enumerate() {
            self.submit(run, (first..count.min(first + 1000)).map(job).collect()).await;
        }
    }

    pub(crate) async fn get(&self, token: &str, address: &str) -> reqwest::Response {
        let request = self.http.get(format!("{}{address}", self.url)).bearer_auth(token);
        request.send().await.unwrap()
    }

    async fn submit(&self, turn: usize, jobs: Vec<Value>) -> RunId {
        let spec = json!({ "project": PROJECTS[turn % PROJECTS.len()], "jobs": jobs });
        self.admin.submit_run(&typed(spec)).await.unwrap().run
    }
}

pub(crate) fn name(index: u32) -> String {
    format!("package-{}-{index}", index % PACKAGES)
}

/// Two jobs of the layer before.
pub(crate) fn needs(index: u32) -> impl Iterator<Item = u32> {
    let layer = (index / LAYER).checked_sub(1).into_iter();
    layer.flat_map(move |layer| [index, index * 7 + 1].map(|it| layer * LAYER + it % LAYER))
}

pub(crate) fn success() -> AttemptResult {
    let measured = Measured {
        build_secs: Some(20.0),
        cpu_secs: Some(18.0),
        peak_bytes: Some(300 << 20),
        ..Measured::default()
    };
    AttemptResult { measured, ..AttemptResult::new(Outcome::Succeeded, "") }
}

fn job(index: u32) -> Value {
    let package = format!("package-{}", index % PACKAGES);
    json!({ "name": name(index), "package": package, "command": "true", "system": SYSTEM })
}
