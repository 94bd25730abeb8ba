//! Every key, once, for the file and the environment alike.

use std::ffi::OsString;
use std::fmt::Display;
use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::path::{self, Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use reqwest::Url;
use tally_nix::flake::Pattern;
use tally_nix::upstream::Upstream;
use tally_protocol::record::Terms;
use tally_protocol::text::check_name;
use tally_protocol::units::{Size, Span};

use super::live::Show;
use super::{Config, ProjectConfig, TaskConfig, read_text};

/// A key that sets part of a `T`.
pub(crate) struct Key<T> {
    /// With its section, such as `scheduler.lease`.
    pub(super) name: &'static str,
    pub(super) is_list: bool,
    pub(super) set: fn(&mut T, Value) -> Result<(), String>,
    /// Present for the live keys, which are those that can change while the service runs.
    pub(super) show: Option<fn(&T) -> String>,
}

/// A value as it was written.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    /// The first item, which is the only one unless the key takes a list.
    text: &'a str,
    items: &'a [String],
    /// Where a relative path starts.
    base: &'a Path,
    secrets: Secrets,
}

/// What to do about the files that hold secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrets {
    Read,
    Skip,
}

impl<'a> Value<'a> {
    pub(super) fn new(items: &'a [String], base: &'a Path, secrets: Secrets) -> Self {
        Self { text: items.first().map_or("", String::as_str), items, base, secrets }
    }
}

macro_rules! show {
    (live; $($field:ident).+) => { Some(|settings| settings.$($field).+.show()) };
    ($($other:tt)*) => { None };
}

macro_rules! keys {
    ($($name:literal $(as $kind:ident)? => $($field:ident).+ = $read:expr,)*) => {
        &[$(Key {
            name: $name,
            is_list: matches!(stringify!($($kind)?).as_bytes(), b"list"),
            show: show!($($kind)?; $($field).+),
            set: |settings, value| {
                let read: fn(Value) -> Result<_, String> = $read;
                settings.$($field).+ = read(value)?;
                Ok(())
            },
        }),*]
    };
}

pub(super) const KEYS: &[Key<Config>] = keys! {
    "data_dir" => data_dir = path,
    "listen" => listen = address,
    "database.url_file" => database_url = url_in_file,
    "database.url" => database_url = |value| value.text.parse().map(Some),
    "scheduler.scoring_policy" as live => policy = |value| Ok(Some(value.text.into())),
    "scheduler.round" as live => scheduler.round = |value| span(value, Duration::from_millis(1)),
    "scheduler.lease" => scheduler.lease = |value| span(value, SECOND),
    "scheduler.stall_timeout" => scheduler.stall_timeout = |value| span(value, SECOND),
    "scheduler.grace" => scheduler.grace = |value| span(value, SECOND),
    "scheduler.max_attempts" as live => scheduler.max_attempts = |value| count(value, 1),
    "scheduler.max_running" as live => scheduler.max_running = most,
    "scheduler.usage_half_life" as live => scheduler.usage_half_life = |value| span(value, SECOND),
    "scheduler.backfill" as live => scheduler.backfill = |value| unless("auto", value, flag),
    "workers.require_approval" as live => scheduler.requires_approval = flag,
    "workers.abandon_after" as live => scheduler.abandon_after = |value| unless("never", value, |value| span(value, SECOND)),
    "workers.short_job" as live => scheduler.short_job = |value| span(value, Duration::ZERO),
    "effort.threshold" as live => scheduler.effort.threshold = |value| span(value, Duration::from_millis(1)),
    "effort.budget" as live => scheduler.effort.budget = |value| number(value, 0.01..=1.0),
    "effort.max_assignments" as live => scheduler.effort.max_assignments = |value| count(value, 1),
    "effort.max_per_bucket" as live => scheduler.effort.max_per_bucket = |value| count(value, 1),
    "effort.max_skipped_buckets" as live => scheduler.effort.max_skipped_buckets = |value| count(value, 1),
    "nar.max_concurrent_downloads" => scheduler.download_slots = |value| count(value, 0),
    "upload.concurrency" => scheduler.upload_slots = |value| count(value, 0),
    "cache.max_file_size" => max_blob_bytes = size,
    "cache.max_log_size" => max_log_bytes = size,
    "board.session_lifetime" => session_lifetime = |value| span(value, SECOND),
    "board.public" => public_board = flag,
    "nix.signing_key_file" => nix.signing_key_file = |value| path(value).map(Some),
    "nix.public_cache" => nix.public_cache = flag,
    "nix.trusted_public_keys" as list => nix.trusted_public_keys = |value| each(value, str::parse),
    "nix.allowed_paths" as list => nix.allowed_paths = |value| each(value, absolute_path),
    "nix.timeout" => nix.timeout = limit,
    "nix.max_silence" => nix.max_silence = limit,
    "nix.evaluation_timeout" => nix.evaluation_timeout = limit,
    "nix.max_deferrals" => nix.max_deferrals = |value| count(value, 0),
    "notify.webhook_file" => notify.webhook = url_in_file,
    "notify.webhook" => notify.webhook = |value| value.text.parse().map(Some),
    "notify.program" as list => notify.program = program,
    "notify.timeout" => notify_timeout = |value| span(value, SECOND),
    "notify.max_attempts" => notify_attempts = |value| count(value, 1),
    "filters.submission" as list => programs.submission.command = program,
    "filters.submission_timeout" => programs.submission.timeout = |value| span(value, SECOND / 10),
    "filters.activation" as list => programs.activation.command = program,
    "filters.activation_timeout" => programs.activation.timeout = |value| span(value, SECOND / 10),
    "filters.activation_interval" => programs.activation_interval = |value| span(value, SECOND),
    "provider.program" as list => programs.provider.command = program,
    "provider.timeout" => programs.provider.timeout = |value| span(value, SECOND / 10),
};

