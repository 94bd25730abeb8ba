//! What a rule is, and what it returns.

use std::fmt;

use crate::{Instance, Job, Points, Worker};

/// One scoring function, with what the board and the search need to know about it.
#[derive(Debug)]
pub struct Rule {
    /// Stored in decisions and shown everywhere, so it never changes.
    pub name: &'static str,
    /// What it rewards or holds back, in a sentence or two.
    pub description: &'static str,
    /// How the search may bound it.
    pub bound: Bound,
    /// What it needs worked out, beyond what is always there.
    pub reads: Reads,
    pub score: fn(&Job, &Worker, &Instance) -> Score,
}

/// How the search finds the most that a rule can give any job in a group, without scoring each.
///
/// The jobs of a group differ only in `id`, in age (`waited_secs` and `rounds`), and in cost:
/// `build_secs`, `built_cpu_score`, `peak_bytes`, `kill_rate`, `output_bytes` and `run_left_secs`,
/// and `chain_secs`, `later_runs` and `backfills`, of which more counts as cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// An older or cheaper job never gets fewer points, and `id` plays no part. If the rule vetoes
    /// both the oldest and cheapest job imaginable in a group and the youngest and costliest, then
    /// it vetoes all.
    Monotone,
    /// Any other rule, which never gives more than this. The search is slower, but as exact.
    Cap(Points),
}

/// The parts of a [`Job`] that cost time to keep up, and so are kept up only for rules that ask.
/// It changes nothing else: what a policy does beside scoring is its [`Behaviour`](crate::Behaviour).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// The rule reads none of these parts.
    Basics,
    /// `chain_secs` and `run_left_secs`, which otherwise stay as they were when the job was queued.
    Graph,
    /// `elsewhere_secs`, which is otherwise absent.
    Alternatives,
    /// `least_served` and `cohort`, which are otherwise false.
    Fairness,
    /// `later_runs`, which is otherwise slow to search by.
    Order,
    /// The job's `labels`, which are otherwise empty. Those of the worker are always there.
    Labels,
    /// The age, in a way that may hold an older job back. The pool then looks harder for the moment at
    /// which a job may start.
    Age,
}

impl Reads {
    /// The parts that a snapshot has right only if the deciding policy read them.
    pub const KEPT_UP: [Self; 4] = [Self::Graph, Self::Alternatives, Self::Fairness, Self::Order];
}

/// What a rule makes of a job on a worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// The rule's share of the total.
    pub points: Points,
    /// Whether the job must not start here now, whatever its total.
    pub veto: bool,
    /// Why there is a veto or a penalty.
    pub reason: Option<Reason>,
}

impl Score {
    /// No points and no veto.
    pub const ZERO: Self = Self::points(0.0);

    /// A share without a veto or a reason.
    pub const fn points(points: f64) -> Self {
        Self { points: Points::new(points), veto: false, reason: None }
    }

    /// This many points off, for a reason.
    pub const fn penalty(points: f64, reason: Reason) -> Self {
        Self { reason: Some(reason), ..Self::points(-points) }
    }

    /// Adds a veto, and keeps the points.
    #[must_use]
    pub const fn vetoed(self, reason: Reason) -> Self {
        Self { veto: true, reason: Some(reason), ..self }
    }
}

/// Why a rule holds a job back. It is shown as a phrase that follows the worker's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The worker has not said which of the job's inputs it lacks.
    InputsUnreported,
    /// The job needs more memory than is free. The pool keeps memory for a job vetoed for this.
    ShortOfMemory,
    /// The worker's processors are busy.
    CpuSaturated,
    /// The worker's memory is nearly used up.
    MemorySaturated,
    /// The farm's download slots are full.
    DownloadsFull,
    /// The farm's upload slots are full.
    UploadsFull,
    /// The worker is wanted for fetches.
    NeededForFetches,
    /// Another worker would finish the job sooner.
    SoonerElsewhere,
    /// The worker is someone's own machine.
    Borrowed,
    /// Anything else, as a phrase that follows the worker's name.
    Other(&'static str),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::InputsUnreported => "has not yet reported which inputs it lacks",
            Self::ShortOfMemory => "is short of memory",
            Self::CpuSaturated => "has its CPU saturated",
            Self::MemorySaturated => "has under a tenth of its memory free",
            Self::DownloadsFull => "would need a large download while the download slots are full",
            Self::UploadsFull => "would need a large upload while the upload slots are full",
            Self::NeededForFetches => "is saved for jobs that fetch",
            Self::SoonerElsewhere => "leaves it to a worker that would finish it sooner",
            Self::Borrowed => "is borrowed",
            Self::Other(phrase) => phrase,
        })
    }
}
