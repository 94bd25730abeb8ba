//! Building and substituting derivations, and what Nix work leaves behind.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::flake::{Remainder, Source};
use super::limits::Limits;
use super::store_path::StorePath;
use super::upstream::Outage;
use crate::JobId;
use crate::units::Span;

/// Building one derivation. The cache knows its inputs by the time that it is ready.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DerivationWork {
    /// The `.drv` file, which is in the cache unless it is `resolved`.
    pub derivation: StorePath,
    /// The file in the cache that stands in for it, as [`TargetSpec::resolved`] describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved: Option<StorePath>,
    /// All its outputs, by name.
    pub outputs: BTreeMap<String, StorePath>,
    /// Its sources, and the outputs that it uses of other derivations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<StorePath>,
    /// Whether Nix builds it itself, as with a download.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub builtin: bool,
    /// How long it may go without writing to its log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_silence: Option<Span>,
    /// The limits that the derivation's own attributes give.
    #[serde(default, skip_serializing_if = "Limits::is_empty")]
    pub own_limits: Limits,
    /// The outage, if it is built only because the farm has given up on an upstream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<Arc<Outage>>,
    /// The names of the outputs that that upstream would have to supply. With none, all.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub wanted: BTreeSet<String>,
    /// The job in which it has failed before. Then it fails at once, until it is retried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_in: Option<JobId>,
}

/// Copying a derivation's outputs, and all that they refer to, from upstreams to the farm's cache.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SubstitutionWork {
    /// The `.drv` file, which is built if this fails.
    pub derivation: StorePath,
    /// The outputs that are wanted, by name.
    pub outputs: BTreeMap<String, StorePath>,
    /// The size of their NARs, as the upstream gives it.
    pub output_bytes: u64,
    /// The URL of the upstream that has the first of them.
    pub upstream: String,
    pub public_keys: Vec<String>,
    /// What keeps the farm from knowing whether they can be had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<Arc<Outage>>,
    /// Whether it is planned again once its needs have succeeded, since they supply paths that
    /// the outputs refer to and that no upstream has.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub after_needs: bool,
}

/// What a successful or deferred attempt at Nix work leaves behind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Produced {
    /// The outputs of a build or substitution, all in the cache, with the lengths of their NARs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<StorePath, u64>,
    /// The flake, if it fetched one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The `.drv` files, all in the cache, that an evaluation cannot go on without having built.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<StorePath>,
    /// The names of the outputs that it reads. Of an import that is not here, it reads all.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub imported_outputs: BTreeMap<StorePath, BTreeSet<String>>,
    /// What that evaluation has left to do.
    #[serde(skip_serializing_if = "Remainder::is_everything")]
    pub remainder: Remainder,
}

impl Produced {
    /// Each import with the names of the outputs that are read, or with none for all.
    pub fn wanted_imports(&self) -> impl Iterator<Item = (StorePath, BTreeSet<String>)> {
        let outputs = |import| self.imported_outputs.get(import).cloned().unwrap_or_default();
        self.imports.iter().map(move |import| (import.clone(), outputs(import)))
    }
}
