//! The supervisor process itself: one thread, which takes orders on its standard input.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::fchown;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};
use tally_protocol::AttemptId;

use super::wire::{self, Frame, Order, Program, Report, Status};
use crate::attempt::Usage;
use crate::cgroup::Cgroup;
use crate::error::Failure;
use crate::processes;
use crate::sys::{self, Reaped};

const READING_INTERVAL: Duration = Duration::from_millis(500);
/// A killed process's children move up without a signal, so the supervisor looks again this often.
const KILLING_INTERVAL: Duration = Duration::from_millis(10);
/// What a pipe holds unless it is enlarged.
const PIPE_BYTES: usize = 64 * 1024;
/// The most that a pipe can be enlarged to without privileges.
const MAX_PIPE_BYTES: usize = 1 << 20;

/// Runs programs for the worker that started this process, until that worker ends.
///
/// Call it from `main` before any thread is started or any file is opened.
pub fn supervise() -> ExitCode {
    match Supervisor::start().and_then(Supervisor::serve) {
        Err(error) if !matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe) => {
            eprintln!("tally: a supervisor failed: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

struct Supervisor {
    orders: File,
    reports: File,
    child_signals: File,
    cgroup: Option<Cgroup>,
    buffer: Vec<u8>,
}

/// A program, and all that it has started.
struct Family {
    leader: Pid,
    /// Gone once every writer has closed it.
    output: Option<PipeReader>,
    status: Option<Status>,
    /// The totals of the processes that have been reaped.
    reaped_cpu_secs: f64,
    peak_bytes: u64,
}

impl Supervisor {
    fn start() -> io::Result<Self> {
        if io::stdin().is_terminal() {
            return Err(io::Error::other("only a worker can start one"));
        }
        sys::close_inherited_descriptors()?;
        rustix::process::set_child_subreaper(Some(getpid()))?;
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
        // The standard handles are buffered, which would hide orders from `poll`.
        Ok(Self {
            orders: io::stdin().as_fd().try_clone_to_owned()?.into(),
            reports: io::stdout().as_fd().try_clone_to_owned()?.into(),
            child_signals: sys::take_over_signals()?,
            cgroup: None,
            buffer: vec![0; PIPE_BYTES],
        })
    }

    fn serve(mut self) -> io::Result<()> {
        let ended = loop {
            if let Err(error) = self.obey_next() {
                break error;
            }
        };
        // The worker may have been killed. The last supervisor out finds its group empty.
        let _ = self.cgroup.as_ref().map(Cgroup::remove);
        Err(ended)
    }

    fn obey_next(&mut self) -> io::Result<()> {
        match self.read_order()? {
            Order::Greet { cgroup } => {
                self.cgroup = cgroup;
                self.report(&Report::Ready)
            }
            Order::Run { attempt, program } => self.run_in_cgroup(attempt, &program),
            Order::Kill => Ok(()),
        }
    }

    fn run_in_cgroup(&mut self, attempt: AttemptId, program: &Program) -> io::Result<()> {
        let cgroup =
            self.cgroup.as_ref().map(|parent| parent.create_child(&wire::cgroup_name(attempt)));
        match cgroup.transpose() {
            Ok(cgroup) => {
                let reported = self.run(program, cgroup.as_ref());
                cgroup.inspect(Cgroup::destroy);
                reported
            }
            Err(error) => self.refuse(Failure::cannot("make a cgroup")(error)),
        }
    }

    fn run(&mut self, program: &Program, cgroup: Option<&Cgroup>) -> io::Result<()> {
        let began = Instant::now();
        let mut family = match Family::start(program, cgroup) {
            Ok(family) => family,
            Err(failure) => return self.refuse(failure),
        };
        let watched = self.watch(&mut family, cgroup);
        // Whatever went wrong, and above all if the worker is gone, nothing may be left running.
        self.kill(&mut family);
        let (status, secs) = (watched?, began.elapsed().as_secs_f64());
        // Bounded, since the pipe may have been passed to a process that is not ours to end.
        let mut drained_bytes = 0;
        while drained_bytes < MAX_PIPE_BYTES
            && let bytes @ 1.. = self.forward_output(&mut family)?
        {
            drained_bytes += bytes;
        }
        let usage = family.add_up(cgroup.map(Cgroup::usage).unwrap_or_default());
        let killed_for_memory =
            status != Status::Exited(0) && cgroup.is_some_and(Cgroup::killed_for_memory);
        self.report(&Report::Ended { status, secs, usage, killed_for_memory })
    }

    /// Passes on output and readings until the program ends or is to be killed.
    fn watch(&mut self, family: &mut Family, cgroup: Option<&Cgroup>) -> io::Result<Status> {
        let mut next_reading = Instant::now() + READING_INTERVAL;
        loop {
            let output = family.output.as_ref().map(AsFd::as_fd);
            let sources = [Some(self.orders.as_fd()), Some(self.child_signals.as_fd()), output];
            let [ordered, child_ended, wrote] = wait(sources, next_reading)?;
            if wrote {
                self.forward_output(family)?;
            }
            if child_ended {
                self.reap(family);
            }
            if let Some(status) = family.status {
                return Ok(status);
            }
            if ordered {
                return self.read_order().map(|_| Status::Killed);
            }
            if Instant::now() >= next_reading {
                let usage = family.read(cgroup);
                self.report(&Report::Usage(usage))?;
                next_reading = Instant::now() + READING_INTERVAL;
            }
        }
    }

    /// Kills children until there are none. Each one's orphans become children in turn.
    fn kill(&mut self, family: &mut Family) {
        while self.reap(family) {
            // A child's id cannot be reused until it is reaped, so no stranger is hit.
            for child in processes::children(getpid()) {
                // Its whole group goes at once, which a loop of forks cannot outrun.
                let _ = rustix::process::getpgid(Some(child))
                    .map(|group| kill_process_group(group, Signal::KILL));
                let _ = kill_process(child, Signal::KILL);
            }
            let _ = wait([Some(self.child_signals.as_fd())], Instant::now() + KILLING_INTERVAL);
        }
    }

    /// Reaps the children that have ended, and says whether any are left.
    fn reap(&mut self, family: &mut Family) -> bool {
        // Clears the signal, if there is one.
        let _ = self.child_signals.read(&mut self.buffer);
        loop {
            match sys::reap() {
                Reaped::Child { pid, status, cpu_secs, peak_bytes } => {
                    family.reaped_cpu_secs += cpu_secs;
                    family.peak_bytes = family.peak_bytes.max(peak_bytes);
                    if pid == family.leader && family.status.is_none() {
                        family.status = status
                            .code()
                            .map(Status::Exited)
                            .or(status.signal().map(Status::Signalled));
                    }
                }
                Reaped::NoneEnded => return true,
                Reaped::NoChildren => return false,
            }
        }
    }

    /// Passes on what is in the pipe, without waiting, and says how much that was.
    fn forward_output(&mut self, family: &mut Family) -> io::Result<usize> {
        let Some(output) = &mut family.output else { return Ok(0) };
        match output.read(&mut self.buffer) {
            Ok(0) => family.output = None,
            Ok(bytes) => {
                self.reports.write_all(&wire::encode_output(&self.buffer[..bytes])?)?;
                return Ok(bytes);
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(0)
    }

    fn read_order(&mut self) -> io::Result<Order> {
        let mut header = wire::Header::default();
        self.orders.read_exact(&mut header)?;
        let mut payload = wire::payload_for(header)?;
        self.orders.read_exact(&mut payload)?;
        match wire::decode(header, payload)? {
            Frame::Message(order) => Ok(order),
            Frame::Output(_) => Err(ErrorKind::InvalidData.into()),
        }
    }

    fn report(&mut self, report: &Report) -> io::Result<()> {
        self.reports.write_all(&wire::encode(report)?)
    }

    fn refuse(&mut self, Failure { outcome, message }: Failure) -> io::Result<()> {
        self.report(&Report::NotStarted { outcome, message })
    }
}

impl Family {
    fn start(program: &Program, cgroup: Option<&Cgroup>) -> Result<Self, Failure> {
        let (name, arguments) =
            program.argv.split_first().ok_or_else(|| Failure::of_job("the command is empty"))?;
        let mut command = Command::new(name);
        command.args(arguments).env_clear().envs(&program.env).stdin(Stdio::null());
        let fault = Failure::cannot("start a process");
        let output = connect(&mut command, program, cgroup).map_err(&fault)?;
        let child = command.spawn().map_err(|error| {
            let exhausted = [Errno::AGAIN, Errno::NOMEM, Errno::MFILE, Errno::NFILE];
            match sys::confinement_error(&error) {
                Some(cause) => fault(cause),
                None if Errno::from_io_error(&error)
                    .is_some_and(|number| exhausted.contains(&number)) =>
                {
                    fault(error)
                }
                None => Failure::of_job(format!("cannot start {name:?}: {error}")),
            }
        })?;
        let leader = Pid::from_child(&child);
        Ok(Self { leader, output: Some(output), status: None, reaped_cpu_secs: 0.0, peak_bytes: 0 })
    }

    /// The usage of a family that is still running.
    fn read(&mut self, cgroup: Option<&Cgroup>) -> Usage {
        let mut usage = cgroup.map(Cgroup::usage).unwrap_or_default();
        if usage.cpu_secs == 0.0 {
            let (living_cpu_secs, used_bytes) = processes::descendants_usage();
            usage.cpu_secs = self.reaped_cpu_secs + living_cpu_secs;
            if cgroup.is_none() {
                (usage.used_bytes, usage.peak_bytes) = (used_bytes, used_bytes);
            }
        }
        self.add_up(usage)
    }

    /// Each source can only fall short of the truth, so the highest figure is the best.
    fn add_up(&mut self, usage: Usage) -> Usage {
        self.peak_bytes = self.peak_bytes.max(usage.peak_bytes);
        Usage {
            cpu_secs: usage.cpu_secs.max(self.reaped_cpu_secs),
            peak_bytes: self.peak_bytes,
            ..usage
        }
    }
}

/// Confines the command, and returns the one pipe that takes both its output and its errors.
fn connect(
    command: &mut Command,
    program: &Program,
    cgroup: Option<&Cgroup>,
) -> io::Result<PipeReader> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    if let Some(user) = program.user {
        // Or the job could not open `/dev/stderr`.
        fchown(&writer, Some(user.uid), Some(user.gid))?;
    }
    command.stdout(writer.try_clone()?).stderr(writer);
    let entrances = cgroup.map_or(Ok(Vec::new()), Cgroup::entrances)?;
    sys::confine(
        command,
        entrances,
        program.user,
        CString::new(program.directory.as_os_str().as_bytes())?,
    );
    Ok(reader)
}

/// Waits until one of the sources can be read or has closed, and says which.
fn wait<const N: usize>(
    sources: [Option<BorrowedFd<'_>>; N],
    deadline: Instant,
) -> io::Result<[bool; N]> {
    let mut polled: Vec<_> =
        sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
    let limit =
        Timespec::try_from(deadline.saturating_duration_since(Instant::now())).unwrap_or_default();
    rustix::io::retry_on_intr(|| poll(&mut polled, Some(&limit)))?;
    let mut ready = polled.iter().map(|source| !source.revents().is_empty());
    Ok(sources.map(|source| source.is_some() && ready.next() == Some(true)))
}