pub(super) const PROJECT_KEYS: &[Key<ProjectConfig>] = keys! {
    "weight" as live => share.weight = |value| number(value, 0.001..=1e6),
    "max_running" as live => share.max_running = most,
    "max_priority" as live => max_priority = |value| number(value, Terms::PRIORITIES),
};

pub(super) const UPSTREAM_KEYS: &[Key<Upstream>] = keys! {
    "url" => url = upstream_url,
    "public_keys" as list => public_keys = |value| each(value, str::parse),
};

pub(super) const TASK_KEYS: &[Key<TaskConfig>] = keys! {
    "project" => project = name,
    "name" => name = name,
    "flake" => flake = |value| Ok(value.text.into()),
    "attributes" as list => patterns = |value| each(value, |text| text.parse().map(|_: Pattern| text.into())),
    "interval" => interval = |value| span(value, SECOND).map(|interval| Some(Span(interval))),
    "webhook_file" => notify.webhook = url_in_file,
    "webhook" => notify.webhook = |value| value.text.parse().map(Some),
    "program" as list => notify.program = program,
};

const SECOND: Duration = Duration::from_secs(1);

impl Key<Config> {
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

fn url_in_file<T: FromStr<Err = String>>(value: Value) -> Result<Option<T>, String> {
    // A URL in the place of a path must not be echoed, as it may hold a password.
    if value.text.contains("://") {
        return Err("this takes the path of a file that holds the URL, not the URL".into());
    }
    let path = path(value)?;
    let url = (value.secrets == Secrets::Read).then(|| read_text(&path)?.parse());
    url.transpose().map_err(|problem| format!("{}: {problem}", path.display()))
}

/// The full check needs the system's certificates, which `tally config check` may have to do without.
fn upstream_url(Value { text, .. }: Value) -> Result<String, String> {
    let is_usable = |url: Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
    let problem = "write it like https://cache.example.org, and without a password";
    if Url::parse(text).is_ok_and(is_usable) { Ok(text.into()) } else { Err(problem.into()) }
}

fn each<T>(value: Value, read: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    value.items.iter().map(|item| read(item)).collect()
}

/// It is a directory on workers, where the place of the config file means nothing.
fn absolute_path(text: &str) -> Result<String, String> {
    let is_absolute = text.starts_with('/');
    if is_absolute { Ok(text.into()) } else { Err(format!("{text:?} must start with a slash")) }
}

/// A program without a slash is looked up in the `PATH`, as a shell would.
fn program(value: Value) -> Result<Vec<OsString>, String> {
    let mut words: Vec<_> = value.items.iter().map(OsString::from).collect();
    if let Some(program) = words.first_mut()
        && (value.text.is_empty() || value.text.contains('/'))
    {
        *program = path::absolute(path(value)?).map_err(|error| error.to_string())?.into();
    }
    Ok(words)
}

/// Half of `PROJECT/TASK`, and a part of a URL's path.
fn name(Value { text, .. }: Value) -> Result<String, String> {
    check_name(text).map_err(|problem| format!("it {problem}"))?;
    if text.contains('/') || matches!(text, "." | "..") {
        return Err("it must not contain a slash, or be `.` or `..`".into());
    }
    Ok(text.into())
}

fn flag(Value { text, .. }: Value) -> Result<bool, String> {
    text.parse().map_err(|_| format!("{text:?} is neither true nor false"))
}

fn limit(value: Value) -> Result<Option<Span>, String> {
    Ok(Some(value.text.parse()?).filter(|span: &Span| !span.0.is_zero()))
}

fn span(value: Value, least: Duration) -> Result<Duration, String> {
    let Span(span) = value.text.parse()?;
    if span < least { Err(format!("it must be at least {}", Span(least))) } else { Ok(span) }
}

pub(super) fn count(Value { text, .. }: Value, least: u32) -> Result<u32, String> {
    let count = text.trim().parse().ok().filter(|count| *count >= least);
    count.ok_or_else(|| format!("{text:?} is not a whole number from {least} to {}", u32::MAX))
}

fn size(value: Value) -> Result<u64, String> {
    match value.text.parse()? {
        Size(0) => Err("it must be above zero".into()),
        Size(bytes) => Ok(bytes),
    }
}

fn number<T>(Value { text, .. }: Value, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let number = text.trim().parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        format!("{text:?} is not a number from {} to {}", range.start(), range.end())
    })
}

/// Zero is a limit like any other here, under which nothing starts.
fn most(value: Value) -> Result<Option<u32>, String> {
    unless("unlimited", value, |value| count(value, 0))
}

/// Nothing for one word, and else what `read` makes of the value.
fn unless<T>(
    word: &str,
    value: Value,
    read: fn(Value) -> Result<T, String>,
) -> Result<Option<T>, String> {
    let read = (value.text != word).then(|| read(value)).transpose();
    read.map_err(|problem| format!("{problem}; it may also be {word:?}"))
}
