use std::process::Command;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use tally_forge::{Error, Hook, HookRefusal, Kind, Login, State, Wanted, signature};
use tally_model::Timestamp;

use crate::{SECRET, StandIn, described, headers, named, reply, status, token};

fn pull(number: u32, state: &str, repository: Value) -> Value {
    json!({
        "number": number, "state": state, "title": "A\ntitle",
        "head": {"ref": "topic", "sha": format!("p{number}"), "repo": repository},
        "base": {"ref": "main", "sha": "m", "repo": {"id": 1}},
    })
}

#[tokio::test]
async fn refs_come_page_by_page_and_an_unchanged_page_is_not_sent_again() {
    let github = StandIn::start(Kind::GitHub, token(), |call| {
        let named = |name, sha| json!({"name": name, "commit": {"sha": sha, "url": "…"}});
        let more = [
            ("link", r#"<https://elsewhere.invalid/?page=2>; rel="next", </any>; rel="last""#),
            ("etag", "\"1\""),
        ];
        let (path, query) = call.line.split_once('?').unwrap_or((&call.line, ""));
        match path.strip_prefix("GET /api/v3/repos/a/b").unwrap() {
            _ if call.headers.get("if-none-match").is_some_and(|tag| tag == "\"1\"") => {
                reply(304, &[], Value::Null)
            }
            "" => reply(200, &[], json!({"default_branch": "main", "private": true})),
            "/branches" if query.ends_with("&page=1") => {
                reply(200, &more, json!([named("main", "m")]))
            }
            "/branches" => reply(200, &[], json!([named("x/y", "x"), named("-rf", "r")])),
            "/branches/x%2Fy" => reply(200, &[], named("x/y", "x")),
            "/branches/master" => {
                reply(301, &[("location", "/api/v3/repos/a/b/branches/main")], json!({}))
            }
            "/tags" => reply(200, &[], json!([named("v1", "t")])),
            "/pulls" => reply(
                200,
                &[],
                json!([
                    pull(1, "open", json!({"id": 1})),
                    pull(2, "open", json!({"id": 2})),
                    pull(3, "open", Value::Null)
                ]),
            ),
            "/pulls/4" => reply(200, &[], pull(4, "closed", json!({"id": 1}))),
            _ => reply(404, &[], json!({"message": "Not Found"})),
        }
    })
    .await;
    let (forge, all) = (&github.forge, Wanted { branches: true, tags: true, pulls: true });
    assert_eq!(forge.default_branch("a/b").await, Ok(Some(named("main"))));
    for _ in 0..2 {
        let expected =
            ["main m", "x/y x", "tags/v1 t", "pull/1 p1", "pull/2 p2 fork", "pull/3 p3 fork"];
        assert_eq!(described(forge.heads("a/b", all).await.unwrap()), expected);
    }
    for (name, commit) in [
        ("x/y", Some("x")),
        ("tags/v1", Some("t")),
        ("master", None),
        ("gone", None),
        ("pull/4", None),
    ] {
        assert_eq!(
            forge.head("a/b", &named(name)).await.unwrap().map(|it| it.commit).as_deref(),
            commit,
            "{name}"
        );
    }
    let calls = github.calls();
    assert_eq!(calls.iter().filter(|call| call.headers.contains_key("if-none-match")).count(), 1);
    assert!(calls.iter().all(|call| call.headers["authorization"] == "Bearer token"
        && call.headers.contains_key("user-agent")));
}

#[tokio::test]
async fn a_status_fits_the_limits_and_many_are_spaced_out() {
    let github = StandIn::start(Kind::GitHub, token(), |_| reply(201, &[], json!({"id": 1}))).await;
    let long = status(State::Cancelled, &format!("🎉\n{}", "é".repeat(200)));
    let began = std::time::Instant::now();
    for _ in 0..11 {
        github.forge.set_status("a/b", "c", Some(&named("pull/1")), &long).await.unwrap();
    }
    assert!(began.elapsed() >= Duration::from_secs(1));
    let call = &github.calls()[0];
    assert_eq!(
        (&*call.line, &call.body["state"]),
        ("POST /api/v3/repos/a/b/statuses/c", &json!("error"))
    );
    let description = call.body["description"].as_str().unwrap();
    assert!(
        description.chars().count() == 140 && !description.contains(['🎉', '\n']),
        "{description}"
    );
    assert_eq!(call.body["target_url"], "https://ci.example.org/runs/1");
}

#[tokio::test]
async fn each_refusal_is_told_apart_and_a_rate_limit_stops_all_calls() {
    let reset = (Timestamp::now().micros() / 1_000_000 + 600).to_string();
    let used_up = vec![("x-ratelimit-remaining", "0".to_owned()), ("x-ratelimit-reset", reset)];
    let cases = [
        (403, used_up, "API rate limit exceeded", "limited", 500..601),
        (429, vec![("retry-after", "30".into())], "", "limited", 30..31),
        (403, vec![], "You have exceeded a secondary rate limit", "limited", 60..61),
        (403, vec![], "Resource not accessible by integration", "denied", 0..1),
        (401, vec![], "Bad credentials", "denied", 0..1),
        (422, vec![], "No commit found for SHA", "refused", 0..1),
        (502, vec![], "", "away", 0..1),
    ];
    for (code, sent, message, expected, wait_secs) in cases {
        let github = StandIn::start(Kind::GitHub, token(), move |_| {
            reply(
                code,
                &Vec::from_iter(sent.iter().map(|(name, value)| (*name, &**value))),
                json!({"message": message}),
            )
        })
        .await;
        let (kind, wait) = match github
            .forge
            .set_status("a/b", "c", None, &status(State::Running, ""))
            .await
            .unwrap_err()
        {
            Error::Limited(wait) => ("limited", wait.as_secs()),
            Error::Denied(_) => ("denied", 0),
            Error::Refused(_) => ("refused", 0),
            Error::Away(_) => ("away", 0),
        };
        assert!(kind == expected && wait_secs.contains(&wait), "{code} {message}: {kind} {wait}");
        github.forge.default_branch("a/b").await.unwrap_err();
        assert_eq!(github.calls().len(), if kind == "limited" { 1 } else { 2 });
    }
}

#[tokio::test]
async fn an_app_signs_for_a_token_of_one_repository_and_workers_get_one_that_only_reads() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("key");
    let made = Command::new("ssh-keygen")
        .args(["-q", "-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "", "-f"])
        .arg(&file)
        .status();
    assert!(made.unwrap().success());
    let pem = std::fs::read_to_string(file).unwrap();
    let login = Login::App { id: "77".into(), key: pem.parse().unwrap() };
    let github = StandIn::start(Kind::GitHub, login, |call| match &*call.line {
        "GET /api/v3/repos/a/b/installation" => reply(200, &[], json!({"id": 5})),
        "POST /api/v3/app/installations/5/access_tokens" => {
            let may_write = call.body["permissions"]["statuses"] == "write";
            reply(201, &[], json!({"token": if may_write { "writer" } else { "reader" }}))
        }
        "POST /api/v3/repos/a/b/statuses/c" if call.headers["authorization"] == "Bearer writer" => {
            reply(201, &[], json!({}))
        }
        _ => reply(404, &[], json!({"message": "Not Found"})),
    })
    .await;
    for _ in 0..2 {
        github.forge.set_status("a/b", "c", None, &status(State::Succeeded, "")).await.unwrap();
    }
    assert_eq!(github.forge.git_login("a/b").await, Ok(("x-access-token", "reader".into())));
    let calls = github.calls();
    assert_eq!(calls[5].body, json!({"repositories": ["b"], "permissions": {"contents": "read"}}));
    assert!(
        matches!(github.forge.default_branch("a/other").await, Err(Error::Denied(why)) if why.contains("not installed"))
    );

    let claim =
        calls[0].headers["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap();
    let (signed, signature) = claim.rsplit_once('.').unwrap();
    let key =
        RsaKeyPair::from_der(PrivateKeyDer::from_pem_slice(pem.as_bytes()).unwrap().secret_der())
            .unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public());
    public.verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).unwrap()).unwrap();
    let claims: Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(signed.split_once('.').unwrap().1).unwrap())
            .unwrap();
    let [begin, end] = ["iat", "exp"]
        .map(|name| claims[name].as_i64().unwrap() - Timestamp::now().micros() / 1_000_000);
    assert!(claims["iss"] == "77" && begin < 0 && (1..=600).contains(&end), "{claims}");
}

