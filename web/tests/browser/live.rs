//! Updates that arrive by themselves.

use serde_json::json;
use tally_client::Method;
use tally_protocol::api::Role;

use super::farm;
use crate::tab::Tab;
use crate::{run_of, success};

#[tokio::test]
async fn an_update_leaves_the_reader_undisturbed() {
    let farm = farm().await;
    farm.submit(run_of((1..=40).map(|number| format!("job-{number}")))).await;
    let mut worker = farm.worker("w1").await;
    let tab = Tab::admin(&farm).await;
    tab.go("/queue").await;
    tab.find("main input[name]:not([type=hidden])").await.send_keys("half a tho").await.unwrap();
    tab.click("[data-key=job-30] > summary").await;
    let link = "document.querySelector('main [href=\"/jobs/29\"]')";
    tab.eval(&format!("getSelection().selectAllChildren({link})")).await;
    let reader = format!(
        "[document.querySelector('main input[name]:not([type=hidden])').value,
          document.querySelector('main details[open]').dataset.key,
          document.activeElement.ariaLabel, String(getSelection()), scrollY > 0,
          Math.abs({link}.getBoundingClientRect().top - (window.top29 ??= {link}.getBoundingClientRect().top)) < 2]"
    );
    let undisturbed = json!(["half a tho", "job-30", "Actions on job 30", "job-29", true, true]);
    assert_eq!(tab.eval(&reader).await, undisturbed);

    // One row goes from above, one passes on its way up, and another comes below.
    let prioritize = farm.admin.request(Method::PUT, "/jobs/35/priority");
    let first = worker.take().await.attempt;
    worker.state.intent = tally_protocol::poll::Intent::Draining;
    worker.finish(first, success()).await;
    prioritize.send().await.unwrap().error_for_status().unwrap();
    farm.submit(run_of(["newcomer"])).await;
    tab.sees("main", "newcomer").await;
    assert_eq!(tab.eval(&reader).await, undisturbed);
    tab.close_without_errors().await;
}

#[tokio::test]
async fn markup_in_a_name_and_escapes_in_a_live_log_stay_text() {
    const NAME: &str = "<script>document.title = 'ran'</script>";
    let farm = farm().await;
    farm.submit(run_of([NAME])).await;
    let mut worker = farm.worker("w1").await;
    let attempt = worker.take().await.attempt;
    let tab = Tab::admin(&farm).await;
    tab.go("/jobs/1").await;
    tab.sees("h1", NAME).await;
    tab.sees("#live", "Live").await;
    tab.sees("#log", "No output yet").await;

    let log = "\x1b]0;title\x07\x1b[31m<img src=x>\x1b[0m\n10%";
    worker.log(attempt, 0, log.into()).await;
    tab.sees("#log pre", "<img src=x>\n10%").await;
    worker.log(attempt, log.len() as u64, "\r100%".into()).await;
    tab.sees("#log pre", "<img src=x>\n100%").await;
    let colour = async |selector| tab.find(selector).await.css_value("color").await.unwrap();
    assert_ne!(colour("#log pre span").await, colour("#log pre").await);
    assert_eq!(tab.eval("document.querySelectorAll('main script, main img').length").await, 0);
    tab.close_without_errors().await;
}

/// Counts the page's open streams in `window.streams()`.
const COUNT_STREAMS: &str = "{
    const all = [];
    window.EventSource = class extends EventSource {
        constructor(url) { super(url); all.push(this); }
    };
    window.streams = () => all.filter((source) => source.readyState !== source.CLOSED).length;
}";

#[tokio::test]
async fn a_paused_or_hidden_page_closes_its_stream_and_catches_up_afterwards() {
    let farm = farm().await;
    let tab = Tab::admin(&farm).await;
    tab.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": COUNT_STREAMS })).await;
    tab.go("/workers").await;
    tab.sees("#live", "Live").await;
    assert_eq!(tab.eval("streams()").await, 1);
    tab.click("#live").await;
    tab.sees("#live", "Paused").await;
    assert_eq!(tab.eval("streams()").await, 0);
    farm.worker("meanwhile").await.poll(0.0).await;
    tab.click("#live").await;
    tab.sees("main", "meanwhile").await;

    tab.eval("addEventListener('visibilitychange', () => (window.seen ??= []).push(streams()))")
        .await;
    let first = tab.client.window().await.unwrap();
    let second = tab.client.new_window(true).await.unwrap().handle;
    tab.client.switch_to_window(second).await.unwrap();
    tab.client.switch_to_window(first).await.unwrap();
    tab.sees("#live", "Live").await;
    assert_eq!(tab.eval("seen").await, json!([0, 1]));
    tab.close_without_errors().await;
}

#[tokio::test]
async fn a_page_reconnects_and_says_when_its_session_has_ended() {
    let farm = farm().await;
    let issued = farm.token(Role::Member).await;
    let tab = Tab::logged_in(&farm, &issued.secret).await;
    let block =
        async |urls: &[&str]| tab.devtools("Network.setBlockedURLs", json!({ "urls": urls })).await;
    tab.devtools("Network.enable", json!({})).await;
    block(&["*/events"]).await;
    tab.go("/workers").await;
    tab.sees("#live", "Disconnected").await;
    farm.worker("meanwhile").await.poll(0.0).await;
    block(&[]).await;
    tab.sees("main", "meanwhile").await;
    tab.sees("#live", "Live").await;

    let admin = farm.service.access.authenticate(&farm.admin_token).unwrap();
    let admin = farm.service.access.authorise(&admin).unwrap();
    farm.service.access.revoke_token(&admin, issued.token.id).await.unwrap();
    tab.sees("#live", "Logged out").await;
    tab.close_without_errors().await;
}

#[tokio::test]
async fn the_console_check_notices_what_the_content_security_policy_refuses() {
    let farm = farm().await;
    let tab = Tab::admin(&farm).await;
    let script = "Object.assign(document.createElement('script'), { text: 'window.ran = true' })";
    tab.eval(&format!("document.body.append({script})")).await;
    assert!(tab.eval("window.ran").await.is_null());
    let console = tab.console().await;
    assert!(
        matches!(&console[..], [error] if error.contains("Content Security Policy")),
        "{console:?}"
    );
    tab.close_without_errors().await;
}
