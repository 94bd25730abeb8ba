//! Running programs so that every process which they start can be ended.
//!
//! Each program runs below a supervisor: a small process that adopts its orphans, and kills all
//! below it when the program ends, when it is told to, or when its pipe to the worker closes.
//! A supervisor runs one attempt at a time and is then used again. This is the worker's side.

#[cfg(target_os = "linux")]
mod body;
mod wire;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, future, io, mem};

use tally_model::units::Span;
use tally_model::{AttemptId, Outcome};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

#[cfg(target_os = "linux")]
pub use body::supervise;
pub(crate) use wire::{Program, Stream};

use crate::attempt::{Attempt, Usage};
use crate::cgroup::Cgroup;
use crate::error::Failure;
use crate::{Config, blocking, lock, processes};
use wire::{Frame, Order, Report, Status};

/// Marks an attempt's processes, for the case that their supervisor is killed too.
const MARK: &str = "TALLY_MARK";
/// How long a supervisor may take to greet the worker, or to exit.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Fails, since only Linux lets a process adopt all the orphans below it.
#[cfg(not(target_os = "linux"))]
pub fn supervise() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}

/// How a program ended. All that it started is gone.
pub(crate) struct Exit {
    pub(crate) ending: Ending,
    pub(crate) secs: f64,
    pub(crate) usage: Usage,
    pub(crate) killed_for_memory: bool,
}

impl Exit {
    /// Why the program did not succeed. `failed` words a failure of its own, given how it ended.
    pub(crate) fn check(&self, failed: impl FnOnce(String) -> Failure) -> Result<(), Failure> {
        Err(match &self.ending {
            Ending::Exited(0) => return Ok(()),
            Ending::Stopped(reason) => reason.clone(),
            // A shell or `make` whose child was killed exits like after any other failure.
            _ if self.killed_for_memory => Failure::out_of_memory(self.usage.peak_bytes),
            Ending::Exited(code) => failed(format!("exited with status {code}")),
            Ending::Signalled(signal) => failed(format!("killed by signal {signal}")),
        })
    }
}

pub(crate) enum Ending {
    Exited(i32),
    Signalled(i32),
    /// The program was stopped by its timeout, or because its attempt was halted.
    Stopped(Failure),
}

pub(crate) struct Supervisors {
    argv: Vec<OsString>,
    identity: String,
    cgroup: Option<Cgroup>,
    cgroup_record: PathBuf,
    idle: Mutex<Vec<Supervisor>>,
    /// How many have been started, which gives each a name for its cgroup.
    started: AtomicU64,
}

impl Supervisors {
    /// This blocks while it ends what is left of the `unfinished` attempts of an earlier boot.
    pub(crate) fn new(
        config: &Config,
        identity: &str,
        boot: u64,
        unfinished: &[AttemptId],
    ) -> Self {
        // A worker may come back in another cgroup, so it notes where its own was.
        let cgroup_record = config.state_dir.join("cgroup.json");
        if let Ok(Ok(earlier)) =
            fs::read(&cgroup_record).map(|json| serde_json::from_slice::<Cgroup>(&json))
        {
            earlier.destroy();
        }
        end_marked(identity, unfinished);
        let cgroup = make_cgroup(config, &format!("tally-{identity}-{boot}"), &cgroup_record);
        let argv = config.supervisor.clone();
        let (idle, started) = Default::default();
        Self { argv, identity: identity.into(), cgroup, cgroup_record, idle, started }
    }

    /// The group that holds all of the worker's attempts to its budget.
    pub(crate) fn cgroup(&self) -> Option<&Cgroup> {
        self.cgroup.as_ref()
    }

    /// Starts the first supervisor, which shows whether any can be started.
    pub(crate) async fn warm_up(&self) -> io::Result<()> {
        let supervisor = self.take().await?;
        lock(&self.idle).push(supervisor);
        Ok(())
    }

    async fn take(&self) -> io::Result<Supervisor> {
        loop {
            let Some(mut supervisor) = lock(&self.idle).pop() else { break };
            if matches!(supervisor.process.try_wait(), Ok(None)) {
                return Ok(supervisor);
            }
        }
        let name = format!("supervisor-{}", self.started.fetch_add(1, Ordering::Relaxed));
        let started =
            timeout(TIMEOUT, Supervisor::start(&self.argv, self.cgroup.clone(), name)).await;
        started.unwrap_or_else(|_| Err(io::Error::other("it does not answer")))
    }

    /// Runs a program for the attempt, and gives `listen` what it writes, as that comes.
    pub(crate) async fn run(
        &self,
        mut program: Program,
        limit: Option<Span>,
        attempt: &Attempt,
        listen: impl FnMut(Stream, &[u8]),
    ) -> Result<Exit, Failure> {
        let mut supervisor =
            self.take().await.map_err(Failure::cannot_at_all("start a supervisor"))?;
        program.env.insert(MARK.into(), mark(&self.identity, attempt.id));
        let order = Order::Run(program);
        let ran = match attempt.check_halt() {
            Ok(()) => supervisor.run(&order, limit, attempt, listen).await,
            Err(reason) => Ok(Err(reason)),
        };
        attempt.end_build(ran.as_ref().ok().and_then(|exit| Some(exit.as_ref().ok()?.usage)));
        if let Ok(exit) = ran {
            lock(&self.idle).push(supervisor);
            return exit;
        }
        let cgroup = self.cgroup.as_ref().map(|parent| parent.child(&supervisor.name));
        drop(supervisor);
        let (identity, id) = (self.identity.clone(), attempt.id);
        blocking(move || {
            cgroup.inspect(Cgroup::destroy);
            end_marked(&identity, &[id]);
        })
        .await;
        // Not the worker's fault: the job may have done it, and must run out of attempts if so.
        Err(Failure::new(Outcome::Lost, "the process that supervised it was killed"))
    }

