use reqwest::Response;
use tally_api::testing::{Farm, PASSWORD};
use tally_client::Method;
use tally_protocol::api::{LoginLink, Role};

use crate::{Browser, Html, farm, header, run_of, send};

impl Browser {
    pub(crate) async fn of_user(farm: &Farm, name: &str) -> Self {
        let mut browser = Self::new(farm);
        browser.accept_cookie(&browser.try_password(name, PASSWORD).await);
        browser
    }

    pub(crate) async fn try_password(&self, name: &str, password: &str) -> Response {
        send(self.post("/login", &[("name", name), ("password", password)])).await
    }

    /// Sends a form with the session's CSRF value.
    pub(crate) async fn fill_in(&self, address: &str, form: &[(&str, &str)]) -> Response {
        send(self.post(address, &[form, &[("csrf", &self.csrf().await)]].concat())).await
    }
}

#[tokio::test]
async fn a_stranger_is_sent_to_log_in_and_then_back() {
    let farm = farm().await;
    let mut browser = Browser::new(&farm);
    for address in ["/", "/workers", "/runs", "/runs/1", "/jobs/1", "/jobs/1/log"] {
        let response = send(browser.get(address)).await;
        assert!(header(&response, "location").starts_with("/login"), "{address}");
    }
    let refused = send(browser.get("/runs?state=failed&project=a")).await;
    let form = browser.page(header(&refused, "location")).await;
    let next = crate::unescape(form.between("name=\"next\" value=\"", "\"").unwrap());
    let pasted = format!(" {}\n", farm.admin_token);
    let response = send(browser.post("/login", &[("token", &pasted), ("next", &next)])).await;
    assert_eq!(header(&response, "location"), "/runs?state=failed&project=a");
    browser.accept_cookie(&response);
    browser.page("/").await.says(&["Log out"]);
}

#[tokio::test]
async fn the_cookie_is_guarded_and_is_not_the_token() {
    let farm = farm().await;
    for (scheme, secure) in [("http", ""), ("https", "; Secure")] {
        let request = Browser::new(&farm).post("/login", &[("token", &farm.admin_token)]);
        let response = send(request.header("x-forwarded-proto", scheme)).await;
        let cookie = header(&response, "set-cookie");
        let attributes = format!("; HttpOnly; SameSite=Lax{secure}; Path=/; Max-Age=");
        assert!(cookie.contains(&attributes) && !cookie.contains(&farm.admin_token), "{cookie}");
    }
}

#[tokio::test]
async fn a_wrong_token_or_a_workers_gets_the_form_again_with_the_reason() {
    let farm = farm().await;
    let worker = farm.token(Role::Worker).await.secret;
    for (token, status, reason) in
        [("guess", 401, "token is wrong"), (&worker, 403, "worker token")]
    {
        let response = send(Browser::new(&farm).post("/login", &[("token", token)])).await;
        assert_eq!(response.status(), status);
        assert!(!response.headers().contains_key("set-cookie"));
        Html::of(response).await.says(&["Log in", "Token", reason]);
    }
}

#[tokio::test]
async fn a_link_logs_in_once_and_a_head_request_does_not_use_it_up() {
    let farm = farm().await;
    let link: LoginLink = farm.admin.post("/login-links", &()).await.unwrap();
    let mut browser = Browser::new(&farm);
    send(browser.http.head(format!("{}{}", farm.url, link.path))).await;
    let response = send(browser.get(&link.path)).await;
    assert_eq!(header(&response, "location"), "/");
    browser.accept_cookie(&response);
    browser.page("/").await;
    Html::of(send(Browser::new(&farm).get(&link.path)).await).await.says(&["has been used"]);
}

#[tokio::test]
async fn logging_in_leads_only_to_this_site() {
    let farm = farm().await;
    let browser = Browser::new(&farm);
    for next in
        ["https://a.invalid", "//a.invalid", "/\\a.invalid", "/\t/a.invalid", "/\r\nX: y", ""]
    {
        let form = [("token", &*farm.admin_token), ("next", next)];
        assert_eq!(header(&send(browser.post("/login", &form)).await, "location"), "/", "{next:?}");
    }
}

#[tokio::test]
async fn logging_out_ends_the_session_even_for_a_copy_of_the_cookie() {
    let farm = farm().await;
    let browser = Browser::admin(&farm).await;
    let foreign = browser.post("/logout", &[]).header("sec-fetch-site", "cross-site");
    assert_eq!(send(foreign).await.status(), 403);
    browser.page("/").await;
    for _ in 0..2 {
        let response = send(browser.post("/logout", &[])).await;
        assert!(header(&response, "set-cookie").contains("Max-Age=0"));
    }
    assert_eq!(header(&send(browser.get("/")).await, "location"), "/login?ended=page");
}

