//! `tally doctor`.

use clap::{Args as _, FromArgMatches};
use serde::Serialize;
use tally_model::failure::{Failure, Result};
use tally_model::finding::{Finding, Findings, Verdict};
use tracing::level_filters::LevelFilter;

use super::{serve, worker};
use crate::connection::Connection;
use crate::daemon::{LogFormat, start_logging};
use crate::output::{self, Format};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    part: Option<Part>,
    /// Print JSON, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Check only for a service, with the flags of `tally serve`
    Serve(Box<serve::Args>),
    /// Check only for a worker, with the flags of `tally worker`
    Worker(Box<worker::Args>),
}

/// What was found for the service, the way to it, or one worker.
#[derive(Serialize)]
struct Report {
    title: String,
    findings: Findings,
}

pub(crate) async fn run(Args { part, json }: Args) -> Result {
    start_logging(LevelFilter::WARN, LogFormat::Text);
    let reports = match part {
        Some(Part::Serve(args)) => vec![of_service(&args).await],
        Some(Part::Worker(args)) => of_workers(&args, Verdict::Problem).await?,
        None => {
            let service = of_service(&without_flags(serve::Args::augment_args)?).await;
            // The service may be about to be started for the first time.
            let workers =
                of_workers(&without_flags(worker::Args::augment_args)?, Verdict::Warning).await?;
            [service].into_iter().chain(workers).collect()
        }
    };
    Format { json }.print(&reports, |reports| reports.iter().flat_map(describe).collect())?;
    let findings = reports.iter().flat_map(|report| &report.findings.0);
    match findings.filter(|finding| finding.verdict == Verdict::Problem).count() {
        0 if json => Ok(()),
        0 => output::line("Found no problem."),
        1 => Err(Failure::failed("found 1 problem")),
        count => Err(Failure::failed(format!("found {count} problems"))),
    }
}

/// The arguments of a command that is given none, with what the environment says.
fn without_flags<T: FromArgMatches>(declare: fn(clap::Command) -> clap::Command) -> Result<T> {
    let matches = declare(clap::Command::new("tally")).try_get_matches_from(["tally"]);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(Failure::bad_input)
}

async fn of_service(args: &serve::Args) -> Report {
    let mut findings = Findings::default();
    match args.config() {
        Ok(config) => findings = tally_service::examine(&config).await,
        Err(problem) => findings.problem("settings", problem),
    }
    Report { title: "The service".into(), findings }
}

async fn of_worker(config: tally_worker::Config) -> Report {
    let findings = tally_worker::examine(&config).await;
    Report { title: format!("The worker {}", config.name), findings }
}

/// `if_unreached` is the verdict on a service that cannot be called.
async fn of_workers(args: &worker::Args, if_unreached: Verdict) -> Result<Vec<Report>> {
    let mut reports =
        futures_util::future::join_all(args.configs()?.into_iter().map(of_worker)).await;
    let mut findings = Findings::default();
    if let Err(failure) = call_service(&args.connection, &mut findings).await {
        findings.0.push(Finding {
            subject: "service",
            verdict: if_unreached,
            text: failure.to_string(),
        });
    }
    reports.push(Report { title: "From a worker to its service".into(), findings });
    Ok(reports)
}

async fn call_service(connection: &Connection, findings: &mut Findings) -> Result {
    let client = connection.worker_client()?;
    if let Some(time) = client.service_time().await? {
        findings.clock("the service", time);
    }
    match client.get_own_token().await?.role {
        tally_protocol::api::Role::Worker => {
            findings.ok("service", format!("{} answers, and takes the token", client.url()));
        }
        role => findings.problem(
            "service",
            format!("the token is a {role}'s; make one with `tally token create --role worker`"),
        ),
    }
    Ok(())
}

fn describe(Report { title, findings }: &Report) -> Vec<String> {
    let line = |Finding { subject, verdict, text }: &Finding| {
        let verdict = match verdict {
            Verdict::Ok => "ok",
            Verdict::Warning => "warning",
            Verdict::Problem => "PROBLEM",
        };
        format!("  {verdict:7}  {subject:14}  {text}")
    };
    [title.clone()].into_iter().chain(findings.0.iter().map(line)).chain([String::new()]).collect()
}
