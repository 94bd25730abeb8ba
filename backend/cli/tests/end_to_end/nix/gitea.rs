//! From a push to a green check, with a real Gitea.

mod forks;

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};
use tally_forge::testing::{Gitea, OWNER, PASSWORD, WorkTree};
use tally_nix::testing::{Nix, each_nix, newest_nix};

use super::farm::{NixFarm, NixWorker, with_build};
use crate::farm::{Farm, block_on};
use crate::process::{Process, assert_has, eventually};

const RUN: &str = "tally/web/ci";
const GOOD: &str = r#"good = build "good" "echo 1 > $out" { };"#;

/// A farm whose task `web/ci` follows a repository of `team`. It polls too seldom to make up for a hook.
struct Ci<'a> {
    farm: NixFarm,
    gitea: &'a Gitea,
    tree: WorkTree,
    repository: String,
}

impl<'a> Ci<'a> {
    fn start(gitea: &'a Gitea, nix: Nix, name: &str, is_private: bool) -> Self {
        Self::with_task(gitea, nix, name, is_private, "")
    }

    /// `more` has further keys of the task.
    fn with_task(gitea: &'a Gitea, nix: Nix, name: &str, is_private: bool, more: &str) -> Self {
        let (tree, repository) =
            (block_on(gitea.add_repository(name, is_private)), format!("team/{name}"));
        let config = format!(
            "board.url = 'http://ci.example.org'\nprojects.web.netrc_file = 'netrc'\n\
             [forges.git]\nkind = 'gitea'\nurl = '{}'\ntoken_file = 'token'\nhook_secret_file = 'secret'\npoll = '1h'\n\
             [[tasks]]\nproject = 'web'\nname = 'ci'\nforge = 'git'\nrepository = '{repository}'\n\
             branches = ['feature/*']\ntags = ['v*']\nattributes = ['checks.*.*']\n{more}",
            gitea.url
        );
        let mut farm = Farm::without_service(&config, &[]);
        farm.write("token", format!("{}\r\n", gitea.token));
        farm.write("secret", "hush\n");
        farm.write("netrc", "machine example.invalid login a password b");
        farm.start_service();
        let ci = Self { farm: NixFarm::new(nix, farm), gitea, tree, repository };
        ci.add_hook();
        ci
    }

    fn add_hook(&self) {
        let url = format!("{}/hooks/git", self.farm.read("data/url").trim());
        block_on(self.gitea.add_hook(&self.repository, &url, "hush"));
    }

    fn commit(&self, inputs: &str, checks: &str) -> String {
        let outputs = with_build(&format!("{{ checks.x = {{ {checks} }}; }}"));
        self.tree.commit(
            "flake.nix",
            &format!("{{ inputs = {{ {inputs} }}; outputs = inputs: {outputs}; }}"),
        )
    }

    fn push(&self, branch: &str, checks: &str) -> String {
        let commit = self.commit("", checks);
        self.tree.push(&format!("HEAD:refs/heads/{branch}"));
        commit
    }

    fn call(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        block_on(self.gitea.call(user, &format!("{method} /repos/{}{path}", self.repository), body))
    }

    fn open_pull(&self, user: &str, head: &str, title: &str) {
        // Gitea learns of a new branch a moment after its push.
        let (owner, branch) = head.split_once(':').unwrap_or(("team", head));
        let line = format!("GET /repos/{}/branches", self.repository.replace("team", owner));
        eventually("Gitea has the branch", || {
            block_on(self.gitea.call(user, &line, Value::Null)).to_string().contains(branch)
        });
        self.call(user, "POST", "/pulls", json!({"head": head, "base": "main", "title": title}));
    }

