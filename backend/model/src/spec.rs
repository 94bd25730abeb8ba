//! A run as it is submitted. A job file has this shape, in JSON or TOML.

mod demands;
mod entries;
mod flatten;
mod graph;
mod limits;
mod modify;
mod plan;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::ToSchema;

pub use demands::{DemandField, Demands};
pub use entries::{Given, JobEntry, Subject};
use flatten::with_demands;
pub use limits::MAX_JOBS;
use limits::{MAX_ARGUMENTS, MAX_JOB_INPUTS, MAX_VARIABLES};
pub use modify::Modification;
pub use plan::{Plan, PlannedJob, check_priority};

use crate::worker::MAX_OUTPUT_FILES;
use crate::{File, RelativePath, text};

/// One submission: a graph of jobs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunSpec {
    /// Who owns the work. Defaults to a member's only project, and otherwise to `default`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// What this is a run of, such as `nightly`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// From -100 to 100. Under `priority-fifo`, higher goes first. Defaults to 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    /// Whether its jobs go on together, regardless of fair share. Only superusers may say so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cohort: bool,
    /// The jobs. On equal scores, the earlier one goes first.
    #[serde(deserialize_with = "limits::jobs")]
    pub jobs: Vec<JobSpec>,
    /// The uploaded files that the jobs' `inputs` name. `tally submit` fills this in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
}

/// One command, and what it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(remote = "Self")]
pub struct JobSpec {
    /// Unique within the run.
    pub name: String,
    pub command: Command,
    /// The jobs that must succeed first. Their outputs are placed in this job's directory.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "limits::list::<MAX_JOBS, _, _>")]
    pub needs: Vec<String>,
    /// Files or directories, relative to the job file, that are placed in the job's directory.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "limits::list::<MAX_JOB_INPUTS, _, _>")]
    pub inputs: Vec<RelativePath>,
    /// Files or directories that the command must leave in its directory.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "limits::list::<MAX_OUTPUT_FILES, _, _>")]
    pub outputs: Vec<RelativePath>,
    /// The key under which the job's history is kept in its project. Defaults to `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Environment variables for the command.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(deserialize_with = "limits::map::<MAX_VARIABLES, _, _>")]
    pub env: BTreeMap<String, String>,
    /// How many more times to run it if it fails or times out. Defaults to 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    #[serde(flatten, skip_deserializing)]
    pub demands: Demands,
}

with_demands!(JobSpec);

/// What a job runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Command {
    /// A script for `sh -c`.
    Shell(String),
    /// A program and its arguments, which no shell reads.
    Program(Vec<String>),
}

impl Command {
    /// The program and its arguments.
    pub fn argv(&self) -> Vec<String> {
        match self {
            Self::Shell(script) => vec!["sh".into(), "-c".into(), script.clone()],
            Self::Program(argv) => argv.clone(),
        }
    }
}

impl Default for Command {
    fn default() -> Self {
        Self::Program(Vec::new())
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = Command;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string or a list of strings")
            }

            fn visit_str<E>(self, script: &str) -> Result<Command, E> {
                Ok(Command::Shell(script.into()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, words: A) -> Result<Command, A::Error> {
                let words = de::value::SeqAccessDeserializer::new(words);
                limits::list::<MAX_ARGUMENTS, _, _>(words).map(Command::Program)
            }

            fn visit_u64<E: de::Error>(self, _: u64) -> Result<Command, E> {
                Err(E::custom("expected a string or a list of strings"))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// Why a run is refused: where the mistake is, and what it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SpecError {
    /// The job's name, or its position where it has none.
    pub job: Option<String>,
    /// The field, if the mistake is in one.
    pub field: Option<String>,
    pub problem: String,
}

impl SpecError {
    fn in_job(name: &str, field: &str, problem: impl Into<String>) -> Self {
        let job = name.chars().take(text::MAX_NAME_BYTES).collect();
        Self { job: Some(job), field: Some(field.into()), problem: problem.into() }
    }
}

impl fmt::Display for SpecError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let job = self.job.iter().map(|job| format!("job {job:?}"));
        let field = self.field.iter().map(|field| format!("field {field:?}"));
        let place = job.chain(field).collect::<Vec<_>>().join(", ");
        let separator = if place.is_empty() { "" } else { ": " };
        write!(formatter, "{place}{separator}{}", text::printable(&self.problem))
    }
}

impl RunSpec {
    /// Reads a run from JSON, naming the job and field of any mistake.
    pub fn from_json(json: &[u8]) -> Result<Self, SpecError> {
        limits::check_values(json).map_err(|problem| SpecError {
            job: None,
            field: None,
            problem,
        })?;
        // Keeping track of the place takes time, and only an error needs it.
        if let Ok(spec) = serde_json::from_slice(json) {
            return Ok(spec);
        }
        let mut deserializer = serde_json::Deserializer::from_slice(json);
        let spec = serde_path_to_error::deserialize(&mut deserializer)
            .map_err(|error| locate(&error, json))?;
        match deserializer.end() {
            Ok(()) => Ok(spec),
            Err(error) => Err(SpecError { job: None, field: None, problem: error.to_string() }),
        }
    }
}

/// Turns serde's path, such as `jobs[3].memory`, into the job's name and its field.
fn locate(error: &serde_path_to_error::Error<serde_json::Error>, json: &[u8]) -> SpecError {
    use serde_path_to_error::Segment::{Map, Seq};

    let message = error.inner().to_string();
    if !error.inner().is_data() {
        return SpecError { job: None, field: None, problem: message };
    }
    let segments: Vec<_> = error.path().iter().collect();
    let (job, rest) = match segments.as_slice() {
        [Map { key }, Seq { index }, rest @ ..] if key == "jobs" => {
            (Some(job_name(json, *index)), rest)
        }
        rest => (None, rest),
    };
    // A job and field say more than a position does, and stay true for a file that was TOML.
    let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
    SpecError {
        job,
        field: rest.first().map(ToString::to_string),
        problem: text::with_suggestion(problem),
    }
}

fn job_name(json: &[u8], index: usize) -> String {
    #[derive(Deserialize)]
    struct Jobs<'a> {
        #[serde(borrow)]
        jobs: Vec<&'a serde_json::value::RawValue>,
    }
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    let run = serde_json::from_slice::<Jobs>(json).ok();
    let named = run.and_then(|run| serde_json::from_str::<Named>(run.jobs.get(index)?.get()).ok());
    named.map_or_else(|| format!("#{}", index + 1), |job| job.name)
}

#[cfg(test)]
mod tests;
