//! `tally config`.

use std::path::PathBuf;

use serde_json::json;
use tally_api::reload;
use tally_model::failure::{Failure, Result};
use tally_protocol::api::{NewValue, Setting};
use tally_service::Config;

use crate::commands::name;
use crate::connection::Connection;
use crate::output::{self, Format, or_dash};
use crate::table::Table;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Read the settings as `tally serve` would, without opening any secret or the database
    Check {
        /// The TOML file [default: TALLY_CONFIG]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Have the running service read its config again. If anything in it is wrong, nothing changes
    Reload {
        /// Signal this process, which may be a standby, and find its answer in the data directory
        #[arg(long, value_parser = clap::value_parser!(i32).range(1..))]
        pid: Option<i32>,
        #[command(flatten)]
        common: Common,
    },
    /// List the settings that can change while the service runs, and where each value comes from
    Show(Common),
    /// Change a setting now. It wins over the config, restarts included, until it is unset
    Set {
        /// As `tally config show` lists it, or projects.NAME.KEY, or resources.NAME
        #[arg(value_parser = name)]
        key: String,
        /// As in the config file, without quotes
        #[arg(allow_negative_numbers = true)]
        value: String,
        #[command(flatten)]
        common: Common,
    },
    /// Let the config decide a setting again
    Unset {
        /// As `tally config show` lists it
        #[arg(value_parser = name)]
        key: String,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub(crate) struct Common {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(command: Command) -> Result {
    match command {
        Command::Check { config } => check(config),
        Command::Reload { pid: Some(pid), common: Common { format, connection } } => {
            let waiting =
                reload::request(pid, &connection.data_dir()).await?.map_err(Failure::bad_input)?;
            format.print(&json!({ "awaiting_restart": waiting }), |_| reloaded("", &waiting))
        }
        Command::Reload { pid: None, common: Common { format, connection } } => {
            let policy = connection.client()?.reload_policy().await?;
            format.print(&policy, |policy| {
                reloaded(
                    &format!(" The policy {} is in force.", policy.name),
                    &policy.awaiting_restart,
                )
            })
        }
        Command::Show(Common { format, connection }) => {
            let settings = connection.client()?.list_settings().await?;
            format.print(&settings, |settings| describe(settings))
        }
        Command::Set { key, value, common } => set(&key, Some(value), common).await,
        Command::Unset { key, common } => set(&key, None, common).await,
    }
}

fn reloaded(policy: &str, waiting: &[String]) -> Vec<String> {
    let waiting = waiting.iter().map(|key| format!("The change of {key} waits for a restart."));
    [format!("Read the config again.{policy}")].into_iter().chain(waiting).collect()
}

fn check(file: Option<PathBuf>) -> Result {
    Config::check(file.as_deref()).map_err(Failure::bad_input)?;
    let subject = file.map_or("The configuration".into(), |file| file.display().to_string());
    output::line(format!("{subject} is valid."))
}

async fn set(key: &str, value: Option<String>, Common { format, connection }: Common) -> Result {
    let client = connection.client()?;
    let call = match value {
        Some(value) => client.set_config(key, &NewValue { value }),
        None => client.unset_config(key),
    };
    format.print(&call.await?, |Setting { key, value, source }| match value {
        Some(value) => vec![format!("{key} is {value} ({source}).")],
        None => vec![format!("{key} no longer has a value.")],
    })
}

fn describe(settings: &[Setting]) -> Vec<String> {
    let mut table = Table::new(&["KEY", "VALUE", "SOURCE"]);
    for Setting { key, value, source } in settings {
        table.row([key, &or_dash(value.as_ref()), source.as_str()]);
    }
    table.lines("")
}