    /// Waits until a status of a commit has had just these states, and returns the last.
    #[track_caller]
    fn await_states(&self, commit: &str, name: &str, states: &[&str]) -> Value {
        let mut found = Vec::new();
        eventually(&format!("{name} has had {} states", states.len()), || {
            found = block_on(self.gitea.statuses(&self.repository, commit));
            found.retain(|status| status["context"] == name);
            found.len() >= states.len()
        });
        let runs = self.farm.run(&["status"]).ok();
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| &it["status"])),
            states,
            "{found:#?}\n{runs}"
        );
        found.pop().unwrap()
    }

    /// Waits until a commit is pending, lets the paused worker run it, and waits for its last state.
    #[track_caller]
    fn builds(&self, commit: &str, state: &str) -> String {
        let pending = self.await_states(commit, RUN, &["pending"]);
        self.farm.run(&["workers", "resume", "w"]).ok();
        self.await_states(commit, RUN, &["pending", state]);
        self.farm.run(&["workers", "pause", "w"]).ok();
        run_of(&pending)
    }

    fn paused_worker(&self) -> NixWorker {
        let worker = self.farm.nix_worker("w", &["--slots", "3"]);
        self.farm.run(&["workers", "pause", "w"]).ok();
        worker
    }
}

fn run_of(status: &Value) -> String {
    status["target_url"]
        .as_str()
        .unwrap()
        .strip_prefix("http://ci.example.org/runs/")
        .unwrap()
        .into()
}

