use std::sync::atomic::Ordering;

use crate::bench::{assert_says, each_bench};

/// The processes that find out how to confine this Nix.
const PROBES: usize = 1;

#[tokio::test]
async fn patterns_find_derivations_in_one_process() {
    for bench in each_bench() {
        let outputs = r#"let it = build "it" "" { }; in {
          checks.one = { a = it; "b.c" = it; text = "no"; function = x: x; };
          checks.two = { closed.a = it; open = { recurseForDerivations = true; a = it; closed.a = it; }; };
          checks.bare = it;
          packages."\${odd} \"name\"" = it // { test = it; };
          unasked = abort "never evaluated";
          plain = 1;
        }"#;
        let source = bench.source(outputs).await;
        let patterns =
            ["checks.*.*", "checks.one.a", r#"packages."${odd} \"name\"".test"#, "plain", "no.*"];
        let pass = bench.evaluate(&source, &patterns).await.unwrap();
        assert_eq!(
            pass.summary(),
            r#"checks.one.a checks.one."b.c" checks.two.open.a packages."${odd} \"name\"".test plain! no.*!"#
        );
        assert_eq!(pass.error("no.*"), "the pattern no.* matches no derivation of the flake");
        assert_eq!(bench.processes.load(Ordering::Relaxed), PROBES + 1);
    }
}

#[tokio::test]
async fn many_attributes_take_few_processes_and_none_is_lost() {
    for bench in each_bench() {
        let outputs = r#"let it = build "it" "" { };
          many = builtins.listToAttrs (builtins.genList (n: { name = "n${toString n}"; value = it; }) 1200);
        in { a = many; b = many; }"#;
        let pass = bench.evaluate(&bench.source(outputs).await, &["a.*", "b.*"]).await.unwrap();
        assert_eq!(pass.targets.iter().filter(|target| target.derivation.is_some()).count(), 2400);
        assert_eq!(bench.processes.load(Ordering::Relaxed), PROBES + 5);
    }
}

#[tokio::test]
async fn an_attribute_fails_alone_with_nixs_message() {
    for bench in each_bench() {
        let outputs = r#"let it = build "it" "" { }; in {
          a = { aborts = abort "no way"; fine = it; loops = let x = x; in x; throws = throw "broken"; };
          b = throw "the whole set";
          c = {
            addressed = build "addressed" "" { __contentAddressed = true; };
            deep = let down = n: 1 + down (n + 1); in build "deep" "" { n = down 0; };
            fake = { type = "derivation"; drvPath = "/nix/store/00000000000000000000000000000000-a.drv"; };
            fine = builtins.trace "a word from the flake" it;
            typo = build "typo" "" { x = it.missing; };
          };
          d.cycle = let set = { recurseForDerivations = true; inherit set; }; in set;
        }"#;
        let pass = bench.evaluate(&bench.source(outputs).await, &["*.*"]).await.unwrap();
        let cycle = format!("d.cycle{}", ".set".repeat(30));
        let expected =
            "a.aborts! a.fine a.loops! a.throws! b! c.addressed! c.deep! c.fake! c.fine c.typo!";
        assert_eq!(pass.summary(), format!("{expected} {cycle}!"));
        for (attribute, phrase) in [
            ("a.aborts", "error: evaluation aborted with the following error message: 'no way'"),
            ("a.loops", "infinite recursion"),
            ("a.throws", "error: broken"),
            ("b", "the whole set"),
            ("c.addressed", "ca-derivations"),
            ("c.deep", "stack overflow"),
            ("c.fake", "not a .drv file"),
            ("c.typo", "attribute 'missing' missing"),
            ("c.typo", "flake.nix:"),
            (&cycle, "nested too deeply"),
        ] {
            assert_says(pass.error(attribute), phrase);
        }
        let log = bench.log.lock().unwrap();
        assert_says(&log, "trace: a word from the flake");
        assert!(!log.contains("entered") && !log.contains('\x1b'), "{log}");
    }
}

#[tokio::test]
async fn an_error_in_the_whole_flake_fails_the_evaluation() {
    for bench in each_bench() {
        let source = bench.source(r#"throw "no outputs today""#).await;
        let error = bench.evaluate(&source, &["a"]).await.unwrap_err();
        assert_says(&error, "error: no outputs today");
        assert!(!error.contains("load.nix"), "{error}");
    }
}

#[tokio::test]
async fn limits_in_meta_are_passed_on() {
    for bench in each_bench() {
        let outputs = r#"let it = build "it" "" { }; in {
          a = it // { meta = { timeout = 90; maxSilent = 5; }; };
          b = it // { meta = { timeout = "long"; maxSilent = 0; }; };
        }"#;
        let pass = bench.evaluate(&bench.source(outputs).await, &["*"]).await.unwrap();
        let limits = pass.targets.iter().map(|target| {
            [target.timeout, target.max_silence].map(|limit| limit.map(|limit| limit.0.as_secs()))
        });
        assert_eq!(limits.collect::<Vec<_>>(), [[Some(90), Some(5)], [None, None]]);
    }
}
