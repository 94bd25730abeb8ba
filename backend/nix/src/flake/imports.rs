//! Finding the derivations that an evaluation could not go on without.
//!
//! Nix's error does not name them, and with imports switched off it would refuse those that are
//! built too. But every version logs a goal for each before it starts to work on them.

use std::collections::{BTreeMap, BTreeSet};

use tally_protocol::nix::StorePath;

use super::messages::Remark;
use super::session::{Error, Runner, Session};

/// Follows the log for the derivations that Nix last set out to realise.
#[derive(Default)]
pub(super) struct Goals {
    latest: BTreeSet<StorePath>,
    /// Later goals are for dependencies, which the farm works out for itself.
    gathering: bool,
}

impl Goals {
    pub(super) fn hear(&mut self, remark: &Remark<'_>) {
        match remark {
            Remark::Realising => *self = Self { latest: BTreeSet::new(), gathering: true },
            Remark::Text(text) if text.contains("entered goal loop") => self.gathering = false,
            Remark::Text(text) if self.gathering => {
                let paths = text.split(['\'', '!', '^']).filter_map(|piece| piece.parse().ok());
                self.latest.extend(paths.filter(StorePath::is_derivation));
            }
            Remark::Text(_) | Remark::Stray(_) => {}
        }
    }

    pub(super) fn into_latest(self) -> BTreeSet<StorePath> {
        self.latest
    }
}

/// A derivation of which the store lacks an output.
#[derive(Clone)]
pub(super) struct Import {
    pub(super) derivation: StorePath,
    pub(super) system: String,
}

/// What one pass has learnt about the derivations that its flake imports from.
#[derive(Default)]
pub(super) struct Imports {
    /// Absent for those that are built.
    known: BTreeMap<StorePath, Option<Import>>,
    awaited: BTreeSet<StorePath>,
}

impl Imports {
    /// Those of the goals that are not built. The store is asked once about each.
    pub(super) async fn unbuilt<R: Runner>(
        &mut self,
        session: &Session<'_, R>,
        goals: &BTreeSet<StorePath>,
    ) -> Result<Vec<Import>, Error<R::Stop>> {
        for goal in goals {
            if !self.known.contains_key(goal) {
                self.known.insert(goal.clone(), session.unbuilt(goal).await?);
            }
        }
        Ok(goals.iter().filter_map(|goal| self.known[goal].clone()).collect())
    }

    /// Returns whether nothing was waiting for it yet.
    pub(super) fn wait_for(&mut self, import: &Import) -> bool {
        self.awaited.insert(import.derivation.clone())
    }

    pub(super) fn into_awaited(self) -> Vec<StorePath> {
        self.awaited.into_iter().collect()
    }
}

impl<R: Runner> Session<'_, R> {
    async fn unbuilt(&self, derivation: &StorePath) -> Result<Option<Import>, Error<R::Stop>> {
        self.keep(std::slice::from_ref(derivation)).await?;
        let outputs = self.query(&["--query", "--outputs"], derivation.as_str()).await?;
        if self.query(&["--check-validity", "--print-invalid"], &outputs).await?.is_empty() {
            return Ok(None);
        }
        // A derivation with structured attributes has no such variable.
        let system =
            match self.query(&["--query", "--binding", "system"], derivation.as_str()).await {
                Err(Error::Flake(_)) => "builtin".into(),
                system => system?,
            };
        Ok(Some(Import { derivation: derivation.clone(), system }))
    }

    /// Runs `nix-store` on some paths, one on each line.
    async fn query(&self, flags: &[&str], paths: &str) -> Result<String, Error<R::Stop>> {
        let mut argv = self.tools.argv("nix-store");
        argv.extend(flags.iter().copied().chain(paths.lines()).map(Into::into));
        let output = self.run(argv, &[], None, |_| {}).await??;
        Ok(String::from_utf8_lossy(&output).trim().into())
    }
}
