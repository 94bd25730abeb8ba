//! Nameless files, for what is too large for memory.

use std::path::PathBuf;
use std::{env, io};

use tokio::fs::File;

/// It avoids `/tmp`, since that is often in memory.
pub(crate) fn scratch_directory() -> PathBuf {
    let named = env::var_os("TMPDIR").filter(|dir| !dir.is_empty());
    named.map_or_else(|| PathBuf::from("/var/tmp"), PathBuf::from)
}

pub(crate) fn scratch_file() -> io::Result<File> {
    let dir = scratch_directory();
    let file = tempfile::tempfile_in(&dir).or_else(|error| tempfile::tempfile().map_err(|_| error));
    file.map(File::from_std).map_err(|error| {
        io::Error::other(format!("cannot make a file in {}: {error}; set TMPDIR", dir.display()))
    })
}
