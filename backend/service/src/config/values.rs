//! How each kind of value is read and shown.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::path::{self, Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use reqwest::Url;
use sha2::{Digest as _, Sha256};
use tally_model::Digest;
use tally_model::text::{check_name, decode};
use tally_model::units::{Size, Span};
use tally_nix::flake::Pattern;
use tally_rules::Policy;

/// A value as it was written.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    /// The first item, which is the only one unless the key takes a list.
    pub(super) text: &'a str,
    pub(super) items: &'a [String],
    /// Where a relative path starts.
    base: &'a Path,
    secrets: Secrets,
}

/// What to do about the files that hold secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrets {
    Read,
    /// Only notes whether they have changed.
    Fingerprint,
    Skip,
}

impl<'a> Value<'a> {
    pub(super) fn new(items: &'a [String], base: &'a Path, secrets: Secrets) -> Self {
        Self { text: items.first().map_or("", String::as_str), items, base, secrets }
    }

    /// A value that comes from no file, and names none.
    pub(super) fn plain(items: &'a [String]) -> Self {
        Self::new(items, Path::new(""), Secrets::Skip)
    }

    /// A hash that changes with the value of this key, and with the content of the file if it names one.
    pub(super) fn fingerprint(self, key: &str) -> Digest {
        let path = self.base.join(self.text);
        // A pipe can be read only once.
        let is_read = key.ends_with("_file") && self.secrets != Secrets::Skip && path.is_file();
        let content = is_read.then(|| read_text(&path).ok());
        Digest(Sha256::digest(format!("{:?}", (key, self.items, content))).into())
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    decode(&fs::read(path).map_err(|error| format!("cannot read it: {error}"))?)
}

pub(super) fn path(value: Value) -> Result<PathBuf, String> {
    match value.text {
        "" => Err("a path must not be empty".into()),
        text => Ok(value.base.join(text)),
    }
}

pub(super) fn paths(value: Value) -> Result<Vec<PathBuf>, String> {
    value.items.iter().map(|text| path(Value { text, ..value })).collect()
}

pub(super) fn address(Value { text, .. }: Value) -> Result<SocketAddr, String> {
    let first = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    first.ok_or_else(|| format!("{text:?} is not an address; write it like 127.0.0.1:7878"))
}

pub(super) fn url<T: FromStr<Err = String>>(value: Value) -> Result<Option<T>, String> {
    value.text.parse().map(Some)
}

pub(super) fn url_in_file<T: FromStr<Err = String>>(value: Value) -> Result<Option<T>, String> {
    // A URL in the place of a path must not be echoed, as it may hold a password.
    if value.text.contains("://") {
        return Err("this takes the path of a file that holds the URL, not the URL".into());
    }
    let path = path(value)?;
    let url = (value.secrets == Secrets::Read).then(|| read_text(&path)?.parse());
    url.transpose().map_err(|problem| format!("{}: {problem}", path.display()))
}

/// The full check needs the system's certificates, which `tally config check` may have to do without.
pub(super) fn server_url(Value { text, .. }: Value) -> Result<Option<String>, String> {
    let is_usable = |url: Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
    let problem = "write it like https://HOST, and without a password";
    if Url::parse(text).is_ok_and(is_usable) { Ok(Some(text.into())) } else { Err(problem.into()) }
}

pub(super) fn host_and_port(Value { text, .. }: Value) -> Result<Option<String>, String> {
    let parts = text.rsplit_once(':').filter(|(host, _)| !host.is_empty() && !host.contains('/'));
    match parts.map(|(_, port)| port.parse::<u16>()) {
        Some(Ok(1..)) => Ok(Some(text.into())),
        _ => Err(format!("{text:?} is not a host and a port; write it like tally-1:7878")),
    }
}

pub(super) fn bucket_url(Value { text, .. }: Value) -> Result<Option<String>, String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._/".contains(&byte);
    match text.strip_prefix("s3://") {
        Some(place) if place.starts_with(char::is_alphanumeric) && place.bytes().all(is_plain) => {
            Ok(Some(text.into()))
        }
        _ => Err("write it like s3://BUCKET or s3://BUCKET/FOLDER".into()),
    }
}

/// Text that is safe in a header or a host name.
pub(super) fn word(Value { text, .. }: Value) -> Result<String, String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._+=@".contains(&byte);
    let is_word = !text.is_empty() && text.bytes().all(is_plain);
    if is_word { Ok(text.into()) } else { Err("it must be one word of letters and digits".into()) }
}

pub(super) fn secret_in_file(value: Value) -> Result<Option<String>, String> {
    let path = path(value)?;
    let text = (value.secrets == Secrets::Read).then(|| read_text(&path)).transpose();
    match text.map_err(|problem| format!("{}: {problem}", path.display()))? {
        Some(text) if text.trim().is_empty() => Err(format!("{}: it is empty", path.display())),
        text => Ok(text.map(|it| it.trim().into())),
    }
}

/// A file whose secret is read when it is needed. It must be readable now too.
pub(super) fn secret_file(value: Value) -> Result<Option<PathBuf>, String> {
    secret_in_file(value)?;
    path(value).map(Some)
}

pub(super) fn age(value: Value) -> Result<Option<Duration>, String> {
    unless("forever", value, seconds)
}

pub(super) fn deadline(value: Value) -> Result<Option<Duration>, String> {
    unless("never", value, seconds)
}

