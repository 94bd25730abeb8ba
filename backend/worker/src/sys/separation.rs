//! What keeps a command from those of other projects, besides its user id.
//!
//! A kernel or container that refuses one of these steps leaves the command without that step.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::NamedTempFile;

use crate::user::Separation;

/// `LANDLOCK_SCOPE_SIGNAL`, of Linux 6.12.
const SCOPE_SIGNAL: u64 = 1 << 1;

/// A supervisor's own view of the file system, which its commands inherit. A view for each command
/// would cost several times as much as starting a process.
#[derive(Default)]
pub(crate) struct Mounts {
    /// Whether the supervisor could get a mount namespace of its own, once that has been tried.
    are_own: Option<bool>,
    /// The files that are bind-mounted over those of the host.
    bind_mounts: BTreeMap<PathBuf, NamedTempFile>,
}

impl Mounts {
    /// Call this before [`confine`](super::confine), in a process that has one thread.
    pub(crate) fn separate(
        &mut self,
        command: &mut Command,
        separation: &Separation,
    ) -> io::Result<()> {
        let are_own = *self.are_own.get_or_insert_with(enter_own_mounts);
        let enter = match separation {
            Separation::ByUser { files, kept_in } => {
                for (path, text) in files.iter().filter(|_| are_own) {
                    self.cover(path, text, kept_in)?;
                }
                || _ = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077))
            }
            Separation::ByDescent => enter_own_domain,
        };
        // SAFETY: between fork and exec this makes plain system calls, and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                enter();
                Ok(())
            })
        };
        Ok(())
    }

    fn cover(&mut self, path: &Path, text: &str, directory: &Path) -> io::Result<()> {
        let identity = |file: fs::Metadata| (file.dev(), file.ino());
        let seen = fs::metadata(path).map(identity)?;
        // A bind mount comes off when the host replaces its file.
        let is_on =
            |cover: &NamedTempFile| cover.as_file().metadata().is_ok_and(|it| identity(it) == seen);
        if !self.bind_mounts.get(path).is_some_and(is_on) {
            let cover = NamedTempFile::new_in(directory)?;
            cover.as_file().set_permissions(Permissions::from_mode(0o644))?;
            let name = |path: &Path| CString::new(path.as_os_str().as_bytes());
            mount(&name(cover.path())?, &name(path)?, c"", libc::MS_BIND, c"");
            self.bind_mounts.insert(path.into(), cover);
        }
        let cover = self.bind_mounts[path].as_file();
        cover.write_all_at(text.as_bytes(), 0)?;
        if cover.metadata()?.len() > text.len() as u64 {
            cover.set_len(text.len() as u64)?;
        }
        Ok(())
    }
}

/// Hides other users' processes. Says whether what this process mounts stays out of the host's sight.
fn enter_own_mounts() -> bool {
    // SAFETY: it takes no pointer.
    let are_own = unsafe { libc::unshare(libc::CLONE_NEWNS) } == 0
        && mount(c"", c"/", c"", libc::MS_REC | libc::MS_SLAVE, c"");
    if are_own {
        // Before Linux 5.8 the option would be the whole host's, but this spelling is unknown.
        let flags = libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC;
        mount(c"proc", c"/proc", c"proc", flags, c"hidepid=invisible");
    }
    are_own
}

fn mount(source: &CStr, target: &CStr, kind: &CStr, flags: libc::c_ulong, options: &CStr) -> bool {
    let [source, target, kind, options] = [source, target, kind, options].map(CStr::as_ptr);
    // SAFETY: all four strings are terminated, and outlive the call.
    unsafe { libc::mount(source, target, kind, flags, options.cast()) == 0 }
}

/// No process can signal or trace one outside its Landlock domain, whatever their users are.
fn enter_own_domain() {
    // The file rights, network rights and scopes to restrict.
    let rules = [0, 0, SCOPE_SIGNAL];
    let (size, flags) = (size_of_val(&rules), 0_usize);
    // SAFETY: the array has the layout of `landlock_ruleset_attr`, and outlives the call. The new
    // descriptor closes at `exec`.
    unsafe {
        let ruleset = libc::syscall(libc::SYS_landlock_create_ruleset, rules.as_ptr(), size, flags);
        let restrict = || libc::syscall(libc::SYS_landlock_restrict_self, ruleset, flags) == 0;
        // Without CAP_SYS_ADMIN, it takes giving up programs such as `sudo`.
        if ruleset >= 0 && !restrict() && rustix::thread::set_no_new_privs(true).is_ok() {
            restrict();
        }
    }
}
