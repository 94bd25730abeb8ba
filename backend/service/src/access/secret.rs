//! Random secrets, and the hashes under which they are stored.

use std::io;

use sha2::{Digest as _, Sha256};
use tally_model::Digest;

/// 256 random bits. The prefix lets people and secret scanners recognise one that has leaked.
pub(crate) fn generate() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("tally_{}", hex::encode(bytes)))
}

/// Whether a secret that a worker has made up looks like one of [`generate`].
pub(crate) fn is_well_formed(secret: &str) -> bool {
    let digits = secret.strip_prefix("tally_");
    digits.is_some_and(|digits| hex::decode_to_slice(digits, &mut [0; 32]).is_ok())
}

/// A fast, unsalted hash is enough for a secret that nobody chose and nobody can guess.
pub(crate) fn hash(secret: &str) -> Digest {
    Digest(Sha256::digest(secret.trim()).into())
}
