//! Finding the derivations that an evaluation could not go on without.
//!
//! Nix's error does not name them, and with imports switched off it would refuse those that are
//! built too. But every version logs a goal for each before it starts to work on them.

use std::collections::{BTreeMap, BTreeSet};

use tally_model::nix::StorePath;

use super::messages::LogEvent;
use super::session::{Error, Runner, Session};

/// An output that an evaluation reads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Goal {
    pub(super) derivation: StorePath,
    output: String,
}

/// Follows the log for the derivations that Nix has set out to realise.
#[derive(Default)]
pub(super) struct Goals {
    latest: BTreeSet<Goal>,
    earlier: BTreeSet<Goal>,
    /// Later goals are for dependencies, which the farm works out for itself.
    gathering: bool,
}

impl Goals {
    pub(super) fn receive(&mut self, event: &LogEvent<'_>) {
        match event {
            LogEvent::Realising => {
                self.earlier.append(&mut self.latest);
                self.gathering = true;
            }
            LogEvent::Text(text) if text.contains("entered goal loop") => self.gathering = false,
            LogEvent::Text(text) if self.gathering => {
                // Nix 2.8 says `'x.drv!dev,out'` and 2.26 has `^` there. Later versions quote the
                // derivation, and then each output or all of them together.
                let mut quoted =
                    text.split('\'').skip(1).step_by(2).flat_map(|it| it.split(['!', '^', ',']));
                let path = quoted.next().and_then(|path| path.parse().ok());
                if let Some(derivation) = path.filter(StorePath::is_derivation) {
                    let goal =
                        |name: &str| Goal { derivation: derivation.clone(), output: name.into() };
                    self.latest.extend(quoted.map(goal));
                }
            }
            LogEvent::Text(_) | LogEvent::Stray(_) => {}
        }
    }

    pub(super) fn all(&self) -> BTreeSet<Goal> {
        &self.earlier | &self.latest
    }

    pub(super) fn into_latest(self) -> BTreeSet<Goal> {
        self.latest
    }
}

/// An output of which the store lacks the farm's copy.
#[derive(Clone)]
pub(super) struct Import {
    pub(super) derivation: StorePath,
    output: String,
    pub(super) system: String,
    /// Whether the store has another copy, which Nix reads without complaint.
    pub(super) is_present: bool,
}

/// What one pass has learnt about the derivations that its flake imports from.
#[derive(Default)]
pub(super) struct Imports {
    /// Each derivation that was looked up, with nothing for one that is built.
    known: BTreeMap<Goal, Option<Import>>,
    awaited: BTreeMap<StorePath, BTreeSet<String>>,
}

impl Imports {
    /// The goals of which the store lacks the farm's copy. It is asked once about each.
    pub(super) async fn unbuilt<R: Runner>(
        &mut self,
        session: &Session<'_, R>,
        goals: &BTreeSet<Goal>,
    ) -> Result<Vec<Import>, Error<R::Stop>> {
        for goal in goals {
            if !self.known.contains_key(goal) {
                self.known.insert(goal.clone(), session.unbuilt(goal).await?);
            }
        }
        Ok(goals.iter().filter_map(|goal| self.known[goal].clone()).collect())
    }

    /// Notes that an attribute waits for an import. Returns whether it is the first that does.
    pub(super) fn wait_for(&mut self, import: &Import) -> bool {
        self.awaited.entry(import.derivation.clone()).or_default().insert(import.output.clone())
    }

    pub(super) fn into_awaited(self) -> BTreeMap<StorePath, BTreeSet<String>> {
        self.awaited
    }
}

impl<R: Runner> Session<'_, R> {
    async fn unbuilt(&self, goal: &Goal) -> Result<Option<Import>, Error<R::Stop>> {
        let Goal { derivation, output } = goal;
        self.keep(std::slice::from_ref(derivation)).await?;
        let outputs = self.query(&["--query", "--outputs"], derivation.as_str()).await?;
        let stem = derivation.name().trim_end_matches(".drv");
        let name = if output == "out" { stem.into() } else { format!("{stem}-{output}") };
        let path =
            outputs.lines().find(|it| it.parse().is_ok_and(|it: StorePath| it.name() == name));
        let paths = path.unwrap_or(&outputs);
        let is_present =
            self.query(&["--check-validity", "--print-invalid"], paths).await?.is_empty();
        let paths = Vec::from_iter(paths.lines().filter_map(|path| path.parse().ok()));
        if is_present && self.runner.is_served(&paths).await.map_err(Error::Stopped)? {
            return Ok(None);
        }
        // A derivation with structured attributes has no such variable.
        let system =
            match self.query(&["--query", "--binding", "system"], derivation.as_str()).await {
                Err(Error::Flake(_)) => "builtin".into(),
                system => system?,
            };
        Ok(Some(Import {
            derivation: derivation.clone(),
            output: output.clone(),
            system,
            is_present,
        }))
    }

    /// Runs `nix-store` on some paths, one on each line.
    async fn query(&self, flags: &[&str], paths: &str) -> Result<String, Error<R::Stop>> {
        let mut argv = self.tools.argv("nix-store");
        argv.extend(flags.iter().copied().chain(paths.lines()).map(Into::into));
        let output = self.run(argv, &[], None, |_| {}).await??;
        Ok(String::from_utf8_lossy(&output).trim().into())
    }
}
