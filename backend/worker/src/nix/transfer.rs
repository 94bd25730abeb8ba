//! Moving closures between the worker's store and the farm's cache.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::mem::replace;
use std::time::{Duration, Instant};

use tally_client::ClientError;
use tally_model::nix::{Produced, StorePath};
use tally_model::worker::Transfer;
use tally_model::{Digest, Outcome, Stage};
use tally_nix::bundle::Reader;
use tally_nix::copy::{self, Amount, CopyError, Progress};
use tally_nix::derivation::Derivation;
use tally_protocol::api::ErrorCode;
use tally_protocol::enclosed::{EnclosedPaths, Encoded, MAX_ENCLOSED_BYTES};
use tally_protocol::nix::Uploader;
use tally_protocol::poll::AttemptResult;

use super::session::store_fault;
use super::{Nix, Session};
use crate::attempt::Attempt;
use crate::error::Failure;
use crate::retry::Retries;
use crate::transfer;

/// How often an attempt checks whether the downloads that it waits for are making progress.
const WAITING_INTERVAL: Duration = Duration::from_millis(250);

/// Where an attempt's outputs came from.
#[derive(Clone, Copy)]
pub(super) enum Upload {
    /// They were built on the inputs with this fingerprint, unless their content follows from their
    /// paths.
    Built(Option<Digest>),
    /// They are as for `Built`, but of this very attempt, so the farm has all that they refer to.
    JustBuilt(Option<Digest>),
    /// They came from upstreams, and their whole closure is to enter the cache.
    Substituted,
}

impl Nix {
    /// Sees to it that the store has the farm's copies of these paths' closure, which the session
    /// then keeps, and gives their fingerprint. This outlasts a service that is away or busy, and
    /// obeys a halt. If it has to replace a copy, the session lets go of all that it kept before.
    pub(crate) async fn pull(
        &self,
        session: &mut Session,
        roots: &[StorePath],
        attempt: &Attempt,
    ) -> Result<(Transfer, Digest), Failure> {
        let mut copy = RetriedCopy::new("download an input", attempt);
        let pulling = async {
            loop {
                let report = |now| copy.note(now);
                match self.puller.pull(session, roots, attempt.cache_epoch, report).await {
                    Ok(fingerprint) => return Ok(fingerprint),
                    Err(CopyError::Differs(copies)) => {
                        let why = "the farm serves other content under that path";
                        self.discard(session, &copies, why, attempt).await?;
                    }
                    Err(error) => copy.pause_after(error).await?,
                }
            }
        };
        let pulled = tokio::select! {
            pulled = attempt.unless_halted(pulling) => pulled,
            never = self.share_progress(attempt) => match never {},
        };
        self.own_paths.note(session.take_added());
        if copy.total.paths > 0 {
            self.note_change();
        }
        session.count(copy.total.bytes);
        pulled.map(|fingerprint| (copy.transfer(), fingerprint))
    }

    /// Whether the store's copies of these paths' closure, which it has, are the farm's.
    pub(crate) async fn is_served(
        &self,
        session: &mut Session,
        roots: &[StorePath],
        attempt: &Attempt,
    ) -> Result<bool, Failure> {
        let mut copy = RetriedCopy::new("check an import", attempt);
        loop {
            match self.puller.pull(session, roots, attempt.cache_epoch, |_| {}).await {
                Ok(_) => return Ok(true),
                Err(CopyError::Differs(_) | CopyError::NotInCache(_)) => return Ok(false),
                Err(error) => copy.pause_after(error).await?,
            }
        }
    }

    /// Counts as a pull's progress that of the downloads it waits for: those that run ahead, and
    /// other pulls'.
    async fn share_progress(&self, attempt: &Attempt) -> Infallible {
        let mut seen_bytes = self.puller.received_bytes();
        loop {
            tokio::time::sleep(WAITING_INTERVAL).await;
            let before = replace(&mut seen_bytes, self.puller.received_bytes());
            attempt.advance(seen_bytes - before);
        }
    }

    /// Uploads what the farm lacks of these paths' closure, as [`Nix::pull`] downloads. What of
    /// it has entered the store during the attempt counts as the worker's own.
    pub(crate) async fn push(
        &self,
        session: &mut Session,
        roots: &[StorePath],
        attempt: &Attempt,
    ) -> Result<Transfer, Failure> {
        self.own_paths.note_recent(session, roots, attempt.age()).await.map_err(store_fault)?;
        self.push_as(Some(self.uploader(attempt)), session, roots, attempt).await
    }

    async fn push_as(
        &self,
        uploader: Option<Uploader>,
        session: &mut Session,
        roots: &[StorePath],
        attempt: &Attempt,
    ) -> Result<Transfer, Failure> {
        self.own_paths.tidy(session).await.map_err(store_fault)?;
        let mut copy = RetriedCopy::new("upload a path", attempt);
        let pushing = async {
            loop {
                let report = |now| copy.note(now);
                match copy::push(session, &self.client, roots, uploader.as_ref(), report).await {
                    Ok(_) => return Ok(()),
                    Err(error) => copy.pause_after(error).await?,
                }
            }
        };
        let pushed = attempt.unless_halted(pushing).await;
        session.count(copy.total.bytes);
        pushed.map(|()| copy.transfer())
    }

