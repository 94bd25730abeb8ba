//! What a worker offers, and what it measures of an attempt.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Labels;
use crate::record::Ability;

/// The most output files of one attempt.
pub const MAX_OUTPUT_FILES: usize = 10_000;

/// What a worker is and offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WorkerInfo {
    /// Unique in the farm.
    pub name: String,
    /// The random identity of its ledger. A new one inherits no attempts.
    pub ledger: String,
    /// Its version of Tally.
    pub version: String,
    /// How many cores' worth of jobs it runs at once.
    pub slots: u32,
    /// The systems that it builds for.
    pub systems: Vec<String>,
    /// The features that it has.
    #[serde(default)]
    pub features: Vec<String>,
    /// The features that a build must require to come here.
    #[serde(default)]
    pub mandatory_features: Vec<String>,
    /// Whether it runs commands.
    pub runs_commands: bool,
    /// Its version of Nix, if it does Nix work.
    pub nix: Option<String>,
    /// Whether it may fetch sources.
    #[serde(default)]
    pub can_fetch: bool,
    /// Whether it drives a Nix daemon from outside, and so only builds and substitutes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_relay: bool,
    /// Which of `commands` and `builds` it takes only from superusers, as they could read its files.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub superusers_only: BTreeSet<Ability>,
    /// Its speed on one core; twice the score is twice as fast.
    pub cpu_score: Option<f64>,
    /// Whose machine it is, if the farm only borrows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// How many it has of each counted resource of its own, such as GPUs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, u32>,
    /// Whether it has each program that it has been asked about.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub programs: BTreeMap<String, bool>,
    /// What the policy's rules may read about it.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
}

impl WorkerInfo {
    /// Whether it evaluates flakes.
    pub fn evaluates(&self) -> bool {
        self.nix.is_some() && !self.is_relay
    }

    pub fn is_able(&self, ability: Ability) -> bool {
        match ability {
            Ability::Commands => self.runs_commands,
            Ability::Builds | Ability::Nix => self.nix.is_some(),
            Ability::Evaluations => self.evaluates(),
            Ability::Fetches => self.evaluates() && self.can_fetch,
        }
    }

    /// A mandatory feature of its own that a command or build does not require.
    pub fn unmet_mandatory_feature(&self, ability: Ability, required: &[String]) -> Option<&str> {
        let is_build = matches!(ability, Ability::Commands | Ability::Builds);
        let mut mandatory = self.mandatory_features.iter().filter(|_| is_build);
        mandatory.find(|feature| !required.contains(feature)).map(String::as_str)
    }
}

/// What an attempt took. A stage that it did not complete is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Measured {
    /// The whole prefetch stage, with the bytes and paths that had to be downloaded. For a
    /// substitution, its download from the upstream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefetch: Option<Transfer>,
    /// How long it had its inputs and waited for its slot, if it was assigned ahead. The attempt
    /// counts as having started that much later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle_secs: Option<f64>,
    /// Getting a flake's source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fetch_secs: Option<f64>,
    /// The build or evaluation by the clock, however it ended. Absent if the outputs were present.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_secs: Option<f64>,
    /// The processor time of all its processes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_secs: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<u64>,
    /// The `NIX_BUILD_CORES` of a derivation's build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_cores: Option<u32>,
    /// Copying the outputs into the worker's own cache, which shows the speed of its disk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disk: Option<Transfer>,
    /// Sending the outputs that the service lacked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upload: Option<Transfer>,
}

/// Bytes that were moved, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Transfer {
    /// How many bytes were moved.
    pub bytes: u64,
    /// In how many files or store paths.
    pub paths: u32,
    /// When it began, counted from the start of the attempt.
    pub offset_secs: f64,
    /// How long it took.
    pub secs: f64,
}

/// How many of a worker's slots its started attempts take, given the cores of each and whether it is
/// only uploading. As many cores may upload without a slot as the worker has slots.
pub fn taken_slots(slots: u32, attempts: impl IntoIterator<Item = (u32, bool)>) -> u32 {
    let (mut working, mut uploading) = (0_u32, 0_u32);
    for (cores, is_uploading) in attempts {
        let sum = if is_uploading { &mut uploading } else { &mut working };
        *sum = sum.saturating_add(cores);
    }
    working.saturating_add(uploading.saturating_sub(slots))
}
