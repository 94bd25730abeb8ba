//! The user's side of a build: evaluating with their own Nix, copying between their store and the
//! farm, and the `result` links.

mod evaluate;
mod feed;
mod links;
mod store;
mod targets;

use std::collections::BTreeMap;

use serde::Serialize;
use tally_model::failure::Failure;
use tally_model::nix::StorePath;

pub use self::evaluate::{Evaluation, Installable, Wanted};
pub use self::feed::feed_run;
pub use self::links::Links;
pub use self::store::LocalStore;
pub use self::targets::targets;
use crate::copy::{CopyError, Progress};

/// Shows the user what is going on.
pub trait Console: Sync {
    fn note(&self, line: &str);

    fn warn(&self, warning: &str);

    /// Shows a copy's progress, under a verb such as "Uploading", until the result is dropped.
    fn copying(&self, verb: &'static str) -> Box<dyn FnMut(Progress)>;

    /// Shows that Nix is evaluating until the result is dropped, and the lines that are passed to it.
    fn evaluating(&self) -> LinePrinter;
}

/// Takes one line that Nix has printed, with its end.
pub type LinePrinter = Box<dyn FnMut(&[u8])>;

/// The outputs that are wanted of a derivation, as `nix build --json` shows them.
#[derive(Serialize)]
pub struct Built {
    #[serde(rename = "drvPath")]
    pub derivation: StorePath,
    pub outputs: BTreeMap<String, StorePath>,
}

impl Built {
    pub fn paths(built: &[Self]) -> Vec<String> {
        built.iter().flat_map(|built| built.outputs.values()).map(ToString::to_string).collect()
    }
}

impl From<CopyError> for Failure {
    fn from(error: CopyError) -> Self {
        match error {
            CopyError::Farm(error) => error.into(),
            CopyError::NotInStore(_) => Self::bad_input(error),
            _ => Self::failed(error),
        }
    }
}
