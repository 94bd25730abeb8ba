//! The files in a data directory by which a client finds its service: the address, and two tokens.
//!
//! The file `url` outlasts the service, and any program may then take the port. So the service
//! holds a write lock on it, which every reader can test and no other user can take.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use futures_util::future::{BoxFuture, ready};
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{FlockType, fcntl_getlk};
use tempfile::NamedTempFile;

use crate::Guard;

pub const URL_FILE: &str = "url";
pub const ADMIN_TOKEN_FILE: &str = "admin.token";
pub const WORKER_TOKEN_FILE: &str = "worker.token";

/// The service's lock on `url`. It lasts until it is dropped, or until this process closes any
/// other handle on the file.
pub struct Announcement {
    _locked: File,
}

impl Announcement {
    pub fn make(data_dir: &Path, url: &str) -> io::Result<Self> {
        let mut draft = NamedTempFile::new_in(data_dir)?;
        writeln!(draft, "{url}")?;
        fcntl_lock(&draft, FlockOperation::NonBlockingLockExclusive)?;
        draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
        draft.as_file().sync_all()?;
        Ok(Self { _locked: draft.persist(data_dir.join(URL_FILE))? })
    }
}

/// The address of the service that is running on this data directory.
pub fn live_url(data_dir: &Path) -> Option<String> {
    let file = File::open(data_dir.join(URL_FILE)).ok()?;
    fcntl_getlk(&file, &FlockType::ReadLock.into()).ok()??;
    Some(io::read_to_string(file).ok()?.trim().into())
}

/// Lets calls go to an announced address only while its service is there.
#[derive(Debug)]
pub struct WhileServing {
    pub data_dir: PathBuf,
    /// The address that the file held when the client was made.
    pub url: String,
}

impl Guard for WhileServing {
    fn admit<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<(), String>> {
        let dir = self.data_dir.display();
        Box::pin(ready(match live_url(&self.data_dir) {
            Some(url) if url == self.url => Ok(()),
            Some(url) => Err(format!("the service of {dir} is now at {url}")),
            None => Err(format!("no service is running on {dir}")),
        }))
    }
}
