//! The system calls that only Linux has, or has in this form.

use std::ffi::CString;
use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::{fs, io, mem, ptr};

use rustix::process::{Gid, Pid, Uid};

use crate::user::JobUser;

/// Closes every descriptor but the standard three. Call it before this process opens any.
pub(crate) fn close_inherited_descriptors() -> io::Result<()> {
    let names = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let descriptors: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in descriptors.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: nothing in this process owns it. The listing's own is closed already.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

fn signal_set(signals: &[i32]) -> libc::sigset_t {
    // SAFETY: the set is initialised before it is added to.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, *signal);
        }
        set
    }
}

/// Makes this single-threaded process deaf to requests to terminate, since a service manager
/// sends those to all of a draining worker's processes. The file is readable once a child ends.
pub(crate) fn take_over_signals() -> io::Result<File> {
    use libc::{SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    let signals = [SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM];
    // SAFETY: the sets are valid, no handler is installed, and the new descriptor has no other owner.
    unsafe {
        libc::sigprocmask(libc::SIG_BLOCK, &signal_set(&signals), ptr::null_mut());
        // Commands would inherit what a shell or `nohup` told the worker to ignore.
        for signal in signals {
            libc::signal(signal, libc::SIG_DFL);
        }
        match libc::signalfd(-1, &signal_set(&[SIGCHLD]), libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// Only an error's number gets back from a child, so this is added to those from before `exec`.
const CONFINEMENT_ERRORS: i32 = 1 << 16;

/// Has the command start in the cgroups behind `join_files`, in a session of its own, as `user`
/// and in `directory`.
pub(crate) fn confine(
    command: &mut Command,
    join_files: Vec<File>,
    user: Option<JobUser>,
    directory: CString,
) {
    let no_signals = signal_set(&[]);
    let enter = move || {
        for join_file in &join_files {
            rustix::io::write(join_file, b"0")?;
        }
        rustix::process::setsid()?;
        if let Some(JobUser { uid, gid }) = user {
            rustix::thread::set_thread_groups(&[])?;
            rustix::thread::set_thread_gid(Gid::from_raw(gid))?;
            rustix::thread::set_thread_uid(Uid::from_raw(uid))?;
        }
        rustix::process::chdir(directory.as_c_str())
    };
    // SAFETY: between fork and exec this makes plain system calls, and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            libc::sigprocmask(libc::SIG_SETMASK, &no_signals, ptr::null_mut());
            enter().map_err(|error| {
                io::Error::from_raw_os_error(CONFINEMENT_ERRORS + error.raw_os_error())
            })
        });
    }
}

/// The cause, if a command did not start because it could not be confined.
pub(crate) fn confinement_error(error: &io::Error) -> Option<io::Error> {
    let number = error.raw_os_error()? - CONFINEMENT_ERRORS;
    (number > 0).then(|| io::Error::from_raw_os_error(number))
}

/// Waits for nothing, and takes nothing out: says who wrote the first bytes in a Unix socket that
/// passes credentials, unless that process is outside this one's PID namespace.
pub(crate) fn peek_sender(socket: BorrowedFd<'_>) -> io::Result<Option<Pid>> {
    let (mut byte, mut control) = (0_u8, [0_u64; 8]);
    let mut data = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    // SAFETY: a zeroed `msghdr` is valid, its buffers outlive the call and are aligned, and the
    // kernel has filled in the credentials behind a header of this type.
    unsafe {
        let mut message: libc::msghdr = mem::zeroed();
        (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
        message.msg_control = control.as_mut_ptr().cast();
        message.msg_controllen = size_of_val(&control) as _;
        let flags = libc::MSG_PEEK | libc::MSG_DONTWAIT;
        if libc::recvmsg(socket.as_raw_fd(), &mut message, flags) < 0 {
            return Err(io::Error::last_os_error());
        }
        let header = libc::CMSG_FIRSTHDR(&message);
        if header.is_null() || (*header).cmsg_type != libc::SCM_CREDENTIALS {
            return Ok(None);
        }
        Ok(Pid::from_raw(libc::CMSG_DATA(header).cast::<libc::ucred>().read_unaligned().pid))
    }
}

/// What looking for an ended child found.
pub(crate) enum Reaped {
    /// A child has ended. Its figures include the descendants that it waited for.
    Child {
        pid: Pid,
        status: ExitStatus,
        cpu_secs: f64,
        peak_bytes: u64,
    },
    /// There are children, and all are running.
    NoneEnded,
    NoChildren,
}

/// Reaps one child, without waiting.
pub(crate) fn reap() -> Reaped {
    let mut status = 0;
    // SAFETY: a zeroed `rusage` is valid, and both pointers outlive the call.
    let (pid, usage) = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        (libc::wait4(-1, &mut status, libc::WNOHANG | libc::__WALL, &mut usage), usage)
    };
    if pid < 0 {
        return Reaped::NoChildren;
    }
    let secs = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Pid::from_raw(pid).map_or(Reaped::NoneEnded, |pid| Reaped::Child {
        pid,
        status: ExitStatus::from_raw(status),
        cpu_secs: secs(usage.ru_utime) + secs(usage.ru_stime),
        peak_bytes: u64::try_from(usage.ru_maxrss).unwrap_or(0) * 1024,
    })
}
