//! The executor of fetches and evaluations. `tally_nix::flake` decides what to run.

mod runner;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::OptionFuture;
use tally_client::ClientError;
use tally_model::nix::{EvaluationWork, FetchWork, Produced, Source, SourceAccess};
use tally_model::worker::{Measured, Transfer};
use tally_model::{Outcome, Stage};
use tally_nix::flake::{Error, Evaluation, Home, Session, Targets, Unfinished};
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{MoreTargets, Revision, TargetSpec, Uploader};
use tally_protocol::poll::{Assignment, AttemptResult};
use tempfile::TempDir;
use tokio::sync::mpsc;

use crate::attempt::Attempt;
use crate::error::Failure;
use crate::nix::Nix;
use crate::retry::persistently;
use crate::{blocking, transfer};
use runner::Supervised;

/// Keeps a request of long error messages small.
const MAX_BATCH_TARGETS: usize = 1000;
/// The service plans all that a batch's derivations depend on, however much of it the run has
/// already. So targets gather for a third of the time so far, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A further evaluator spends some seconds on what Nixpkgs' attributes have in common.
const WORTH_SHARING: Duration = Duration::from_secs(5);

pub(crate) struct FlakeExecutor {
    nix: Arc<Nix>,
    can_fetch: bool,
    scratch: PathBuf,
}

impl FlakeExecutor {
    /// This blocks while it removes the files that an earlier boot left behind.
    pub(crate) fn new(nix: Arc<Nix>, can_fetch: bool) -> Self {
        let scratch = nix.state_dir.join("flakes");
        let _ = crate::tree::remove(&scratch);
        Self { nix, can_fetch, scratch }
    }

    pub(crate) async fn fetch(
        &self,
        assignment: &Assignment,
        work: &FetchWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let access = self.access(attempt).await?;
        let apart = self.apart(&access)?;
        let executor = apart.as_ref().unwrap_or(self);
        let fetched = executor.fetch_with(&access, assignment, work, attempt, result).await;
        OptionFuture::from(apart.map(Self::remove)).await;
        fetched
    }

    pub(crate) async fn evaluate(
        &self,
        assignment: &Assignment,
        work: &EvaluationWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let access = self.access(attempt).await?;
        let apart = self.apart(&access)?;
        let executor = apart.as_ref().unwrap_or(self);
        let evaluated = executor.evaluate_with(&access, assignment, work, attempt, result).await;
        OptionFuture::from(apart.map(Self::remove)).await;
        evaluated
    }

    /// The credentials that the service has for an attempt.
    async fn access(&self, attempt: &Attempt) -> Result<SourceAccess, Failure> {
        let worker = Uploader { attempt: None, ..self.nix.uploader(attempt) };
        let get = || self.nix.client.get_source_access(attempt.id, &worker).into_future();
        let refusal = |error| transfer::failure("get its project's credentials", error);
        attempt.unless_halted(async { persistently(get).await.map_err(refusal) }).await
    }

    /// For a fork, an executor whose store has nothing that others have fetched.
    fn apart(&self, access: &SourceAccess) -> Result<Option<Self>, Failure> {
        if !access.from_fork {
            return Ok(None);
        }
        let scratch = self.new_scratch()?.keep();
        let nix = Arc::new(self.nix.with_new_store(&scratch, self.can_fetch));
        Ok(Some(Self { nix, can_fetch: self.can_fetch, scratch }))
    }

    /// Ends an executor that is apart, and deletes its store.
    async fn remove(self) {
        self.nix.shut_down().await;
        let _ = blocking(move || crate::tree::remove(&self.scratch)).await;
    }

