//! The overview, the queue, the policy and the estimator.

use serde_json::{Value, json};
use tally_api::testing::Farm;
use tally_model::Outcome;
use tally_model::worker::{Measured, Transfer};
use tally_protocol::api::Role;
use tally_protocol::poll::AttemptResult;

use crate::{Browser, farm, run_of, send};

/// One job runs, two wait for its slot, one for a feature, and one for a dependency.
async fn busy_farm() -> Farm {
    let farm = farm().await;
    farm.submit(run_of(["first", "second", "third"])).await;
    farm.worker("w1").await.take().await;
    let jobs = json!([
        { "name": "vm test", "command": "true", "features": ["kvm"], "system": "x86_64-linux" },
        { "name": "release", "command": "true", "needs": ["vm test"] },
    ]);
    farm.submit(json!({ "project": "secret", "jobs": jobs })).await;
    farm
}

#[tokio::test]
async fn the_overview_counts_holds_and_names_the_workers_that_are_lacking() {
    let farm = busy_farm().await;
    let page = Browser::admin(&farm).await.page("/").await;
    page.says(&["Running 1 Queued 3 Blocked 1 Free slots 0 of 1 on 1 worker"]);
    page.section("holds").says(&[
        "Too few slots are free 2",
        "No suitable worker has the required features permanent 1",
    ]);
    page.section("shortages").says(&["x86_64-linux with kvm 1 no worker", "Any system 2 1"]);
    page.section("runs").says(&["Run 1", "0 of 3 succeeded, 1 running, 2 queued"]);
}

#[tokio::test]
async fn the_queue_is_filtered_by_its_address() {
    let farm = busy_farm().await;
    let browser = Browser::admin(&farm).await;
    let cases = [
        ("search=&state=queued&project=&system=&hold=", &["second", "third", "vm test"][..]),
        ("search=THI", &["third"]),
        ("project=secret", &["vm test"]),
        ("system=x86_64-linux", &["vm test"]),
        ("hold=slots_busy", &["second", "third"]),
        ("state=blocked", &["release"]),
        ("state=running", &["first"]),
        ("project=absent", &[]),
        ("state=failed&hold=slots_busy", &[]),
    ];
    for (query, names) in cases {
        let jobs = browser.page(&format!("/queue?{query}")).await.section("jobs");
        jobs.says(names);
        assert_eq!(jobs.0.matches("<th scope=\"row\">").count(), names.len(), "{query}");
    }
    let page = browser.page("/queue?hold=slots_busy&search=%22%3E").await;
    assert!(
        page.0.contains("value=\"slots_busy\" selected") && page.0.contains("value=\"&#34;&#62;\"")
    );
    page.says(&["No queued job matches"]);
    let jobs = browser.page("/queue").await.section("jobs");
    jobs.says(&[
        "second",
        "w1 is full",
        "EstimatedTimeRule",
        "vm test",
        "no worker with the feature kvm",
    ]);
    for query in ["hold=bored", "state=done", "skip=10001"] {
        assert_eq!(send(browser.get(&format!("/queue?{query}"))).await.status(), 400, "{query}");
    }
}

#[tokio::test]
async fn other_projects_show_as_counts_only() {
    let farm = busy_farm().await;
    let token = farm.token(Role::Member).await.secret;
    let (browser, client) =
        (Browser::logged_in(&farm, &token).await, farm.client(Role::Member).await);
    browser.page("/").await.says(&["Queued 2 and 1 in other projects"]);
    let mut shown = Vec::new();
    for address in
        ["/", "/queue", "/queue?state=blocked", "/queue?search=4", "/policy", "/estimator"]
    {
        shown.push(browser.page(address).await.0);
    }
    for route in ["/overview", "/queue", "/workers", "/estimates"] {
        shown.push(client.get::<Value>(route, &()).await.unwrap().to_string());
    }
    for hidden in ["secret", "vm test", "release", "kvm"] {
        assert!(shown.iter().all(|text| !text.contains(hidden)), "{hidden}");
    }
}

