//! The interface between the poll loop and the kinds of work.
//!
//! An executor takes an [`Attempt`] through its stages, writes its log, obeys its halt, and returns
//! once no process of it is left. It knows nothing of polls, the ledger or how logs travel.

use std::os::unix::ffi::OsStrExt;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use sha2::{Digest as _, Sha256};
use tally_client::Client;
use tally_model::record::Work;
use tally_model::worker::WorkerInfo;
use tally_model::{Digest, Outcome, Stage};
use tally_protocol::enclosed::{Encoded, MAX_ENCLOSED_BYTES};
use tally_protocol::poll::{Assignment, AttemptResult};
use tokio::time::{sleep, timeout};

use crate::attempt::{Attempt, Turn};
use crate::blobs::Blobs;
use crate::command::CommandExecutor;
use crate::disk::{Disk, Place};
use crate::error::Failure;
use crate::flake::FlakeExecutor;
use crate::ledger::Ledger;
use crate::log::Log;
use crate::nix::{Installation, Nix};
use crate::programs::SearchPath;
use crate::supervisor::Supervisors;
use crate::transfer::Transfers;
use crate::user::JobUsers;
use crate::{Config, WorkerError, blocking};

/// How long a halted attempt's log may hold up its result.
const LOG_GRACE: Duration = Duration::from_secs(2);
/// A log that takes longer to send counts as an upload, which has a deadline at the service.
const SLOW_LOG: Duration = Duration::from_secs(1);

/// One executor for each kind of work, and what they share.
pub(crate) struct Executors {
    pub(crate) blobs: Arc<Blobs>,
    pub(crate) nix: Option<Arc<Nix>>,
    pub(crate) disk: Disk,
    pub(crate) supervisors: Arc<Supervisors>,
    pub(crate) search_path: SearchPath,
    client: Client,
    state_dir: PathBuf,
    command: Option<CommandExecutor>,
    flake: Option<FlakeExecutor>,
}

impl Executors {
    /// Also ends the processes and removes the files that an earlier boot left behind.
    pub(crate) async fn start(
        config: &Config,
        info: &WorkerInfo,
        users: JobUsers,
        nix: Option<Installation>,
        ledger: &Ledger,
        client: &Client,
    ) -> Result<Self, WorkerError> {
        let (config, info, client) = (config.clone(), info.clone(), client.clone());
        let (identity, boot) = (ledger.identity().to_owned(), ledger.boot());
        let is_relay = info.is_relay;
        let unfinished: Vec<_> = ledger.unfinished().collect();
        let executors = blocking(move || {
            let state_dir =
                config.state_dir.canonicalize().map_err(WorkerError::at(&config.state_dir))?;
            let search_path = SearchPath::new(users.common());
            let cache = state_dir.join("cache");
            let blobs = Blobs::open(&cache, config.cache_bytes).map_err(WorkerError::at(&cache))?;
            // A copy of the state directory has the same identity, and must leave this worker's
            // processes, control groups and directories alone.
            let place =
                Sha256::new_with_prefix(identity).chain_update(state_dir.as_os_str().as_bytes());
            let identity = format!("{:.32}", Digest(place.finalize().into()).to_string());
            let supervisors = Arc::new(Supervisors::new(&config, &identity, boot, &unfinished));
            let transfers = Transfers { client: client.clone(), blobs: blobs.clone() };
            let command = config
                .runs_commands
                .then(|| {
                    let path = search_path.clone();
                    CommandExecutor::new(
                        &state_dir,
                        &identity,
                        &info,
                        users,
                        path,
                        transfers,
                        supervisors.clone(),
                    )
                })
                .transpose()?;
            let nix = nix.map(|nix| {
                Arc::new(Nix::new(nix, &config, &info, client.clone(), supervisors.clone()))
            });
            let flake = nix
                .clone()
                .filter(|_| !is_relay)
                .map(|nix| FlakeExecutor::new(nix, info.can_fetch));
            let mut places = Vec::from_iter((!is_relay).then(|| Place::Here(state_dir.clone())));
            places.extend(command.as_ref().map(|command| Place::Here(command.directory().into())));
            places.extend(nix.as_ref().map(|nix| nix.store_place.clone()));
            let disk = Disk::new(places, &config);
            Ok::<_, WorkerError>(Self {
                blobs,
                nix,
                disk,
                supervisors,
                search_path,
                client,
                state_dir,
                command,
                flake,
            })
        })
        .await?;
        if !is_relay && let Err(error) = executors.supervisors.warm_up().await {
            executors.shut_down().await;
            return Err(WorkerError::Supervisor(error));
        }
        Ok(executors)
    }

