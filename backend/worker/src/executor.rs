//! The seam between the poll loop and the kinds of work.
//!
//! An executor takes an [`Attempt`] through its stages, writes its log, obeys its halt, and returns
//! once no process of it is left. It knows nothing of polls, the ledger or how logs travel.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tally_protocol::client::Client;
use tally_protocol::poll::{Assignment, AttemptResult};
use tally_protocol::record::Work;
use tally_protocol::{Outcome, Stage};
use tokio::time::{sleep, timeout};

use crate::attempt::Attempt;
use crate::blobs::Blobs;
use crate::command::CommandExecutor;
use crate::ledger::Ledger;
use crate::log::Log;
use crate::supervisor::Supervisors;
use crate::transfer::Transfers;
use crate::user::JobUser;
use crate::{Config, WorkerError, blocking};

/// How long a halted attempt's log may hold up its result.
const LOG_GRACE: Duration = Duration::from_secs(2);
/// A log that takes longer to send counts as an upload, which has a deadline at the service.
const SLOW_LOG: Duration = Duration::from_secs(1);

/// One executor for each kind of work, and what they share.
pub(crate) struct Executors {
    pub(crate) blobs: Arc<Blobs>,
    client: Client,
    state_dir: PathBuf,
    supervisors: Arc<Supervisors>,
    command: CommandExecutor,
}

impl Executors {
    /// Also ends the processes and removes the files that an earlier boot left behind.
    pub(crate) async fn start(
        config: &Config,
        ledger: &Ledger,
        client: &Client,
    ) -> Result<Self, WorkerError> {
        let (config, client) = (config.clone(), client.clone());
        let (identity, boot) = (ledger.identity().to_owned(), ledger.boot());
        let unfinished: Vec<_> = ledger.unfinished().collect();
        let executors = blocking(move || {
            let state_dir =
                config.state_dir.canonicalize().map_err(WorkerError::at(&config.state_dir))?;
            let user = JobUser::choose(config.job_user.as_deref(), &state_dir)?;
            let cache = state_dir.join("cache");
            let blobs = Blobs::open(&cache, config.cache_bytes).map_err(WorkerError::at(&cache))?;
            let supervisors = Arc::new(Supervisors::new(&config, &identity, boot, &unfinished));
            let transfers = Transfers { client: client.clone(), blobs: blobs.clone() };
            let command =
                CommandExecutor::new(&state_dir, &identity, user, transfers, supervisors.clone())?;
            Ok::<_, WorkerError>(Self { blobs, client, state_dir, supervisors, command })
        })
        .await?;
        if let Err(error) = executors.supervisors.warm_up().await {
            executors.shut_down().await;
            return Err(WorkerError::Supervisor(error));
        }
        Ok(executors)
    }

    pub(crate) fn new_log(&self) -> Log {
        Log::new(self.state_dir.clone())
    }

    /// Does the work, and returns once its log is with the service.
    pub(crate) async fn run(
        &self,
        assignment: &Assignment,
        attempt: &Arc<Attempt>,
    ) -> AttemptResult {
        let mut sending = pin!(attempt.log.send(&self.client, attempt.id).fuse());
        let mut working = pin!(AssertUnwindSafe(self.execute(assignment, attempt)).catch_unwind());
        let result = loop {
            tokio::select! {
                result = &mut working => break result,
                () = &mut sending => {}
            }
        };
        let result = result.unwrap_or_else(|_| {
            AttemptResult::new(Outcome::Lost, "the worker met a bug of its own; see its log")
        });
        let speaks_for_itself =
            result.outcome == Outcome::Failed && result.exit_code.is_some_and(|code| code != 0);
        if result.outcome != Outcome::Succeeded && !speaks_for_itself {
            attempt.log.note(&result.message);
        }
        if attempt.log.close() && timeout(SLOW_LOG, &mut sending).await.is_err() {
            attempt.enter(Stage::Upload);
            tokio::select! {
                () = sending => {}
                () = attempt.halted().then(|_| sleep(LOG_GRACE - SLOW_LOG)) => {}
            }
        }
        result
    }

    async fn execute(&self, assignment: &Assignment, attempt: &Arc<Attempt>) -> AttemptResult {
        match &assignment.work {
            Work::Command(work) => self.command.execute(assignment, work, attempt).await,
            _ => AttemptResult::new(Outcome::WorkerFault, "this worker does no Nix work"),
        }
    }

    pub(crate) async fn shut_down(&self) {
        self.supervisors.shut_down().await;
        self.command.shut_down().await;
    }
}
