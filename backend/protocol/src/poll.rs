//! The worker's one call: its actual state goes in, and the desired state comes back.
//!
//! Both messages are complete, so any call may be repeated and any reply may be lost. A worker
//! with news does not abandon its open call. It sends another, the service ends the older one, and
//! the worker obeys each reply whose `sequence` is above that of the last one it obeyed.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tally_model::nix::{Produced, StorePath};
use tally_model::record::Work;
use tally_model::text::check_name;
use tally_model::units::Span;
use tally_model::worker::{MAX_OUTPUT_FILES, Measured, WorkerInfo};
use tally_model::{AttemptId, Blob, File, JobId, Outcome, ProjectId, RunId, Stage, Timestamp};
use utoipa::ToSchema;

use crate::enclosed::{EnclosedInputs, EnclosedOutputs, MAX_ENCLOSED_FILES};

/// The longest that a call waits for news. It never waits more than a third of the lease.
pub const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// The most slots that a worker may offer.
pub const MAX_SLOTS: u32 = 65_536;
/// The most questions that the service has open with one worker. A worker that remembers this
/// many of the latest can correct any answer that the service still uses.
pub const MAX_QUESTIONS: usize = 128;
/// The most programs that a worker reports on. It forgets those that it was asked about first.
pub const MAX_PROGRAMS: usize = 256;
/// The most copies of store paths that a worker reports as kept.
pub const MAX_KEPT_COPIES: usize = 256;
/// The most that a worker may have of one resource.
pub const MAX_RESOURCE_COUNT: u32 = 65_536;
/// The most bytes in a result's message.
pub const MAX_MESSAGE_BYTES: usize = 4096;

/// A worker's actual state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Poll {
    pub worker: WorkerInfo,
    /// How many times the worker has started with this ledger.
    pub boot: u64,
    /// A random number for that start, which tells copies of one ledger apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<u32>,
    /// The numbers of its starts before this one, the latest last. It sends them until it is answered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_processes: Vec<u32>,
    /// Counts the calls since that start. A call that a later one has overtaken is ignored.
    pub sequence: u64,
    /// Whether it takes work.
    pub intent: Intent,
    /// Whether it is draining only because it was told to, and would take that back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_resume: bool,
    /// The worker's present load.
    #[serde(default)]
    pub metrics: Metrics,
    /// Every attempt that it has started and whose result has not been acknowledged.
    #[serde(default)]
    pub attempts: Vec<AttemptReport>,
    /// The `latest_attempt` of the last reply that had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest_attempt: Option<AttemptId>,
    /// Answers to questions, and corrections to earlier answers.
    #[serde(default)]
    pub answers: Vec<Answer>,
    /// The store paths of which it has a copy that it must not use and cannot replace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_copies: Vec<StorePath>,
    /// Whether its assignments may come with `enclosed`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_enclosures: bool,
    /// How long the service may wait for news before it replies. It may wait less.
    #[serde(default)]
    pub wait_secs: f64,
}

/// Whether a worker takes work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// It takes work.
    Working,
    /// It finishes what it has started, and starts nothing else.
    Draining,
    /// This is its last call.
    Leaving,
}

/// A worker's load. A figure that it cannot measure is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Metrics {
    /// From 0 to 100 across all its cores, leaving out attempts that have ended.
    pub cpu_percent: Option<f64>,
    /// The host's memory, or the worker's budget.
    pub memory_total_bytes: Option<u64>,
    /// The kernel's available memory, or what the worker's attempts leave of its budget.
    pub memory_free_bytes: Option<u64>,
    /// The free space where it builds.
    pub disk_free_bytes: Option<u64>,
    /// The free space below which it takes no work.
    pub disk_floor_bytes: Option<u64>,
    /// Whether its owner is using it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub owner_busy: bool,
    /// How long its calls with results take. Only a worker that gives this is assigned jobs ahead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round_trip_secs: Option<f64>,
}

/// Where one attempt stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttemptReport {
    pub id: AttemptId,
    /// What it is doing, or did last.
    pub stage: Stage,
    /// Whether it was assigned ahead and has no slot yet. In the build stage, it then only waits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waiting: bool,
    /// Grows while a prefetch or upload gets on. If it stands still for long, the attempt is retried.
    #[serde(default)]
    pub progress: u64,
    /// Its peak memory so far, where the worker can tell.
    pub peak_bytes: Option<u64>,
    /// Present once it has ended, every process of it is gone, and its log and outputs are sent
    /// or enclosed.
    pub result: Option<AttemptResult>,
    /// The ticket of its assignment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Ticket>,
    /// The time limit in force, if the worker can change that while the attempt runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
}

impl AttemptReport {
    /// A report that says only which stage an attempt is in.
    pub fn new(id: AttemptId, stage: Stage) -> Self {
        Self {
            id,
            stage,
            waiting: false,
            progress: 0,
            peak_bytes: None,
            result: None,
            ticket: None,
            timeout: None,
        }
    }
}

