//! The data directory.
//!
//! Other users may enter it, because a worker on the same host keeps its attempts' directories
//! below it. All that the service keeps there is private, but for `url` and `cache.pub`.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::{Result, StartError};

pub(crate) const PRIVATE_FILE: u32 = 0o600;
pub(crate) const PUBLIC_FILE: u32 = 0o644;
const LOCK_FILE: &str = "service.lock";
const SPARE_FILE: &str = "spare";
/// Enough for a start and the first commits after it.
const SPARE_BYTES: u64 = 4 << 20;
const PRIVATE_DIR: u32 = 0o700;
const PUBLIC_DIR: u32 = 0o755;

/// Creates the directory if need be, and keeps other services out for as long as the file is open.
pub(crate) fn lock(dir: &Path) -> Result<File, StartError> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(PUBLIC_DIR)
        .create(dir)
        .map_err(StartError::at(dir))?;
    let path = dir.join(LOCK_FILE);
    let file = OpenOptions::new().append(true).create(true).mode(PRIVATE_FILE).open(&path);
    let file = file.map_err(StartError::at(&path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StartError::DataDirInUse(dir.into())),
        Err(TryLockError::Error(error)) => Err(StartError::at(&path)(error)),
    }
}

/// Whether a service is running on this data directory.
pub fn data_dir_in_use(dir: &Path) -> bool {
    let lock = File::open(dir.join(LOCK_FILE));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The directory of an SQLite database is the one that may have a disk of its own.
fn spare_home(dir: &Path) -> PathBuf {
    Some(dir.join("database")).filter(|database| database.is_dir()).unwrap_or_else(|| dir.into())
}

fn has_free(dir: &Path, bytes: u64) -> bool {
    rustix::fs::statvfs(dir).is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >= bytes)
}

/// Takes some room for a start after something else has filled the disk, if it can.
pub(crate) fn set_room_aside(dir: &Path) {
    let home = spare_home(dir);
    if has_free(&home, 3 * SPARE_BYTES)
        && let Ok(file) = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(PRIVATE_FILE)
            .open(home.join(SPARE_FILE))
    {
        let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, SPARE_BYTES);
    }
}

/// Gives that room up if the disk is full.
pub(crate) fn free_room_if_needed(dir: &Path) {
    let home = spare_home(dir);
    if !has_free(&home, SPARE_BYTES) && fs::remove_file(home.join(SPARE_FILE)).is_ok() {
        tracing::warn!("the disk of {} is full; make room soon", home.display());
    }
}

/// A directory that no other user can enter, even if a restored backup has left it open.
pub(crate) fn private_dir(path: PathBuf) -> Result<PathBuf, StartError> {
    let created = fs::DirBuilder::new().recursive(true).mode(PRIVATE_DIR).create(&path);
    let closed = created.and_then(|()| set_mode(&path, PRIVATE_DIR));
    closed.map_err(StartError::at(&path))?;
    Ok(path)
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Replaces a file with one line. A reader, even after a crash, finds the old line or the new.
pub(crate) fn write_line(dir: &Path, name: &str, line: &str, mode: u32) -> io::Result<()> {
    let draft = dir.join(format!(".{name}.new"));
    match fs::remove_file(&draft) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&draft)?;
    writeln!(file, "{line}")?;
    file.sync_all()?;
    fs::rename(draft, dir.join(name))?;
    File::open(dir)?.sync_all()
}