pub(super) fn pattern(text: &str) -> Result<String, String> {
    text.parse().map(|_: Pattern| text.into())
}

pub(super) fn each<T>(value: Value, read: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    value.items.iter().map(|item| read(item)).collect()
}

/// A directory on workers, where the place of the config file means nothing.
pub(super) fn absolute_path(text: &str) -> Result<String, String> {
    let is_absolute = text.starts_with('/');
    if is_absolute { Ok(text.into()) } else { Err(format!("{text:?} must start with a slash")) }
}

/// A misspelt system would leave everything out, so at least its shape is checked.
pub(super) fn system(text: &str) -> Result<String, String> {
    let is_system =
        text.contains('-') && !text.contains([' ', ',', '*']) && check_name(text).is_ok();
    if is_system {
        Ok(text.into())
    } else {
        Err(format!("{text:?} is not a system such as x86_64-linux"))
    }
}

/// A program without a slash is looked up in the `PATH`, as a shell would.
pub(super) fn program(value: Value) -> Result<Vec<OsString>, String> {
    let mut words: Vec<_> = value.items.iter().map(OsString::from).collect();
    if let Some(program) = words.first_mut()
        && (value.text.is_empty() || value.text.contains('/'))
    {
        *program = path::absolute(path(value)?).map_err(|error| error.to_string())?.into();
    }
    Ok(words)
}

/// Half of `PROJECT/TASK`, and a part of a URL's path.
pub(super) fn name(Value { text, .. }: Value) -> Result<String, String> {
    check_name(text).map_err(|problem| format!("it {problem}"))?;
    if text.contains('/') || matches!(text, "." | "..") {
        return Err("it must not contain a slash, or be `.` or `..`".into());
    }
    Ok(text.into())
}

pub(super) fn flag(Value { text, .. }: Value) -> Result<bool, String> {
    text.parse().map_err(|_| format!("{text:?} is neither true nor false"))
}

pub(super) fn limit(value: Value) -> Result<Option<Span>, String> {
    Ok(Some(value.text.parse()?).filter(|span: &Span| !span.0.is_zero()))
}

pub(super) fn span(value: Value, least: Duration) -> Result<Duration, String> {
    let Span(span) = value.text.parse()?;
    if span < least { Err(format!("it must be at least {}", Span(least))) } else { Ok(span) }
}

/// A duration of at least a second.
pub(super) fn seconds(value: Value) -> Result<Duration, String> {
    span(value, Duration::from_secs(1))
}

/// A duration of at least a tenth of a second.
pub(super) fn tenths(value: Value) -> Result<Duration, String> {
    span(value, Duration::from_millis(100))
}

/// A duration of at least a millisecond.
pub(super) fn millis(value: Value) -> Result<Duration, String> {
    span(value, Duration::from_millis(1))
}

pub(super) fn count(value: Value) -> Result<u32, String> {
    at_least(value, 0)
}

pub(super) fn positive(value: Value) -> Result<u32, String> {
    at_least(value, 1)
}

fn at_least(Value { text, .. }: Value, least: u32) -> Result<u32, String> {
    let count = text.trim().parse().ok().filter(|count| *count >= least);
    count.ok_or_else(|| format!("{text:?} is not a whole number from {least} to {}", u32::MAX))
}

pub(super) fn size(value: Value) -> Result<u64, String> {
    match value.text.parse()? {
        Size(0) => Err("it must be above zero".into()),
        Size(bytes) => Ok(bytes),
    }
}

pub(super) fn number<T>(Value { text, .. }: Value, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let number = text.trim().parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        format!("{text:?} is not a number from {} to {}", range.start(), range.end())
    })
}

/// Zero is a limit like any other here, under which nothing starts.
pub(super) fn max_count(value: Value) -> Result<Option<u32>, String> {
    unless("unlimited", value, count)
}

pub(super) fn max_size(value: Value) -> Result<Option<u64>, String> {
    unless("unlimited", value, size)
}

/// Nothing for one word, and else what `read` makes of the value.
pub(super) fn unless<T>(
    word: &str,
    value: Value,
    read: fn(Value) -> Result<T, String>,
) -> Result<Option<T>, String> {
    let read = (value.text != word).then(|| read(value)).transpose();
    read.map_err(|problem| format!("{problem}; it may also be {word:?}"))
}

/// A value in a form that its key would take.
pub(super) trait Show {
    fn show(&self) -> String;
}

macro_rules! shown {
    ($($type:ty => $show:expr,)*) => {$(
        impl Show for $type {
            fn show(&self) -> String {
                let show: fn(&Self) -> String = $show;
                show(self)
            }
        }
    )*};
}

shown! {
    bool => ToString::to_string,
    i32 => ToString::to_string,
    u32 => ToString::to_string,
    f64 => ToString::to_string,
    Duration => |span| {
        let rounded = Span(*span).to_string().replace(' ', "");
        if rounded.parse() == Ok(Span(*span)) { rounded } else { span.as_secs_f64().to_string() }
    },
    Option<bool> => |flag| flag.as_ref().map_or("auto".into(), Show::show),
    Option<u32> => |most| most.as_ref().map_or("unlimited".into(), Show::show),
    Option<Duration> => |span| span.as_ref().map_or("never".into(), Show::show),
    Option<String> => |policy| policy.clone().unwrap_or_else(|| Policy::default().name().into()),
}
