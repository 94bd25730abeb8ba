//! Finding the cgroup that this process is in, and making it fit to have children.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use procfs_core::process::MountInfos;
use procfs_core::{FromRead, ProcessCGroups};

use super::Cgroup;

/// Where the worker itself moves under v2, in which a group holds processes or children but not both.
const LEAF: &str = "tally-worker";

pub(super) fn own() -> io::Result<Cgroup> {
    match of("self")? {
        Cgroup::V2(directory) => delegate(&directory).map(Cgroup::V2),
        v1 => Ok(v1),
    }
}

/// The group of the process with this name in `/proc`.
pub(super) fn of(process: &str) -> io::Result<Cgroup> {
    let mounts = fs::read("/proc/self/mountinfo")?;
    let groups = fs::read(format!("/proc/{process}/cgroup"))?;
    find(&String::from_utf8_lossy(&mounts), &String::from_utf8_lossy(&groups))
        .ok_or_else(|| io::Error::other("no cgroup file system is mounted"))
}

/// The memory controller is in v1 if it is mounted there, whether or not v2 is mounted too.
fn find(mounts: &str, groups: &str) -> Option<Cgroup> {
    let mounts = MountInfos::from_read(mounts.as_bytes()).ok()?;
    let groups = ProcessCGroups::from_read(groups.as_bytes()).ok()?;
    let directory = |controller| directory(&mounts, &groups, controller);
    let v1 = |controller| directory(Some(controller));
    match v1("memory") {
        Some(memory) => {
            let cpu = v1("cpuacct").filter(|cpu| *cpu != memory);
            Some(Cgroup::V1 { memory, cpu })
        }
        None => directory(None).map(Cgroup::V2),
    }
}

/// Where the process's group is in the v1 hierarchy of a controller, or else in that of v2.
fn directory(
    mounts: &MountInfos,
    groups: &ProcessCGroups,
    controller: Option<&str>,
) -> Option<PathBuf> {
    let group = groups.0.iter().find(|group| match controller {
        Some(controller) => group.controllers.iter().any(|name| name == controller),
        None => group.controllers.is_empty(),
    })?;
    let mut mounts = mounts.iter().filter(|mount| match controller {
        Some(name) => mount.fs_type == "cgroup" && mount.super_options.contains_key(name),
        None => mount.fs_type == "cgroup2",
    });
    // In a container, the mount may show only part of the hierarchy.
    mounts.find_map(|mount| {
        Some(mount.mount_point.join(Path::new(&group.pathname).strip_prefix(&mount.root).ok()?))
    })
}

/// Hands the memory controller down from a v2 group, and returns where children can be made.
fn delegate(own: &Path) -> io::Result<PathBuf> {
    let group = own.parent().filter(|_| own.ends_with(LEAF)).unwrap_or(own);
    let words = |name| fs::read_to_string(group.join(name));
    let has_memory =
        |name| words(name).map(|list| list.split_whitespace().any(|word| word == "memory"));
    if has_memory("cgroup.subtree_control")? {
        return Ok(group.into());
    }
    if !has_memory("cgroup.controllers")? {
        return Err(io::Error::other("its cgroup has no memory controller"));
    }
    let pid = process::id().to_string();
    if words("cgroup.procs")?.lines().any(|member| member != pid) {
        return Err(io::Error::other("it shares its cgroup with other processes"));
    }
    fs::create_dir_all(group.join(LEAF))?;
    fs::write(group.join(LEAF).join("cgroup.procs"), pid)?;
    fs::write(group.join("cgroup.subtree_control"), "+memory")?;
    Ok(group.into())
}

#[cfg(test)]
mod tests {
    use super::super::tests::fixture;
    use super::*;

    const V2: &str =
        "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

    #[test]
    fn v2_is_found_below_its_mount() {
        let found = find(V2, "0::/system.slice/tally.service\n");
        assert_eq!(found, Some(Cgroup::V2("/sys/fs/cgroup/system.slice/tally.service".into())));
        assert_eq!(find("", "0::/\n"), None);
    }

    #[test]
    fn v1_wins_where_it_has_the_memory_controller() {
        let mounts = format!(
            "{V2}31 23 0:27 /box /cg/memory rw - cgroup cgroup rw,memory\n\
             32 23 0:28 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        );
        let found = find(&mounts, "4:memory:/box/a\n3:cpu,cpuacct:/b\n0::/\n");
        assert_eq!(
            found,
            Some(Cgroup::V1 { memory: "/cg/memory/a".into(), cpu: Some("/cg/cpu/b".into()) })
        );
    }

    fn v2_group(members: &str) -> tempfile::TempDir {
        fixture(&[
            ("cgroup.subtree_control", ""),
            ("cgroup.controllers", "cpu memory\n"),
            ("cgroup.procs", members),
        ])
    }

    #[test]
    fn a_worker_alone_in_a_v2_group_steps_aside_for_its_attempts() {
        let pid = process::id().to_string();
        let group = v2_group(&pid);
        assert_eq!(delegate(group.path()).unwrap(), group.path());
        let read = |name| fs::read_to_string(group.path().join(name)).unwrap();
        assert_eq!(read("tally-worker/cgroup.procs"), pid);
        assert_eq!(read("cgroup.subtree_control"), "+memory");
    }

    #[test]
    fn a_shared_v2_group_is_left_alone() {
        let group = v2_group(&format!("{}\n0\n", process::id()));
        assert!(delegate(group.path()).unwrap_err().to_string().contains("shares its cgroup"));
        assert!(!group.path().join(LEAF).exists());
    }
}
