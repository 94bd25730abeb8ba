//! Look-ups in upstream caches on loopback.

use std::time::Duration;

use futures_util::future::join_all;
use tally_model::nix::PathInfo;
use tally_nix::ca::{ContentAddress, Method};
use tally_nix::narinfo::MAX_NARINFO_BYTES;
use tally_nix::upstream::{Answer, Settings, Upstream, Upstreams};
use tokio::net::TcpSocket;
use tokio::time::{sleep, timeout};

use crate::fixtures::{Server, assert_says, info, narinfo, path};

const HOUR: Duration = Duration::from_secs(3600);
const DEADLINE: Duration = Duration::from_secs(60);

/// Settings under which nothing happens because of the clock.
pub(crate) fn patient() -> Settings {
    Settings { patience: HOUR, ..Settings::default() }
}

fn brisk() -> Settings {
    Settings { patience: Duration::from_millis(300), ..patient() }
}

fn only(server: &Server, settings: Settings) -> Upstreams {
    Upstreams::new(vec![server.upstream()], &[], settings).unwrap()
}

/// What becomes of each name: the size that is offered, "lacks" or "unknown".
async fn answers(upstreams: &Upstreams, names: &[impl AsRef<str>]) -> Vec<String> {
    let answer = async |name: &str| match upstreams.find(&path(name)).await {
        Answer::Has(offer) => offer.info.nar_bytes.to_string(),
        Answer::Lacks => "lacks".into(),
        Answer::Unknown(_) => "unknown".into(),
    };
    let answers = join_all(names.iter().map(|name| answer(name.as_ref())));
    timeout(DEADLINE, answers).await.expect("the look-up hangs")
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("path-{number}")).collect()
}

#[tokio::test]
async fn a_later_upstream_is_asked_only_for_what_the_earlier_lack() {
    let (first, second) = (Server::start().await, Server::start().await);
    first.add("a", 1);
    second.add("a", 2);
    second.add("b", 4);
    // A mirror keeps the signatures of what it has copied.
    second.serve("c", narinfo(first.signed("c", 8)).to_string());
    let both = Upstreams::new(vec![first.upstream(), second.upstream()], &[], patient()).unwrap();
    assert_eq!(answers(&both, &["a", "b", "c", "d"]).await, ["1", "4", "8", "lacks"]);
    assert_eq!((first.requests(), second.requests()), (4, 3));
}

#[tokio::test]
async fn a_content_addressed_path_needs_no_signature() {
    let server = Server::start().await;
    let mut source = info("source", b"nar");
    let address = ContentAddress::sha256(Method::Recursive, source.nar_hash);
    source.ca = Some(address.to_string());
    server.serve("source", narinfo(source.clone()).to_string());
    source.path = address.path("source", []).unwrap();
    server.serve_at(&source.path, narinfo(source.clone()).to_string());
    let upstreams = only(&server, patient());
    assert!(matches!(upstreams.find(&source.path).await, Answer::Has(_)));
    assert_eq!(answers(&upstreams, &["source"]).await, ["lacks"]);
}

#[tokio::test]
async fn a_narinfo_that_cannot_be_trusted_is_a_miss_and_no_outage() {
    let (server, stranger) = (Server::start().await, Server::start().await);
    let text = |info| narinfo(info).to_string();
    server.serve("unsigned", text(PathInfo { signatures: vec![], ..server.signed("unsigned", 1) }));
    server.serve("foreign", text(stranger.signed("foreign", 1)));
    server.serve("changed", text(PathInfo { nar_bytes: 2, ..server.signed("changed", 1) }));
    server.serve("another", text(server.signed("good", 1)));
    server.serve("garbled", "<html>".into());
    server.serve("long", text(server.signed("long", 1)) + &"\n".repeat(MAX_NARINFO_BYTES));
    server.add("good", 1);
    let upstreams = only(&server, patient());
    let bad = ["unsigned", "foreign", "changed", "another", "garbled", "long"];
    assert_eq!(answers(&upstreams, &bad).await, ["lacks"; 6]);
    assert_eq!(answers(&upstreams, &["good"]).await, ["1"]);
}