    async fn fetch_with(
        &self,
        access: &SourceAccess,
        assignment: &Assignment,
        work: &FetchWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let (scratch, keeper) = (self.new_scratch()?, self.nix.session().await?);
        attempt.enter(Stage::Build);
        let runner = Supervised::new(&self.nix, attempt, assignment.timeout, keeper, None);
        let (_home_directory, home) = &self.new_home(access)?;
        let session =
            Session { tools: &self.nix.tools, runner: &runner, scratch: scratch.path(), home };
        let source = self.get(&session, work, attempt, &mut result.measured).await?;
        attempt.enter(Stage::Upload);
        self.share(source, attempt, result).await
    }

    async fn evaluate_with(
        &self,
        access: &SourceAccess,
        assignment: &Assignment,
        work: &EvaluationWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let (scratch, mut keeper) = (self.new_scratch()?, self.nix.session().await?);
        if let Some(source) = &work.source {
            result.measured.prefetch = Some(self.pull(&mut keeper, source, work, attempt).await?);
        }
        attempt.enter(Stage::Build);
        // An evaluator must leave room for its last attribute.
        let half = attempt.slots.room.memory_bytes / 2;
        let evaluator_bytes = Some(work.evaluator_bytes.unwrap_or(half).min(half));
        let runner =
            Supervised::new(&self.nix, attempt, assignment.timeout, keeper, evaluator_bytes);
        let (_home_directory, home) = &self.new_home(access)?;
        let session =
            Session { tools: &self.nix.tools, runner: &runner, scratch: scratch.path(), home };
        let source = match &work.source {
            Some(source) => source.clone(),
            None => {
                let source = self.get(&session, &work.fetch, attempt, &mut result.measured).await?;
                self.share(source.clone(), attempt, result).await?;
                source
            }
        };

        let evaluation = Evaluation {
            source: &source,
            work: &EvaluationWork { evaluator_bytes, ..work.clone() },
            may_download: self.can_fetch,
            deadline: runner.deadline(),
            worth_sharing: WORTH_SHARING,
        };
        let (targets, found) = Targets::channel();
        let evaluating = async {
            let began = Instant::now();
            let unfinished = session.evaluate(evaluation, targets).await;
            result.measured.build_secs = Some(began.elapsed().as_secs_f64());
            runner.measure(&mut result.measured);
            attempt.enter(Stage::Upload);
            unfinished.map_err(failure)
        };
        let announcing = async {
            // A halt ends Nix and waits for it, which dropping the evaluation would not.
            self.announce(found, attempt).await.inspect_err(|failure| attempt.halt(failure.clone()))
        };
        let (unfinished, announced) = tokio::join!(evaluating, announcing);
        let Unfinished { imports: imported_outputs, remainder } = announced.and(unfinished)?;
        let imports = Vec::from_iter(imported_outputs.keys().cloned());
        if imports.is_empty() {
            return Ok(());
        }

        self.nix.push(&mut self.nix.session().await?, &imports, attempt).await?;
        let message = match imports.as_slice() {
            [only] => format!("it imports from {}, which is built first", only.name()),
            _ => format!("it imports from {} derivations, which are built first", imports.len()),
        };
        result.produced = Some(Box::new(Produced {
            source: Some(source),
            imports,
            imported_outputs,
            remainder,
            ..Produced::default()
        }));
        (result.outcome, result.message) = (Outcome::Deferred, message);
        Ok(())
    }

