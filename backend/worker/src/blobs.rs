//! The worker's own cache of file contents: the least recently used go first, and pinned ones stay.
//!
//! Nothing here is synced. Instead, what an earlier boot left is hashed again before its first use.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tally_model::Blob;
use tempfile::{NamedTempFile, TempPath};

use crate::lock;

pub(crate) struct Blobs {
    directory: PathBuf,
    limit_bytes: u64,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    entries: HashMap<Blob, Entry>,
    /// What may be evicted, by when it was released.
    unpinned: BTreeMap<u64, Blob>,
    /// The cache's size. It includes what is pinned but has yet to arrive, so that room is made
    /// first.
    bytes: u128,
    releases: u64,
    generation: u64,
}

#[derive(Default)]
struct Entry {
    presence: Presence,
    pins: usize,
    released: u64,
    download: Arc<Download>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    #[default]
    Absent,
    /// An earlier boot left the file, so it must be hashed before use.
    Unchecked,
    Present,
}

/// Lets one attempt get a blob while the others that need it watch.
#[derive(Default)]
pub(crate) struct Download {
    pub(crate) turn: tokio::sync::Mutex<()>,
    pub(crate) bytes: AtomicU64,
}

impl Blobs {
    pub(crate) fn open(directory: &Path, limit_bytes: u64) -> io::Result<Arc<Self>> {
        let blobs = Self { directory: directory.into(), limit_bytes, index: Mutex::default() };
        blobs.make_directory()?;
        let mut found = Vec::new();
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            match entry.file_name().to_str().and_then(parse_name) {
                Some(blob) => found.push((entry.metadata()?.modified()?, blob)),
                // A transfer that a crash cut short.
                None => drop(fs::remove_file(entry.path())),
            }
        }
        found.sort_unstable();
        let mut index = lock(&blobs.index);
        for (_, blob) in found {
            index.pin(blob).presence = Presence::Unchecked;
            index.release(blob);
        }
        blobs.evict(&mut index);
        drop(index);
        Ok(Arc::new(blobs))
    }

    /// Keeps these blobs, and room for those of them that are absent, until the pins are dropped.
    pub(crate) fn pin(self: &Arc<Self>, wanted: impl IntoIterator<Item = Blob>) -> Vec<Pinned> {
        let mut index = lock(&self.index);
        let pin =
            |blob| Pinned { blobs: self.clone(), blob, download: index.pin(blob).download.clone() };
        let pins = wanted.into_iter().map(pin).collect();
        self.evict(&mut index);
        pins
    }

    /// The size and number of the blobs that would have to be downloaded.
    pub(crate) fn missing(&self, wanted: &[Blob]) -> (u64, u32) {
        let index = lock(&self.index);
        let absent = wanted.iter().filter(|blob| index.presence(blob) == Presence::Absent);
        absent.fold((0, 0), |(bytes, paths), blob| (blob.bytes.saturating_add(bytes), paths + 1))
    }

    /// A number that changes whenever [`Blobs::missing`] may have.
    pub(crate) fn generation(&self) -> u64 {
        lock(&self.index).generation
    }

    /// A file for [`Pinned::adopt`], which is removed if it is dropped instead.
    pub(crate) fn temp_file(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(&self.directory).or_else(|error| match error.kind() {
            ErrorKind::NotFound => {
                self.make_directory().and_then(|()| NamedTempFile::new_in(&self.directory))
            }
            _ => Err(error),
        })
    }

    pub(crate) fn path(&self, blob: Blob) -> PathBuf {
        self.directory.join(format!("{}-{}", blob.digest, blob.bytes))
    }

    /// Opens a pinned blob, and marks it as used for the next boot to see.
    pub(crate) fn read(&self, blob: Blob) -> io::Result<File> {
        let file = File::open(self.path(blob))?;
        file.set_modified(SystemTime::now())?;
        Ok(file)
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }

    pub(crate) fn evictable_bytes(&self) -> u64 {
        lock(&self.index).unpinned.values().map(|blob| blob.bytes).fold(0, u64::saturating_add)
    }

    /// Evicts this much, or all that is not pinned.
    pub(crate) fn shrink_by(&self, bytes: u64) {
        let mut index = lock(&self.index);
        let limit_bytes = index.bytes.saturating_sub(bytes.into());
        self.evict_to(limit_bytes, &mut index);
    }

    fn make_directory(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.directory)
    }

    fn evict(&self, index: &mut Index) {
        self.evict_to(self.limit_bytes.into(), index);
    }

    fn evict_to(&self, limit_bytes: u128, index: &mut Index) {
        while index.bytes > limit_bytes
            && let Some((_, blob)) = index.unpinned.pop_first()
        {
            index.remove(blob);
            index.generation += 1;
            // If it cannot be removed, the next boot finds it again.
            let _ = fs::remove_file(self.path(blob));
        }
    }
}

