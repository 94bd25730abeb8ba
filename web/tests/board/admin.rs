//! Users, tokens and the audit log.

use serde_json::Value;
use tally_api::testing::PASSWORD;
use tally_protocol::api::Role;

use crate::{Browser, Html, farm, header, run_of, send};

#[tokio::test]
async fn a_user_is_added_changed_and_removed() {
    let farm = farm().await;
    let (admin, name) = (Browser::admin(&farm).await, "<i>ann</i>");
    admin.page("/admin").await.says(&["No users yet"]);
    let form = [("name", name), ("password", PASSWORD), ("role", "member")];
    let refused = admin.fill_in("/admin", &form).await;
    assert_eq!(refused.status(), 400);
    let page = Html::of(refused).await;
    page.says(&["A member needs at least one project."]);
    assert!(page.0.contains("ann") && !page.0.contains(name) && !page.0.contains(PASSWORD));

    let boxes = ["b", "c", "a"].map(|project| ("projects", project));
    for (_, project) in boxes {
        farm.admin.create_project(project).await.unwrap();
    }
    admin.fill_in("/admin", &[form, boxes].concat()).await;
    admin.page("/admin").await.section("users").says(&[name, "member", "a, b, c"]);
    admin.page("/admin/users/1").await.says(&[name, "Role", "Remove"]);
    let ann = Browser::of_user(&farm, name).await;
    assert_eq!(send(ann.get("/admin")).await.status(), 403);
    admin
        .fill_in("/admin/users/1", &[("role", "superuser"), ("projects", "a"), ("password", "")])
        .await;
    ann.page("/admin").await.says(&["(you)", "superuser", "all"]);
    admin.fill_in("/admin/users/1/remove", &[]).await;
    assert_eq!(header(&send(ann.get("/")).await, "location"), "/login?ended=page");
    assert_eq!(send(admin.get("/admin/users/1")).await.status(), 404);
}

#[tokio::test]
async fn a_tokens_secret_is_shown_once_and_the_last_superuser_stays() {
    let farm = farm().await;
    let admin = Browser::admin(&farm).await;
    let page =
        Html::of(admin.fill_in("/admin/tokens", &[("name", "tv"), ("role", "viewer")]).await).await;
    let secret = page.section("issued").between("value=\"", "\"").unwrap().to_owned();
    assert_eq!(farm.service.access.authenticate(&secret).unwrap().name(), "tv");
    for address in ["/admin/tokens", "/admin/audit"] {
        let page = admin.page(address).await;
        assert!(page.text().contains("tv") && !page.0.contains(&secret), "{address}");
    }
    admin.fill_in("/admin/tokens/3/revoke", &[]).await;
    assert!(farm.service.access.authenticate(&secret).is_err());

    let refused = admin.fill_in("/admin/tokens/1/revoke", &[]).await;
    assert_eq!(refused.status(), 409);
    Html::of(refused).await.says(&["last superuser", "add another"]);
}

#[tokio::test]
async fn others_are_refused_and_so_is_a_form_without_its_proof() {
    let farm = farm().await;
    farm.user("ann", Role::Member).await;
    let (ann, admin) = (Browser::of_user(&farm, "ann").await, Browser::admin(&farm).await);
    let log = async || farm.admin.get::<Value>("/audit", &()).await.unwrap();
    let before = log().await;
    for address in ["/admin", "/admin/users/1", "/admin/tokens", "/admin/audit", "/admin/audit.csv"]
    {
        let response = send(ann.get(address)).await;
        assert_eq!(response.status(), 403, "{address}");
        Html::of(response).await.says(&["A member may not", "that takes a superuser"]);
    }
    let form = [("name", "bob"), ("role", "superuser"), ("password", PASSWORD)];
    for address in [
        "/admin",
        "/admin/users/1",
        "/admin/users/1/remove",
        "/admin/tokens",
        "/admin/tokens/2/revoke",
    ] {
        assert_eq!(ann.fill_in(address, &form).await.status(), 403, "{address}");
        assert_eq!(send(admin.post(address, &form)).await.status(), 403, "{address}");
    }
    assert_eq!(log().await, before);
}

#[tokio::test]
async fn the_audit_log_is_filtered_and_paged() {
    let farm = farm().await;
    for _ in 0..51 {
        farm.submit(run_of(["a"])).await;
    }
    let admin = Browser::admin(&farm).await;
    admin.page("/admin/audit").await.section("audit").says(&[
        "login",
        "token from 127.0.0.1",
        "run 51",
    ]);
    let first = admin.page("/admin/audit?actor=&action=submit&subject=").await;
    let last = admin.page(&first.next_page().unwrap()).await.section("audit");
    last.says(&["admin", "token 1", "submit", "run 1", "in default"]);
    assert!(last.0.contains("href=\"/runs/1\"") && !last.text().contains("create token"));
    admin.page("/admin/audit?actor=nobody").await.says(&["No entry matches"]);
    assert_eq!(send(admin.get("/admin/audit?action=dance")).await.status(), 400);
}

#[tokio::test]
async fn the_audit_log_downloads_with_its_filters_and_without_formulas() {
    let farm = farm().await;
    farm.user("=1+1", Role::Superuser).await;
    let browser = Browser::of_user(&farm, "=1+1").await;
    let page = browser.page("/admin/audit?action=login&after=1").await;
    assert!(page.0.contains("href=\"/admin/audit.csv?action=login\""));
    let csv = send(browser.get("/admin/audit.csv?action=login")).await.text().await.unwrap();
    let [_headings, row] = csv.lines().collect::<Vec<_>>()[..] else { panic!("{csv}") };
    assert!(
        row.ends_with(r#""'=1+1","user 1","login","board","password from 127.0.0.1""#),
        "{row}"
    );
}
