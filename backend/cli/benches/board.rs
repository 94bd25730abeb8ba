//! How fast and small the board's pages are on a large farm, and what open boards cost dispatch.
//!
//! Run it with `./check bench --bench board -- [FLAGS]`. Service, workers and boards share this
//! process and talk over loopback. It fails if a page is too slow or too large, or boards too dear.

#[path = "board/dispatch.rs"]
mod dispatch;
#[path = "board/farm.rs"]
mod farm;
#[path = "board/pages.rs"]
mod pages;
#[path = "board/past.rs"]
mod past;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use tally_service::Config;
use tally_store::{Database, testing};
use tempfile::TempDir;

use crate::farm::Farm;

#[derive(Parser)]
struct Args {
    /// How many jobs wait in the queue
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1000..=1_000_000))]
    queued: u32,
    /// How many jobs have finished
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u32).range(1000..=10_000_000))]
    finished: u32,
    /// The size of the two runs with dependencies, of which one has ended
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(100..=100_000))]
    run_jobs: u32,
    /// How many workers there are, each with 8 slots
    #[arg(long, default_value_t = 48, value_parser = value_parser!(u32).range(1..=500))]
    workers: u32,
    /// How many boards are open
    #[arg(long, default_value_t = 50, value_parser = value_parser!(u32).range(1..=200))]
    boards: u32,
    /// How many pairs of rounds measure dispatch
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(0..=20))]
    rounds: u32,
    /// The length of a round
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..=60))]
    round_secs: u64,
    /// Use PostgreSQL in place of SQLite
    #[arg(long)]
    postgres: bool,
    /// Keep the data in this new directory, in place of a temporary one
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main]
async fn main() -> ExitCode {
    let (args, temporary, began) = (Args::parse(), TempDir::new().unwrap(), Instant::now());
    let data_dir = args.keep.clone().unwrap_or_else(|| temporary.path().join("data"));
    std::fs::create_dir(&data_dir).expect("--keep must name a new directory");
    let mut config = Config::new(&data_dir);
    let mut database = Database::Sqlite(data_dir.join("database/tally.db"));
    if args.postgres {
        config.database_url = Some(testing::postgres_url().await.parse().unwrap());
        database = Database::Postgres(config.database_url.clone().unwrap());
    }
    tally_api::testing::add_task(&mut config);

    Farm::start(config.clone()).await.leave_one_job_and_the_workers(args.workers).await;
    let past = past::write(&database, &args).await;
    println!("{} finished jobs written after {:.0?}", args.finished, began.elapsed());
    let farm = Farm::start(config).await;
    println!("service started after {:.0?}", began.elapsed());
    let present = farm.fill_queue(&args).await;
    let fleet = dispatch::Fleet::start(&farm, args.workers).await;
    fleet.finish_at_least(u64::from(args.run_jobs) / 2).await;
    farm.add_jobs(fleet.finished() as u32).await;
    println!("{} jobs queued after {:.0?}\n", args.queued, began.elapsed());

    let pages_pass = pages::measure(&farm, &pages::addresses(&past, &present)).await;
    let boards_pass = dispatch::measure(&farm, &fleet, &pages::watched(&present), &args).await;
    fleet.stop().await;
    farm.service.shutdown().await;
    if pages_pass && boards_pass { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
