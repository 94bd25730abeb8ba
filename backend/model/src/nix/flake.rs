//! The fetches and evaluations of flakes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::store_path::StorePath;
use crate::Digest;
use crate::units::Span;

/// A flake to get, and where it and its inputs may come from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FetchWork {
    /// Its reference, such as `git+https://example.org/repo?ref=main`.
    pub flake: String,
    /// The revision to get, in place of the one that the reference leads to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The directories within which `path:` and `file:` sources may lie.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_paths: Vec<String>,
}

/// All the credentials that one fetch or evaluation has. They are asked for when it starts, and are
/// stored nowhere.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct SourceAccess {
    /// Names the directory in which Nix caches what it fetches, so that no work with other rights
    /// finds it there.
    #[schema(value_type = String)]
    pub cache: Option<Digest>,
    /// Whether the work is a fork's. Nix finds a tree by its hash, so that needs an empty store.
    pub from_fork: bool,
    /// A netrc file with which the task's own repository is fetched, and nothing that it names.
    pub repository_netrc: Option<String>,
    /// The project's netrc file.
    pub netrc: Option<String>,
    /// The project's private key for SSH.
    pub ssh_key: Option<String>,
    /// The project's value for Nix's setting `access-tokens`.
    pub access_tokens: Option<String>,
}

/// A flake that has been fetched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = FlakeSource)]
pub struct Source {
    /// A reference by which Nix evaluates it without the network, once `paths` are in its store.
    pub locked: String,
    /// Its revision, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Its source and those of all its inputs, which are in the cache.
    pub paths: Vec<StorePath>,
}

/// Finding the derivations of a flake.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EvaluationWork {
    /// The flake. The evaluation fetches it if there is no `source`.
    pub fetch: FetchWork,
    /// The flake as fetched, by a job that this one needs or by an earlier attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The attributes to find, such as `checks.*.*`.
    pub patterns: Vec<String>,
    /// The systems whose derivations a wildcard finds. If the task names none, an assignment has
    /// those of the farm's workers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub systems: Vec<String>,
    /// How long one attribute may take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attribute_timeout: Option<Span>,
    /// The size beyond which an evaluator is replaced before its next attribute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evaluator_bytes: Option<u64>,
    /// The outputs of the derivations that earlier attempts found it to import from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<StorePath>,
    /// Those derivations that could not be built, each with the reason.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub failed_imports: BTreeMap<StorePath, String>,
    /// What an attempt that stopped for imports has left to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remainder: Option<Remainder>,
}

/// The part of an evaluation that waits for imports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Remainder {
    /// The paths of the attributes at or below which it goes on. None stands for the whole flake.
    pub attributes: BTreeSet<Vec<String>>,
    /// The positions of the patterns that have been dealt with, or have matched something.
    pub matched: BTreeSet<usize>,
}

impl Remainder {
    /// Whether the evaluation has to start again from the beginning.
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }
}
