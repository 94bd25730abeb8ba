//! The fresh directories in which commands run.

use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};
use std::{env, io, mem};

use tally_model::{AttemptId, Outcome, ProjectId};

use crate::disk::{FULL_BELOW_BYTES, is_full};
use crate::error::Failure;
use crate::user::{Account, JobUsers};
use crate::{WorkerError, tree};

/// The directory above all workspaces. It is the worker's, and jobs can only pass through it.
pub(super) struct Workspaces {
    pub(super) root: PathBuf,
    users: JobUsers,
    /// Holds the lists of users and groups that commands see.
    accounts_dir: PathBuf,
}

impl Workspaces {
    /// Picks a place that the job user can reach, and clears what an earlier boot left.
    pub(super) fn open(
        state_dir: &Path,
        identity: &str,
        users: JobUsers,
    ) -> Result<Self, WorkerError> {
        let (user, accounts_dir) = (users.common(), state_dir.join("accounts"));
        remove(&accounts_dir);
        let made = DirBuilder::new().mode(0o700).create(&accounts_dir);
        made.map_err(WorkerError::at(&accounts_dir))?;
        let shared = [
            env::var_os("TMPDIR").map(PathBuf::from),
            Some("/var/tmp".into()),
            Some("/tmp".into()),
        ];
        let shared = shared.into_iter().flatten().flat_map(fs::canonicalize);
        let mut places = vec![state_dir.join("attempts")];
        places.extend(shared.map(|directory| directory.join(format!("tally-{identity}"))));
        places.iter().for_each(|place| remove(place));
        let reachable = |place: &PathBuf| {
            place.parent().is_some_and(|parent| user.is_none_or(|user| user.can_enter(parent)))
        };
        let mut refusal = WorkerError::Config(format!(
            "the job user can reach neither {} nor a temporary directory; set TMPDIR to one that it can",
            state_dir.display()
        ));
        for root in places.into_iter().filter(reachable) {
            let workspaces = Self { root, users, accounts_dir: accounts_dir.clone() };
            match workspaces.ensure_root() {
                Ok(()) => {
                    tracing::debug!("commands run below {}", workspaces.root.display());
                    return Ok(workspaces);
                }
                Err(cause) => refusal = WorkerError::State { path: workspaces.root, cause },
            }
        }
        Err(refusal)
    }

    /// A cleaner of temporary files may remove the root, and anyone may then take its name.
    fn ensure_root(&self) -> io::Result<()> {
        match fs::symlink_metadata(&self.root) {
            Ok(found) if found.is_dir() && found.uid() == rustix::process::geteuid().as_raw() => {
                Ok(())
            }
            Ok(_) => {
                Err(io::Error::other(format!("{} is not its own directory", self.root.display())))
            }
            Err(_) => {
                DirBuilder::new().mode(0o700).create(&self.root)?;
                fs::set_permissions(&self.root, Permissions::from_mode(0o711))
            }
        }
    }

    /// The workspace stays closed to jobs until it is handed over, so none can plant a link in it.
    pub(super) fn create(
        &self,
        attempt: AttemptId,
        project: Option<ProjectId>,
    ) -> Result<Workspace, Failure> {
        let unusable = Failure::cannot_at_all("prepare a directory for the job");
        self.ensure_root().map_err(&unusable)?;
        // Commands that share a user must not be able to guess it.
        let secret =
            getrandom::u64().map_err(|error| unusable(io::Error::other(error.to_string())))?;
        let top = self.root.join(format!("{attempt}-{secret:x}"));
        let (directory, scratch) = (top.join("work"), top.join("tmp"));
        let account = self
            .users
            .for_command(project, &scratch, &self.accounts_dir)
            .map_err(Failure::cannot("run it as a user of its project's own"))?;
        let workspace = Workspace { top, directory, scratch, account };
        for directory in [&workspace.top, &workspace.directory, &workspace.scratch] {
            DirBuilder::new().mode(0o700).create(directory).map_err(&unusable)?;
        }
        Ok(workspace)
    }

    pub(super) fn close(&self) {
        remove(&self.root);
    }
}

/// One attempt's directories, which are removed in the background when this is dropped.
pub(super) struct Workspace {
    /// The parent of `directory` and `scratch`. It stays the worker's, so that the job cannot open
    /// them to others.
    top: PathBuf,
    /// The job's working directory, with its inputs and outputs.
    pub(super) directory: PathBuf,
    /// The job's home and temporary directory.
    pub(super) scratch: PathBuf,
    pub(super) account: Account,
}

impl Workspace {
    pub(super) fn give(&self, path: &Path) -> io::Result<()> {
        self.account.user.map_or(Ok(()), |user| lchown(path, Some(user.uid), Some(user.gid)))
    }

    pub(super) fn hand_over(&self) -> io::Result<()> {
        let Some(user) = self.account.user else { return Ok(()) };
        self.give(&self.directory)?;
        self.give(&self.scratch)?;
        lchown(&self.top, None, Some(user.gid))?;
        fs::set_permissions(&self.top, Permissions::from_mode(0o710))
    }

    pub(super) fn belongs_to_job(&self, file: &Metadata) -> bool {
        self.account.user.is_none_or(|user| file.uid() == user.uid)
    }

    /// A command's failure is the worker's fault if the disk is full even without the job's files,
    /// or if its cache holds files that the job had no use for, which could have made room.
    pub(super) fn blame(self, failure: Failure, spare_bytes: u64) -> Failure {
        let root = self.top.parent().unwrap_or(&self.top);
        if failure.outcome == Outcome::Failed && is_full(root) {
            remove(&self.top);
            let message = format!("the disk of {} is full", root.display());
            if is_full(root) {
                return Failure::of_worker(message);
            } else if spare_bytes >= FULL_BELOW_BYTES {
                return Failure::new(Outcome::WorkerFault, message);
            }
        }
        failure
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let directories = [&mut self.directory, &mut self.scratch, &mut self.top].map(mem::take);
        // Each of the first two is often empty, and then costs one call.
        tokio::task::spawn_blocking(move || directories.iter().for_each(|it| remove(it)));
    }
}

fn remove(directory: &Path) {
    if let Err(error) = tree::remove(directory)
        && directory.symlink_metadata().is_ok()
    {
        tracing::warn!("cannot remove {}: {error}", directory.display());
    }
}
