//! The keys that sign the cache's paths.

use std::io;
use std::path::PathBuf;

use tally_nix::signing::SecretKey;

use crate::config::read_text;
use crate::data_dir::{self, PRIVATE_FILE, PUBLIC_FILE};
use crate::{Config, Result, StartError};

const SECRET_FILE: &str = "cache.secret";
const PUBLIC_KEY_FILE: &str = "cache.pub";

/// Reads the keys, after making the data directory's if that is needed, and writes the public half
/// of the first there.
pub(super) fn load(config: &Config, identity: &str) -> Result<Vec<SecretKey>, StartError> {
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
    let keys = read(config)?;
    let public = keys.first().map(|key| key.public_key().to_string()).unwrap_or_default();
    data_dir::write_line(dir, PUBLIC_KEY_FILE, &public, PUBLIC_FILE)
        .map_err(StartError::at(&dir.join(PUBLIC_KEY_FILE)))?;
    Ok(keys)
}

/// The main key, unless it is yet to be made, and then the others.
pub(crate) fn read(config: &Config) -> Result<Vec<SecretKey>, StartError> {
    let own = Some(config.data_dir.join(SECRET_FILE)).filter(|own| own.exists());
    let main: Option<PathBuf> = config.nix.signing_key_file.clone().or(own);
    let mut keys = Vec::<SecretKey>::new();
    for path in main.iter().chain(&config.nix.extra_signing_key_files) {
        let unusable = |problem: String| StartError::at(path)(io::Error::other(problem));
        let key: SecretKey = read_text(path).and_then(|text| text.parse()).map_err(unusable)?;
        let name = key.public_key().name();
        match keys.iter().find(|other| other.public_key().name() == name) {
            None => keys.push(key),
            Some(other) if other.public_key() == key.public_key() => {}
            Some(_) => {
                return Err(unusable(format!(
                    "another key is named {name} too, and Nix tells keys apart by name"
                )));
            }
        }
    }
    Ok(keys)
}
