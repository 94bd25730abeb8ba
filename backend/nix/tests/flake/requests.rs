//! `builtins.fetchTree` and `builtins.getFlake`.

use std::process::Command;

use crate::bench::{assert_says, each_bench};

#[tokio::test]
async fn locked_remote_sources_give_what_nix_itself_gives() {
    for bench in each_bench() {
        let url = bench.serve().await;
        bench.flake("served/inner", "", r#"{ word = "inner"; }"#);
        let inner = format!("git+{url}/inner/.git?ref=main&rev={}", bench.head("served/inner"));
        let again =
            format!(r#"{{ word = inputs.inner.word + (builtins.fetchTree "{inner}").shortRev; }}"#);
        let outer = bench.flake("served/outer", &format!(r#"inner.url = "{inner}";"#), &again);
        bench.store.run("nix", &["flake", "lock", &outer]).await;
        let rev = bench.commit("served/outer");
        let data = bench.write("served/data/default.nix", r#""data""#);
        let hash = bench.hash("path", data.parent().unwrap()).await;
        let mut tar = Command::new("tar");
        assert!(
            tar.args(["-cf", "data.tar", "data"])
                .current_dir(bench.path("served"))
                .status()
                .unwrap()
                .success()
        );

        let outputs = format!(
            r#"{{
              flake = let it = builtins.getFlake "git+{url}/outer/.git?ref=main&rev={rev}";
                in build "flake" "" {{ inherit it; inherit (it) word rev lastModified; }};
              git = let it = fetchTree {{ type = "git"; url = "{url}/outer/.git"; ref = "main"; rev = "{rev}"; shallow = false; }};
                in build "git" "" {{ inherit it; inherit (it) rev narHash lastModifiedDate; }};
              tarball = build (import (builtins.fetchTree {{ type = "tarball"; url = "{url}/data.tar"; narHash = "{hash}"; }})) "" {{ }};
            }}"#
        );
        let source = bench.source(&outputs).await;
        let pass = bench.evaluate(&source, &["*"]).await.unwrap();
        assert_eq!(pass.summary().len(), "flake git tarball".len(), "{pass:#?}");
        for target in pass.targets {
            let own =
                format!("{}#{}.drvPath", bench.path("allowed/top").display(), target.attribute);
            let own = bench.store.run("nix", &["eval", "--raw", &own]).await;
            assert_eq!(target.derivation.unwrap().as_str(), own);
        }
    }
}

#[tokio::test]
async fn what_is_unlocked_dead_or_leads_to_a_local_source_fails_alone() {
    for bench in each_bench() {
        let url = bench.serve().await;
        let local = bench.flake("allowed/local", "", r#"{ word = "swordfish"; }"#);
        let nosy =
            bench.flake("served/nosy", &format!(r#"x.url = "{local}";"#), "inputs.x.outputs");
        bench.store.run("nix", &["flake", "lock", &nosy]).await;
        let rev = bench.commit("served/nosy");
        let outputs = format!(
            r#"{{
              dead = builtins.fetchTree "git+{url}/dead/.git?ref=main&rev={rev}";
              fine = build "fine" "" {{ }};
              nosy = throw (builtins.getFlake "git+{url}/nosy/.git?ref=main&rev={rev}").word;
              unlocked = builtins.getFlake "git+{url}/nosy/.git?ref=main";
            }}"#
        );
        let pass = bench.evaluate(&bench.source(&outputs).await, &["*"]).await.unwrap();
        assert_eq!(pass.summary().matches('!').count(), 3);
        assert!(pass.summary().starts_with("fine "));
        assert_says(pass.error("dead"), "cannot fetch");
        assert_says(pass.error("nosy"), "is a local source");
        assert_says(pass.error("unlocked"), "it is not locked");
    }
}

#[tokio::test]
async fn a_worker_that_may_not_download_still_has_the_flakes_inputs() {
    for mut bench in each_bench() {
        bench.may_download = false;
        let data = bench.write("allowed/data/default.nix", r#""data""#);
        let data = data.parent().unwrap();
        let input = format!(r#"data = {{ url = "path:{}"; flake = false; }};"#, data.display());
        let tree = |hash: &str| {
            let url = "http://127.0.0.1:1/data.tar";
            format!(
                r#"build (import (fetchTree {{ type = "tarball"; url = "{url}"; narHash = "{hash}"; }})) "" {{ }}"#
            )
        };
        let (known, unknown) =
            (bench.hash("path", data).await, format!("sha256-{}=", "A".repeat(43)));
        let outputs = format!("{{ input = {}; other = {}; }}", tree(&known), tree(&unknown));
        let source = bench.fetch(&bench.flake("allowed/top", &input, &outputs)).await.unwrap();
        let pass = bench.evaluate(&source, &["*"]).await.unwrap();
        assert_eq!(pass.summary(), "input other!");
        assert_says(pass.error("other"), "downloads are forbidden on this worker");
    }
}
