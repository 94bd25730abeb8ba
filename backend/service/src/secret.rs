//! Random secrets, and the hashes under which they are stored.

use std::io;

use sha2::{Digest as _, Sha256};
use tally_protocol::Digest;

/// 256 random bits. The prefix lets people and secret scanners recognise one that has leaked.
pub(crate) fn generate() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("tally_{}", hex::encode(bytes)))
}

/// A fast, unsalted hash is enough for a secret that nobody chose and nobody can guess.
pub(crate) fn hash(secret: &str) -> Digest {
    Digest(Sha256::digest(secret.trim()).into())
}
