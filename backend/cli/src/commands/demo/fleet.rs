//! The demo's workers, each a process of its own.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tally_client::Client;
use tally_client::data_dir::WORKER_TOKEN_FILE;
use tally_model::failure::{Failure, Result};
use tally_protocol::api::{Worker, WorkerState};
use tokio::process::{Child, Command};

use crate::daemon::own_program;

const WORKERS: [(&str, &[&str]); 3] = [
    ("small", &["--slots", "1", "--memory", "256MiB"]),
    ("medium", &["--slots", "2", "--memory", "512MiB", "--feature", "reports"]),
    ("large", &["--slots", "3", "--memory", "2GiB", "--feature", "big-memory"]),
];
const PAUSE: Duration = Duration::from_millis(50);
const STOP_GRACE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct Fleet {
    workers: Vec<(&'static str, Child)>,
}

impl Fleet {
    pub(super) fn start(&mut self, url: &str, service_dir: &Path, home: &Path) -> Result {
        for (name, offer) in WORKERS {
            let child = Command::new(own_program()?)
                .args(["worker", "--name", name, "--url", url, "--log-level", "error"])
                .arg("--no-nix")
                .args(offer)
                .arg("--token-file")
                .arg(service_dir.join(WORKER_TOKEN_FILE))
                .arg("--data-dir")
                .arg(home)
                // It ends with this process, however that ends, and Ctrl-C does not reach it first.
                .arg("--stop-with-stdin")
                .stdin(Stdio::piped())
                .process_group(0)
                .spawn()
                .map_err(|error| Failure::failed(format!("cannot start a worker: {error}")))?;
            self.workers.push((name, child));
        }
        Ok(())
    }

    /// Waits until all of them have called the service.
    pub(super) async fn ready(&mut self, client: &Client) -> Result<Vec<Worker>> {
        loop {
            let mut workers = client.list_workers().all().await?;
            workers.retain(|worker| worker.state != WorkerState::Offline);
            if workers.len() >= WORKERS.len() {
                workers.sort_by_key(|worker| worker.info.slots);
                return Ok(workers);
            }
            if let Ok(failure) = tokio::time::timeout(PAUSE, self.lost_worker()).await {
                return Err(failure);
            }
        }
    }

    /// Waits until one of them ends, as none should.
    pub(super) async fn lost_worker(&mut self) -> Failure {
        loop {
            for (name, child) in &mut self.workers {
                // `wait` would close its standard input, and so stop it.
                if let Ok(Some(status)) = child.try_wait() {
                    return Failure::failed(format!("the worker {name} ended early ({status})"));
                }
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub(super) async fn stop(mut self) {
        for (_, child) in &mut self.workers {
            drop(child.stdin.take());
        }
        for (name, mut child) in self.workers {
            if tokio::time::timeout(STOP_GRACE, child.wait()).await.is_err()
                && let Err(error) = child.kill().await
            {
                tracing::warn!("cannot stop the worker {name}: {error}");
            }
        }
    }
}
