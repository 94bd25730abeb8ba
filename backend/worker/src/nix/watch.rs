//! Measuring a build, whose processes are the children of a Nix daemon and not of the worker.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use tally_model::AttemptId;
use tally_model::finding::Findings;
use tally_nix::daemon::Connection;

use super::cores::Grant;
use super::peer;
use crate::attempt::{Attempt, Usage};
use crate::cgroup::{Cgroup, Gauge};
use crate::error::Failure;
use crate::{lock, processes};

/// Readings start this close, so that a short build is seen too, and then draw apart.
const FIRST_INTERVAL: Duration = Duration::from_millis(10);
const LAST_INTERVAL: Duration = Duration::from_millis(200);

/// With `use-cgroups`, Nix names a build's group `nix-build-uid-N` or `nix-build-pid-N-N`, and Lix
/// from 2.95 `nix-build@HASH-UID`.
const BUILD_GROUP_PREFIXES: [&str; 2] = ["nix-build-", "nix-build@"];
/// The group of the daemon itself, beside those of its builds: Nix's, and that of Lix from 2.94.
const DAEMON_GROUPS: [&str; 2] = ["nix-daemon", "supervisor"];
/// A kill in the daemon's group was a build's if that lost this much memory within this time.
const VICTIM_BYTES: u64 = 16 << 20;
const DYING: Duration = Duration::from_secs(1);
/// How Nix says that a builder, or the last command of its shell, got SIGKILL.
const KILLED_PHRASES: [&str; 2] = ["signal 9", "exit code 137"];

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
        Cgroup::V2(path) if DAEMON_GROUPS.iter().any(|name| path.ends_with(name)) => {
            Cgroup::V2(path.with_file_name(""))
        }
        _ => group,
    }
}

/// Finds out how well the builds of the daemon at this socket can be measured.
pub(super) async fn examine(socket: &Path, uses_cgroups: bool, findings: &mut Findings) {
    const SUBJECT: &str = "control groups";
    let Ok((reader, writer, mut server)) = peer::connect(socket).await else { return };
    let _connection = Connection::over(reader, writer).await;
    let Some(server) = server.try_recv().ok().filter(|it| processes::is_running(*it)) else {
        let text = "the processes of Nix's daemon are hidden from this worker, so it measures no \
                    build; run it in the daemon's PID namespace, and without `ProtectProc`";
        return findings.warning(SUBJECT, text);
    };
    match Cgroup::of(server).map(whole_daemon) {
        Some(group) if uses_cgroups && group.counts_children() => {
            findings.ok(SUBJECT, "the kernel counts the memory of each build");
        }
        Some(Cgroup::V2(group)) if uses_cgroups => {
            let text = format!(
                "Nix has `use-cgroups`, but its builds' groups count no memory; restart the \
                 daemon, and write `+memory` to {}",
                group.join("cgroup.subtree_control").display()
            );
            findings.warning(SUBJECT, text);
        }
        _ => findings.ok(SUBJECT, "builds are measured by sampling their processes"),
    }
}

/// The group that Nix made for the build that has a process in `group`, if that counts memory.
fn build_group(group: Cgroup) -> Option<Gauge> {
    let Cgroup::V2(path) = group else { return None };
    let is_builds = |path: &&Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        BUILD_GROUP_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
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
    /// Whether that group has begun to count afresh, as it does when the daemon is restarted.
    was_reset: bool,
    used_bytes: u64,
    /// When a kill in the daemon's group was last noticed, and what the build had held before.
    last_kill: Option<(Instant, u64)>,
    killed_for_memory: bool,
}

