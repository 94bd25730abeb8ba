//! `tally status`.

use serde::Serialize;
use tally_model::failure::Result;
use tally_model::record::JobCounts;
use tally_model::text::{summary_line, with_thousands};
use tally_model::{JobState, RunId, Timestamp};
use tally_protocol::api::{Job, JobFilter, Run, RunChanges, RunFilter, RunWait};
use tally_protocol::nix::Target;

use crate::connection::Connection;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

/// A run with more jobs or targets than this is summed up, with as many of its failures.
const MOST_ROWS: u32 = 100;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id [default: list recent runs]
    run: Option<RunId>,
    /// Show only the run's jobs and targets in this state
    #[arg(long, requires = "run")]
    state: Option<JobState>,
    /// List every job and target, and not only the failures of a large run
    #[arg(long, requires = "run", conflicts_with = "state")]
    all: bool,
    /// List only the runs of this task
    #[arg(long, value_name = "NAME", conflicts_with = "run")]
    task: Option<String>,
    /// List only the runs of this project
    #[arg(long, value_name = "NAME", conflicts_with = "run")]
    project: Option<String>,
    /// The most runs to list
    #[arg(long, value_name = "N", default_value_t = 20, conflicts_with = "run")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    run: Run,
    jobs: Vec<Job>,
    targets: Vec<Target>,
    changes: RunChanges,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let Some(id) = args.run else {
        let filter = RunFilter { project: args.project, state: None, task: args.task };
        let runs = client.list_runs(&filter).first(args.limit).await?;
        return args.format.print(&runs, |runs| describe_runs(runs));
    };
    // The run is read first, so that one shown as ended never has a job shown as running.
    let run = client.get_run(id, RunWait::default()).await?;
    let mut targets = client.list_targets(id).all().await?;
    let is_large = run.counts.total().max(targets.len() as u64) > MOST_ROWS.into();
    let is_summary = is_large && !args.all && args.state.is_none() && !args.format.json;
    let state = if is_summary { Some(JobState::Failed) } else { args.state };
    let jobs = client.list_jobs(&JobFilter { run: Some(id), project: None, state });
    let jobs = if is_summary { jobs.first(MOST_ROWS).await? } else { jobs.all().await? };
    targets.retain(|target| args.state.is_none_or(|state| state == target.state));
    let describe = if is_summary { summarise_run } else { describe_run };
    let status = Status { run, jobs, targets, changes: client.get_changes(id).await? };
    args.format
        .print(&status, |status| [describe(status), describe_changes(&status.changes)].concat())
}

/// What follows the word "run", such as "3 failed after 2 s: 4 succeeded, 1 failed".
pub(crate) fn outcome(run: &Run) -> String {
    let time = output::elapsed(run.created_at, run.ended_at);
    let link = if run.ended_at.is_some() { "after" } else { "for" };
    format!("{} {} {link} {time}: {}", run.id, run.state, output::by_state(run.counts))
}

/// What sets a run apart from others in the queue.
fn priority_notes(run: &Run) -> Vec<String> {
    let notes = [
        (run.priority != 0).then(|| format!("priority {}", run.priority)),
        run.cohort.then(|| "cohort".into()),
        run.prioritized.then(|| "prioritized".into()),
        run.pinned.then(|| "pinned".into()),
    ];
    notes.into_iter().flatten().collect()
}

fn describe_runs(runs: &[Run]) -> Vec<String> {
    let mut table =
        Table::new(&[">RUN", "PROJECT", "TASK", "STATE", "SUBMITTED", ">TIME", "JOBS", "NOTE"]);
    for run in runs {
        table.row([
            run.id.to_string(),
            run.project.clone(),
            or_dash(run.task.as_ref()) + &run.source().map_or(String::new(), |it| format!(" {it}")),
            run.state.to_string(),
            output::ago(run.created_at),
            output::elapsed(run.created_at, run.ended_at).to_string(),
            output::by_state(run.counts),
            priority_notes(run).join(", "),
        ]);
    }
    table.lines_or("There are no runs. `tally submit FILE` starts one.")
}

fn heading(run: &Run) -> Vec<String> {
    let task = run.task.as_ref().map(|task| format!(", task {task}")).unwrap_or_default();
    let commit = run.revision.as_ref().map(|commit| format!(" at {commit}")).unwrap_or_default();
    let on = run.origin.git_ref.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
    let Run { project, submitter, created_at, .. } = run;
    let notes: String = priority_notes(run).iter().map(|note| format!(", {note}")).collect();
    let outlook = run.outlook(Timestamp::now()).map(|sentence| format!(" {sentence}"));
    vec![
        format!("Run {}.{}", outcome(run), outlook.unwrap_or_default()),
        format!(
            "Project {project}{task}{on}{commit}{notes}; submitted by {submitter} {}.",
            output::ago(*created_at)
        ),
        String::new(),
    ]
}