    /// Uploads the outputs, as the last stage of a build or a substitution.
    pub(super) async fn upload(
        &self,
        session: &mut Session,
        outputs: &[StorePath],
        upload: Upload,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        attempt.enter(Stage::Upload);
        let uploader = match upload {
            Upload::Built(inputs) | Upload::JustBuilt(inputs) => Some(Uploader {
                inputs,
                cache_epoch: attempt.cache_epoch,
                ..self.uploader(attempt)
            }),
            Upload::Substituted => None,
        };
        if let Upload::JustBuilt(inputs) = upload
            && let Some(bundle) = self.enclosable(session, outputs, attempt).await?
        {
            let paths = EnclosedPaths { bundle, inputs, cache_epoch: attempt.cache_epoch };
            result.enclosed.get_or_insert_default().paths = Some(paths);
        } else {
            result.measured.upload = Some(self.push_as(uploader, session, outputs, attempt).await?);
        }
        let infos = session.path_infos(outputs).await.map_err(store_fault)?.into_iter().flatten();
        let outputs: BTreeMap<_, _> = infos.map(|info| (info.path, info.nar_bytes)).collect();
        result.produced = Some(Box::new(Produced { outputs, ..Produced::default() }));
        Ok(())
    }

    /// A bundle of the outputs, if they may go with the attempt's result.
    async fn enclosable(
        &self,
        session: &mut Session,
        outputs: &[StorePath],
        attempt: &Attempt,
    ) -> Result<Option<Encoded>, Failure> {
        if attempt.enclosed.is_none() {
            return Ok(None);
        }
        self.own_paths.tidy(session).await.map_err(store_fault)?;
        let bundle = copy::small_bundle(session, outputs, MAX_ENCLOSED_BYTES).await;
        Ok(bundle.map_err(Failure::cannot("read an output"))?.map(Encoded))
    }

    /// Reads a `.drv` file from the assignment or the farm's cache. It does not enter the store.
    pub(super) async fn derivation(
        &self,
        path: &StorePath,
        attempt: &Attempt,
    ) -> Result<Derivation, Failure> {
        let mut copy = RetriedCopy::new("download the derivation", attempt);
        let mut enclosed = attempt.enclosed.as_ref().and_then(|it| it.derivation.as_ref());
        let text = loop {
            let read = match enclosed.take() {
                Some(Encoded(bundle)) => copy::text_in(Reader::new(bundle.as_slice()), path).await,
                None => copy::derivation_text(&self.client, path).await,
            };
            match read {
                Ok(text) => break text,
                Err(error) => copy.pause_after(error).await?,
            }
        };
        Derivation::parse(path, &text).map_err(|error| Failure::of_job(error.to_string()))
    }
}

/// One copy through all its tries, each of which moves only what is still lacking.
struct RetriedCopy<'a> {
    action: &'static str,
    attempt: &'a Attempt,
    began: Instant,
    retries: Retries,
    total: Amount,
    furthest: u64,
}

impl<'a> RetriedCopy<'a> {
    fn new(action: &'static str, attempt: &'a Attempt) -> Self {
        let (retries, total) = Default::default();
        Self { action, attempt, began: Instant::now(), retries, total, furthest: 0 }
    }

    /// Counts as progress only what goes beyond every earlier try.
    fn note(&mut self, Progress { done, total }: Progress) {
        if total.bytes > self.total.bytes {
            self.total = total;
        }
        let position = self.total.bytes - total.bytes + done.bytes;
        let gained = position.saturating_sub(self.furthest);
        self.furthest += gained;
        self.attempt.advance(gained);
    }

    /// Pauses if another try is worth it.
    async fn pause_after(&mut self, error: CopyError) -> Result<(), Failure> {
        // The service plans the job again, so that it waits without a slot or has the path built.
        if let CopyError::NotInCache(_)
        | CopyError::Farm(ClientError::Refused { code: ErrorCode::Upstream, .. }) = &error
        {
            return Err(Failure::new(
                Outcome::Deferred,
                format!("cannot {}: {error}", self.action),
            ));
        }
        let is_away = matches!(&error, CopyError::Farm(error) if Retries::is_away(error));
        if self.retries.pause(is_away, error.is_transient()).await {
            return Ok(());
        }
        let outcome = match error {
            CopyError::Farm(error) => return Err(transfer::failure(self.action, error)),
            CopyError::Store(_) | CopyError::NotInStore(_) | CopyError::Differs(_) => {
                return Err(Failure::cannot(self.action)(error));
            }
            CopyError::NotInCache(_) | CopyError::Download { .. } => Outcome::Lost,
        };
        Err(Failure::new(outcome, format!("cannot {}: {error}", self.action)))
    }

    fn transfer(&self) -> Transfer {
        let paths = self.total.paths.try_into().unwrap_or(u32::MAX);
        Transfer { bytes: self.total.bytes, paths, ..self.attempt.transfer(self.began, []) }
    }
}
