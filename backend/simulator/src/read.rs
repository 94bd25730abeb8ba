//! Reads workloads and fleets, plain or gzipped, in whichever format their content shows.

mod swf;
mod wfformat;
pub(crate) mod whole;

use std::collections::BTreeMap;
use std::io::Read;

use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tally_model::text::decode;
use tally_model::units::Size;

use crate::{Error, Fleet, Workload};

/// The most that is read of a file, before and after decompression.
const MAX_FILE_BYTES: u64 = 1 << 30;
/// The most kinds of unknown field that are listed.
const MAX_UNKNOWN_FIELDS: usize = 20;

/// What was read, and what was not.
#[derive(Clone, Debug, PartialEq)]
pub struct Loaded<T> {
    pub content: T,
    /// How many rows could not be used, by cause.
    pub skipped: BTreeMap<&'static str, usize>,
    /// The fields that mean nothing here, and so may be misspelt.
    pub unknown_fields: Vec<String>,
}

impl<T> Loaded<T> {
    fn new(content: T) -> Self {
        Self { content, skipped: BTreeMap::new(), unknown_fields: Vec::new() }
    }

    fn skip(&mut self, cause: &'static str) {
        *self.skipped.entry(cause).or_default() += 1;
    }
}

/// How to read an SWF log. The other formats leave no choice.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    /// The fleet that it is for, if not its own machine. Jobs that are too wide for it are skipped.
    pub fleet: Option<&'a Fleet>,
    /// Whether a job is ended when it passes the time that it requested.
    pub requested_time_is_timeout: bool,
}

/// What tells the JSON formats apart.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outline {
    workflow: Option<IgnoredAny>,
    schema_version: Option<String>,
}

impl Workload {
    /// Reads a workload in the native format, WfFormat 1.5 or SWF.
    pub fn read(file: impl Read, options: ReadOptions) -> Result<Loaded<Self>, Error> {
        Self::parse(&text(file, MAX_FILE_BYTES)?, options)
    }

    fn parse(text: &str, options: ReadOptions) -> Result<Loaded<Self>, Error> {
        let start = text.trim_start();
        if start.starts_with(|first: char| first == ';' || first.is_ascii_digit()) {
            return swf::read(text, options);
        } else if !start.starts_with('{') {
            let line = 1 + text[..text.len() - start.len()].matches('\n').count();
            let expected = "a workload is a JSON object, or an SWF log of numbers and `;` comments";
            return Err(Error::at(format!("line {line}"), expected));
        }
        // If it is not even JSON, the next reading says why.
        match serde_json::from_str(text).unwrap_or_default() {
            Outline { workflow: None, .. } => from_json(text),
            Outline { schema_version: Some(version), .. } if is_before_1_5(&version) => {
                Err(Error::Input(format!("it is WfFormat {version}; convert it to WfFormat 1.5")))
            }
            _ => wfformat::read(text),
        }
    }
}

fn is_before_1_5(version: &str) -> bool {
    version.strip_prefix("1.").and_then(|minor| minor.parse().ok()).is_some_and(|it: u32| it < 5)
}

impl Fleet {
    /// Reads a fleet, and checks it.
    pub fn read(file: impl Read) -> Result<Loaded<Self>, Error> {
        let loaded = from_json::<Self>(&text(file, MAX_FILE_BYTES)?)?;
        loaded.content.check()?;
        Ok(loaded)
    }
}

fn text(file: impl Read, max_bytes: u64) -> Result<String, Error> {
    let mut bytes = read_at_most(file, max_bytes, "it cannot be read")?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        bytes = read_at_most(MultiGzDecoder::new(&*bytes), max_bytes, "its gzip data is damaged")?;
    }
    let text = decode(&bytes).map_err(Error::Input)?;
    if text.trim().is_empty() { Err(Error::Input("it is empty".into())) } else { Ok(text) }
}

fn read_at_most(source: impl Read, max_bytes: u64, trouble: &str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    source
        .take(max_bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::at(trouble, error))?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::Input(format!("it holds more than {}; split it", Size(max_bytes))));
    }
    Ok(bytes)
}

fn from_json<T: DeserializeOwned>(text: &str) -> Result<Loaded<T>, Error> {
    let mut unknown_fields = Vec::new();
    let mut note = |path: serde_ignored::Path| {
        if let serde_ignored::Path::Map { key, .. } = path
            && unknown_fields.len() < MAX_UNKNOWN_FIELDS
            && !unknown_fields.contains(&key)
        {
            unknown_fields.push(key);
        }
    };
    let mut json = serde_json::Deserializer::from_str(text);
    let content =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut json, &mut note))
            .map_err(|error| locate(error.inner(), &error.path().to_string()))?;
    json.end().map_err(|error| locate(&error, "."))?;
    Ok(Loaded { unknown_fields, ..Loaded::new(content) })
}

/// Puts the place of a mistake in JSON before its cause.
fn locate(error: &serde_json::Error, path: &str) -> Error {
    let (line, column, message) = (error.line(), error.column(), error.to_string());
    let cause = message.trim_end_matches(&format!(" at line {line} column {column}"));
    match path.trim_end_matches(['.', '?']) {
        "" => Error::at(format!("line {line}, column {column}"), cause),
        path => Error::at(format!("line {line}, column {column}, in {path}"), cause),
    }
}

#[cfg(test)]
mod tests {
    use flate2::read::GzEncoder;

    use super::*;

    #[test]
    fn decompression_stops_at_the_limit() {
        let packed = |bytes| GzEncoder::new(std::io::repeat(b'a').take(bytes), Default::default());
        assert_eq!(text(packed(4096), 4096).unwrap().len(), 4096);
        let refusal = text(packed(4097), 4096).unwrap_err();
        assert_eq!(refusal.to_string(), "it holds more than 4 KiB; split it");
    }
}
