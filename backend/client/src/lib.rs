//! The HTTP client that the worker and the CLI share. Paths are relative to `/api/v1`.

mod services;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
pub use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue};
use reqwest::{Body, RequestBuilder, Response, Url};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest as _, Sha256};
use tally_model::text::printable;
use tally_model::{AttemptId, Blob, Digest, JobId};
use tally_protocol::api::{
    self, Digests, ErrorCode, ErrorReply, LogAppend, LogChunk, LogLength, LogQuery,
};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::io::{ReaderStream, StreamReader};

use services::Services;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Above the longest long poll. Transfers have no limit: only their caller knows what is too slow.
const CALL_TIMEOUT: Duration = Duration::from_secs(300);
/// Below the time after which the service closes an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
const CHUNK_BYTES: usize = 256 * 1024;

/// Why a call failed, as one sentence.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// The address or token cannot be used at all.
    #[error("{0}")]
    Setup(String),
    /// No answer came, so the request may or may not have had its effect.
    #[error(
        "cannot reach Tally at {url} ({cause}); check that it is running and that the URL is right"
    )]
    Unreachable {
        /// The service's address.
        url: String,
        /// What the system said.
        cause: String,
        /// Whether the request may have reached it all the same.
        was_sent: bool,
    },
    /// The service said no.
    #[error("{}", printable(message))]
    Refused {
        /// The kind of refusal.
        code: ErrorCode,
        /// The service's sentence.
        message: String,
    },
    /// Something answered, but not as Tally does.
    #[error("the server at {url} does not answer like Tally: {cause}")]
    Unexpected {
        /// The service's address.
        url: String,
        /// What was wrong with the answer.
        cause: String,
    },
    /// A download did not match its hash or size.
    #[error("the download of {0} does not match its hash")]
    Corrupt(Digest),
    /// A local file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl ClientError {
    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Corrupt(_) => true,
            Self::Refused { code, .. } => {
                matches!(code, ErrorCode::Unavailable | ErrorCode::Upstream | ErrorCode::Internal)
            }
            Self::Setup(_) | Self::Unexpected { .. } | Self::Io(_) => false,
        }
    }
}

/// A connection pool to one farm, with one token. Clones share the pool.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    services: Arc<Services>,
    bearer: HeaderValue,
    guards: Vec<Arc<dyn Guard>>,
}

/// Decides before each call whether an address may be sent the token.
pub trait Guard: fmt::Debug + Send + Sync {
    /// If it may not, says why. The service then counts as out of reach.
    fn admit<'a>(&'a self, url: &'a str) -> BoxFuture<'a, Result<(), String>>;
}

impl Client {
    /// Prepares calls to a farm, without making one. If it has several services, `urls` may list
    /// them with commas between, and calls go to one that is healthy.
    pub fn new(urls: &str, token: &str) -> Result<Self, ClientError> {
        let parse = |url: &str| {
            let parsed =
                Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            parsed.ok_or_else(|| {
                ClientError::Setup(format!("{url:?} is not a URL like http://127.0.0.1:7878"))
            })
        };
        let urls = urls.split(',').map(parse).collect::<Result<Vec<_>, _>>()?;
        let builder =
            http_builder(urls.iter().find(|url| url.scheme() == "https").unwrap_or(&urls[0]))
                .pool_idle_timeout(IDLE_TIMEOUT)
                .redirect(reqwest::redirect::Policy::none());
        let http = builder.build().map_err(|error| ClientError::Setup(root_cause(&error)))?;
        let urls = urls.iter().map(|url| url.as_str().trim_end_matches('/').into()).collect();
        let services = Arc::new(Services::new(urls));
        Ok(Self { http, services, bearer: bearer(token)?, guards: Vec::new() })
    }

    /// A client for the same farm with another token.
    pub fn with_token(&self, token: &str) -> Result<Self, ClientError> {
        Ok(Self { bearer: bearer(token)?, ..self.clone() })
    }

    /// A client that calls only this one of its services.
    pub fn only(&self, url: &str) -> Self {
        Self { services: Arc::new(Services::new(vec![url.into()])), ..self.clone() }
    }

    /// Adds a guard, which the clients that are made from this one have too.
    pub fn guarded(mut self, guard: impl Guard + 'static) -> Self {
        self.guards.push(Arc::new(guard));
        self
    }

