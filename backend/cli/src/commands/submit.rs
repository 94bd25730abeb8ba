//! `tally submit`.

use std::path::{Path, PathBuf};

use tally_protocol::api::Submitted;

use crate::commands::{name, wait};
use crate::connection::Connection;
use crate::failure::Result;
use crate::input::Input;
use crate::output::{self, Format};
use crate::{job_file, upload};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A job file, in JSON or TOML; `-` reads standard input
    file: PathBuf,
    /// Wait for the run to end, and exit with 0 only if it succeeded
    #[arg(long)]
    wait: bool,
    /// Submit to this project, whatever the file says
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let input = Input::read(&args.file)?;
    let mut spec = job_file::parse(&input, &args.file)?;
    let base = args.file.parent().filter(|parent| *parent != Path::new(""));
    let base = base.unwrap_or(Path::new("."));
    spec.files = upload::find(&spec, base).map_err(|failure| failure.at(&input.name))?;
    spec.project = args.project.or(spec.project);

    let client = args.connection.client()?;
    upload::send(&client, &spec.files, base).await?;
    let submitted: Submitted = client.post("/runs", &spec).await?;
    let jobs = output::count(spec.jobs.len() as u64, "job");
    args.format.print(&submitted, |_| vec![format!("Submitted run {}: {jobs}.", submitted.run)])?;
    submitted.warnings.iter().for_each(output::warn);
    if !args.wait {
        return Ok(());
    }
    let run = wait::until_ended(&client, submitted.run).await?;
    wait::conclude(&client, &run, args.format).await
}
