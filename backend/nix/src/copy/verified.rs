//! The closures in which a store was found to have the farm's copy of every path.
//!
//! A path stays in a store only with all that it refers to. So while the store has the same
//! registration of a path, nothing below that path needs another look.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};

use super::Fingerprints;
use crate::daemon::{Connection, DaemonError, Registration};

/// The records are all dropped when there are more than this, which take about 20 MB.
const MAX_NOTES: usize = 100_000;

#[derive(Default)]
pub(super) struct Verified(Mutex<HashMap<StorePath, Note>>);

#[derive(Clone, Copy)]
struct Note {
    fingerprint: Digest,
    nar_hash: Digest,
    entered_secs: u64,
    /// The cache's epoch in which the farm had this fingerprint too.
    epoch: Option<u64>,
}

impl Verified {
    /// Gives the roots about which the farm has to be asked, and the fingerprints of the others.
    pub(super) async fn recall(
        &self,
        store: &mut Connection,
        roots: &[StorePath],
        epoch: Option<u64>,
    ) -> Result<(Vec<StorePath>, Fingerprints), DaemonError> {
        let (mut unverified, mut fingerprints) = (Vec::new(), Fingerprints::default());
        for (root, local) in roots.iter().zip(rooted(store, roots).await?) {
            let note = local.and_then(|local| self.note_of(&local));
            match note.filter(|note| epoch.is_some() && note.epoch == epoch) {
                Some(note) => fingerprints.insert(root.clone(), note.fingerprint),
                None => unverified.push(root.clone()),
            }
        }
        Ok((unverified, fingerprints))
    }

    /// What is left of the farm's closure of `roots` without the closures that are verified.
    pub(super) async fn leave_out(
        &self,
        store: &mut Connection,
        roots: &[StorePath],
        closure: Vec<PathInfo>,
        fingerprints: &Fingerprints,
        epoch: Option<u64>,
    ) -> Result<Vec<PathInfo>, DaemonError> {
        let is_noted = |path: &StorePath| {
            self.notes().get(path).is_some_and(|note| note.fingerprint == fingerprints.of(path))
        };
        let (mut reached, mut tops) = (HashSet::<_>::from_iter(roots), Vec::new());
        for info in closure.iter().rev() {
            match reached.contains(&info.path) {
                true if is_noted(&info.path) => tops.push(info.path.clone()),
                true => reached.extend(&info.references),
                false => {}
            }
        }
        let mut covered = HashSet::new();
        for local in rooted(store, &tops).await?.into_iter().flatten() {
            let fingerprint = fingerprints.of(&local.info.path);
            if self.note_of(&local).is_some_and(|note| note.fingerprint == fingerprint) {
                self.note(&local, fingerprint, epoch);
                covered.insert(local.info.path);
            }
        }
        let mut rest = Vec::new();
        for info in closure.into_iter().rev() {
            match covered.contains(&info.path) {
                true => covered.extend(info.references),
                false => rest.push(info),
            }
        }
        rest.reverse();
        Ok(rest)
    }

    /// Records a path as verified. Call it only once its whole closure is known to be the farm's.
    pub(super) fn note(&self, local: &Registration, fingerprint: Digest, epoch: Option<u64>) {
        let (nar_hash, entered_secs) = (local.info.nar_hash, local.entered_secs);
        let mut notes = self.notes();
        if notes.len() >= MAX_NOTES {
            notes.clear();
        }
        notes.insert(local.info.path.clone(), Note { fingerprint, nar_hash, entered_secs, epoch });
    }

    fn note_of(&self, local: &Registration) -> Option<Note> {
        let note = self.notes().get(&local.info.path).copied()?;
        (note.nar_hash == local.info.nar_hash && note.entered_secs == local.entered_secs)
            .then_some(note)
    }

    fn notes(&self) -> MutexGuard<'_, HashMap<StorePath, Note>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Adds temporary roots before it asks the store, or a garbage collection could make the answer
/// untrue.
pub(super) async fn rooted(
    store: &mut Connection,
    paths: &[StorePath],
) -> Result<Vec<Option<Registration>>, DaemonError> {
    store.add_temp_roots(paths).await?;
    store.registrations(paths).await
}
