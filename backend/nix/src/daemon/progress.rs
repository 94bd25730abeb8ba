//! What the daemon says between a request and its answer: log lines, activities, perhaps an error.

use std::io;

use tokio::io::AsyncRead;

use super::wire::{MAX_ITEMS, Reader, invalid};
use crate::tools::without_colours;

pub(super) const NEXT: u64 = 0x6f6c_6d67;
pub(super) const LAST: u64 = 0x616c_7473;
pub(super) const ERROR: u64 = 0x6378_7470;
pub(super) const START_ACTIVITY: u64 = 0x5354_5254;
pub(super) const STOP_ACTIVITY: u64 = 0x5354_4f50;
pub(super) const RESULT: u64 = 0x5253_4c54;

/// The kinds of activity for a builder that runs, and for one that waits for a lock or a user.
pub(super) const BUILDING: u64 = 105;
pub(super) const WAITING_TO_BUILD: u64 = 111;

pub(super) const BUILD_LOG_LINE: u64 = 101;
const POST_BUILD_LOG_LINE: u64 = 107;

/// A longer line or message is cut off.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// One line of a build's log, without its line end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Log<'a> {
    /// What the builder wrote, byte for byte.
    Builder(&'a [u8]),
    /// A warning or other message of Nix's own, as plain text. It may span lines.
    Nix(&'a str),
}

impl Log<'_> {
    /// The line, whoever wrote it.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Builder(line) => line,
            Self::Nix(message) => message.as_bytes(),
        }
    }
}

/// A listener that only traces, for operations whose messages nobody is waiting to read.
pub(super) fn trace(line: Log<'_>) {
    tracing::debug!("Nix says: {}", String::from_utf8_lossy(line.as_bytes()));
}

/// Reads up to the answer, or through the message of an error that takes its place.
pub(super) async fn follow(
    reader: &mut Reader<impl AsyncRead + Unpin>,
    log: impl FnMut(Log<'_>),
) -> io::Result<Result<(), String>> {
    follow_activities(reader, log, |_| {}).await
}

/// Like [`follow`], and tells `started` the kind of each activity that starts.
pub(super) async fn follow_activities(
    reader: &mut Reader<impl AsyncRead + Unpin>,
    mut log: impl FnMut(Log<'_>),
    mut started: impl FnMut(u64),
) -> io::Result<Result<(), String>> {
    loop {
        match reader.number().await? {
            LAST => return Ok(Ok(())),
            ERROR => return Ok(Err(error(reader).await?)),
            NEXT => log(Log::Nix(&message(reader).await?)),
            START_ACTIVITY => {
                let (_id, _level) = (reader.number().await?, reader.number().await?);
                let kind = reader.number().await?;
                started(kind);
                if kind == WAITING_TO_BUILD {
                    log(Log::Nix(&message(reader).await?));
                } else {
                    let _description = reader.start_of_string(0).await?;
                }
                first_text_field(reader).await?;
                let _parent = reader.number().await?;
            }
            STOP_ACTIVITY => {
                let _id = reader.number().await?;
            }
            RESULT => {
                let (_id, kind) = (reader.number().await?, reader.number().await?);
                let text = first_text_field(reader).await?;
                if let (BUILD_LOG_LINE | POST_BUILD_LOG_LINE, Some(line)) = (kind, text) {
                    log(Log::Builder(&line));
                }
            }
            other => return Err(invalid(format!("an unknown kind of message, {other:#x}"))),
        }
    }
}

/// Reads one of Nix's messages as plain text.
pub(super) async fn message(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<String> {
    Ok(without_colours(&reader.start_of_string(MAX_LINE_BYTES).await?))
}

async fn error(reader: &mut Reader<impl AsyncRead + Unpin>) -> io::Result<String> {
    let (_type, _level, _name) =
        (reader.name().await?, reader.number().await?, reader.name().await?);
    let text = message(reader).await?;
    let _has_position = reader.number().await?;
    for _trace in 0..reader.length(MAX_ITEMS).await? {
        let (_has_position, _hint) = (reader.number().await?, reader.start_of_string(0).await?);
    }
    Ok(text)
}

async fn first_text_field(
    reader: &mut Reader<impl AsyncRead + Unpin>,
) -> io::Result<Option<Vec<u8>>> {
    let mut first = None;
    for _ in 0..reader.length(MAX_ITEMS).await? {
        match reader.number().await? {
            0 => _ = reader.number().await?,
            1 => first = first.or(Some(reader.start_of_string(MAX_LINE_BYTES).await?)),
            other => return Err(invalid(format!("an unknown kind of field, {other}"))),
        }
    }
    Ok(first)
}
