//! `tally audit`.

use tally_model::failure::Result;
use tally_protocol::api::{AuditAction, AuditEntry, AuditFilter};

use crate::connection::Connection;
use crate::output::{self, Format};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only what the user or token of this name did
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,
    /// Only this action, such as cancel or failed_login
    #[arg(long, value_parser = AuditAction::typed)]
    action: Option<AuditAction>,
    /// Only what was done to this, such as "run 7" or "user ann"
    #[arg(long)]
    subject: Option<String>,
    /// The most entries to list
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let filter = AuditFilter { actor: args.actor, action: args.action, subject: args.subject };
    let client = args.connection.client()?;
    let entries = client.list_audit_entries(&filter).first(args.limit).await?;
    args.format.print(&entries, |entries| describe(entries))
}

fn describe(entries: &[AuditEntry]) -> Vec<String> {
    let mut table = Table::new(&["TIME (UTC)", "WHO", "AS", "ACTION", "SUBJECT", "DETAIL"]);
    for AuditEntry { event, .. } in entries {
        let time = output::time(event.at);
        let identity = output::or_dash(event.identity);
        table.row([
            &time,
            &event.actor,
            &identity,
            event.action.as_str(),
            &event.subject,
            &event.detail,
        ]);
    }
    table.lines_or("No entry of the audit log matches.")
}
