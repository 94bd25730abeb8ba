//! The users who run commands.

use std::fs;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tally_model::ProjectId;

use crate::sys;
use crate::{Config, WorkerError};

/// The first id for projects' users. It is above those that `useradd`, SSSD and systemd give out,
/// and below 2³¹.
const USUAL_BASE: u32 = 2_100_000_000;
/// The first id for projects' users in a container that has only the first 65,536 ids.
const LOW_BASE: u32 = 40_000;
/// The id of `nobody`, for a container that lists no users.
const NOBODY: u32 = 65_534;
/// An account that has a project's id is meant for it only if its name starts like this.
const NAME_PREFIX: &str = "tally-job";

/// Who runs a worker's commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JobUsers {
    /// The worker's own user.
    Own,
    /// The user that the operator has named. Trusted commands may signal all of its processes.
    Named { user: JobUser, are_trusted: bool },
    /// A user for each project, whose id is this plus the project's, and so the same on every
    /// worker.
    PerProject { base: u32 },
}

/// A user other than the worker's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct JobUser {
    pub(crate) uid: u32,
    pub(crate) gid: u32,
}

/// Who runs one command, and what else keeps it from others.
#[derive(Default)]
pub(crate) struct Account {
    /// Absent for the worker's own user.
    pub(crate) user: Option<JobUser>,
    /// The name of a project's user, which programs may be unable to look up.
    pub(crate) name: Option<String>,
    pub(crate) separation: Option<Separation>,
}

impl JobUsers {
    /// Decides who runs commands. The state directory must exist.
    pub(crate) fn choose(config: &Config) -> Result<Self, WorkerError> {
        let (own, state_dir) = (rustix::process::geteuid(), &config.state_dir);
        let probe = tempfile::tempfile_in(state_dir).map_err(WorkerError::at(state_dir))?;
        // The root of a user namespace may have no other user to become.
        let usable =
            |user: JobUser| own.is_root() && fchown(&probe, Some(user.uid), Some(user.gid)).is_ok();
        let refuse = |problem| Err(WorkerError::Config(problem));
        if let Some(name) = &config.job_user {
            return match sys::find_user(name) {
                Some((_, user)) if user.uid == own.as_raw() => Ok(Self::Own),
                Some((_, user)) if usable(user) => {
                    Ok(Self::Named { user, are_trusted: config.trusts_submitters })
                }
                Some(_) => refuse(format!(
                    "only root can run commands as {name:?}; start the worker as root, or name no job user"
                )),
                None => refuse(format!(
                    "there is no user {name:?} to run commands as; create it, or name another"
                )),
            };
        }
        let is_usable = |base: &u32| usable(JobUser::numbered(*base));
        match config.job_uid_base {
            Some(base) if is_usable(&base) => Ok(Self::PerProject { base }),
            Some(base) => refuse(format!(
                "this worker cannot run commands with user ids from {base}; start it as root, or choose ids that its container has"
            )),
            None => {
                let base = [USUAL_BASE, LOW_BASE].into_iter().find(is_usable);
                Ok(base.map_or(Self::Own, |base| Self::PerProject { base }))
            }
        }
    }

    /// Who runs the operator's own scripts, and stands for all commands where access is checked.
    pub(crate) fn common(self) -> Option<JobUser> {
        match self {
            Self::Own => None,
            Self::Named { user, .. } => Some(user),
            Self::PerProject { .. } => {
                Some(sys::find_user("nobody").map_or(JobUser::numbered(NOBODY), |(_, user)| user))
            }
        }
    }

    /// The account for a command of this project. It blocks.
    pub(crate) fn for_command(
        self,
        project: Option<ProjectId>,
        home: &Path,
        accounts_dir: &Path,
    ) -> Result<Account, String> {
        let base = match self {
            Self::Own => return Ok(Account::default()),
            Self::Named { user, are_trusted } => {
                let separation = (!are_trusted).then_some(Separation::ByDescent);
                return Ok(Account { user: Some(user), name: None, separation });
            }
            Self::PerProject { base } => base,
        };
        let project = project.map_or(0, |project| project.0);
        let id = u32::try_from(project).ok().and_then(|offset| base.checked_add(offset));
        let id = id.filter(|id| *id < u32::MAX).ok_or("the user ids have run out")?;
        let found = sys::find_user(&id.to_string());
        let name = found.map_or_else(|| format!("{NAME_PREFIX}-{project}"), |(name, _)| name);
        if !name.starts_with(NAME_PREFIX) {
            return Err(format!("{name} has the id {id}; give another --job-uid-base"));
        }
        // Programs such as `ssh` refuse to run for a user without a name. The host's entries win.
        let home = home.display();
        let entries = [
            ("/etc/passwd", format!("{name}:x:{id}:{id}::{home}:/bin/sh")),
            ("/etc/group", format!("{name}:x:{id}:")),
        ];
        let files = entries.into_iter().filter_map(|(path, entry)| {
            let hosts = fs::read(path).ok()?;
            Some((
                path.into(),
                format!("{}\n{entry}\n", String::from_utf8_lossy(&hosts).trim_end()),
            ))
        });
        let separation =
            Separation::ByUser { files: files.collect(), kept_in: accounts_dir.into() };
        let user = Some(JobUser::numbered(id));
        Ok(Account { user, name: Some(name), separation: Some(separation) })
    }
}

impl JobUser {
    fn numbered(id: u32) -> Self {
        Self { uid: id, gid: id }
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

/// How a command is kept apart. Either way it sees only the processes that it could trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Separation {
    /// Its user is its project's alone, so what it creates is for that user alone.
    ByUser {
        /// Files of the host, each with the text that the command finds in it.
        files: Vec<(std::path::PathBuf, String)>,
        /// A directory of the worker's, in which to keep those texts.
        kept_in: std::path::PathBuf,
    },
    /// All projects share its user, so it may signal and trace only what it has started.
    ByDescent,
}
