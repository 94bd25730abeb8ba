//! `tally nix-stdio`.

use std::io;
use std::os::fd::AsFd;

use tokio::fs::File;
use tokio::runtime::Builder;

use crate::commands::name;
use crate::connection::Connection;
use crate::failure::{Failure, Result};
use crate::gateway::{self, Terms};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Submit to this project
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    /// After a failure, go on with what does not depend on it; Nix does not pass its own flag on
    #[arg(long)]
    keep_going: bool,
    /// Ignored; Nix adds it
    #[arg(long)]
    stdio: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) fn run(args: &Args) -> Result {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(Failure::failed)?;
    let (input, output) = (unbuffered(io::stdin())?, unbuffered(io::stdout())?);
    let terms = Terms { project: args.project.clone(), keep_going: args.keep_going };
    let served = runtime.block_on(gateway::serve(input, output, args.connection.client(), terms));
    // A read of standard input cannot be cancelled, so it must not be waited for.
    runtime.shutdown_background();
    served
}

/// Rust's own standard output would look for the ends of lines in every NAR.
fn unbuffered(stream: impl AsFd) -> Result<File> {
    let descriptor = stream.as_fd().try_clone_to_owned().map_err(Failure::failed)?;
    Ok(File::from_std(descriptor.into()))
}
