//! `tally rules`.

use tally_model::failure::{Failure, Result};
use tally_protocol::api::{Policy, Rule};

use crate::connection::Connection;
use crate::output::{self, Format};

const LINE_COLUMNS: usize = 96;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show this built-in policy, without a service
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// List the names of the built-in policies
    #[arg(long, conflicts_with = "policy")]
    list_policies: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    if args.list_policies {
        return args.format.print(&built_in_names(), Vec::clone);
    }
    let policy = match &args.policy {
        Some(name) => built_in(name)?,
        None => args.connection.client()?.get_policy().await?,
    };
    if let Some(unknown) = &policy.fallback_for {
        output::warn(format!("{}, so the service uses {}", no_such_policy(unknown), policy.name));
    }
    args.format.print(&policy, |policy| {
        let mut lines = vec![format!("Policy: {}", policy.name)];
        for Rule { name, description, points, veto, enabled, weight, .. } in &policy.rules {
            let heading = match enabled {
                false => format!("{name} (switched off)"),
                true if *weight == 1.0 => name.clone(),
                true => format!("{name} (weight {weight})"),
            };
            lines.extend([String::new(), heading]);
            lines.extend(paragraph(description));
            for (key, text) in [("points", points), ("veto", veto)] {
                lines.extend(text.iter().flat_map(|text| paragraph(&format!("{key}: {text}"))));
            }
        }
        lines
    })
}

fn built_in(name: &str) -> Result<Policy> {
    let policy = tally_rules::Policy::named(name);
    let policy = policy.ok_or_else(|| Failure::bad_input(no_such_policy(name)))?;
    Ok(tally_service::describe_policy(&policy))
}

fn built_in_names() -> Vec<String> {
    tally_rules::Policy::built_in().iter().map(|policy| policy.name().into()).collect()
}

pub(crate) fn no_such_policy(name: &str) -> String {
    format!("{name:?} is not a policy (the built-in ones are {})", built_in_names().join(", "))
}

fn paragraph(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_COLUMNS => line.extend([" ", word]),
            _ => lines.push(format!("  {word}")),
        }
    }
    lines
}
