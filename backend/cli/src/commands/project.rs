//! `tally project`.

use tally_model::failure::Result;

use crate::commands::name;
use crate::connection::Connection;
use crate::output::Format;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the projects that you may see
    List(Common),
    /// Create a project
    Create(Named),
    /// Delete a project that nothing uses
    Delete(Named),
}

#[derive(clap::Args)]
pub(crate) struct Common {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub(crate) struct Named {
    /// The project's name
    #[arg(value_parser = name)]
    name: String,
    #[command(flatten)]
    common: Common,
}

pub(crate) async fn run(command: Command) -> Result {
    match command {
        Command::List(Common { format, connection }) => {
            let projects = connection.client()?.list_projects().await?;
            format.print(&projects, |projects| projects.iter().map(|it| it.name.clone()).collect())
        }
        Command::Create(Named { name, common }) => {
            let project = common.connection.client()?.create_project(&name).await?;
            common.format.print(&project, |it| vec![format!("The project {} is there.", it.name)])
        }
        Command::Delete(Named { name, common }) => {
            let project = common.connection.client()?.delete_project(&name).await?;
            common.format.print(&project, |it| vec![format!("The project {} is deleted.", it.name)])
        }
    }
}
