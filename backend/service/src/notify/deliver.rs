//! One try at telling a webhook or a program. Dropping it ends it.

use std::ffi::OsString;
use std::str::FromStr;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::CONTENT_TYPE;
use tally_client::{http_builder, root_cause};
use tally_model::units::Span;
use tokio::time::timeout;

use crate::Result;
use crate::programs::{self, Keep};

/// The URL of a webhook. It cannot be printed, since such a URL is usually a secret.
#[derive(Clone)]
pub struct Webhook(Url);

impl FromStr for Webhook {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url =
            Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or_else(|| "it is not a URL like https://ci.example.org/hook".into())
    }
}

pub(super) enum Recipient<'a> {
    /// With the secret that signs what is sent.
    Webhook(&'a Webhook, Option<&'a str>),
    Program(&'a [OsString]),
}

impl Recipient<'_> {
    /// The error says what went wrong, and never holds a URL.
    pub(super) async fn send(self, json: Vec<u8>, time_limit: Duration) -> Result<(), String> {
        match self {
            Self::Webhook(Webhook(url), secret) => {
                match timeout(time_limit, post(url, secret, json)).await {
                    Ok(Ok(status)) if status.is_success() => Ok(()),
                    Ok(Ok(status)) => Err(format!("it answered {status}")),
                    Ok(Err(error)) => Err(root_cause(&error.without_url())),
                    Err(_) => Err(format!("it took more than {}", Span(time_limit))),
                }
            }
            Self::Program(command) => {
                let ended = programs::run(command, &json, Keep::Tail, time_limit).await;
                ended.and_then(|ended| ended.success()).map(drop).map_err(|it| it.in_full())
            }
        }
    }
}

async fn post(
    url: &Url,
    secret: Option<&str>,
    json: Vec<u8>,
) -> reqwest::Result<reqwest::StatusCode> {
    // A redirect would turn the POST into a GET, whose success would pass for a delivery.
    let http = http_builder(url)
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("tally/", env!("CARGO_PKG_VERSION")))
        .build()?;
    let mut request = http.post(url.clone()).header(CONTENT_TYPE, "application/json");
    if let Some(secret) = secret {
        request = request.header("X-Tally-Signature-256", tally_forge::signature(secret, &json));
    }
    Ok(request.body(json).send().await?.status())
}

/// The URL may hold a secret.
impl std::fmt::Debug for Webhook {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Webhook").finish_non_exhaustive()
    }
}
