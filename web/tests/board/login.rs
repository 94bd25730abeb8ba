use tally_protocol::api::{LoginLink, Role};
use tally_protocol::client::Method;

use crate::{Browser, Html, farm, header, send};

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
    for (scheme, ending) in [("http", "; HttpOnly; SameSite=Lax"), ("https", "Lax; Secure")] {
        let request = Browser::new(&farm).post("/login", &[("token", &farm.admin_token)]);
        let response = send(request.header("x-forwarded-proto", scheme)).await;
        let cookie = header(&response, "set-cookie");
        assert!(cookie.ends_with(ending) && !cookie.contains(&farm.admin_token), "{cookie}");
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
        Html::of(response).await.says(&["Log in", reason, "Token"]);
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
    assert_eq!(send(browser.post("/logout", &[])).await.status(), 403);
    let response = send(browser.post("/logout", &[("csrf", &browser.csrf().await)])).await;
    assert!(header(&response, "set-cookie").contains("Max-Age=0"));
    assert_eq!(header(&send(browser.get("/")).await, "location"), "/login");
}

#[tokio::test]
async fn revoking_a_token_ends_its_sessions() {
    let farm = farm().await;
    let issued = farm.token(Role::Viewer).await;
    let browser = Browser::logged_in(&farm, &issued.secret).await;
    browser.page("/").await;
    send(farm.admin.request(Method::DELETE, &format!("/tokens/{}", issued.token.id))).await;
    assert_eq!(header(&send(browser.get("/")).await, "location"), "/login");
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
