//! A change to a run that is under way, which is checked as the run itself was.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{JobSpec, SpecError};
use crate::record::{JobDefinition, Placement, Requirements, Work};
use crate::units::{Size, Span};
use crate::words;

/// What to change about a run and its jobs that have not started. Each field that is given replaces
/// that of a job file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Modification {
    /// The run's priority.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    /// Whether the run is a cohort.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cohort: Option<bool>,
    /// The names of the jobs that the other fields are for: all that wait unless given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<String>,
    /// The least memory to reserve for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Size>,
    /// How many slots each takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<u32>,
    /// How long each may run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// The system that their workers must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The features that those must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<String>>,
    /// How many each takes of each counted resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<BTreeMap<String, u32>>,
    /// The only workers that they can use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workers: Option<Vec<String>>,
    /// Workers that they never go to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avoid: Option<Vec<String>>,
    /// Workers that they would rather go to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefer: Option<Vec<String>>,
    /// The programs that their workers must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub programs: Option<Vec<String>>,
    /// Fields that go back to their defaults, unless they are given too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clear: Vec<DemandField>,
}

words! {
    /// A field of a job that can be modified.
    DemandField {
        /// `memory`.
        Memory = "memory",
        /// `cores`.
        Cores = "cores",
        /// `timeout`.
        Timeout = "timeout",
        /// `system`.
        System = "system",
        /// `features`.
        Features = "features",
        /// `resources`.
        Resources = "resources",
        /// `workers`.
        Workers = "workers",
        /// `avoid`.
        Avoid = "avoid",
        /// `prefer`.
        Prefer = "prefer",
        /// `programs`.
        Programs = "programs",
    }
}

impl Modification {
    /// Whether it says anything about jobs, as opposed to the run as a whole.
    pub fn changes_jobs(&self) -> bool {
        let Self { priority, cohort, jobs, .. } = self.clone();
        *self != Self { priority, cohort, jobs, ..Self::default() }
    }

    /// What a job becomes, or why a run with such a job would be refused.
    pub fn apply(&self, job: &JobDefinition) -> Result<JobDefinition, SpecError> {
        let Requirements { ability, system, features, cores, resources, placement } =
            job.requirements.clone();
        let Placement { workers, avoid, prefer, programs } = *placement.unwrap_or_default();
        let spec = JobSpec {
            name: job.name.clone(),
            memory: self.pick(
                DemandField::Memory,
                self.memory.map(Some),
                Some(Size(job.memory_bytes)),
            ),
            cores: self.pick(DemandField::Cores, self.cores.map(Some), Some(cores)),
            timeout: self.pick(DemandField::Timeout, self.timeout.map(Some), job.timeout),
            system: self.pick(DemandField::System, self.system.clone().map(Some), system),
            features: self.pick(DemandField::Features, self.features.clone(), features),
            resources: self.pick(DemandField::Resources, self.resources.clone(), resources),
            workers: self.pick(DemandField::Workers, self.workers.clone(), workers),
            avoid: self.pick(DemandField::Avoid, self.avoid.clone(), avoid),
            prefer: self.pick(DemandField::Prefer, self.prefer.clone(), prefer),
            programs: self.pick(DemandField::Programs, self.programs.clone(), programs),
            ..JobSpec::default()
        };
        spec.check_demands()?;
        let requirements = spec.requirements(ability);
        let fixed = [
            ("system", requirements.system == job.requirements.system),
            ("features", requirements.features == job.requirements.features),
        ];
        if !matches!(job.work, Work::Command(_))
            && let Some((field, _)) = fixed.iter().find(|(_, is_same)| !is_same)
        {
            return Err(spec.mistake(field, "Nix decides this, so it cannot be modified"));
        }
        let memory_bytes = spec.memory.map_or(0, |memory| memory.0);
        Ok(JobDefinition { requirements, memory_bytes, timeout: spec.timeout, ..job.clone() })
    }

    fn pick<T: Default>(&self, field: DemandField, given: Option<T>, old: T) -> T {
        given.unwrap_or_else(|| if self.clear.contains(&field) { T::default() } else { old })
    }
}
