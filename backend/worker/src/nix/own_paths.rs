//! The paths that the worker has put in its store, which are all that it removes from a shared one.
//!
//! Each is noted with a time. If the store dates its copy later, somebody else has added it anew.
//! A note that is lost leaves a path in the store, and never removes one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use tally_model::nix::{PathInfo, StorePath};
use tally_nix::daemon::{Collected, Connection, DaemonError};

use crate::lock;

/// Nix searches for roots once for each request.
const DELETED_AT_ONCE: usize = 256;
/// Fewer notes than this are not worth checking for paths that are gone.
const FEW_NOTES: usize = 10_000;

pub(super) struct OwnPaths {
    /// A line for each path: the Unix time, and the path.
    file: PathBuf,
    notes: Mutex<Notes>,
    /// How far the store's clock is ahead of the worker's, if the store is on another machine.
    clock_ahead_secs: Option<i64>,
}

struct Notes {
    times: HashMap<StorePath, u64>,
    prune_above: usize,
}

impl OwnPaths {
    pub(super) fn open(file: PathBuf, clock_ahead_secs: Option<i64>) -> Self {
        let read = |line: &str| {
            let (secs, path) = line.split_once(' ')?;
            Some((path.parse().ok()?, secs.parse().ok()?))
        };
        let text = fs::read(&file).unwrap_or_default();
        let times = String::from_utf8_lossy(&text).lines().filter_map(read).collect();
        Self { file, notes: Mutex::new(Notes { times, prune_above: FEW_NOTES }), clock_ahead_secs }
    }

    /// A time by the store's clock. Another machine's is known only to the second, so it is taken
    /// to be late by that much.
    fn store_secs(&self, ago: Duration) -> u64 {
        let own = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(ago);
        own.as_secs().saturating_add_signed(self.clock_ahead_secs.map_or(0, |secs| secs + 1))
    }

    /// Notes paths that the worker has just added.
    pub(super) fn note(&self, paths: Vec<StorePath>) {
        if paths.is_empty() {
            return;
        }
        let (now, mut notes) = (self.store_secs(Duration::ZERO), lock(&self.notes));
        let text = lines(paths.iter().map(|path| (path, &now)));
        // On a full disk they are still known in memory, and the next pruning writes them.
        let file = File::options().create(true).append(true).open(&self.file);
        let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
        notes.times.extend(paths.into_iter().map(|path| (path, now)));
    }

    /// Whether the worker added the copy that entered the store at this time.
    pub(super) fn contains(&self, path: &StorePath, entered_secs: u64) -> bool {
        lock(&self.notes).times.get(path) >= Some(&entered_secs)
    }

    /// Notes what is no older than `age` in these closures, for paths that Nix's programs added.
    pub(super) async fn note_recent(
        &self,
        store: &mut Connection,
        roots: &[StorePath],
        age: Duration,
    ) -> Result<(), DaemonError> {
        let (since, mut level, mut seen) = (self.store_secs(age), roots.to_vec(), HashSet::new());
        let is_noted = |path: &StorePath| lock(&self.notes).times.get(path) >= Some(&since);
        while !level.is_empty() {
            level.retain(|path| !is_noted(path) && seen.insert(path.clone()));
            let found = store.dated_path_infos(&level).await?.into_iter().flatten();
            let recent = found.filter(|(_, entered)| *entered >= since);
            let (paths, references): (_, Vec<_>) =
                recent.map(|(info, _)| (info.path, info.references)).unzip();
            self.note(paths);
            level = references.concat();
        }
        Ok(())
    }

    /// Forgets the paths that are gone, whenever the notes have doubled.
    pub(super) async fn tidy(&self, store: &mut Connection) -> Result<(), DaemonError> {
        let is_due = {
            let notes = lock(&self.notes);
            notes.times.len() > notes.prune_above
        };
        if is_due { self.prune(store).await } else { Ok(()) }
    }

    async fn prune(&self, store: &mut Connection) -> Result<(), DaemonError> {
        let asked = lock(&self.notes).times.clone();
        let valid = store.valid_paths(&Vec::from_iter(asked.keys().cloned())).await?;
        let mut notes = lock(&self.notes);
        notes.times.retain(|path, secs| valid.contains(path) || asked.get(path) != Some(secs));
        notes.prune_above = FEW_NOTES.max(2 * notes.times.len());
        let temp_file = self.file.with_extension("new");
        let written = fs::write(&temp_file, lines(notes.times.iter()));
        let _ = written.and_then(|()| fs::rename(temp_file, &self.file));
        Ok(())
    }

    /// Removes about `max_bytes` of the worker's paths that nothing keeps or refers to, oldest
    /// first.
    pub(super) async fn collect(
        &self,
        store: &mut Connection,
        max_bytes: u64,
    ) -> Result<Collected, DaemonError> {
        let garbage = store.garbage().await?;
        let garbage = Vec::from_iter(store.dated_path_infos(&garbage).await?.into_iter().flatten());
        let doomed = choose(&garbage, &lock(&self.notes).times, max_bytes);
        let mut batches = Vec::from_iter(doomed.chunks(DELETED_AT_ONCE).rev());
        let mut total = Collected::default();
        while let Some(batch) = batches.pop() {
            match store.delete(batch).await {
                Ok(Collected { paths, bytes }) => {
                    total = Collected { paths: total.paths + paths, bytes: total.bytes + bytes };
                }
                // Something has come to need one of them.
                Err(DaemonError::Refused(_)) if batch.len() == 1 => {}
                Err(DaemonError::Refused(_)) => {
                    batches.extend(batch.chunks(batch.len().div_ceil(2)).rev());
                }
                Err(error) => return Err(error),
            }
        }
        self.prune(store).await.map(|()| total)
    }
}

/// Which of the garbage to remove, each path before those that it holds.
fn choose(
    garbage: &[(PathInfo, u64)],
    own: &HashMap<StorePath, u64>,
    max_bytes: u64,
) -> Vec<StorePath> {
    let places: HashMap<_, _> = garbage.iter().map(|(info, _)| &info.path).zip(0..).collect();
    // By default Nix keeps a derivation for as long as its output.
    let held_by = |place: usize| {
        let PathInfo { references, deriver, .. } = &garbage[place].0;
        let held = references.iter().chain(deriver).filter_map(|path| places.get(path).copied());
        held.filter(move |other: &usize| *other != place)
    };
    let mut holders = vec![0_u32; garbage.len()];
    (0..garbage.len()).flat_map(held_by).for_each(|place| holders[place] += 1);
    let turn = |place: usize| {
        let (info, entered) = &garbage[place];
        (own.get(&info.path) >= Some(entered)).then_some(Reverse((*entered, place)))
    };
    let unheld = (0..garbage.len()).filter(|place| holders[*place] == 0);
    let mut ready = BinaryHeap::from_iter(unheld.filter_map(turn));
    let (mut doomed, mut bytes) = (Vec::new(), 0);
    while let Some(Reverse((_, place))) = ready.pop().filter(|_| bytes < max_bytes) {
        bytes += garbage[place].0.nar_bytes;
        doomed.push(garbage[place].0.path.clone());
        for held in held_by(place) {
            holders[held] -= 1;
            ready.extend(turn(held).filter(|_| holders[held] == 0));
        }
    }
    doomed
}

fn lines<'a>(notes: impl Iterator<Item = (&'a StorePath, &'a u64)>) -> String {
    notes.map(|(path, secs)| format!("{secs} {path}\n")).collect()
}
