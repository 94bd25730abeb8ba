//! A Nix task from its button to a retry, beside a run that shares its build.

use serde_json::json;
use tally_api::testing::nix::{put_derivation, put_output, take};
use tally_api::testing::typed;
use tally_model::Outcome;
use tally_protocol::api::Role;
use tally_protocol::poll::AttemptResult;

use super::farm;
use crate::success;
use crate::tab::Tab;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[tokio::test]
async fn retrying_a_shared_build_leaves_the_other_run_as_it_ended() {
    let farm = farm().await;
    let mut worker = farm.worker("w1").await;
    worker.poll(0.0).await;
    let tab = Tab::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    tab.go("/tasks").await;
    // On a slow link, the page is still there when the first click has had its effect.
    let slow_link = "document.querySelector('#tasks form').addEventListener('submit', (event) => {
        event.preventDefault();
        fetch('/tasks', { method: 'POST', body: new URLSearchParams(new FormData(event.target)) });
    }, { once: true })";
    tab.eval(slow_link).await;
    tab.click("#tasks .primary").await;
    let fetch = take(&mut worker).await.attempt;
    tab.click("#tasks .primary").await;
    tab.sees("h1", "Run 1 · ci").await;

    let holder = typed(json!({ "ledger": "w1" }));
    worker
        .client
        .pin_revision(fetch, &holder, &typed(json!({ "revision": COMMIT })))
        .await
        .unwrap();
    tab.sees("#progress", COMMIT).await;
    let derivation = put_derivation(&farm.admin, "shared").await;
    let targets =
        |attribute| json!({ "targets": [{ "attribute": attribute, "derivation": derivation }] });
    let found = typed(targets("checks.x86_64-linux.tests"));
    worker.client.add_evaluated_targets(fetch, &holder, &found).await.unwrap();
    let other = farm.admin.submit_build(&typed(targets("default"))).await.unwrap().run;
    assert_eq!(other.0, 2, "two clicks start one run");
    let source = json!({ "source": { "locked": "locked", "revision": COMMIT, "paths": [] } });
    let fetched = AttemptResult { produced: Some(typed(source)), ..success() };
    worker.state.attempts[0].result = Some(fetched);
    let build = take(&mut worker).await.attempt;
    worker.finish(build, AttemptResult::new(Outcome::Failed, "flaky")).await;

    tab.sees("#failures", "shared for checks.x86_64-linux.tests").await;
    tab.click(".heading [formaction$=retry]").await;
    let build = take(&mut worker).await;
    tab.sees(".title", "running").await;
    for is_over in [false, true] {
        if is_over {
            let result = put_output(&worker, &build).await;
            worker.finish(build.attempt, result).await;
        }
        tab.go("/runs/2").await;
        tab.sees(".title", "failed").await;
        tab.sees("#failures", "since retried in another run").await;
        tab.sees("#failures", "flaky").await;
        tab.sees("#jobs tbody .badge", "failed").await;
        tab.sees("#targets .badge", "failed").await;
    }
    tab.go("/runs/1").await;
    tab.sees(".title", "succeeded").await;
    tab.sees("#path", "A chain of 2 jobs").await;
    tab.sees("#path", "2 attempts").await;
    tab.go("/tasks").await;
    tab.sees("#tasks", &COMMIT[..7]).await;
    tab.close_without_errors().await;
}
