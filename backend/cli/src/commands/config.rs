//! `tally config`.

use std::path::PathBuf;

use tally_service::Config;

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
}

pub(crate) fn run(Command::Check { config: file }: Command) -> Result {
    Config::check(file.as_deref()).map_err(Failure::bad_input)?;
    let subject = file.map_or("The configuration".into(), |file| file.display().to_string());
    output::line(format!("{subject} is valid."))
}
