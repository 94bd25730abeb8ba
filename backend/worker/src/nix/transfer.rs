//! Moving closures between the worker's store and the farm's cache.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tally_nix::copy::{self, Amount, CopyError, Progress};
use tally_nix::derivation::Derivation;
use tally_protocol::nix::{Produced, StorePath};
use tally_protocol::poll::{AttemptResult, Transfer};
use tally_protocol::{Outcome, Stage};

use super::session::store_fault;
use super::{Nix, Session};
use crate::attempt::Attempt;
use crate::error::Failure;
use crate::retry::Retries;
use crate::{lock, transfer};

/// How often an attempt looks whether another has downloaded what both need.
const WAITING_INTERVAL: Duration = Duration::from_millis(50);

/// Keeps builds that start together from each downloading the inputs that they share.
#[derive(Default)]
pub(super) struct Downloads {
    claimed: Mutex<HashSet<StorePath>>,
    /// By all attempts together.
    bytes: AtomicU64,
}

struct Claim<'a> {
    downloads: &'a Downloads,
    paths: Vec<StorePath>,
}

impl Downloads {
    /// Waits until no other attempt is downloading any of these that the store lacks.
    async fn claim(
        &self,
        session: &mut Session,
        roots: &[StorePath],
        attempt: &Attempt,
    ) -> Result<Claim<'_>, Failure> {
        let mut paths = roots.to_vec();
        loop {
            let valid = session.valid_paths(&paths).await.map_err(store_fault)?;
            paths.retain(|path| !valid.contains(path));
            {
                let mut claimed = lock(&self.claimed);
                if !paths.iter().any(|path| claimed.contains(path)) {
                    claimed.extend(paths.iter().cloned());
                    return Ok(Claim { downloads: self, paths });
                }
            }
            let before = self.bytes.load(Relaxed);
            tokio::time::sleep(WAITING_INTERVAL).await;
            attempt.advance(self.bytes.load(Relaxed) - before);
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut claimed = lock(&self.downloads.claimed);
        self.paths.iter().for_each(|path| _ = claimed.remove(path));
    }
}

impl Nix {
    /// Downloads what the store lacks of these paths' closure, which the session then keeps.
    /// This outlasts a service that is away or busy, and obeys a halt.
    pub(crate) async fn pull(
        &self,
        session: &mut Session,
        roots: &[StorePath],
        attempt: &Attempt,
    ) -> Result<Transfer, Failure> {
        let mut course = Course::new("download an input", attempt);
        let pulling = async {
            let _claim = self.downloads.claim(session, roots, attempt).await?;
            loop {
                let report = |now| _ = self.downloads.bytes.fetch_add(course.note(now), Relaxed);
                match copy::pull(session, &self.client, roots, report).await {
                    Ok(_) => return Ok(()),
                    Err(error) => course.suffer(error).await?,
                }
            }
        };
        let pulled = attempt.unless_halted(pulling).await;
        if course.total.paths > 0 {
            self.note_change();
        }
        session.count(course.total.bytes);
        pulled.map(|()| course.transfer())
    }

    /// Uploads what the farm lacks of these paths' closure, as [`Nix::pull`] downloads.
    pub(crate) async fn push(
        &self,
        session: &mut Session,
        roots: &[StorePath],
        attempt: &Attempt,
    ) -> Result<Transfer, Failure> {
        let (mut course, uploader) =
            (Course::new("upload a path", attempt), self.uploader(attempt));
        let pushing = async {
            loop {
                let report = |now| _ = course.note(now);
                match copy::push(session, &self.client, roots, Some(&uploader), report).await {
                    Ok(_) => return Ok(()),
                    Err(error) => course.suffer(error).await?,
                }
            }
        };
        let pushed = attempt.unless_halted(pushing).await;
        session.count(course.total.bytes);
        pushed.map(|()| course.transfer())
    }

    /// The last stage of a build or a substitution.
    pub(super) async fn upload(
        &self,
        session: &mut Session,
        outputs: &[StorePath],
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        attempt.enter(Stage::Upload);
        result.measured.upload = Some(self.push(session, outputs, attempt).await?);
        let infos = session.path_infos(outputs).await.map_err(store_fault)?.into_iter().flatten();
        let outputs: BTreeMap<_, _> = infos.map(|info| (info.path, info.nar_bytes)).collect();
        result.produced = Some(Box::new(Produced { outputs, ..Produced::default() }));
        Ok(())
    }

    /// Reads a `.drv` file from the farm's cache. It does not enter the store.
    pub(super) async fn derivation(
        &self,
        path: &StorePath,
        attempt: &Attempt,
    ) -> Result<Derivation, Failure> {
        let mut course = Course::new("download the derivation", attempt);
        let text = loop {
            match copy::derivation_text(&self.client, path).await {
                Ok(text) => break text,
                Err(error) => course.suffer(error).await?,
            }
        };
        Derivation::parse(path, &text).map_err(|error| Failure::of_job(error.to_string()))
    }
}

/// One copy through all its tries, each of which moves only what is still lacking.
struct Course<'a> {
    action: &'static str,
    attempt: &'a Attempt,
    began: Instant,
    retries: Retries,
    total: Amount,
    furthest: u64,
}

impl<'a> Course<'a> {
    fn new(action: &'static str, attempt: &'a Attempt) -> Self {
        let (retries, total) = Default::default();
        Self { action, attempt, began: Instant::now(), retries, total, furthest: 0 }
    }

    /// Counts as progress only what goes beyond every earlier try, and says how much that is.
    fn note(&mut self, Progress { done, total }: Progress) -> u64 {
        if total.bytes > self.total.bytes {
            self.total = total;
        }
        let position = self.total.bytes - total.bytes + done.bytes;
        let gained = position.saturating_sub(self.furthest);
        self.furthest += gained;
        self.attempt.advance(gained);
        gained
    }

    /// Pauses if another try is worth it.
    async fn suffer(&mut self, error: CopyError) -> Result<(), Failure> {
        let is_away = matches!(&error, CopyError::Farm(error) if Retries::is_away(error));
        if self.retries.pause(is_away, error.is_transient()).await {
            return Ok(());
        }
        let outcome = match error {
            CopyError::Farm(error) => return Err(transfer::failure(self.action, error)),
            CopyError::Store(_) | CopyError::NotInStore(_) => {
                return Err(Failure::cannot(self.action)(error));
            }
            CopyError::NotInCache(_) => Outcome::Failed,
            CopyError::Download { .. } => Outcome::Lost,
        };
        Err(Failure::new(outcome, format!("cannot {}: {error}", self.action)))
    }

    fn transfer(&self) -> Transfer {
        let paths = self.total.paths.try_into().unwrap_or(u32::MAX);
        Transfer { bytes: self.total.bytes, paths, ..self.attempt.transfer(self.began, []) }
    }
}
