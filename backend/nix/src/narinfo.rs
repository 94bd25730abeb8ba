//! A binary cache's description of a path.

use std::collections::BTreeSet;
use std::fmt;

use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};
use tally_model::text::decode_lossy;

use crate::hash::{format_sha256, parse_sha256};
use crate::message::quoted;

/// The longest narinfo. One with 3,700 references has 200 kB.
pub const MAX_NARINFO_BYTES: usize = 4 << 20;
/// The most signatures of one path, each of which may have to be checked.
pub(crate) const MAX_SIGNATURES: usize = 64;

/// A `.narinfo` file. `Display` writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NarInfo {
    pub info: PathInfo,
    /// Where the NAR is, relative to the cache.
    pub url: String,
    /// How the NAR is compressed, such as `zstd`, `xz` or `none`.
    pub compression: String,
    /// The hash of the compressed file.
    pub file_hash: Option<Digest>,
    /// The length of the compressed file.
    pub file_bytes: Option<u64>,
}

impl NarInfo {
    /// Reads a narinfo, ignoring keys that it does not know. An error names the path if it can.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_NARINFO_BYTES {
            return Err(format!("a narinfo may have {} MiB", MAX_NARINFO_BYTES >> 20));
        }
        let text = decode_lossy(bytes);
        let fields = Fields(&text);
        let path: StorePath = fields
            .required("StorePath", str::parse)
            .map_err(|why| format!("the narinfo is malformed: {why}"))?;
        Self::of(path.clone(), fields)
            .map_err(|why| format!("the narinfo of {path} is malformed: {why}"))
    }

    fn of(path: StorePath, fields: Fields<'_>) -> Result<Self, String> {
        if let Some(line) = fields.lines().find(|line| !line.contains(':')) {
            return Err(format!("the line {} has no colon", quoted(line)));
        }
        let signatures = fields.all("Sig").take(MAX_SIGNATURES).map(word);
        let info = PathInfo {
            path,
            nar_hash: fields.required("NarHash", parse_sha256)?,
            nar_bytes: fields.required("NarSize", size)?,
            references: fields.optional("References", references)?.unwrap_or_default(),
            deriver: fields.optional("Deriver", deriver)?.flatten(),
            ca: fields.optional("CA", word)?,
            signatures: signatures.collect::<Result<_, _>>()?,
        };
        Ok(Self {
            info,
            url: fields.required("URL", word)?,
            // The default dates from before there was a choice.
            compression: fields.optional("Compression", word)?.unwrap_or_else(|| "bzip2".into()),
            file_hash: fields.optional("FileHash", parse_sha256)?,
            file_bytes: fields.optional("FileSize", size)?,
        })
    }
}

#[derive(Clone, Copy)]
struct Fields<'a>(&'a str);

impl<'a> Fields<'a> {
    fn lines(self) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter(|line| !line.trim().is_empty())
    }

    fn all(self, key: &str) -> impl Iterator<Item = &'a str> {
        let values = self.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(':'));
        values.map(str::trim).filter(|value| !value.is_empty())
    }

    fn optional<T>(
        self,
        key: &str,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let mut values = self.all(key);
        match (values.next(), values.next()) {
            (value, None) => value.map(parse).transpose().map_err(|why| format!("{key}: {why}")),
            _ => Err(format!("it has {key} twice")),
        }
    }

    fn required<T>(self, key: &str, parse: fn(&str) -> Result<T, String>) -> Result<T, String> {
        self.optional(key, parse)?.ok_or_else(|| format!("it has no {key}"))
    }
}

fn word(text: &str) -> Result<String, String> {
    match text.contains(|letter: char| letter.is_control() || letter == char::REPLACEMENT_CHARACTER)
    {
        true => Err(format!("{} is not plain text", quoted(text))),
        false => Ok(text.into()),
    }
}

fn size(text: &str) -> Result<u64, String> {
    let size = text.parse().ok().filter(|size| *size > 0);
    size.ok_or_else(|| format!("{} is not a size", quoted(text)))
}

fn references(text: &str) -> Result<Vec<StorePath>, String> {
    let paths = text.split_ascii_whitespace().map(StorePath::from_base_name);
    paths.collect::<Result<BTreeSet<_>, _>>().map(Vec::from_iter)
}

fn deriver(text: &str) -> Result<Option<StorePath>, String> {
    (text != "unknown-deriver").then(|| StorePath::from_base_name(text)).transpose()
}

impl fmt::Display for NarInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { info, url, compression, file_hash, file_bytes } = self;
        writeln!(formatter, "StorePath: {}\nURL: {url}\nCompression: {compression}", info.path)?;
        if let Some(hash) = file_hash {
            writeln!(formatter, "FileHash: {}", format_sha256(hash))?;
        }
        if let Some(bytes) = file_bytes {
            writeln!(formatter, "FileSize: {bytes}")?;
        }
        writeln!(formatter, "NarHash: {}", format_sha256(&info.nar_hash))?;
        writeln!(formatter, "NarSize: {}", info.nar_bytes)?;
        let references: Vec<_> = info.references.iter().map(StorePath::base_name).collect();
        writeln!(formatter, "References: {}", references.join(" "))?;
        if let Some(deriver) = &info.deriver {
            writeln!(formatter, "Deriver: {}", deriver.base_name())?;
        }
        for signature in &info.signatures {
            writeln!(formatter, "Sig: {signature}")?;
        }
        info.ca.iter().try_for_each(|address| writeln!(formatter, "CA: {address}"))
    }
}
