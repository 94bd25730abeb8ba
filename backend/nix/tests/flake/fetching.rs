use std::fs;

use tally_nix::testing::each_nix;

use crate::bench::{Bench, assert_says, each_bench};

const FACTS: &str = r#"{ it = build "it" "" {
  facts = toString [ self.rev self.shortRev self.lastModified self.lastModifiedDate
    inputs.dep.rev inputs.dep.word inputs.dep.inputs.data.narHash inputs.sub.word ];
  text = builtins.readFile "${inputs.data}/text";
}; }"#;

/// A flake without a lock file, with inputs of every kind.
fn tangle(bench: &Bench) -> String {
    let text = bench.write("allowed/data/text", "some data");
    let data = text.parent().unwrap().display();
    let dep = bench.flake(
        "allowed/dep",
        r#"data = { url = "path:/nowhere"; flake = false; };"#,
        r#"{ word = "far"; }"#,
    );
    bench.write("allowed/top/sub/flake.nix", r#"{ outputs = _: { word = "near"; }; }"#);
    let inputs = format!(
        r#"dep.url = "{dep}"; dep.inputs.data.follows = "data"; sub.url = "path:./sub";
           data = {{ url = "path:{data}"; flake = false; }};"#
    );
    bench.flake("allowed/top", &inputs, FACTS)
}

#[tokio::test]
async fn a_source_is_evaluated_alike_by_any_nix_with_only_its_paths() {
    for bench in each_bench() {
        let source = bench.fetch(&tangle(&bench)).await.unwrap();
        let (top, dep) = (bench.head("allowed/top"), bench.head("allowed/dep"));
        assert_eq!(source.revision.as_ref(), Some(&top));
        assert_eq!(bench.git("allowed/top", &["status", "--porcelain"]), "", "no lock file");
        let data = bench.hash("path", &bench.path("allowed/data")).await;
        fs::remove_dir_all(bench.path("allowed")).unwrap();

        let mut derivations = Vec::new();
        for nix in each_nix() {
            let other = Bench { may_download: false, ..Bench::new(&nix) };
            let to = other.store.uri();
            let paths = source.paths.iter().map(|path| path.as_str());
            let added = paths.map(|path| format!("{}{path}", bench.store.uri()));
            for path in added {
                other
                    .store
                    .run("nix", &["store", "add-path", "--store", &to, "--name", "source", &path])
                    .await;
            }
            let pass = other.evaluate(&source, &["it"]).await.unwrap();
            let facts =
                format!("{top} {} 1577934245 20200102030405 {dep} far {data} near", &top[..7]);
            assert_eq!(other.variable(&pass.targets[0], "facts").await, facts);
            let by_hand = format!("{}#it.drvPath", source.locked);
            derivations.push(other.store.run("nix", &["eval", "--raw", &by_hand]).await);
            derivations.push(pass.targets[0].derivation.as_ref().unwrap().to_string());
        }
        derivations.dedup();
        assert_eq!(derivations.len(), 1, "{derivations:?}");
    }
}

#[tokio::test]
async fn a_locked_flake_gives_the_derivation_that_nix_itself_gives() {
    for bench in each_bench() {
        let dep = bench.flake("allowed/dep", "", r#"{ word = "old"; }"#);
        let outputs = r#"{ it = build "it" "" {
          inherit self; inherit (inputs) dep; inherit (inputs.dep) word; here = ./.; file = ./flake.nix;
          info = builtins.toJSON (map (flake: removeAttrs flake.sourceInfo [ "outPath" ]) [ self inputs.dep ]);
        }; }"#;
        let top = bench.flake("allowed/top", &format!(r#"dep.url = "{dep}";"#), outputs);
        bench.store.run("nix", &["flake", "lock", &top]).await;
        bench.commit("allowed/top");
        bench.flake("allowed/dep", "", r#"{ word = "new"; }"#);
        bench.store.run("nix-store", &["--gc"]).await;

        let source = bench.fetch(&top).await.unwrap();
        let target = bench.evaluate(&source, &["it"]).await.unwrap().targets.remove(0);
        assert_eq!(bench.variable(&target, "word").await, "old");
        let own = bench.store.run("nix", &["eval", "--raw", &format!("{top}#it.drvPath")]).await;
        assert_eq!(target.derivation.unwrap().as_str(), own);
    }
}

#[tokio::test]
async fn the_fresh_head_is_fetched_unless_a_revision_is_given() {
    for bench in each_bench() {
        let top = format!("git+{}/top/.git?ref=main", bench.serve().await);
        bench.flake("served/top", "", "{ }");
        let first = bench.head("served/top");
        assert_eq!(bench.fetch(&top).await.unwrap().revision.unwrap(), first);
        let second = bench.commit("served/top");
        assert_eq!(bench.fetch(&top).await.unwrap().revision.unwrap(), second);
        assert_eq!(bench.fetch_at(&top, Some(&first)).await.unwrap().revision.unwrap(), first);

        let unknown = "1".repeat(40);
        assert_says(&bench.fetch_at(&top, Some(&unknown)).await.unwrap_err(), &unknown);
        fs::remove_dir_all(bench.path("served")).unwrap();
        assert!(bench.fetch(&top).await.is_err(), "the last head that was seen will not do");
    }
}

#[tokio::test]
async fn a_flake_may_be_in_a_subdirectory_or_have_uncommitted_changes() {
    for bench in each_bench() {
        let top = bench.flake("allowed/top", "", "{ }");
        let flake = |word| {
            format!(r#"{{ outputs = _: {{ {word} = throw (builtins.readFile ../text); }}; }}"#)
        };
        bench.write("allowed/top/text", "from above");
        bench.write("allowed/top/nix/flake.nix", &flake("before"));
        bench.commit("allowed/top");
        bench.write("allowed/top/nix/flake.nix", &flake("after"));
        let source = bench.fetch(&format!("{top}?dir=nix")).await.unwrap();
        assert_eq!(source.revision, None);
        assert_says(bench.evaluate(&source, &["*"]).await.unwrap().error("after"), "from above");
    }
}

#[tokio::test]
async fn a_nix_that_reads_trees_lazily_fetches_clean_and_dirty_ones() {
    for mut bench in each_bench() {
        bench.is_lazy = true;
        bench.write("allowed/top/text", "clean");
        let top = bench.flake("allowed/top", "", "{ it = throw (builtins.readFile ./text); }");
        for word in ["clean", "dirty"] {
            bench.write("allowed/top/text", word);
            let source = bench.fetch(&top).await.unwrap();
            assert_says(bench.evaluate(&source, &["it"]).await.unwrap().error("it"), word);
        }
    }
}

#[tokio::test]
async fn a_dead_input_fails_only_what_uses_it() {
    for bench in each_bench() {
        let url = bench.serve().await;
        let inputs = ["dead", "live", "more"].map(|name| {
            bench.flake(&format!("served/{name}"), "", &format!(r#"{{ word = "{name}"; }}"#));
            format!(r#"{name}.url = "git+{url}/{name}/.git?ref=main";"#)
        });
        let outputs = r#"builtins.mapAttrs (_: input: build input.word "" { }) (removeAttrs inputs [ "self" ])"#;
        let top = bench.flake("allowed/top", &inputs.concat(), outputs);
        bench.store.run("nix", &["flake", "lock", &top]).await;
        bench.commit("allowed/top");
        bench.store.run("nix-store", &["--gc"]).await;
        for gone in ["served/dead", "home/.cache"] {
            fs::remove_dir_all(bench.path(gone)).unwrap();
        }
        let pass = bench.evaluate(&bench.fetch(&top).await.unwrap(), &["*"]).await.unwrap();
        assert_eq!(pass.summary(), "dead! live more");
        assert_says(pass.error("dead"), r#"the input "dead" cannot be fetched"#);
    }
}

#[tokio::test]
async fn the_global_registry_is_never_loaded() {
    for mut bench in each_bench() {
        let registry = format!("flake-registry = {}/absent.json", bench.serve().await);
        bench.store = bench.store.with_settings(&registry);
        let source = bench.fetch(&tangle(&bench)).await.unwrap();
        assert_eq!(bench.evaluate(&source, &["it"]).await.unwrap().summary(), "it");
        let by_name = bench.flake("allowed/named", r#"x.url = "nixpkgs";"#, "{ }");
        assert_says(&bench.fetch(&by_name).await.unwrap_err(), "cannot find flake");
    }
}

#[tokio::test]
async fn an_allowed_repository_may_be_another_users() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("only root can give a repository away");
    }
    for bench in each_bench() {
        let top = tangle(&bench);
        let private = bench.flake("private", "", "{ }");
        let nosy = bench.flake("allowed/nosy", &format!(r#"x.url = "{private}";"#), "{ }");
        let (head, trace) = (bench.head("allowed/top"), bench.path("trace"));
        for repository in ["allowed/top", "private"] {
            bench.git(
                repository,
                &["config", "core.fsmonitor", &format!("touch {}", trace.display())],
            );
        }
        let mut chown = std::process::Command::new("chown");
        chown.args(["-R", "65534", "allowed", "private"]).current_dir(bench.store.dir());
        assert!(chown.status().unwrap().success());

        for flake in [top, bench.path("allowed/top").display().to_string()] {
            let source = bench.fetch(&flake).await.unwrap();
            assert_eq!(source.revision.as_ref(), Some(&head));
            assert_eq!(bench.evaluate(&source, &["it"]).await.unwrap().summary(), "it");
        }
        assert!(bench.fetch(&nosy).await.is_err());
        assert!(!trace.exists(), "a program that a repository names has run");
    }
}

#[tokio::test]
async fn a_flake_that_cannot_be_read_fails_with_nixs_message() {
    for bench in each_bench() {
        let top = bench.flake("allowed/top", "", "{ a = ; }");
        let error = bench.fetch(&top).await.unwrap_err();
        assert_says(&error, "syntax error");
        assert_says(&error, "flake.nix:");
        let missing = format!("path:{}", bench.path("allowed/missing").display());
        assert!(!bench.fetch(&missing).await.unwrap_err().contains("allowed_paths"));
    }
}
