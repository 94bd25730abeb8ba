//! The end of a log whose file may not grow, for its limit or for the disk's sake.
//!
//! Readers follow a log by offset, so its file is only ever appended to. The newest bytes wait
//! here, in memory, and are appended when the log closes.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tally_model::AttemptId;
use tally_model::units::Size;

/// How much of its end an overlong log keeps, unless that is more than half of its limit.
const END_BYTES: u64 = 256 << 10;
pub(crate) const LOST_END: &str =
    "\n[tally: the log was cut here, and its end was lost when the service restarted]\n";

#[derive(Debug, Default)]
pub(crate) struct Overflows(Mutex<HashMap<AttemptId, Overflow>>);

impl Overflows {
    pub(crate) fn lock(&self) -> MutexGuard<'_, HashMap<AttemptId, Overflow>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    Limit(Size),
    Disk,
}

/// The end of one log. Its offsets count the bytes that the sender has sent.
#[derive(Debug)]
pub(crate) struct Overflow {
    cause: Cause,
    /// Where the file stops.
    start: u64,
    /// Where `end` stops.
    next: u64,
    /// How far the sender has got. After a restart that is beyond `next`, until it has caught up.
    sent: u64,
    end: VecDeque<u8>,
    most_bytes: u64,
    is_closed: bool,
}

/// How much of a log's limit is set aside for its end.
pub(crate) fn end_bytes(max_log_bytes: u64) -> u64 {
    END_BYTES.min(max_log_bytes / 2)
}

/// What of a piece at `offset` lies beyond `length`. Nothing, if it would leave a gap.
pub(crate) fn beyond(length: u64, offset: u64, piece: &[u8]) -> &[u8] {
    let known = length.checked_sub(offset).and_then(|known| usize::try_from(known).ok());
    known.and_then(|known| piece.get(known..)).unwrap_or_default()
}

impl Overflow {
    pub(crate) fn new(cause: Cause, start: u64, most_bytes: u64) -> Self {
        Self {
            cause,
            start,
            next: start,
            sent: start,
            end: VecDeque::new(),
            most_bytes,
            is_closed: false,
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Takes a piece, and says which offset to send next.
    pub(crate) fn push(&mut self, offset: u64, piece: &[u8]) -> u64 {
        // After a restart, the sender has to repeat only what would be kept.
        self.sent = self.sent.max(offset.saturating_add(piece.len() as u64));
        let kept_from = self.sent.saturating_sub(self.most_bytes);
        if self.next < kept_from {
            self.next = kept_from;
            self.end.clear();
        }
        let new = beyond(self.next, offset, piece);
        self.next = self.next.saturating_add(new.len() as u64);
        if !self.is_closed {
            self.end.extend(new);
            self.keep_only(self.most_bytes as usize);
        }
        self.next
    }

    pub(crate) fn keep_only(&mut self, bytes: usize) {
        self.end.drain(..self.end.len().saturating_sub(bytes));
    }

    /// Call it once the file has the [`Overflow::rest`].
    pub(crate) fn close(&mut self) {
        (self.is_closed, self.end) = (true, VecDeque::new());
    }

    /// What the file still lacks.
    pub(crate) fn rest(&self) -> Vec<u8> {
        if self.is_closed {
            return Vec::new();
        }
        let why = match self.cause {
            Cause::Limit(limit) => format!("the log reached its limit of {limit}"),
            Cause::Disk => "the service's disk is nearly full".into(),
        };
        let note = match self.next - self.start - self.end.len() as u64 {
            0 => String::new(),
            bytes => format!("\n[tally: {why}; {} is left out here]\n", Size(bytes)),
        };
        let last_note = if self.sent > self.next { LOST_END } else { "" };
        note.bytes().chain(self.end.iter().copied()).chain(last_note.bytes()).collect()
    }
}
