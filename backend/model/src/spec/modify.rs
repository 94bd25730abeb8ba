//! A change to a run that is under way, which is checked as the run itself was.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::SpecError;
use super::demands::{DemandField, Demands};
use super::flatten::with_demands;
use crate::record::{JobDefinition, Work};

/// What to change about a run and its jobs that have not started. Each field that is given replaces
/// that of a job file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, remote = "Self")]
pub struct Modification {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    /// Whether the run is a cohort.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cohort: Option<bool>,
    /// The names of the jobs that the other fields are for: all that wait unless given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<String>,
    #[serde(flatten, skip_deserializing)]
    pub demands: Demands,
    /// Fields that go back to their defaults, unless they are given too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clear: Vec<DemandField>,
}

with_demands!(Modification);

impl Modification {
    /// Whether it says anything about jobs, as opposed to the run as a whole.
    pub fn changes_jobs(&self) -> bool {
        self.demands != Demands::default() || !self.clear.is_empty()
    }

    /// What a job becomes, or why a run with such a job would be refused.
    pub fn apply(&self, job: &JobDefinition) -> Result<JobDefinition, SpecError> {
        let mistake = |(field, problem)| SpecError::in_job(&job.name, field, problem);
        let demands = self.demands.clone().over(Demands::of(job), &self.clear);
        demands.check().map_err(mistake)?;
        let requirements = demands.requirements(job.requirements.ability);
        let fixed = [
            ("system", requirements.system == job.requirements.system),
            ("features", requirements.features == job.requirements.features),
        ];
        if !matches!(job.work, Work::Command(_))
            && let Some((field, _)) = fixed.iter().find(|(_, is_same)| !is_same)
        {
            return Err(mistake((field, "Nix decides this, so it cannot be modified".into())));
        }
        let (memory_bytes, timeout) = (demands.memory_bytes(), demands.timeout);
        let labels = demands.labels.unwrap_or_default();
        Ok(JobDefinition { requirements, memory_bytes, timeout, labels, ..job.clone() })
    }
}
