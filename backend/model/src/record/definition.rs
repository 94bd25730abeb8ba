//! What a job is: its work, and what that asks of a worker.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::nix::{
    DerivationWork, EvaluationWork, FetchWork, Limits, Outage, StorePath, SubstitutionWork,
};
use crate::units::Span;
use crate::{File, JobKind, Labels, RelativePath, words};

/// What a job is. It changes only when a job is modified, or planned again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobDefinition {
    /// Its name in its run.
    pub name: String,
    /// The key under which its history is kept.
    pub package: String,
    /// What its worker must offer.
    pub requirements: Requirements,
    /// The memory that it declares, or 0.
    #[serde(default)]
    pub memory_bytes: u64,
    /// How long its build stage may last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// How many more times it runs after a failure of its own.
    #[serde(default)]
    pub retries: u32,
    /// What the policy's rules may read about it.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    pub work: Work,
}

impl JobDefinition {
    /// Gives it these limits. Only a derivation's build can be too silent.
    pub fn set_limits(&mut self, limits: Limits) {
        self.timeout = limits.timeout;
        if let Work::Derivation(build) = &mut self.work {
            build.max_silence = limits.max_silence;
        }
    }
}

/// What a job's worker must offer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct Requirements {
    /// The kind of worker.
    pub ability: Ability,
    /// A system, or any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// All of these features, in sorted order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    /// This many slots at once.
    pub cores: u32,
    /// This many of each counted resource: the farm's if it has one of that name, else its worker's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, u32>,
    /// Anything that it says about particular workers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placement: Option<Box<Placement>>,
}

/// Which workers a job can use. Each list is sorted.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(default)]
pub struct Placement {
    /// Only these, unless there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workers: Vec<String>,
    /// Workers that it never goes to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub avoid: Vec<String>,
    /// Workers that it would rather go to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prefer: Vec<String>,
    /// Only those that have all these programs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
}

impl Placement {
    /// As requirements hold it: sorted, and absent if it says nothing.
    pub fn normalised(mut self) -> Option<Box<Self>> {
        for names in [&mut self.workers, &mut self.avoid, &mut self.prefer, &mut self.programs] {
            names.sort_unstable();
            names.dedup();
        }
        (self != Self::default()).then(|| self.into())
    }
}

words! {
    /// A kind of work that a worker may or may not do.
    Ability {
        /// Running commands.
        Commands = "commands",
        /// Building derivations.
        Builds = "builds",
        /// Substituting. Mandatory features keep away neither this nor the two kinds below.
        Nix = "nix",
        /// Evaluating flakes that have been fetched.
        Evaluations = "evaluations",
        /// Fetching flakes.
        Fetches = "fetches",
    }
}

impl Ability {
    /// What a worker with this ability can do.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Commands => "run commands",
            Self::Builds | Self::Nix => "do Nix work",
            Self::Evaluations => "evaluate flakes",
            Self::Fetches => "fetch sources",
        }
    }
}

impl Requirements {
    /// One slot on any worker with this ability.
    pub fn of(ability: Ability) -> Self {
        Self {
            ability,
            system: None,
            features: Vec::new(),
            cores: 1,
            resources: BTreeMap::new(),
            placement: None,
        }
    }
}

/// What a job does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// Runs a command.
    Command(CommandWork),
    /// Builds a derivation.
    Derivation(DerivationWork),
    /// Copies a derivation's outputs from upstream caches.
    Substitution(SubstitutionWork),
    /// Gets a flake's source.
    Fetch(FetchWork),
    /// Finds a flake's derivations, and adds them to its run.
    Evaluation(Box<EvaluationWork>),
    /// Stands for an attribute that could not be evaluated. It fails without going to a worker.
    Invalid {
        /// The message with which Nix failed.
        error: String,
    },
}

impl Work {
    /// The kind of job that does this.
    pub fn kind(&self) -> JobKind {
        match self {
            Self::Command(_) | Self::Derivation(_) => JobKind::Build,
            Self::Substitution(_) => JobKind::Substitution,
            Self::Fetch(_) => JobKind::Fetch,
            Self::Evaluation(_) | Self::Invalid { .. } => JobKind::Evaluation,
        }
    }

    /// The derivation that it realises, with its outputs. All runs share one job for it.
    pub fn derivation(&self) -> Option<(&StorePath, &BTreeMap<String, StorePath>)> {
        match self {
            Self::Derivation(DerivationWork { derivation, outputs, .. })
            | Self::Substitution(SubstitutionWork { derivation, outputs, .. }) => {
                Some((derivation, outputs))
            }
            _ => None,
        }
    }

    /// The names of the outputs that it is sure to realise, however it is planned again.
    pub fn wanted(&self) -> impl Iterator<Item = &String> {
        let names = self.derivation().into_iter().flat_map(|(_, outputs)| outputs.keys());
        names.filter(move |name| match self {
            Self::Derivation(build) => build.wanted.is_empty() || build.wanted.contains(*name),
            _ => true,
        })
    }

    /// The outage that its plan rests on: it waits for that upstream, or has given up on it.
    pub fn outage(&self) -> Option<&Outage> {
        match self {
            Self::Derivation(DerivationWork { outage, .. })
            | Self::Substitution(SubstitutionWork { outage, .. }) => outage.as_deref(),
            _ => None,
        }
    }

    /// The outage, if it has been given up on.
    pub fn outage_given_up(&self) -> Option<&Outage> {
        self.outage().filter(|outage| outage.given_up)
    }
}

/// A command with its files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CommandWork {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// Its environment, on top of the few variables that a worker sets.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The files that it finds in its directory.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<File>,
    /// The files and directories that it must leave there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<RelativePath>,
}
