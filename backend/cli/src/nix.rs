//! The flags that several commands have for the user's own Nix, and how its work is shown.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use tally_client::Client;
use tally_model::failure;
use tally_nix::copy::Progress;
use tally_nix::local::{Console, Evaluation, Installable, LinePrinter, LocalStore};

use crate::output;

#[derive(clap::Args)]
pub(crate) struct Installables {
    /// Flake outputs, attributes of --file, or .drv paths; `^out,dev` or `^*` chooses outputs
    /// [default: the flake here, or all of --file]
    #[arg(value_name = "INSTALLABLE")]
    installables: Vec<Installable>,
    /// Take attributes from this Nix file instead of a flake
    #[arg(short, long)]
    file: Option<OsString>,
    /// Let a flake read mutable paths and the environment
    #[arg(long)]
    impure: bool,
    /// Pass an expression to the function in --file
    #[arg(long, num_args = 2, value_names = ["NAME", "EXPRESSION"], requires = "file")]
    #[arg(allow_hyphen_values = true)]
    arg: Vec<OsString>,
    /// Pass a string to the function in --file
    #[arg(long, num_args = 2, value_names = ["NAME", "STRING"], requires = "file")]
    #[arg(allow_hyphen_values = true)]
    argstr: Vec<OsString>,
    /// More flags for Nix's evaluation, such as --show-trace or --override-input
    #[arg(last = true, value_name = "NIX-FLAG")]
    nix_flags: Vec<OsString>,
}

impl Installables {
    pub(crate) fn evaluation(&self) -> Evaluation<'_> {
        let mut flags = Vec::from_iter(self.impure.then_some(OsStr::new("--impure")));
        for (flag, pairs) in [("--arg", &self.arg), ("--argstr", &self.argstr)] {
            for [name, value] in pairs.as_chunks().0 {
                flags.extend([OsStr::new(flag), name, value]);
            }
        }
        let (installables, file) = (&self.installables, self.file.as_deref());
        Evaluation { installables, file, flags, last_flags: &self.nix_flags }
    }
}

#[derive(clap::Args)]
pub(crate) struct StoreChoice {
    /// The Nix store on this side [default: the one that Nix is configured for]
    #[arg(long, value_name = "URI", value_parser = store_uri)]
    store: Option<String>,
}

impl StoreChoice {
    pub(crate) async fn open(&self, client: &Client) -> failure::Result<LocalStore> {
        LocalStore::open(self.store.as_deref(), client, &Terminal).await
    }
}

struct Terminal;

impl Console for Terminal {
    fn note(&self, line: &str) {
        output::note(line);
    }

    fn warn(&self, warning: &str) {
        output::warn(warning);
    }

    fn copying(&self, verb: &'static str) -> Box<dyn FnMut(Progress)> {
        let bar = output::transfer_bar(verb);
        Box::new(move |Progress { done, total }| {
            bar.set_length(total.bytes);
            bar.set_position(done.bytes);
        })
    }

    fn evaluating(&self) -> LinePrinter {
        let spinner = ProgressBar::new_spinner().with_message("Evaluating");
        let spinner = spinner.with_finish(ProgressFinish::AndClear);
        spinner.enable_steady_tick(Duration::from_millis(100));
        Box::new(move |line| spinner.suspend(|| output::prefixed("", line)))
    }
}

/// Reads the value of a flag that names a store.
pub(crate) fn store_uri(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        return Err("expected `auto`, `daemon`, a directory or another of Nix's stores".into());
    }
    // Older versions of Nix take a directory only by its absolute path.
    if text.starts_with('.') || (text.contains('/') && !text.contains([':', '?'])) {
        let directory = std::path::absolute(text).map_err(|error| error.to_string())?;
        return Ok(directory.display().to_string());
    }
    Ok(text.into())
}
