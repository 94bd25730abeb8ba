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
    #[cfg(target_os = "linux")]
    restart_on_small_pages();
    let options = Options { project: args.project.clone(), keep_going: args.keep_going };
    tally_gateway::serve_stdio(args.connection.client(), options)
}

/// The allocator takes huge pages before `main` begins. They speed up a long queue, but would give
/// each of a farm's hundreds of gateways 14 MiB of its own. If this fails, the process carries on.
#[cfg(target_os = "linux")]
fn restart_on_small_pages() {
    use std::env;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

    if transparent_huge_pages_are_disabled() == Ok(false)
        && disable_transparent_huge_pages(true).is_ok()
        && let Ok(program) = env::current_exe()
    {
        _ = Command::new(program).args(env::args_os().skip(1)).exec();
    }
}