/// What a worker repeats of an assignment, so that a service which was restored from an earlier
/// backup can take the attempt up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Ticket {
    pub job: JobId,
    /// When the job became ready, which tells it from one that got the same id after a restore.
    pub ready_at: Timestamp,
    /// Which of the job's attempts it is, from 1.
    pub number: u32,
    /// Which of the worker's own resources it uses.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub indices: BTreeMap<String, Vec<u32>>,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttemptResult {
    pub outcome: Outcome,
    /// In a phrase, such as "exited with status 2". Empty on success.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// With `worker_fault`: whether any other job would have met the same fault.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub blameless: bool,
    /// With `deferred`: whether it was assigned ahead and is handed back without having had a slot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unstarted: bool,
    /// With `worker_fault`: the one of its worker's `kept_copies` that was in the way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_copy: Option<StorePath>,
    /// The command's exit status, if it exited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// The files that it produced, all of them in the cache.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<File>,
    /// What it produced, if it was Nix work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub produced: Option<Box<Produced>>,
    /// Its log and outputs, where they are small and its assignment had `enclosed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enclosed: Option<Box<EnclosedOutputs>>,
    #[serde(default)]
    pub measured: Measured,
}

impl AttemptResult {
    /// A result with no outputs or measurements.
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        let measured = Measured::default();
        Self {
            outcome,
            message: message.into(),
            blameless: false,
            unstarted: false,
            kept_copy: None,
            exit_code: None,
            outputs: Vec::new(),
            produced: None,
            enclosed: None,
            measured,
        }
    }

    /// The result of an attempt that was assigned ahead, and will not get its slot.
    pub fn handed_back() -> Self {
        Self { unstarted: true, ..Self::new(Outcome::Deferred, "") }
    }
}

/// What a worker lacks of a job's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Answer {
    /// The job that was asked about.
    pub job: JobId,
    /// The size of what it would have to download.
    pub missing_bytes: u64,
    /// In how many files or store paths.
    pub missing_paths: u32,
    /// Whether it has the job's outputs already.
    #[serde(default)]
    pub outputs_present: bool,
}

/// A worker's desired state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PollReply {
    /// The call that this answers.
    pub sequence: u64,
    /// Attempts to start. Each is repeated until the worker reports it.
    #[serde(default)]
    pub assignments: Vec<Assignment>,
    /// Attempts to stop. Each stays in the worker's reports until it has a result.
    #[serde(default)]
    pub cancellations: Vec<AttemptId>,
    /// Attempts that were assigned ahead, to be handed back unless they have got their slot. Each is
    /// repeated until the worker reports the one or the other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recalls: Vec<AttemptId>,
    /// Other time limits for attempts, counted from the start of their build stage. Each is repeated
    /// while the worker reports a `timeout` that differs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeouts: Vec<NewTimeout>,
    /// Results that the worker may forget.
    #[serde(default)]
    pub acknowledged: Vec<AttemptId>,
    /// Jobs whose inputs to look for. Each is repeated until the worker answers.
    #[serde(default)]
    pub questions: Vec<Question>,
    /// Programs to look for. Each is repeated until the worker reports on it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    /// Whether to finish what it has, and then leave. It is repeated until the worker is draining.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drain: bool,
    /// Whether a worker that `may_resume` is to stop draining. It is repeated until it has.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resume: bool,
    /// The farm's latest attempt. A service that hears of a later one has been restored from a backup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest_attempt: Option<AttemptId>,
}

/// The time limit that an attempt has from now on, as the runs that want its job have changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewTimeout {
    pub attempt: AttemptId,
    /// Its limit, if it has one.
    pub timeout: Option<Span>,
}

impl PollReply {
    /// Whether it asks nothing of the worker.
    pub fn is_empty(&self) -> bool {
        self.assignments.is_empty()
            && self.cancellations.is_empty()
            && self.recalls.is_empty()
            && self.timeouts.is_empty()
            && self.acknowledged.is_empty()
            && self.questions.is_empty()
            && self.programs.is_empty()
            && !self.drain
            && !self.resume
    }
}

