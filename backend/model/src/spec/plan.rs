//! Checks a run as a whole, and resolves its names.

use std::collections::{BTreeMap, HashMap};

use super::limits::{MAX_EDGES, MAX_INPUTS, too_many};
use super::{Command, JobSpec, RunSpec, SpecError, graph};
use crate::record::{Ability, CommandWork, JobDefinition, Terms, Work};
use crate::text::{check_name, closest};
use crate::{File, RelativePath};

const MAX_RETRIES: u32 = 100;
/// Linux refuses a longer argument or environment variable.
const MAX_ARGUMENT_BYTES: usize = 128 * 1024 - 1;

/// A run that has passed every check that needs no service.
#[derive(Debug)]
pub struct Plan {
    /// The jobs, each after all that it needs.
    pub jobs: Vec<PlannedJob>,
}

/// A job whose dependencies and inputs are resolved.
#[derive(Debug)]
pub struct PlannedJob {
    /// Its place in the job file, from 0.
    pub position: usize,
    /// The positions of the jobs that it needs, each once.
    pub needs: Vec<usize>,
    pub definition: JobDefinition,
}

impl RunSpec {
    /// Checks everything but the files, so that a client can refuse a run before it uploads any.
    pub fn check(&self) -> Result<(), SpecError> {
        self.resolve().map(drop)
    }

    /// Checks the run and turns it into jobs, or names its first mistake.
    pub fn plan(&self) -> Result<Plan, SpecError> {
        let (order, mut needs) = self.resolve()?;
        let files = self.files.iter().map(|file| (file.path.as_str(), file)).collect();
        let named = self.jobs.iter().flat_map(|job| &job.inputs);
        if named.flat_map(|input| files_within(&files, input)).nth(MAX_INPUTS).is_some() {
            let problem = too_many(MAX_INPUTS, "input files, counted for each job");
            return Err(SpecError { job: None, field: Some("inputs".into()), problem });
        }
        let jobs = order.into_iter().map(|position| {
            let definition = self.jobs[position].definition(&files)?;
            Ok(PlannedJob { position, needs: std::mem::take(&mut needs[position]), definition })
        });
        Ok(Plan { jobs: jobs.collect::<Result<_, _>>()? })
    }

    /// The positions of the jobs in an order that can run, and of what each one needs.
    fn resolve(&self) -> Result<(Vec<usize>, Vec<Vec<usize>>), SpecError> {
        let mistake =
            |field: &str, problem| SpecError { job: None, field: Some(field.into()), problem };
        for (field, name) in [("project", &self.project), ("task", &self.task)] {
            name.as_deref()
                .map_or(Ok(()), check_name)
                .map_err(|problem| mistake(field, problem))?;
        }
        self.priority.map_or(Ok(()), check_priority)?;
        if self.jobs.is_empty() {
            return Err(mistake("jobs", "a run needs at least one job".into()));
        }
        if self.jobs.iter().map(|job| job.needs.len()).sum::<usize>() > MAX_EDGES {
            return Err(mistake("needs", too_many(MAX_EDGES, "dependencies")));
        }
        let mut positions = HashMap::with_capacity(self.jobs.len());
        for (position, job) in self.jobs.iter().enumerate() {
            job.check()?;
            if positions.insert(job.name.as_str(), position).is_some() {
                return Err(job.mistake("name", "two jobs have this name"));
            }
        }
        let needs = self.jobs.iter().map(|job| job.resolve_needs(&positions));
        let needs = needs.collect::<Result<Vec<_>, _>>()?;
        let order = graph::order(&needs).map_err(|cycle| self.cycle_mistake(&cycle))?;
        Ok((order, needs))
    }

    fn cycle_mistake(&self, cycle: &[usize]) -> SpecError {
        const SHOWN: usize = 8;
        let first = &self.jobs[cycle[0]];
        let mut names: Vec<_> =
            cycle.iter().take(SHOWN).map(|&job| &*self.jobs[job].name).collect();
        if cycle.len() > SHOWN {
            names.push("…");
        }
        names.push(&first.name);
        first.mistake("needs", format!("these jobs form a cycle: {}", names.join(" → ")))
    }
}

