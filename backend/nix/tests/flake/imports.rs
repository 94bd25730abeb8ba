use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tally_model::nix::Source;

use crate::bench::{Bench, Pass, assert_says, each_bench};

const IMPORTING: &str = r#"let
  named = name: build name "touch $out" { };
  word = name: attributes: build name "echo '\"${name}\"' > $out" attributes;
  first = word "first" { preferLocalBuild = true; };
  tree = build "tree" "mkdir $out $dev; echo '\"within\"' > $dev/name.nix" {
    outputs = [ "out" "dev" ]; dependency = named "dependency";
  };
in {
  again = named (import first);
  broken = throw (import first);
  nested = named (import (word "${import first}-second" { }));
  pair = named (builtins.seq (builtins.pathExists "${word "left" { }}/${word "right" { }}") "pair");
  plain = named "plain";
  set.inner = builtins.seq (import first) (named "inner");
  within = named (import "${tree.dev}/name.nix");
}"#;

/// Plays the farm: builds what a pass waits for, and gives their names.
async fn build_imports(bench: &Bench, pass: &Pass) -> String {
    let mut names = Vec::new();
    for derivation in &pass.imports {
        let outputs = bench.store.run("nix-store", &["-q", "--outputs", derivation.as_str()]).await;
        for output in outputs.lines() {
            assert!(
                !bench.store.has(&output.parse().unwrap()).await,
                "the evaluation built {output}"
            );
        }
        bench.store.realise(derivation).await;
        names.push(derivation.name().trim_end_matches(".drv"));
    }
    names.sort_unstable();
    names.join(" ")
}

async fn evaluate_in_rounds(bench: &Bench, source: &Source) {
    let patterns = ["*", "set.*"];
    let pass = bench.evaluate(source, &patterns).await.unwrap();
    assert_eq!(pass.summary(), "plain");
    let mut needed = source.paths.iter().chain(&pass.imports).chain(&pass.targets[0].derivation);
    assert!(needed.all(|path| bench.kept.lock().unwrap().contains(path)));
    assert_eq!(build_imports(bench, &pass).await, "first left right tree");

    let pass = bench.evaluate(source, &patterns).await.unwrap();
    assert_eq!(pass.summary(), "again broken! pair plain set.inner within");
    assert_says(pass.error("broken"), "error: first");
    assert_eq!(build_imports(bench, &pass).await, "first-second");

    let pass = bench.evaluate(source, &patterns).await.unwrap();
    assert_eq!(pass.summary(), "again broken! nested pair plain set.inner within");
    assert_eq!(pass.imports, []);
}

#[tokio::test]
async fn each_pass_names_the_imports_that_it_waits_for_and_builds_none() {
    for bench in each_bench() {
        evaluate_in_rounds(&bench, &bench.source(IMPORTING).await).await;
    }
}

#[tokio::test]
async fn a_later_pass_takes_up_only_what_waited_and_a_failed_import_fails_its_users() {
    for mut bench in each_bench() {
        let outputs = r#"let
          word = name: import (build name "echo '\"${name}\"' > $out" { });
          named = name: build name "" { };
          bad = word "bad";
        in { a = { one = named bad; two = named bad; }; b.done = named (word "done");
             c.plain = named "plain"; d.slow = named (word "slow"); }"#;
        let (source, patterns) =
            (bench.source(outputs).await, ["a.*", "b.*", "c.*", "d.*", "none"]);
        let pass = bench.evaluate(&source, &patterns).await.unwrap();
        assert_eq!(pass.summary(), "c.plain none!");
        let import = |name| pass.imports.iter().find(|it| it.name() == name).unwrap().clone();
        bench.store.realise(&import("done.drv")).await;
        bench.work.failed_imports = [(import("bad.drv"), "exited with status 1".into())].into();
        bench.work.remainder = Some(pass.remainder.clone());

        let second = bench.evaluate(&source, &patterns).await.unwrap();
        assert_eq!(second.summary(), "a.one! a.two! b.done");
        assert_says(
            second.error("a.two"),
            "bad.drv, which could not be built: exited with status 1",
        );
        assert_eq!(second.imports, [import("slow.drv")]);
        assert_eq!(Vec::from_iter(second.remainder.attributes), [["d", "slow"]]);
    }
}

#[tokio::test]
async fn imports_are_found_through_a_daemon_too() {
    for mut bench in each_bench() {
        let source = bench.source(IMPORTING).await;
        let socket = bench.path("socket");
        let mut daemon = bench.tools.command("nix-daemon");
        daemon.env("NIX_DAEMON_SOCKET_PATH", &socket).stderr(Stdio::null());
        let _daemon = daemon.spawn().unwrap();
        let listening = async {
            while tokio::net::UnixStream::connect(&socket).await.is_err() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(60), listening).await.unwrap();
        let uri = format!("unix://{}?root={}", socket.display(), bench.store.uri());
        bench.tools = bench.tools.with_store(uri);
        evaluate_in_rounds(&bench, &source).await;
    }
}

#[tokio::test]
async fn the_whole_flake_may_wait_for_an_import() {
    for bench in each_bench() {
        let outputs =
            r#"{ ${import (build "name" "echo '\"a\"' > $out" { })} = build "it" "" { }; }"#;
        let source = bench.source(outputs).await;
        let pass = bench.evaluate(&source, &["a", "b"]).await.unwrap();
        assert_eq!(
            (pass.summary(), build_imports(&bench, &pass).await),
            ("".into(), "name".into())
        );
        assert_eq!(bench.evaluate(&source, &["a", "b"]).await.unwrap().summary(), "a b!");
    }
}

#[tokio::test]
async fn an_import_for_another_system_or_in_a_substituter_is_left_to_the_farm() {
    for mut bench in each_bench() {
        let outputs = r#"{
          cached = import (build "cached" "echo 1 > $out" { });
          foreign = import (build "foreign" "" { system = "mips-plan9"; });
        }"#;
        let source = bench.source(outputs).await;
        let imports = bench.evaluate(&source, &["cached"]).await.unwrap().imports;
        let output = bench.store.realise(&imports[0]).await.remove(0);
        let cache = format!("file://{}", bench.path("cache").display());
        bench.store.run("nix", &["copy", "--to", &cache, output.as_str()]).await;
        bench.store.run("nix-store", &["--delete", output.as_str()]).await;
        bench.store = bench.store.with_settings(&format!(
            "substituters = {cache}\nrequire-sigs = false\nsubstitute = true"
        ));

        let pass = bench.evaluate(&source, &["*"]).await.unwrap();
        assert_eq!((pass.summary().as_str(), pass.imports.len()), ("", 2));
        assert!(!bench.store.has(&output).await);
    }
}

#[tokio::test]
async fn a_set_that_waits_for_one_import_does_not_cost_a_process_for_each_attribute() {
    for bench in each_bench() {
        let outputs = r#"let waiting = import (build "shared" "" { }); in {
          a = builtins.listToAttrs (builtins.genList (n: { name = toString n; value = waiting; }) 100);
          b.plain = build "plain" "" { };
        }"#;
        let pass = bench.evaluate(&bench.source(outputs).await, &["*.*"]).await.unwrap();
        assert_eq!((pass.summary().as_str(), pass.imports.len()), ("b.plain", 1));
        assert!(bench.processes.load(Ordering::Relaxed) < 15);
    }
}
