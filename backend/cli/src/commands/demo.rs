//! `tally demo`: a whole farm on this machine, in a temporary directory.

mod fleet;
mod pass;
mod traffic;

use std::net::Ipv4Addr;
use std::path::Path;

use tally_api::Server;
use tally_model::failure::{Failure, Result};
use tally_model::spec::RunSpec;
use tally_service::Config;
use tokio::signal::unix::SignalKind;
use tracing::level_filters::LevelFilter;

use self::fleet::Fleet;
use crate::commands::{board, workers};
use crate::connection::Connection;
use crate::daemon::{self, StopSignals};
use crate::input::Input;
use crate::{job_file, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// End after the work, instead of serving the board until Ctrl-C
    #[arg(long)]
    exit: bool,
    /// Keep state in this PostgreSQL database, which no other service may use
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
}

pub(crate) async fn run(args: Args) -> Result {
    daemon::start_logging(LevelFilter::WARN, daemon::LogFormat::Text);
    let mut signals = StopSignals::catch()?;
    let mut hangup = daemon::catch(SignalKind::hangup())?;
    let directory = tempfile::Builder::new().prefix("tally-demo-").tempdir();
    let directory = directory
        .map_err(|error| Failure::failed(format!("cannot make a temporary directory: {error}")))?;
    let data_dir = directory.path().join("service");
    let database_url = args.database_url.map(|url| url.parse()).transpose();
    // Not `Config::load`: the environment may name a real farm's database.
    let config = Config {
        listen: (Ipv4Addr::LOCALHOST, 0).into(),
        database_url: database_url
            .map_err(|problem| Failure::bad_input(problem).at("--database-url"))?,
        ..Config::new(&data_dir)
    };
    let mut server = Server::bind(config, tally_web::router)?;
    tokio::select! {
        service = server.lead() => drop(service.map_err(Failure::failed)?),
        () = signals.next() => return Ok(()),
    }
    let mut fleet = Fleet::default();
    let result = tokio::select! {
        result = show(server.url(), &data_dir, directory.path(), &mut fleet, args.exit) => result,
        () = signals.next() => Ok(()),
        _ = hangup.recv() => Ok(()),
    };
    fleet.stop().await;
    server.stop().await;
    result
}

async fn show(url: &str, data_dir: &Path, home: &Path, fleet: &mut Fleet, exit: bool) -> Result {
    let client = Connection::to(url, data_dir).client()?;
    output::lines([&format!("The service is at {url}. Starting three workers."), ""])?;
    fleet.start(url, data_dir, home)?;
    output::lines(workers::describe(&fleet.ready(&client).await?))?;

    let spec = job_graph("primes.toml", include_str!("demo/primes.toml"))?;
    let passes = async {
        let first = pass::run(&client, &spec, "Pass 1").await?;
        let second = pass::run(&client, &spec, "Pass 2, the same jobs again").await?;
        Ok::<_, Failure>((first, second))
    };
    let (first, second) = tokio::select! {
        passes = passes => passes?,
        failure = fleet.lost_worker() => return Err(failure),
    };
    output::lines(pass::compare(&[first, second]))?;
    if exit {
        return Ok(());
    }
    output::lines([
        "",
        "This link logs in to the board, once:",
        &format!("  {}", board::login_link(&client).await?),
        "Or, in another terminal:",
        &format!("  export TALLY_DATA_DIR={}", data_dir.display()),
        &format!("  {} explain 1", std::env::args().next().unwrap_or_else(|| "tally".into())),
        "Pretend builds now keep the board busy. Serving until Ctrl-C, which removes all of it.",
    ])?;
    let stuck = job_graph("stuck.toml", include_str!("demo/stuck.toml"))?;
    let nightly = job_graph("nightly.toml", include_str!("demo/nightly.toml"))?;
    traffic::run(&client, &stuck, &nightly).await?;
    std::future::pending().await
}

fn job_graph(name: &str, text: &str) -> Result<RunSpec> {
    let input = Input { name: name.into(), text: text.into() };
    job_file::parse(&input, Path::new(name))
}
