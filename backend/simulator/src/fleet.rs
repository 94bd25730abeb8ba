//! The fleet format: workers, and the costs and mishaps that they are subject to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tally_model::Labels;
use tally_model::text::check_name;
use tally_protocol::poll::{MAX_RESOURCE_COUNT, MAX_SLOTS};

use crate::Error;
use crate::error::{MAX_SECS, check_range};
use crate::read::whole;

/// The CPU score of a worker of speed 1.
pub const CPU_SCORE_AT_SPEED_1: f64 = 1000.0;

/// Workers. Whatever is left out is free, or never happens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fleet {
    pub workers: Vec<Worker>,
    /// The bytes a second that each worker can download, and upload, unless it has its own figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bandwidth_bps: Option<f64>,
    /// How much longer a build takes for each other build on its worker: 0.04 is 4%.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contention: Option<f64>,
    /// How long a worker takes to act on an assignment, or to answer a question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_secs: Option<f64>,
    /// Crashes at random, which strike every worker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failures: Option<Failures>,
    /// How many the farm has of each counted resource.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, u32>,
    /// The most attempts at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_running: Option<u32>,
    /// The projects that differ from the default, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub projects: BTreeMap<String, ProjectTerms>,
}

/// How one project shares the fleet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProjectTerms {
    #[serde(default = "one")]
    pub weight: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_running: Option<u32>,
}

/// A simulated worker, as a fleet file describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    /// Unique in the fleet.
    pub name: String,
    /// How many cores' worth of jobs it runs at once.
    #[serde(deserialize_with = "whole::required")]
    pub slots: u32,
    /// What a job's recorded time is divided by here.
    #[serde(default = "one")]
    pub speed: f64,
    /// The CPU score that it claims. Defaults to the one that goes with its speed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_score: Option<f64>,
    /// How many it has of each counted resource of its own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// Its memory. Without a figure, everything fits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "whole::optional")]
    pub memory_bytes: Option<u64>,
    /// The systems that it builds for. Without any, it builds for all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub systems: Vec<String>,
    /// The features that it has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    /// The features that a job must require to come here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mandatory_features: Vec<String>,
    /// The bytes a second that it can download, and upload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bandwidth_bps: Option<f64>,
    /// Crashes at set times.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outages: Vec<Outage>,
}

/// A crash at a set time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    /// When the worker crashes.
    pub at_secs: f64,
    /// How long it is away. Without a figure, for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub down_secs: Option<f64>,
}

/// Crashes at random times, which are the same under every policy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    /// How long a worker is up between crashes, on average.
    pub mean_up_secs: f64,
    /// How long it is away each time.
    pub down_secs: f64,
    /// The seed from which the times of failures are drawn.
    #[serde(default, deserialize_with = "whole::required")]
    pub seed: u64,
}

fn one() -> f64 {
    1.0
}

impl Worker {
    /// A worker of speed 1 that can run any job without features.
    pub fn new(name: impl Into<String>, slots: u32) -> Self {
        Self {
            name: name.into(),
            slots,
            speed: one(),
            cpu_score: None,
            resources: BTreeMap::new(),
            labels: Labels::default(),
            memory_bytes: None,
            systems: Vec::new(),
            features: Vec::new(),
            mandatory_features: Vec::new(),
            bandwidth_bps: None,
            outages: Vec::new(),
        }
    }

    fn check(&self) -> Result<(), String> {
        check_name(&self.name).map_err(|problem| format!("its name {problem}"))?;
        check_range("slots", f64::from(self.slots), 1.0..=f64::from(MAX_SLOTS))?;
        check_range("speed", self.speed, 1e-3..=1e6)?;
        check_range("cpu_score", self.cpu_score, 1e-3..=1e11)?;
        let counts = self.resources.values().map(|count| f64::from(*count));
        check_range("resources", counts.reduce(f64::max), 0.0..=f64::from(MAX_RESOURCE_COUNT))?;
        self.labels.check()?;
        check_bandwidth(self.bandwidth_bps)?;
        self.outages.iter().try_for_each(|outage| {
            check_range("at_secs", outage.at_secs, 0.0..=MAX_SECS)?;
            check_range("down_secs", outage.down_secs, 0.0..=MAX_SECS)
        })
    }
}

fn check_bandwidth(bandwidth_bps: Option<f64>) -> Result<(), String> {
    check_range("bandwidth_bps", bandwidth_bps, 1.0..=1e15)
}

impl Fleet {
    /// Accepts a fleet whose figures make sense, or names its first mistake.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.check_own_fields().map_err(|problem| Error::at("the fleet", problem))?;
        let mut names = BTreeSet::new();
        for worker in &self.workers {
            let mistake = |problem| Error::at(format!("worker {:?}", worker.name), problem);
            worker.check().map_err(mistake)?;
            if !names.insert(&worker.name) {
                return Err(mistake("two workers have this name".into()));
            }
        }
        Ok(())
    }

    fn check_own_fields(&self) -> Result<(), String> {
        if self.workers.is_empty() {
            return Err("it needs at least one worker".into());
        }
        check_bandwidth(self.bandwidth_bps)?;
        check_range("contention", self.contention, 0.0..=100.0)?;
        check_range("latency_secs", self.latency_secs, 0.0..=3600.0)?;
        self.projects.values().try_for_each(|it| check_range("weight", it.weight, 0.001..=1e6))?;
        let Some(failures) = self.failures else { return Ok(()) };
        check_range("mean_up_secs", failures.mean_up_secs, 1.0..=MAX_SECS)?;
        check_range("down_secs", failures.down_secs, 0.0..=MAX_SECS)
    }

    pub(crate) fn slots(&self) -> u64 {
        self.workers.iter().map(|worker| u64::from(worker.slots)).sum()
    }

    /// Whether any transfer takes time. If none does, the scheduler is told of none.
    pub(crate) fn has_transfers(&self) -> bool {
        self.bandwidth_bps.is_some() || self.workers.iter().any(|it| it.bandwidth_bps.is_some())
    }
}