#[test]
fn with_gitea_a_push_goes_green_and_a_newer_one_takes_over_even_across_a_restart() {
    let gitea = block_on(Gitea::start());
    let mut ci = Ci::start(&gitea, newest_nix(), "site", false);
    let _worker = ci.paused_worker();
    let main = ci.push("main", GOOD);
    assert_eq!(ci.builds(&main, "success"), "1");
    let release = ci.farm.run(&["latest", "web/ci", "checks.x.good"]).ok();
    ci.farm.run(&["workers", "resume", "w"]).ok();

    let gated = |name: &str| {
        format!(
            r#"{name} = build "{name}" "{}; {}; touch $out" {{ }};"#,
            ci.farm.trace(name),
            ci.farm.gate("go")
        )
    };
    let (branch, shared, newer) = ("feature/<b>&$(x)'é", gated("shared"), gated("newer"));
    let first = ci.push(branch, &format!("{shared} {}", gated("older")));
    ci.farm.await_traced(2);
    let second = ci.push(branch, &format!("{shared} {newer}"));
    ci.await_states(&first, RUN, &["pending", "error"]);
    ci.await_states(&second, RUN, &["pending"]);
    ci.farm.await_traced(3);
    assert_has(&ci.farm.page("/tasks/web/ci"), &["feature/&#60;b&#62;&#38;$(x)&#39;é"]);

    // No hook tells of the tag.
    ci.farm.stop_service(Signal::KILL);
    let tagged = ci.commit("", GOOD);
    ci.tree.git(&["tag", "--annotate", "--message=one", "v1"]);
    ci.tree.push("v1");
    ci.farm.start_service();
    ci.add_hook();
    ci.farm.open("go");
    ci.await_states(&second, RUN, &["pending", "success"]);
    eventually("the tag is built", || {
        ci.farm.run(&["latest", "web/ci", "checks.x.good", "--ref", "tags/v1"]).stdout == release
    });
    assert_eq!(ci.farm.status("4")["revision"], *tagged);
    let mut traced = ci.farm.traced();
    traced.sort();
    assert_eq!(traced, ["newer", "older", "shared"]);

    let doomed = ci.push(
        "feature/gone",
        &format!(r#"slow = build "slow" "{}" {{ }};"#, ci.farm.gate("never")),
    );
    ci.await_states(&doomed, RUN, &["pending"]);
    ci.tree.push(":refs/heads/feature/gone");
    ci.await_states(&doomed, RUN, &["pending", "error"]);
    let states = ci.farm.run(&["status", "--json"]).json();
    let states = Vec::from_iter(states.as_array().unwrap().iter().map(|run| &run["state"]));
    assert_eq!(states, ["cancelled", "succeeded", "succeeded", "cancelled", "succeeded"]);
    assert_eq!(ci.farm.run(&["latest", "web/ci", "checks.x.good", "--json"]).json()["run"], 1);
}

#[test]
fn with_gitea_a_pull_request_breaks_a_check_and_fixes_it() {
    let gitea = block_on(Gitea::start());
    let ci = Ci::start(&gitea, newest_nix(), "site", false);
    let _worker = ci.paused_worker();
    let checks = |script| format!(r#"{GOOD} lint = build "lint" "{script}" {{ }};"#);
    ci.builds(&ci.push("main", &checks("touch $out")), "success");

    let broken = ci.push("topic", &checks("echo too many tabs; exit 1"));
    ci.open_pull(OWNER, "topic", "<script>Tabs");
    let run = ci.builds(&broken, "failure");
    let lint = ci.await_states(&broken, &format!("{RUN}: checks.x.lint"), &["failure"]);
    let log = lint["target_url"].as_str().unwrap().strip_prefix("http://ci.example.org").unwrap();
    assert_has(&ci.farm.page(log), &["too many tabs"]);
    assert_eq!(block_on(gitea.statuses("team/site", &broken)).len(), 3);
    assert_has(
        &ci.farm.run(&["status", &run]).ok(),
        &["on pull/1", "Newly failing since run 1: checks.x.lint"],
    );
    assert_has(&ci.farm.page(&format!("/runs/{run}")), &["&#60;script&#62;Tabs", "Newly failing"]);

    let fixed = ci.push("topic", &checks("echo fine > $out"));
    let next = ci.builds(&fixed, "success");
    assert_has(
        &ci.farm.run(&["status", &next]).ok(),
        &[&format!("Fixed since run {run}: checks.x.lint")],
    );
    assert_has(&ci.farm.page("/tasks/web/ci?ref=pull/1"), &["Run 3: succeeded", "Run 2: failed"]);

    let unwanted = ci.push("topic", GOOD);
    ci.await_states(&unwanted, RUN, &["pending"]);
    let refs = || ci.farm.run(&["tasks", "web/ci"]).ok();
    assert!(!refs().contains("closed"), "{}", refs());
    ci.call(OWNER, "PATCH", "/pulls/1", json!({"state": "closed"}));
    ci.await_states(&unwanted, RUN, &["pending", "error"]);
    eventually("the pull request is shown as closed", || refs().contains("pull/1 (closed)"));
    assert_eq!(ci.farm.page("/tasks/web/ci").matches(">closed<").count(), 1);
    assert_has(
        &ci.farm.page("/metrics"),
        &[r#"tally_branch_failing{branch="main",project="web",task="ci"} 0"#],
    );
}

#[test]
fn with_gitea_private_sources_take_the_projects_credentials_which_no_fork_gets() {
    let gitea = block_on(Gitea::start());
    block_on(gitea.add_user("eve"));
    let vault = block_on(gitea.add_repository("vault", true));
    let kept = vault.commit("word", "classified");
    vault.push("HEAD:refs/heads/main");
    let input = format!(
        r#"vault = {{ url = "git+{}/team/vault.git?ref=main&rev={kept}"; flake = false; }};"#,
        gitea.url
    );
    let reads = r#"reads = build "reads" "cat ${inputs.vault}/word; touch $out" { };"#;
    let netrc = format!("machine 127.0.0.1 login {OWNER} password {PASSWORD}\n");

    for (number, nix) in each_nix().into_iter().enumerate() {
        let name = format!("private{number}");
        let ci = Ci::start(&gitea, nix, &name, true);
        // Neither the worker's own credentials nor the forge's token reach the input.
        let store = ci.farm.nix.fresh_store();
        let mut command = ci.farm.worker_command("w", &["--nix-store", &store.uri()]);
        fs::write(store.dir().join("home/.netrc"), &netrc).unwrap();
        let _worker: Process = ci.farm.start_worker("w", command.envs(store.environment()));
        ci.farm.run(&["workers", "pause", "w"]).ok();
        ci.builds(&ci.push("main", GOOD), "success");
        for (state, has_credentials) in [("failure", false), ("success", true)] {
            if has_credentials {
                ci.farm.write("netrc", &netrc);
            }
            let commit = ci.commit(&input, reads);
            ci.tree.push("HEAD:refs/heads/main");
            ci.builds(&commit, state);
        }

        ci.call(OWNER, "PUT", "/collaborators/eve", json!({"permission": "read"}));
        ci.call("eve", "POST", "/forks", json!({}));
        let push_to_fork = |inputs, checks| {
            let commit = ci.commit(inputs, checks);
            ci.tree.git(&[
                "push",
                &gitea.remote("eve", &format!("eve/{name}")),
                "HEAD:refs/heads/patch",
            ]);
            commit
        };
        let harmless = push_to_fork("", GOOD);
        ci.open_pull("eve", "eve:patch", "A patch");
        let waiting = ci.await_states(&harmless, RUN, &["pending"]);
        assert_has(waiting["description"].as_str().unwrap(), &["approval"]);
        assert_has(
            &ci.farm.run(&["tasks", "web/ci"]).ok(),
            &["pull/1", "needs approval", &harmless],
        );
        assert_has(&ci.farm.page("/tasks/web/ci"), &["from a fork", &harmless]);
        ci.farm.run(&["run", "web/ci", "--ref", "pull/1"]).refuses(1, &["from a fork", &harmless]);
        ci.farm.run(&["status", "4"]).refuses(1, &["no run 4"]);
        let approve = |commit| {
            ci.farm.run(&["run", "web/ci", "--ref", "pull/1", "--revision", commit, "--wait"])
        };
        ci.farm.run(&["workers", "resume", "w"]).ok();
        approve(&harmless).ok();

        let prying = push_to_fork(&input, reads);
        ci.await_states(&prying, RUN, &["pending"]);
        approve(&harmless).refuses(1, &[&prying]);
        for name in [&[][..], &["--ref", "main"]] {
            let run = [&["run", "web/ci", "--revision", &prying], name].concat();
            ci.farm.run(&run).refuses(1, &["is not on main"]);
        }
        let failed = approve(&prying).fails(1, &["vault"]);
        assert!(!format!("{failed:?}").contains("classified"), "{failed:?}");
    }
}

#[test]
fn with_gitea_neither_an_old_commit_nor_a_broken_flake_changes_what_is_known_of_main() {
    let gitea = block_on(Gitea::start());
    let ci = Ci::start(&gitea, newest_nix(), "site", false);
    let _worker = ci.paused_worker();
    let (good, bad) = (ci.push("main", GOOD), r#"good = build "good" "exit 1" { };"#);
    ci.builds(&good, "success");
    ci.builds(&ci.push("main", bad), "failure");
    ci.builds(&ci.push("main", "syntax error"), "failure");
    let mended = ci.builds(&ci.push("main", bad), "failure");
    let changes = block_on(ci.farm.api().get_changes(mended.parse().unwrap())).unwrap();
    assert_eq!((changes.newly_failing.len(), changes.still_failing.len()), (0, 1));

    ci.farm.run(&["workers", "resume", "w"]).ok();
    ci.farm.run(&["run", "web/ci", "--ref", "main", "--revision", &good, "--wait"]).ok();
    let red = r#"tally_branch_failing{branch="main",project="web",task="ci"} 1"#;
    assert_has(&ci.farm.page("/metrics"), &[red]);

    ci.tree.git(&["checkout", "--orphan", "stranger"]);
    let unrelated = ci.push("stranger", GOOD);
    ci.farm.run(&["run", "web/ci", "--revision", &unrelated]).refuses(1, &[]);
}

#[test]
fn with_gitea_a_private_submodule_takes_the_projects_credentials_and_not_the_forges_token() {
    let gitea = block_on(Gitea::start());
    let vault = block_on(gitea.add_repository("vault", true));
    vault.commit("word", "classified");
    vault.push("HEAD:refs/heads/main");
    let reads = r#"reads = build "reads" "grep classified ${inputs.self}/lib/word > $out" { };"#;

    for (number, nix) in each_nix().into_iter().enumerate() {
        let ci = Ci::with_task(&gitea, nix, &format!("site{number}"), true, "submodules = true");
        let _worker = ci.paused_worker();
        ci.tree.git(&["submodule", "add", &gitea.remote(OWNER, "team/vault"), "lib"]);
        ci.tree.commit(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ../vault.git\n");
        let refused = ci.builds(&ci.push("main", reads), "failure");
        assert_has(&ci.farm.run(&["logs", "1"]).ok(), &["vault"]);
        assert_eq!(ci.farm.status(&refused)["targets"], json!([]));

        ci.farm.write("netrc", format!("machine 127.0.0.1 login {OWNER} password {PASSWORD}\n"));
        ci.builds(&ci.push("main", reads), "success");
    }
}
