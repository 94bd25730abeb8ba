//! Measuring a build, whose processes are the children of a Nix daemon and not of the worker.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use rustix::process::Pid;
use tally_model::AttemptId;

use super::cores::Grant;
use crate::attempt::{Attempt, Usage};
use crate::cgroup::{Cgroup, Gauge};
use crate::error::Failure;
use crate::{lock, processes};

/// Readings start this close, so that a short build is seen too, and then draw apart.
const FIRST_INTERVAL: Duration = Duration::from_millis(10);
const LAST_INTERVAL: Duration = Duration::from_millis(200);

/// With `use-cgroups`, Nix names a build's group `nix-build-uid-N` or `nix-build-pid-N-N`.
const BUILD_GROUP_PREFIX: &str = "nix-build-";
/// With `use-cgroups`, the daemon moves itself into a group of this name, beside those of its
/// builds.
const DAEMON_GROUP: &str = "nix-daemon";

/// Where the builders of one connection can be found.
#[derive(Clone)]
pub(super) enum Builders {
    /// In a cgroup of the worker's, with nothing else but their daemon.
    Within(Cgroup),
    /// Below the process that serves the connection. The group is the whole daemon's.
    Below(Pid, Option<Cgroup>),
    /// The daemon is in another PID namespace.
    Hidden,
}

impl Builders {
    /// Finds the builders of a daemon that the worker did not start.
    pub(super) fn of_system(server: Pid, use_cgroups: bool) -> Self {
        Self::Below(server, use_cgroups.then(|| Cgroup::of(server).map(whole_daemon)).flatten())
    }
}

fn whole_daemon(group: Cgroup) -> Cgroup {
    match &group {
        Cgroup::V2(path) if path.ends_with(DAEMON_GROUP) => Cgroup::V2(path.with_file_name("")),
        _ => group,
    }
}

/// The group that Nix made for the build that has a process in `group`, if that counts memory.
fn build_group(group: Cgroup) -> Option<Gauge> {
    let Cgroup::V2(path) = group else { return None };
    let is_builds = |path: &&Path| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(BUILD_GROUP_PREFIX))
    };
    // A build may make groups of its own, and name them as it likes.
    let outermost = path.ancestors().filter(is_builds).last()?;
    let mut gauge = Gauge::new(Cgroup::V2(outermost.into()));
    gauge.read().map(|_| gauge)
}

/// One build's readings.
pub(super) struct Watch {
    source: Source,
    usage: Usage,
}

enum Source {
    Cgroup(Gauge),
    Processes(ProcessTree),
    Nothing,
}

struct ProcessTree {
    server: Pid,
    cpu_secs_before: f64,
    /// The whole daemon's group, and those of its kills that are known not to be news.
    daemon_group: Option<(Cgroup, u64)>,
    build_group: Option<Gauge>,
    killed_for_memory: bool,
}

impl Watch {
    pub(super) fn start(builders: Builders) -> Self {
        let source = match builders {
            Builders::Within(cgroup) => Source::Cgroup(Gauge::from_now(cgroup)),
            Builders::Below(server, group) => Source::Processes(ProcessTree {
                server,
                cpu_secs_before: processes::reaped_cpu_secs(server),
                daemon_group: group.map(|group| (group.clone(), group.kills())),
                build_group: None,
                killed_for_memory: false,
            }),
            Builders::Hidden => Source::Nothing,
        };
        Self { source, usage: Usage::default() }
    }

    /// Passes readings to the attempt, and ends only if the build must go for the budget's sake.
    pub(super) async fn follow(
        &mut self,
        attempt: &Attempt,
        budget: &Budget,
        grant: &Grant<'_>,
    ) -> Failure {
        let share = Share { budget, attempt: attempt.id };
        let mut interval = FIRST_INTERVAL;
        loop {
            tokio::time::sleep(interval).await;
            interval = LAST_INTERVAL.min(interval * 2);
            let Some(usage) = self.read() else { continue };
            attempt.observe(usage);
            grant.observe(attempt.load().map_or(0.0, |load| load.cores));
            let kernel_enforces = matches!(self.source, Source::Cgroup(_));
            if !kernel_enforces && share.must_go(usage.used_bytes) {
                return Failure::out_of_memory(usage.peak_bytes);
            }
        }
    }

    /// The usage so far. Its peak is 0 while no process of the build has been seen.
    pub(super) fn read(&mut self) -> Option<Usage> {
        let now = match &mut self.source {
            Source::Cgroup(gauge) => gauge.read()?,
            Source::Processes(tree) => tree.read(),
            Source::Nothing => return None,
        };
        self.usage = Usage {
            cpu_secs: self.usage.cpu_secs.max(now.cpu_secs),
            used_bytes: now.used_bytes,
            peak_bytes: self.usage.peak_bytes.max(now.peak_bytes),
        };
        Some(self.usage)
    }

