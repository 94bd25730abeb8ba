//! The key that signs the cache's paths.

use std::{fs, io};

use tally_nix::signing::SecretKey;

use crate::data_dir::{self, PRIVATE_FILE, PUBLIC_FILE};
use crate::{Config, Result, StartError};

const SECRET_FILE: &str = "cache.secret";
const PUBLIC_KEY_FILE: &str = "cache.pub";

/// Reads the configured key or the data directory's, which is made if there is none, and writes
/// its public half there.
pub(super) fn load(config: &Config, identity: &str) -> Result<SecretKey, StartError> {
    let dir = &config.data_dir;
    let own = dir.join(SECRET_FILE);
    if config.nix.signing_key_file.is_none() {
        let ensured = match data_dir::set_mode(&own, PRIVATE_FILE) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // Nix tells keys apart by name alone, so no two farms may have the same.
                let key = SecretKey::generate(&format!("tally-{identity}-1"));
                key.map_err(io::Error::other).and_then(|key| {
                    data_dir::write_line(dir, SECRET_FILE, &key.reveal(), PRIVATE_FILE)
                })
            }
            other => other,
        };
        ensured.map_err(StartError::at(&own))?;
    }
    let path = config.nix.signing_key_file.as_ref().unwrap_or(&own);
    let key = fs::read_to_string(path).and_then(|text| text.parse().map_err(io::Error::other));
    let key: SecretKey = key.map_err(StartError::at(path))?;
    data_dir::write_line(dir, PUBLIC_KEY_FILE, &key.public_key().to_string(), PUBLIC_FILE)
        .map_err(StartError::at(&dir.join(PUBLIC_KEY_FILE)))?;
    Ok(key)
}
