//! Look-ups in upstream caches on loopback.

use std::time::Duration;

use tally_nix::narinfo::MAX_NARINFO_BYTES;
use tally_nix::upstream::{Settings, Upstream, Upstreams};
use tally_protocol::nix::PathInfo;
use tokio::net::TcpSocket;
use tokio::time::{sleep, timeout};

use crate::fixtures::{Server, assert_says, narinfo, path};

const HOUR: Duration = Duration::from_secs(3600);
const DEADLINE: Duration = Duration::from_secs(60);

/// Settings under which nothing happens because of the clock.
pub(crate) fn patient() -> Settings {
    Settings { timeout: HOUR, rest: HOUR, ..Settings::default() }
}

fn brisk() -> Settings {
    Settings { timeout: Duration::from_millis(900), ..patient() }
}

fn only(server: &Server, settings: Settings) -> Upstreams {
    Upstreams::new(vec![server.upstream()], settings).unwrap()
}

/// The size offered for each set of names, which spaces separate.
async fn sizes(upstreams: &Upstreams, sets: &[impl AsRef<str>]) -> Vec<Option<u64>> {
    let paths = |set: &str| set.split_whitespace().map(path).collect();
    let wanted: Vec<_> = sets.iter().map(|set| paths(set.as_ref())).collect();
    let offers = timeout(DEADLINE, upstreams.find(&wanted)).await.expect("the look-up hangs");
    offers.into_iter().map(|offer| Some(offer?.nar_bytes)).collect()
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("path-{number}")).collect()
}

#[tokio::test]
async fn a_set_is_offered_by_an_upstream_that_has_all_of_it() {
    let (first, second) = (Server::start().await, Server::start().await);
    first.add("a", 1);
    first.add("b", 2);
    second.add("c", 4);
    let upstreams = Upstreams::new(vec![first.upstream(), second.upstream()], patient()).unwrap();
    let offered = sizes(&upstreams, &["a b", "c", "a c", "d", ""]).await;
    assert_eq!(offered, [Some(3), Some(4), None, None, None]);
    let offer = upstreams.find(&[vec![path("c")]]).await.remove(0).unwrap();
    assert_eq!(*offer.upstream, second.upstream());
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
    assert_eq!(sizes(&upstreams, &bad).await, [None; 6]);
    assert_eq!(sizes(&upstreams, &["good"]).await, [Some(1)]);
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
        for (name, size) in [("hit", Some(1)), ("miss", None)].repeat(2) {
            assert_eq!(sizes(&upstreams, &[name]).await, [size]);
        }
        assert_eq!(server.requests(), requests, "{settings:?}");
    }
}

#[tokio::test]
async fn all_plans_share_one_limit_on_requests() {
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
    tokio::join!(sizes(&upstreams, &names[..10]), sizes(&upstreams, &names[10..]), release);
    assert_eq!(server.requests(), 20);
}

#[tokio::test]
async fn an_upstream_that_hangs_does_not_hold_up_one_that_answers() {
    let (hanging, well) = (Server::start().await, Server::start().await);
    hanging.state.send_modify(|state| state.hangs_up_to = usize::MAX);
    let names = names(40);
    names.iter().for_each(|name| well.add(name, 1));
    let upstreams = Upstreams::new(vec![hanging.upstream(), well.upstream()], patient()).unwrap();
    assert_eq!(sizes(&upstreams, &names).await, [Some(1); 40]);
}

#[tokio::test]
async fn an_upstream_that_hangs_is_waited_for_once() {
    let server = Server::start().await;
    server.state.send_modify(|state| state.hangs_up_to = usize::MAX);
    let upstreams = only(&server, Settings { concurrency: 2, ..brisk() });
    for _ in 0..3 {
        assert_eq!(sizes(&upstreams, &names(1000)).await, [None; 1000]);
    }
    assert!(server.requests() <= 4, "{}", server.requests());
}

#[tokio::test]
async fn an_upstream_that_refuses_connections_offers_nothing() {
    // Bound, so that the port stays this test's, but not listening.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let upstream = Upstream { url, ..Server::start().await.upstream() };
    let upstreams = Upstreams::new(vec![upstream], brisk()).unwrap();
    assert_eq!(sizes(&upstreams, &names(1000)).await, [None; 1000]);
}

#[tokio::test]
async fn one_lost_or_failed_request_loses_no_substitute() {
    for (hangs_up_to, fails_up_to) in [(1, 0), (0, 1)] {
        let server = Server::start().await;
        server.add("a", 1);
        server.state.send_modify(|state| {
            (state.hangs_up_to, state.fails_up_to) = (hangs_up_to, fails_up_to)
        });
        let upstreams = only(&server, Settings { timeout: Duration::from_secs(6), ..patient() });
        assert_eq!(sizes(&upstreams, &["a"]).await, [Some(1)]);
    }
}

#[tokio::test]
async fn an_upstream_that_recovers_is_used_again() {
    let server = Server::start().await;
    server.add("a", 1);
    server.state.send_modify(|state| state.fails_up_to = 4);
    let upstreams = only(&server, Settings { rest: Duration::ZERO, ..brisk() });
    assert_eq!(sizes(&upstreams, &["a"]).await, [None]);
    let recovery = async {
        while sizes(&upstreams, &["a"]).await != [Some(1)] {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(DEADLINE, recovery).await.expect("it is never asked again");
}

#[tokio::test]
async fn an_upstream_that_cannot_work_is_refused_at_once() {
    let good = Server::start().await.upstream();
    let cases = [
        (Upstream { url: "s3://bucket".into(), ..good.clone() }, "is not a URL like"),
        (Upstream { url: good.url.replace("//", "//me:word@"), ..good.clone() }, "a password"),
        (Upstream { public_keys: Vec::new(), ..good }, "needs a public key"),
    ];
    for (upstream, why) in cases {
        assert_says(Upstreams::new(vec![upstream], patient()).unwrap_err(), &[why]);
    }
}
