//! What a fork can get at by the hashes in a lock file.

use std::fs;

use serde_json::json;
use tally_forge::testing::{Gitea, OWNER, PASSWORD};
use tally_nix::testing::each_nix;

use super::{Ci, RUN};
use crate::farm::block_on;
use crate::process::{Ended, assert_has};

#[test]
fn with_gitea_a_fork_gets_no_private_input_by_its_hash() {
    let gitea = block_on(Gitea::start());
    block_on(gitea.add_user("eve"));
    let vault = block_on(gitea.add_repository("vault", true));
    // It is large enough to have a file of its own in the cache.
    let secret = format!("classified{}", "\n".repeat(300_000));
    let kept = vault.commit("word", &secret);
    vault.push("HEAD:refs/heads/main");
    let url = format!("{}/team/vault.git", gitea.url);
    let input = format!(r#"vault = {{ url = "git+{url}?ref=main&rev={kept}"; flake = false; }};"#);

    for (number, nix) in each_nix().into_iter().enumerate() {
        let name = format!("locked{number}");
        let ci = Ci::start(&gitea, nix, &name, false);
        ci.farm.write("netrc", format!("machine 127.0.0.1 login {OWNER} password {PASSWORD}\n"));
        let _worker = ci.paused_worker();
        fs::create_dir(ci.farm.path("tree")).unwrap();
        ci.farm.write("tree/word", &secret);
        let hash = Ended::of(&mut ci.farm.stock("nix", &["hash", "path", "tree"])).ok();
        let hash = hash.trim();
        let original = json!({"type": "git", "url": url, "ref": "main", "rev": kept});
        let mut locked = original.clone();
        locked["narHash"] = hash.into();
        let nodes = json!({
            "root": {"inputs": {"vault": "vault"}},
            "vault": {"flake": false, "original": original, "locked": locked},
        });
        let lock = json!({"version": 7, "root": "root", "nodes": nodes});
        ci.tree.commit("flake.lock", &lock.to_string());
        let prints = |name: &str, tree: &str| {
            format!(r#"{name} = build "{name}" "head -1 ${{{tree}}}/word; touch $out" {{ }};"#)
        };
        let fixed = |script: &str, hash: &str| {
            format!(
                r#"build "source" "{script}" {{ outputHashMode = "recursive"; outputHash = "{hash}"; }}"#
            )
        };
        ci.farm.write("tree/word", "open");
        let open = Ended::of(&mut ci.farm.stock("nix", &["hash", "path", "tree"])).ok();
        let open = fixed("mkdir $out; printf open > $out/word", open.trim());
        let main = ci.commit(&input, &(prints("main", "inputs.vault") + &prints("open", &open)));
        ci.tree.push("HEAD:refs/heads/main");
        ci.builds(&main, "success");

        ci.call("eve", "POST", "/forks", json!({}));
        let (fork, claim) = (gitea.remote("eve", &format!("eve/{name}")), fixed("exit 1", hash));
        let tarball =
            format!(r#"builtins.fetchTarball {{ url = "{}/x"; sha256 = "{hash}"; }}"#, gitea.url);
        let throws =
            |name, tree| format!(r#"{name} = throw (builtins.readFile "${{{tree}}}/word");"#);
        let honest = format!(
            r#"honest = build "honest" "echo ${{builtins.readFile "${{{open}}}/word"}} > $out" {{ }};"#
        );
        let prying = [
            prints("locked", "inputs.vault"),
            prints("claimed", &claim),
            throws("fetched", &tarball),
            throws("imported", &claim),
        ];
        let commit = ci.commit(&input, &(prying.concat() + &honest));
        ci.tree.git(&["push", &fork, "HEAD:refs/heads/patch"]);
        ci.open_pull("eve", "eve:patch", "A patch");
        ci.await_states(&commit, RUN, &["pending"]);
        ci.farm.run(&["workers", "resume", "w"]).ok();
        let run = ["run", "web/ci", "--ref", "pull/1", "--revision", &commit, "--wait"];
        let refusals = |id: &str| {
            ci.farm.run(&run).fails(1, &[]);
            let status = ci.farm.status(id);
            assert!(!status.to_string().contains("classified"), "{status:#}");
            let targets = status["targets"].as_array().unwrap();
            let built = targets.iter().filter(|it| it["state"] == "succeeded");
            assert_eq!(Vec::from_iter(built.map(|it| &it["attribute"])), ["checks.x.honest"]);
            assert_eq!(targets.len(), prying.len() + 1);
            status["targets"].to_string().matches("a fork may not read it").count()
        };
        assert_eq!(refusals("2"), 2);

        // Now only the worker has the tree.
        let below = |directory| fs::read_dir(directory).unwrap().map(|it| it.unwrap().path());
        let caches = below(ci.farm.path("data/cache")).filter(|it| it.is_dir());
        let blobs = caches.flat_map(|it| below(it.join("blobs"))).flat_map(below);
        blobs.for_each(|blob| fs::remove_file(blob).unwrap());
        ci.farm.run(&["cache", "verify"]);
        assert_eq!(refusals("3"), 0);
        let job = ci.farm.job("3", "source")["id"].to_string();
        assert_has(&ci.farm.run(&["logs", &job]).ok(), &["fetched with credentials"]);
    }
}
