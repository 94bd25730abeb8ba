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

use super::wire::{self, Frame, Order, Program, Report, Status, Stream};
use crate::attempt::Usage;
use crate::cgroup::{Cgroup, Gauge};
use crate::error::Failure;
use crate::processes;
use crate::sys::{self, Mounts, Reaped};

const READING_INTERVAL: Duration = Duration::from_millis(500);
/// A killed process's children move up without a signal, so the supervisor looks again this often.
const KILLING_INTERVAL: Duration = Duration::from_millis(10);
/// A cgroup that has never held more than this is used again, as making and removing one costs as much
/// as a small process. What is left in it can add at most this to a later peak.
const SMALL_BYTES: u64 = 4 << 20;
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
    /// The worker's cgroup, and the name of the one for its programs below that.
    cgroup: Option<(Cgroup, String)>,
    /// That of the cgroup which its last program has left fit for the next.
    used_gauge: Option<Gauge>,
    mounts: Mounts,
    buffer: Vec<u8>,
}

/// A program, and all that it has started.
struct ProcessTree {
    leader: Pid,
    /// Each pipe is gone once every writer has closed it.
    log: Option<PipeReader>,
    output: Option<PipeReader>,
    gauge: Option<Gauge>,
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
            used_gauge: None,
            mounts: Mounts::default(),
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
        self.used_gauge.inspect(|gauge| gauge.cgroup().destroy());
        let _ = self.cgroup.map(|(parent, _)| parent.remove());
        Err(ended)
    }

    fn obey_next(&mut self) -> io::Result<()> {
        match self.read_order()? {
            Order::Greet { cgroup, name } => {
                self.cgroup = cgroup.zip(Some(name));
                self.report(&Report::Ready)
            }
            Order::Run(program) => self.run_in_cgroup(&program),
            Order::Kill => Ok(()),
        }
    }

    fn run_in_cgroup(&mut self, program: &Program) -> io::Result<()> {
        let gauge = match (self.used_gauge.take(), &self.cgroup) {
            (Some(used), _) => Some(used),
            (None, Some((parent, name))) => match parent.create_child(name) {
                Ok(cgroup) => Some(Gauge::new(cgroup)),
                Err(error) => return self.refuse(Failure::cannot("make a cgroup")(error)),
            },
            (None, None) => None,
        };
        let cgroup = gauge.as_ref().map(|gauge| gauge.cgroup().clone());
        let reported = self.run(program, gauge);
        cgroup.filter(|_| self.used_gauge.is_none()).inspect(Cgroup::destroy);
        reported
    }

    fn run(&mut self, program: &Program, gauge: Option<Gauge>) -> io::Result<()> {
        let began = Instant::now();
        let mut tree = match ProcessTree::start(program, gauge, &mut self.mounts) {
            Ok(tree) => tree,
            Err(failure) => return self.refuse(failure),
        };
        let watched = self.watch(&mut tree);
        // Whatever went wrong, and above all if the worker is gone, nothing may be left running.
        self.kill(&mut tree);
        let (status, secs) = (watched?, began.elapsed().as_secs_f64());
        // Bounded, since the pipe may have been passed to a process that is not ours to end.
        for (stream, pipe) in [(Stream::Log, &mut tree.log), (Stream::Output, &mut tree.output)] {
            let mut drained_bytes = 0;
            while drained_bytes < MAX_PIPE_BYTES
                && let bytes @ 1.. = self.forward(stream, pipe)?
            {
                drained_bytes += bytes;
            }
        }
        let usage = tree.gauge.as_mut().and_then(Gauge::read).unwrap_or_default();
        let usage = tree.add_up(usage);
        let killed_for_memory = status != Status::Exited(0)
            && tree.gauge.as_ref().is_some_and(Gauge::killed_for_memory);
        self.report(&Report::Ended { status, secs, usage, killed_for_memory })?;
        self.used_gauge = tree.gauge.filter(|it| {
            status == Status::Exited(0)
                && it.highest_bytes() <= SMALL_BYTES
                && it.cgroup().is_empty()
        });
        self.used_gauge.iter_mut().for_each(Gauge::restart);
        Ok(())
    }

    /// Passes on output and readings until the program ends or is to be killed.
    fn watch(&mut self, tree: &mut ProcessTree) -> io::Result<Status> {
        let mut next_reading = Instant::now() + READING_INTERVAL;
        loop {
            let [log, output] =
                [&tree.log, &tree.output].map(|pipe| pipe.as_ref().map(AsFd::as_fd));
            let sources =
                [Some(self.orders.as_fd()), Some(self.child_signals.as_fd()), log, output];
            let [ordered, child_ended, logged, wrote] = wait(sources, next_reading)?;
            if logged {
                self.forward(Stream::Log, &mut tree.log)?;
            }
            if wrote {
                self.forward(Stream::Output, &mut tree.output)?;
            }
            if child_ended {
                self.reap(tree);
            }
            if let Some(status) = tree.status {
                return Ok(status);
            }
            if ordered {
                return self.read_order().map(|_| Status::Killed);
            }
            if Instant::now() >= next_reading {
                let usage = tree.read();
                self.report(&Report::Usage(usage))?;
                next_reading = Instant::now() + READING_INTERVAL;
            }
        }
    }

    /// Kills children until there are none. Each one's orphans become children in turn.
    fn kill(&mut self, tree: &mut ProcessTree) {
        while self.reap(tree) {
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
    fn reap(&mut self, tree: &mut ProcessTree) -> bool {
        // Clears the signal, if there is one.
        let _ = self.child_signals.read(&mut self.buffer);
        loop {
            match sys::reap() {
                Reaped::Child { pid, status, cpu_secs, peak_bytes } => {
                    tree.reaped_cpu_secs += cpu_secs;
                    tree.peak_bytes = tree.peak_bytes.max(peak_bytes);
                    if pid == tree.leader && tree.status.is_none() {
                        tree.status = status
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
    fn forward(&mut self, stream: Stream, pipe: &mut Option<PipeReader>) -> io::Result<usize> {
        let Some(reader) = pipe else { return Ok(0) };
        match reader.read(&mut self.buffer) {
            Ok(0) => *pipe = None,
            Ok(bytes) => {
                self.reports.write_all(&wire::encode_output(stream, &self.buffer[..bytes])?)?;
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
            Frame::Output(..) => Err(ErrorKind::InvalidData.into()),
        }
    }

    fn report(&mut self, report: &Report) -> io::Result<()> {
        self.reports.write_all(&wire::encode(report)?)
    }

    fn refuse(&mut self, Failure { outcome, message, .. }: Failure) -> io::Result<()> {
        self.report(&Report::NotStarted { outcome, message })
    }
}

impl ProcessTree {
    fn start(
        program: &Program,
        gauge: Option<Gauge>,
        mounts: &mut Mounts,
    ) -> Result<Self, Failure> {
        let (name, arguments) =
            program.argv.split_first().ok_or_else(|| Failure::of_job("the command is empty"))?;
        let mut command = Command::new(name);
        command.args(arguments).env_clear().envs(&program.env).stdin(Stdio::null());
        let fault = Failure::cannot("start a process");
        if let Some(separation) = &program.separation {
            mounts.separate(&mut command, separation).map_err(&fault)?;
        }
        let (log, output) =
            connect(&mut command, program, gauge.as_ref().map(Gauge::cgroup)).map_err(&fault)?;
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
        Ok(Self {
            leader,
            log: Some(log),
            output,
            gauge,
            status: None,
            reaped_cpu_secs: 0.0,
            peak_bytes: 0,
        })
    }

    /// The usage of a process tree that is still running.
    fn read(&mut self) -> Usage {
        let mut usage = self.gauge.as_mut().and_then(Gauge::read).unwrap_or_default();
        if usage.cpu_secs == 0.0 {
            let living = processes::descendants_usage(getpid());
            usage.cpu_secs = self.reaped_cpu_secs + living.cpu_secs;
            if self.gauge.is_none() {
                (usage.used_bytes, usage.peak_bytes) = (living.used_bytes, living.peak_bytes);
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

/// Confines the command, and returns the pipes of its log and, if that is split off, its output.
fn connect(
    command: &mut Command,
    program: &Program,
    cgroup: Option<&Cgroup>,
) -> io::Result<(PipeReader, Option<PipeReader>)> {
    let pipe = || {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        if let Some(user) = program.user {
            // Otherwise the job could not open `/dev/stderr`.
            fchown(&writer, Some(user.uid), Some(user.gid))?;
        }
        io::Result::Ok((reader, writer))
    };
    let (log, log_writer) = pipe()?;
    let (output, output_writer) = program.splits_output.then(pipe).transpose()?.unzip();
    command.stdout(output_writer.map_or_else(|| log_writer.try_clone(), Ok)?).stderr(log_writer);
    let join_files = cgroup.map_or(Ok(Vec::new()), Cgroup::join_files)?;
    sys::confine(
        command,
        join_files,
        program.user,
        CString::new(program.directory.as_os_str().as_bytes())?,
    );
    Ok((log, output))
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
