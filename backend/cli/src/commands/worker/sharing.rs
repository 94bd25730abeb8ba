//! The flags for a worker's counted resources, and for a machine that the farm only borrows.

use tally_model::units::Span;
use tally_protocol::poll::MAX_RESOURCE_COUNT;
use tally_worker::{BusyCommand, Owner};

use crate::commands::name;

/// Less than one busy thread, and more than an idle desktop.
const BUSY_CORES: f64 = 0.75;

#[derive(clap::Args)]
#[command(next_help_heading = "A borrowed machine")]
pub(super) struct Borrowing {
    /// Whose machine it is; it comes last, and gets next to nothing while they use it
    #[arg(long, value_name = "NAME", value_parser = name)]
    owner: Option<String>,
    /// They are using it while other processes keep more than this many cores busy [default: 0.75,
    /// unless there is a --busy-command]
    #[arg(long, value_name = "CORES", requires = "owner", value_parser = super::above_zero)]
    busy_cores: Option<f64>,
    /// A shell command that exits with 0 while they are using it, and with 1 while they are not
    #[arg(long, value_name = "SCRIPT", requires = "owner", value_parser = script)]
    busy_command: Option<String>,
    /// The pause between two runs of that command
    #[arg(long, value_name = "TIME", default_value = "10s")]
    #[arg(requires = "busy_command", value_parser = super::some_time)]
    busy_interval: Span,
    /// How long it may take; if it fails or takes longer, they count as using the machine
    #[arg(long, value_name = "TIME", default_value = "5s")]
    #[arg(requires = "busy_command", value_parser = super::some_time)]
    busy_timeout: Span,
}

impl Borrowing {
    pub(super) fn owner(&self) -> Option<Owner> {
        let (interval, timeout) = (self.busy_interval.0, self.busy_timeout.0);
        Some(Owner {
            name: self.owner.clone()?,
            busy_cores: self.busy_cores.or(self.busy_command.is_none().then_some(BUSY_CORES)),
            busy_command: self.busy_command.clone().map(|script| BusyCommand {
                script,
                interval,
                timeout,
            }),
        })
    }
}

fn script(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("must not be empty") } else { Ok(text.into()) }
}

/// Reads `gpu=4`.
pub(super) fn resource(text: &str) -> Result<(String, u32), String> {
    let (resource, count) = text.rsplit_once('=').ok_or("write it like gpu=4")?;
    let count = count.parse().ok().filter(|count| *count <= MAX_RESOURCE_COUNT);
    let count =
        count.ok_or(format!("expected a count from 0 to {MAX_RESOURCE_COUNT} after `=`"))?;
    Ok((name(resource).map_err(|problem| format!("its name {problem}"))?, count))
}
