//! A worker that speaks the real protocol, and whose every job succeeds at once.

use std::time::Duration;

use tally_client::Client;
use tally_model::failure::Result;
use tally_model::worker::{Measured, WorkerInfo};
use tally_model::{Outcome, Stage};
use tally_protocol::poll::{AttemptReport, AttemptResult, Metrics, Poll, PollReply};

const GIB: u64 = 1 << 30;

pub(crate) struct Synthetic {
    client: Client,
    state: Poll,
}

impl Synthetic {
    pub(crate) fn new(client: &Client, index: u64, slots: u32) -> Self {
        let name = format!("synthetic-{index}");
        let worker = WorkerInfo {
            ledger: name.clone(),
            name,
            version: env!("CARGO_PKG_VERSION").into(),
            slots,
            systems: vec!["x86_64-linux".into()],
            runs_commands: true,
            cpu_score: Some(1000.0),
            ..WorkerInfo::default()
        };
        let metrics = Metrics {
            cpu_percent: Some(20.0),
            memory_total_bytes: Some(64 * GIB),
            memory_free_bytes: Some(60 * GIB),
            ..Metrics::default()
        };
        Self { client: client.clone(), state: Poll { metrics, ..Poll::first(worker) } }
    }

    /// Calls once, with the results of all that it was assigned before.
    pub(crate) async fn poll(&mut self, wait: Duration) -> Result<PollReply> {
        self.state.sequence += 1;
        self.state.wait_secs = wait.as_secs_f64();
        let reply = self.client.poll(&self.state).await?;
        self.state.attempts.retain(|report| !reply.acknowledged.contains(&report.id));
        self.state.attempts.extend(reply.assignments.iter().map(|assignment| AttemptReport {
            result: Some(success()),
            ..AttemptReport::new(assignment.attempt, Stage::Upload)
        }));
        Ok(reply)
    }
}

fn success() -> AttemptResult {
    let measured = Measured {
        build_secs: Some(0.001),
        cpu_secs: Some(0.001),
        peak_bytes: Some(1 << 20),
        ..Measured::default()
    };
    AttemptResult { exit_code: Some(0), measured, ..AttemptResult::new(Outcome::Succeeded, "") }
}
