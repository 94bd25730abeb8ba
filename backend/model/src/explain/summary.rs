//! Where an unfinished job stands, in one line.

use std::fmt;

use super::{Hold, Shortage};
use crate::nix::Outage;
use crate::units::{Size, Span};
use crate::{JobId, Stage};

/// Why a job is not running, worded as a sentence. A root is the dependency at the root of the delay.
#[derive(Clone, Debug, PartialEq)]
pub enum Summary {
    Queued(Wait),
    /// The service is planning the job, or the root of this name.
    Unplanned {
        root: Option<String>,
    },
    /// No dependency is to blame as much as the wait that the job itself will have.
    Blocked(Wait),
    BehindRunning {
        root: JobId,
        name: String,
        worker: String,
    },
    BehindWaiting {
        root: JobId,
        name: String,
        is_queued: bool,
        wait: Wait,
    },
}

/// Where a job stands, worded as a cell of the queue's listing.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Running {
        stage: Stage,
        worker: String,
    },
    /// It has been assigned ahead, and has no slot yet.
    Next {
        worker: String,
    },
    Queued(Wait),
    Unplanned,
    /// It has this many unmet needs, of which one is named.
    Blocked {
        first: String,
        unmet: u32,
    },
}

/// Why no worker takes a job, worded as a clause.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    Upstream { outage: Outage, remaining: Option<Span> },
    Shortage(Shortage),
    Held { groups: Vec<HeldWorkers>, kept: Option<KeptRoom> },
}

/// The workers whose holds on a job are alike, with the name of the first and the hold that speaks for all.
#[derive(Clone, Debug, PartialEq)]
pub struct HeldWorkers {
    pub first: String,
    pub hold: Hold,
    pub count: usize,
}

/// The room that a worker keeps for a job.
#[derive(Clone, Debug, PartialEq)]
pub struct KeptRoom {
    pub worker: String,
    pub cores: u32,
    pub bytes: u64,
    pub starts_in: Option<Span>,
}

/// What sets the jobs of one bucket of the queue apart from ordinary ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BucketMark {
    Prioritized,
    Requested,
    Imported,
    Cohort,
    SubmitterBarred,
    NotActivated,
    FailedBefore,
    WithInputs,
    NoHistory,
    Mixed,
    Priority(i32),
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queued(wait) => write!(out, "Waiting: {wait}."),
            Self::Unplanned { root } => {
                let name = root.as_deref().unwrap_or("it");
                write!(out, "Blocked while the service works out what {name} needs.")
            }
            Self::Blocked(wait) => {
                write!(out, "Blocked on its dependencies, and then it will wait: {wait}.")
            }
            Self::BehindRunning { root, name, worker } => {
                write!(out, "Blocked on {name} (job {root}), which is running on {worker}.")
            }
            Self::BehindWaiting { root, name, is_queued, wait } => {
                let waits = if *is_queued { "is waiting" } else { "will wait" };
                write!(out, "Blocked on {name} (job {root}), which {waits}: {wait}.")
            }
        }
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running { stage, worker } => write!(out, "{stage} stage on {worker}"),
            Self::Next { worker } => write!(out, "about to get a slot on {worker}"),
            Self::Queued(wait) => wait.fmt(out),
            Self::Unplanned => write!(out, "the service is working out what it needs"),
            Self::Blocked { first, unmet: ..=1 } => write!(out, "needs {first}"),
            Self::Blocked { first, unmet } => write!(out, "needs {first} and {} more", unmet - 1),
        }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Upstream { outage, remaining: None } => write!(out, "{outage}"),
            Self::Upstream { outage, remaining: Some(remaining) } => {
                write!(out, "{outage}; it is built instead in {remaining}")
            }
            Self::Shortage(shortage) => shortage.fmt(out),
            Self::Held { groups, kept } => {
                let workers = groups.iter().map(|group| group.count).sum();
                let clauses = groups.iter().map(|group| group.clause(workers));
                let clauses = clauses.chain(kept.iter().map(KeptRoom::clause));
                out.write_str(&Vec::from_iter(clauses).join("; "))
            }
        }
    }
}

impl HeldWorkers {
    fn clause(&self, workers: usize) -> String {
        let Self { first, hold, count } = self;
        match *count {
            1 => format!("{first} {hold}"),
            2 if workers == 2 => format!("both workers {}", hold.plural()),
            _ if *count == workers => format!("all {count} workers {}", hold.plural()),
            _ => format!("{count} of {workers} workers {}", hold.plural()),
        }
    }
}

impl KeptRoom {
    fn clause(&self) -> String {
        let room = match (self.cores, self.bytes) {
            (1, bytes) => format!("{} is", Size(bytes)),
            (cores, 0) => format!("{cores} slots are"),
            (cores, bytes) => format!("{cores} slots and {} are", Size(bytes)),
        };
        let start = self.starts_in.map(|wait| format!(", where it should start in {wait}"));
        format!("{room} being kept for it on {}{}", self.worker, start.unwrap_or_default())
    }
}

impl fmt::Display for BucketMark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Prioritized => "prioritized",
            Self::Requested => "requested",
            Self::Imported => "imported",
            Self::Cohort => "cohort",
            Self::SubmitterBarred => "submitter without access",
            Self::NotActivated => "not activated",
            Self::FailedBefore => "failed before",
            Self::WithInputs => "with inputs",
            Self::NoHistory => "no history",
            Self::Mixed => "and other needs that suit the same workers",
            Self::Priority(priority) => return write!(out, "priority {priority}"),
        })
    }
}
