//! `tally status`.

use serde::Serialize;
use tally_model::failure::Result;
use tally_model::text::summary_line;
use tally_model::units::Span;
use tally_model::{JobState, RunId, Timestamp};
use tally_protocol::api::{Job, JobFilter, Run, RunFilter, RunWait};
use tally_protocol::nix::Target;

use crate::connection::Connection;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id [default: list recent runs]
    run: Option<RunId>,
    /// Show only the run's jobs and targets in this state
    #[arg(long, requires = "run")]
    state: Option<JobState>,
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
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let Some(id) = args.run else {
        let filter = RunFilter { project: args.project, state: None };
        let runs = client.list_runs(&filter).first(args.limit).await?;
        return args.format.print(&runs, |runs| describe_runs(runs));
    };
    // The run is read first, so that one shown as ended never has a job shown as running.
    let run = client.get_run(id, RunWait::default()).await?;
    let filter = JobFilter { run: Some(id), project: None, state: args.state };
    let jobs = client.list_jobs(&filter).all().await?;
    let mut targets = client.list_targets(id).all().await?;
    targets.retain(|target| args.state.is_none_or(|state| state == target.state));
    args.format.print(&Status { run, jobs, targets }, describe_run)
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
            or_dash(run.task.as_ref()),
            run.state.to_string(),
            output::ago(run.created_at),
            output::elapsed(run.created_at, run.ended_at).to_string(),
            output::by_state(run.counts),
            priority_notes(run).join(", "),
        ]);
    }
    table.lines_or("There are no runs. `tally submit FILE` starts one.")
}

fn describe_run(Status { run, jobs, targets }: &Status) -> Vec<String> {
    let task = run.task.as_ref().map(|task| format!(", task {task}")).unwrap_or_default();
    let Run { project, submitter, created_at, .. } = run;
    let notes: String = priority_notes(run).iter().map(|note| format!(", {note}")).collect();
    let expected = run
        .expected_end
        .map(|end| format!(" It should end in about {}.", Span(end.since(Timestamp::now()))));
    let heading = vec![
        format!("Run {}.{}", outcome(run), expected.unwrap_or_default()),
        format!(
            "Project {project}{task}{notes}; submitted by {submitter} {}.",
            output::ago(*created_at)
        ),
        String::new(),
    ];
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
    [heading, jobs, describe_targets(targets)].concat()
}

fn describe_targets(targets: &[Target]) -> Vec<String> {
    if targets.is_empty() {
        return Vec::new();
    }
    let mut table = Table::new(&["TARGET", "STATE", ">JOB", "OUTPUTS"]);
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