    /// The address of the service that it calls at present, without a final slash.
    pub fn url(&self) -> &str {
        &self.urls()[self.services.chosen()]
    }

    /// Those of all the services.
    pub fn urls(&self) -> &[String] {
        &self.services.urls
    }

    /// Gets JSON. The query is a struct, or `&()` for none.
    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
    ) -> Result<T, ClientError> {
        self.call(self.request(Method::GET, path).query(query)).await
    }

    /// Posts JSON and reads JSON.
    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ClientError> {
        self.call(self.request(Method::POST, path).json(body)).await
    }

    /// Starts a request that [`Client::call`] sends.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.transfer(method, path).timeout(CALL_TIMEOUT)
    }

    /// Sends a request and reads JSON.
    pub async fn call<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, ClientError> {
        let body = self.body(self.send(request).await?).await?;
        serde_json::from_slice(&body).map_err(|error| self.unexpected(error))
    }

    /// Posts a stream of any length and reads JSON.
    pub async fn post_stream<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
        body: impl AsyncRead + Send + 'static,
    ) -> Result<T, ClientError> {
        let body = Body::wrap_stream(ReaderStream::with_capacity(body, CHUNK_BYTES));
        self.call(self.transfer(Method::POST, path).query(query).body(body)).await
    }

    /// Posts JSON, and gives the answer as a stream of any length.
    pub async fn post_for_stream<B: Serialize>(
        &self,
        path: &str,
        body: &B,
    ) -> Result<impl AsyncRead + Send + Unpin + use<B>, ClientError> {
        let response = self.send(self.transfer(Method::POST, path).json(body)).await?;
        let pieces = response.bytes_stream();
        Ok(StreamReader::new(pieces.map_err(|error| std::io::Error::other(root_cause(&error)))))
    }

    /// Those of the digests whose content the service's cache lacks.
    pub async fn missing_blobs(&self, digests: &[Digest]) -> Result<Vec<Digest>, ClientError> {
        let mut missing = Vec::new();
        for chunk in digests.chunks(api::MAX_DIGESTS) {
            let reply: Digests =
                self.post("/blobs/missing", &Digests { digests: chunk.into() }).await?;
            missing.extend(reply.digests);
        }
        Ok(missing)
    }

    /// Streams a file into the cache, which checks its hash. `progress` hears of each piece.
    pub async fn upload(
        &self,
        blob: Blob,
        file: &Path,
        mut progress: impl FnMut(u64) + Send + 'static,
    ) -> Result<(), ClientError> {
        let pieces = ReaderStream::with_capacity(tokio::fs::File::open(file).await?, CHUNK_BYTES)
            .inspect_ok(move |piece| progress(piece.len() as u64));
        let request = self.transfer(Method::PUT, &format!("/blobs/{}", blob.digest));
        let request = request.header(CONTENT_LENGTH, blob.bytes).body(Body::wrap_stream(pieces));
        self.send(request).await.map(drop)
    }

    /// Streams content out of the cache and checks its hash. After an error, discard what was written.
    pub async fn download(
        &self,
        blob: Blob,
        into: &mut (impl AsyncWrite + Unpin),
        mut progress: impl FnMut(u64),
    ) -> Result<(), ClientError> {
        let request = self.transfer(Method::GET, &format!("/blobs/{}", blob.digest));
        let mut response = self.send(request).await?;
        let (mut hash, mut bytes) = (Sha256::new(), 0);
        while let Some(piece) = response.chunk().await.map_err(|error| self.unreachable(&error))? {
            bytes += piece.len() as u64;
            if bytes > blob.bytes {
                break;
            }
            hash.update(&piece);
            into.write_all(&piece).await?;
            progress(piece.len() as u64);
        }
        into.flush().await?;
        let received = Blob { digest: Digest(hash.finalize().into()), bytes };
        if received == blob { Ok(()) } else { Err(ClientError::Corrupt(blob.digest)) }
    }

    /// Adds to an attempt's log. Repeating a call is harmless.
    pub async fn append_log(
        &self,
        attempt: AttemptId,
        offset: u64,
        bytes: Vec<u8>,
    ) -> Result<LogLength, ClientError> {
        self.send_log(attempt, LogAppend { offset, last: false }, bytes).await
    }

    /// Likewise, with a say in whether this is the end of it.
    pub async fn send_log(
        &self,
        attempt: AttemptId,
        at: LogAppend,
        bytes: Vec<u8>,
    ) -> Result<LogLength, ClientError> {
        let request = self.request(Method::POST, &format!("/attempts/{attempt}/log"));
        self.call(request.query(&at).body(bytes)).await
    }

    /// Reads part of a job's log.
    pub async fn read_log(&self, job: JobId, query: &LogQuery) -> Result<LogChunk, ClientError> {
        fn header<T: std::str::FromStr>(response: &Response, name: &str) -> Option<T> {
            response.headers().get(name)?.to_str().ok()?.parse().ok()
        }
        let request = self.request(Method::GET, &format!("/jobs/{job}/log")).query(query);
        let response = self.send(request).await?;
        Ok(LogChunk {
            attempt: header(&response, api::LOG_ATTEMPT_HEADER),
            next_offset: header(&response, api::LOG_OFFSET_HEADER)
                .ok_or_else(|| self.unexpected("a log came without its offset"))?,
            complete: header(&response, api::LOG_COMPLETE_HEADER).unwrap_or(false),
            bytes: self.body(response).await?,
        })
    }

    /// It is addressed to the first service, until it is sent.
    fn transfer(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/api/v1{path}", self.urls()[0]));
        request.header(AUTHORIZATION, self.bearer.clone())
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let mut request = request.build().map_err(|error| self.unreachable(&error))?;
        let service = self.services.choose(&self.http).await;
        let url = &self.urls()[service];
        if service > 0 {
            let address = request.url().as_str().replacen(&self.urls()[0], url, 1);
            *request.url_mut() = address.parse().map_err(|error| self.unexpected(error))?;
        }
        let sending = async {
            for guard in &self.guards {
                if let Err(cause) = guard.admit(url).await {
                    self.services.pass_over(service);
                    return Err((cause, false));
                }
            }
            let sent = self.http.execute(request).await;
            sent.map_err(|error| (root_cause(&error), !error.is_connect()))
        };
        let sent = tokio::select! {
            sent = sending => sent,
            () = self.services.replaced(service, &self.http) => Err(("it has gone silent".into(), true)),
        };
        self.services.note(service, sent.as_ref().is_ok_and(|it| !it.status().is_server_error()));
        let response = sent.map_err(|(cause, was_sent)| ClientError::Unreachable {
            url: url.clone(),
            cause,
            was_sent,
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(match serde_json::from_slice(&self.body(response).await?) {
            Ok(ErrorReply { error }) => {
                ClientError::Refused { code: error.code, message: error.message }
            }
            // A proxy answers like this while the service behind it restarts.
            Err(_) if status.is_server_error() => ClientError::Unreachable {
                url: url.clone(),
                cause: status.to_string(),
                was_sent: true,
            },
            Err(_) => self.unexpected(status),
        })
    }

    async fn body(&self, response: Response) -> Result<Vec<u8>, ClientError> {
        response.bytes().await.map(Vec::from).map_err(|error| self.unreachable(&error))
    }

    fn unreachable(&self, error: &reqwest::Error) -> ClientError {
        ClientError::Unreachable {
            url: self.url().into(),
            cause: root_cause(error),
            was_sent: true,
        }
    }

    fn unexpected(&self, cause: impl ToString) -> ClientError {
        ClientError::Unexpected { url: self.url().into(), cause: cause.to_string() }
    }
}

fn bearer(token: &str) -> Result<HeaderValue, ClientError> {
    let mut bearer = HeaderValue::from_str(&format!("Bearer {}", token.trim()))
        .map_err(|_| ClientError::Setup("the token has characters that no token has".into()))?;
    bearer.set_sensitive(true);
    Ok(bearer)
}

/// An HTTP client for the server at this URL, with TLS if it needs that and no proxy for loopback.
pub fn http_builder(url: &Url) -> reqwest::ClientBuilder {
    // An error means that a provider is installed already.
    #[allow(deprecated, reason = "the other provider adds minutes to a cold build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT);
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    if matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
        builder = builder.no_proxy();
    }
    builder
}

/// What lies at the bottom of an error, which for HTTP is the only part that says anything.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
