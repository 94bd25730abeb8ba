//! The jobs that have not finished, and what holds them.

use serde::{Deserialize, Serialize};
use tally_model::explain::{HoldKind, Shares};
use tally_model::record::{Ability, JobCounts};
use tally_model::{JobId, JobState, RunId, Timestamp};
use utoipa::{IntoParams, ToSchema};

/// Which unfinished jobs to list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct QueueFilter {
    /// `queued` unless given, or else `blocked` or `running`.
    pub state: Option<JobState>,
    /// Only those of this project.
    pub project: Option<String>,
    /// Only those that need this system.
    pub system: Option<String>,
    /// Only those that count under this kind of hold.
    pub hold: Option<HoldKind>,
    /// Only those with this in their name, in any letter case, or with this id.
    pub search: Option<String>,
    /// How many to leave out at the start: at most 10,000.
    pub skip: Option<u32>,
    /// The most to list: 100 unless given, and never more than 1,000.
    pub limit: Option<u32>,
}

impl QueueFilter {
    /// The most jobs that can be left out. Filters reach those further back.
    pub const MAX_SKIP: u32 = 10_000;
}

/// Some of the unfinished jobs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Queue {
    /// The jobs of running runs, whatever the filter says but for its project.
    pub counts: JobCounts,
    /// Queued ones come prioritized first and then by their wait, running ones longest first, and
    /// blocked ones by run.
    pub jobs: Vec<QueuedJob>,
    /// Whether more jobs follow this page.
    pub more: bool,
    /// Whether the search gave up before it had looked at every job.
    pub partial: bool,
}

/// A job that has not finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueuedJob {
    pub id: JobId,
    /// The first of its runs that the caller may see.
    pub run: RunId,
    pub project: String,
    pub name: String,
    pub state: JobState,
    /// The system that it needs.
    pub system: Option<String>,
    /// Whether it is prioritized.
    pub prioritized: bool,
    #[serde(default)]
    pub possible: super::Possible,
    /// When it began to wait, or to run.
    pub since: Option<Timestamp>,
    /// The kind of hold that it counts under, if it is queued.
    pub hold: Option<HoldKind>,
    /// Its total on the worker that is nearest to taking it.
    pub total: Option<f64>,
    /// The shares of that total.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
    /// Why it waits, or where it runs, as a clause.
    pub summary: String,
}

/// The farm at a glance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overview {
    /// The jobs of running runs that the caller may see.
    pub counts: JobCounts,
    /// The jobs of the projects that the caller may not see.
    pub other_counts: JobCounts,
    /// The workers that take work.
    pub capacity: Capacity,
    /// The caller's queued jobs by what holds them, the most first.
    pub holds: Vec<HoldCount>,
    /// Whether the queue was too varied to count each job under its own hold.
    pub approximate: bool,
    /// The caller's queued jobs by what they need, where workers are scarcest first.
    pub demand: Vec<QueuedSlots>,
}

/// How many jobs count under one kind of hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct HoldCount {
    pub hold: HoldKind,
    /// How many jobs it holds.
    pub jobs: u64,
}

/// Some workers that take work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Capacity {
    pub workers: u64,
    pub slots: u64,
    /// How many of those slots are free.
    pub free_slots: u64,
}

/// The queued jobs that need one kind of worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = QueueDemand)]
pub struct QueuedSlots {
    /// The work that it must do.
    pub ability: Ability,
    /// Its system, or any.
    pub system: Option<String>,
    pub features: Vec<String>,
    /// How many jobs there are.
    pub jobs: u64,
    /// The slots that they would take, all at once.
    pub slots: u64,
    /// When the first began to wait.
    pub since: Timestamp,
    /// The workers of that kind.
    pub capacity: Capacity,
}

impl QueuedSlots {
    /// Whether more workers of this kind would start some of the jobs.
    pub fn is_short(&self) -> bool {
        self.slots > self.capacity.free_slots
    }
}