impl JobSpec {
    fn mistake(&self, field: &str, problem: impl Into<String>) -> SpecError {
        SpecError::in_job(&self.name, field, problem)
    }

    fn check(&self) -> Result<(), SpecError> {
        let names = [("name", &self.name)]
            .into_iter()
            .chain(self.package.iter().map(|name| ("package", name)))
            .chain(self.env.keys().map(|name| ("env", name)));
        for (field, name) in names {
            check_name(name).map_err(|problem| self.mistake(field, problem))?;
        }
        self.demands.check().map_err(|(field, problem)| self.mistake(field, problem))?;
        let words = match &self.command {
            Command::Shell(script) => std::slice::from_ref(script),
            Command::Program(argv) => argv,
        };
        let arguments = words.iter().map(|word| ("command", word));
        for (field, text) in arguments.chain(self.env.values().map(|value| ("env", value))) {
            if text.contains('\0') {
                return Err(self.mistake(field, "must not contain a NUL character"));
            }
            if text.len() > MAX_ARGUMENT_BYTES {
                return Err(self.mistake(field, "exceeds 128 KiB; pass it as an input file"));
            }
        }
        if words.first().is_none_or(|program| program.trim().is_empty()) {
            Err(self.mistake("command", "must not be empty"))
        } else if self.env.keys().any(|name| name.contains('=')) {
            Err(self.mistake("env", "a variable's name must not contain `=`"))
        } else {
            check_retries(self.retries).map_err(|problem| self.mistake("retries", problem))
        }
    }

    fn resolve_needs(&self, positions: &HashMap<&str, usize>) -> Result<Vec<usize>, SpecError> {
        let resolve = |name: &String| {
            check_name(name).map_err(|problem| self.mistake("needs", problem))?;
            positions.get(name.as_str()).copied().ok_or_else(|| {
                let others = positions.keys().copied().filter(|other| *other != self.name);
                let hint = closest(name, others).map(|near| format!("; did you mean {near:?}?"));
                self.mistake(
                    "needs",
                    format!("no job is named {name:?}{}", hint.unwrap_or_default()),
                )
            })
        };
        let mut needs = self.needs.iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
        needs.sort_unstable();
        needs.dedup();
        Ok(needs)
    }

    fn definition(&self, files: &BTreeMap<&str, &File>) -> Result<JobDefinition, SpecError> {
        let mut inputs = Vec::new();
        for input in &self.inputs {
            let before = inputs.len();
            inputs.extend(files_within(files, input).cloned());
            if inputs.len() == before {
                let problem = format!("no uploaded file is at or below {:?}", input.as_str());
                return Err(self.mistake("inputs", problem));
            }
        }
        Ok(JobDefinition {
            name: self.name.clone(),
            package: self.package.clone().unwrap_or_else(|| self.name.clone()),
            requirements: self.demands.requirements(Ability::Commands),
            memory_bytes: self.demands.memory_bytes(),
            timeout: self.demands.timeout,
            retries: self.retries.unwrap_or(0),
            labels: self.demands.labels.clone().unwrap_or_default(),
            work: Work::Command(CommandWork {
                argv: self.command.argv(),
                env: self.env.clone(),
                inputs,
                outputs: self.outputs.clone(),
            }),
        })
    }
}

pub(super) fn check_retries(retries: Option<u32>) -> Result<(), String> {
    if retries > Some(MAX_RETRIES) { Err(format!("may be at most {MAX_RETRIES}")) } else { Ok(()) }
}

/// Refuses a number that is no priority.
pub fn check_priority(priority: i32) -> Result<(), SpecError> {
    if Terms::PRIORITIES.contains(&priority) {
        return Ok(());
    }
    let (least, most) = Terms::PRIORITIES.into_inner();
    let problem = format!("must be from {least} to {most}");
    Err(SpecError { job: None, field: Some("priority".into()), problem })
}

fn files_within<'a>(
    files: &'a BTreeMap<&str, &File>,
    input: &'a RelativePath,
) -> impl Iterator<Item = &'a File> {
    let from_input = files.range(input.as_str()..).map(|(_, file)| *file);
    from_input
        .take_while(|file| file.path.as_str().starts_with(input.as_str()))
        .filter(|file| file.path.is_within(input))
}
