//! Every page on a phone.

use serde_json::json;
use tally_protocol::api::Role;

use super::farm;
use crate::success;
use crate::tab::Tab;

pub(crate) const SECTIONS: [&str; 10] = [
    "/",
    "/queue",
    "/runs",
    "/workers",
    "/projects",
    "/tasks",
    "/sharing",
    "/policy",
    "/estimator",
    "/admin",
];

#[tokio::test]
async fn no_page_scrolls_sideways_at_400_pixels_even_with_its_menus_open() {
    let farm = farm().await;
    let long = |word: &str| word.repeat(60 / word.len());
    let job = |name, needs: &[String]| json!({ "name": long(name), "command": long("true"), "needs": needs });
    let jobs =
        [job("done", &[]), job("runs", &[]), job("waits", &[]), job("blocked", &[long("waits")])];
    farm.submit(json!({ "project": long("project"), "task": long("task"), "jobs": jobs })).await;
    let mut worker = farm.worker(&long("worker")).await;
    let attempt = worker.take().await.attempt;
    worker.log(attempt, 0, "x".repeat(500).into()).await;
    worker.finish(attempt, success()).await;

    farm.user(&long("user"), Role::Member).await;

    let tab = Tab::admin(&farm).await;
    let phone = json!({ "width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": false });
    tab.devtools("Emulation.setDeviceMetricsOverride", phone).await;
    let worker = format!("/workers/{}", long("worker"));
    let admin =
        ["/admin/users/1", "/admin/tokens", "/admin/audit", "/account", "/policy/draft", "/login"];
    let jobs = ["/jobs/1?policy=critical-path", "/jobs/1/log", "/jobs/2", "/jobs/3", "/jobs/4"];
    let others = ["/runs/1", "/search?search=s", "/tasks/default/ci", &worker];
    let mut too_wide = Vec::new();
    for address in SECTIONS.into_iter().chain(jobs).chain(others).chain(admin) {
        tab.go(address).await;
        tab.eval("document.querySelectorAll('details').forEach((menu) => menu.open = true)").await;
        let excess = tab
            .eval("document.documentElement.scrollWidth - document.documentElement.clientWidth")
            .await;
        too_wide.extend((excess != 0).then(|| format!("{address} by {excess} px")));
    }
    assert_eq!(too_wide, [""; 0]);
    tab.close_without_errors().await;
}
