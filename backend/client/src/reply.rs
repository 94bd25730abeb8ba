//! What the method of a route returns: a request that is sent when it is awaited.

use std::marker::PhantomData;
use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use tally_protocol::api::{self, LogChunk, Page, Paging};

use crate::ClientError;
use crate::request::Request;

/// A call whose reply is one value in JSON.
#[must_use = "a call is made only when it is awaited"]
pub struct Call<T>(Request, PhantomData<fn() -> T>);

impl<T> Call<T> {
    /// Waits this long for the reply, in place of five minutes.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.0.timeout = Some(limit);
        self
    }

    /// Repeats the call while the service is away, as [`crate::Client::retrying`] does.
    pub fn retrying(mut self) -> Self {
        self.0.retries = true;
        self
    }

    /// Makes a submission start one run, however often it is sent, and repeats it if it may have
    /// arrived. An address at which nothing listens still fails at once, unless [`Call::retrying`].
    pub fn idempotent(mut self) -> Self {
        self.0.is_idempotent = true;
        self
    }
}

impl<T> From<Request> for Call<T> {
    fn from(request: Request) -> Self {
        Self(request, PhantomData)
    }
}

impl<T: DeserializeOwned> IntoFuture for Call<T> {
    type Output = Result<T, ClientError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let (client, reply) = (self.0.client.clone(), self.0.fetch());
        Box::pin(async move {
            let (_, body) = reply.await?;
            serde_json::from_slice(&body).map_err(|error| client.unexpected(error))
        })
    }
}

/// A list that comes in pages.
#[must_use = "a list is read only when some of it is asked for"]
pub struct List<T>(Request, PhantomData<fn() -> T>);

impl<T: DeserializeOwned> List<T> {
    pub fn page(self, paging: Paging) -> Call<Page<T>> {
        self.0.query(paging).into()
    }

    /// The first `most` items, over as many pages as that takes.
    pub async fn first(self, most: u32) -> Result<Vec<T>, ClientError> {
        let (mut items, mut after) = (Vec::new(), None);
        while let wanted @ 1.. = most.saturating_sub(items.len() as u32) {
            let paging = Paging { after, limit: Some(wanted.min(Paging::MAX_LIMIT)) };
            let page = Self::from(self.0.duplicate()?).page(paging).await?;
            items.extend(page.items);
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        Ok(items)
    }

    pub fn all(self) -> impl Future<Output = Result<Vec<T>, ClientError>> {
        self.first(u32::MAX)
    }
}

impl<T> From<Request> for List<T> {
    fn from(request: Request) -> Self {
        Self(request, PhantomData)
    }
}

/// A call whose reply is part of a log, with its position in the headers.
#[must_use = "a log is read only when that is awaited"]
pub struct LogRead(Request);

impl LogRead {
    /// Repeats the call while the service is away, as [`crate::Client::retrying`] does.
    pub fn retrying(self) -> Self {
        Self(Request { retries: true, ..self.0 })
    }
}

impl From<Request> for LogRead {
    fn from(request: Request) -> Self {
        Self(request)
    }
}

impl IntoFuture for LogRead {
    type Output = Result<LogChunk, ClientError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        fn header<T: std::str::FromStr>(headers: &HeaderMap, name: &str) -> Option<T> {
            headers.get(name)?.to_str().ok()?.parse().ok()
        }
        let (client, reply) = (self.0.client.clone(), self.0.fetch());
        Box::pin(async move {
            let (headers, bytes) = reply.await?;
            Ok(LogChunk {
                attempt: header(&headers, api::LOG_ATTEMPT_HEADER),
                next_offset: header(&headers, api::LOG_OFFSET_HEADER)
                    .ok_or_else(|| client.unexpected("a log came without its offset"))?,
                complete: header(&headers, api::LOG_COMPLETE_HEADER).unwrap_or(false),
                bytes,
            })
        })
    }
}
