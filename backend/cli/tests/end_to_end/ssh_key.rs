//! Keys for SSH.

use std::process::Command;

use crate::farm::Farm;
use crate::process::Ended;

/// Makes a pair of keys, and returns the public one.
pub(crate) fn new_key(farm: &Farm, name: &str) -> String {
    let mut keygen = Command::new("ssh-keygen");
    Ended::of(keygen.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(farm.path(name))).ok();
    farm.read(&format!("{name}.pub"))
}
