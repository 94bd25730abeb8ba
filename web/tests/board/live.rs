//! The stream of events, as it is on the wire.

use reqwest::Response;
use tally_protocol::api::Role;

use crate::{Browser, Html, farm, header, run_of, send};

const REFRESH: &str = "event: refresh\ndata: -\n\n";

async fn open(browser: &Browser) -> Response {
    let mut stream = send(browser.get("/events")).await;
    assert_eq!(header(&stream, "content-type"), "text/event-stream");
    assert_eq!(stream.chunk().await.unwrap().unwrap(), REFRESH);
    stream
}

#[tokio::test]
async fn a_stream_says_only_when_to_look_and_ends_with_its_session() {
    let farm = farm().await;
    let browser = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    let mut stream = open(&browser).await;
    let mut foreign = run_of(["secret"]);
    foreign["project"] = "other".into();
    farm.submit(foreign).await;
    assert_eq!(stream.chunk().await.unwrap().unwrap(), REFRESH);
    assert_eq!(send(browser.get("/events?job=1")).await.status(), 404);

    send(browser.post("/logout", &[("csrf", &browser.csrf().await)])).await;
    assert_eq!(stream.text().await.unwrap().replace(REFRESH, ""), "event: end\ndata: -\n\n");
    assert_eq!(send(browser.get("/events")).await.status(), 303);
}

#[tokio::test]
async fn at_shutdown_streams_end_and_pages_say_that_the_service_will_be_back() {
    let farm = farm().await;
    let browser = Browser::admin(&farm).await;
    let stream = open(&browser).await;
    farm.service.shutdown().await;
    assert_eq!(stream.text().await.unwrap().replace(REFRESH, ""), "");

    let response = send(browser.get("/workers").bearer_auth(&farm.admin_token)).await;
    assert_eq!(response.status(), 503);
    let page = Html::of(response).await;
    page.says(&["Workers", "Back in a moment", "accepted are safe"]);
    assert!(page.0.contains("data-events"));
}
