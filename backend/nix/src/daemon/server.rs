//! The daemon's end of the protocol: reading what a client sends, and wording the replies.
//!
//! It decides nothing. No length that a client claims is believed beyond a fixed limit.

mod reply;
mod request;
mod resolved;
mod skip;
mod upload;

use std::io;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

pub use self::reply::{Activity, Outcome, answer, error, note};
pub use self::request::{Outputs, Request, Wanted};
pub use self::upload::{Frames, Incoming};
use super::progress::{ERROR, LAST};
use super::wire::{Message, Reader, invalid};
use super::{CLIENT_MAGIC, DAEMON_MAGIC, NEWEST_VERSION, OLDEST_VERSION};

/// A client that has said which version it speaks, and waits to be welcomed or turned away.
#[derive(Clone, Copy, Debug)]
pub struct Greeting {
    version: u64,
}

impl Greeting {
    /// Does the first half of the handshake, up to the client's version.
    pub async fn exchange(
        reader: &mut Reader<impl AsyncRead + Unpin>,
        writer: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<Self> {
        if reader.number().await? != CLIENT_MAGIC {
            return Err(invalid(
                "this is not how Nix greets; the address must start with ssh-ng://",
            ));
        }
        let ours = Message::default().number(DAEMON_MAGIC).number(NEWEST_VERSION);
        writer.write_all(ours.as_bytes()).await?;
        writer.flush().await?;
        let greeting = Self { version: reader.number().await? };
        let has_cpu_affinity = greeting.is_at_least(14) && reader.number().await? != 0;
        for _affinity_or_reserve_space in
            0..u8::from(has_cpu_affinity) + u8::from(greeting.is_at_least(11))
        {
            reader.number().await?;
        }
        Ok(greeting)
    }

    /// Fails unless the client's version is one that is spoken here, or a later one of the same
    /// major number, whose clients speak ours too.
    pub fn check(self) -> Result<(), String> {
        if (OLDEST_VERSION..0x200).contains(&self.version) {
            return Ok(());
        }
        let (major, minor) = (self.version >> 8, self.version & 0xff);
        Err(format!(
            "Tally speaks the daemon protocols 1.34 and 1.35, not {major}.{minor}; \
             use Nix 2.8 or later, or Lix"
        ))
    }

    /// Completes the handshake. A client that is not `trusted` sends whole `.drv` closures, if its
    /// version has a way to be told.
    pub fn welcome(self, trusted: bool) -> Message {
        self.introduction(if trusted { 1 } else { 2 }).number(LAST)
    }

    /// Ends the handshake with an error, in the form that the client's version reads.
    pub fn refusal(self, why: &str) -> Message {
        let (unknown_trust, exit_status) = (0, 1_u64);
        if self.is_at_least(26) {
            self.introduction(unknown_trust).and(&error(why))
        } else {
            Message::default().number(ERROR).string(why).number(exit_status)
        }
    }

    fn introduction(self, trust: u64) -> Message {
        let mut message = Message::default();
        if self.is_at_least(33) {
            message = message.string(concat!("Tally ", env!("CARGO_PKG_VERSION")));
        }
        if self.is_at_least(35) { message.number(trust) } else { message }
    }

    fn is_at_least(self, minor: u64) -> bool {
        self.version >= 0x100 | minor
    }
}
