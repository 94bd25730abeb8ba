//! What must hold of the protocol's and the NARs' readers on any input. The tests here check it on
//! seeded input, and `cargo fuzz` on what it finds.

pub mod samples;

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tally_nix::daemon::server::{Frames, Greeting, Incoming, Request};
use tally_nix::daemon::wire::Reader;
use tally_nix::nar::Validator;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};

/// What a daemon made of a client's bytes.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Heard {
    /// The requests.
    pub requests: Vec<Request>,
    /// The NARs of the uploads that ended as they should.
    pub nars: Vec<Vec<u8>>,
    /// Whether there was nothing wrong with any of it.
    pub is_sound: bool,
}

/// Reads a session. The result must not depend on the pieces in which it comes.
pub fn read_session(input: &[u8]) -> Heard {
    let [whole, in_pieces] = [usize::MAX, 7].map(|piece_bytes| {
        let mut heard = Heard { is_sound: true, ..Heard::default() };
        let ended = finish(listen(Pieces { input, piece_bytes }, &mut heard));
        heard.is_sound &= ended.is_ok();
        heard
    });
    assert_eq!(whole, in_pieces);
    assert!(whole.nars.iter().all(|nar| read_nar(nar) == Some(nar.len())));
    whole
}

/// The length of the NAR that the input starts with, if it does. That too must not depend on the
/// pieces, and no shorter part may pass for a NAR.
pub fn read_nar(input: &[u8]) -> Option<usize> {
    let length = |input: &[u8], piece_bytes| {
        let mut validator = Validator::default();
        let taken = input.chunks(piece_bytes).map(|piece| validator.feed(piece).ok());
        taken.sum::<Option<usize>>().filter(|_| validator.is_complete())
    };
    let whole = length(input, usize::MAX);
    assert_eq!(whole, length(input, 3));
    assert!(whole.is_none_or(|bytes| length(&input[..bytes - 1], usize::MAX).is_none()));
    whole
}

async fn listen(client: Pieces<'_>, heard: &mut Heard) -> io::Result<()> {
    let mut reader = Reader::new(client);
    let greeting = Greeting::exchange(&mut reader, &mut tokio::io::sink()).await?;
    greeting.check().map_err(io::Error::other)?;
    while let Some(request) = Request::read(&mut reader).await? {
        heard.requests.push(request.clone());
        let mut frames = Frames::new(&mut reader);
        let incoming = match request {
            Request::AddToStoreNar(info) => Ok(Incoming::one(&mut frames, info)),
            Request::AddMultipleToStore { .. } => Incoming::several(&mut frames).await,
            Request::AddToStore { .. } | Request::Unsupported { has_frames: true, .. } => {
                frames.skip().await?;
                continue;
            }
            _ => continue,
        };
        match async { nars(incoming?).await }.await {
            Ok(nars) => heard.nars.extend(nars),
            Err(_) => heard.is_sound = false,
        }
        frames.skip().await?;
    }
    Ok(())
}

async fn nars(mut incoming: Incoming<impl AsyncRead + Unpin>) -> io::Result<Vec<Vec<u8>>> {
    let mut nars = Vec::new();
    while let Some(info) = incoming.next().await? {
        let mut nar = Vec::new();
        assert_eq!(incoming.read_to_end(&mut nar).await? as u64, info.nar_bytes);
        nars.push(nar);
    }
    Ok(nars)
}

/// Nothing here waits, so a reader that does is stuck.
fn finish<T>(reading: impl Future<Output = T>) -> T {
    futures_util::FutureExt::now_or_never(reading).expect("the reader waits for more than there is")
}

struct Pieces<'a> {
    input: &'a [u8],
    piece_bytes: usize,
}

impl AsyncRead for Pieces<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (piece, rest) =
            self.input.split_at(self.input.len().min(self.piece_bytes).min(buffer.remaining()));
        buffer.put_slice(piece);
        self.input = rest;
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const SEEDS: u64 = 300;

    #[test]
    fn a_sound_session_is_heard_as_it_was_meant() {
        for seed in 0..SEEDS {
            let (bytes, meant) = samples::session(&mut Rng::with_seed(seed));
            assert_eq!(read_session(&bytes), meant, "seed {seed}");
        }
    }

    #[test]
    fn a_truncated_session_yields_nothing_that_the_whole_does_not() {
        for seed in 0..SEEDS {
            let mut random = Rng::with_seed(seed);
            let (bytes, meant) = samples::session(&mut random);
            for end in [bytes.len() - 1, random.usize(..bytes.len())] {
                let heard = read_session(&bytes[..end]);
                assert!(meant.requests.starts_with(&heard.requests), "seed {seed}");
                assert!(meant.nars.starts_with(&heard.nars), "seed {seed}");
                assert!(end % 8 == 0 || !heard.is_sound || heard != meant, "seed {seed}");
            }
        }
    }

    #[test]
    fn mangled_input_is_refused_without_a_panic_or_a_huge_allocation() {
        let (mut bad_sessions, mut bad_nars) = (0, 0);
        for seed in 0..10 * SEEDS {
            let mut random = Rng::with_seed(seed);
            let (session, nar) = (samples::session(&mut random).0, samples::nar(&mut random));
            assert_eq!(read_nar(&[&nar[..], &session].concat()), Some(nar.len()), "seed {seed}");
            bad_sessions += u64::from(!read_session(&mangled(session, &mut random)).is_sound);
            bad_nars += u64::from(read_nar(&mangled(nar, &mut random)).is_none());
        }
        assert!(bad_sessions.min(bad_nars) > 5 * SEEDS, "{bad_sessions} and {bad_nars}");
    }

    /// With one word replaced, by preference with one that is absurd as a length.
    fn mangled(mut bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
        let words = [0, 1, 1 << 31, 1 << 47, u64::MAX, u64::MAX - 7, random.u64(..)];
        let start = random.usize(..bytes.len() / 8) * 8;
        bytes[start..start + 8].copy_from_slice(&words[random.usize(..words.len())].to_le_bytes());
        bytes
    }
}
