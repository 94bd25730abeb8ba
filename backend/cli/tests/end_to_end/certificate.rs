//! A certificate for 127.0.0.1, from an authority that nobody knows.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::Ended;

/// Writes `server.crt` and `server.key`, and gives the authority's certificate.
pub(crate) fn issue(directory: &Path) -> PathBuf {
    let request = |name: &str, flags: &str| {
        let line = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
             -keyout {name}.key -out {name}.crt {flags}"
        );
        Ended::of(Command::new("openssl").args(line.split_whitespace()).current_dir(directory))
            .ok();
    };
    request("authority", "");
    request(
        "server",
        "-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1",
    );
    directory.join("authority.crt")
}