    pub(super) fn killed_for_memory(&self) -> bool {
        match &self.source {
            Source::Cgroup(gauge) => gauge.killed_for_memory(),
            Source::Processes(tree) => tree.killed_for_memory(),
            Source::Nothing => false,
        }
    }
}

impl ProcessTree {
    fn read(&mut self) -> Usage {
        if self.build_group.is_none() && matches!(self.daemon_group, Some((Cgroup::V2(_), _))) {
            let builders = processes::children(self.server).into_iter();
            self.build_group = builders.filter_map(Cgroup::of).find_map(build_group);
        }
        self.read_build_group().unwrap_or_else(|| {
            // In this order, a process that ends meanwhile is not counted twice.
            let reaped_secs = processes::reaped_cpu_secs(self.server) - self.cpu_secs_before;
            let living = processes::descendants_usage(self.server);
            Usage { cpu_secs: reaped_secs + living.cpu_secs, ..living }
        })
    }

    fn read_build_group(&mut self) -> Option<Usage> {
        let (gauge, (daemon_group, known_kills)) =
            self.build_group.as_mut().zip(self.daemon_group.as_mut())?;
        let (daemon_kills, killed) = (daemon_group.kills(), gauge.killed_for_memory());
        let usage = gauge.read()?;
        // The build's group is still there, so it has told of all kills that were the build's.
        (*known_kills, self.killed_for_memory) = (daemon_kills, killed);
        Some(usage)
    }

    /// Nix removes a build's group before it answers, so the last moments show only in the
    /// daemon's. A neighbour's kill may be taken for this build's, which costs one more attempt.
    fn killed_for_memory(&self) -> bool {
        self.killed_for_memory
            || self.daemon_group.as_ref().is_some_and(|(group, known)| group.kills() > *known)
    }
}

/// Holds builds to the worker's memory where no cgroup of its own can.
pub(super) struct Budget {
    limit_bytes: Option<u64>,
    used_bytes: Mutex<HashMap<AttemptId, u64>>,
}

impl Budget {
    pub(super) fn new(limit_bytes: Option<u64>) -> Self {
        Self { limit_bytes, used_bytes: Mutex::default() }
    }
}

struct Share<'a> {
    budget: &'a Budget,
    attempt: AttemptId,
}

impl Share<'_> {
    /// Whether the builds together are above the limit, and this is the largest.
    fn must_go(&self, used_bytes: u64) -> bool {
        let mut all = lock(&self.budget.used_bytes);
        all.insert(self.attempt, used_bytes);
        self.budget.limit_bytes.is_some_and(|limit| all.values().sum::<u64>() > limit)
            && all.values().all(|other| *other <= used_bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        lock(&self.budget.used_bytes).remove(&self.attempt);
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::cgroup::tests::fixture;

    #[test]
    fn only_the_largest_build_goes_and_only_above_the_budget() {
        let budget = Budget::new(Some(100));
        let [small, large] = [1, 2].map(|id| Share { budget: &budget, attempt: AttemptId(id) });
        assert!(!large.must_go(70) && !small.must_go(30));
        assert!(!small.must_go(40) && large.must_go(70));
        drop(large);
        assert!(!small.must_go(100));
    }

    #[test]
    fn a_group_that_nix_made_tells_its_kills_from_a_neighbours() {
        let service = fixture(&[("memory.events", "oom_kill 3\n")]);
        let build = service.path().join("nix-build-uid-30001");
        let inside = Cgroup::V2(build.join("nix-build-fake"));
        fs::create_dir(&build).unwrap();
        assert!(build_group(inside.clone()).is_none(), "it counts no memory");
        fs::write(build.join("memory.current"), "500\n").unwrap();
        fs::write(build.join("memory.peak"), "900\n").unwrap();
        let daemon_group = whole_daemon(Cgroup::V2(service.path().join("nix-daemon")));
        let mut tree = ProcessTree {
            server: rustix::process::getpid(),
            cpu_secs_before: 0.0,
            daemon_group: Some((daemon_group, 2)),
            build_group: build_group(inside),
            killed_for_memory: false,
        };
        assert_eq!((tree.read().peak_bytes, tree.killed_for_memory()), (900, false));

        fs::remove_dir_all(build).unwrap();
        fs::write(service.path().join("memory.events"), "oom_kill 4\n").unwrap();
        tree.read();
        assert!(tree.killed_for_memory());
    }
}