#[tokio::test]
async fn revoking_a_token_ends_its_sessions() {
    let farm = farm().await;
    let issued = farm.token(Role::Viewer).await;
    let browser = Browser::logged_in(&farm, &issued.secret).await;
    browser.page("/").await;
    send(farm.admin.request(Method::DELETE, &format!("/tokens/{}", issued.token.id))).await;
    for address in ["/", "/queue.csv"] {
        let response = send(browser.get(address)).await;
        browser.page(header(&response, "location")).await.says(&["Your session has ended"]);
    }
}

#[tokio::test]
async fn pages_take_a_bearer_token_and_the_api_takes_no_cookie() {
    let farm = farm().await;
    let worker = farm.token(Role::Worker).await.secret;
    for (token, status) in [(&*farm.admin_token, 200), (&worker, 403), ("guess", 401)] {
        assert_eq!(send(Browser::new(&farm).get("/").bearer_auth(token)).await.status(), status);
    }
    assert_eq!(send(Browser::admin(&farm).await.get("/api/v1/me")).await.status(), 401);
}

#[tokio::test]
async fn wrong_passwords_get_the_form_again_and_then_a_time_to_wait() {
    let farm = farm().await;
    farm.user("ann", Role::Member).await;
    let browser = Browser::new(&farm);
    let first = browser.try_password("ann", PASSWORD).await;
    let mark = first.headers().get_all("set-cookie").iter().next_back().unwrap().to_str().unwrap();
    let familiar =
        Browser { cookie: mark.split(';').next().unwrap().into(), ..Browser::new(&farm) };
    for _ in 0..5 {
        let response = browser.try_password("ann", "not her password").await;
        assert_eq!(response.status(), 401);
        let page = Html::of(response).await;
        page.says(&["The name or the password is wrong.", "Name", "Password"]);
        assert!(page.0.contains("value=\"ann\"") && !page.0.contains("not her password"));
    }
    let response = browser.try_password("ann", PASSWORD).await;
    assert_eq!(response.status(), 429);
    Html::of(response).await.says(&["Too many wrong passwords; try again in"]);
    assert_eq!(familiar.try_password("ann", PASSWORD).await.status(), 303);
    let elsewhere = browser.post("/login", &[("name", "ann"), ("password", PASSWORD)]);
    assert_eq!(send(elsewhere.header("x-forwarded-for", "192.0.2.1")).await.status(), 303);
}

#[tokio::test]
async fn a_user_changes_their_password_and_stays_logged_in_only_there() {
    let farm = farm().await;
    farm.user("ann", Role::Viewer).await;
    let (mut here, there) =
        (Browser::of_user(&farm, "ann").await, Browser::of_user(&farm, "ann").await);
    let new = "a different password";
    let form = |current, again| [("current", current), ("new", new), ("again", again)];
    for (form, reason) in
        [(form(new, new), "current password is wrong"), (form(PASSWORD, "x"), "differ")]
    {
        Html::of(here.fill_in("/account", &form).await).await.says(&[reason]);
    }
    let response = here.fill_in("/account", &form(PASSWORD, new)).await;
    here = Browser::new(&farm);
    here.accept_cookie(&response);
    here.page(header(&response, "location")).await.says(&["ann", "Your password is changed"]);
    assert_eq!(header(&send(there.get("/")).await, "location"), "/login?ended=page");
    assert_eq!(there.try_password("ann", new).await.status(), 303);
    Browser::admin(&farm).await.page("/account").await.says(&["has no password"]);
}

#[tokio::test]
async fn a_public_board_can_be_read_by_anyone_and_changed_by_nobody() {
    let farm = Farm::start_with(
        |config| {
            config.live.public_board = true;
            tally_api::testing::add_task(config)
        },
        tally_web::router,
    )
    .await;
    farm.submit(run_of(["compile"])).await;
    let browser = Browser::new(&farm);
    for address in [
        "/",
        "/queue",
        "/runs",
        "/runs/1",
        "/jobs/1",
        "/jobs/1/log",
        "/workers",
        "/tasks",
        "/policy",
        "/estimator",
    ] {
        let page = browser.page(address).await;
        page.says(&["Log in"]);
        assert!(!page.0.contains("method=\"post\""), "{address} has a form");
    }
    for address in [
        "/admin",
        "/admin/users/1",
        "/admin/tokens",
        "/admin/audit",
        "/admin/audit.csv",
        "/account",
    ] {
        assert!(header(&send(browser.get(address)).await, "location").starts_with("/login?next="));
    }
    for address in ["/runs/1/cancel", "/tasks", "/admin", "/admin/tokens", "/account"] {
        assert_eq!(header(&send(browser.post(address, &[])).await, "location"), "/login");
    }
    assert_eq!(send(browser.get("/api/v1/runs")).await.status(), 401);
    assert_eq!(send(browser.get("/").bearer_auth("wrong")).await.status(), 401);
    Browser::admin(&farm).await.page("/admin").await.says(&["Add a user"]);
}
