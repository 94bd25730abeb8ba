//! Finds the derivations that installables stand for, with the user's own Nix.
//!
//! `nix build --dry-run --json` does the work: it alone searches attributes and chooses outputs
//! exactly as `nix build` does, and its answer has kept its shape across versions.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_model::nix::{STORE_DIR, StorePath};
use tally_nix::tools::{ToolError, Tools};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Installables {
    /// Flake outputs, attributes of --file, or .drv paths; `^out,dev` or `^*` chooses outputs
    /// [default: the flake here, or all of --file]
    #[arg(value_name = "INSTALLABLE", value_parser = installable)]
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

/// Some outputs of a derivation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outputs {
    All,
    Named(BTreeSet<String>),
}

/// A derivation that the user asked for.
pub(crate) struct Wanted {
    /// The attribute, where it stands for this derivation alone.
    pub(crate) attribute: Option<String>,
    pub(crate) derivation: StorePath,
    pub(crate) outputs: Outputs,
}

/// The choice of outputs is kept from Nix, whose older versions cannot read it.
#[derive(Clone, Debug, PartialEq)]
struct Installable {
    text: String,
    outputs: Option<Outputs>,
}

fn installable(text: &str) -> std::result::Result<Installable, String> {
    // `nix-instantiate` prints `!`, where everything newer has `^`.
    let marks: &[char] = if text.starts_with(STORE_DIR) { &['^', '!'] } else { &['^'] };
    let (text, outputs) = match text.rsplit_once(marks) {
        None => (text, None),
        // The mark is within a quoted attribute.
        Some((_, names)) if names.contains('"') => (text, None),
        Some((text, "*")) => (text, Some(Outputs::All)),
        Some((_, names)) if names.split(',').any(str::is_empty) => {
            return Err("outputs are chosen like ^out,dev or ^*".into());
        }
        Some((text, names)) => {
            (text, Some(Outputs::Named(names.split(',').map(Into::into).collect())))
        }
    };
    Ok(Installable { text: text.into(), outputs })
}

impl Installable {
    fn derivation(&self) -> Option<StorePath> {
        self.text.parse().ok().filter(StorePath::is_derivation)
    }
}

/// One entry of `nix build --json`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Found {
    Derivation {
        #[serde(rename = "drvPath")]
        derivation: StorePath,
        outputs: BTreeMap<String, IgnoredAny>,
    },
    Path(StorePath),
    OlderPath {
        path: StorePath,
    },
}

impl Installables {
    /// The derivations in the order in which `nix build` numbers its links.
    pub(crate) async fn evaluate(&self, tools: &Tools) -> Result<Vec<Wanted>> {
        let text = if self.file.is_some() { "" } else { "." };
        let default = [Installable { text: text.into(), outputs: None }];
        let installables =
            if self.installables.is_empty() { &default[..] } else { &self.installables };
        // Neighbours share one evaluation, since Nix does not say which answer belongs to which.
        let groups = installables.chunk_by(|left, right| {
            left.outputs == right.outputs && left.derivation().or(right.derivation()).is_none()
        });
        let mut wanted = Vec::new();
        for group in groups {
            let found = match group[0].derivation() {
                Some(derivation) => vec![Found::Path(derivation)],
                None => self.ask_nix(tools, group).await?,
            };
            let is_one_each = found.len() == group.len();
            for (position, found) in found.into_iter().enumerate() {
                let (derivation, outputs) = found.into_derivation()?;
                wanted.push(Wanted {
                    attribute: is_one_each.then(|| self.attribute(&group[position])).flatten(),
                    derivation,
                    outputs: group[0].outputs.clone().unwrap_or(outputs),
                });
            }
        }
        Ok(wanted)
    }

    /// A flake's reference is left out: it may hold a password, and others will read this.
    fn attribute(&self, installable: &Installable) -> Option<String> {
        let text = &installable.text;
        let attribute = if self.file.is_some() { text } else { text.split_once('#')?.1 };
        Some(attribute.into())
    }

    async fn ask_nix(&self, tools: &Tools, group: &[Installable]) -> Result<Vec<Found>> {
        let mut command = tools.command("nix");
        command.args(["build", "--dry-run", "--json", "--no-link"]);
        if let Some(file) = &self.file {
            command.arg("--file").arg(file);
        }
        command.args(self.impure.then_some("--impure"));
        for (flag, pairs) in [("--arg", &self.arg), ("--argstr", &self.argstr)] {
            for pair in pairs.chunks(2) {
                command.arg(flag).args(pair);
            }
        }
        command.args(group.iter().map(|installable| &installable.text)).args(&self.nix_flags);
        command.stdin(Stdio::inherit()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let broken = |cause| Failure::failed(ToolError::Start { program: "nix".into(), cause });
        let mut nix = command.spawn().map_err(broken)?;
        let messages = nix.stderr.take().expect("it is piped");
        let (ended, ()) = tokio::join!(nix.wait_with_output(), relay(messages));
        let ended = ended.map_err(broken)?;
        if !ended.status.success() {
            return Err(Failure::failed("the evaluation failed, so nothing was submitted"));
        }
        serde_json::from_slice(&ended.stdout).map_err(|error| {
            Failure::failed(format!("Nix did not answer with derivations in {STORE_DIR}: {error}"))
        })
    }
}

impl Found {
    fn into_derivation(self) -> Result<(StorePath, Outputs)> {
        match self {
            Self::Derivation { derivation, outputs } => {
                Ok((derivation, Outputs::Named(outputs.into_keys().collect())))
            }
            Self::Path(path) | Self::OlderPath { path } => match path.is_derivation() {
                true => Ok((path, Outputs::All)),
                false => Err(Failure::bad_input(format!("{path} is not a derivation"))),
            },
        }
    }
}

/// Passes on Nix's warnings, traces and errors, but not what it would build on this machine.
async fn relay(messages: impl AsyncRead + Unpin) {
    let spinner =
        ProgressBar::new_spinner().with_message("Evaluating").with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    let mut lines = BufReader::new(messages).split(b'\n');
    let mut is_plan = false;
    while let Ok(Some(mut line)) = lines.next_segment().await {
        let text = String::from_utf8_lossy(&line);
        is_plan = starts_plan(&text) || (is_plan && text.trim_start().starts_with(STORE_DIR));
        if !is_plan {
            line.push(b'\n');
            spinner.suspend(|| output::prefixed("", &line));
        }
    }
}

fn starts_plan(line: &str) -> bool {
    let is_list = line.starts_with("this ") || line.starts_with("these ");
    line.ends_with(':') && is_list && line.contains(" will be ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_are_split_off() {
        let drv = "/nix/store/g1w7hy3qg1w7hy3qg1w7hy3qg1w7hy3q-a.drv";
        let named =
            |names: &[&str]| Outputs::Named(names.iter().map(|&name| name.into()).collect());
        let cases = [
            (".#a".into(), ".#a", None),
            (".#a^*".into(), ".#a", Some(Outputs::All)),
            (".#a^out,dev".into(), ".#a", Some(named(&["dev", "out"]))),
            (".#\"a^b\"".into(), ".#\"a^b\"", None),
            ("./wow!#a".into(), "./wow!#a", None),
            (format!("{drv}!dev"), drv, Some(named(&["dev"]))),
        ];
        for (given, text, outputs) in cases {
            assert_eq!(installable(&given), Ok(Installable { text: text.into(), outputs }));
        }
        assert!(installable(".#a^").is_err());
    }
}