    /// Gets the source and the imports. One that the farm has lost is left for Nix to ask for again.
    async fn pull(
        &self,
        keeper: &mut crate::nix::Session,
        source: &Source,
        work: &EvaluationWork,
        attempt: &Attempt,
    ) -> Result<Transfer, Failure> {
        let mut inputs = [source.paths.as_slice(), &work.imports].concat();
        match self.nix.pull(keeper, &inputs, attempt).await {
            Err(Failure { outcome: Outcome::Deferred, .. }) => inputs.truncate(source.paths.len()),
            pulled => return Ok(pulled?.0),
        }
        for import in &work.imports {
            match self.nix.pull(keeper, std::slice::from_ref(import), attempt).await {
                Ok(_) => inputs.push(import.clone()),
                Err(Failure { outcome: Outcome::Deferred, .. }) => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(self.nix.pull(keeper, &inputs, attempt).await?.0)
    }

    fn new_scratch(&self) -> Result<TempDir, Failure> {
        let made = fs::create_dir_all(&self.scratch).and_then(|()| TempDir::new_in(&self.scratch));
        made.map_err(Failure::cannot("make a temporary directory"))
    }

    fn new_home(&self, access: &SourceAccess) -> Result<(TempDir, Home), Failure> {
        let (directory, caches) = (self.new_scratch()?, self.nix.state_dir.join("cache/sources"));
        let home = Home::new(directory.path(), &caches, &self.nix.tools, access);
        Ok((directory, home.map_err(Failure::cannot("write a temporary file"))?))
    }

    /// Puts a source in the farm's cache, and in the result.
    async fn share(
        &self,
        source: Source,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let mut store = self.nix.session().await?;
        result.measured.upload = Some(self.nix.push(&mut store, &source.paths, attempt).await?);
        result.produced = Some(Box::new(Produced { source: Some(source), ..Produced::default() }));
        Ok(())
    }

    /// Adds targets to the run until no more come. The first goes at once.
    async fn announce(
        &self,
        mut found: mpsc::Receiver<TargetSpec>,
        attempt: &Attempt,
    ) -> Result<(), Failure> {
        let (client, mut store) = (&self.nix.client, self.nix.session().await?);
        let query = Uploader { attempt: None, ..self.nix.uploader(attempt) };
        let (mut batch, began) = (MoreTargets::default(), Instant::now());
        while !batch.targets.is_empty()
            || found.recv_many(&mut batch.targets, MAX_BATCH_TARGETS).await > 0
        {
            let derivations = batch.targets.iter().filter_map(|target| target.derivation.clone());
            self.nix.push(&mut store, &derivations.collect::<Vec<_>>(), attempt).await?;
            let post = || client.add_evaluated_targets(attempt.id, &query, &batch).into_future();
            attempt.unless_halted(async { persistently(post).await.map_err(refusal) }).await?;
            attempt.advance(batch.targets.len() as u64);
            batch.targets.clear();
            let gathering = async {
                while let room @ 1.. = MAX_BATCH_TARGETS - batch.targets.len()
                    && found.recv_many(&mut batch.targets, room).await > 0
                {}
            };
            let pause = (began.elapsed() / 3).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let _ = tokio::time::timeout(pause, gathering).await;
        }
        Ok(())
    }

    /// Fetches a flake. Its run is told the commit as soon as that is known.
    async fn get(
        &self,
        session: &Session<'_, Supervised<'_>>,
        work: &FetchWork,
        attempt: &Attempt,
        measured: &mut Measured,
    ) -> Result<Source, Failure> {
        let (began, worker) =
            (Instant::now(), Uploader { attempt: None, ..self.nix.uploader(attempt) });
        let report = |revision| async move {
            let found = Revision { revision };
            let put = || self.nix.client.pin_revision(attempt.id, &worker, &found).into_future();
            let refusal = |error| transfer::failure("tell its run the commit", error);
            attempt
                .unless_halted(async { persistently(put).await.map(drop).map_err(refusal) })
                .await
        };
        let source = session.fetch(work, report).await;
        measured.fetch_secs = source.is_ok().then(|| began.elapsed().as_secs_f64());
        session.runner.measure(measured);
        source.map_err(failure)
    }
}

fn failure(error: Error<Failure>) -> Failure {
    match error {
        Error::Flake(message) => Failure::of_job(message),
        Error::Scratch(error) => Failure::cannot("write a temporary file")(error),
        Error::Stopped(reason) => reason,
    }
}

fn refusal(error: ClientError) -> Failure {
    match error {
        ClientError::Refused { code: ErrorCode::Invalid, .. } => {
            Failure::of_job(format!("the service refuses what it found: {error}"))
        }
        error => transfer::failure("add targets to its run", error),
    }
}
