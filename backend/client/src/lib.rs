//! The HTTP client of the API, with one typed method for each route.
//!
//! | File | Holds |
//! |---|---|
//! | `routes.rs` | The table of routes, from which the methods are made |
//! | `reply.rs`, `transfer.rs` | What those methods return: JSON, pages, logs and streams |
//! | `request.rs` | Sending a request |
//! | `failover.rs`, `retry.rs` | Choosing among a farm's services, and waiting out a restart |
//! | [`live_logs`], [`diagnosis`] | Following a run, for the CLI and the gateway |
//! | [`data_dir`], [`inputs`] | Finding the service on this machine, and a job file's inputs |

pub mod data_dir;
pub mod diagnosis;
mod error;
mod failover;
pub mod inputs;
pub mod live_logs;
#[cfg(feature = "testing")]
mod raw;
mod reply;
mod request;
mod retry;
mod routes;
mod transfer;
mod watch;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use futures_util::future::BoxFuture;
#[cfg(feature = "testing")]
pub use reqwest::Method;
use reqwest::Url;
use reqwest::header::{DATE, HeaderValue};
use tally_model::Timestamp;

pub use error::{ClientError, root_cause};
use failover::Services;
pub use reply::{Call, List, LogRead};
pub use retry::Transient;
#[cfg(feature = "testing")]
pub use routes::ROUTES;
pub use transfer::{Download, Upload};
pub use watch::RunWatch;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the time after which the service closes an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

/// A connection pool to one farm, with one token. Clones share the pool.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    services: Arc<Services>,
    bearer: HeaderValue,
    guards: Vec<Arc<dyn Guard>>,
    warn: fn(&str),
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
        Ok(Self { http, services, bearer: bearer(token)?, guards: Vec::new(), warn: |_| () })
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

    /// Has `warn` tell the user when a call is being repeated.
    pub fn with_warnings(self, warn: fn(&str)) -> Self {
        Self { warn, ..self }
    }

    /// The address of the service that it calls at present, without a final slash.
    pub fn url(&self) -> &str {
        &self.urls()[self.services.chosen()]
    }

    /// Asks that service for its health, and gives its time if the answer has one.
    pub async fn service_time(&self) -> Result<Option<Timestamp>, ClientError> {
        let asking = request::Request::new(self, reqwest::Method::GET, "/healthz");
        let (headers, _) =
            request::Request { timeout: Some(CONNECT_TIMEOUT), ..asking }.fetch().await?;
        let date =
            headers.get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
        Ok(date.and_then(|date| Some(Timestamp::default() + date.duration_since(UNIX_EPOCH).ok()?)))
    }

    /// The addresses of all the farm's services.
    pub fn urls(&self) -> &[String] {
        &self.services.urls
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
