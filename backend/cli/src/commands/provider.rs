//! `tally provider`: the ordering providers that come with Tally, and how the configured one stands.

mod rotate;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process;

use tally_model::failure::{Failure, Result};
use tally_model::text::printable;
use tally_protocol::programs::ProgramStatus;

use crate::connection::Connection;
use crate::output::{self, Format};

const FICC_ADAPTER: &str = include_str!("../../python/ficc_adapter.py");

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show the service's provider and filters; exit with 1 while the provider fails
    Status {
        #[command(flatten)]
        format: Format,
        #[command(flatten)]
        connection: Connection,
    },
    /// Be a provider that rotates over projects, oldest job first
    Rotate,
    /// Be a provider that hosts a Python one written for FICC
    Ficc(FiccArgs),
}

#[derive(clap::Args)]
pub(crate) struct FiccArgs {
    /// Its entry point in the group `ficc.scheduler`
    name: String,
    /// A JSON file with the object that its `create` gets [default: an empty one]
    #[arg(long, value_name = "FILE")]
    configuration: Option<PathBuf>,
    /// The Python, 3.10 or later, in which it is installed
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    python: PathBuf,
}

pub(crate) async fn run(command: Command) -> Result {
    match command {
        Command::Status { format, connection } => status(format, connection).await,
        Command::Rotate => rotate::serve(),
        Command::Ficc(args) => Err(become_adapter(args)),
    }
}

async fn status(format: Format, connection: Connection) -> Result {
    let status = connection.client()?.get_programs().await?;
    format.print(&status, |status| {
        vec![
            format!("Submission filter: {}", describe(&status.submission_filter)),
            format!("Activation filter: {}", describe(&status.activation_filter)),
            format!("Ordering provider: {}", describe(&status.provider)),
        ]
    })?;
    let Some(fault) = status.provider_fault else { return Ok(()) };
    Err(Failure::failed(format!(
        "no job starts, as the ordering provider has failed {}, first {}: {}{}",
        output::count(fault.failures, "time"),
        output::ago(fault.since),
        fault.problem,
        fault.detail.map(|detail| format!(" ({detail})")).unwrap_or_default(),
    )))
}

fn describe(program: &Option<ProgramStatus>) -> String {
    match program {
        None => "none".into(),
        Some(ProgramStatus { command: None }) => "configured".into(),
        Some(ProgramStatus { command: Some(words) }) => printable(&words.join(" ")).into(),
    }
}

/// Returns only if Python cannot be started.
fn become_adapter(FiccArgs { name, configuration, python }: FiccArgs) -> Failure {
    let mut command = process::Command::new(&python);
    // With `-c`, Python would otherwise import from whatever directory it is started in.
    command.env("PYTHONSAFEPATH", "1").args(["-c", FICC_ADAPTER, &name]).args(configuration);
    let error = command.exec();
    Failure::failed(format!(
        "cannot run {}: {error}; name a Python with --python",
        python.display()
    ))
}
