//! Where a request comes from, and the cookies that go back and forth.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};
use axum::response::AppendHeaders;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use tally_model::Timestamp;
use tally_service::{Browser, Session};

const SESSION_COOKIE: &str = "tally_session";
const MARK_COOKIE: &str = "tally_browser";
/// The cookie outlasts its session, so that the board can say that this has ended.
const OUTLASTS_SECS: u64 = 30 * 86_400;
const SIGN_ON_COOKIE: &str = "tally_sign_on";
const SIGN_ON_LIFETIME: Duration = Duration::minutes(15);
const MARK_LIFETIME: Duration = Duration::days(365);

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
            mark: cookie(&parts.headers, MARK_COOKIE),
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
        let (secret, secs) = session.map_or(("", 0), |session| {
            (&session.secret, session.expires_at.since(Timestamp::now()).as_secs() + OUTLASTS_SECS)
        });
        let mut headers = vec![self.set(SESSION_COOKIE, secret, Duration::seconds(secs as i64))];
        let mark = session.and_then(|session| session.mark.as_deref());
        headers.extend(mark.map(|mark| self.set(MARK_COOKIE, mark, MARK_LIFETIME)));
        AppendHeaders(headers)
    }

    /// The header that has the browser keep the secret of a single sign-on, and where to go after it.
    pub(crate) fn set_sign_on(&self, secret: &str, next: &str) -> [(HeaderName, String); 1] {
        let value =
            form_urlencoded::Serializer::new(String::new()).append_pair(secret, next).finish();
        [self.set(SIGN_ON_COOKIE, &value, SIGN_ON_LIFETIME)]
    }

    fn set(&self, name: &str, value: &str, lifetime: Duration) -> (HeaderName, String) {
        let cookie = Cookie::build((name, value)).path("/").max_age(lifetime);
        let cookie = cookie.http_only(true).same_site(SameSite::Lax).secure(self.is_tls);
        (SET_COOKIE, cookie.to_string())
    }
}

/// What [`Origin::set_sign_on`] has left with a browser.
pub(crate) fn sign_on(headers: &HeaderMap) -> Option<(String, String)> {
    form_urlencoded::parse(cookie(headers, SIGN_ON_COOKIE)?.as_bytes()).into_owned().next()
}

/// What the session's cookie holds, or nothing.
pub(crate) fn session_secret(headers: &HeaderMap) -> String {
    cookie(headers, SESSION_COOKIE).unwrap_or_default()
}

/// Other sites on this host set cookies too, and theirs need not be ASCII.
fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let lists = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    let mut cookies = lists.flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().into())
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
