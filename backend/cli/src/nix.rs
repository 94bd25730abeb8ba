//! The client's side of Nix work: its evaluation, its store and its links.

pub(crate) mod eval_jobs;
mod evaluate;
mod links;
mod store;

use std::collections::BTreeMap;

use serde::Serialize;
use tally_model::nix::StorePath;

pub(crate) use self::evaluate::{Installables, Wanted};
pub(crate) use self::links::Links;
pub(crate) use self::store::{LocalStore, StoreChoice};

/// The outputs that are wanted of a derivation, as `nix build --json` shows them.
#[derive(Serialize)]
pub(crate) struct Built {
    #[serde(rename = "drvPath")]
    pub(crate) derivation: StorePath,
    pub(crate) outputs: BTreeMap<String, StorePath>,
}

impl Built {
    pub(crate) fn paths(built: &[Self]) -> Vec<String> {
        built.iter().flat_map(|built| built.outputs.values()).map(ToString::to_string).collect()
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
