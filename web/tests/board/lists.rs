use std::collections::BTreeSet;

use tally_api::testing::Farm;
use tally_protocol::poll::Metrics;

use crate::{Browser, farm, run_of};

/// Follows a list's pages, and counts them and the different links in them that start so.
async fn walk(browser: &Browser, address: &str, section: &str, link: &str) -> (usize, usize) {
    let (mut next, mut pages, mut links) = (Some(address.to_string()), 0, BTreeSet::new());
    while let Some(address) = next {
        let list = browser.page(&address).await.section(section);
        for rest in list.0.split(&format!("<a href=\"{link}")).skip(1) {
            assert!(links.insert(rest.split('"').next().unwrap().to_string()), "shown twice");
        }
        (next, pages) = (list.next_page(), pages + 1);
    }
    (pages, links.len())
}

#[tokio::test]
async fn an_empty_farm_says_what_to_do() {
    let farm = farm().await;
    let browser = Browser::admin(&farm).await;
    let queue = browser.page("/").await;
    queue.says(&["No job is waiting", "No runs to show", "tally submit"]);
    assert!(!queue.text().contains("no policy named"));
    browser.page("/runs").await.says(&["No runs to show"]);
    browser.page("/workers").await.says(&["No workers to show", "tally worker"]);
}

#[tokio::test]
async fn a_policy_that_is_a_fallback_gets_a_banner() {
    let farm =
        Farm::start_with(|it| it.live.policy = Some("fastest".into()), tally_web::router).await;
    let page = Browser::admin(&farm).await.page("/").await;
    page.says(&["no policy named fastest", "resource-aware stands in"]);
}

#[tokio::test]
async fn a_worker_shows_its_load_and_a_dash_for_what_is_unknown() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let mut worker = farm.worker("w1").await;
    let (memory_total_bytes, memory_free_bytes) = (Some(8 << 30), Some(6 << 30));
    worker.state.metrics = Metrics { memory_total_bytes, memory_free_bytes, ..Metrics::default() };
    worker.take().await;
    let page = Browser::admin(&farm).await.page("/workers").await;
    page.says(&["w1 busy", "1 of 1 – 8 GiB", "2 GiB used", "free", "down –", "only build"]);
}

#[tokio::test]
async fn long_lists_are_paged_and_keep_their_filter() {
    let farm = farm().await;
    farm.submit(run_of(0..160)).await;
    let mut worker = farm.worker("w1").await;
    worker.state.worker.slots = 55;
    assert_eq!(worker.poll(10.0).await.assignments.len(), 55);
    let browser = Browser::admin(&farm).await;
    assert_eq!(walk(&browser, "/runs/1", "jobs", "/jobs/").await, (4, 160));
    assert_eq!(walk(&browser, "/runs/1?state=running", "jobs", "/jobs/").await, (2, 55));
    assert_eq!(walk(&browser, "/queue?state=running", "jobs", "/jobs/").await, (2, 55));
    assert_eq!(walk(&browser, "/queue", "jobs", "/jobs/").await, (3, 105));
    assert_eq!(walk(&browser, "/workers/w1", "attempts", "/jobs/").await, (2, 55));
    browser.page("/runs/1?state=failed").await.says(&["No jobs to show"]);
    for _ in 0..50 {
        farm.submit(run_of(["only"])).await;
    }
    assert_eq!(walk(&browser, "/runs", "runs", "/runs/").await, (2, 51));
}
