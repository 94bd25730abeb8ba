//! A million jobs with three million edges: submitted beside polls, held, and recovered.

use std::cell::Cell;
use std::time::Duration;

use tally_model::failure::{Failure, Result};
use tally_model::spec::JobSpec;
use tokio::time::{Instant, sleep};

use crate::Options;
use crate::farm::{Farm, job, name};
use crate::figure::{Figure, Times};
use crate::synthetic::Synthetic;

const JOBS: u64 = 1_000_000;
const JOBS_PER_RUN: u64 = 10_000;
/// A run is four layers. The jobs of all but the first need four of the layer before.
const LAYERS: u64 = 4;
const PACKAGES: u64 = 2000;
const BETWEEN_POLLS: Duration = Duration::from_millis(10);

pub(crate) async fn measure(options: &Options) -> Result<Vec<Figure>> {
    let mut farm = Farm::start(options, None).await?;
    let mut worker = Synthetic::new(&farm.workers, 0, 1);
    let jobs_per_run = options.count(JOBS).min(JOBS_PER_RUN);
    let run = Vec::from_iter((0..jobs_per_run).map(|index| layered(index, jobs_per_run / LAYERS)));

    let submitted = Cell::new(false);
    let submit = async {
        let began = Instant::now();
        for _ in 0..options.count(JOBS) / jobs_per_run {
            farm.submit(run.clone()).await?;
        }
        submitted.set(true);
        Ok::<_, Failure>(began.elapsed())
    };
    let poll = async {
        let mut polls = Times::default();
        while !submitted.get() {
            let began = Instant::now();
            worker.poll(Duration::ZERO).await?;
            polls.0.push(began.elapsed());
            sleep(BETWEEN_POLLS).await;
        }
        Ok(polls)
    };
    let (submitting, mut polls) = tokio::try_join!(submit, poll)?;
    let peak_mib = farm.peak_mib()?;

    let began = Instant::now();
    farm.restart().await?;
    while worker.poll(BETWEEN_POLLS).await?.assignments.is_empty() {}
    let recovering = began.elapsed();
    Ok(vec![
        Figure::secs("submitting", submitting),
        Figure::millis("a poll meanwhile: 99th percentile", polls.quantile(0.99)),
        Figure::new("peak resident memory", peak_mib.max(farm.peak_mib()?), "MiB"),
        Figure::secs("from a kill to the next assignment", recovering),
    ])
}

fn layered(index: u64, width: u64) -> JobSpec {
    let below = (index / width).checked_sub(1).into_iter();
    let needs =
        below.flat_map(|layer| [0, 1, 7, 31].map(|step| layer * width + (index + step) % width));
    JobSpec { needs: needs.map(name).collect(), ..job(index, index % PACKAGES) }
}