    pub(crate) fn new_log(&self) -> Log {
        Log::new(self.state_dir.clone())
    }

    /// Does the work, and returns once its log is with the service or in the result.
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
        let mut result = result.unwrap_or_else(|_| {
            AttemptResult::new(Outcome::Lost, "the worker met a bug of its own; see its log")
        });
        if attempt.turn() == Turn::HandedBack && result.outcome != Outcome::Succeeded {
            return AttemptResult::handed_back();
        }
        attempt.leave_slot();
        result.measured.idle_secs = attempt.idle_secs();
        let speaks_for_itself =
            result.outcome == Outcome::Failed && result.exit_code.is_some_and(|code| code != 0);
        if result.outcome != Outcome::Succeeded && !speaks_for_itself {
            attempt.log.note(&result.message);
        }
        if let Some(log) =
            attempt.enclosed.as_ref().and_then(|_| attempt.log.whole(MAX_ENCLOSED_BYTES))
        {
            result.enclosed.get_or_insert_default().log = Some(Encoded(log));
        } else if attempt.log.close() && timeout(SLOW_LOG, &mut sending).await.is_err() {
            attempt.enter(Stage::Upload);
            tokio::select! {
                () = sending => {}
                () = attempt.halted().then(|_| sleep(LOG_GRACE - SLOW_LOG)) => {}
            }
        }
        result
    }

    async fn execute(&self, assignment: &Assignment, attempt: &Arc<Attempt>) -> AttemptResult {
        let mut result = AttemptResult::new(Outcome::Succeeded, "");
        if let Err(mut failure) = self.dispatch(assignment, attempt, &mut result).await {
            if let Some(link) = self.nix.as_ref().and_then(|nix| nix.link())
                && matches!(failure.outcome, Outcome::WorkerFault | Outcome::Lost)
                && link.turns_out_lost().await
            {
                failure = Failure::new(Outcome::Lost, link.loss());
            }
            Failure {
                outcome: result.outcome,
                message: result.message,
                blameless: result.blameless,
                kept_copy: result.kept_copy,
            } = failure;
        }
        // The cache may have left the job too little room, though the disk is above its floor.
        if result.outcome == Outcome::WorkerFault && !result.blameless && result.kept_copy.is_none()
        {
            let blobs = self.blobs.clone();
            blocking(move || blobs.shrink_by(u64::MAX)).await;
        }
        result
    }

    /// Executors fill in `result` as they go, so that a failure keeps what was measured before it.
    async fn dispatch(
        &self,
        assignment: &Assignment,
        attempt: &Arc<Attempt>,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        self.disk.check()?;
        let unable = || Failure::of_worker("this worker does no work of that kind");
        let command = self.command.as_ref().ok_or_else(unable);
        let nix = self.nix.as_ref().ok_or_else(unable);
        let flake = self.flake.as_ref().ok_or_else(unable);
        match &assignment.work {
            Work::Command(work) => command?.execute(assignment, work, attempt, result).await,
            Work::Derivation(work) => nix?.build(assignment, work, attempt, result).await,
            Work::Substitution(work) => nix?.substitute(work, attempt, result).await,
            Work::Fetch(work) => flake?.fetch(assignment, work, attempt, result).await,
            Work::Evaluation(work) => flake?.evaluate(assignment, work, attempt, result).await,
            Work::Invalid { .. } => Err(unable()),
        }
    }

    pub(crate) async fn shut_down(&self) {
        if let Some(nix) = &self.nix {
            nix.shut_down().await;
        }
        self.supervisors.shut_down().await;
        if let Some(command) = &self.command {
            command.shut_down().await;
        }
    }
}
