//! Building one derivation whose inputs are in the store.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tally_model::nix::StorePath;

use super::wire::{MAX_ITEMS, Message};
use super::{Connection, DaemonError, Log, Operation, progress, request};
use crate::derivation::{Derivation, Output};
use crate::hash::to_base32;

const VERBOSITY_WARNINGS: u64 = 1;
const VERBOSITY_DEBUG: u64 = 6;
pub(super) const NORMAL_BUILD: u64 = 0;
const PROBE_PATHS: u8 = 64;
/// How Nix's versions say that they lack a system or a feature. No status means only that.
const MISMATCH_PHRASES: [&str; 4] = [
    "is required to build",
    "required system or feature not available",
    "platform mismatch",
    "missing system features",
];

/// How a connection builds. The default has no limits, and builds here and nowhere else.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How long a build may last.
    pub timeout: Option<Duration>,
    /// How long a build may go without writing to its log.
    pub max_silence: Option<Duration>,
    /// The value of `NIX_BUILD_CORES`, where 0 stands for all that the machine has.
    pub cores: u32,
    /// Whether Nix may take paths from its substituters.
    pub substitute: bool,
    /// Other settings of `nix.conf`. Each lasts until it is set again or the connection ends.
    pub overrides: Vec<(String, String)>,
}

impl Options {
    /// The same, as settings of `nix.conf`.
    pub fn settings(&self) -> Vec<(String, String)> {
        let own = [
            ("builders", String::new()),
            ("cores", self.cores.to_string()),
            ("max-jobs", "1".into()),
            ("max-silent-time", seconds(self.max_silence).to_string()),
            ("substitute", self.substitute.to_string()),
            ("timeout", seconds(self.timeout).to_string()),
        ];
        let own = own.into_iter().map(|(name, value)| (name.into(), value));
        self.overrides.iter().cloned().chain(own).collect()
    }
}

/// Nix counts whole seconds, and takes 0 for no limit.
fn seconds(limit: Option<Duration>) -> u64 {
    limit.map_or(0, |limit| limit.as_millis().div_ceil(1000).clamp(1, 1 << 30) as u64)
}

/// How a build ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildStatus {
    /// The builder made the outputs.
    Built,
    /// A substituter had the outputs.
    Substituted,
    /// The store had the outputs already.
    AlreadyValid,
    /// The builder failed.
    PermanentFailure,
    /// Nix lacks the derivation's system, or a feature that it requires.
    Mismatch,
    /// An output is missing, or breaks a rule that the derivation sets.
    OutputRejected,
    /// The builder failed, perhaps because of the network or a full disk.
    TransientFailure,
    /// The builder ran, or was silent, for too long.
    TimedOut,
    /// An input is not in the store.
    DependencyFailed,
    /// The builder wrote more to its log than Nix allows.
    LogLimitExceeded,
    /// Any other error: of the machine, or of the derivation, such as a FIFO in its output.
    OtherFailure,
}

