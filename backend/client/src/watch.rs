//! Waiting for a run to end.

use tally_model::{RunId, RunState, Timestamp};
use tally_protocol::api::{ErrorCode, Run, RunWait};

use crate::{Client, ClientError};

/// Follows one run, through any outage of the service.
///
/// A farm that is restored from a backup gives the ids of the runs that it has forgotten to new
/// ones. A watch never takes such a run for its own.
pub struct RunWatch<'a> {
    client: &'a Client,
    id: RunId,
    wait: RunWait,
    created_at: Option<Timestamp>,
}

impl Client {
    /// Watches a run with calls that each wait as `wait` says.
    pub fn watch_run(&self, id: RunId, wait: RunWait) -> RunWatch<'_> {
        RunWatch { client: self, id, wait, created_at: None }
    }
}

impl RunWatch<'_> {
    /// The run once it has ended, or as it stands after one wait.
    pub async fn next(&mut self) -> Result<Run, ClientError> {
        if self.created_at.is_none() {
            let run = self.read(RunWait { wait_secs: None, ..self.wait }).await?;
            if run.state != RunState::Running {
                return Ok(run);
            }
        }
        self.read(self.wait).await
    }

    async fn read(&mut self, wait: RunWait) -> Result<Run, ClientError> {
        let run = self.client.get_run(self.id, wait).retrying().await?;
        if *self.created_at.get_or_insert(run.created_at) == run.created_at {
            return Ok(run);
        }
        let message = format!(
            "the farm has forgotten run {}, as it was restored from an earlier backup; submit it again",
            self.id
        );
        Err(ClientError::Refused { code: ErrorCode::NotFound, message })
    }
}
