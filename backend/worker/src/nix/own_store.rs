//! Whether a store is the worker's alone, so that all of its garbage is the worker's to remove.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

/// A file in the directory `nix` of a store that a worker has created. It names that worker's state
/// directory.
const MARK: &str = "tally-worker";

/// Call this before Nix opens a store that has its paths in `store_dir`. The store is the worker's
/// if it `is_given` to it, or the worker creates it, has created it, or has it among its state.
///
/// Such a store is closed to other users, since commands could read all projects' builds there.
pub(super) fn claim(store_dir: &Path, state_dir: &Path, is_given: bool) -> bool {
    let nix = store_dir.parent().filter(|_| store_dir.ends_with("nix/store"));
    // Commands may need the programs in the system's store.
    let Some(nix) = nix.filter(|nix| *nix != Path::new("/nix")) else { return is_given };
    let (mark, owner) = (nix.join(MARK), state_dir.as_os_str().as_bytes());
    // What goes wrong here leaves the store shared, or shows when Nix opens it.
    let _ = nix.parent().map(fs::create_dir_all);
    if DirBuilder::new().mode(0o700).create(nix).is_ok() {
        let _ = fs::write(&mark, owner);
    }
    let is_own = is_given
        || fs::read(&mark).is_ok_and(|marked| marked == owner)
        || nix.canonicalize().is_ok_and(|real| real.starts_with(state_dir));
    if is_own {
        let _ = fs::set_permissions(nix, Permissions::from_mode(0o700));
    }
    is_own
}