/// An attempt for a worker to start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Assignment {
    pub attempt: AttemptId,
    pub job: JobId,
    pub run: RunId,
    /// The job's project. Commands of different projects must be kept from each other.
    #[serde(default)]
    pub project: Option<ProjectId>,
    pub name: String,
    /// The slots that it takes.
    pub cores: u32,
    /// The most cores that a derivation's build may use, as it was killed for memory with more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_build_cores: Option<u32>,
    /// Which of the worker's own resources it may use, each counted from 0.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub indices: BTreeMap<String, Vec<u32>>,
    /// How long its build stage may last.
    pub timeout: Option<Span>,
    /// If it is assigned ahead: how long it may wait for a slot before it is handed back. It may
    /// prefetch meanwhile. Such attempts get their slots in the order of their ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_within: Option<Span>,
    /// While this stays the same, so does the content of every store path that the farm knows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_epoch: Option<u64>,
    /// What to do. A command's inputs include the outputs of the jobs that it needs; of two
    /// inputs with one path, the later one counts.
    pub work: Work,
    /// The size of the inputs that the worker is taken to lack.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_bytes: Option<u64>,
    /// Its small inputs. If this is present, even empty, the result may have an `enclosed` too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enclosed: Option<EnclosedInputs>,
    /// To be repeated in each report of the attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Ticket>,
}

/// Asks what a worker lacks of a job's inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub job: JobId,
    /// A command's inputs, each once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blobs: Vec<Blob>,
    /// A derivation's direct inputs. What they refer to counts as well.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<StorePath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<StorePath>,
}

impl Poll {
    /// The state of a new worker before its first call: it wants work, and has nothing to report.
    pub fn first(worker: WorkerInfo) -> Self {
        Self {
            worker,
            boot: 1,
            process: None,
            earlier_processes: Vec::new(),
            sequence: 0,
            intent: Intent::Working,
            may_resume: false,
            metrics: Metrics::default(),
            attempts: Vec::new(),
            latest_attempt: None,
            answers: Vec::new(),
            kept_copies: Vec::new(),
            takes_enclosures: false,
            wait_secs: 0.0,
        }
    }

    /// The latest attempt of the farm that the worker knows of.
    pub fn latest_known_attempt(&self) -> Option<AttemptId> {
        self.attempts.iter().map(|report| report.id).chain(self.latest_attempt).max()
    }

    /// Accepts a call whose names can be stored and whose figures make sense, or says what is wrong.
    pub fn check(&self) -> Result<(), String> {
        const MAX_OFFERS: usize = 1024;
        let WorkerInfo {
            name,
            ledger,
            version,
            slots,
            systems,
            features,
            mandatory_features,
            nix,
            owner,
            resources,
            programs,
            ..
        } = &self.worker;
        let names = systems.iter().map(|system| ("system", system));
        let names = names
            .chain(features.iter().chain(mandatory_features).map(|feature| ("feature", feature)));
        let names = names.chain(nix.iter().map(|version| ("version of Nix", version)));
        let names = names
            .chain(owner.iter().map(|name| ("owner", name)))
            .chain(resources.keys().map(|name| ("resource", name)))
            .chain(programs.keys().map(|name| ("program", name)));
        for (field, text) in
            [("name", name), ("ledger", ledger), ("version", version)].into_iter().chain(names)
        {
            check_name(text).map_err(|problem| format!("a worker's {field} {problem}"))?;
        }
        if !(1..=MAX_SLOTS).contains(slots) {
            return Err(format!("a worker must have from 1 to {MAX_SLOTS} slots"));
        }
        if systems.len() + features.len() + mandatory_features.len() + resources.len() > MAX_OFFERS
        {
            return Err(format!(
                "a worker may have at most {MAX_OFFERS} systems, features and resources"
            ));
        }
        self.worker.labels.check()?;
        if resources.values().any(|count| *count > MAX_RESOURCE_COUNT) {
            return Err(format!("a worker may have at most {MAX_RESOURCE_COUNT} of a resource"));
        }
        if programs.len() > MAX_PROGRAMS {
            return Err(format!("a worker may report on at most {MAX_PROGRAMS} programs"));
        }
        if self.kept_copies.len() > MAX_KEPT_COPIES {
            return Err(format!("a worker may report at most {MAX_KEPT_COPIES} kept copies"));
        }
        if self.attempts.len() > 2 * MAX_SLOTS as usize {
            return Err(format!("a worker may report at most {} attempts", 2 * MAX_SLOTS));
        }
        if self.latest_known_attempt() > Some(AttemptId(1 << 53)) {
            return Err("an attempt's id is beyond any that a farm gives out".into());
        }
        let mut results = self.attempts.iter().filter_map(|attempt| attempt.result.as_ref());
        let mut enclosed = results.clone().filter_map(|result| result.enclosed.as_ref());
        if enclosed.any(|it| it.blobs.len() > MAX_ENCLOSED_FILES) {
            return Err(format!("a result may enclose at most {MAX_ENCLOSED_FILES} files"));
        }
        if results.any(|result| {
            result.outputs.len() > MAX_OUTPUT_FILES || result.message.len() > MAX_MESSAGE_BYTES
        }) {
            return Err(format!(
                "a result may have at most {MAX_OUTPUT_FILES} outputs and a message of {MAX_MESSAGE_BYTES} bytes"
            ));
        }
        Ok(())
    }
}