    pub(crate) async fn shut_down(&self) {
        let idle = mem::take(&mut *lock(&self.idle));
        // Taking each process out closes its pipes, upon which it exits.
        let processes: Vec<_> = idle.into_iter().map(|supervisor| supervisor.process).collect();
        for mut process in processes {
            let _ = timeout(TIMEOUT, process.wait()).await;
        }
        let (cgroup, record) = (self.cgroup.clone(), self.cgroup_record.clone());
        blocking(move || {
            cgroup.inspect(Cgroup::destroy);
            let _ = fs::remove_file(record);
        })
        .await;
    }
}

fn mark(identity: &str, attempt: AttemptId) -> String {
    format!("{identity}-{attempt}")
}

fn end_marked(identity: &str, attempts: &[AttemptId]) {
    let marks = attempts.iter().map(|attempt| format!("{MARK}={}", mark(identity, *attempt)));
    processes::end_marked(&marks.collect::<Vec<_>>());
}

fn make_cgroup(config: &Config, name: &str, record: &Path) -> Option<Cgroup> {
    let made = match config.cgroups {
        _ if config.machine().is_some() => return None,
        true => Cgroup::for_worker(name, config.memory_bytes),
        false => Err(io::Error::other("they are switched off")),
    };
    match &made {
        // Without the record, leftover processes are still found by their mark.
        Ok(cgroup) => drop(serde_json::to_vec(cgroup).map(|json| fs::write(record, json))),
        Err(error) => {
            let budget =
                config.memory_bytes.map_or("", |_| ", and its memory budget is not enforced");
            tracing::info!(
                "this worker uses no cgroups ({error}), so it cannot tell a kill for memory{budget}"
            );
        }
    }
    made.ok()
}

struct Supervisor {
    name: String,
    process: Child,
    orders: ChildStdin,
    reports: BufReader<ChildStdout>,
}

impl Supervisor {
    async fn start(argv: &[OsString], cgroup: Option<Cgroup>, name: String) -> io::Result<Self> {
        let (program, arguments) =
            argv.split_first().ok_or_else(|| io::Error::other("none is configured"))?;
        let mut process = Command::new(program)
            .args(arguments)
            .env_remove("TALLY_TOKEN")
            // Out of the way of signals to the worker's group, such as a terminal's Ctrl-C.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (mut orders, reports) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        let mut reports = BufReader::new(reports);
        orders.write_all(&wire::encode(&Order::Greet { cgroup, name: name.clone() })?).await?;
        match read_frame(&mut reports).await? {
            Frame::Message(Report::Ready) => Ok(Self { name, process, orders, reports }),
            _ => Err(io::Error::other("it does not answer like one")),
        }
    }

    /// The outer error means that the supervisor is gone.
    async fn run(
        &mut self,
        order: &Order,
        limit: Option<Span>,
        attempt: &Attempt,
        mut listen: impl FnMut(Stream, &[u8]),
    ) -> io::Result<Result<Exit, Failure>> {
        let order = match wire::encode(order) {
            Ok(order) => order,
            Err(error) => {
                return Ok(Err(Failure::of_job(format!("cannot start the command: {error}"))));
            }
        };
        self.orders.write_all(&order).await?;
        let mut stop_reason = None;
        let stopping = async {
            stop_reason = Some(attempt.halted_or_overrun(limit).await);
            self.orders.write_all(&wire::encode(&Order::Kill)?).await?;
            future::pending::<io::Result<Report>>().await
        };
        let listening = async {
            loop {
                match read_frame(&mut self.reports).await? {
                    Frame::Output(stream, bytes) => listen(stream, &bytes),
                    Frame::Message(Report::Usage(usage)) => attempt.observe(usage),
                    Frame::Message(last) => return io::Result::Ok(last),
                }
            }
        };
        let last = tokio::select! {
            last = listening => last?,
            broken = stopping => broken?,
        };
        Ok(match last {
            Report::Ended { status, secs, usage, killed_for_memory } => {
                let ending = match status {
                    Status::Exited(code) => Ending::Exited(code),
                    Status::Signalled(signal) => Ending::Signalled(signal),
                    Status::Killed => {
                        Ending::Stopped(stop_reason.unwrap_or_else(Failure::cancelled))
                    }
                };
                Ok(Exit { ending, secs, usage, killed_for_memory })
            }
            Report::NotStarted { outcome, message } => Err(Failure::new(outcome, message)),
            Report::Ready | Report::Usage(_) => return Err(io::ErrorKind::InvalidData.into()),
        })
    }
}

async fn read_frame(reports: &mut BufReader<ChildStdout>) -> io::Result<Frame<Report>> {
    let mut header = wire::Header::default();
    reports.read_exact(&mut header).await?;
    let mut payload = wire::payload_for(header)?;
    reports.read_exact(&mut payload).await?;
    wire::decode(header, payload)
}
