//! Makes every form safe to send twice: a repeat gets the answer that the first one got.
//!
//! A form carries the time of its page, so the same form on a newer page is no repeat.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::Method;
use axum::http::response::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use sha2::{Digest, Sha256};
use tally_model::Timestamp;
use tally_protocol::api::ErrorCode;

use crate::MAX_FORM_BYTES;
use crate::problem::Problem;
use crate::visitor::{bad_form, session_secret};

/// An answer may hold a new token's secret, so it is not kept for long.
const KEPT_FOR: Duration = Duration::from_hours(1);
const MOST_KEPT: usize = 1024;

type Answer = Shared<BoxFuture<'static, Option<(Parts, Bytes)>>>;

pub(crate) struct Repeats(Mutex<Sent>);

struct Sent {
    /// The oldest first, each under a hash of its session, its address and its fields.
    forms: VecDeque<([u8; 32], Timestamp, Answer)>,
    known_since: KnownSince,
}

/// A form from an older page may have been sent before, without a trace here.
#[derive(Clone, Copy)]
pub(crate) struct KnownSince(pub(crate) Timestamp);

impl Repeats {
    pub(crate) fn new() -> Arc<Self> {
        let sent = Sent { forms: VecDeque::new(), known_since: KnownSince(Timestamp::now()) };
        Arc::new(Self(sent.into()))
    }

    /// The answer to the form with this key, which `answer` gives if it is the first.
    fn answer(&self, key: [u8; 32], answer: impl FnOnce(KnownSince) -> Answer) -> Answer {
        let (mut sent, now) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), Timestamp::now());
        // A form that was refused has done nothing, and may be tried again.
        let has_acted = |answer: &Option<(Parts, Bytes)>| {
            answer.as_ref().is_some_and(|(parts, _)| parts.status.as_u16() < 400)
        };
        sent.forms.retain(|(.., answer)| answer.peek().is_none_or(has_acted));
        while let Some(&(_, at, _)) = sent.forms.front()
            && (sent.forms.len() >= MOST_KEPT || now.since(at) > KEPT_FOR)
        {
            sent.forms.pop_front();
            sent.known_since = KnownSince(at);
        }
        if let Some((.., first)) = sent.forms.iter().find(|(other, ..)| *other == key) {
            return first.clone();
        }
        let first = answer(sent.known_since);
        sent.forms.push_back((key, now, first.clone()));
        first
    }
}

pub(crate) async fn answer_once(
    State(repeats): State<Arc<Repeats>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let secret = session_secret(request.headers());
    if request.method() != Method::POST
        || secret.is_empty()
        || request.uri().path().starts_with("/log")
    {
        return Ok(next.run(request).await);
    }
    let (mut asked, body) = request.into_parts();
    let form = to_bytes(body, MAX_FORM_BYTES).await.map_err(bad_form)?;
    let key = Sha256::new().chain_update(format!("{secret:?} {} ", asked.uri)).chain_update(&form);
    let answer = repeats.answer(key.finalize().into(), |known_since| {
        asked.extensions.insert(known_since);
        let answer = async move {
            let (parts, body) =
                next.run(Request::from_parts(asked, form.into())).await.into_parts();
            Some((parts, to_bytes(body, usize::MAX).await.ok()?))
        };
        // A second click hangs up on the first, which must still get to its end.
        let answer = answer.boxed().shared();
        tokio::spawn(answer.clone());
        answer
    });
    let failed = || Problem::new(ErrorCode::Internal, "the answer could not be read");
    let (parts, body) = answer.await.ok_or_else(failed)?;
    Ok((parts, Body::from(body)).into_response())
}
