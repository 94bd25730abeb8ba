//! Asking which files the service lacks.

use serde::{Deserialize, Serialize};
use tally_model::Digest;
use utoipa::ToSchema;

/// The most digests in one question to the cache.
pub const MAX_DIGESTS: usize = 10_000;

/// Some content, named by its hashes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Digests {
    pub digests: Vec<Digest>,
}
