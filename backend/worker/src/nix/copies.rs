//! Getting rid of a copy of a store path that must not be used, so that another can take its place.
//!
//! Nix deletes it, and refuses while a build, a process or a root needs it. In a shared store the
//! worker also leaves what it did not add. It reports each such copy until that is gone, and the
//! service meanwhile sends the jobs that have met it elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::mem::replace;
use std::slice::from_ref;
use std::sync::Mutex;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tally_model::Outcome;
use tally_model::nix::{PathInfo, StorePath};
use tally_nix::daemon::{Connection, DaemonError, Options};
use tally_protocol::poll::MAX_KEPT_COPIES;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::{Nix, Session};
use crate::attempt::Attempt;
use crate::error::Failure;
use crate::lock;

/// Nix dates paths in whole seconds, and a new copy must be later than all that was built on the
/// old one. The pause also lets other attempts that have met the copy let go of it.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// The pauses between tries, each of which makes Nix search the machine for roots.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(FIRST_PAUSE)
    .with_max_delay(Duration::from_secs(30))
    .without_max_times();
/// After this an attempt has to meet a copy again, since the farm may have come to serve it.
const LONGEST_REPORT: Duration = Duration::from_hours(1);

#[derive(Default)]
pub(crate) struct KeptCopies {
    /// Each copy, with when an attempt last met it.
    copies: Mutex<BTreeMap<StorePath, (PathInfo, Instant)>>,
    added: Notify,
    /// Says that the report has become shorter.
    pub(crate) news: Notify,
    /// Held while a copy is removed, so that nobody deletes the one that takes its place.
    removing: tokio::sync::Mutex<()>,
}

impl KeptCopies {
    pub(crate) fn report(&self) -> Vec<StorePath> {
        lock(&self.copies).keys().cloned().collect()
    }

    fn add(&self, copy: &PathInfo) {
        let mut copies = lock(&self.copies);
        if copies.len() >= MAX_KEPT_COPIES {
            copies.pop_first();
        }
        copies.insert(copy.path.clone(), (copy.clone(), Instant::now()));
        self.added.notify_one();
    }
}

impl Nix {
    /// Deletes these copies and what refers to them. The session lets go of all that it has kept.
    pub(super) async fn discard(
        &self,
        session: &mut Session,
        copies: &[PathInfo],
        why: &str,
        attempt: &Attempt,
    ) -> Result<(), Failure> {
        // A connection's roots end only with it, and an idle one may hold the copies too.
        self.own_paths.note(session.take_added());
        self.sessions.close_idle().await;
        replace(session, self.session().await?).close().await;
        sleep(FIRST_PAUSE).await;
        let kept = self.remove(copies).await.map_err(Failure::cannot("replace a store path"))?;
        let Some(kept) = kept else {
            for PathInfo { path, .. } in copies {
                attempt.log.write(format!("tally: replacing {path} here, as {why}\n").as_bytes());
            }
            return Ok(());
        };
        self.kept_copies.add(kept);
        let path = &kept.path;
        let message = format!(
            "the worker must replace {path}, as {why}, but its copy is in use or not its own"
        );
        Err(Failure {
            kept_copy: Some(path.clone()),
            ..Failure::new(Outcome::WorkerFault, message)
        })
    }

    /// Goes on trying to remove the copies that are reported, for as long as it is polled.
    pub(crate) async fn retry_kept_copies(&self) -> Infallible {
        let (kept, mut backoff, mut pause) = (&self.kept_copies, BACKOFF.build(), None);
        loop {
            if timeout(pause.unwrap_or(Duration::MAX), kept.added.notified()).await.is_ok() {
                backoff = BACKOFF.build();
                pause = backoff.next();
                continue;
            }
            let copies = lock(&kept.copies).clone();
            pause = backoff.next().filter(|_| !copies.is_empty());
            for (path, (copy, met_at)) in copies {
                if met_at.elapsed() > LONGEST_REPORT
                    || self.remove(from_ref(&copy)).await == Ok(None)
                {
                    lock(&kept.copies).remove(&path);
                    kept.news.notify_one();
                }
            }
        }
    }

    /// Removes these copies, and returns one that has to stay, if any has.
    async fn remove<'a>(&self, copies: &'a [PathInfo]) -> Result<Option<&'a PathInfo>, String> {
        let _removing = self.kept_copies.removing.lock().await;
        self.sessions.close_idle().await;
        let mut daemon = self.sessions.open_unmeasured().await?;
        let store = &mut daemon.connection;
        let removing = async {
            // Otherwise a `.drv` file that refers to a copy would stay for the sake of its outputs.
            let overrides = vec![("keep-derivations".into(), "false".into())];
            store.set_options(&Options { overrides, ..Options::default() }).await?;
            if !self.delete(store, copies).await? {
                for copy in copies {
                    if copies.len() == 1 || !self.delete(store, from_ref(copy)).await? {
                        return Ok(Some(copy));
                    }
                }
            }
            Ok::<_, DaemonError>(None)
        };
        let kept = removing.await;
        self.note_change();
        daemon.close().await;
        kept.map_err(|error| error.to_string())
    }

    /// Says whether the store is rid of them all. It may have other content under their paths.
    async fn delete(
        &self,
        store: &mut Connection,
        copies: &[PathInfo],
    ) -> Result<bool, DaemonError> {
        let mut pending = Vec::new();
        for copy in copies {
            let local = store.path_info(&copy.path).await?;
            pending.extend(local.filter(|it| it.nar_hash == copy.nar_hash).map(|it| it.path));
        }
        let mut doomed = BTreeSet::new();
        while let Some(path) = pending.pop() {
            if doomed.insert(path.clone()) {
                pending.extend(store.referrers(&path).await?);
            }
        }
        let doomed = Vec::from_iter(doomed);
        let mut found = store.registrations(&doomed).await?.into_iter().flatten();
        if !self.is_private
            && !found.all(|it| self.own_paths.contains(&it.info.path, it.entered_secs))
        {
            return Ok(false);
        }
        if doomed.is_empty() {
            return Ok(true);
        }
        match store.delete(&doomed).await {
            Err(DaemonError::Refused(_)) => Ok(false),
            deleted => deleted.map(|_| true),
        }
    }
}
