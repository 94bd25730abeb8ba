//! Single sign-on, with a real Gitea as the provider.

use serde_json::{Value, json};
use tally_api::testing::Farm;
use tally_forge::testing::{Gitea, OWNER, PASSWORD};
use tally_protocol::api::Role;
use tally_service::{Config, GroupConfig, SsoConfig};
use tokio::net::TcpListener;

use crate::run_of;
use crate::tab::Tab;

#[tokio::test]
async fn with_gitea_a_person_logs_in_and_gets_what_their_groups_have_at_each_login() {
    let gitea = Gitea::start().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let application = json!({"name": "Tally", "confidential_client": true, "redirect_uris": [format!("{url}/login/sso/back")]});
    let made = gitea.call(OWNER, "POST /user/applications/oauth2", application).await;
    let [client_id, client_secret] =
        ["client_id", "client_secret"].map(|it| made[it].as_str().map(String::from));
    let configure = |config: &mut Config| {
        let (issuer, client_id) = (Some(gitea.url.clone()), client_id.unwrap());
        config.sso = SsoConfig {
            issuer,
            client_id,
            client_secret,
            name: "Gitea".into(),
            ..SsoConfig::default()
        };
        config.board_url = Some(url);
        let group = |name: &str, role| GroupConfig {
            name: name.into(),
            role,
            projects: vec!["default".into()],
        };
        config.live.groups =
            vec![group("team:readers", Role::Viewer), group("team:builders", Role::Member)];
    };
    let farm = Farm::start_on(listener, configure, tally_web::router).await;
    farm.submit(run_of(["only"])).await;
    let local = farm.user("bob", Role::Superuser).await;
    gitea.add_user("bob").await;
    let mut teams = Vec::new();
    for name in ["readers", "builders"] {
        let team = gitea
            .call(
                OWNER,
                "POST /orgs/team/teams",
                json!({"name": name, "permission": "read", "units": ["repo.code"]}),
            )
            .await;
        teams.push(format!("/teams/{}/members/bob", team["id"]));
        gitea.call(OWNER, &format!("PUT {}", teams.last().unwrap()), Value::Null).await;
    }

    let tab = Tab::new(&farm).await;
    tab.go("/login/sso/back?state=x&code=y").await;
    tab.sees(".login", "did not begin in this browser").await;
    tab.go("/jobs/1").await;
    tab.click("#sso").await;
    tab.find("#user_name").await.send_keys("bob").await.unwrap();
    tab.find("#password").await.send_keys(PASSWORD).await.unwrap();
    tab.click("form button.primary").await;
    tab.click("#authorize-app").await;
    tab.sees("h1", "only").await;
    let roles = async || {
        let users = farm.admin.list_users().all().await.unwrap();
        assert_eq!(users[0], local, "a name alone leads to no user");
        Vec::from_iter(users[1..].iter().map(|user| user.role))
    };
    assert_eq!(roles().await, [Role::Member]);

    gitea.call(OWNER, &format!("DELETE {}", teams[1]), Value::Null).await;
    tab.go("/login/sso?next=/account").await;
    tab.sees(".title", "viewer").await;
    assert_eq!(roles().await, [Role::Viewer]);
    gitea.call(OWNER, &format!("DELETE {}", teams[0]), Value::Null).await;
    tab.go("/login/sso").await;
    tab.sees(".login", "None of your groups has a role").await;
    assert_eq!(roles().await, []);
    tab.go("/").await;
    tab.sees(".login", "Your session has ended").await;
}
