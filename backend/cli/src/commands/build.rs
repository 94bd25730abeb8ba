//! `tally build`.

use std::path::PathBuf;
use std::time::Duration;

use tally_client::Client;
use tally_model::failure::{Failure, Result};
use tally_model::record::RunOptions;
use tally_model::units::Span;
use tally_model::{RunId, RunState};
use tally_nix::copy::CopyError;
use tally_nix::local::{Built, Links, Wanted, targets};
use tally_protocol::nix::BuildSpec;

use crate::commands::wait::{self, Watch};
use crate::commands::{RunFlags, name, status};
use crate::connection::Connection;
use crate::daemon::StopSignals;
use crate::nix::{Installables, StoreChoice};
use crate::output::{self, Format};

/// Someone who has pressed Ctrl-C will not wait longer, and the run lapses anyway.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);
/// How many runs it starts at most, while the farm turns out to have lost what they have built.
const MAX_RUNS: u32 = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    installables: Installables,
    #[command(flatten)]
    store: StoreChoice,
    /// Name the first link this instead of `result`
    #[arg(short, long, value_name = "PATH", default_value = "result", hide_default_value = true)]
    out_link: PathBuf,
    /// Make no links, so that nothing keeps the outputs from the garbage collector
    #[arg(long, conflicts_with = "out_link")]
    no_link: bool,
    /// Leave the outputs on the farm
    #[arg(long, conflicts_with = "out_link")]
    no_download: bool,
    /// Print the run's id and leave it going
    #[arg(long, conflicts_with_all = ["out_link", "print_build_logs"])]
    detach: bool,
    /// After a failure, go on with what does not depend on it
    #[arg(short, long)]
    keep_going: bool,
    /// Print the logs of the builds as they grow
    #[arg(short = 'L', long)]
    print_build_logs: bool,
    /// Submit to this project
    #[arg(long, value_name = "NAME", value_parser = name)]
    project: Option<String>,
    #[command(flatten)]
    run_flags: RunFlags,
    /// Stop a build that lasts longer than this, such as 90 or 2h
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
    /// Stop a build that prints nothing for this long
    #[arg(long, value_name = "DURATION")]
    max_silent_time: Option<Span>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

pub(crate) async fn run(args: Args) -> Result {
    let client = args.connection.client()?;
    let mut signals = StopSignals::catch()?;
    let mut attached = None;
    tokio::select! {
        // Ctrl-C reaches Nix too, whose failure is then not the news.
        biased;
        () = signals.next() => {}
        result = build(&args, &client, &mut attached) => return result,
    }
    Err(Failure::failed(match attached {
        None => "interrupted".into(),
        Some(run) if cancel(&client, run).await => format!("interrupted; run {run} is cancelled"),
        Some(run) => format!("interrupted; run {run} will lapse, since nobody attends it"),
    }))
}

/// `attached` names the run for as long as an interruption should cancel it.
async fn build(args: &Args, client: &Client, attached: &mut Option<RunId>) -> Result {
    let mut store = args.store.open(client).await?;
    let wanted = args.installables.evaluation().run(&store).await?;
    if wanted.is_empty() {
        return Err(Failure::bad_input("the evaluation found no derivation to build"));
    }
    let mut built = Vec::new();
    for wanted in &wanted {
        built.push(store.choose_outputs(wanted).await?);
    }
    let links = match args.no_link || args.no_download || args.detach {
        true => Links::default(),
        false => Links::plan(&args.out_link, &built)?,
    };

    let roots: Vec<_> = wanted.iter().map(|wanted| wanted.derivation.clone()).collect();
    for runs in 1.. {
        let uploaded = store.upload(&roots).await?;
        store.report("Uploaded", uploaded);
        let spec = args.spec(&wanted, &built);
        // If the first try did arrive, the second shares its jobs.
        let submitted = client.submit_build(&spec).idempotent().retrying().await?;
        let targets = output::count(spec.targets.len() as u64, "target");
        if args.detach {
            return output::submitted(&submitted, &targets, args.format);
        }
        *attached = Some(submitted.run);
        output::note(format!("Submitted run {}: {targets}.", submitted.run));
        submitted.warnings.iter().for_each(output::warn);

        let watch = Watch { attend: true, logs: args.print_build_logs };
        let run = wait::until_ended(client, submitted.run, watch).await?;
        *attached = None;
        if run.state != RunState::Succeeded {
            return wait::conclude(client, &run, args.format).await;
        }
        output::note(format!("Run {}.", status::outcome(&run)));
        let lost = match store.first_missing(&built).await? {
            None if !args.no_download => store.download(&built).await?,
            missing => missing,
        };
        match lost {
            None => break,
            Some(path) if runs < MAX_RUNS => {
                output::warn(format!("the farm has lost {path}, and is asked for it again"));
            }
            Some(path) => return Err(CopyError::NotInCache(path).into()),
        }
    }
    store.link(&links).await?;
    args.format.print(&built, |built| Built::paths(built))
}

impl Args {
    fn spec(&self, wanted: &[Wanted], built: &[Built]) -> BuildSpec {
        let options = RunOptions {
            build_request: true,
            attached: !self.detach,
            fail_fast: !self.keep_going,
            timeout: self.timeout,
            max_silence: self.max_silent_time,
        };
        let (project, targets) = (self.project.clone(), targets(wanted, built));
        let RunFlags { priority, cohort } = self.run_flags;
        BuildSpec { project, task: None, priority, cohort, targets, more: false, options }
    }
}

async fn cancel(client: &Client, run: RunId) -> bool {
    let cancelled = tokio::time::timeout(CANCEL_TIMEOUT, client.cancel_run(run)).await;
    matches!(cancelled, Ok(Ok(_)))
}
