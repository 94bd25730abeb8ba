//! Finding and measuring processes through `/proc`, which needs no cgroups.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use procfs_core::FromRead;
use procfs_core::process::{Stat, Status};
use rustix::process::{Pid, Signal, kill_process};

use crate::attempt::Usage;
use crate::host::ticks_to_secs;

pub(crate) fn parse_pids(text: &str) -> impl Iterator<Item = Pid> {
    text.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse::<i32>().ok()?.max(0)))
}

fn numbered(directory: &str) -> impl Iterator<Item = Pid> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| parse_pids(entry.file_name().to_str()?).next())
}

fn read(pid: Pid, file: &str) -> Vec<u8> {
    fs::read(format!("/proc/{}/{file}", pid.as_raw_pid())).unwrap_or_default()
}

/// One of a process's files, unless the process has ended. Its name need not be UTF-8.
fn parsed<T: FromRead>(pid: Pid, file: &str) -> Option<T> {
    T::from_read(String::from_utf8_lossy(&read(pid, file)).as_bytes()).ok()
}

pub(crate) fn children(parent: Pid) -> Vec<Pid> {
    if !Path::new("/proc/thread-self/children").exists() {
        return children_by_scan(parent);
    }
    let threads = numbered(&format!("/proc/{}/task", parent.as_raw_pid()));
    let lists =
        threads.flat_map(|thread| read(parent, &format!("task/{}/children", thread.as_raw_pid())));
    parse_pids(&String::from_utf8_lossy(&lists.collect::<Vec<_>>())).collect()
}

/// Finds the children on a kernel that was built without the lists of them.
fn children_by_scan(parent: Pid) -> Vec<Pid> {
    let parent_of = |pid| parsed(pid, "stat").and_then(|stat: Stat| Pid::from_raw(stat.ppid));
    numbered("/proc").filter(|pid| parent_of(*pid) == Some(parent)).collect()
}

fn with_descendants(mut pending: Vec<Pid>) -> HashSet<Pid> {
    let mut found = HashSet::new();
    while let Some(pid) = pending.pop() {
        if found.insert(pid) {
            pending.extend(children(pid));
        }
    }
    found
}

/// What lives below a process: its processor time, its private memory, and as its peak the larger
/// of that and the most that any one process has held.
pub(crate) fn descendants_usage(parent: Pid) -> Usage {
    let mut usage = Usage::default();
    for pid in with_descendants(children(parent)) {
        if let Some(stat) = parsed::<Stat>(pid, "stat") {
            usage.cpu_secs += ticks_to_secs(stat.utime + stat.stime + reaped_ticks(&stat));
        }
        if let Some(status) = parsed::<Status>(pid, "status") {
            let [private, peak] = [status.rssanon, status.vmhwm].map(|kib| 1024 * kib.unwrap_or(0));
            usage.used_bytes += private;
            usage.peak_bytes = usage.peak_bytes.max(peak).max(usage.used_bytes);
        }
    }
    usage
}

/// The processor time of the children that a process has waited for.
pub(crate) fn reaped_cpu_secs(parent: Pid) -> f64 {
    ticks_to_secs(parsed(parent, "stat").as_ref().map_or(0, reaped_ticks))
}

fn reaped_ticks(stat: &Stat) -> u64 {
    (stat.cutime + stat.cstime).unsigned_abs()
}

/// Goes by the command line, which a process loses when it ends, even before it is reaped.
pub(crate) fn is_running(pid: Pid) -> bool {
    !read(pid, "cmdline").is_empty()
}

/// Ends the processes that have one of these `NAME=value` in their environment, and their descendants.
pub(crate) fn end_marked(marks: &[String]) {
    let is_marked = |pid: &Pid| {
        let environment = read(*pid, "environ");
        environment
            .split(|byte| *byte == 0)
            .any(|entry| marks.iter().any(|mark| mark.as_bytes() == entry))
    };
    if !marks.is_empty() {
        end_all(|| {
            with_descendants(numbered("/proc").filter(is_marked).collect()).into_iter().collect()
        });
    }
}

/// Kills what `find` finds until it finds nothing, or a few seconds have passed.
pub(crate) fn end_all(find: impl Fn() -> Vec<Pid>) {
    let deadline = Instant::now() + Duration::from_secs(5);
    while let found @ [_, ..] = &find()[..] {
        if Instant::now() > deadline {
            return tracing::warn!("{} processes of earlier attempts will not end", found.len());
        }
        for pid in found {
            // It may have ended since it was found.
            let _ = kill_process(*pid, Signal::KILL);
        }
        thread::sleep(Duration::from_millis(5));
    }
}

#[cfg(test)]
mod tests {
    use rustix::process::getpid;

    use super::*;

    #[test]
    fn both_ways_of_listing_children_find_this_process_below_its_parent() {
        let parent = rustix::process::getppid().unwrap();
        assert!(children(parent).contains(&getpid()));
        assert!(children_by_scan(parent).contains(&getpid()));
        assert!(!children_by_scan(getpid()).contains(&getpid()));
    }
}
