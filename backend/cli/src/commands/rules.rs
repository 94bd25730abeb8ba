//! `tally rules`.

use tally_protocol::api::{Policy, Rule};

use crate::connection::Connection;
use crate::failure::{Failure, Result};
use crate::output::{self, Format};

const LINE_COLUMNS: usize = 96;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show this built-in policy, without a service
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let policy = match &args.policy {
        Some(name) => built_in(name)?,
        None => args.connection.client()?.get("/policy", &()).await?,
    };
    if let Some(unknown) = &policy.fallback_for {
        output::warn(format!("{}, so the service uses {}", no_such_policy(unknown), policy.name));
    }
    args.format.print(&policy, |policy| {
        let mut lines = vec![format!("Policy: {}", policy.name)];
        for Rule { name, description, enabled } in &policy.rules {
            let off = if *enabled { "" } else { " (switched off)" };
            lines.extend([String::new(), format!("{name}{off}")]);
            lines.extend(paragraph(description));
        }
        lines
    })
}

fn built_in(name: &str) -> Result<Policy> {
    let policy = tally_rules::Policy::named(name);
    let policy = policy.ok_or_else(|| Failure::bad_input(no_such_policy(name)))?;
    let rules = policy.entries().iter().map(|entry| Rule {
        name: entry.rule.name.into(),
        description: entry.rule.description.into(),
        enabled: entry.enabled,
    });
    Ok(Policy { name: policy.name().into(), fallback_for: None, rules: rules.collect() })
}

pub(crate) fn no_such_policy(name: &str) -> String {
    let known = tally_rules::Policy::built_in();
    let known: Vec<_> = known.iter().map(tally_rules::Policy::name).collect();
    format!("{name:?} is not a policy (those are {})", known.join(", "))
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
