//! An ordering provider's process: one line in, one line out, for as long as it behaves.

use std::time::Duration;

use tally_model::{AttemptId, JobId, ProjectId};
use tally_protocol::programs::{Active, OrderRequest, Pending, VERSION};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::process::{Failure, Process, last_line, read_more};
use crate::Result;
use crate::config::Program;

/// How long a provider has to exit, once its input or its output has ended.
pub(super) const CLOSING_TIME: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: usize = 64 << 10;

/// After any failure it is out of step, and only good for dropping.
pub(super) struct Provider {
    process: Process,
    time_limit: Duration,
    /// What it has written that is not yet taken as a reply.
    unread: Vec<u8>,
}

impl Provider {
    pub(super) fn start(program: &Program) -> Result<Self, Failure> {
        let process = Process::start(&program.command)?;
        Ok(Self { process, time_limit: program.timeout, unread: Vec::new() })
    }

    /// Starts it, and has it order a few made-up jobs.
    pub(super) async fn start_on_trial(program: &Program) -> Result<Self, Failure> {
        let mut provider = Self::start(program)?;
        provider.order(&trial()).await?;
        Ok(provider)
    }

    pub(super) async fn order(&mut self, request: &OrderRequest) -> Result<Vec<JobId>, Failure> {
        let mut line = serde_json::to_vec(request)
            .map_err(|error| Failure::new("it cannot be asked", Some(error.to_string())))?;
        line.push(b'\n');
        let reply = timeout(self.time_limit, self.exchange(&line)).await;
        let reply = reply
            .map_err(|_| Failure::too_slow(self.time_limit, self.process.stderr.last_line()))??;
        let order = request.read_reply(&reply).map_err(|why| {
            let quoted = last_line(&reply).map(|line| format!("; it was: {line}"));
            Failure::wrong_reply(&(why + &quoted.unwrap_or_default()))
        })?;
        self.process.stderr.forget();
        Ok(order)
    }

    /// Waits until it exits or speaks unasked. It may be dropped and called again.
    pub(super) async fn next_failure(&mut self) -> Failure {
        while self.unread.is_empty() {
            if !self.read_output().await {
                return self.exit().await;
            }
        }
        Failure::new("it wrote more than one line for a request", last_line(&self.unread))
    }

    /// Ends its input, which asks it to tidy up and exit. If it does not, it is killed.
    pub(super) async fn close(self) {
        let Process { mut group, stdin, stdout: _open, mut stderr } = self.process;
        drop(stdin);
        let _ = timeout(CLOSING_TIME, async { tokio::join!(group.wait(), stderr.follow()) }).await;
    }

    async fn exchange(&mut self, line: &[u8]) -> Result<Vec<u8>, Failure> {
        let Process { stdin, stderr, .. } = &mut self.process;
        tokio::select! {
            // If it has closed its input, what it does next says more than this error.
            _ = stdin.write_all(line) => {}
            () = forever(stderr.follow()) => {}
        }
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let reply = self.unread.drain(..=end).collect();
                return if self.unread.is_empty() {
                    Ok(reply)
                } else {
                    Err(self.next_failure().await)
                };
            } else if self.unread.len() > MAX_REPLY_BYTES {
                let why = format!("it has more than {MAX_REPLY_BYTES} bytes");
                return Err(Failure::wrong_reply(&why));
            } else if !self.read_output().await {
                return Err(self.exit().await);
            }
        }
    }

    /// Reads more of its output. False once there will be none.
    async fn read_output(&mut self) -> bool {
        let Process { group, stdout, stderr, .. } = &mut self.process;
        // Waiting for it ends any child that would keep its output open.
        let meanwhile = async { _ = tokio::join!(group.wait(), stderr.follow()) };
        tokio::select! {
            is_open = read_more(stdout, &mut self.unread) => is_open,
            () = forever(meanwhile) => false,
        }
    }

    async fn exit(&mut self) -> Failure {
        let Process { group, stderr, .. } = &mut self.process;
        let problem = match timeout(CLOSING_TIME, group.wait()).await {
            Ok(Ok(status)) => format!("it ended with {status}"),
            Ok(Err(failure)) => return failure,
            Err(_) => "it closed its output".into(),
        };
        stderr.drain().await;
        Failure::new(problem, stderr.last_line())
    }
}

/// Does this on the side of something else, which alone ends the wait.
async fn forever(work: impl Future<Output = ()>) {
    work.await;
    std::future::pending().await
}

/// Its ids are far from real ones, so that a provider with a memory learns nothing false.
fn trial() -> OrderRequest {
    const BASE: i64 = 1_000_000_000;
    let job = |number: i64| Pending {
        id: JobId(BASE + number),
        project_id: ProjectId(BASE + number % 2),
        created_at: (BASE + number) as f64,
    };
    let active = Active { id: AttemptId(BASE), job_id: JobId(BASE), project_id: ProjectId(BASE) };
    OrderRequest { version: VERSION, pending: (1..=3).map(job).collect(), active: vec![active] }
}
