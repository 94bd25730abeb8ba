//! `tally export`.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use tally_client::Client;
use tally_model::failure::{Failure, Result};
use tally_model::units::Size;
use tally_model::{JobId, JobState, RunId, RunState};
use tally_protocol::api::{self, JobDetail, JobFilter, RunFilter, WorkerState};
use tally_rules::weights::SLOWDOWN_PER_BUILD;
use tally_simulator::{
    CPU_SCORE_AT_SPEED_1, Fleet, Job, PastBuild, Recorded, Run, Worker, Workload,
};

use crate::connection::Connection;
use crate::output;

const REQUESTS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many of the latest runs to replay
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// How many runs before those to give the estimator as history
    #[arg(long, value_name = "N", default_value_t = 100)]
    history: u32,
    /// Export only the runs of this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let filter = RunFilter { project: args.project, state: None };
    let most = args.runs.saturating_add(args.history);
    let mut runs = client.list_runs(&filter).first(most).await?;
    runs.retain(|run| run.state != RunState::Running && run.counts.succeeded > 0);
    runs.reverse();
    let (earlier, replayed) = runs.split_at(runs.len().saturating_sub(args.runs as usize));
    let Some(first) = replayed.first() else {
        return Err(Failure::failed(
            "there is nothing to export until a run with a successful job has ended",
        ));
    };

    let mut workload = Workload { fleet: Some(fleet(&client).await?), ..Workload::default() };
    let mut seen = HashSet::new();
    for run in earlier {
        let builds = succeeded(&client, run.id, &mut seen).await?.into_iter().map(|job| {
            let Recorded { secs, peak_bytes, output_bytes } = recorded(&job);
            PastBuild { package: package(&job), secs, peak_bytes, output_bytes }
        });
        workload.history.extend(builds);
    }
    for run in replayed {
        let jobs = graph(&succeeded(&client, run.id, &mut seen).await?);
        let at_secs = run.created_at.since(first.created_at).as_secs_f64();
        let (project, prioritized) = (Some(run.project.clone()), run.prioritized);
        workload.runs.extend((!jobs.is_empty()).then_some(Run {
            at_secs,
            project,
            prioritized,
            jobs,
        }));
    }
    let count = |number: usize, noun| output::count(number as u64, noun);
    let left_out: u64 = replayed.iter().map(|run| run.counts.total() - run.counts.succeeded).sum();
    output::note(format!(
        "Exported {} with {}, and {} of history. Left out: {} that did not succeed.",
        count(workload.runs.len(), "run"),
        count(workload.runs.iter().map(|run| run.jobs.len()).sum(), "job"),
        count(workload.history.len(), "build"),
        output::count(left_out, "job"),
    ));
    output::json(&workload)
}

/// The workers that are online, or all if none is.
async fn fleet(client: &Client) -> Result<Fleet> {
    let mut workers = client.list_workers().all().await?;
    if workers.iter().any(|worker| worker.state != WorkerState::Offline) {
        workers.retain(|worker| worker.state != WorkerState::Offline);
    }
    let workers =
        workers.into_iter().map(|api::Worker { info, metrics, download_bps, .. }| Worker {
            name: info.name,
            slots: info.slots,
            speed: speed(info.cpu_score),
            memory_bytes: metrics.memory_total_bytes,
            systems: info.systems,
            features: info.features,
            mandatory_features: info.mandatory_features,
            bandwidth_bps: download_bps,
            outages: Vec::new(),
        });
    Ok(Fleet {
        workers: workers.collect(),
        contention: Some(SLOWDOWN_PER_BUILD),
        ..Fleet::default()
    })
}

/// A run's successful jobs, less those that it shares with a run that came before.
async fn succeeded(
    client: &Client,
    run: RunId,
    seen: &mut HashSet<JobId>,
) -> Result<Vec<JobDetail>> {
    let filter = JobFilter { run: Some(run), project: None, state: Some(JobState::Succeeded) };
    let mut jobs = client.list_jobs(&filter).all().await?;
    jobs.retain(|job| seen.insert(job.id));
    let details = stream::iter(jobs).map(|job| client.get_job(job.id).into_future());
    Ok(details.buffered(REQUESTS_AT_ONCE).try_collect().await?)
}

fn graph(jobs: &[JobDetail]) -> Vec<Job> {
    // Derivations of one run may have the same name.
    let name = |job: &api::Job| format!("{:.200} #{}", job.name, job.id);
    let names: HashMap<_, _> =
        jobs.iter().map(|detail| (detail.job.id, name(&detail.job))).collect();
    let job = |detail: &JobDetail| {
        let (definition, needs) = (&detail.definition, &detail.definition.requirements);
        Job {
            name: name(&detail.job),
            package: Some(package(detail)),
            needs: detail.needs.iter().filter_map(|need| names.get(need).cloned()).collect(),
            system: needs.system.clone(),
            features: needs.features.clone(),
            memory: Some(Size(definition.memory_bytes)).filter(|memory| memory.0 > 0),
            cores: Some(needs.cores).filter(|cores| *cores > 1),
            timeout: None,
            recorded: recorded(detail),
        }
    };
    jobs.iter().map(job).collect()
}

/// A workload's packages are the whole farm's, but only a derivation's history is.
fn package(JobDetail { job, definition, .. }: &JobDetail) -> String {
    match definition.work.derivation() {
        Some(_) => format!("{:.200} ({})", definition.package, job.kind),
        None => format!("{:.100}/{:.150}", job.project, definition.package),
    }
}

/// What the successful attempt took, as if it had been alone on a worker of speed 1.
fn recorded(job: &JobDetail) -> Recorded {
    let Some((attempt, end)) =
        job.history.last().and_then(|attempt| Some((attempt, attempt.end.as_ref()?)))
    else {
        return Recorded::default();
    };
    let secs = end.measured.build_secs.unwrap_or(end.at.since(attempt.started_at).as_secs_f64());
    Recorded {
        secs: secs * speed(attempt.cpu_score) / (1.0 + SLOWDOWN_PER_BUILD * end.neighbours),
        peak_bytes: end.measured.peak_bytes,
        output_bytes: Some(end.output_bytes).filter(|bytes| *bytes > 0),
    }
}

fn speed(cpu_score: Option<f64>) -> f64 {
    cpu_score.map_or(1.0, |score| score / CPU_SCORE_AT_SPEED_1)
}
