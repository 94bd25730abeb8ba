//! Real processes on one real worker, from the submit until the client sees the run end.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use tally_model::RunState;
use tally_model::failure::{Failure, Result};
use tally_model::spec::JobSpec;
use tally_protocol::api::RunWait;
use tokio::process::Command;
use tokio::time::{Instant, sleep};

use crate::farm::{Farm, job, name};
use crate::figure::{Figure, Times};
use crate::{Options, cannot, output_of};

const SLOTS: u32 = 2;
const JOBS: u64 = 10_000;
const HOPS: u64 = 500;
const ROUNDS: u64 = 3;
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// What the program that measures HyperQueue prints.
#[derive(Deserialize)]
struct Peer {
    tasks_per_s: f64,
    chain_ms_per_hop: f64,
}

pub(crate) async fn measure(options: &Options) -> Result<Vec<Figure>> {
    let (jobs, hops) = (options.count(JOBS), options.count(HOPS));
    let (mut side_by_side, mut chain) = (Times::default(), Times::default());
    for _ in 0..options.count(ROUNDS) {
        let farm = Farm::start(options, None).await?;
        let mut worker = farm.worker(SLOTS)?;
        // Once this has run, the worker is up.
        let first = tokio::time::timeout(Duration::from_secs(60), time(&farm, vec![job(0, 0)]));
        first.await.map_err(|_| Failure::failed("the worker took no job"))??;
        side_by_side.0.push(time(&farm, (0..jobs).map(|n| job(n, 0)).collect()).await?);
        chain.0.push(time(&farm, (0..hops).map(link).collect()).await?);
        // This closes its standard input first.
        worker.wait().await.map_err(cannot("stop the worker"))?;
    }
    let rate = jobs as f64 / side_by_side.median().as_secs_f64();
    let mut figures = vec![
        Figure::new("/bin/true on 2 slots", rate, "jobs/s"),
        Figure::millis("a hop of a chain", chain.median().div_f64(hops as f64)),
    ];
    if let Some(program) = &options.hyperqueue {
        let peer = hyperqueue(program, jobs, hops, options.count(ROUNDS)).await?;
        figures.extend([
            Figure::new("HyperQueue: /bin/true on 2 slots", peer.tasks_per_s, "jobs/s"),
            Figure::new("HyperQueue: a hop of a chain", peer.chain_ms_per_hop, "ms"),
            Figure::new("the rate against HyperQueue", rate / peer.tasks_per_s, "times"),
        ]);
    }
    Ok(figures)
}

fn link(index: u64) -> JobSpec {
    JobSpec { needs: index.checked_sub(1).map(name).into_iter().collect(), ..job(index, 0) }
}

async fn time(farm: &Farm, jobs: Vec<JobSpec>) -> Result<Duration> {
    let began = Instant::now();
    let run = farm.submit(jobs).await?;
    loop {
        match farm.admin.get_run(run, RunWait::default()).await?.state {
            RunState::Running => sleep(LOOK_EVERY).await,
            RunState::Succeeded => return Ok(began.elapsed()),
            state => return Err(Failure::failed(format!("a run of /bin/true ended as {state}"))),
        }
    }
}

async fn hyperqueue(program: &Path, jobs: u64, hops: u64, rounds: u64) -> Result<Peer> {
    let arguments = format!("{jobs} --slots {SLOTS} --chain {hops} --repeat {rounds}");
    let printed = output_of(Command::new(program).args(arguments.split(' '))).await?;
    serde_json::from_str(&printed).map_err(|error| Failure::failed(error).at(program.display()))
}
