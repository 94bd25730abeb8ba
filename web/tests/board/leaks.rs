//! Every page is searched for the marker that another project has planted.

use std::collections::BTreeSet;

use tally_api::testing::marked::{LAST_ID, MARKER, Marked, WORKERS};

use crate::access::ROUTES;
use crate::{Browser, send, unescape};

/// The addresses that a route stands for.
fn addresses(path: &str) -> Vec<String> {
    let path = path.replace("assets/{name}", "assets/board.js").replace("{action}", "pause");
    // The page repeats what was asked for, so that is only a part of the marker.
    let path = path.replace("/search", "/search?search=zq");
    let path = path.replace("{project}/{name}", "other/absent").replace("{attribute}", "a");
    let ids = (1..=LAST_ID).map(|id| path.replace("{id}", &id.to_string()));
    let addresses = ids.flat_map(|path| WORKERS.map(|name| path.replace("{name}", name)));
    let addresses = Vec::from_iter(BTreeSet::from_iter(addresses));
    assert!(!addresses[0].contains('{'), "say what to name in {path}");
    addresses
}

/// The headers and body of a reply, or the first piece of a stream of events.
async fn read(request: reqwest::RequestBuilder) -> String {
    let mut response = send(request).await;
    let headers = format!("{:?}", response.headers());
    let body = match headers.contains("text/event-stream") {
        true => response.chunk().await.unwrap().unwrap(),
        false => response.bytes().await.unwrap(),
    };
    format!("{headers} {}", String::from_utf8_lossy(&body))
}

/// What surrounds the marker, if a reply has it.
fn find(address: &str, reply: &str) -> Option<String> {
    let at = reply.find(MARKER)?;
    let around =
        reply.floor_char_boundary(at.saturating_sub(150))..reply.floor_char_boundary(at + 50);
    Some(format!("{address}: {}", &reply[around]))
}

fn routes(method: &str) -> impl Iterator<Item = &'static str> {
    ROUTES.iter().filter_map(move |(route, _)| route.strip_prefix(method))
}

#[tokio::test]
async fn no_page_tells_one_project_s_text_to_another() {
    let mut marked = Marked::start(tally_web::router).await;
    let (mut leaks, mut browsers) = (Vec::new(), Vec::new());
    for token in marked.others.clone() {
        let browser = Browser::logged_in(&marked.farm, &token).await;
        // Each route, and then each filter, tab and download that those pages link to.
        let mut level = Vec::from_iter(routes("GET ").flat_map(addresses));
        let mut seen = BTreeSet::from_iter(level.clone());
        for _ in 0..2 {
            for address in std::mem::take(&mut level) {
                marked.keep_up().await;
                let reply = read(browser.get(&address)).await;
                leaks.extend(find(&address, &reply));
                let links =
                    reply.split("href=\"").skip(1).filter_map(|it| it.split(['"', '#']).next());
                let page = address.split('?').next().unwrap();
                let links = links.map(unescape).map(|link| match link.starts_with('?') {
                    true => format!("{page}{link}"),
                    false => link,
                });
                level.extend(
                    links.filter(|link| link.starts_with('/') && seen.insert(link.clone())),
                );
            }
        }
        browsers.push(browser);
    }

    // The search can succeed: a superuser, whose own name is not on each page, finds the marker.
    let admin = Browser::admin(&marked.farm).await;
    for address in ["/queue", "/queue.csv", "/usage.csv", "/workers", "/workers/benched", "/runs/1"]
    {
        assert!(read(admin.get(address)).await.contains(MARKER), "{address}");
    }

    for browser in browsers {
        let csrf = browser.csrf().await;
        let form = [("csrf", &*csrf), ("on", "true"), ("project", "other"), ("task", "absent")];
        for address in routes("POST ").flat_map(addresses) {
            leaks.extend(find(&address, &read(browser.post(&address, &form)).await));
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n\n"));
}