/// `jobs` are the first that have failed.
fn summarise_run(Status { run, jobs, targets, .. }: &Status) -> Vec<String> {
    let mut lines = heading(run);
    let mut table = Table::new(&[">JOB", "FAILED", "ATTRIBUTE", "WHY"]);
    for job in jobs {
        let attribute = targets.iter().find(|target| target.job == Some(job.id));
        let attribute = attribute.or_else(|| targets.iter().find(|it| it.was_skipped_for(job.id)));
        let why = job.message.as_deref().map(summary_line).unwrap_or_default();
        table.row([
            &job.id.to_string(),
            &job.name,
            &or_dash(attribute.map(|it| &it.attribute)),
            why,
        ]);
    }
    lines.extend(table.lines_or("No job has failed."));
    let more = run.counts.failed.saturating_sub(jobs.len() as u64);
    lines.extend((more > 0).then(|| format!("And {} more.", with_thousands(more))));
    lines.push(String::new());
    if !targets.is_empty() {
        let mut counts = JobCounts::default();
        targets.iter().for_each(|target| *counts.get_mut(target.state) += 1);
        lines.push(format!("Targets: {}.", output::by_state(counts)));
    }
    lines.push("Add --state STATE or --all to list jobs and targets.".into());
    lines
}

fn describe_run(Status { run, jobs, targets, .. }: &Status) -> Vec<String> {
    let mut table = Table::new(&[">JOB", "NAME", "STATE", "WORKER", ">ATTEMPTS", ">TIME", "NOTE"]);
    for job in jobs {
        let is_waiting = matches!(job.state, JobState::Blocked | JobState::Queued);
        let started_at = job.started_at.filter(|_| !is_waiting);
        let notes = job.prioritized.then_some("prioritized").into_iter();
        table.row([
            job.id.to_string(),
            job.name.clone(),
            job.state.to_string(),
            or_dash(job.worker.as_ref()),
            job.attempts.to_string(),
            or_dash(started_at.map(|start| output::elapsed(start, job.ended_at))),
            notes.chain(job.message.as_deref().map(summary_line)).collect::<Vec<_>>().join("; "),
        ]);
    }
    let jobs = match run.counts.total() {
        0 => vec!["It has no jobs.".into()],
        _ => table.lines_or("No job is in that state."),
    };
    [heading(run), jobs, describe_targets(targets)].concat()
}

fn describe_changes(
    RunChanges { against, newly_failing, fixed, still_failing }: &RunChanges,
) -> Vec<String> {
    const MOST_NAMED: usize = 10;
    let Some(run) = against else { return Vec::new() };
    let lists = [
        ("Newly failing since", newly_failing),
        ("Fixed since", fixed),
        ("Failing already in", still_failing),
    ];
    let lines =
        lists.into_iter().filter(|(_, targets)| !targets.is_empty()).map(|(words, targets)| {
            let named = targets.iter().take(MOST_NAMED).map(|target| target.attribute.clone());
            let more = (targets.len() > MOST_NAMED)
                .then(|| format!("and {} more", targets.len() - MOST_NAMED));
            format!("{words} run {run}: {}", Vec::from_iter(named.chain(more)).join(", "))
        });
    let lines = Vec::from_iter(lines);
    if lines.is_empty() { lines } else { [vec![String::new()], lines].concat() }
}

fn describe_targets(targets: &[Target]) -> Vec<String> {
    if targets.is_empty() {
        return Vec::new();
    }
    let mut table = Table::new(&["TARGET", "STATE", ">JOB", "OUTPUTS"]);
    let mut targets = Vec::from_iter(targets);
    targets.sort_by_key(|it| {
        (it.state != JobState::Failed, it.message.is_none() || !it.state.is_finished())
    });
    for Target { attribute, outputs, job, state, left_out, .. } in targets {
        let outputs: Vec<_> = outputs.values().map(|path| path.as_str()).collect();
        let (state, detail) = match (left_out, job) {
            (Some(why), _) => ("left out", why.clone()),
            (None, Some(_)) => (state.as_str(), outputs.join(" ")),
            (None, None) => ("cached", outputs.join(" ")),
        };
        table.row([attribute.as_str(), state, &or_dash(*job), &detail]);
    }
    [vec![String::new()], table.lines("")].concat()
}
