//! Every key, once, for the file and the environment alike.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tally_protocol::units::{Size, Span};
use tally_store::PostgresUrl;

use super::{Config, read_text};

pub(super) struct Key {
    /// With its section, such as `scheduler.lease`.
    pub(super) name: &'static str,
    pub(super) set: fn(&mut Config, Value) -> Result<(), String>,
}

/// A value as it was written.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) text: &'a str,
    /// Where a relative path starts.
    pub(super) base: &'a Path,
}

macro_rules! keys {
    ($($name:literal => $($field:ident).+ = $read:expr,)*) => {
        &[$(Key {
            name: $name,
            set: |config, value| {
                let read: fn(Value) -> Result<_, String> = $read;
                config.$($field).+ = read(value)?;
                Ok(())
            },
        }),*]
    };
}

pub(super) const KEYS: &[Key] = keys! {
    "data_dir" => data_dir = path,
    "listen" => listen = address,
    "database.url_file" => database_url = |value| url_in_file(&path(value)?).map(Some),
    "database.url" => database_url = |value| value.text.parse().map(Some),
    "scheduler.scoring_policy" => policy = |value| Ok(Some(value.text.into())),
    "scheduler.round" => scheduler.round = |value| span(value, Duration::from_millis(1)),
    "scheduler.lease" => scheduler.lease = |value| span(value, SECOND),
    "scheduler.stall_timeout" => scheduler.stall_timeout = |value| span(value, SECOND),
    "scheduler.max_attempts" => scheduler.max_attempts = |value| count(value, 1),
    "nar.max_concurrent_downloads" => scheduler.download_slots = |value| count(value, 0),
    "upload.concurrency" => scheduler.upload_slots = |value| count(value, 0),
    "cache.max_file_size" => max_blob_bytes = size,
    "cache.max_log_size" => max_log_bytes = size,
    "board.session_lifetime" => session_lifetime = |value| span(value, SECOND),
};

const SECOND: Duration = Duration::from_secs(1);

impl Key {
    /// The environment variable that sets it.
    pub(super) fn variable(&self) -> String {
        format!("TALLY_{}", self.name.replace('.', "_").to_uppercase())
    }
}

fn path(value: Value) -> Result<PathBuf, String> {
    match value.text {
        "" => Err("a path must not be empty".into()),
        text => Ok(value.base.join(text)),
    }
}

fn address(Value { text, .. }: Value) -> Result<SocketAddr, String> {
    let first = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    first.ok_or_else(|| format!("{text:?} is not an address; write it like 127.0.0.1:7878"))
}

fn url_in_file(path: &Path) -> Result<PostgresUrl, String> {
    // A URL in the place of a path must not be echoed, as it may hold a password.
    if path.to_string_lossy().contains("://") {
        return Err("this takes the path of a file that holds the URL, not the URL".into());
    }
    let url = read_text(path).and_then(|text| text.parse());
    url.map_err(|problem| format!("{}: {problem}", path.display()))
}

fn span(value: Value, least: Duration) -> Result<Duration, String> {
    let Span(span) = value.text.parse()?;
    if span < least { Err(format!("it must be at least {}", Span(least))) } else { Ok(span) }
}

fn count(Value { text, .. }: Value, least: u32) -> Result<u32, String> {
    let count = text.trim().parse().ok().filter(|count| *count >= least);
    count.ok_or_else(|| format!("{text:?} is not a whole number from {least} to {}", u32::MAX))
}

fn size(value: Value) -> Result<u64, String> {
    match value.text.parse()? {
        Size(0) => Err("it must be above zero".into()),
        Size(bytes) => Ok(bytes),
    }
}