#[tokio::test]
async fn a_hook_is_read_only_under_its_own_signature() {
    // The example of GitHub's documentation.
    let example = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    assert_eq!(signature(SECRET, b"Hello, World!"), example);
    let forge = StandIn::start(Kind::GitHub, token(), |_| unreachable!()).await.forge;
    let read = |kind, secret, body: &str| {
        let sent = headers(&[
            ("content-type", kind),
            ("x-hub-signature-256", &signature(secret, body.as_bytes())),
        ]);
        forge.read_hook(&sent, body.as_bytes())
    };
    for (mut payload, changed) in [
        (json!({"ref": "refs/heads/tags/x", "after": "c"}), Some("refs/heads/tags/x")),
        (json!({"ref": "v1", "ref_type": "tag"}), Some("tags/v1")),
        (
            json!({"action": "closed", "pull_request": pull(7, "closed", Value::Null)}),
            Some("pull/7"),
        ),
        (json!({"zen": "…", "hook_id": 1}), None),
    ] {
        payload["repository"] = json!({"full_name": "a/b"});
        let (json, expected) = (payload.to_string(), || {
            Ok(Hook { repository: Some("a/b".into()), changed: changed.map(named) })
        });
        let form =
            form_urlencoded::Serializer::new(String::new()).append_pair("payload", &json).finish();
        assert_eq!(read("application/json", SECRET, &json), expected());
        assert_eq!(read("application/x-www-form-urlencoded", SECRET, &form), expected());
        assert_eq!(read("application/json", "guess", &json), Err(HookRefusal::WrongSignature));
        assert_eq!(
            forge.read_hook(&headers(&[]), json.as_bytes()),
            Err(HookRefusal::WrongSignature)
        );
    }
    assert_eq!(read("application/json", SECRET, "Hello"), Err(HookRefusal::Malformed));
}
