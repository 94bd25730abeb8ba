//! The executor of derivations: pull the inputs, have the daemon build, push the outputs.

use std::time::{Duration, Instant};

use tally_model::Outcome;
use tally_model::nix::DerivationWork;
use tally_nix::daemon::{BuildResult, BuildStatus, DaemonError, Log, Options};
use tally_nix::derivation::Derivation;
use tally_protocol::poll::{Assignment, AttemptResult};

use super::cores::Start;
use super::session::store_fault;
use super::transfer::Upload;
use super::watch::Watch;
use super::{Nix, Session};
use crate::attempt::Attempt;
use crate::error::Failure;
use crate::host;

/// How Nix says that it could not write, or saw a full disk when a builder failed.
const FULL_DISK_PHRASES: [&str; 2] = ["No space left on device", "lack of free disk space"];
/// How far past its time limit Nix lets a build go, which leaves room for that limit to be raised.
const BACKSTOP: Duration = Duration::from_hours(24);
/// A build with a lower peak leaves its connection fit to measure another.
const SMALL_PEAK_BYTES: u64 = 32 << 20;

impl Nix {
    pub(crate) async fn build(
        &self,
        assignment: &Assignment,
        work: &DerivationWork,
        attempt: &Attempt,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        if let Some(outage) = &work.outage {
            attempt.log.write(format!("tally: this is built, as {outage}\n").as_bytes());
        }
        let began = Instant::now();
        let outputs: Vec<_> = work.outputs.values().cloned().collect();
        let mut session = attempt.unless_halted(self.session()).await?;
        if let Some(upload) = self.reuse_outputs(&mut session, work, attempt).await? {
            attempt.leave_slot();
            return self.upload(&mut session, &outputs, upload, attempt, result).await;
        }
        let file = work.resolved.as_ref().unwrap_or(&work.derivation);
        let (derivation, (pulled, inputs)) = tokio::try_join!(
            attempt.unless_halted(self.derivation(file, attempt)),
            self.pull(&mut session, &work.inputs, attempt),
        )?;
        let mut prefetch = attempt.transfer(began, []);
        (prefetch.bytes, prefetch.paths) = (pulled.bytes, pulled.paths);
        result.measured.prefetch = Some(prefetch);
        let job = Job { assignment, work, derivation: &derivation, attempt };
        if let Err(failure) = self.run_builder(&job, &mut session, result).await {
            session.close().await;
            attempt.end_build(None);
            // A build that is stopped may have ended all the same.
            self.own_paths.note(outputs);
            return Err(failure);
        }
        attempt.leave_slot();
        self.own_paths.note(outputs.clone());
        let built = session.registrations(&outputs).await.map_err(store_fault)?;
        if built.iter().flatten().any(|it| !it.is_built_here && it.info.ca.is_none()) {
            let why = "another copy of an output entered the store as its build began";
            return Err(Failure::new(Outcome::Lost, why));
        }
        let is_fixed = built.iter().flatten().all(|it| it.info.ca.is_some());
        let upload = Upload::JustBuilt((!is_fixed).then_some(inputs));
        self.upload(&mut session, &outputs, upload, attempt, result).await
    }

