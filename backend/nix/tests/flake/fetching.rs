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
