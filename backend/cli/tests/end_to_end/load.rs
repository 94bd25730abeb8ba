//! A client that keeps submitting small runs, and remembers which were acknowledged.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tally_api::testing::typed;
use tally_client::Client;
use tally_model::{RunId, RunState};
use tally_protocol::api::{JobFilter, RunWait};

use crate::farm::{Farm, block_on};
use crate::process::eventually;

pub(crate) struct Load {
    stop: mpsc::Sender<()>,
    submitter: JoinHandle<Vec<RunId>>,
}

/// One job passes a file to another, which traces it. Both write a log.
fn pair(trace: &str, name: u64) -> Value {
    json!({"jobs": [
        {"name": "make", "command": format!("echo made; echo {name} > file"), "outputs": ["file"]},
        {"name": "use", "command": format!("echo used; cat file >> {trace}"), "needs": ["make"]},
    ]})
}

impl Load {
    pub(crate) fn start(farm: &Farm, pause: Duration) -> Self {
        let (client, trace) = (farm.api(), farm.shared("load"));
        let (stop, stopped) = mpsc::channel();
        let submit = async move {
            let mut acknowledged = Vec::new();
            for name in 0.. {
                if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
                let answer = client.submit_run(&typed(pair(&trace, name))).await;
                acknowledged.extend(answer.ok().map(|it| it.run));
            }
            acknowledged
        };
        Self { stop, submitter: thread::spawn(|| block_on(submit)) }
    }

    /// Waits until some more of its runs have been done.
    pub(crate) fn await_progress(farm: &Farm) {
        let done = || farm.read("shared/load").lines().count();
        let before = done();
        eventually("the farm gets on with its work", || done() > before + 3);
    }

    pub(crate) fn stop(self) -> Vec<RunId> {
        drop(self.stop);
        self.submitter.join().unwrap()
    }

    /// Checks that each acknowledged run succeeds, with whole logs, and that nothing ran twice.
    pub(crate) fn verify(self, farm: &Farm) -> usize {
        let (runs, client) = (self.stop(), farm.api());
        block_on(async {
            for run in &runs {
                verify_run(&client, *run).await;
            }
        });
        let trace = farm.read("shared/load");
        assert_eq!(BTreeSet::from_iter(trace.lines()).len(), trace.lines().count());
        assert_eq!(BTreeSet::from_iter(&runs).len(), runs.len());
        runs.len()
    }
}

async fn verify_run(client: &Client, run: RunId) {
    let began = Instant::now();
    let ended = loop {
        let seen = client.get_run(run, RunWait::default()).await.unwrap();
        if seen.state != RunState::Running || began.elapsed() > Duration::from_secs(120) {
            break seen;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    };
    assert_eq!(ended.state, RunState::Succeeded, "run {run}");
    let filter = JobFilter { run: Some(run), ..JobFilter::default() };
    let jobs = client.list_jobs(&filter).all().await.unwrap();
    assert_eq!(jobs.len(), 2);
    for (job, expected) in jobs.iter().zip(["made\n", "used\n"]) {
        assert_eq!(job.attempts, 1, "{job:?}");
        let log = client.read_log(job.id, &Default::default()).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&log.bytes), expected, "{job:?}");
    }
}
