use serde_json::json;
use tally_model::Outcome;
use tally_model::explain::Explanation;
use tally_model::worker::Measured;
use tally_protocol::api::Policy;
use tally_protocol::poll::AttemptResult;

use crate::{Browser, farm, run_of};

fn success(build_secs: f64) -> AttemptResult {
    let (build_secs, peak_bytes) = (Some(build_secs), Some(100 << 20));
    let measured = Measured { build_secs, peak_bytes, ..Measured::default() };
    AttemptResult { measured, ..AttemptResult::new(Outcome::Succeeded, "") }
}

#[tokio::test]
async fn an_assigned_job_shows_each_rule_its_estimate_and_the_runners_up() {
    let farm = farm().await;
    farm.submit(run_of(["winner", "loser"])).await;
    let mut worker = farm.worker("w1").await;
    let attempt = worker.take().await.attempt;
    worker.finish(attempt, success(90.0)).await;

    let page = Browser::admin(&farm).await.page("/jobs/1").await;
    let explanation: Explanation = farm.admin.get("/jobs/1/explanation", &()).await.unwrap();
    page.says(&["winner succeeded", &explanation.summary, "Why w1 took it"]);
    let shares = page.section("shares");
    let (policy, given) = (
        farm.admin.get::<Policy>("/policy", &()).await.unwrap(),
        explanation.decision.unwrap().shares,
    );
    for rule in policy.rules.iter().filter(|rule| !rule.enabled || given.contains_key(&rule.name)) {
        shares.says(&[&format!("{} {}", rule.name, rule.description)]);
    }
    shares.says(&["EstimatedTimeRule", "+3,600", "Total +3,", "FairShareRule", "off"]);
    page.section("estimate").says(&[
        "Build",
        "fallback for build_secs",
        "0 ms 1 min 30 s",
        "Upload",
        "Peak memory",
        "100 MiB",
    ]);
    page.section("runners-up").says(&["loser A tie"]);
    page.section("attempts").says(&["1 on w1 succeeded", "– 1 min 30 s –", "100 MiB"]);
}

#[tokio::test]
async fn the_second_run_shows_a_learned_estimate_beside_what_happened() {
    let farm = farm().await;
    let mut worker = farm.worker("w1").await;
    for secs in [90.0, 45.0] {
        farm.submit(run_of(["compile"])).await;
        let attempt = worker.take().await.attempt;
        worker.finish(attempt, success(secs)).await;
    }
    let estimate = Browser::admin(&farm).await.page("/jobs/2").await.section("estimate");
    estimate.says(&["Build 1 min 30 s 45 s"]);
    assert!(!estimate.text().contains("build_secs"));
}

#[tokio::test]
async fn a_waiting_job_shows_each_workers_verdict_and_a_blocked_one_its_root() {
    let farm = farm().await;
    let job = |name, needs: &[&str]| json!({ "name": name, "command": "true", "features": ["kvm"], "needs": needs });
    farm.submit(
        json!({ "jobs": [job("first", &[]), job("second", &[]), job("last", &["second"])] }),
    )
    .await;
    let browser = Browser::admin(&farm).await;
    browser.page("/jobs/2").await.says(&["No verdicts to show", "No attempts"]);

    farm.worker("plain").await.poll(0.0).await;
    let mut capable = farm.worker("capable").await;
    capable.state.worker.features = vec!["kvm".into()];
    capable.take().await;
    let verdicts =
        ["capable is full", "EstimatedTimeRule +3,600", "plain lacks the feature kvm permanent –"];
    let waiting = browser.page("/jobs/2").await;
    waiting.section("verdicts").says(&verdicts);
    waiting.section("shares").says(&["Score on capable", "WaitTimeRule"]);
    waiting.section("summary").says(&[
        "Has waited",
        "Expected start unknown",
        "Expected end of its run",
    ]);
    let blocked = browser.page("/jobs/3").await;
    blocked.says(&["root of the delay: second queued", "verdict on second"]);
    blocked.section("verdicts").says(&verdicts);
    blocked.section("definition").says(&[
        "Command true Package",
        "Features kvm",
        "Needs second queued",
    ]);
}

#[tokio::test]
async fn a_failed_job_shows_its_log_before_its_score() {
    let farm = farm().await;
    farm.submit(run_of(["broken"])).await;
    let mut worker = farm.worker("w1").await;
    let attempt = worker.take().await.attempt;
    worker.log(attempt, 0, "no such header".into()).await;
    worker.finish(attempt, AttemptResult::new(Outcome::Failed, "exited with status 2")).await;
    let page = Browser::admin(&farm).await.page("/jobs/1").await;
    page.says(&["exited with status 2", "no such header", "Why w1 took it"]);
}

#[tokio::test]
async fn a_job_shows_the_end_of_its_log_and_leads_to_all_of_it() {
    let farm = farm().await;
    farm.submit(run_of(["chatty"])).await;
    let mut worker = farm.worker("w1").await;
    let attempt = worker.take().await.attempt;
    let log: String = (0..20_000).map(|number| format!("line-{number}\n")).collect();
    worker.log(attempt, 0, log.clone().into()).await;

    let browser = Browser::admin(&farm).await;
    let end = browser.page("/jobs/1").await.section("log");
    let text = end.between("<pre>", "</pre>").unwrap();
    assert!(text.len() < 20_000 && log.ends_with(&format!("\n{text}")));
    let (mut next, mut pages) = (end.between("href=\"", "\"").map(String::from), Vec::new());
    while let Some(address) = next {
        let page = browser.page(&address).await;
        pages.push(page.between("<pre>", "</pre>").unwrap().to_owned());
        next = page.next_page();
    }
    assert!(pages.len() == 2 && pages.concat() == log);
}

#[tokio::test]
async fn a_log_that_swells_in_html_still_makes_small_pages() {
    let farm = farm().await;
    farm.submit(run_of(["noisy"])).await;
    let mut worker = farm.worker("w1").await;
    let attempt = worker.take().await.attempt;
    let log = "\x1b[1;4;31;42m<\x1b[32m\"".repeat(40_000);
    worker.log(attempt, 0, log.into()).await;
    let browser = Browser::admin(&farm).await;
    for address in ["/jobs/1", "/jobs/1/log"] {
        let page = browser.page(address).await.0;
        assert!(page.contains("fg1 bg2 bold underline") && page.len() < 300_000, "{address}");
    }
}
