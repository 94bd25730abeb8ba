//! Calls to a forge's API: their errors, rate limits, pages, and answers that have not changed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashlink::LruCache;
use reqwest::header::{ETAG, HeaderMap, HeaderValue, IF_NONE_MATCH, LINK};
use reqwest::{RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tally_client::{http_builder, root_cause};
use tally_model::Timestamp;
use tally_model::text::printable;

use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
/// GitHub asks for this wait where it names none.
const USUAL_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const PAGE_ITEMS: usize = 100;
const MAX_PAGES: usize = 200;
const REMEMBERED_ANSWERS: usize = 1024;

pub(crate) struct Api {
    http: reqwest::Client,
    url: String,
    limited_until: Mutex<Option<Instant>>,
    /// By path. GitHub does not count a call whose answer has not changed.
    answers: Mutex<LruCache<String, (HeaderValue, Arc<Answer>)>>,
}

struct Answer {
    body: Vec<u8>,
    has_next_page: bool,
}

impl Api {
    pub(crate) fn new(url: &str) -> Result<Self> {
        let parsed = Url::parse(url).map_err(|error| Error::Away(error.to_string()))?;
        // A token goes only to its forge, and a redirect would turn a POST into a GET.
        let http = http_builder(&parsed)
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("tally/", env!("CARGO_PKG_VERSION")))
            .timeout(TIMEOUT);
        Ok(Self {
            http: http.build().map_err(away)?,
            url: url.into(),
            limited_until: Mutex::default(),
            answers: LruCache::new(REMEMBERED_ANSWERS).into(),
        })
    }

    /// Nothing if it is not there.
    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        token: &str,
        path: &str,
    ) -> Result<Option<T>> {
        match self.answer(token, path).await {
            Ok(answer) => parse(&answer.body).map(Some),
            Err(Error::Refused(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Every page of a list. `path` ends in `?` or `&`.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        token: &str,
        path: &str,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        // A link may name the host by which others reach the forge, so it is not followed.
        for page in 1..=MAX_PAGES {
            let path = format!("{path}per_page={PAGE_ITEMS}&limit={PAGE_ITEMS}&page={page}");
            let answer = self.answer(token, &path).await?;
            items.extend(parse::<Option<Vec<T>>>(&answer.body)?.into_iter().flatten());
            if !answer.has_next_page {
                return Ok(items);
            }
        }
        Err(Error::Refused(format!("a list of its refs has more than {MAX_PAGES} pages")))
    }

    pub(crate) async fn post<T: DeserializeOwned>(
        &self,
        token: &str,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        let request = self.http.post(format!("{}{path}", self.url)).json(body);
        parse(&self.send(request.bearer_auth(token)).await?.2)
    }

    async fn answer(&self, token: &str, path: &str) -> Result<Arc<Answer>> {
        let mut request = self.http.get(format!("{}{path}", self.url)).bearer_auth(token);
        let earlier = lock(&self.answers).get(path).cloned();
        if let Some((tag, _)) = &earlier {
            request = request.header(IF_NONE_MATCH, tag);
        }
        let (status, headers, body) = self.send(request).await?;
        if let Some((_, answer)) = earlier.filter(|_| status == StatusCode::NOT_MODIFIED) {
            return Ok(answer);
        }
        let mut links = headers.get_all(LINK).iter().filter_map(|it| it.to_str().ok());
        let has_next_page = links.any(|links| links.contains(r#"rel="next""#));
        let answer = Arc::new(Answer { body, has_next_page });
        if let Some(tag) = headers.get(ETAG) {
            lock(&self.answers).insert(path.into(), (tag.clone(), answer.clone()));
        }
        Ok(answer)
    }

    async fn send(&self, request: RequestBuilder) -> Result<(StatusCode, HeaderMap, Vec<u8>)> {
        let wait =
            lock(&self.limited_until).and_then(|end| end.checked_duration_since(Instant::now()));
        wait.map_or(Ok(()), |wait| Err(Error::Limited(wait)))?;
        let response = request.send().await.map_err(away)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = Vec::from(response.bytes().await.map_err(away)?);
        let is_good = status.is_success() || status == StatusCode::NOT_MODIFIED;
        let said = if is_good { String::new() } else { complaint(status, &body) };
        if let Some(wait) = asked_wait(status, &headers, &said) {
            *lock(&self.limited_until) = Some(Instant::now() + wait);
            if !is_good {
                return Err(Error::Limited(wait));
            }
        }
        match status.as_u16() {
            _ if is_good => Ok((status, headers, body)),
            401 | 403 => Err(Error::Denied(said)),
            // GitLab answers 409 while another status of the commit is being set.
            408 | 409 | 500.. => Err(Error::Away(said)),
            _ => Err(Error::Refused(said)),
        }
    }
}

/// How long a forge wants to be left alone, if it says so.
fn asked_wait(status: StatusCode, headers: &HeaderMap, said: &str) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let limit =
        |part| number(&format!("x-ratelimit-{part}")).or(number(&format!("ratelimit-{part}")));
    let until_reset = limit("reset").filter(|_| limit("remaining") == Some(0)).map(|secs| {
        let now = Duration::from_micros(Timestamp::now().micros().unsigned_abs());
        Duration::from_secs(secs).saturating_sub(now).max(Duration::from_secs(1))
    });
    let is_limit = status == StatusCode::TOO_MANY_REQUESTS || said.contains("rate limit");
    let wait = number("retry-after").map(Duration::from_secs).or(until_reset);
    wait.or(is_limit.then_some(USUAL_WAIT)).map(|wait| wait.min(LONGEST_WAIT))
}

fn complaint(status: StatusCode, body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    match json["message"].as_str() {
        Some(message) => format!("it answered {status}: {:.200}", printable(message)),
        None => format!("it answered {status}"),
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|_| {
        Error::Away(
            "its answer is not what this kind of forge gives; check `kind` and `url`".into(),
        )
    })
}

fn away(error: reqwest::Error) -> Error {
    Error::Away(root_cause(&error.without_url()))
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
