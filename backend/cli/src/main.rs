//! `tally`, the one binary: the service, the worker, the client commands and the offline tools.

mod commands;
mod connection;
mod daemon;
mod input;
mod job_file;
mod nix;
mod output;
mod password;
#[cfg(test)]
mod reference;
mod table;

use std::pin::{Pin, pin};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tally_model::failure::{Failure, Result};
use tokio::runtime::Builder;

use crate::commands::control::Action;
use crate::commands::*;

/// A long queue is millions of small allocations, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A job-scoring scheduler for build farms.
#[derive(Parser)]
#[command(name = "tally", version, max_term_width = 100)]
#[command(after_help = "New here? `tally demo` runs a small farm on this machine.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a small farm on this machine, and show its decisions
    Demo(demo::Args),
    /// Run the service: the scheduler, its API and the board
    Serve(serve::Args),
    /// Run a worker, which takes jobs from the service
    Worker(worker::Args),
    /// Check this host for a service and a worker, and say what to change
    Doctor(doctor::Args),
    /// Build with Nix on the farm, as `nix build` does on this machine
    Build(build::Args),
    /// Be the program at the far end of an ssh-ng:// address, so that Nix itself uses the farm
    #[command(long_flag = "stdio")]
    NixStdio(nix_stdio::Args),
    /// Give each user of a list a token, and write the authorized_keys that lead to `nix-stdio`
    SshKeys(ssh_keys::Args),
    /// Submit a job file, or the lines of nix-eval-jobs, as a new run
    Submit(submit::Args),
    /// Start a task: the farm fetches, evaluates and builds its flake
    Run(tasks::RunArgs),
    /// Show a run and its jobs, or list recent runs
    Status(status::Args),
    /// Wait for a run to end; exit with 0 only if it succeeded
    Wait(wait::Args),
    /// Say why a job waits, or why it went where it went
    Explain(explain::Args),
    /// Print a job's log
    Logs(logs::Args),
    /// Save a job's outputs
    Download(download::Args),
    /// Cancel a job or a run
    Cancel(control::Args),
    /// Run a job again that did not succeed, or all such jobs of a run
    Retry(control::Args),
    /// Put a job and what it needs, or a whole run, ahead of other work
    Prioritize(control::PrioritizeArgs),
    /// Change a run's priority, or what its waiting jobs ask for
    Modify(modify::Args),
    /// Start a queued job on a worker now, whatever its score
    Dispatch(dispatch::Args),
    /// List the queued jobs, and why each one waits
    Queue(queue::Args),
    /// List the workers, or approve, pause, resume, drain, remove, limit or label some
    Workers(workers::Args),
    /// List the counted resources, or change a count
    Resources(resources::Args),
    /// Set a worker or resource aside for a project; list and release reservations
    Reserve(reserve::Args),
    /// Report the time and memory that projects have used, and on which workers
    Usage(usage::Args),
    /// List the tasks, or the branches, tags and pull requests of one
    Tasks(tasks::Args),
    /// Print the store path of an attribute in a task's last run that succeeded
    Latest(tasks::LatestArgs),
    /// Keep a run and its targets from ever expiring
    Pin(tasks::PinArgs),
    /// Show how to use the farm as a Nix binary cache, or verify that
    Cache(cache::Args),
    /// Show the rules of the service's policy, or of a built-in one
    Rules(rules::Args),
    /// Say which policy, and how many workers, would have ended recent runs soonest
    Advise(advise::Args),
    /// Create, list and revoke tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Add, list, change and remove the board's users
    #[command(subcommand)]
    User(user::Command),
    /// List, create and delete projects
    #[command(subcommand)]
    Project(project::Command),
    /// List who did what, newest first
    Audit(audit::Args),
    /// Check, show or change the service's settings
    #[command(subcommand)]
    Config(config::Command),
    /// Show the ordering provider and the filters, or be a provider
    #[command(subcommand)]
    Provider(provider::Command),
    /// Print a link that logs a browser in to the board
    Board(board::Args),
    /// Write the farm's recent runs and its workers as a workload for `tally simulate`
    Export(export::Args),
    /// Score snapshots of a queue, without a service
    Score(score::Args),
    /// Replay a workload on a virtual clock, and compare policies
    Simulate(simulate::Args),
    /// Measure how well a history of builds would have been predicted
    Backtest(backtest::Args),
    /// Measure the scheduler on this machine, against services of its own
    Bench(bench::Args),
    /// Print a script that makes a shell complete Tally's commands
    Completions(manuals::CompletionsArgs),
    /// Print the manual page, or write all of them
    Man(manuals::ManArgs),
    /// Watch over the processes of one attempt; only a worker runs this
    #[command(hide = true)]
    Supervise,
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Supervise => return tally_worker::supervise(),
        Command::Completions(args) => manuals::completions(&args),
        Command::Man(args) => manuals::man(&args),
        Command::Score(args) => score::run(&args),
        Command::Backtest(args) => backtest::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Config(command) => on_this_thread(config::run(command)),
        Command::Provider(command) => on_this_thread(provider::run(command)),
        Command::Advise(args) => on_this_thread(advise::run(args)),
        Command::Export(args) => on_this_thread(export::run(args)),
        Command::Bench(args) => on_this_thread(bench::run(args)),
        Command::Demo(args) => on_all_cores(demo::run(args)),
        Command::Serve(args) => on_all_cores(serve::run(args)),
        Command::Worker(args) => on_all_cores(worker::run(args)),
        Command::Doctor(args) => on_this_thread(doctor::run(args)),
        Command::Submit(args) => on_this_thread(submit::run(args)),
        Command::Build(args) => on_all_cores(build::run(args)),
        Command::NixStdio(args) => nix_stdio::run(&args),
        Command::SshKeys(args) => on_this_thread(ssh_keys::run(args)),
        Command::Run(args) => on_this_thread(tasks::start(args)),
        Command::Latest(args) => on_this_thread(tasks::latest(args)),
        Command::Pin(args) => on_this_thread(tasks::pin(args)),
        Command::Tasks(args) => on_this_thread(tasks::list(args)),
        Command::Cache(args) => on_this_thread(cache::run(args)),
        Command::Status(args) => on_this_thread(status::run(args)),
        Command::Wait(args) => on_this_thread(wait::run(args)),
        Command::Explain(args) => on_this_thread(explain::run(args)),
        Command::Logs(args) => on_this_thread(logs::run(args)),
        Command::Download(args) => on_this_thread(download::run(args)),
        Command::Cancel(args) => on_this_thread(control::run(args, Action::Cancel)),
        Command::Retry(args) => on_this_thread(control::run(args, Action::Retry)),
        Command::Prioritize(args) => on_this_thread(control::prioritize(args)),
        Command::Modify(args) => on_this_thread(modify::run(args)),
        Command::Dispatch(args) => on_this_thread(dispatch::run(args)),
        Command::Resources(args) => on_this_thread(resources::run(args)),
        Command::Reserve(args) => on_this_thread(reserve::run(args)),
        Command::Usage(args) => on_this_thread(usage::run(args)),
        Command::Queue(args) => on_this_thread(queue::run(args)),
        Command::Workers(args) => on_this_thread(workers::run(args)),
        Command::Rules(args) => on_this_thread(rules::run(args)),
        Command::Token(command) => on_this_thread(token::run(command)),
        Command::Project(command) => on_this_thread(project::run(command)),
        Command::User(command) => on_this_thread(user::run(command)),
        Command::Audit(args) => on_this_thread(audit::run(args)),
        Command::Board(args) => on_this_thread(board::run(args)),
    };
    let Err(failure) = result else { return ExitCode::SUCCESS };
    output::note(format!("error: {failure}"));
    ExitCode::from(failure.exit_status())
}

fn on_all_cores(command: impl Future<Output = Result>) -> Result {
    block_on(Builder::new_multi_thread(), pin!(command))
}

fn on_this_thread(command: impl Future<Output = Result>) -> Result {
    block_on(Builder::new_current_thread(), pin!(command))
}

/// Not generic, or Tokio's scheduler would be compiled again for each command.
fn block_on(mut builder: Builder, command: Pin<&mut dyn Future<Output = Result>>) -> Result {
    let runtime = builder.enable_all().build();
    runtime.map_err(|error| Failure::failed(format!("cannot start: {error}")))?.block_on(command)
}