fn parse_name(name: &str) -> Option<Blob> {
    let (digest, bytes) = name.split_once('-')?;
    Some(Blob { digest: digest.parse().ok()?, bytes: bytes.parse().ok()? })
}

impl Index {
    fn presence(&self, blob: &Blob) -> Presence {
        self.entries.get(blob).map_or(Presence::Absent, |entry| entry.presence)
    }

    fn pin(&mut self, blob: Blob) -> &mut Entry {
        let entry = self.entries.entry(blob).or_insert_with(|| {
            self.bytes += u128::from(blob.bytes);
            Entry::default()
        });
        self.unpinned.remove(&entry.released);
        entry.pins += 1;
        entry
    }

    fn release(&mut self, blob: Blob) {
        let Some(entry) = self.entries.get_mut(&blob) else { return };
        entry.pins -= 1;
        match (entry.pins, entry.presence) {
            (0, Presence::Absent) => self.remove(blob),
            (0, _) => {
                self.releases += 1;
                entry.released = self.releases;
                self.unpinned.insert(entry.released, blob);
            }
            _ => {}
        }
    }

    fn remove(&mut self, blob: Blob) {
        self.entries.remove(&blob);
        self.bytes -= u128::from(blob.bytes);
    }
}

/// A claim on a blob's place in the cache.
pub(crate) struct Pinned {
    blobs: Arc<Blobs>,
    pub(crate) blob: Blob,
    pub(crate) download: Arc<Download>,
}

impl Pinned {
    pub(crate) fn presence(&self) -> Presence {
        lock(&self.blobs.index).presence(&self.blob)
    }

    pub(crate) fn set_presence(&self, presence: Presence) {
        let mut index = lock(&self.blobs.index);
        index.generation += 1;
        index.entries.entry(self.blob).and_modify(|entry| entry.presence = presence);
    }

    /// Takes a temporary file that is known to hold this blob.
    pub(crate) fn adopt(&self, temp_file: TempPath) -> io::Result<()> {
        let path = self.blobs.path(self.blob);
        if self.presence() != Presence::Present || !path.exists() {
            temp_file.persist(path)?;
            self.set_presence(Presence::Present);
        }
        Ok(())
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let mut index = lock(&self.blobs.index);
        index.release(self.blob);
        self.blobs.evict(&mut index);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tally_model::Digest;

    use super::*;

    fn blob(name: u8) -> Blob {
        Blob { digest: Digest([name; 32]), bytes: 10 }
    }

    fn add(blobs: &Arc<Blobs>, name: u8) -> Vec<Pinned> {
        let pins = blobs.pin([blob(name)]);
        pins[0].adopt(blobs.temp_file().unwrap().into_temp_path()).unwrap();
        pins
    }

    fn held(blobs: &Blobs) -> Vec<u8> {
        let held: Vec<_> = (0..10).filter(|name| blobs.missing(&[blob(*name)]) == (0, 0)).collect();
        assert_eq!(fs::read_dir(&blobs.directory).unwrap().count(), held.len());
        held
    }

    #[test]
    fn the_least_recently_used_goes_first() {
        let directory = tempfile::tempdir().unwrap();
        let blobs = Blobs::open(directory.path(), 30).unwrap();
        for name in [1, 2, 3, 1, 4] {
            add(&blobs, name);
        }
        assert_eq!(held(&blobs), [1, 3, 4]);
    }

    #[test]
    fn what_is_pinned_stays_even_above_the_limit() {
        let directory = tempfile::tempdir().unwrap();
        let blobs = Blobs::open(directory.path(), 10).unwrap();
        add(&blobs, 1);
        let wanted = blobs.pin([blob(2), blob(1)]);
        let third = add(&blobs, 3);
        assert_eq!(held(&blobs), [1, 3]);
        drop((wanted, third));
        assert_eq!(held(&blobs), [3]);
    }

    #[test]
    fn a_restart_keeps_the_order_of_use_and_drops_drafts() {
        let directory = tempfile::tempdir().unwrap();
        let blobs = Blobs::open(directory.path(), 30).unwrap();
        for name in [1, 2, 3] {
            add(&blobs, name);
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(name.into());
            File::open(blobs.path(blob(name))).unwrap().set_modified(long_ago).unwrap();
        }
        blobs.read(blob(1)).unwrap();
        blobs.temp_file().unwrap().keep().unwrap();
        assert_eq!(held(&Blobs::open(directory.path(), 20).unwrap()), [1, 3]);
    }
}
