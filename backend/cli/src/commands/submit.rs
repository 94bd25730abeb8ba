//! `tally submit`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use tally_protocol::nix::BuildSpec;

use crate::commands::{Terms, name, wait};
use crate::connection::Connection;
use crate::failure::{Failure, Result};
use crate::input::{Input, Stream};
use crate::nix::{StoreChoice, eval_jobs};
use crate::output::{self, Format};
use crate::{job_file, upload};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A job file in JSON or TOML, or the lines of nix-eval-jobs; `-` reads standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Wait for the run to end, and exit with 0 only if it succeeded
    #[arg(long)]
    wait: bool,
    /// Submit to this project, whatever the file says
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    store: StoreChoice,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    if args.file.as_os_str() == "-" && std::io::stdin().is_terminal() {
        return Err(Failure::bad_input("name a job file, or pipe one in"));
    }
    let mut stream = Stream::open(&args.file)?;
    if eval_jobs::is_in(&mut stream)? {
        submit_eval_jobs(stream, args).await
    } else {
        submit_job_file(&stream.into_input()?, args).await
    }
}

async fn submit_eval_jobs(stream: Stream, args: Args) -> Result {
    let client = args.connection.client()?;
    let store = args.store.open(&client).await?;
    let Terms { priority, cohort } = args.terms;
    let spec =
        BuildSpec { project: args.project, priority, cohort, more: true, ..BuildSpec::default() };
    let submitted = client.submit_build(&spec).idempotent().await?;
    output::submitted(&submitted, &format!("the lines of {}", stream.name), args.format)?;
    let malformed_lines = eval_jobs::send(stream, store, &client, submitted.run).await?;
    if args.wait {
        return wait::to_the_end(&client, submitted.run, args.format).await;
    }
    if malformed_lines > 0 {
        let (run, lines) = (submitted.run, output::count(malformed_lines, "malformed line"));
        return Err(Failure::bad_input(format!("run {run} will fail, because of {lines}")));
    }
    Ok(())
}

async fn submit_job_file(input: &Input, args: Args) -> Result {
    let mut spec = job_file::parse(input, &args.file)?;
    let base = args.file.parent().filter(|parent| *parent != Path::new(""));
    let base = base.unwrap_or(Path::new("."));
    let found = upload::find(&spec, base).map_err(|failure| failure.at(&input.name))?;
    spec.project = args.project.or(spec.project);
    spec.priority = args.terms.priority.or(spec.priority);
    spec.cohort |= args.terms.cohort;

    let client = args.connection.client()?;
    spec.files = found.hash(&client).await?;
    upload::send(&client, &spec.files, base).await?;
    let submitted = client.submit_run(&spec).idempotent().await?;
    let jobs = output::count(spec.jobs.len() as u64, "job");
    output::submitted(&submitted, &jobs, args.format)?;
    if args.wait { wait::to_the_end(&client, submitted.run, args.format).await } else { Ok(()) }
}
