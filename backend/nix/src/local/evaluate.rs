//! Finds the derivations that installables stand for, with the user's own Nix.
//!
//! `nix build --dry-run --json` does the work: it alone searches attributes and chooses outputs
//! exactly as `nix build` does, and its answer has kept its shape across versions.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::process::Stdio;
use std::str::FromStr;

use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_model::failure::{Failure, Result};
use tally_model::nix::{STORE_DIR, StorePath};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use super::{LinePrinter, LocalStore};
use crate::tools::ToolError;

/// What to evaluate, as `nix build` takes it.
pub struct Evaluation<'a> {
    /// With none, the flake in the current directory or all of `file` is meant.
    pub installables: &'a [Installable],
    /// A Nix file whose attributes the installables name, in place of a flake's.
    pub file: Option<&'a OsStr>,
    /// Flags for Nix that go before the installables.
    pub flags: Vec<&'a OsStr>,
    /// Flags for Nix that go last, where a wrong one cannot swallow an installable.
    pub last_flags: &'a [OsString],
}

/// Some outputs of a derivation.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Outputs {
    All,
    Named(BTreeSet<String>),
}

/// A derivation that the user asked for.
pub struct Wanted {
    /// The attribute, where it stands for this derivation alone.
    pub(super) attribute: Option<String>,
    pub derivation: StorePath,
    pub(super) outputs: Outputs,
}

/// One argument of `nix build`. The choice of outputs is kept from Nix, whose older versions cannot
/// read it.
#[derive(Clone, Debug, PartialEq)]
pub struct Installable {
    text: String,
    outputs: Option<Outputs>,
}

impl FromStr for Installable {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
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
        Ok(Self { text: text.into(), outputs })
    }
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

impl Evaluation<'_> {
    /// The derivations in the order in which `nix build` numbers its links.
    pub async fn run(&self, store: &LocalStore) -> Result<Vec<Wanted>> {
        let text = if self.file.is_some() { "" } else { "." };
        let default = [Installable { text: text.into(), outputs: None }];
        let installables =
            if self.installables.is_empty() { &default[..] } else { self.installables };
        // Neighbours share one evaluation, since Nix does not say which answer belongs to which.
        let groups = installables.chunk_by(|left, right| {
            left.outputs == right.outputs && left.derivation().or(right.derivation()).is_none()
        });
        let mut wanted = Vec::new();
        for group in groups {
            let found = match group[0].derivation() {
                Some(derivation) => vec![Found::Path(derivation)],
                None => self.ask_nix(store, group).await?,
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

    async fn ask_nix(&self, store: &LocalStore, group: &[Installable]) -> Result<Vec<Found>> {
        let mut command = store.tools.command("nix");
        command.args(["build", "--dry-run", "--json", "--no-link"]);
        if let Some(file) = self.file {
            command.arg("--file").arg(file);
        }
        command.args(&self.flags);
        command.args(group.iter().map(|installable| &installable.text)).args(self.last_flags);
        command.stdin(Stdio::inherit()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let broken = |cause| Failure::failed(ToolError::Start { program: "nix".into(), cause });
        let mut nix = command.spawn().map_err(broken)?;
        let messages = nix.stderr.take().expect("it is piped");
        let relaying = relay(messages, store.console.evaluating());
        let (ended, ()) = tokio::join!(nix.wait_with_output(), relaying);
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
async fn relay(messages: impl AsyncRead + Unpin, mut print: LinePrinter) {
    let mut lines = BufReader::new(messages).split(b'\n');
    let mut is_plan = false;
    while let Ok(Some(mut line)) = lines.next_segment().await {
        let text = String::from_utf8_lossy(&line);
        is_plan = starts_plan(&text) || (is_plan && text.trim_start().starts_with(STORE_DIR));
        if !is_plan {
            line.push(b'\n');
            print(&line);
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
            assert_eq!(given.parse(), Ok(Installable { text: text.into(), outputs }));
        }
        assert!(".#a^".parse::<Installable>().is_err());
    }
}
