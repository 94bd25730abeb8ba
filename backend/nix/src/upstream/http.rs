//! Getting one file from an upstream, and telling "it is not there" from "it did not come".

use std::io;
use std::pin::Pin;
use std::time::Duration;

use chrono::DateTime;
use futures_util::TryStreamExt;
use reqwest::header::{CONTENT_ENCODING, HeaderMap, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use tally_client::{http_builder, root_cause};
use tally_model::Timestamp;
use tally_model::nix::PathInfo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio_util::io::StreamReader;

use crate::compression::decoder;
use crate::hash::{Sha256, format_sha256};
use crate::narinfo::MAX_NARINFO_BYTES;

const USER_AGENT: &str = concat!("Tally/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long an answer may stand still.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const PIECE_BYTES: usize = 256 << 10;
const MAX_REFUSAL_BYTES: usize = 16 << 10;
/// How S3 says that it refuses the credentials. Its other 403s are for files that are not there.
const BAD_CREDENTIALS: [&str; 4] =
    ["InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "RequestTimeTooSkewed"];

type Body = Pin<Box<dyn AsyncRead + Send>>;

/// Why a file did not arrive. No message holds a URL, which may be signed.
#[derive(Debug)]
pub(crate) enum Fault {
    /// The upstream has answered: the file is missing, or is not what it should be.
    Bad(String),
    /// The upstream has not answered properly, and may have asked for a pause.
    Failed { why: String, retry_after: Option<Duration> },
    /// The sink failed.
    Sink(io::Error),
}

impl Fault {
    pub(super) fn failed(why: String) -> Self {
        Self::Failed { why, retry_after: None }
    }

    fn of_transport(error: &reqwest::Error) -> Self {
        Self::failed(if error.is_timeout() { "it timed out".into() } else { root_cause(error) })
    }

    /// Decoders pass the errors of their source on, so a broken connection is still told apart.
    fn of_body(error: io::Error) -> Self {
        match error.downcast() {
            Ok(transport) => Self::of_transport(&transport),
            Err(error) => Self::Bad(format!("it cannot be decompressed: {error}")),
        }
    }
}

/// A client for the upstream at this URL.
pub(crate) fn client_for(url: &Url) -> Result<Client, String> {
    let build = |url: &Url| {
        let builder = http_builder(url).user_agent(USER_AGENT).referer(false);
        builder.connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT).build()
    };
    // A cache without TLS may send its NARs on to a bucket with it, so certificates are of use to
    // every client. Only one for `https` cannot do without.
    let mut secure = url.clone();
    _ = secure.set_scheme("https");
    build(&secure).or_else(|_| build(url)).map_err(|error| root_cause(&error))
}

/// How many download permits a NAR takes. Small ones wait for the network, and gain from being
/// many. Large ones would only share the cores, each with megabytes for its decoder.
pub(crate) fn permits_for(info: &PathInfo) -> u32 {
    (info.nar_bytes >> 20).clamp(1, 8) as u32
}

/// A narinfo or the like if it is there, or as much of it as shows that it is too long.
pub(super) async fn small_file(request: RequestBuilder) -> Result<Option<Vec<u8>>, Fault> {
    let Some(body) = open(request).await? else { return Ok(None) };
    let mut content = Vec::new();
    let mut body = body.take(MAX_NARINFO_BYTES as u64 + 1);
    body.read_to_end(&mut content).await.map_err(Fault::of_body)?;
    Ok(Some(content))
}

/// Writes a path's plain NAR to a sink, and checks its size and hash. `progress` hears of each
/// piece. After an error, discard what was written.
pub(crate) async fn download_nar(
    request: RequestBuilder,
    compression: &str,
    info: &PathInfo,
    sink: &mut (impl AsyncWrite + Unpin),
    progress: impl Fn(u64),
) -> Result<(), Fault> {
    let body = open(request).await?.ok_or_else(|| Fault::Bad("it is missing".into()))?;
    let nar = decoder(compression, BufReader::with_capacity(PIECE_BYTES / 4, body));
    let mut nar = nar.map_err(Fault::Bad)?.take(info.nar_bytes.saturating_add(1));
    let piece_bytes = info.nar_bytes.min(PIECE_BYTES as u64) as usize;
    let (mut hasher, mut bytes, mut piece) = (Sha256::default(), 0, vec![0; piece_bytes]);
    while let length @ 1.. = nar.read(&mut piece).await.map_err(Fault::of_body)? {
        bytes += length as u64;
        if bytes > info.nar_bytes {
            break;
        }
        hasher.update(&piece[..length]);
        sink.write_all(&piece[..length]).await.map_err(Fault::Sink)?;
        progress(length as u64);
        // Well compressed data needs next to no reads, at which other tasks would get their turn.
        tokio::task::yield_now().await;
    }
    if bytes != info.nar_bytes {
        return Err(Fault::Bad(format!("it does not have the {} bytes declared", info.nar_bytes)));
    }
    if hasher.finish() != info.nar_hash {
        let declared = format_sha256(&info.nar_hash);
        return Err(Fault::Bad(format!("it does not have the hash {declared}")));
    }
    sink.flush().await.map_err(Fault::Sink)
}

/// The content of a file, unless the upstream says that it has none.
async fn open(request: RequestBuilder) -> Result<Option<Body>, Fault> {
    let mut response = request.send().await.map_err(|error| Fault::of_transport(&error))?;
    let status = response.status();
    if status.is_success() {
        // A bucket sends a file as it was stored, whatever was asked for.
        let encoding = response.headers().get(CONTENT_ENCODING).and_then(|it| it.to_str().ok());
        let encoding = encoding.filter(|name| !name.is_empty()).unwrap_or("identity");
        let encoding = encoding.to_ascii_lowercase();
        let body = StreamReader::new(response.bytes_stream().map_err(io::Error::other));
        return decoder(&encoding, body).map(Some).map_err(Fault::Bad);
    }
    // A refusal is read too, or its connection could not be used again.
    let mut refusal = Vec::new();
    while refusal.len() < MAX_REFUSAL_BYTES
        && let Ok(Some(piece)) = response.chunk().await
    {
        refusal.extend_from_slice(&piece);
    }
    let refusal = String::from_utf8_lossy(&refusal);
    let why = match (status, BAD_CREDENTIALS.iter().find(|code| refusal.contains(**code))) {
        (StatusCode::FORBIDDEN, Some(code)) => format!("it refuses the access key: {code}"),
        (StatusCode::NOT_FOUND | StatusCode::FORBIDDEN | StatusCode::GONE, _) => return Ok(None),
        (StatusCode::UNAUTHORIZED, _) => format!("it answered {status}; check its netrc_file"),
        _ => format!("it answered {status}"),
    };
    Err(Fault::Failed { why, retry_after: retry_after(response.headers(), Timestamp::now()) })
}

/// Reads `Retry-After`, which holds a number of seconds or a date. The type for it in `headers`
/// does not give its value out.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = DateTime::parse_from_rfc2822(text).ok()?;
        Some(Timestamp::from_micros(date.timestamp_micros()).since(now))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_asked_for_in_seconds_or_by_a_date() {
        let now = "2027-01-01T10:00:00Z".parse().unwrap();
        for (text, secs) in [
            ("120", Some(120)),
            ("Fri, 01 Jan 2027 10:00:30 GMT", Some(30)),
            ("Fri, 01 Jan 2027 09:00:00 GMT", Some(0)),
            ("soon", None),
        ] {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now), secs.map(Duration::from_secs), "{text}");
        }
    }
}
