//! Forms that are sent twice, left open or refused.

use tally_api::testing::{Farm, PASSWORD, add_task, typed};
use tally_protocol::api::{Role, RunFilter};

use crate::{Browser, Html, farm, header, run_of, send};

async fn project_names(farm: &Farm) -> Vec<String> {
    farm.admin.list_projects().await.unwrap().into_iter().map(|it| it.name).collect()
}

#[tokio::test]
async fn a_form_that_is_sent_twice_acts_once_and_gets_the_same_answer() {
    let farm = Farm::start_with(add_task, tally_web::router).await;
    farm.submit(run_of(["a"])).await;
    farm.worker("w").await.poll(0.0).await;
    let spare = farm.token(Role::Viewer).await.token.id;
    let browser = Browser::admin(&farm).await;
    let tokens_before = farm.admin.list_tokens().all().await.unwrap().len();
    let forms: [(&str, &[_]); 10] = [
        ("/tasks", &[("project", "default"), ("name", "ci")]),
        ("/admin/tokens", &[("name", "ci"), ("role", "superuser")]),
        ("/admin", &[("name", "ann"), ("role", "superuser"), ("password", PASSWORD)]),
        ("/admin/users/1/remove", &[]),
        (&format!("/admin/tokens/{spare}/revoke"), &[]),
        ("/runs/1/cancel", &[]),
        ("/runs/1/retry", &[]),
        ("/workers/1/pause", &[("was", "active")]),
        ("/projects", &[("name", "web")]),
        ("/projects/delete", &[("name", "web")]),
    ];
    for (address, fields) in forms {
        let csrf = browser.csrf().await;
        let once = async || {
            let response =
                send(browser.post(address, &[&[("csrf", &*csrf)], fields].concat())).await;
            assert!(response.status().as_u16() < 400, "{address}: {}", response.status());
            (response.headers().get("location").cloned(), response.text().await.unwrap())
        };
        let (click, double_click) = tokio::join!(once(), once());
        assert_eq!([&click, &click], [&double_click, &once().await], "{address}");
    }
    assert_eq!(farm.admin.list_runs(&RunFilter::default()).all().await.unwrap().len(), 2);
    let tokens = farm.admin.list_tokens().all().await.unwrap();
    assert!(tokens.len() <= tokens_before + 1);
    assert_eq!(tokens.iter().filter(|token| token.name == "ci").count(), 1);

    let again = browser.fill_in("/tasks", &[("project", "default"), ("name", "ci")]).await;
    assert_eq!(header(&again, "location"), "/runs/3", "a new page's form is no repeat");
}

#[tokio::test]
async fn a_form_that_was_left_open_undoes_nothing() {
    let farm = farm().await;
    let ann = farm.user("ann", Role::Member).await.id;
    let change = async |json| farm.admin.change_user(ann, &typed(json)).await.unwrap();
    change(serde_json::json!({ "projects": ["default", "web"] })).await;
    let browser = Browser::admin(&farm).await;
    let page = browser.page("/admin/users/1").await;
    assert!(page.0.contains(r#"name="had" value="web""#) && page.0.contains("had_role"));

    change(serde_json::json!({ "role": "viewer", "projects": ["default"] })).await;
    let shown = [("role", "member"), ("had_role", "member"), ("password", "another long password")];
    let boxes = ["default", "web"].map(|name| [("projects", name), ("had", name)]).concat();
    assert_eq!(browser.fill_in("/admin/users/1", &[&shown, &*boxes].concat()).await.status(), 303);
    let [user] = &farm.admin.list_users().all().await.unwrap()[..] else { panic!("not one user") };
    assert_eq!((user.role, &*user.projects), (Role::Viewer, &["default".to_owned()][..]));

    farm.worker("w").await.poll(0.0).await;
    browser.fill_in("/workers/1/drain", &[("was", "active")]).await;
    let stale = browser.fill_in("/workers/1/resume", &[("was", "paused")]).await;
    Html::of(stale).await.says(&["draining by now, so nothing was done"]);
}

#[tokio::test]
async fn a_project_is_created_only_on_purpose_and_deleted_only_while_unused() {
    let farm = farm().await;
    farm.submit(run_of(["a"])).await;
    farm.worker("w").await.poll(0.0).await;
    let browser = Browser::admin(&farm).await;
    for address in ["/workers/1/projects", "/admin/tokens", "/admin"] {
        let form = [
            ("projects", "web, data"),
            ("name", "ann"),
            ("role", "member"),
            ("password", PASSWORD),
        ];
        let refused = browser.fill_in(address, &form).await;
        assert!(refused.status().is_client_error(), "{address}");
        Html::of(refused).await.says(&["no project", "web, data"]);
    }
    let listed = serde_json::json!({ "role": "member", "projects": ["web, data"] });
    farm.admin.create_token(&typed(listed)).await.unwrap_err();
    assert_eq!(project_names(&farm).await, ["default"]);

    for name in [" web ", "data"] {
        browser.fill_in("/projects", &[("name", name)]).await;
    }
    browser.fill_in("/workers/1/projects", &[("projects", "web")]).await;
    browser.page("/projects").await.section("all").says(&[
        "data Delete",
        "default in use",
        "web in use: a worker is limited to it",
    ]);
    for (name, status) in [("web", 409), ("default", 409), ("data", 303), ("data", 404)] {
        assert_eq!(browser.fill_in("/projects/delete", &[("name", name)]).await.status(), status);
    }
    assert_eq!(project_names(&farm).await, ["default", "web"]);
}

#[tokio::test]
async fn a_refused_form_comes_back_as_typed_with_the_reason_beside_its_field() {
    let farm = Farm::start_with(add_task, tally_web::router).await;
    let browser = Browser::admin(&farm).await;
    let user = [("name", "<ann>"), ("role", "superuser"), ("password", "short")];
    let task = [("project", "default"), ("name", "ci"), ("revision", "<main>")];
    for (address, form, typed, field) in [
        ("/admin", user, "&#60;ann&#62;", "password"),
        ("/tasks", task, "&#60;main&#62;", "revision"),
    ] {
        let refused = browser.fill_in(address, &form).await;
        assert_eq!(refused.status(), 400);
        let page = Html::of(refused).await;
        assert!(page.0.contains(&format!("value=\"{typed}\"")), "{}", page.0);
        let beside = page.between(&format!("name=\"{field}\""), "</label>").unwrap();
        assert!(beside.contains("role=\"alert\""), "{beside}");
    }
}

#[tokio::test]
async fn a_dialog_says_which_runs_stall_without_a_token() {
    let farm = farm().await;
    farm.client(Role::Member).await.submit_run(&typed(run_of(["a"]))).await.unwrap();
    let page = Browser::admin(&farm).await.page("/admin/tokens").await;
    page.says(&["One unfinished run depends on that access, and will start no more jobs"]);
}
