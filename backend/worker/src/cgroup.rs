//! Control groups, v2 or v1: one for a worker below its own, and one below that for each attempt.

mod gauge;
mod locate;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use crate::processes;
pub(crate) use gauge::Gauge;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cgroup {
    V2(PathBuf),
    V1 { memory: PathBuf, cpu: Option<PathBuf> },
}

impl Cgroup {
    /// Makes the group that holds all of a worker's attempts to its budget.
    pub(crate) fn for_worker(name: &str, budget_bytes: Option<u64>) -> io::Result<Self> {
        let own = locate::own()?;
        let group = own.create_child(name).or_else(|error| match own {
            // Memory is what matters; `wait4` can stand in for the other hierarchy.
            Self::V1 { memory, cpu: Some(_) } => Self::V1 { memory, cpu: None }.create_child(name),
            _ => Err(error),
        })?;
        group.configure(budget_bytes).inspect_err(|_| drop(group.remove()))?;
        Ok(group)
    }

    /// The group that counts a process's memory, if this process can see it.
    pub(crate) fn of(process: Pid) -> Option<Self> {
        locate::of(&process.as_raw_pid().to_string()).ok()
    }

    fn configure(&self, budget_bytes: Option<u64>) -> io::Result<()> {
        let budget = budget_bytes.map(|bytes| bytes.to_string());
        // Swap would stretch the budget, but not every kernel counts it, so that limit may fail.
        match self {
            Self::V2(directory) => {
                fs::write(directory.join("cgroup.subtree_control"), "+memory")?;
                if let Some(budget) = budget {
                    fs::write(directory.join("memory.max"), budget)?;
                    let _ = fs::write(directory.join("memory.swap.max"), "0");
                }
            }
            Self::V1 { memory, .. } => {
                // Newer kernels always have this on.
                let _ = fs::write(memory.join("memory.use_hierarchy"), "1");
                if let Some(budget) = budget {
                    fs::write(memory.join("memory.limit_in_bytes"), &budget)?;
                    let _ = fs::write(memory.join("memory.memsw.limit_in_bytes"), &budget);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn child(&self, name: impl AsRef<Path>) -> Self {
        match self {
            Self::V2(directory) => Self::V2(directory.join(name)),
            Self::V1 { memory, cpu } => {
                Self::V1 { memory: memory.join(&name), cpu: cpu.as_ref().map(|cpu| cpu.join(name)) }
            }
        }
    }

    pub(crate) fn create_child(&self, name: &str) -> io::Result<Self> {
        let child = self.child(name);
        child.directories().try_for_each(fs::create_dir).inspect_err(|_| drop(child.remove()))?;
        Ok(child)
    }

    fn memory_directory(&self) -> &Path {
        let (Self::V2(memory) | Self::V1 { memory, .. }) = self;
        memory
    }

    fn directories(&self) -> impl Iterator<Item = &Path> {
        let cpu = if let Self::V1 { cpu, .. } = self { cpu.as_deref() } else { None };
        [self.memory_directory()].into_iter().chain(cpu)
    }

    /// The files to which a single-threaded process writes `0` to join.
    pub(crate) fn join_files(&self) -> io::Result<Vec<File>> {
        // Moving one thread spares a kernel-wide lock that takes milliseconds, but only v1 allows it.
        let name = if matches!(self, Self::V2(_)) { "cgroup.procs" } else { "tasks" };
        self.directories()
            .map(|directory| OpenOptions::new().write(true).open(directory.join(name)))
            .collect()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.memory_directory().join(name)).unwrap_or_default()
    }

    /// How many of the group's processes the kernel has killed for memory.
    pub(crate) fn kills(&self) -> u64 {
        let events =
            if matches!(self, Self::V2(_)) { "memory.events" } else { "memory.oom_control" };
        counter(&self.read(events), "oom_kill").unwrap_or(0)
    }

    /// Whether each group below this one counts its own memory, under v2.
    pub(crate) fn counts_children(&self) -> bool {
        self.read("cgroup.subtree_control").split_whitespace().any(|name| name == "memory")
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.read("cgroup.procs").is_empty()
    }

    /// Removes the group if it is empty.
    pub(crate) fn remove(&self) -> io::Result<()> {
        let remove = |directory| match fs::remove_dir(directory) {
            Err(error) if error.kind() != ErrorKind::NotFound => Some(error),
            _ => None,
        };
        self.directories().filter_map(remove).last().map_or(Ok(()), Err)
    }

    /// Ends every process in and below the group, and removes it.
    pub(crate) fn destroy(&self) {
        if self.remove().is_ok() {
            return;
        }
        let entries = self.directories().flat_map(fs::read_dir).flatten().flatten();
        for entry in entries.filter(|entry| entry.path().is_dir()) {
            self.child(entry.file_name()).destroy();
        }
        processes::end_all(|| processes::parse_pids(&self.read("cgroup.procs")).collect());
        // The kernel can take a moment to let go of a process that has ended.
        for _ in 0..100 {
            if self.remove().is_ok() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        tracing::warn!("cannot remove the cgroup {}", self.memory_directory().display());
    }
}

/// The number after `key` in one of a cgroup's files of `KEY VALUE` lines.
fn counter(table: &str, key: &str) -> Option<u64> {
    table.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok())
}

#[cfg(test)]
pub(crate) mod tests {
    use tempfile::TempDir;

    use super::*;

    pub(crate) fn fixture(files: &[(&str, &str)]) -> TempDir {
        let directory = tempfile::tempdir().unwrap();
        for (name, content) in files {
            fs::write(directory.path().join(name), content).unwrap();
        }
        directory
    }

    #[test]
    fn a_v2_budget_covers_swap_and_reaches_the_attempts() {
        let files = fixture(&[]);
        let group = Cgroup::V2(files.path().into());
        group.configure(Some(4096)).unwrap();
        let written = ["cgroup.subtree_control", "memory.max", "memory.swap.max"]
            .map(|name| group.read(name));
        assert_eq!(written, ["+memory", "4096", "0"]);
    }
}
