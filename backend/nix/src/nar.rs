//! Nix archives: checking one as it streams by, and those of single files.
//!
//! Tally never packs or unpacks a tree, which it leaves to Nix. It only needs a validator that is
//! fed from an async stream. `nix-nar` pulls from a blocking `Read`, which would take a thread for
//! each transfer, and it takes only UTF-8 names. `nix-compat` is under the GPL.

use std::mem::take;

use tally_model::nix::{PathInfo, StorePath};

use crate::ca::{ContentAddress, Method};
use crate::daemon::wire::Message;
use crate::hash;
use crate::message::quoted;

const MAGIC: &str = "nix-archive-1";
const MAX_NAME_BYTES: u64 = 255;
const MAX_TARGET_BYTES: u64 = 4095;
const MAX_DEPTH: usize = 1024;

/// The NAR of a plain file: one that is regular and not executable.
pub fn from_file(content: &[u8]) -> Vec<u8> {
    let (head, tail) = around_file(content.len() as u64);
    [&head, content, &tail].concat()
}

/// The bytes that a plain file's NAR has before and after a content of this length.
pub(crate) fn around_file(bytes: u64) -> (Vec<u8>, Vec<u8>) {
    let head = [MAGIC, "(", "type", "regular", "contents"];
    let head = head.into_iter().fold(Message::default(), Message::string).number(bytes);
    let padding = vec![0; (bytes.wrapping_neg() % 8) as usize];
    (head.as_bytes().into(), [&padding, Message::default().string(")").as_bytes()].concat())
}

/// The content of the plain file that this NAR holds.
pub fn to_file(nar: &[u8]) -> Result<&[u8], String> {
    let mut validator = Validator::default();
    let content = validator.feed_all(nar)?;
    validator.finish()?;
    validator.is_plain_file().then_some(content).ok_or_else(|| "it is not a plain file".into())
}

/// A text as Nix adds it to a store, as with `builtins.toFile` or a `.drv`, and its NAR.
pub fn from_text(
    name: &str,
    text: &[u8],
    mut references: Vec<StorePath>,
) -> Result<(PathInfo, Vec<u8>), String> {
    references.sort_unstable();
    references.dedup();
    let address = ContentAddress::sha256(Method::Text, hash::sha256(text));
    let nar = from_file(text);
    let info = PathInfo {
        path: address.path(name, &references)?,
        nar_hash: hash::sha256(&nar),
        nar_bytes: nar.len() as u64,
        references,
        deriver: None,
        ca: Some(address.to_string()),
        signatures: Vec::new(),
    };
    Ok((info, nar))
}

/// Accepts exactly what Nix writes, in pieces of any size and in bounded memory.
#[derive(Debug, Default)]
pub struct Validator {
    next: Next,
    part: Part,
    /// The part of the current length or string that has arrived. Files' contents are not kept.
    pending: Vec<u8>,
    /// The latest name in each open directory.
    directories: Vec<Vec<u8>>,
    plain_file: bool,
    offset: u64,
}

/// What the next string is to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Next {
    #[default]
    Magic,
    Open,
    TypeKey,
    Type,
    FileKey,
    ExecutableValue,
    ContentsKey,
    Contents,
    TargetKey,
    Target,
    Close,
    EntryOrClose,
    EntryOpen,
    NameKey,
    Name,
    NodeKey,
    EntryClose,
    Nothing,
}

/// A string is its length in eight bytes, its body, and zeros up to a multiple of eight.
#[derive(Clone, Copy, Debug, Default)]
enum Part {
    #[default]
    Length,
    Body {
        left_bytes: u64,
        padding_bytes: u64,
    },
}

