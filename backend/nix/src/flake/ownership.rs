//! Repositories within `allowed_paths` that another user owns.
//!
//! Git and libgit2 refuse those, unless the user's own configuration lists them.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::geteuid;

use super::home::Home;
use super::reference::{Location, decoded};

/// The directories of other users that a message quotes. Not every Nix passes on why Git refused.
pub(super) fn others_directories(message: &str) -> impl Iterator<Item = String> {
    message.split('\'').filter_map(|quoted| {
        let Location::Local(path) = Location::of(quoted) else { return None };
        let path = fs::canonicalize(decoded(path)).ok()?;
        let is_others =
            |path: &Path| path.metadata().is_ok_and(|it| it.uid() != geteuid().as_raw());
        (is_others(&path) || is_others(&path.join(".git"))).then(|| path.to_string_lossy().into())
    })
}

impl Home {
    /// Lets later fetches read a repository. Returns whether they could not before.
    pub(super) fn trust_repository(&self, path: &str) -> io::Result<bool> {
        let config = fs::read_to_string(self.git_config()).unwrap_or_default();
        let path = path.replace('\\', r"\\").replace('"', r#"\""#);
        let trust = format!("[safe]\ndirectory = \"{path}\"\ndirectory = \"{path}/.git\"\n");
        let is_new = !config.contains(&trust);
        fs::write(self.git_config(), config + &trust)?;
        Ok(is_new)
    }
}
