//! What becomes of an attribute: a target to build, one that has failed or is left out, more
//! attributes to look at, or a wait for imports.

use std::time::Duration;

use tally_model::nix::{EvaluationWork, StorePath};
use tally_model::units::Span;
use tally_protocol::nix::TargetSpec;

use super::evaluator::{Failure, Found};
use super::imports::{Import, Imports};
use super::messages::shortened;
use super::pattern::{MAX_DEPTH, attribute};
use super::session::Runner;
use super::systems::{system_in, why_other_system};
use super::walk::{Build, Place, Walk};

/// Ten years. A longer limit is none.
const MAX_LIMIT_SECS: u64 = 10 * 365 * 24 * 3600;

pub(super) struct Findings<'a, R> {
    pub(super) walk: &'a mut Walk,
    pub(super) work: &'a EvaluationWork,
    pub(super) runner: &'a R,
}

impl<R: Runner> Findings<'_, R> {
    pub(super) fn found(&mut self, place: &Place, found: Found) -> Option<TargetSpec> {
        match found {
            Found::Absent => None,
            Found::Set { names, .. } if place.path.len() >= MAX_DEPTH && !names.is_empty() => {
                self.walk.leave_cycle(place);
                Some(self.fail(place, "error: sets are nested too deeply here".into()))
            }
            Found::Set { names, recurse } => {
                let is_closed = self.walk.enter(place, &names, recurse);
                if let Some(build) = place.top_level_build().filter(|_| is_closed) {
                    let error = format!("error: this configuration has no {build}");
                    return Some(self.fail(place, error));
                }
                if names.is_empty() && self.walk.build(place) == Build::Native {
                    return Some(left_out(place, "it is an empty set".into()));
                }
                let why = "it is a set without recurseForDerivations; end the pattern in ** to look inside";
                is_closed.then(|| left_out(place, why.into()))
            }
            Found::Other(kind) => self
                .walk
                .is_worth_listing(place, false)
                .then(|| left_out(place, format!("it is of the type {kind}, and no derivation"))),
            Found::Unwanted => {
                self.walk.enter(place, &[], false);
                let why = "it is a derivation, and the pattern goes on below it";
                self.walk.is_worth_listing(place, true).then(|| left_out(place, why.into()))
            }
            Found::OtherSystem(system) => {
                self.pass_derivation(place);
                why_other_system(&system, &self.work.systems).map(|why| left_out(place, why))
            }
            Found::Derivation { path, timeout, max_silence } => {
                self.pass_derivation(place);
                let path = path.as_str().and_then(|path| path.parse().ok());
                let derivation @ Some(_) = path.filter(StorePath::is_derivation) else {
                    let error = "error: its drvPath is not a .drv file in the store";
                    return Some(self.fail(place, error.into()));
                };
                let [timeout, max_silence] = [timeout, max_silence].map(|secs| {
                    secs.filter(|secs| *secs <= MAX_LIMIT_SECS)
                        .map(|secs| Span(Duration::from_secs(secs)))
                });
                Some(TargetSpec { derivation, timeout, max_silence, ..target(place) })
            }
        }
    }

    /// Records that an attribute has failed. An error means that the whole flake has.
    pub(super) fn failed(
        &mut self,
        place: Place,
        Failure { mut error_text, is_wanted, .. }: Failure,
        unbuilt: &[Import],
        imports: &mut Imports,
    ) -> Result<Option<TargetSpec>, String> {
        if let Some(why) = self.why_other_system(&place, unbuilt).filter(|_| !is_wanted) {
            self.walk.note_failure(&place);
            return Ok(Some(left_out(&place, why)));
        }
        let failed_import =
            unbuilt.iter().find_map(|it| self.work.failed_imports.get_key_value(&it.derivation));
        if let Some((derivation, why)) = failed_import {
            error_text =
                format!("error: it imports from {derivation}, which could not be built: {why}");
        } else if !unbuilt.is_empty() {
            let who =
                if place.path.is_empty() { "the flake".into() } else { attribute(&place.path) };
            for Import { derivation, .. } in unbuilt.iter().filter(|it| imports.wait_for(it)) {
                self.runner
                    .log(&format!("{who} imports from {derivation}, which is yet to be built"));
            }
            self.walk.note_waiting(place);
            return Ok(None);
        }
        if place.path.is_empty() {
            Err(error_text)
        } else {
            Ok(Some(self.fail(&place, error_text)))
        }
    }

    /// Why an attribute is left out as another system's, when it failed before its `system` was
    /// known. Its path tells the system, or else what it imports from.
    fn why_other_system(&self, place: &Place, unbuilt: &[Import]) -> Option<String> {
        let systems = &self.work.systems;
        match system_in(&place.path) {
            _ if self.walk.is_spelt_out(place) => None,
            Some(system) => why_other_system(system, systems),
            None if self.walk.build(place) == Build::Native => {
                unbuilt.iter().find_map(|import| why_other_system(&import.system, systems))
            }
            None => None,
        }
    }

    fn pass_derivation(&mut self, place: &Place) {
        self.walk.note_derivation(place);
        self.walk.enter(place, &[], false);
    }

    fn fail(&mut self, place: &Place, error: String) -> TargetSpec {
        self.walk.note_failure(place);
        let (target, error) = (target(place), shortened(error));
        self.runner.log(&format!("{}: {error}", target.attribute));
        TargetSpec { error: Some(error), ..target }
    }
}

fn target(place: &Place) -> TargetSpec {
    TargetSpec { attribute: attribute(&place.path), ..TargetSpec::default() }
}

fn left_out(place: &Place, why: String) -> TargetSpec {
    TargetSpec { left_out: Some(why), ..target(place) }
}