impl Validator {
    /// Takes bytes up to the NAR's end, and says how many those were. This finds the end of a NAR
    /// in a stream that goes on.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<usize, String> {
        Ok(self.advance(bytes)?.0)
    }

    /// Takes bytes that must all belong to the NAR. Returns those of them that are the content of a
    /// NAR that is one plain file.
    pub fn feed_all<'a>(&mut self, bytes: &'a [u8]) -> Result<&'a [u8], String> {
        match self.advance(bytes)? {
            (taken, content) if taken == bytes.len() => Ok(content),
            _ => Err(self.malformed("there is more after its end")),
        }
    }

    /// Whether the NAR has ended.
    pub fn is_complete(&self) -> bool {
        self.next == Next::Nothing
    }

    /// Fails unless the NAR has ended.
    pub fn finish(&self) -> Result<(), String> {
        self.is_complete().then_some(()).ok_or_else(|| self.malformed("it ends too soon"))
    }

    /// Whether the NAR is one regular file that is not executable.
    pub(crate) fn is_plain_file(&self) -> bool {
        self.plain_file
    }

    fn malformed(&self, why: &str) -> String {
        format!("its NAR is malformed near byte {}: {why}", self.offset)
    }

    fn advance<'a>(&mut self, bytes: &'a [u8]) -> Result<(usize, &'a [u8]), String> {
        let (mut rest, mut content) = (bytes, &bytes[..0]);
        while !rest.is_empty() && !self.is_complete() {
            let wanted_bytes = match self.part {
                Part::Length => 8 - self.pending.len() as u64,
                Part::Body { left_bytes: 0, padding_bytes } => padding_bytes,
                Part::Body { left_bytes, .. } => left_bytes,
            };
            let piece;
            (piece, rest) = rest.split_at(wanted_bytes.min(rest.len() as u64) as usize);
            if self.plain_file
                && self.next == Next::Contents
                && matches!(self.part, Part::Body { left_bytes: 1.., .. })
            {
                content = piece;
            }
            self.take_piece(piece).map_err(|why| self.malformed(&why))?;
            self.offset += piece.len() as u64;
        }
        Ok((bytes.len() - rest.len(), content))
    }

    /// Takes bytes that lie within one length, body or padding.
    fn take_piece(&mut self, piece: &[u8]) -> Result<(), String> {
        match &mut self.part {
            Part::Length => {
                self.pending.extend_from_slice(piece);
                if let Ok(length) = self.pending[..].try_into().map(u64::from_le_bytes) {
                    self.pending.clear();
                    self.begin_string(length)?;
                }
            }
            Part::Body { left_bytes: 0, padding_bytes } => {
                if piece.iter().any(|byte| *byte != 0) {
                    return Err("the padding is not zero".into());
                }
                *padding_bytes -= piece.len() as u64;
            }
            Part::Body { left_bytes, .. } => {
                *left_bytes -= piece.len() as u64;
                if self.next != Next::Contents {
                    self.pending.extend_from_slice(piece);
                }
            }
        }
        if let Part::Body { left_bytes: 0, padding_bytes: 0 } = self.part {
            let mut string = take(&mut self.pending);
            self.next = self.after(&string)?;
            string.clear();
            (self.pending, self.part) = (string, Part::Length);
        }
        Ok(())
    }

    fn begin_string(&mut self, length: u64) -> Result<(), String> {
        let (what, max_bytes) = match self.next {
            Next::Contents => ("file", u64::MAX),
            Next::Name => ("name", MAX_NAME_BYTES),
            Next::Target => ("link's target", MAX_TARGET_BYTES),
            _ => ("keyword", MAGIC.len() as u64),
        };
        if length > max_bytes {
            return Err(format!("a {what} cannot have {length} bytes"));
        }
        self.part = Part::Body { left_bytes: length, padding_bytes: length.wrapping_neg() % 8 };
        Ok(())
    }

    /// The grammar of a NAR: what may follow this string.
    fn after(&mut self, string: &[u8]) -> Result<Next, String> {
        Ok(match (self.next, string) {
            (Next::Magic, _) if string == MAGIC.as_bytes() => Next::Open,
            (Next::Open, b"(") => Next::TypeKey,
            (Next::TypeKey, b"type") => Next::Type,
            (Next::Type, b"regular") => Next::FileKey,
            (Next::Type, b"symlink") => Next::TargetKey,
            (Next::Type, b"directory") if self.directories.len() == MAX_DEPTH => {
                return Err(format!("directories are nested more than {MAX_DEPTH} deep"));
            }
            (Next::Type, b"directory") => {
                self.directories.push(Vec::new());
                Next::EntryOrClose
            }
            (Next::FileKey, b"executable") => Next::ExecutableValue,
            (Next::FileKey, b"contents") => {
                self.plain_file = self.directories.is_empty();
                Next::Contents
            }
            (Next::ExecutableValue, b"") => Next::ContentsKey,
            (Next::ContentsKey, b"contents") => Next::Contents,
            (Next::Contents, _) => Next::Close,
            (Next::TargetKey, b"target") => Next::Target,
            (Next::Target, [_, ..]) if !string.contains(&0) => Next::Close,
            (Next::EntryOrClose, b"entry") => Next::EntryOpen,
            (Next::EntryOpen, b"(") => Next::NameKey,
            (Next::NameKey, b"name") => Next::Name,
            (Next::Name, name) => {
                self.enter(name)?;
                Next::NodeKey
            }
            (Next::NodeKey, b"node") => Next::Open,
            (Next::EntryClose, b")") => Next::EntryOrClose,
            (Next::Close | Next::EntryOrClose, b")") => {
                if self.next == Next::EntryOrClose {
                    self.directories.pop();
                }
                if self.directories.is_empty() { Next::Nothing } else { Next::EntryClose }
            }
            _ => return Err(format!("{} does not belong here", quoted(string))),
        })
    }

    fn enter(&mut self, name: &[u8]) -> Result<(), String> {
        if matches!(name, b"" | b"." | b"..") || name.contains(&b'/') || name.contains(&0) {
            return Err(format!("{} cannot be the name of a file", quoted(name)));
        }
        let latest = self.directories.last_mut().expect("entries lie in directories");
        if name <= latest.as_slice() {
            return Err(format!("the entry {} is repeated or out of order", quoted(name)));
        }
        name.clone_into(latest);
        Ok(())
    }
}
