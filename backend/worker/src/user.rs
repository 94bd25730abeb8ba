//! The user who runs commands.

use std::fs;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{WorkerError, sys};

/// A user other than the worker's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct JobUser {
    pub(crate) uid: u32,
    pub(crate) gid: u32,
}

impl JobUser {
    /// For a container that lists no users.
    const NOBODY: Self = Self { uid: 65_534, gid: 65_534 };

    /// Who runs commands. `None`, with a warning, means the worker's own user.
    pub(crate) fn choose(
        name: Option<&str>,
        state_dir: &Path,
    ) -> Result<Option<Self>, WorkerError> {
        let own = rustix::process::geteuid();
        let probe = tempfile::tempfile_in(state_dir).map_err(WorkerError::at(state_dir))?;
        // The root of a user namespace may have no other user to become.
        let usable =
            |user: &Self| own.is_root() && fchown(&probe, Some(user.uid), Some(user.gid)).is_ok();
        let chosen = match name.map(|name| (name, sys::find_user(name))) {
            None => Some(sys::find_user("nobody").unwrap_or(Self::NOBODY)).filter(usable),
            Some((_, Some(user))) if user.uid == own.as_raw() => None,
            Some((_, Some(user))) if usable(&user) => Some(user),
            Some((name, Some(_))) => {
                return Err(WorkerError::Config(format!(
                    "only root can run commands as {name:?}; start the worker as root, or name no job user"
                )));
            }
            Some((name, None)) => {
                return Err(WorkerError::Config(format!(
                    "there is no user {name:?} to run commands as; create it, or name another"
                )));
            }
        };
        if chosen.is_none() {
            tracing::warn!(
                "commands run as this worker's own user, so whoever submits jobs gains its privileges \
                 and can read its token; a worker started as root runs them as `nobody`"
            );
        }
        Ok(chosen)
    }

    /// Whether the permission bits let this user into the directory, and all those above it. Of a
    /// file, the same bits say whether they can run it.
    pub(crate) fn can_enter(self, directory: &Path) -> bool {
        let admits = |path: &Path| {
            fs::metadata(path).is_ok_and(|metadata| {
                let search_bit = match (metadata.uid() == self.uid, metadata.gid() == self.gid) {
                    (true, _) => 0o100,
                    (false, true) => 0o010,
                    (false, false) => 0o001,
                };
                metadata.mode() & search_bit != 0
            })
        };
        directory.ancestors().all(admits)
            && directory.canonicalize().is_ok_and(|real| real.ancestors().all(admits))
    }
}
