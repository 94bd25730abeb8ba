//! A text file named on the command line, where `-` is standard input.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::mem;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tally_model::failure::{Failure, Result};
use tally_model::text;
use tally_model::units::Size;

const MAX_BYTES: u64 = 512 << 20;
/// How far to look into a larger file, which is of use only if it can be taken line by line.
const GLIMPSE_BYTES: u64 = 1 << 20;

pub(crate) struct Input {
    /// What to call it in a message.
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Input {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Stream::open(path)?.into_input()
    }
}

/// An input that has not been read yet, and whose end may be far off.
pub(crate) struct Stream {
    pub(crate) name: String,
    pub(crate) reader: Box<dyn BufRead + Send>,
    /// Whether it is known to be too large to read whole.
    pub(crate) is_too_large: bool,
}

impl Stream {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            let reader = Box::new(BufReader::new(io::stdin()));
            let status = rustix::fs::fstat(io::stdin());
            let is_too_large = status.is_ok_and(|status| status.st_size as u64 > MAX_BYTES);
            return Ok(Self { name: "standard input".into(), reader, is_too_large });
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        let is_too_large = file.metadata().is_ok_and(|file| file.len() > MAX_BYTES);
        Ok(Self { name, reader: Box::new(BufReader::new(file)), is_too_large })
    }

    /// The first answer that `judge` has to one of the first lines. No line is used up.
    pub(crate) fn peek<T>(
        &mut self,
        most_lines: usize,
        judge: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let (mut head, mut answer, mut has_ended) = (Vec::new(), None, false);
        let most_bytes = if self.is_too_large { GLIMPSE_BYTES } else { MAX_BYTES + 1 };
        let mut reader = mem::replace(&mut self.reader, Box::new(io::empty())).take(most_bytes);
        for _ in 0..most_lines {
            let start = head.len();
            reader.read_until(b'\n', &mut head).map_err(|error| unreadable(&self.name, &error))?;
            answer = judge(&text::decode_lossy(&head[start..]));
            // A terminal tells of its end only once.
            has_ended = !head[start..].ends_with(b"\n");
            if answer.is_some() || has_ended {
                break;
            }
        }
        reader.set_limit(if has_ended { 0 } else { u64::MAX });
        self.reader = Box::new(Cursor::new(head).chain(reader));
        Ok(answer)
    }

    pub(crate) fn into_input(self) -> Result<Input> {
        let Self { name, reader, is_too_large } = self;
        let bytes = if is_too_large { Err(too_large()) } else { read_bounded(reader) };
        let bytes = bytes.map_err(|error| unreadable(&name, &error))?;
        match text::decode(&bytes) {
            Ok(text) if text.trim().is_empty() => Err(Failure::bad_input("it is empty").at(name)),
            Ok(text) => Ok(Input { name, text }),
            Err(problem) => Err(Failure::bad_input(problem).at(name)),
        }
    }
}

fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::bad_input(format!("cannot read it: {error}")).at(name)
}

fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than {}", Size(MAX_BYTES)))
}

/// Whether both paths lead to one file, so that writing one would destroy the other.
pub(crate) fn is_same_file(left: &Path, right: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(left).is_some_and(|left| Some(left) == identity(right))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_too_large_is_refused_unread() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_BYTES + 1).unwrap();
        let mut stream = Stream::open(file.path()).unwrap();
        // A clone shares the position, which shows how much was read.
        stream.reader = Box::new(BufReader::new(file.as_file().try_clone().unwrap()));
        assert_eq!(stream.peek(20, |_| None::<()>).ok(), Some(None));
        assert!(stream.into_input().is_err());
        assert!(io::Seek::stream_position(&mut file.as_file()).unwrap() < 2 * GLIMPSE_BYTES);
    }
}
