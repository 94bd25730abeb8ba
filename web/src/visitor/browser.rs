//! Where a request comes from, and the cookies that go back and forth.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};
use axum::response::AppendHeaders;
use tally_model::Timestamp;
use tally_service::{Browser, Session};

const SESSION_COOKIE: &str = "tally_session";
const MARK_COOKIE: &str = "tally_browser";
const MARK_SECS: u64 = 365 * 86_400;

/// The browser behind a request to log in or out.
pub(crate) struct Origin {
    pub(crate) browser: Browser,
    is_tls: bool,
}

impl<S: Sync> FromRequestParts<S> for Origin {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let browser = Browser {
            address: peer.map(|peer| address(peer.ip(), &parts.headers)),
            mark: cookie(&parts.headers, MARK_COOKIE).map(Into::into),
        };
        // The service speaks plain HTTP, so only a proxy in front of it can know of TLS.
        let is_tls = parts.headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        Ok(Self { browser, is_tls })
    }
}

impl Origin {
    /// The headers that give the browser this session, or take its session away.
    pub(crate) fn set_session(
        &self,
        session: Option<&Session>,
    ) -> AppendHeaders<Vec<(HeaderName, String)>> {
        let secure = if self.is_tls { "; Secure" } else { "" };
        let set = |name, value, secs| {
            let attributes = format!("Path=/; Max-Age={secs}; HttpOnly; SameSite=Lax{secure}");
            (SET_COOKIE, format!("{name}={value}; {attributes}"))
        };
        let (secret, secs) = session.map_or(("", 0), |session| {
            (&session.secret, session.expires_at.since(Timestamp::now()).as_secs())
        });
        let mut headers = vec![set(SESSION_COOKIE, secret, secs)];
        let mark = session.and_then(|session| session.mark.as_deref());
        headers.extend(mark.map(|mark| set(MARK_COOKIE, mark, MARK_SECS)));
        AppendHeaders(headers)
    }
}

/// What the session's cookie holds, or nothing.
pub(super) fn session_secret(headers: &HeaderMap) -> &str {
    cookie(headers, SESSION_COOKIE).unwrap_or_default()
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let cookies = headers.get_all(COOKIE).into_iter();
    let mut cookies = cookies.flat_map(|header| header.as_bytes().split(|byte| *byte == b';'));
    cookies.find_map(|cookie| {
        str::from_utf8(cookie).ok()?.trim().strip_prefix(name)?.strip_prefix('=')
    })
}

/// Only a proxy on this host is believed, and only in the address that it added itself: the last.
fn address(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let forwarded = || {
        let list = headers.get_all("x-forwarded-for").into_iter().next_back()?.to_str().ok()?;
        list.rsplit(',').next()?.trim().parse().ok()
    };
    peer.to_canonical().is_loopback().then(forwarded).flatten().unwrap_or(peer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_proxy_on_this_host_may_name_the_address() {
        for (peer, forwarded, expected) in [
            ("127.0.0.1", "192.0.2.1, 192.0.2.2", "192.0.2.2"),
            ("127.0.0.1", "nonsense", "127.0.0.1"),
            ("192.0.2.9", "192.0.2.1", "192.0.2.9"),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("x-forwarded-for", forwarded.parse().unwrap());
            assert_eq!(address(peer.parse().unwrap(), &headers).to_string(), expected);
        }
    }
}