#[tokio::test]
async fn a_decision_hides_runners_up_of_other_projects() {
    let farm = farm().await;
    farm.submit(run_of(["first", "second"])).await;
    farm.submit(json!({ "project": "secret", "jobs": [{ "name": "rival", "command": "true" }] }))
        .await;
    farm.worker("w1").await.take().await;
    for (role, rivals, hidden) in [(Role::Superuser, &[2, 3][..], 0), (Role::Member, &[2], 1)] {
        let explanation: Value =
            farm.client(role).await.get("/jobs/1/explanation", &()).await.unwrap();
        let decision = &explanation["decision"];
        let ids = |list: &Value, key| {
            Vec::from_iter(list.as_array().unwrap().iter().map(|it| it[key].as_i64().unwrap()))
        };
        assert_eq!(ids(&decision["runners_up"], "job"), rivals);
        assert_eq!(ids(&decision["snapshot"]["jobs"], "id")[1..], *rivals);
        assert_eq!(decision["hidden_runners_up"], hidden);
    }
}

#[tokio::test]
async fn the_policy_page_says_what_each_rule_has_done() {
    let farm = farm().await;
    let browser = Browser::admin(&farm).await;
    browser.page("/policy").await.says(&["Policy resource-aware", "No decision has been made"]);
    farm.submit(run_of(["ordinary", "urgent"])).await;
    send(browser.post("/jobs/2/priority", &[("csrf", &browser.csrf().await), ("on", "true")]))
        .await;
    assert_eq!(farm.worker("w1").await.take().await.name, "urgent");
    let rules = browser.page("/policy").await.section("rules");
    rules.says(&["QosRule", "+5,000 100% 1 of 1 0% 0 of 1", "FairShareRule switched off"]);
}

#[tokio::test]
async fn the_estimator_page_shows_a_fallback_until_there_is_a_fit() {
    let farm = farm().await;
    let browser = Browser::admin(&farm).await;
    let page = browser.page("/estimator").await;
    page.section("prefetch").says(&["0 samples", "fallback The fit needs 100 samples", "180 ms"]);
    page.says(&["No build has been measured yet", "No build has ended yet"]);

    farm.submit(run_of(0..100)).await;
    let mut worker = farm.worker("w1").await;
    worker.state.worker.slots = 100;
    worker.poll(10.0).await;
    for (report, index) in worker.state.attempts.iter_mut().zip(0..) {
        let (megabytes, paths) = (index, index as u32 % 7);
        let secs = 1.0 + 0.02 * megabytes as f64 + 0.5 * f64::from(paths);
        let prefetch =
            Some(Transfer { bytes: megabytes * 1_000_000, paths, offset_secs: 0.0, secs });
        let measured = Measured {
            prefetch,
            build_secs: Some(1.0),
            peak_bytes: Some(1 << 30),
            ..Measured::default()
        };
        report.result =
            Some(AttemptResult { measured, ..AttemptResult::new(Outcome::Succeeded, "") });
    }
    worker.poll(0.0).await;
    let page = browser.page("/estimator").await;
    let prefetch = page.section("prefetch");
    prefetch.says(&["100 samples", "1 s + 2 s per 100 MB + 500 ms per path"]);
    assert_eq!(
        (prefetch.0.matches("<circle").count(), prefetch.0.matches("fitted").count()),
        (100, 1)
    );
    page.section("memory").says(&["100 of 100 lie above the line"]);
    assert_eq!(page.section("packages").0.matches("<th scope=\"row\">").count(), 25);
}

#[tokio::test]
async fn finished_work_shows_in_the_charts_the_list_and_its_export() {
    let farm = farm().await;
    let browser = Browser::admin(&farm).await;
    browser
        .page("/?span=week")
        .await
        .says(&["No job has finished in the last week", "No job has started"]);
    farm.submit(run_of(["=1+1", "other"])).await;
    let mut worker = farm.worker("w1").await;
    let attempt = worker.take().await.attempt;
    worker.finish(attempt, AttemptResult::new(Outcome::Failed, "exited with status 3")).await;

    let page = browser.page("/").await;
    page.section("throughput").says(&["1 failed 0 succeeded"]);
    assert_eq!(page.section("throughput").0.matches("<rect class=\"failed\"").count(), 1);
    page.section("wait").says(&["mean", "longest"]);
    let failed = browser.page("/queue?state=failed&search=1%2B").await.section("jobs");
    failed.says(&["=1+1", "on w1: exited with status 3"]);
    let csv = send(browser.get("/queue.csv?state=failed")).await.text().await.unwrap();
    assert!(
        csv.contains("1,\"'=1+1\",\"default\",1,\"failed\"") && !csv.contains("other"),
        "{csv}"
    );
}
