//! Request bodies: how much of one is read, and what becomes of one that is refused or falls silent.

use std::io;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::Request;
use futures_util::{StreamExt, stream};
use headers::{ContentLength, HeaderMapExt};
use serde::de::DeserializeOwned;
use tally_model::text::with_suggestion;
use tally_model::units::Size;
use tally_protocol::api::ErrorCode;
use tally_service::{Authorised, Capability};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::error::ApiError;

pub(crate) const MAX_RUN_BYTES: usize = 256 << 20;
/// A poll may hold many results, each with thousands of outputs.
pub(crate) const MAX_POLL_BYTES: usize = 64 << 20;
/// Room for the most store paths or targets that one request may list.
pub(crate) const MAX_LIST_BYTES: usize = 32 << 20;
pub(crate) const MAX_OTHER_BYTES: usize = 1 << 20;

/// The memory for all bodies that are being read or worked on.
static ROOM: Semaphore = Semaphore::const_new(1 << 30);
/// This much of each body needs no room, so that large ones cannot crowd out workers' calls.
const FREE_BYTES: usize = 64 << 10;

const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const LINGER: Duration = Duration::from_secs(2);

/// A body that keeps its room until it is dropped.
#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    room: Option<SemaphorePermit<'static>>,
}

impl Held {
    fn extend(&mut self, piece: &[u8], room: &'static Semaphore) -> Result<(), ApiError> {
        if self.bytes.len() + piece.len() > FREE_BYTES {
            let more = room.try_acquire_many(piece.len() as u32).map_err(|_| {
                let message = "the service is reading too many large requests; try again shortly";
                ApiError::new(ErrorCode::Unavailable, message)
            })?;
            match &mut self.room {
                Some(taken) => taken.merge(more),
                None => self.room = Some(more),
            }
        }
        self.bytes.extend_from_slice(piece);
        Ok(())
    }
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A whole body. It may take minutes to come, so the caller must still be authorised at its end.
pub(crate) async fn bytes(
    caller: &Authorised<impl Capability>,
    request: Request,
    max_bytes: usize,
) -> Result<Bytes, ApiError> {
    let body = read(request, max_bytes).await?;
    caller.recheck()?;
    Ok(body)
}

pub(crate) async fn read(request: Request, max_bytes: usize) -> Result<Bytes, ApiError> {
    let too_large = || {
        let limit = Size(max_bytes as u64);
        let message = format!("this request's body may have at most {limit}; split it up");
        ApiError::new(ErrorCode::TooLarge, message)
    };
    if request.headers().typed_get().is_some_and(|ContentLength(bytes)| bytes > max_bytes as u64) {
        return Err(too_large());
    }
    let (mut pieces, mut held) = (request.into_body().into_data_stream(), Held::default());
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(|error| {
            ApiError::invalid(format!("the request's body broke off ({error}); send it again"))
        })?;
        if held.bytes.len() + piece.len() > max_bytes {
            return Err(too_large());
        }
        held.extend(&piece, &ROOM)?;
    }
    Ok(Bytes::from_owner(held))
}

/// A body read as JSON, whatever its `Content-Type` says.
pub(crate) async fn json<T: DeserializeOwned>(
    caller: &Authorised<impl Capability>,
    request: Request,
    max_bytes: usize,
) -> Result<T, ApiError> {
    parse(&bytes(caller, request, max_bytes).await?)
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ApiError> {
    // Keeping track of the place takes time, and only an error needs it.
    if let Ok(value) = serde_json::from_slice(bytes) {
        return Ok(value);
    }
    let invalid = |place: &str, error: &serde_json::Error| {
        let problem = with_suggestion(&error.to_string());
        ApiError::invalid(format!("the request's JSON is wrong{place}: {problem}"))
    };
    let mut json = serde_json::Deserializer::from_slice(bytes);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let is_in_field = error.inner().is_data() && error.path().iter().next().is_some();
        let place = if is_in_field { format!(" at `{}`", error.path()) } else { String::new() };
        invalid(&place, error.inner())
    })?;
    json.end().map_err(|error| invalid("", &error))?;
    Ok(value)
}

/// Middleware that ends a body whose sender falls silent.
pub(crate) async fn watch(request: Request) -> Request {
    request.map(|body| if body.is_end_stream() { body } else { watched(body, LONGEST_SILENCE) })
}

/// The body, but failing if its sender falls silent, since a dead peer would hold it for ever.
fn watched(body: Body, longest_silence: Duration) -> Body {
    let unread = Unread(Some(body.into_data_stream()));
    Body::from_stream(stream::unfold(unread, move |mut unread| async move {
        let piece = match timeout(longest_silence, unread.0.as_mut()?.next()).await {
            Ok(piece) => piece.map(|piece| piece.map_err(io::Error::other)),
            Err(_) => Some(Err(io::ErrorKind::TimedOut.into())),
        };
        if !matches!(piece, Some(Ok(_))) {
            unread.0 = None;
        }
        Some((piece?, unread))
    }))
}

/// The rest of a body. If it is dropped, what still arrives is thrown away for a moment: closing at
/// once would reset the connection, and the sender would never read why it was refused.
struct Unread(Option<BodyDataStream>);

impl Drop for Unread {
    fn drop(&mut self) {
        if let (Some(mut rest), Ok(runtime)) =
            (self.0.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move {
                timeout(LINGER, async { while let Some(Ok(_)) = rest.next().await {} }).await
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_bodies_share_one_room_and_small_ones_need_none() {
        static ROOM: Semaphore = Semaphore::const_new(3 * FREE_BYTES);
        let large = vec![0; 2 * FREE_BYTES];
        let (mut first, mut second) = (Held::default(), Held::default());
        assert!(first.extend(&large, &ROOM).is_ok() && second.extend(&large, &ROOM).is_err());
        assert!(Held::default().extend(&large[..FREE_BYTES], &ROOM).is_ok());
        drop(first);
        assert!(second.extend(&large, &ROOM).is_ok());
    }

    #[tokio::test]
    async fn a_body_that_falls_silent_ends_with_an_error() {
        let silent = stream::iter([io::Result::Ok("start")]).chain(stream::pending());
        let body = watched(Body::from_stream(silent), Duration::from_millis(1));
        let pieces: Vec<_> = body.into_data_stream().map(|piece| piece.ok()).collect().await;
        assert_eq!(pieces, [Some("start".into()), None]);
    }
}
