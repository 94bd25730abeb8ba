//! A request that has been built, and how it is sent. None of the sending is generic, so it is
//! compiled once for all routes.

use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderMap};
use reqwest::{Method, RequestBuilder, Response};
use serde::Serialize;
use tally_protocol::api::{ErrorCode, ErrorReply, IDEMPOTENCY_KEY};

use crate::retry::Outage;
use crate::{Client, ClientError, Upload, root_cause};

/// Above the longest long poll. Transfers have no limit: only their caller knows what is too slow.
const CALL_TIMEOUT: Duration = Duration::from_secs(300);

pub(crate) struct Request {
    pub(crate) client: Client,
    /// Addressed to the first service, until it is sent.
    pub(crate) http: RequestBuilder,
    pub(crate) timeout: Option<Duration>,
    /// Whether it is repeated while the service is away.
    pub(crate) retries: bool,
    /// Whether it gets a key by which the service recognises a repeat.
    pub(crate) is_idempotent: bool,
}

impl Request {
    pub(crate) fn new(client: &Client, method: Method, path: &str) -> Self {
        let http = client.http.request(method, format!("{}{path}", client.urls()[0]));
        Self {
            client: client.clone(),
            http: http.header(AUTHORIZATION, client.bearer.clone()),
            timeout: Some(CALL_TIMEOUT),
            retries: false,
            is_idempotent: false,
        }
    }

    pub(crate) fn query(self, query: impl Serialize) -> Self {
        Self { http: self.http.query(&query), ..self }
    }

    pub(crate) fn json(self, body: &impl Serialize) -> Self {
        Self { http: self.http.json(body), ..self }
    }

    pub(crate) fn bytes(self, body: Vec<u8>) -> Self {
        Self { http: self.http.body(body), ..self }
    }

    pub(crate) fn stream(self, Upload { body, bytes }: Upload) -> Self {
        let http = match bytes {
            Some(bytes) => self.http.header(CONTENT_LENGTH, bytes),
            None => self.http,
        };
        Self { http: http.body(body), timeout: None, ..self }
    }

    pub(crate) fn duplicate(&self) -> Result<Self, ClientError> {
        let http = self.http.try_clone();
        let http = http.ok_or_else(|| ClientError::Setup("a stream cannot be resent".into()))?;
        Ok(Self { client: self.client.clone(), http, ..*self })
    }

    /// Sends it as often as it may be sent, and reads the whole reply.
    pub(crate) fn fetch(mut self) -> BoxFuture<'static, Result<(HeaderMap, Vec<u8>), ClientError>> {
        Box::pin(async move {
            if self.is_idempotent {
                let mut key = [0; 16];
                getrandom::fill(&mut key).map_err(|it| std::io::Error::other(it.to_string()))?;
                let key = format!("{:032x}", u128::from_le_bytes(key));
                self.http = self.http.header(IDEMPOTENCY_KEY, key);
            } else if !self.retries {
                return self.fetch_once().await;
            }
            let mut outage = Outage::default();
            loop {
                let error = match self.duplicate()?.fetch_once().await {
                    Err(error) if error.is_transient() => error,
                    reply => return reply,
                };
                if !self.retries && may_have_arrived(&error) {
                    (self.client.warn)("the service has not confirmed the run; trying again");
                    self.retries = true;
                } else if !self.retries || !outage.wait(&self.client).await {
                    return Err(error);
                }
            }
        })
    }

    async fn fetch_once(self) -> Result<(HeaderMap, Vec<u8>), ClientError> {
        let client = self.client.clone();
        let mut response = self.send().await?;
        Ok((std::mem::take(response.headers_mut()), client.body(response).await?))
    }

    /// Sends it once, to a service that is healthy. Any status but success becomes an error.
    pub(crate) fn send(self) -> BoxFuture<'static, Result<Response, ClientError>> {
        let Self { client, http, timeout, .. } = self;
        Box::pin(async move {
            let mut request = http.build().map_err(|error| client.unreachable(&error))?;
            *request.timeout_mut() = timeout;
            client.send(request).await
        })
    }
}

fn may_have_arrived(error: &ClientError) -> bool {
    matches!(
        error,
        ClientError::Unreachable { was_sent: true, .. }
            | ClientError::Refused { code: ErrorCode::Unavailable, .. }
    )
}

impl Client {
    async fn send(&self, mut request: reqwest::Request) -> Result<Response, ClientError> {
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

    pub(crate) fn unreachable(&self, error: &reqwest::Error) -> ClientError {
        ClientError::Unreachable {
            url: self.url().into(),
            cause: root_cause(error),
            was_sent: true,
        }
    }

    pub(crate) fn unexpected(&self, cause: impl ToString) -> ClientError {
        ClientError::Unexpected { url: self.url().into(), cause: cause.to_string() }
    }
}
