//! `.drv` files: [`Derivation`] is all of one, and [`Summary`] is what planning needs of it.

mod attributes;
mod parse;
mod summary;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
pub use summary::Summary;
use tally_model::nix::StorePath;

/// The longest `.drv` file. Those of nixpkgs reach a few megabytes.
pub const MAX_DERIVATION_BYTES: u64 = 16 << 20;

/// A `.drv` file. The daemon's BasicDerivation is these fields in this order, without `inputs`, and
/// with the outputs that they stand for among the `sources`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Derivation {
    pub outputs: BTreeMap<String, Output>,
    /// The input derivations, each with the names of the outputs that are used.
    pub inputs: BTreeMap<StorePath, BTreeSet<String>>,
    /// The input paths that are not outputs of `inputs`.
    pub sources: BTreeSet<StorePath>,
    pub system: String,
    pub builder: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
    /// The builder's environment. Structured attributes are the variable `__json`.
    pub environment: BTreeMap<Vec<u8>, Vec<u8>>,
    /// Whether it uses outputs of derivations that are outputs themselves. Those are not kept.
    pub dynamic: bool,
}

/// An output, in the three strings that both the file and the daemon protocol have for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// The output's path, unless that is known only after building.
    pub path: Option<StorePath>,
    /// Such as `r:sha256`. Empty if it is addressed by its inputs.
    pub hash_algorithm: String,
    /// The hash of a fixed output in base 16, `impure`, or empty.
    pub hash: String,
}

/// A `.drv` file that Nix would not have written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path} is not a valid derivation: {why}")]
pub struct Invalid {
    pub path: StorePath,
    pub why: String,
}

/// An experimental feature of Nix that Tally does not build with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// Outputs whose paths follow from what was built.
    ContentAddressed,
    /// Builds that may differ each time.
    Impure,
    /// Derivations that are outputs.
    Dynamic,
    /// Fixed outputs that are hashed as Git does it.
    GitHashing,
    /// Fixed outputs that are hashed with BLAKE3.
    Blake3,
}

impl fmt::Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::ContentAddressed => "content-addressed derivations (ca-derivations)",
            Self::Impure => "impure derivations (impure-derivations)",
            Self::Dynamic => "dynamic derivations (dynamic-derivations)",
            Self::GitHashing => "outputs hashed like Git objects (git-hashing)",
            Self::Blake3 => "outputs hashed with BLAKE3 (blake3-hashes)",
        })
    }
}

/// Why a derivation cannot be built here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("Tally does not support {feature}, which {derivation} uses; build it with Nix itself")]
pub struct Unsupported {
    pub feature: Feature,
    /// The derivation that uses it: the one in question, or one that it needs.
    pub derivation: StorePath,
}

impl Derivation {
    /// Reads the text of the `.drv` file at this path, which serves only to name it in errors.
    pub fn parse(path: &StorePath, text: &[u8]) -> Result<Self, Invalid> {
        parse::parse(text).map_err(|why| Invalid { path: path.clone(), why })
    }

    /// The text of its `.drv` file, unless it is `dynamic`.
    pub fn to_text(&self) -> Vec<u8> {
        let inputs = self.inputs.iter().map(|(path, outputs)| (path.as_str(), outputs));
        write::write(self, inputs, write::Outputs::Shown)
    }

    /// The paths that its `.drv` file refers to.
    pub fn references(&self) -> impl Iterator<Item = &StorePath> {
        self.inputs.keys().chain(&self.sources)
    }

    /// Whether this is among its `requiredSystemFeatures`.
    pub fn requires(&self, feature: &str) -> bool {
        let features =
            attributes::Attributes::of(self).and_then(|it| it.words("requiredSystemFeatures"));
        features.is_ok_and(|features| features.iter().any(|required| required == feature))
    }

    /// Whether the hash of its output is given, so that it can make nothing else.
    pub fn is_fixed(&self) -> bool {
        let is_fixed = |output: &Output| output.path.is_some() && !output.hash.is_empty();
        self.outputs.values().any(is_fixed)
    }

    /// Whether Nix builds it itself, on any system.
    pub(crate) fn is_builtin(&self) -> bool {
        self.system == "builtin" || self.builder.starts_with(b"builtin:")
    }

    /// An unsupported feature that this derivation itself uses. [`Summary`] looks at its inputs
    /// too.
    pub fn unsupported_feature(&self) -> Option<Feature> {
        let of_output = |output: &Output| match output.hash_algorithm.as_str() {
            "" => None,
            _ if output.hash == "impure" => Some(Feature::Impure),
            algorithm if algorithm.starts_with("text:") => Some(Feature::Dynamic),
            _ if output.hash.is_empty() => Some(Feature::ContentAddressed),
            algorithm if algorithm.starts_with("git:") => Some(Feature::GitHashing),
            algorithm => algorithm.ends_with("blake3").then_some(Feature::Blake3),
        };
        self.dynamic.then_some(Feature::Dynamic).or(self.outputs.values().find_map(of_output))
    }
}
