//! What is known of how a job went.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::nix::{Limits, Produced, StorePath};
use crate::{File, JobId, JobState, RunId, WorkerId};

/// What a job's attempts have come to. A store may keep it as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobProgress {
    /// Attempts that failed or timed out since it was submitted or retried by hand.
    #[serde(skip_serializing_if = "is_default")]
    pub failures: u32,
    /// Attempts that were lost, stalled, killed for memory or ended by a worker's fault, since it
    /// was submitted, retried by hand or planned again.
    #[serde(skip_serializing_if = "is_default")]
    #[serde(rename = "mishaps")]
    pub interruptions: u32,
    /// The workers where such attempts went wrong, the latest last.
    #[serde(skip_serializing_if = "<[WorkerId]>::is_empty")]
    pub failed_on: Box<[WorkerId]>,
    /// The store paths of which workers had copies that kept it from running.
    #[serde(skip_serializing_if = "<[StorePath]>::is_empty")]
    pub kept_copies: Box<[StorePath]>,
    /// The least memory to predict for it, after a kill.
    #[serde(skip_serializing_if = "is_default")]
    pub raised_peak_bytes: u64,
    /// The most cores that its build may use, after a kill where no worker has more memory.
    #[serde(skip_serializing_if = "is_default")]
    pub max_build_cores: Option<u32>,
    /// Why it did not succeed, or why its last attempt did not.
    #[serde(skip_serializing_if = "is_default")]
    pub message: Option<Box<str>>,
    /// The files that it produced, if it is a command.
    #[serde(skip_serializing_if = "<[File]>::is_empty")]
    pub outputs: Box<[File]>,
    /// What it produced, if it is Nix work.
    #[serde(skip_serializing_if = "is_default")]
    pub produced: Option<Box<Produced>>,
    /// Whether it is blocked until the service has planned what it needs next.
    #[serde(skip_serializing_if = "is_default")]
    pub unplanned: bool,
    /// Whether it is a build that was retried by hand, and has not been planned since. Another job
    /// may have taken up its derivation meanwhile, so it is planned again once it is ready.
    #[serde(skip_serializing_if = "is_default")]
    pub stale_plan: bool,
    /// How often it has given up its slot for want of a store path.
    #[serde(skip_serializing_if = "is_default")]
    pub deferrals: u32,
    /// Whether its next plan must be a build, since workers have failed to substitute it.
    #[serde(skip_serializing_if = "is_default")]
    pub must_build: bool,
    /// Whether it is wanted only by the jobs that need it, and is no run's target.
    #[serde(skip_serializing_if = "is_default")]
    pub indirect: bool,
    /// Whether it was skipped because those jobs came to do without it, which is no failure.
    #[serde(skip_serializing_if = "is_default")]
    #[serde(rename = "spared")]
    pub unneeded: bool,
    /// The dependency whose end made it ready.
    #[serde(skip_serializing_if = "is_default")]
    pub released_by: Option<JobId>,
    /// The limits that runs have given for this very derivation, as from its package's `meta`.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub target_limits: Box<[(RunId, Limits)]>,
    /// The runs that took no part in a retry of it, each with the state in which it had ended.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub left_behind: Box<[(RunId, JobState)]>,
}

/// A [`JobProgress`] that takes no memory until it is written to. Most waiting jobs have none.
#[derive(Clone, Debug, Default)]
pub struct LazyProgress(Option<Box<JobProgress>>);

impl From<JobProgress> for LazyProgress {
    fn from(progress: JobProgress) -> Self {
        Self((!is_default(&progress)).then(|| progress.into()))
    }
}

impl Deref for LazyProgress {
    type Target = JobProgress;

    fn deref(&self) -> &JobProgress {
        static NONE: LazyLock<JobProgress> = LazyLock::new(JobProgress::default);
        self.0.as_deref().unwrap_or_else(|| &NONE)
    }
}

impl DerefMut for LazyProgress {
    fn deref_mut(&mut self) -> &mut JobProgress {
        self.0.get_or_insert_default()
    }
}

impl PartialEq for LazyProgress {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}
