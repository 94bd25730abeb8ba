//! The values that both ends of the daemon protocol are made of.
//!
//! A number is eight bytes, least significant first. A string is its length, its bytes, and zeros
//! up to a multiple of eight. A list is its length and its items.

use std::io::{self, ErrorKind};

use tally_model::nix::{PathInfo, StorePath};
use tokio::io::{AsyncRead, AsyncReadExt, BufReader};

use super::Registration;
use crate::narinfo::MAX_SIGNATURES;

/// The most bytes in a path, hash, signature or other name.
pub const MAX_NAME_BYTES: u64 = 4096;
/// The most items in a list that is kept.
pub(crate) const MAX_ITEMS: u64 = 1 << 18;
const BUFFER_BYTES: usize = 64 * 1024;

/// The error for something that the protocol does not allow.
pub fn invalid(what: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, what.into())
}

fn padding(length: u64) -> u64 {
    length.wrapping_neg() % 8
}

/// Values gathered to be written at once.
#[derive(Clone, Debug, Default)]
pub struct Message(Vec<u8>);

impl Message {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Appends another message.
    pub fn and(mut self, other: &Self) -> Self {
        self.0.extend(&other.0);
        self
    }

    /// Adds a number, or a flag as 0 or 1.
    pub fn number(mut self, number: impl Into<u64>) -> Self {
        self.0.extend(number.into().to_le_bytes());
        self
    }

    pub fn string(self, string: impl AsRef<[u8]>) -> Self {
        let (string, length) = (string.as_ref(), string.as_ref().len() as u64);
        let mut message = self.number(length);
        message.0.extend(string);
        message.0.extend((0..padding(length)).map(|_| 0));
        message
    }

    /// Adds a list, with a function that adds one item.
    pub fn list<T>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        add: impl FnMut(Self, T) -> Self,
    ) -> Self {
        let items = items.into_iter();
        let message = self.number(items.len() as u64);
        items.fold(message, add)
    }

    pub fn path(self, path: &StorePath) -> Self {
        self.string(path.as_str())
    }

    /// Adds what is known of a path, without the path itself.
    pub fn path_info(self, info: &PathInfo) -> Self {
        let (registration_time, built_here) = (0_u64, false);
        self.string(info.deriver.as_ref().map_or("", StorePath::as_str))
            .string(info.nar_hash.to_string())
            .list(&info.references, Self::path)
            .number(registration_time)
            .number(info.nar_bytes)
            .number(built_here)
            .list(&info.signatures, Self::string)
            .string(info.ca.as_deref().unwrap_or_default())
    }
}

/// Reads values. No length that the other end claims is trusted with memory.
#[derive(Debug)]
pub struct Reader<R>(BufReader<R>);

impl<R: AsyncRead + Unpin> Reader<R> {
    /// Reads from a stream, which needs no buffer of its own.
    pub fn new(stream: R) -> Self {
        Self(BufReader::with_capacity(BUFFER_BYTES, stream))
    }

    /// The stream, for bytes that are not values, such as a NAR.
    pub fn raw(&mut self) -> &mut BufReader<R> {
        &mut self.0
    }

    pub async fn number(&mut self) -> io::Result<u64> {
        self.0.read_u64_le().await
    }

    /// Reads the length of a list or string that may be at most `limit`.
    pub async fn length(&mut self, limit: u64) -> io::Result<u64> {
        match self.number().await? {
            length if length <= limit => Ok(length),
            length => Err(invalid(format!("a length of {length} where {limit} is the most"))),
        }
    }

    /// Reads a string of any length, and keeps its first `kept_bytes`.
    pub(crate) async fn start_of_string(&mut self, kept_bytes: u64) -> io::Result<Vec<u8>> {
        let length = self.number().await?;
        self.content(length, kept_bytes).await
    }

    /// Reads a string of at most `max_bytes`.
    pub async fn string(&mut self, max_bytes: u64) -> io::Result<Vec<u8>> {
        let length = self.length(max_bytes).await?;
        self.content(length, length).await
    }