impl BuildStatus {
    /// Whether the outputs are in the store.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Built | Self::Substituted | Self::AlreadyValid)
    }

    fn of(code: u64, message: &str) -> Self {
        match code {
            0 => Self::Built,
            1 => Self::Substituted,
            2 | 13 => Self::AlreadyValid,
            3 => Self::PermanentFailure,
            5 => Self::OutputRejected,
            6 => Self::TransientFailure,
            8 => Self::TimedOut,
            10 => Self::DependencyFailed,
            11 => Self::LogLimitExceeded,
            _ if MISMATCH_PHRASES.iter().any(|it| message.contains(it)) => Self::Mismatch,
            _ => Self::OtherFailure,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildResult {
    pub status: BuildStatus,
    /// Nix's message about a failure, as plain text. If the builder failed, it ends with the last
    /// `log-lines` lines of the log.
    pub message: String,
}

impl Connection {
    /// Sets how all later operations build, in place of what the daemon is configured with.
    pub async fn set_options(&mut self, options: &Options) -> Result<(), DaemonError> {
        self.send_options(options, VERBOSITY_WARNINGS, progress::trace).await
    }

    /// Older daemons do not say whether they trust us, but mention each setting that they ignore
    /// because they do not. This changes the options.
    pub(super) async fn probe_trust(&mut self) -> Result<bool, DaemonError> {
        let overrides = vec![("tally-probe".into(), String::new())];
        let (options, mut trusted) = (Options { overrides, ..Options::default() }, true);
        let listen = |line: Log<'_>| {
            trusted &= !matches!(line, Log::Nix(text) if text.contains("not a trusted user"));
        };
        self.send_options(&options, VERBOSITY_DEBUG, listen).await?;
        Ok(trusted)
    }

    async fn send_options(
        &mut self,
        options: &Options,
        verbosity: u64,
        log: impl FnMut(Log<'_>),
    ) -> Result<(), DaemonError> {
        let mut overrides = options.overrides.clone();
        overrides.push(("builders".into(), String::new()));
        overrides.push(("timeout".into(), seconds(options.timeout).to_string()));
        let (keep_failed, keep_going, fall_back, max_jobs) = (false, false, false, 1_u64);
        let (build_verbosity, obsolete) = (0_u64, 0_u64);
        let settings = request(Operation::SetOptions)
            .number(keep_failed)
            .number(keep_going)
            .number(fall_back)
            .number(verbosity)
            .number(max_jobs)
            .number(seconds(options.max_silence))
            .number(obsolete)
            .number(build_verbosity)
            .number(obsolete)
            .number(obsolete)
            .number(options.cores)
            .number(options.substitute)
            .list(overrides, |message, (name, value)| message.string(name).string(value));
        let streams = self.ask(&settings, log).await?;
        self.finish(streams, Ok(()))
    }

    /// Builds a derivation, and passes on each line of its log as it comes.
    ///
    /// `inputs` are its sources and the outputs that it uses of other derivations. The store must
    /// have those, but not the `.drv` file at `path`. Dropping the future stops the build.
    pub async fn build(
        &mut self,
        path: &StorePath,
        derivation: &Derivation,
        inputs: &[StorePath],
        log: impl FnMut(Log<'_>),
    ) -> Result<BuildResult, DaemonError> {
        let build = resolved(request(Operation::BuildDerivation).path(path), derivation, inputs);
        let (mut streams, mut waiting_since) = (self.begin()?, None);
        streams.send(&build.number(NORMAL_BUILD)).await?;
        self.waited = Duration::ZERO;
        let started = |activity| match (activity, waiting_since) {
            (progress::WAITING_TO_BUILD, None) => waiting_since = Some(Instant::now()),
            (progress::BUILDING, Some(since)) => self.waited = since.elapsed(),
            _ => {}
        };
        if let Err(message) = progress::follow_activities(&mut streams.reader, log, started).await?
        {
            return self.finish(streams, Err(DaemonError::Refused(message)));
        }
        let reader = &mut streams.reader;
        let (code, message) = (reader.number().await?, progress::message(reader).await?);
        let status = BuildStatus::of(code, &message);
        for _times_built_determinism_start_and_stop in 0..4 {
            reader.number().await?;
        }
        for _output_id_or_realisation in 0..2 * reader.length(MAX_ITEMS).await? {
            reader.start_of_string(0).await?;
        }
        self.finish(streams, Ok(BuildResult { status, message }))
    }

    /// How long the last build waited for a build user or for another build's lock.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Starts a build whose builder does not exist, so it needs no inputs and makes no path.
    ///
    /// A daemon that can build for this system and these features gets as far as the builder, and
    /// reports [`BuildStatus::PermanentFailure`].
    pub async fn probe_build(
        &mut self,
        system: &str,
        features: &[String],
    ) -> Result<BuildResult, DaemonError> {
        // Builds of one path wait for each other's lock, and each path leaves an empty lock file.
        let hash = to_base32(&[fastrand::u8(..PROBE_PATHS); 20]);
        let [file, out] = ["tally-rehearsal.drv", "tally-rehearsal"].map(|name| {
            StorePath::from_base_name(&format!("{hash}-{name}")).expect("a hash and a plain name")
        });
        let derivation = Derivation {
            outputs: [("out".into(), Output { path: Some(out), ..Output::default() })].into(),
            system: system.into(),
            builder: "/no-such-builder".into(),
            environment: [("requiredSystemFeatures".into(), features.join(" ").into())].into(),
            ..Derivation::default()
        };
        self.build(&file, &derivation, &[], |_| {}).await
    }
}

/// Adds a derivation with plain paths in place of the derivations that it needs.
fn resolved(message: Message, derivation: &Derivation, inputs: &[StorePath]) -> Message {
    let inputs: BTreeSet<_> = derivation.sources.iter().chain(inputs).collect();
    message
        .list(&derivation.outputs, |message, (name, output)| {
            let path = output.path.as_ref().map_or("", StorePath::as_str);
            message.string(name).string(path).string(&output.hash_algorithm).string(&output.hash)
        })
        .list(inputs, Message::path)
        .string(&derivation.system)
        .string(&derivation.builder)
        .list(&derivation.arguments, Message::string)
        .list(&derivation.environment, |message, (name, value)| message.string(name).string(value))
}