#[tokio::test]
async fn hits_and_misses_are_remembered_within_bounds() {
    let cases = [
        (patient(), 2),
        (Settings { miss_lifetime: Duration::ZERO, ..patient() }, 3),
        (Settings { hit_lifetime: Duration::ZERO, ..patient() }, 3),
        (Settings { remembered_paths: 1, ..patient() }, 4),
    ];
    for (settings, requests) in cases {
        let server = Server::start().await;
        server.add("hit", 1);
        let upstreams = only(&server, settings);
        for (name, answer) in [("hit", "1"), ("miss", "lacks")].repeat(2) {
            assert_eq!(answers(&upstreams, &[name]).await, [answer]);
        }
        assert_eq!(server.requests(), requests, "{settings:?}");
    }
}

#[tokio::test]
async fn all_plans_share_one_limit_on_requests_and_one_request_for_a_path() {
    let server = Server::start().await;
    server.state.send_modify(|state| state.hangs_up_to = usize::MAX);
    let (upstreams, names) = (only(&server, Settings { concurrency: 3, ..patient() }), names(20));
    let release = async {
        server.state.subscribe().wait_for(|state| state.requests >= 3).await.unwrap();
        // Time for any further requests to show.
        sleep(Duration::from_millis(100)).await;
        assert_eq!(server.requests(), 3);
        server.state.send_modify(|state| state.hangs_up_to = 0);
    };
    tokio::join!(answers(&upstreams, &names[..15]), answers(&upstreams, &names[5..]), release);
    assert_eq!(server.requests(), 20);
}

#[tokio::test]
async fn a_slow_upstream_s_answers_are_unknown_until_they_come() {
    let server = Server::start().await;
    server.add("path-0", 1);
    server.state.send_modify(|state| state.hangs_up_to = usize::MAX);
    let upstreams = only(&server, Settings { concurrency: 2, ..brisk() });
    for _ in 0..3 {
        assert_eq!(answers(&upstreams, &names(100)).await, ["unknown"; 100]);
    }
    assert_eq!(server.requests(), 2);
    server.state.send_modify(|state| state.hangs_up_to = 0);
    until_offered(&upstreams, "path-0").await;
}

#[tokio::test]
async fn an_upstream_that_refuses_connections_has_not_said_no() {
    // Bound, so that the port stays this test's, but not listening.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (url, well) = (format!("http://{}", socket.local_addr().unwrap()), Server::start().await);
    well.add("a", 1);
    let both = vec![Upstream { url, ..well.upstream() }, well.upstream()];
    let upstreams = Upstreams::new(both, &[], patient()).unwrap();
    assert_eq!(answers(&upstreams, &["a", "b"]).await, ["1", "unknown"]);
}

#[tokio::test]
async fn an_upstream_that_recovers_is_used_again() {
    let server = Server::start().await;
    server.add("a", 1);
    server.state.send_modify(|state| state.fails_up_to = 2);
    let upstreams = only(&server, patient());
    assert_eq!(answers(&upstreams, &["a"]).await, ["unknown"]);
    until_offered(&upstreams, "a").await;
    assert_eq!(server.requests(), 3);
}

async fn until_offered(upstreams: &Upstreams, name: &str) {
    let recovery = async {
        while answers(upstreams, &[name]).await != ["1"] {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(DEADLINE, recovery).await.expect("it is never asked again");
}

#[tokio::test]
async fn an_upstream_that_cannot_work_is_refused_at_once() {
    let good = Server::start().await.upstream();
    let at = |url: &str| Upstream { url: url.into(), ..good.clone() };
    let cases = [
        (at("ftp://cache"), "write it like"),
        (at(&good.url.replace("//", "//me:word@")), "its password"),
        (at("https://cache?priority=high"), "not a number"),
        (Upstream { access_key_id: Some("id".into()), ..at("s3://bucket") }, "or neither"),
        (Upstream { netrc_file: Some("/dev/null".into()), ..good.clone() }, "machine 127.0.0.1"),
        (Upstream { public_keys: Vec::new(), ..good.clone() }, "needs a public key"),
    ];
    for (upstream, why) in cases {
        assert_says(Upstreams::new(vec![upstream], &[], patient()).err().unwrap(), &[why]);
    }
}
