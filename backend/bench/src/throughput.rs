//! Jobs assigned and completed through HTTP, each stored with its decision.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tally_model::failure::{Failure, Result};
use tally_protocol::poll::LONGEST_WAIT;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::Options;
use crate::farm::{Farm, job};
use crate::figure::Figure;
use crate::postgres::Postgres;
use crate::synthetic::Synthetic;

const WORKERS: u64 = 200;
const SECS: u64 = 60;
const QUEUED: u64 = 1_000_000;
const JOBS_PER_RUN: u64 = 1000;
const PACKAGES: u64 = 500;

pub(crate) async fn on_sqlite(options: &Options) -> Result<Vec<Figure>> {
    Ok(sustain(options, Farm::start(options, None).await?).await?.1)
}

pub(crate) async fn on_postgres(options: &Options) -> Result<Vec<Figure>> {
    let postgres = Postgres::start(options).await?;
    let baseline = postgres.skip_locked(options).await?;
    let (rate, mut figures) =
        sustain(options, Farm::start(options, Some(postgres.url())).await?).await?;
    figures.extend([
        Figure::new("a SKIP LOCKED queue, at best", baseline, "jobs/s"),
        Figure::new("against that", rate / baseline, "times"),
    ]);
    Ok(figures)
}

async fn sustain(options: &Options, farm: Farm) -> Result<(f64, Vec<Figure>)> {
    let submit_run = || farm.submit((0..JOBS_PER_RUN).map(|n| job(n, n % PACKAGES)).collect());
    let mut submitted = 0;
    while submitted < options.count(QUEUED) {
        submit_run().await?;
        submitted += JOBS_PER_RUN;
    }

    let completed = Arc::new(AtomicU64::new(0));
    let (began, cpu_before) = (Instant::now(), farm.cpu_time()?);
    let workers =
        (0..options.count(WORKERS)).map(|n| Synthetic::new(&farm.workers, n, options.slots));
    let mut workers = JoinSet::from_iter(workers.map(|worker| work(worker, completed.clone())));
    let keep_queue_from_running_dry = async {
        loop {
            sleep(Duration::from_millis(20)).await;
            while submitted - completed.load(Ordering::Relaxed) < options.count(QUEUED) / 20 {
                // Counted first, since its jobs may be done before its reply is read.
                submitted += JOBS_PER_RUN;
                submit_run().await?;
            }
        }
    };
    tokio::select! {
        () = sleep_until(began + options.time(SECS)) => Ok(()),
        Some(ended) = workers.join_next() => ended.map_err(Failure::failed)?,
        failed = keep_queue_from_running_dry => failed,
    }?;
    let jobs = completed.load(Ordering::Relaxed) as f64;
    let (rate, cpu) = (jobs / began.elapsed().as_secs_f64(), farm.cpu_time()? - cpu_before);
    let noun = if options.slots == 1 { "slot" } else { "slots" };
    let what = format!("assigned and completed, {} {noun} a worker", options.slots);
    let figures = vec![
        Figure::new(what, rate, "jobs/s"),
        Figure::micros("the service's processor time for a job", cpu.div_f64(jobs.max(1.0))),
    ];
    Ok((rate, figures))
}

/// Counts a job when its result is acknowledged, which is after the commit.
async fn work(mut worker: Synthetic, completed: Arc<AtomicU64>) -> Result {
    loop {
        let reply = worker.poll(LONGEST_WAIT).await?;
        completed.fetch_add(reply.acknowledged.len() as u64, Ordering::Relaxed);
    }
}
