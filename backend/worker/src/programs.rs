//! The programs that commands would find, for jobs that say which they need. None is ever run.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use rustix::fs::{Access, access};
use tally_model::text::check_name;
use tally_protocol::poll::MAX_PROGRAMS;
use tokio::time::{Instant, sleep_until};

use crate::user::JobUser;

/// How soon an install or a removal is noticed.
const LOOKING_INTERVAL: Duration = Duration::from_secs(5);

/// The `PATH` of commands, and who they run as.
#[derive(Clone)]
pub(crate) struct SearchPath {
    directories: String,
    pub(crate) user: Option<JobUser>,
}

impl SearchPath {
    /// The worker's own `PATH`, less what jobs cannot enter: that would turn "not found" into
    /// "denied".
    pub(crate) fn new(user: Option<JobUser>) -> Self {
        let own = env::var("PATH").unwrap_or_default();
        let usable = |entry: &&str| {
            let directory = PathBuf::from(entry);
            let is_closed = |user: JobUser| !user.can_enter(nearest_existing(&directory));
            directory.is_absolute() && !user.is_some_and(is_closed)
        };
        let entries: Vec<_> = own.split(':').filter(usable).collect();
        let directories = if entries.is_empty() {
            "/usr/local/bin:/usr/bin:/bin".into()
        } else {
            entries.join(":")
        };
        Self { directories, user }
    }

    /// Whether a command would find this program. A name with a slash is a path, as in a shell, and
    /// a relative one would be among a job's inputs.
    fn has(&self, program: &str) -> bool {
        if program.contains('/') {
            return program.starts_with('/') && self.can_run(program.as_ref());
        }
        self.directories
            .split(':')
            .any(|directory| self.can_run(&Path::new(directory).join(program)))
    }

    fn can_run(&self, file: &Path) -> bool {
        file.is_file()
            && access(file, Access::EXEC_OK).is_ok()
            && self.user.is_none_or(|user| user.can_enter(file))
    }
}

/// A directory that does not exist yet may come with an install.
fn nearest_existing(directory: &Path) -> &Path {
    directory.ancestors().find(|it| it.exists()).unwrap_or(directory)
}

impl fmt::Display for SearchPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.directories.fmt(formatter)
    }
}

/// The latest programs that the service has asked about, and whether each is there.
pub(crate) struct Programs {
    /// Absent if the worker runs no commands.
    search_path: Option<SearchPath>,
    answers: VecDeque<(String, bool)>,
    look_at: Instant,
}

impl Programs {
    pub(crate) fn new(search_path: Option<SearchPath>) -> Self {
        Self { search_path, answers: VecDeque::new(), look_at: Instant::now() }
    }

    /// Looks for a program, and says whether the answer is new.
    pub(crate) fn ask(&mut self, program: String) -> bool {
        if check_name(&program).is_err() || self.answers.iter().any(|(it, _)| *it == program) {
            return false;
        }
        if self.answers.len() == MAX_PROGRAMS {
            self.answers.pop_front();
        }
        let is_there = self.search_path.as_ref().is_some_and(|path| path.has(&program));
        self.answers.push_back((program, is_there));
        true
    }

    pub(crate) fn report(&self) -> BTreeMap<String, bool> {
        self.answers.iter().cloned().collect()
    }

    /// Waits until an answer has changed.
    pub(crate) async fn changed(&mut self) {
        let Some(path) = self.search_path.as_ref().filter(|_| !self.answers.is_empty()) else {
            return std::future::pending().await;
        };
        let mut changed = false;
        while !changed {
            sleep_until(self.look_at).await;
            self.look_at = Instant::now() + LOOKING_INTERVAL;
            for (program, is_there) in &mut self.answers {
                changed |= std::mem::replace(is_there, path.has(program)) != *is_there;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_a_file_that_the_job_user_can_run_counts() {
        let bin = tempfile::tempdir_in("/tmp").unwrap();
        fs::set_permissions(&bin, Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(bin.path().join("directory")).unwrap();
        for (name, mode) in [("open", 0o755), ("private", 0o700), ("text", 0o644)] {
            fs::write(bin.path().join(name), "").unwrap();
            fs::set_permissions(bin.path().join(name), Permissions::from_mode(mode)).unwrap();
        }
        let directories = format!("/absent:{}", bin.path().display());
        let absolute = format!("{}/open", bin.path().display());
        let found = |user| {
            let path = SearchPath { directories: directories.clone(), user };
            ["open", &absolute, "private", "text", "directory", "./open"].map(|it| path.has(it))
        };
        assert_eq!(found(None), [true, true, true, false, false, false]);
        let stranger = JobUser { uid: 54_321, gid: 54_321 };
        assert_eq!(found(Some(stranger)), [true, true, false, false, false, false]);
    }

    #[test]
    fn the_first_questions_are_forgotten_first() {
        let mut programs = Programs::new(None);
        assert!((0..=MAX_PROGRAMS).all(|number| programs.ask(number.to_string())));
        assert!(!programs.ask("1".into()) && !programs.ask("a\nb".into()));
        let report = programs.report();
        assert_eq!((report.len(), report.get("0")), (MAX_PROGRAMS, None));
    }
}
