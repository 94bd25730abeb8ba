//! The description of a store path.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::store_path::StorePath;
use crate::Digest;

/// What a store or a binary cache knows of a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PathInfo {
    pub path: StorePath,
    /// The SHA-256 of its NAR.
    pub nar_hash: Digest,
    /// The length of its NAR.
    pub nar_bytes: u64,
    /// The paths that it refers to, perhaps itself among them, in sorted order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<StorePath>,
    /// The derivation that built it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deriver: Option<StorePath>,
    /// Its content address as Nix writes it, such as `fixed:r:sha256:…`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ca: Option<String>,
    /// Its signatures, each as `name:base64`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<String>,
}
