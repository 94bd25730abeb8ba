//! Shares, resources, reservations, effort and buckets.

use serde_json::{Value, json};
use tally_api::testing::Farm;
use tally_model::Timestamp;
use tally_protocol::api::Role;

use crate::{Browser, farm};

#[tokio::test]
async fn an_empty_farm_has_nothing_to_share() {
    let farm = farm().await;
    let page = Browser::admin(&farm).await.page("/sharing").await;
    page.says(&["no project yet", "counts a resource", "Nothing is reserved", "No job is queued"]);
}

#[tokio::test]
async fn it_shows_what_is_used_and_set_aside_but_names_no_other_project() {
    let configure = |config: &mut tally_service::Config| {
        config.live.scheduler.resources = [("licence".into(), 3)].into()
    };
    let farm = Farm::start_with(configure, tally_web::router).await;
    let job =
        |name: &str| json!({ "name": name, "command": "true", "resources": { "licence": 1 } });
    farm.submit(json!({ "priority": 3, "jobs": [job("a"), job("b"), job("c")] })).await;
    farm.submit(json!({ "project": "secret", "jobs": [job("d")] })).await;
    farm.worker("w1").await.take().await;
    let until = Timestamp::now() + std::time::Duration::from_secs(3600);
    let reservation =
        json!({ "project": "secret", "resource": "licence", "count": 2, "until": until });
    farm.admin.post::<Value>("/reservations", &reservation).await.unwrap();

    let page = Browser::admin(&farm).await.page("/sharing").await;
    page.section("shares").says(&["secret 0.00", "default 1.00 1 1"]);
    page.section("resources").says(&["licence across the farm 1 of 3 2"]);
    page.section("reservations").says(&["2 licence", "secret"]);
    page.section("effort").says(&["passes over 100 ms are spaced to take 20%", "Slow"]);
    page.section("buckets").says(&[
        "2 in the farm",
        "default",
        "priority 3",
        "resources: 1 licence 2",
        "secret",
    ]);

    let member = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    let page = member.page("/sharing").await;
    page.section("reservations").says(&["2 licence", "another project"]);
    assert!(!page.0.contains("secret"));
    member
        .page("/jobs/2")
        .await
        .says(&["licence reserved for another project", "Resources 1 licence"]);
}