impl Watch {
    pub(super) fn start(builders: Builders) -> Self {
        let source = match builders {
            Builders::Within(cgroup) => Source::Cgroup(Gauge::from_now(cgroup)),
            Builders::Below(server, group) => Source::Processes(ProcessTree::new(server, group)),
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

    /// Whether a build that failed with this message had a process killed for memory.
    pub(super) fn killed_for_memory(&self, message: &str) -> bool {
        match &self.source {
            Source::Cgroup(gauge) => gauge.killed_for_memory(),
            Source::Processes(tree) => tree.killed_for_memory(message),
            Source::Nothing => false,
        }
    }
}

impl ProcessTree {
    fn new(server: Pid, daemon_group: Option<Cgroup>) -> Self {
        Self {
            server,
            cpu_secs_before: processes::reaped_cpu_secs(server),
            daemon_group: daemon_group.map(|group| (group.clone(), group.kills())),
            build_group: None,
            was_reset: false,
            used_bytes: 0,
            last_kill: None,
            killed_for_memory: false,
        }
    }

    fn read(&mut self) -> Usage {
        if self.build_group.is_none() && matches!(self.daemon_group, Some((Cgroup::V2(_), _))) {
            let builders = processes::children(self.server).into_iter();
            self.build_group = builders.filter_map(Cgroup::of).find_map(build_group);
        }
        let usage = match self.read_build_group() {
            Some(counted) if !self.was_reset => counted,
            // A group that counts afresh leaves out what the build held before.
            _ => self.sample(),
        };
        self.note_kills(usage.used_bytes, Instant::now());
        usage
    }

    fn sample(&self) -> Usage {
        // In this order, a process that ends meanwhile is not counted twice.
        let reaped_secs = processes::reaped_cpu_secs(self.server) - self.cpu_secs_before;
        let living = processes::descendants_usage(self.server);
        Usage { cpu_secs: reaped_secs + living.cpu_secs, ..living }
    }

    fn read_build_group(&mut self) -> Option<Usage> {
        let (gauge, (daemon_group, known_kills)) =
            self.build_group.as_mut().zip(self.daemon_group.as_mut())?;
        self.was_reset |= gauge.has_lost_its_counters();
        let (daemon_kills, killed) = (daemon_group.kills(), gauge.killed_for_memory());
        let usage = gauge.read()?;
        // The build's group is still there, so it has told of all kills that were the build's.
        (*known_kills, self.killed_for_memory) = (daemon_kills, self.killed_for_memory || killed);
        Some(usage)
    }

    /// A kill that only the daemon's group tells of may be a neighbour's. That is so wherever a
    /// build has no group, and in its last moments, since Nix removes the group before it answers.
    fn note_kills(&mut self, used_bytes: u64, now: Instant) {
        if let Some((group, known)) = &mut self.daemon_group
            && let kills = group.kills()
            && kills > *known
        {
            (*known, self.last_kill) = (kills, Some((now, self.used_bytes)));
        }
        self.used_bytes = used_bytes;
        self.killed_for_memory |= self.last_kill.is_some_and(|(at, held_bytes)| {
            now - at < DYING && held_bytes.saturating_sub(used_bytes) >= VICTIM_BYTES
        });
    }

    fn killed_for_memory(&self, message: &str) -> bool {
        let was_killed = KILLED_PHRASES.iter().any(|phrase| message.contains(phrase));
        self.killed_for_memory || (was_killed && self.last_kill.is_some())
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

    const KILLED: &str = "failed due to signal 9 (Killed)";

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
        let mut tree = ProcessTree::new(rustix::process::getpid(), Some(daemon_group));
        tree.build_group = build_group(inside);
        fs::write(service.path().join("memory.events"), "oom_kill 4\n").unwrap();
        assert_eq!((tree.read().peak_bytes, tree.killed_for_memory(KILLED)), (900, false));

        fs::remove_dir_all(build).unwrap();
        fs::write(service.path().join("memory.events"), "oom_kill 5\n").unwrap();
        tree.read();
        assert!(tree.killed_for_memory(KILLED));
    }

    #[test]
    fn the_groups_of_lix_are_known_too() {
        let service = fixture(&[]);
        let build = service.path().join("nix-build@0123-30001");
        fs::create_dir(&build).unwrap();
        fs::write(build.join("memory.current"), "500\n").unwrap();
        assert!(build_group(Cgroup::V2(build)).is_some());
        let whole = whole_daemon(Cgroup::V2(service.path().join("supervisor")));
        assert_eq!(whole, Cgroup::V2(service.path().into()));
    }

    #[test]
    fn without_a_group_a_kill_is_that_of_the_build_whose_memory_goes() {
        const MIB: u64 = 1 << 20;
        // The memory before the kill, just after it, and when the build fails a minute later.
        for (held, is_victim) in [([500, 2, 0], true), ([500, 500, 0], false), ([3, 0, 0], false)] {
            let (service, start) = (fixture(&[("memory.events", "oom_kill 0\n")]), Instant::now());
            let group = Cgroup::V2(service.path().into());
            let mut tree = ProcessTree::new(rustix::process::getpid(), Some(group));
            tree.note_kills(held[0] * MIB, start);
            fs::write(service.path().join("memory.events"), "oom_kill 1\n").unwrap();
            tree.note_kills(held[1] * MIB, start + LAST_INTERVAL);
            tree.note_kills(held[2] * MIB, start + Duration::from_mins(1));
            assert_eq!(tree.killed_for_memory("failed with exit code 2"), is_victim, "{held:?}");
        }
    }
}
