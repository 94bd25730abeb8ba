//! A large fleet with nothing to do: what it costs, and how soon it starts a job.

use std::time::Duration;

use tally_model::failure::{Failure, Result};
use tally_protocol::poll::LONGEST_WAIT;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::Options;
use crate::farm::{Farm, job};
use crate::figure::{Figure, Times};
use crate::synthetic::Synthetic;

const WORKERS: u64 = 5000;
const SLOTS: u32 = 8;
/// Workers join over this time, so that their polls do not all end together.
const JOINING_SECS: u64 = 20;
const IDLE_SECS: u64 = 60;
const JOBS: u64 = 100;
const BETWEEN_JOBS: Duration = Duration::from_millis(50);

pub(crate) async fn measure(options: &Options) -> Result<Vec<Figure>> {
    let farm = Farm::start(options, None).await?;
    let (started, starts) = mpsc::channel(1);
    let (count, joining) = (options.count(WORKERS), options.time(JOINING_SECS));
    let mut workers = JoinSet::from_iter((0..count).map(|index| {
        let worker = Synthetic::new(&farm.workers, index, SLOTS);
        wait(worker, joining.mul_f64(index as f64 / count as f64), started.clone())
    }));
    let watch = async {
        sleep(joining + Duration::from_secs(1)).await;
        watch(options, &farm, starts).await
    };
    tokio::select! {
        figures = watch => figures,
        Some(ended) = workers.join_next() => ended.map_err(Failure::failed)?.map(|()| Vec::new()),
    }
}

async fn watch(
    options: &Options,
    farm: &Farm,
    mut starts: mpsc::Receiver<Instant>,
) -> Result<Vec<Figure>> {
    let (began, cpu_before) = (Instant::now(), farm.cpu_time()?);
    sleep(options.time(IDLE_SECS)).await;
    let load = (farm.cpu_time()? - cpu_before).div_duration_f64(began.elapsed());

    let mut delays = Times::default();
    for _ in 0..options.count(JOBS) {
        let began = Instant::now();
        farm.submit(vec![job(0, 0)]).await?;
        delays.0.extend(starts.recv().await.map(|start| start - began));
        sleep(BETWEEN_JOBS).await;
    }
    Ok(vec![
        Figure::new("the service's load", 100.0 * load, "% of a core"),
        Figure::millis("from a submit to its worker: median", delays.median()),
        Figure::millis("from a submit to its worker: 99th percentile", delays.quantile(0.99)),
        Figure::new("peak resident memory", farm.peak_mib()?, "MiB"),
    ])
}

async fn wait(mut worker: Synthetic, delay: Duration, started: mpsc::Sender<Instant>) -> Result {
    sleep(delay).await;
    loop {
        if !worker.poll(LONGEST_WAIT).await?.assignments.is_empty() {
            started.send(Instant::now()).await.map_err(Failure::failed)?;
        }
    }
}
