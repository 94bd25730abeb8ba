//! The data directory.
//!
//! Other users may enter it, because a worker on the same host keeps its attempts' directories
//! below it. All that the service keeps there is private, but for `url` and `cache.pub`.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::StartError;

pub(crate) const PRIVATE_FILE: u32 = 0o600;
pub(crate) const PUBLIC_FILE: u32 = 0o644;
const LOCK_FILE: &str = "service.lock";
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
