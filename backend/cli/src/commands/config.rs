//! `tally config`.

use std::path::PathBuf;

use tally_protocol::api::Policy;
use tally_service::Config;

use crate::connection::Connection;
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Read the settings as `tally serve` would, without opening any secret or the database
    Check {
        /// The TOML file [default: TALLY_CONFIG]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Have the running service read its config again, and switch to the policy chosen there
    Reload(Connection),
}

pub(crate) async fn run(command: Command) -> Result {
    match command {
        Command::Check { config } => check(config),
        Command::Reload(connection) => {
            let policy: Policy = connection.client()?.post("/policy/reload", &()).await?;
            output::line(format!("The policy {} is in force.", policy.name))
        }
    }
}

fn check(file: Option<PathBuf>) -> Result {
    Config::check(file.as_deref()).map_err(Failure::bad_input)?;
    let subject = file.map_or("The configuration".into(), |file| file.display().to_string());
    output::line(format!("{subject} is valid."))
}
