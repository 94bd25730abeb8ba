//! `tally nix-stdio`.

use tally_gateway::Options;
use tally_model::failure::Result;

use crate::commands::name;
use crate::connection::Connection;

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
    let options = Options { project: args.project.clone(), keep_going: args.keep_going };
    tally_gateway::serve_stdio(args.connection.client(), options)
}
