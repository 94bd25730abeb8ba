//! A text file named on the command line, where `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tally_protocol::text;
use tally_protocol::units::Size;

use crate::failure::{Failure, Result};

const MAX_BYTES: u64 = 512 << 20;

pub(crate) struct Input {
    /// What to call it in a message.
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Input {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = match path.to_str() {
            Some("-") => ("standard input".into(), read_bounded(io::stdin())),
            _ => (path.display().to_string(), File::open(path).and_then(read_bounded)),
        };
        let bytes = bytes.map_err(|error| format!("cannot read it: {error}"));
        match bytes.and_then(|bytes| text::decode(&bytes)) {
            Ok(text) if text.trim().is_empty() => Err(Failure::bad_input("it is empty").at(name)),
            Ok(text) => Ok(Self { name, text }),
            Err(problem) => Err(Failure::bad_input(problem).at(name)),
        }
    }
}

fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {}", Size(MAX_BYTES))));
    }
    Ok(bytes)
}

/// Serde's message with words in place of Rust's names for numbers.
pub(crate) fn in_plain_words(message: &str) -> String {
    let whole = "a whole number, 0 or more";
    let types = [("u32", whole), ("u64", whole), ("i64", "a whole number"), ("f64", "a number")];
    let plain = |(name, words)| Some(format!("{}{words}", message.strip_suffix(name)?));
    types.into_iter().find_map(plain).unwrap_or_else(|| message.into())
}

/// The number, from 1, of the line that holds this byte.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
