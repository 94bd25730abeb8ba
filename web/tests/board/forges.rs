//! Tasks that follow forges which misbehave, each played by a server on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};
use tally_api::testing::{Farm, typed};
use tally_forge::{Kind, signature};
use tally_model::RunId;
use tally_protocol::api::{Role, RunFilter};
use tally_service::{Config, ForgeConfig, MAX_HOOK_BYTES, Recipients, TaskConfig};

use crate::{Browser, header, send};

#[derive(Default)]
struct Repository {
    main: String,
    fork: Option<String>,
    takes_no_statuses: bool,
    /// Each as the first letter of its commit and its state.
    statuses: Vec<String>,
    /// The signature and the body of each webhook.
    reports: Vec<(String, String)>,
}

#[derive(Clone)]
struct StandIn {
    url: String,
    repository: Arc<Mutex<Repository>>,
}

impl StandIn {
    async fn start() -> Self {
        let repository =
            Arc::new(Mutex::new(Repository { main: "a".repeat(40), ..Repository::default() }));
        let shared = repository.clone();
        let answer = move |uri: Uri, headers: HeaderMap, body: String| async move {
            let mut state = shared.lock().unwrap();
            let side = |sha: &str, id| json!({"ref": "main", "sha": sha, "repo": {"id": id}});
            let pull = |sha: &String| json!({"number": 1, "state": "open", "title": "<i>Hi", "head": side(sha, 2), "base": side("", 1)});
            let answer = match uri.path().trim_start_matches("/api/v1/repos/team/site") {
                "" => json!({"default_branch": "main"}),
                "/branches/main" => json!({"name": "main", "commit": {"id": state.main}}),
                "/pulls" => state.fork.iter().map(pull).collect(),
                "/pulls/1" => state.fork.as_ref().map(pull).unwrap(),
                "/report" => {
                    state
                        .reports
                        .push((headers["x-tally-signature-256"].to_str().unwrap().into(), body));
                    json!({})
                }
                _ if state.takes_no_statuses => return Err(StatusCode::BAD_GATEWAY),
                path => {
                    let sent: Value = serde_json::from_str(&body).unwrap();
                    state.statuses.push(format!(
                        "{:.1} {}",
                        &path["/statuses/".len()..],
                        sent["state"].as_str().unwrap()
                    ));
                    json!({})
                }
            };
            Ok(Json(answer))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        Self { url, repository }
    }

    fn with<T>(&self, look: impl FnOnce(&mut Repository) -> T) -> T {
        look(&mut self.repository.lock().unwrap())
    }

    /// Adds the forge and a task of the project `default`, both of this name.
    fn configure(&self, config: &mut Config, name: &str) {
        let (url, secret) = (Some(self.url.clone()), Some("hush".to_owned()));
        let forge = ForgeConfig {
            kind: Kind::Gitea,
            url,
            hook_secret: secret.clone(),
            poll: Duration::from_hours(1),
            ..ForgeConfig::default()
        };
        config.forges.insert(name.into(), forge);
        config.board_url = Some("https://ci.example.org/".into());
        let webhook = format!("{}/report", self.url).parse().ok();
        config.live.tasks.push(TaskConfig {
            project: "default".into(),
            name: name.into(),
            flake: format!("git+{}/team/site.git", self.url),
            forge: Some(name.into()),
            repository: "team/site".into(),
            patterns: vec!["checks.*.*".into()],
            notify: Recipients { webhook, webhook_secret: secret, program: Vec::new() },
            ..TaskConfig::default()
        });
    }
}

async fn eventually(mut is_so: impl AsyncFnMut() -> bool) {
    for _ in 0..1200 {
        if is_so().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("it never came to be");
}

async fn run_count(farm: &Farm) -> usize {
    farm.admin.list_runs(&RunFilter::default()).all().await.unwrap().len()
}

async fn hook(farm: &Farm, forge: &str, secret: &str, body: String) -> u16 {
    let request = Browser::new(farm).http.post(format!("{}/hooks/{forge}", farm.url));
    let request =
        request.header("x-gitea-signature", &signature(secret, body.as_bytes())["sha256=".len()..]);
    send(request.body(body)).await.status().as_u16()
}

fn push_to(repository: &str) -> String {
    json!({"ref": "refs/heads/main", "repository": {"full_name": repository}}).to_string()
}

async fn rides_out_a_forge(database: Option<String>) {
    let (ill, well) = (StandIn::start().await, StandIn::start().await);
    ill.with(|it| it.takes_no_statuses = true);
    let configure = |config: &mut Config| {
        ill.configure(config, "ill");
        well.configure(config, "well");
        config.database_url = database.map(|url| url.parse().unwrap());
    };
    let farm = Farm::start_with(configure, tally_web::router).await;
    let browser = Browser::admin(&farm).await;
    let banner = async || {
        browser.page("/").await.text().contains("Statuses are not reaching the forge ill.")
    };
    eventually(async || banner().await && well.with(|it| it.statuses == ["a pending"])).await;
    let tasks = farm.admin.list_tasks().all().await.unwrap();
    assert!(tasks.iter().all(|task| task.late_statuses.is_some() == (task.name == "ill")));
    for run in [1, 2] {
        farm.admin.cancel_run(RunId(run)).await.unwrap();
    }
    eventually(async || {
        well.with(|it| it.statuses == ["a pending", "a error"] && it.reports.len() == 1)
    })
    .await;
    let (signed, report) = well.with(|it| it.reports[0].clone());
    assert_eq!(signed, signature("hush", report.as_bytes()));
    assert!(
        report.contains(r#""ref":"main""#)
            && report.contains(r#""url":"https://ci.example.org/runs/"#),
        "{report}"
    );

    ill.with(|it| it.takes_no_statuses = false);
    eventually(async || !banner().await).await;
    assert_eq!(ill.with(|it| it.statuses.clone()), ["a error"]);
    let run = farm.admin.list_runs(&typed(json!({"task": "ill"}))).all().await.unwrap()[0].id;
    farm.admin.retry_run(run).await.unwrap();
    eventually(async || ill.with(|it| it.statuses == ["a error", "a pending"])).await;
    browser.page("/tasks/default/ill").await.says(&["main", "running"]);
    assert_eq!(farm.admin.get_changes(run).await.unwrap().against, None);
}

#[tokio::test]
async fn a_forge_that_is_down_delays_only_its_own_statuses_and_the_board_says_so() {
    rides_out_a_forge(None).await;
}

#[tokio::test]
async fn a_forge_that_is_down_is_ridden_out_on_postgres() {
    rides_out_a_forge(Some(tally_store::testing::postgres_url().await)).await;
}

#[tokio::test]
async fn a_bad_hook_is_refused_and_counted_and_a_repeated_one_starts_nothing_twice() {
    let forge = StandIn::start().await;
    let farm = Farm::start_with(|config| forge.configure(config, "git"), tally_web::router).await;
    eventually(async || run_count(&farm).await == 1).await;
    forge.with(|it| it.main = "b".repeat(40));
    let oversized = push_to("team/site") + &" ".repeat(MAX_HOOK_BYTES);
    for (name, secret, body, status) in [
        ("git", "guess", push_to("team/site"), 403),
        ("git", "hush", push_to("team/other"), 404),
        ("git", "hush", oversized, 413),
        ("git", "hush", "{".into(), 400),
        ("other", "hush", push_to("team/site"), 404),
    ] {
        assert_eq!(hook(&farm, name, secret, body).await, status);
    }
    assert_eq!(run_count(&farm).await, 1);
    let metrics = send(Browser::new(&farm).get("/metrics").bearer_auth(&farm.admin_token))
        .await
        .text()
        .await
        .unwrap();
    for outcome in ["wrong_signature", "unknown_repository", "too_large", "malformed"] {
        assert!(
            metrics.contains(&format!(r#"tally_hooks_total{{forge="git",outcome="{outcome}"}} 1"#)),
            "{metrics}"
        );
    }

    for (commit, runs) in [("b", 2), ("c", 3)] {
        forge.with(|it| it.main = commit.repeat(40));
        for _ in 0..5 {
            assert_eq!(hook(&farm, "git", "hush", push_to("Team/Site")).await, 202);
        }
        eventually(async || forge.with(|it| it.statuses.contains(&format!("{commit} pending"))))
            .await;
        assert_eq!(run_count(&farm).await, runs);
    }
    let running = farm.admin.list_runs(&typed(json!({"state": "running"}))).all().await.unwrap();
    assert_eq!(running.len(), 3, "the default branch's runs all go on");
}

#[tokio::test]
async fn a_member_approves_just_the_commit_that_they_were_shown() {
    let forge = StandIn::start().await;
    forge.with(|it| it.fork = Some("f".repeat(40)));
    let farm = Farm::start_with(|config| forge.configure(config, "git"), tally_web::router).await;
    eventually(async || forge.with(|it| it.statuses.len() == 2)).await;
    let viewer = Browser::logged_in(&farm, &farm.token(Role::Viewer).await.secret).await;
    assert!(!viewer.page("/tasks/default/git").await.text().contains("Approve and run"));
    let member = Browser::logged_in(&farm, &farm.token(Role::Member).await.secret).await;
    member.page("/tasks/default/git").await.says(&[
        "pull/1",
        "from a fork",
        "<i>Hi",
        "Approve and run",
    ]);

    let approve = async |commit: &str| {
        let form = [
            ("project", "default"),
            ("name", "git"),
            ("ref", "pull/1"),
            ("revision", &commit.repeat(40)),
        ];
        member.fill_in("/tasks", &form).await
    };
    forge.with(|it| it.fork = Some("e".repeat(40)));
    assert_eq!((approve("f").await.status().as_u16(), run_count(&farm).await), (409, 1));
    assert_eq!(header(&approve("e").await, "location"), "/runs/2");
    assert!(!member.page("/tasks/default/git").await.text().contains("Approve"));

    // The fork moves on to the commit of the default branch, whose status it must not change.
    forge.with(|it| it.fork = Some("a".repeat(40)));
    let pushed = json!({"pull_request": {"number": 1}, "repository": {"full_name": "team/site"}});
    assert_eq!(hook(&farm, "git", "hush", pushed.to_string()).await, 202);
    eventually(async || member.page("/tasks/default/git").await.text().contains("Approve and run"))
        .await;
    farm.admin.cancel_run(RunId(1)).await.unwrap();
    eventually(async || {
        forge.with(|it| {
            ["e error", "a error"].iter().all(|one| it.statuses.contains(&one.to_string()))
        })
    })
    .await;
    assert_eq!(forge.with(|it| it.statuses.iter().filter(|it| *it == "a pending").count()), 1);
}

#[tokio::test]
async fn a_badge_is_there_for_anyone_only_where_the_board_is_public() {
    for (is_public, status) in [(true, 200), (false, 303)] {
        let configure = |config: &mut Config| {
            tally_api::testing::add_task(config);
            config.live.public_board = is_public;
        };
        let farm = Farm::start_with(configure, tally_web::router).await;
        let badge = async || send(Browser::new(&farm).get("/tasks/default/ci/badge.svg")).await;
        assert_eq!(badge().await.status(), status);
        if is_public {
            assert!(badge().await.text().await.unwrap().contains("ci: unknown"));
            let mut worker = farm.worker("w").await;
            farm.admin.start_task("default", "ci", &Default::default()).await.unwrap();
            let attempt = worker.take().await.attempt;
            worker.finish(attempt, typed(json!({"outcome": "failed", "message": "no"}))).await;
            assert_eq!(header(&badge().await, "content-type"), "image/svg+xml");
            assert!(badge().await.text().await.unwrap().contains("ci: failing"));
        }
    }
}
