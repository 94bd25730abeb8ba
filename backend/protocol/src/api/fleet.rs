//! How the farm is shared out: resources, reservations, projects' shares and the scheduler's effort.

use std::fmt;

use serde::{Deserialize, Serialize};
use tally_model::record::Requirements;
use tally_model::{AttemptId, JobKind, ReservationId, Timestamp};
use utoipa::{IntoParams, ToSchema};

/// A counted resource of the farm, or of one worker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Resource {
    pub name: String,
    /// The worker whose own it is.
    pub worker: Option<String>,
    /// How many there are.
    pub total: u32,
    /// How many are taken.
    pub in_use: u32,
    /// How many of those by attempts whose fate is unknown.
    #[serde(rename = "in_doubt")]
    pub unconfirmed: u32,
    /// How many are set aside for projects, in use or not.
    pub reserved: u32,
}

/// How many there are to be of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCount {
    pub count: u32,
}

/// Whose resource is meant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ResourceHolder {
    /// This worker's: the farm's unless given.
    pub worker: Option<String>,
}

/// Where to send a job by hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    pub worker: String,
}

/// A job that has been sent to a worker by hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Dispatched {
    /// The attempt that this began.
    pub attempt: AttemptId,
}

/// A worker, or some of a resource, set aside for a project.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reservation {
    pub id: ReservationId,
    /// Who it is for, if the caller may see that.
    pub project: Option<String>,
    /// The worker, unless it is of one of the farm's resources.
    pub worker: Option<String>,
    /// The resource, unless it is of a whole worker.
    pub resource: Option<String>,
    /// How many of that.
    pub count: Option<u32>,
    pub until: Timestamp,
}

/// Such as "2 of gpu on big-1 for site".
impl fmt::Display for Reservation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resource = self.resource.as_ref().zip(self.count);
        let resource = resource.map(|(name, count)| format!("{count} of {name}"));
        let what = Vec::from_iter(resource.into_iter().chain(self.worker.clone())).join(" on ");
        write!(out, "{what} for {}", self.project.as_deref().unwrap_or("another project"))
    }
}

/// A request for a reservation. It names a worker, a resource, or both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReservation {
    /// Who it is for.
    pub project: String,
    /// The worker to set aside, or whose resource to.
    pub worker: Option<String>,
    pub resource: Option<String>,
    /// How many of that: all unless given.
    pub count: Option<u32>,
    /// When it is to end.
    pub until: Timestamp,
}

/// How much of the farm a project has been getting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ProjectShare {
    pub project: String,
    pub weight: f64,
    /// Its attempts, those whose fate is unknown included.
    pub running: u32,
    /// How many it may have.
    pub max_running: Option<u32>,
    /// The slots that it has now.
    pub slots: u64,
    /// Those that it has had on average, the past counting less with each half-life.
    pub recent_slots: f64,
    /// The sum of both over its weight. The project with the least is the least served.
    pub service: f64,
}

/// What scheduling has been costing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Effort {
    /// The passes since the service started.
    pub passes: u64,
    /// How many of them took longer than the threshold, and were followed by a rest.
    pub slow_passes: u64,
    /// How many a limit cut short.
    pub cut_passes: u64,
    /// How often the policy has scored a job, or bounded a group of them.
    pub evaluations: u64,
    /// The time of the longest.
    pub longest_pass_secs: f64,
    /// The time of the latest.
    pub last_pass_secs: f64,
    /// The part of about the last minute that passes took, from 0 to 1.
    pub busy_part: f64,
    /// When the next pass may begin, if that is yet to come.
    pub resting_until: Option<Timestamp>,
    /// The time above which a pass is followed by a rest.
    pub threshold_secs: f64,
    /// The part of the time that such passes may take.
    pub budget: f64,
    /// How many buckets there are, in all projects.
    pub bucket_count: u64,
    /// The 100 largest of those that the caller may see.
    pub buckets: Vec<Bucket>,
}

/// Queued jobs that filters cannot tell apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Bucket {
    pub project: String,
    pub kind: JobKind,
    pub requirements: Requirements,
    /// What else they have in common, such as `prioritized` or `no history`.
    pub marks: Vec<String>,
    /// How many they are.
    pub jobs: u64,
    /// When the first began to wait.
    pub since: Timestamp,
}
