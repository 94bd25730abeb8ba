//! `tally modify`.

use tally_model::failure::Result;
use tally_model::spec::{DemandField, Demands, Modification};
use tally_model::units::{Size, Span};
use tally_model::{Label, RunId};
use tally_protocol::api::Modified;

use crate::commands::{RunFlags, labels, name, name_and_count};
use crate::connection::Connection;
use crate::output::{self, Format};

#[derive(clap::Args)]
#[command(after_help = "You become the run's sponsor: from now on its jobs start on your access.")]
pub(crate) struct Args {
    /// The run's id
    run: RunId,
    #[command(flatten)]
    run_flags: RunFlags,
    /// Make the run an ordinary one again, and no cohort
    #[arg(long, conflicts_with = "cohort")]
    no_cohort: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    demands: DemandFlags,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Jobs that have not started (each flag replaces that field)")]
struct DemandFlags {
    /// Change only the job of this name; may be repeated
    #[arg(long = "job", value_name = "NAME", value_parser = name)]
    jobs: Vec<String>,
    /// The least memory to reserve, such as 4GiB
    #[arg(long, value_name = "SIZE")]
    memory: Option<Size>,
    /// How many of a worker's slots each takes
    #[arg(long, value_name = "N")]
    cores: Option<u32>,
    /// How long each may run, such as 90 or 2h
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
    /// The system that its worker must have
    #[arg(long, value_name = "NAME", value_parser = name)]
    system: Option<String>,
    /// A feature that its worker must have; may be repeated
    #[arg(long = "feature", value_name = "NAME", value_parser = name)]
    features: Vec<String>,
    /// A counted resource that each takes, 1 unless it says; may be repeated
    #[arg(long = "resource", value_name = "NAME[=N]", value_parser = name_and_count)]
    resources: Vec<(String, Option<u32>)>,
    /// One of the only workers that it can use; may be repeated
    #[arg(long = "worker", value_name = "NAME", value_parser = name)]
    workers: Vec<String>,
    /// A worker that it never goes to; may be repeated
    #[arg(long = "avoid", value_name = "NAME", value_parser = name)]
    avoid: Vec<String>,
    /// A worker that it would rather go to; may be repeated
    #[arg(long = "prefer", value_name = "NAME", value_parser = name)]
    prefer: Vec<String>,
    /// A program that its worker must have; may be repeated
    #[arg(long = "program", value_name = "NAME", value_parser = name)]
    programs: Vec<String>,
    /// A number or text for the policy's rules to read; may be repeated
    #[arg(long = "label", value_name = "NAME=VALUE", value_parser = Label::parse_pair)]
    labels: Vec<(String, Label)>,
    /// Put a field of the job file back to its default, such as timeout or avoid; may be repeated
    #[arg(long, value_name = "FIELD")]
    clear: Vec<DemandField>,
}

pub(crate) async fn run(
    Args { run, run_flags, no_cohort, format, demands, connection }: Args,
) -> Result {
    let resources = demands.resources.into_iter().map(|(name, count)| (name, count.unwrap_or(1)));
    let change = Modification {
        priority: run_flags.priority,
        cohort: (run_flags.cohort || no_cohort).then_some(run_flags.cohort),
        jobs: demands.jobs,
        demands: Demands {
            memory: demands.memory,
            cores: demands.cores,
            timeout: demands.timeout,
            system: demands.system,
            features: given(demands.features),
            resources: given(resources.collect()),
            workers: given(demands.workers),
            avoid: given(demands.avoid),
            prefer: given(demands.prefer),
            programs: given(demands.programs),
            labels: given(labels(demands.labels)?),
        },
        clear: demands.clear,
    };
    let modified = connection.client()?.modify_run(run, &change).await?;
    format.print(&modified, |Modified { jobs, .. }| match jobs {
        0 => vec![format!("Modified run {run}.")],
        _ => vec![format!("Modified run {run}, which changes {}.", output::count(*jobs, "job"))],
    })?;
    modified.warnings.iter().for_each(output::warn);
    Ok(())
}

/// The values of a flag that may be repeated, unless it was left out.
fn given<T: Default + PartialEq>(values: T) -> Option<T> {
    (values != T::default()).then_some(values)
}
