//! `tally token`.

use tally_model::TokenId;
use tally_model::failure::Result;
use tally_model::units::Span;
use tally_protocol::api::{NewToken, Role, Token};

use crate::commands::name;
use crate::connection::Connection;
use crate::output::{self, Format};
use crate::table::Table;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create a token and print it; it cannot be read again
    Create {
        /// What it may do: viewer, member, superuser or worker
        #[arg(long)]
        role: Role,
        /// A project that a member or viewer may use; may be repeated [default: `default` for a
        /// member, all for a viewer]
        #[arg(long = "project", value_name = "NAME", value_parser = name)]
        projects: Vec<String>,
        /// Who or what it is for [default: the role]
        #[arg(long, value_parser = name)]
        name: Option<String>,
        /// Let a member put any store path in the cache on its word alone, as a superuser may
        #[arg(long)]
        trusted: bool,
        /// How long it lasts, such as 90d [default: until it is revoked]
        #[arg(long, value_name = "DURATION")]
        expires_in: Option<Span>,
        #[command(flatten)]
        common: Common,
    },
    /// List the tokens, without their secrets
    List(Common),
    /// Revoke a token at once
    Revoke {
        /// The token's id, from `tally token list`
        id: TokenId,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub(crate) struct Common {
    #[command(flatten)]
    pub(super) format: Format,
    #[command(flatten)]
    pub(super) connection: Connection,
}

pub(crate) async fn run(command: Command) -> Result {
    match command {
        Command::Create { role, mut projects, name, trusted, expires_in, common } => {
            if role == Role::Member && projects.is_empty() {
                projects.push("default".into());
            }
            let request = NewToken { name, role, projects, trusted, expires_in };
            let issued = common.connection.client()?.create_token(&request).await?;
            common.format.print(&issued, |issued| vec![issued.secret.clone()])
        }
        Command::List(common) => {
            let tokens = common.connection.client()?.list_tokens().all().await?;
            common.format.print(&tokens, |tokens| describe(tokens))
        }
        Command::Revoke { id, common } => {
            let token = common.connection.client()?.revoke_token(id).await?;
            common.format.print(&token, |_| vec![format!("Revoked token {id}, {}.", token.name)])
        }
    }
}

fn describe(tokens: &[Token]) -> Vec<String> {
    let mut table =
        Table::new(&[">ID", "NAME", "ROLE", "PROJECTS", "TRUSTED", "CREATED", "EXPIRES"]);
    for token in tokens {
        let projects = if token.projects.is_empty() { "all" } else { &token.projects.join(", ") };
        let (id, created) = (token.id.to_string(), output::ago(token.created_at));
        let trusted = if token.trusted { "yes" } else { "no" };
        let expires = token.expires_at.map_or("never".into(), output::time);
        table.row([&id, &token.name, token.role.as_str(), projects, trusted, &created, &expires]);
    }
    table.lines_or("There are no tokens.")
}
