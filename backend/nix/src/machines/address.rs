//! Where a remote builder is, as an `ssh://` or `ssh-ng://` URI says it.

use std::fmt;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use percent_encoding::percent_decode_str;
use reqwest::Url;

/// Nix takes this host, with no user and no port, to mean that it needs no SSH.
const THIS_MACHINE: &str = "localhost";

/// These tune Nix's own client, and mean nothing here.
const CLIENT_PARAMETERS: &str = "conn-pipe-size log-fd max-connection-age max-connections \
    path-info-cache-size priority system-features trusted want-mass-query";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub user: Option<String>,
    pub host: String,
    pub port: Option<u16>,
    /// The private key to log in with, beside those that SSH is configured with.
    pub key: Option<PathBuf>,
    /// The host's public key as `known_hosts` has it, in place of that file.
    pub host_key: Option<String>,
    pub compresses: bool,
    /// The words that start `nix-daemon` there.
    pub program: Vec<String>,
    /// The store to use there, unless it is the usual one.
    pub store: Option<String>,
}

impl Address {
    /// This machine, with this store or the usual one.
    pub fn here(store: Option<String>) -> Self {
        let (host, program) = (THIS_MACHINE.into(), vec!["nix-daemon".into()]);
        let (user, port, key, host_key, compresses) = Default::default();
        Self { user, host, port, key, host_key, compresses, program, store }
    }

    pub fn is_here(&self) -> bool {
        self.host == THIS_MACHINE && self.user.is_none() && self.port.is_none()
    }

    /// Reads a store's URI, or gives nothing if that is not one for SSH. Both schemes lead to the
    /// machine's `nix-daemon`.
    pub fn of_store(uri: &str) -> Result<Option<Self>, String> {
        let Some((scheme @ ("ssh" | "ssh-ng"), _)) = uri.split_once("://") else { return Ok(None) };
        let invalid = || {
            format!(
                "{uri:?} is no address; write it like ssh-ng://USER@HOST:PORT, with an IPv6 address in brackets"
            )
        };
        let url = Url::parse(uri).map_err(|_| invalid())?;
        let host = decoded(url.host_str().unwrap_or_default().trim_matches(['[', ']']));
        let user = Some(decoded(url.username())).filter(|user| !user.is_empty());
        if host.is_empty()
            || host.starts_with('-')
            || url.password().is_some()
            || url.path().len() > 1
        {
            return Err(invalid());
        }
        let mut address = Self { user, host, port: url.port(), ..Self::here(None) };
        // The URL's own parser would take the `+` of base 64 for a space.
        for (name, value) in
            url.query().unwrap_or_default().split('&').filter_map(|it| it.split_once('='))
        {
            let value = decoded(value);
            match name {
                _ if value.is_empty() => {}
                "ssh-key" => address.key = std::path::absolute(value).ok(),
                "base64-ssh-public-host-key" => address.set_host_key(&value)?,
                "compress" => address.compresses = matches!(&*value, "true" | "yes" | "1"),
                "remote-store" => address.store = Some(value),
                "remote-program" => {
                    let program = match value.strip_suffix("nix-store").filter(|_| scheme == "ssh")
                    {
                        Some(start) => format!("{start}nix-daemon"),
                        None => value,
                    };
                    address.program = program.split_whitespace().map(String::from).collect();
                }
                _ if CLIENT_PARAMETERS.split(' ').any(|known| known == name) => {}
                _ => tracing::warn!(
                    "the address of {address} has the parameter {name:?}, which is ignored"
                ),
            }
        }
        Ok(Some(address).filter(|address| !address.program.is_empty()))
    }

    /// Reads the first field of a line in a list of machines, which may also be a bare host or a
    /// store on this machine.
    pub(super) fn of_builder(field: &str) -> Result<Self, String> {
        let is_word = matches!(field.split('?').next(), Some("auto" | "daemon" | "local" | ""));
        let is_local = match field.split_once("://") {
            Some((scheme, _)) => matches!(scheme, "unix" | "local"),
            None => is_word || field.split('?').next().is_some_and(|start| start.contains('/')),
        };
        if is_local {
            return Ok(Self::here(Some(field.into())));
        }
        let uri = if field.contains("://") { field.into() } else { format!("ssh://{field}") };
        let address = Self::of_store(&uri)?;
        address.ok_or_else(|| format!("{field} cannot build; write it like ssh-ng://USER@HOST"))
    }

    pub(super) fn set_host_key(&mut self, encoded: &str) -> Result<(), String> {
        let key = BASE64_STANDARD.decode(encoded).ok().and_then(|it| String::from_utf8(it).ok());
        let key = key.filter(|key| key.split_whitespace().count() >= 2);
        let key = key.ok_or("its host key must be what `base64 -w0` makes of a `.pub` file")?;
        self.host_key = Some(key.trim().into());
        Ok(())
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// The host, with its port if it has one.
impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.host)?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_a_builder_leads_to_a_daemon() {
        for (field, user, place, store) in [
            ("mac", None, "mac", None),
            ("nix@Mac.local", Some("nix"), "Mac.local", None),
            ("ssh://a@b.org@mac", Some("a@b.org"), "mac", None),
            (
                "ssh-ng://nix@[::1]:22?remote-store=/a%20b&max-connections=4",
                Some("nix"),
                "::1:22",
                Some("/a b"),
            ),
            ("daemon", None, "localhost", Some("daemon")),
            ("/var/store", None, "localhost", Some("/var/store")),
        ] {
            let address = Address::of_builder(field).unwrap();
            assert_eq!(address.to_string(), place);
            assert_eq!((address.user.as_deref(), address.store.as_deref()), (user, store));
            assert_eq!(address.program, ["nix-daemon"]);
        }
        let legacy = Address::of_builder("ssh://mac?remote-program=/opt/bin/nix-store").unwrap();
        assert_eq!(legacy.program, ["/opt/bin/nix-daemon"]);
    }

    #[test]
    fn a_host_cannot_pass_for_a_flag_of_ssh() {
        for uri in ["ssh-ng://-oProxyCommand=x", "ssh-ng://", "ssh://::1", "ssh://a:secret@b"] {
            assert!(Address::of_store(uri).unwrap_err().contains("is no address"), "{uri}");
        }
    }
}
