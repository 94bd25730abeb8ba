//! Logging in, reading why a job waits, and doing something about it.

use fantoccini::Locator;
use fantoccini::key::Key;
use serde_json::json;
use tally_api::testing::PASSWORD;
use tally_protocol::api::Role;

use super::farm;
use crate::run_of;
use crate::tab::Tab;

#[tokio::test]
async fn a_user_logs_in_with_a_password_and_reaches_the_page_that_they_asked_for() {
    let farm = farm().await;
    farm.user("ann", Role::Member).await;
    farm.submit(run_of(["only"])).await;
    let tab = Tab::new(&farm).await;
    tab.go("/jobs/1").await;
    tab.find("[name=name]").await.send_keys("ann").await.unwrap();
    tab.find("[name=password]").await.send_keys(PASSWORD).await.unwrap();
    tab.press(Key::Enter).await;
    tab.sees("h1", "only").await;
    tab.sees(".account", "ann").await;
    assert_eq!(tab.eval("document.cookie").await, "");
    tab.close_without_errors().await;
}

#[tokio::test]
async fn a_superuser_reads_a_hold_prioritizes_the_job_and_sees_it_run_next() {
    let farm = farm().await;
    farm.submit(run_of(["first", "second", "urgent"])).await;
    let mut worker = farm.worker("w1").await;
    let first = worker.take().await.attempt;
    let tab = Tab::admin(&farm).await;
    tab.go("/jobs/3").await;
    tab.sees("#verdicts", "is full, with 0 of 1 slots free").await;

    tab.click(".actions .primary").await;
    tab.sees(".title", "prioritized").await;
    worker.finish(first, crate::success()).await;
    tab.sees("#summary", "Running on w1").await;
    tab.sees("#runners-up", "QosRule −5,000").await;
    tab.close_without_errors().await;
}

#[tokio::test]
async fn a_member_is_not_offered_priority_and_is_refused_it() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let tab = Tab::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    tab.go("/jobs/1").await;
    assert_eq!(tab.find(".actions").await.text().await.unwrap(), "Cancel…");

    // As from a page that was loaded while the role still allowed it.
    let button = "Object.assign(document.createElement('button'), { name: 'on', value: true })";
    tab.eval(&format!("document.querySelector('.actions').appendChild({button}).click()")).await;
    tab.sees("#problem", "Not allowed").await;
    let console = tab.console().await;
    assert!(matches!(&console[..], [refusal] if refusal.contains("403")), "{console:?}");
    tab.go("/jobs/1").await;
    assert!(!tab.find(".title").await.text().await.unwrap().contains("prioritized"));
    tab.close_without_errors().await;
}

#[tokio::test]
async fn a_job_is_cancelled_by_keyboard_alone() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let tab = Tab::admin(&farm).await;
    tab.go("/jobs/1").await;
    let steps = [
        (&[Key::Tab][..], "Skip to the content"),
        (&[Key::Enter, Key::Tab], "run 1"),
        (&[Key::Tab], "Prioritize"),
        (&[Key::Tab], "Cancel…"),
        (&[Key::Enter, Key::Tab], "Cancel job 1"),
        (&[Key::Escape], "Cancel…"),
        (&[Key::Enter, Key::Tab], "Cancel job 1"),
    ];
    for (keys, focused) in steps {
        for key in keys {
            tab.press(*key).await;
        }
        assert_eq!(tab.eval("document.querySelector(':focus-visible').innerText").await, focused);
    }
    tab.press(Key::Enter).await;
    tab.sees("#summary", "Cancelled").await;
    tab.close_without_errors().await;
}

#[tokio::test]
async fn without_javascript_the_board_reads_and_acts_all_the_same() {
    let farm = farm().await;
    farm.submit(run_of(["only"])).await;
    let tab = Tab::admin(&farm).await;
    tab.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true })).await;
    for section in super::layout::SECTIONS {
        tab.go(section).await;
        tab.find(&format!("nav [aria-current][href='{section}']")).await;
        assert!(tab.client.find(Locator::Css("#live:not([hidden])")).await.is_err());
    }

    tab.go("/jobs/1").await;
    assert!(!tab.find(".danger").await.is_displayed().await.unwrap());
    tab.click(".confirm summary").await;
    tab.click(".danger").await;
    tab.sees("#summary", "Cancelled").await;
    tab.click("[formaction$=retry]").await;
    tab.sees(".title", "queued").await;
    farm.worker("w1").await.take().await;
    tab.click("footer a").await;
    tab.click("#rescore [href*=simple]").await;
    tab.sees("#rescore", "Under simple, this job would have gone first too.").await;
    tab.close_without_errors().await;
}