    /// Reads a short string of UTF-8.
    pub async fn name(&mut self) -> io::Result<String> {
        let bytes = self.string(MAX_NAME_BYTES).await?;
        String::from_utf8(bytes).map_err(|_| invalid("a name that is not UTF-8"))
    }

    /// Reads a list of at most `max_items` short strings.
    pub async fn names(&mut self, max_items: u64) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for _ in 0..self.length(max_items).await? {
            names.push(self.name().await?);
        }
        Ok(names)
    }

    pub async fn path(&mut self) -> io::Result<StorePath> {
        self.name().await?.parse().map_err(invalid)
    }

    pub async fn paths(&mut self) -> io::Result<Vec<StorePath>> {
        let mut paths = Vec::new();
        for _ in 0..self.length(MAX_ITEMS).await? {
            paths.push(self.path().await?);
        }
        Ok(paths)
    }

    /// Reads what [`Message::path_info`] adds.
    pub async fn path_info(&mut self, path: StorePath) -> io::Result<PathInfo> {
        Ok(self.registration(path).await?.info)
    }

    /// Reads a path's description, with how the path entered its store.
    pub(super) async fn registration(&mut self, path: StorePath) -> io::Result<Registration> {
        let unless_empty = |name: String| Some(name).filter(|name| !name.is_empty());
        let deriver = unless_empty(self.name().await?);
        let deriver = deriver.map(|name| name.parse().map_err(invalid)).transpose()?;
        let nar_hash = self.name().await?.parse().map_err(invalid)?;
        let mut references = self.paths().await?;
        references.sort();
        let entered_secs = self.number().await?;
        let nar_bytes = self.number().await?;
        let is_built_here = self.number().await? != 0;
        let signatures = self.names(MAX_SIGNATURES as u64).await?;
        let ca = unless_empty(self.name().await?);
        let info = PathInfo { path, nar_hash, nar_bytes, references, deriver, ca, signatures };
        Ok(Registration { info, entered_secs, is_built_here })
    }

    async fn content(&mut self, length: u64, kept_bytes: u64) -> io::Result<Vec<u8>> {
        let mut kept = vec![0; length.min(kept_bytes) as usize];
        self.0.read_exact(&mut kept).await?;
        let mut rest = (&mut self.0).take(length - kept.len() as u64);
        tokio::io::copy_buf(&mut rest, &mut tokio::io::sink()).await?;
        if rest.limit() > 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let mut zeros = [0; 8];
        self.0.read_exact(&mut zeros[..padding(length) as usize]).await?;
        if zeros == [0; 8] { Ok(kept) } else { Err(invalid("padding that is not zero")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn strings_of_every_padding_come_back() {
        let names: Vec<String> = (0..=17).map(|length| "x".repeat(length)).collect();
        let message = Message::default().list(&names, Message::string);
        assert_eq!(message.as_bytes().len() % 8, 0);
        assert_eq!(Reader::new(message.as_bytes()).names(18).await.unwrap(), names);
    }

    #[tokio::test]
    async fn the_rest_of_a_long_string_is_skipped() {
        let message = Message::default().string("a long line").number(7_u64);
        let mut reader = Reader::new(message.as_bytes());
        assert_eq!(reader.start_of_string(6).await.unwrap(), b"a long");
        assert_eq!(reader.number().await.unwrap(), 7);
    }

    #[tokio::test]
    async fn a_huge_length_is_an_error_and_not_an_allocation() {
        let message = Message::default().number(u64::MAX).number(0_u64);
        let reader = || Reader::new(message.as_bytes());
        assert_eq!(reader().name().await.unwrap_err().kind(), ErrorKind::InvalidData);
        assert_eq!(reader().paths().await.unwrap_err().kind(), ErrorKind::InvalidData);
        let error = reader().start_of_string(4).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnexpectedEof);
    }

    #[tokio::test]
    async fn padding_must_be_zero() {
        let message = Message::default().number(1_u64).number(u64::MAX);
        let error = Reader::new(message.as_bytes()).name().await.unwrap_err();
        assert_eq!(error.to_string(), "padding that is not zero");
    }
}
