use serde_json::json;
use tally_forge::{Error, Hook, HookRefusal, Kind, State, Wanted};

use crate::{SECRET, StandIn, described, headers, named, reply, status, token};

#[tokio::test]
async fn refs_of_a_project_in_a_subgroup_are_listed() {
    let gitlab = StandIn::start(Kind::GitLab, token(), |call| {
        let named = |name, id| json!({"name": name, "commit": {"id": id, "short_id": "s"}});
        let merge = |iid, state, source| {
            json!({"id": 90, "iid": iid, "state": state, "title": "t", "sha": "p", "target_branch": "main",
                "source_project_id": source, "target_project_id": 1})
        };
        let (path, query) = call.line.split_once('?').unwrap_or((&call.line, ""));
        match path.strip_prefix("GET /api/v4/projects/a%2Fb%2Fc").unwrap() {
            "" => reply(200, &[], json!({"default_branch": null, "visibility": "internal"})),
            "/repository/branches" if query.ends_with("&page=1") => reply(200, &[("link", r#"</any>; rel="next""#)], json!([named("main", "m")])),
            "/repository/branches" => reply(200, &[("link", r#"</any>; rel="prev""#)], json!([named("next", "n")])),
            "/repository/tags" => reply(200, &[], json!([named("v1", "t")])),
            "/merge_requests" if query.starts_with("state=opened") => reply(200, &[], json!([merge(1, "opened", 1), merge(2, "opened", 2)])),
            "/repository/compare" if query == "from=m&to=old" => reply(200, &[], json!({"commits": [], "diffs": []})),
            "/repository/compare" if query == "from=m&to=p" => reply(200, &[], json!({"commits": [{"id": "p"}]})),
            "/merge_requests/3" => reply(200, &[], merge(3, "merged", 1)),
            _ => reply(404, &[], json!({"message": "404 Not found"})),
        }
    })
    .await;
    let (forge, all) = (&gitlab.forge, Wanted { branches: true, tags: true, pulls: true });
    assert_eq!(forge.default_branch("a/b/c").await, Ok(None));
    assert_eq!(
        described(forge.heads("a/b/c", all).await.unwrap()),
        ["main m", "next n", "tags/v1 t", "pull/1 p", "pull/2 p fork"]
    );
    assert_eq!(forge.head("a/b/c", &named("pull/3")).await, Ok(None));
    for (commit, is_in_main) in [("old", true), ("p", false), ("unknown", false)] {
        assert_eq!(forge.is_ancestor("a/b/c", commit, "m").await, Ok(is_in_main));
    }
    assert_eq!(Kind::GitLab.git_name(&named("pull/3")), "refs/merge-requests/3/head");
}

#[tokio::test]
async fn statuses_have_its_own_states_and_a_repeat_is_no_error() {
    let gitlab =
        StandIn::start(Kind::GitLab, token(), |call| match call.body["state"].as_str().unwrap() {
            "running" => reply(
                400,
                &[],
                json!({"message": "Cannot transition status via :run from :running"}),
            ),
            "canceled" => reply(
                409,
                &[],
                json!({"message": "Another update to this commit status is in progress"}),
            ),
            "failed" => reply(
                429,
                &[("retry-after", "9"), ("ratelimit-remaining", "0")],
                json!("Retry later"),
            ),
            _ => reply(201, &[], json!({"id": 1})),
        })
        .await;
    let fork = named("pull/2");
    let set =
        async |state, fork| gitlab.forge.set_status("a/b", "c", fork, &status(state, "d")).await;
    assert_eq!(
        [set(State::Waiting, Some(&fork)).await, set(State::Running, None).await],
        [Ok(()), Ok(())]
    );
    assert!(matches!(set(State::Cancelled, None).await, Err(Error::Away(_))));
    assert!(
        matches!(set(State::Failed, None).await, Err(Error::Limited(wait)) if wait.as_secs() == 9)
    );
    let calls = gitlab.calls();
    assert_eq!(calls[0].line, "POST /api/v4/projects/a%2Fb/statuses/c");
    assert_eq!(
        [&calls[0].body["ref"], &calls[1].body["ref"]],
        [&json!("refs/merge-requests/2/head"), &json!(null)]
    );
}

#[tokio::test]
async fn a_hook_carries_the_secret_itself() {
    let forge = StandIn::start(Kind::GitLab, token(), |_| unreachable!()).await.forge;
    for (mut payload, changed) in [
        (json!({"object_kind": "push", "ref": "refs/heads/main"}), Some("main")),
        (json!({"object_kind": "tag_push", "ref": "refs/tags/v1"}), Some("tags/v1")),
        (
            json!({"object_kind": "merge_request", "object_attributes": {"id": 90, "iid": 4}}),
            Some("pull/4"),
        ),
        (json!({"object_kind": "issue", "object_attributes": {"id": 90, "iid": 4}}), None),
    ] {
        (payload["project"], payload["repository"]) =
            (json!({"path_with_namespace": "a/b"}), json!({"name": "b"}));
        let read = |secret| {
            forge.read_hook(&headers(&[("x-gitlab-token", secret)]), payload.to_string().as_bytes())
        };
        assert_eq!(
            read(SECRET),
            Ok(Hook { repository: Some("a/b".into()), changed: changed.map(named) })
        );
        assert_eq!(
            [read("guess"), read("")].map(Result::unwrap_err),
            [const { HookRefusal::WrongSignature }; 2]
        );
    }
}
