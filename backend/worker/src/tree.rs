//! Removing what a job has left, however deep it is and whatever its modes are.
//!
//! It does not recurse, holds few descriptors, builds no path and follows no link.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, chmodat, fchmod, fstat, openat, unlinkat};
use rustix::io::Errno;

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

/// A directory on the way from the top to the one that is open.
struct Level {
    name: CString,
    identity: (u64, u64),
    /// The subdirectories that are yet to be removed. All else is gone, or cannot be removed.
    subdirectories: Vec<CString>,
}

/// Removes a file, or a directory with as much in it as can be removed.
pub(crate) fn remove(top: &Path) -> io::Result<()> {
    if !top.symlink_metadata()?.is_dir() {
        return std::fs::remove_file(top);
    }
    // Most directories are empty.
    if std::fs::remove_dir(top).is_ok() {
        return Ok(());
    }
    let mut first_error = None;
    let mut note = |error: Errno| _ = first_error.get_or_insert(error);
    let (mut open, level) = enter(CWD, &CString::new(top.as_os_str().as_bytes())?, &mut note)?;
    let mut levels = vec![level];
    while let Some(mut level) = levels.pop() {
        if let Some(name) = level.subdirectories.pop() {
            levels.push(level);
            match enter(&open, &name, &mut note) {
                Ok((directory, below)) => {
                    open = directory;
                    levels.push(below);
                }
                Err(error) => note(error),
            }
        } else if let Some(above) = levels.last() {
            open = openat(&open, c"..", DIRECTORY, Mode::empty())?;
            // Otherwise the way up would lead out of the tree.
            if identity(&open)? != above.identity {
                return Err(io::Error::other("a directory was moved while it was being removed"));
            }
            unlinkat(&open, &level.name, AtFlags::REMOVEDIR).unwrap_or_else(&mut note);
        }
    }
    std::fs::remove_dir(top).map_err(|error| first_error.map_or(error, io::Error::from))
}

/// Opens a directory, and removes all from it that is not another.
fn enter(
    parent: impl std::os::fd::AsFd,
    name: &CStr,
    note: &mut impl FnMut(Errno),
) -> Result<(OwnedFd, Level), Errno> {
    let open = || openat(&parent, name, DIRECTORY, Mode::empty());
    let directory = match open() {
        // Root needs no permission, and must not change any by a name that a job can bend.
        Err(Errno::ACCESS) if !rustix::process::geteuid().is_root() => {
            chmodat(&parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| open())?
        }
        opened => opened?,
    };
    // If this fails and was needed, that shows when something is removed.
    let _ = fchmod(&directory, Mode::RWXU);
    let mut subdirectories = Vec::new();
    for entry in Dir::read_from(&directory)? {
        let entry = entry?;
        let name = entry.file_name();
        if name == c"." || name == c".." {
            continue;
        }
        match unlinkat(&directory, name, AtFlags::empty()) {
            Ok(()) | Err(Errno::NOENT) => {}
            Err(Errno::ISDIR) => subdirectories.push(name.into()),
            Err(error) => note(error),
        }
    }
    let level = Level { name: name.into(), identity: identity(&directory)?, subdirectories };
    Ok((directory, level))
}

fn identity(directory: &OwnedFd) -> Result<(u64, u64), Errno> {
    // A device's number is signed on macOS.
    fstat(directory).map(|status| (status.st_dev as _, status.st_ino))
}

#[cfg(test)]
mod tests {
    use rustix::fs::{mkdirat, symlinkat};

    use super::*;

    #[test]
    fn a_deep_and_closed_tree_goes_on_a_small_stack_and_what_it_links_to_stays() {
        let home = tempfile::tempdir().unwrap();
        let (top, kept) = (home.path().join("top"), home.path().join("kept/file"));
        for directory in [&top, &kept] {
            std::fs::create_dir_all(directory).unwrap();
        }
        let mut open = openat(CWD, &top, DIRECTORY, Mode::empty()).unwrap();
        for depth in 0..5000 {
            mkdirat(&open, "down", Mode::RWXU).unwrap();
            if depth % 1000 == 0 {
                mkdirat(&open, "beside", Mode::empty()).unwrap();
                symlinkat(home.path().join("kept"), &open, "link").unwrap();
            }
            let below = openat(&open, "down", DIRECTORY, Mode::empty()).unwrap();
            fchmod(std::mem::replace(&mut open, below), Mode::empty()).unwrap();
        }
        drop(open);
        let thread = std::thread::Builder::new().stack_size(128 << 10);
        thread.spawn(move || remove(&top)).unwrap().join().unwrap().unwrap();
        assert!(!home.path().join("top").exists() && kept.exists());
    }
}
