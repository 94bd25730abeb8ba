//! WfFormat 1.5, in which WfCommons records one execution of a workflow. It becomes one run.

use std::collections::HashMap;

use serde::Deserialize;
use tally_model::text::check_name;

use super::{Loaded, from_json};
use crate::{Error, Fleet, Job, Recorded, Run, Worker, Workload};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Instance {
    runtime_system: Option<RuntimeSystem>,
    workflow: Workflow,
}

#[derive(Deserialize)]
struct RuntimeSystem {
    name: Option<String>,
}

#[derive(Deserialize)]
struct Workflow {
    specification: Specification,
    execution: Execution,
}

#[derive(Deserialize)]
struct Specification {
    tasks: Vec<Task>,
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    id: String,
    name: String,
    #[serde(default)]
    parents: Vec<String>,
    #[serde(default)]
    children: Vec<String>,
    #[serde(default)]
    output_files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    id: String,
    size_in_bytes: Option<f64>,
}

#[derive(Deserialize)]
struct Execution {
    tasks: Vec<Record>,
    #[serde(default)]
    machines: Vec<Machine>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    id: String,
    runtime_in_seconds: Option<f64>,
    command: Option<Command>,
    core_count: Option<f64>,
    memory_in_bytes: Option<f64>,
}

#[derive(Deserialize)]
struct Command {
    program: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Machine {
    node_name: String,
    cpu: Option<Cpu>,
    memory_in_bytes: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cpu {
    core_count: Option<f64>,
}

pub(super) fn read(text: &str) -> Result<Loaded<Workload>, Error> {
    let Instance { runtime_system, workflow } = from_json(text)?.content;
    let Workflow { specification: Specification { tasks, files }, execution } = workflow;
    let runtime_system = runtime_system.and_then(|system| system.name).unwrap_or_default();
    let sizes: HashMap<_, _> =
        files.iter().filter_map(|file| Some((&file.id, file.size_in_bytes?))).collect();

    let mut loaded = Loaded::new(Workload::default());
    let mut records = HashMap::new();
    for record in execution.tasks {
        if records.insert(record.id.clone(), record).is_some() {
            loaded.skip("a later execution has the same id");
        }
    }
    // An edge counts even if only one of its ends names it.
    let mut parents = HashMap::<&String, Vec<String>>::new();
    for task in &tasks {
        parents.entry(&task.id).or_default().extend(task.parents.iter().cloned());
        task.children.iter().for_each(|it| parents.entry(it).or_default().push(task.id.clone()));
    }

    let mut jobs = Vec::new();
    for task in &tasks {
        let record = records.remove(&task.id).unwrap_or_default();
        let secs = record.runtime_in_seconds.filter(|secs| *secs >= 0.0);
        if secs.is_none() {
            loaded.skip("the task has no run time, so it keeps its place but takes none");
        }
        let program = record.command.and_then(|command| command.program);
        let outputs = task.output_files.iter().filter_map(|file| sizes.get(file).copied());
        jobs.push(Job {
            name: task.id.clone(),
            package: Some(package(task, program, &runtime_system)),
            needs: parents.remove(&task.id).unwrap_or_default(),
            cores: record.core_count.map(whole_cores),
            recorded: Recorded {
                secs: secs.unwrap_or(0.0),
                peak_bytes: record.memory_in_bytes.map(|bytes| bytes as u64),
                output_bytes: outputs.reduce(|sum, bytes| sum + bytes).map(|bytes| bytes as u64),
            },
            ..Job::default()
        });
    }
    if let Some((child, parents)) = parents.iter().min() {
        let place = format!("task {:?}, field \"children\"", parents[0]);
        return Err(Error::at(place, format!("no task has the id {child:?}")));
    }
    records.values().for_each(|_| loaded.skip("the execution is of no task in the specification"));

    loaded.content.runs.push(Run { jobs, ..Run::default() });
    loaded.content.fleet = fleet(execution.machines);
    Ok(loaded)
}

/// The task's program, unless that is a whole script; else its name without a serial number.
fn package(task: &Task, program: Option<String>, runtime_system: &str) -> String {
    let is_word = |text: &String| check_name(text).is_ok() && !text.contains(char::is_whitespace);
    let program =
        program.filter(is_word).filter(|_| !runtime_system.eq_ignore_ascii_case("nextflow"));
    program.unwrap_or_else(|| {
        let is_serial =
            |suffix: &str| suffix.trim_start_matches("ID").bytes().all(|it| it.is_ascii_digit());
        match task.name.rsplit_once('_') {
            Some((stem, suffix)) if !stem.is_empty() && is_serial(suffix) => stem.into(),
            _ => task.name.clone(),
        }
    })
}

fn whole_cores(count: f64) -> u32 {
    (count.ceil() as u32).max(1)
}

/// The machines that it ran on, if all say how many cores they have.
fn fleet(machines: Vec<Machine>) -> Option<Fleet> {
    let workers = machines.into_iter().map(|machine| {
        Some(Worker {
            memory_bytes: machine.memory_in_bytes.map(|bytes| bytes as u64),
            ..Worker::new(machine.node_name, whole_cores(machine.cpu?.core_count?))
        })
    });
    let workers = workers.collect::<Option<Vec<_>>>().filter(|workers| !workers.is_empty())?;
    Some(Fleet { workers, ..Fleet::default() })
}
