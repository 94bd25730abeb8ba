//! The native workload format, which every other format is turned into.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tally_model::Labels;
use tally_model::units::{Size, Span};

use crate::Fleet;
use crate::read::whole;

/// Runs that arrive over time, and what the farm had built before them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    /// Earlier builds, oldest first, which the estimator learns before the first run arrives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<PastBuild>,
    /// The runs, in any order.
    pub runs: Vec<Run>,
    /// The workers to use where no others are given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fleet: Option<Fleet>,
}

/// A build that succeeded on a worker of speed 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PastBuild {
    /// The key of its history, which all projects share.
    pub package: String,
    /// The system that it was for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// How long it took.
    pub secs: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "whole::optional")]
    pub peak_bytes: Option<u64>,
    /// The size of its outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "whole::optional")]
    pub output_bytes: Option<u64>,
}

/// One submission: a graph of jobs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// When the run arrives, in seconds from the start.
    #[serde(default)]
    pub at_secs: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// From -100 to 100.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub priority: i32,
    /// Whether someone is waiting for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub build_request: bool,
    /// Whether it is prioritized from its arrival.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prioritized: bool,
    /// Its jobs, in any order.
    pub jobs: Vec<Job>,
}

/// A job. The scheduler sees all of it but `recorded`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Unique within the run.
    pub name: String,
    /// The key of its history, which all projects share. Defaults to `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The jobs of its run that must succeed first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// The system that its worker must have. Defaults to any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The features that its worker must have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    /// The memory that it declares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Size>,
    /// How many slots it takes. Defaults to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "whole::optional")]
    pub cores: Option<u32>,
    /// How long its build may last before it fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// How many it takes of each counted resource.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, u32>,
    /// The only workers that it can use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workers: Vec<String>,
    /// Workers that it never goes to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub avoid: Vec<String>,
    /// Workers that it would rather go to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prefer: Vec<String>,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// What it really takes.
    pub recorded: Recorded,
}

/// The truth about a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    /// How long it takes alone on a worker of speed 1.
    pub secs: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "whole::optional")]
    pub peak_bytes: Option<u64>,
    /// The size of its outputs, which are the inputs of the jobs that need it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "whole::optional")]
    pub output_bytes: Option<u64>,
}

fn is_zero(number: &i32) -> bool {
    *number == 0
}