    /// After an error, the builder may still be running until the session is closed.
    async fn run_builder(
        &self,
        job: &Job<'_>,
        session: &mut Session,
        result: &mut AttemptResult,
    ) -> Result<(), Failure> {
        let Job { assignment, work, derivation, attempt } = job;
        attempt.start_build().await?;
        let start = Start {
            attempt: attempt.id,
            slots: assignment.cores,
            is_big_parallel: derivation.requires("big-parallel"),
            most: assignment.max_build_cores,
            taken_slots: attempt.slots.room.taken_slots(),
            host_busy_cores: if self.heeds_host { host::busy_cores() } else { 0 },
        };
        let grant = self.cores.grant(start, Instant::now());
        result.measured.build_cores = Some(grant.cores);
        if assignment.max_build_cores.is_some() {
            let why = "as it was killed for memory with more";
            attempt
                .log
                .write(format!("tally: NIX_BUILD_CORES is {}, {why}\n", grant.cores).as_bytes());
        }
        let options = Options {
            // The worker keeps the time. This is for a daemon that misses its hanging up.
            timeout: assignment.timeout.map(|limit| limit.0.saturating_add(BACKSTOP)),
            // Only Nix sees output that ends no line, such as a row of dots.
            max_silence: work.max_silence.map(|limit| limit.0),
            cores: grant.cores,
            overrides: quiet_settings(),
            ..Options::default()
        };
        let builders = session.builders();
        let preparing = async { session.builder(&options).await.map_err(store_fault) };
        let daemon = attempt.unless_halted(preparing).await?;
        let (began, mut watch) = (Instant::now(), Watch::start(builders));
        let log = |line: Log<'_>| attempt.log.write(&[line.as_bytes(), b"\n"].concat());
        let ended = tokio::select! {
            // So that a time-out which Nix reports is always one for silence.
            biased;
            reason = attempt.halted_or_timed_out() => Err(reason),
            built = daemon.build(&work.derivation, derivation, &work.inputs, log) => Ok(built),
            reason = watch.follow(attempt, &self.budget, &grant) => Err(reason),
        };
        let (usage, waited) = (watch.read(), daemon.waited());
        attempt.note_idle(waited);
        attempt.end_build(usage);
        self.note_change();
        let peak_bytes = usage.map_or(0, |usage| usage.peak_bytes);
        result.measured.build_secs = Some(began.elapsed().saturating_sub(waited).as_secs_f64());
        result.measured.cpu_secs = usage.map(|usage| usage.cpu_secs);
        result.measured.peak_bytes = Some(peak_bytes).filter(|bytes| *bytes > 0);
        if peak_bytes > SMALL_PEAK_BYTES {
            session.count(u64::MAX);
        }
        let built = with_refusal_as_failure(ended?);
        let status = built.as_ref().ok().map(|built| built.status);
        let failure = match built {
            Ok(BuildResult { status, .. }) if status.is_success() => return Ok(()),
            Ok(built) => {
                result.exit_code = exit_code(&built.message);
                judge(built, work)
            }
            Err(error) => store_fault(error),
        };
        let is_full = || {
            FULL_DISK_PHRASES.iter().any(|phrase| failure.message.contains(phrase))
                || self.store_place.is_full()
        };
        Err(match failure.outcome {
            Outcome::TimedOut => failure,
            // Such a builder fails like any other, and the daemon itself may be the one killed.
            _ if watch.killed_for_memory(&failure.message) => Failure::out_of_memory(peak_bytes),
            _ if is_full() => {
                Failure::new(Outcome::WorkerFault, format!("the disk is full: {}", failure.message))
            }
            // Nix says this of a FIFO in the output, and of a sandbox that it cannot set up.
            _ if status == Some(BuildStatus::OtherFailure) => {
                let rehearsed = attempt.unless_halted(self.probe_build(derivation, &options)).await;
                rehearsed.err().unwrap_or(failure)
            }
            _ => failure,
        })
    }

    /// Fails if Nix cannot even start a build that asks for nothing but this derivation's system.
    async fn probe_build(&self, derivation: &Derivation, options: &Options) -> Result<(), Failure> {
        let mut session = self.session().await?;
        let daemon = session.builder(options).await.map_err(store_fault)?;
        let rehearsed = with_refusal_as_failure(daemon.probe_build(&derivation.system, &[]).await);
        match rehearsed.map_err(store_fault)? {
            BuildResult { status: BuildStatus::OtherFailure, message } => {
                Err(Failure::cannot_at_all("build anything")(without_prefix(&message)))
            }
            _ => Ok(()),
        }
    }
}

struct Job<'a> {
    assignment: &'a Assignment,
    work: &'a DerivationWork,
    derivation: &'a Derivation,
    attempt: &'a Attempt,
}

/// The farm has the whole log, so Nix need neither keep it nor quote it.
pub(crate) fn quiet_settings() -> Vec<(String, String)> {
    let settings = [("keep-build-log", "false"), ("log-lines", "0")];
    settings.map(|(name, value)| (name.into(), value.into())).into()
}

/// Versions differ in which errors they report as a build's result, and which in its place.
fn with_refusal_as_failure(
    answer: Result<BuildResult, DaemonError>,
) -> Result<BuildResult, DaemonError> {
    match answer {
        Err(DaemonError::Refused(message)) => {
            Ok(BuildResult { status: BuildStatus::OtherFailure, message })
        }
        other => other,
    }
}

fn without_prefix(message: &str) -> &str {
    message.strip_prefix("error: ").unwrap_or(message)
}

/// Decides from Nix's result whether the job or the worker is at fault.
fn judge(BuildResult { status, message }: BuildResult, work: &DerivationWork) -> Failure {
    let message = without_prefix(&message);
    match (status, work.max_silence) {
        (BuildStatus::TimedOut, Some(limit)) => {
            Failure::new(Outcome::TimedOut, format!("timed out after {limit} of silence"))
        }
        (BuildStatus::Mismatch | BuildStatus::DependencyFailed, _) => {
            Failure::cannot("build")(message)
        }
        _ => Failure::of_job(message),
    }
}

fn exit_code(message: &str) -> Option<i32> {
    let (_, rest) = message.split_once("failed with exit code ")?;
    rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
