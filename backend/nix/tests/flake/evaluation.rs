use std::sync::atomic::Ordering;

use crate::bench::{assert_says, each_bench};

/// The processes that find out how to confine this Nix.
pub(crate) const PROBES: usize = 1;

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
            r#"checks.bare? checks.one.a checks.one."b.c" checks.one.function? checks.one.text? checks.two.closed? checks.two.open.a checks.two.open.closed? packages."${odd} \"name\"".test plain! no.*!"#
        );
        assert_says(pass.left_out("checks.one.text"), "of the type string");
        assert_says(pass.left_out("checks.two.closed"), "end the pattern in **");
        assert_eq!(pass.error("no.*"), "the pattern no.* matches no derivation of the flake");
        assert_eq!(bench.processes.load(Ordering::Relaxed), PROBES + 1);
    }
}

#[tokio::test]
async fn every_set_is_searched_below_hydra_jobs_and_by_two_stars() {
    for bench in each_bench() {
        let outputs = r#"let it = build "it" "" { }; in {
          hydraJobs = {
            tarball = it;
            tests.x86_64-linux = it;
            deep = { recurseForDerivations = false; a.b."c\té" = it; nothing = null; };
            called = { word ? "it" }: { ${word} = it; };
            empty = { };
            functor.__functor = self: { }: { inherit it; };
          };
          other = { a.b = it // { test = it; }; c.test = it; test = it; text = "no"; };
          loop = let set = { left = set; right = set; }; in set;
        }"#;
        let source = bench.source(outputs).await;
        let jobs = r#"hydraJobs.called.it hydraJobs.deep.a.b."c\té" hydraJobs.deep.nothing? hydraJobs.empty? hydraJobs.functor.it hydraJobs.tarball hydraJobs.tests.x86_64-linux"#;
        for (pattern, expected) in [
            ("hydraJobs", jobs),
            ("hydraJobs.*", jobs),
            ("hydraJobs.tests", "hydraJobs.tests.x86_64-linux"),
            ("other.**", "other.a.b other.c.test other.test other.text?"),
            ("other.**.test", "other.a.b.test other.c.test other.test"),
            ("other.**.none", "other.**.none!"),
        ] {
            assert_eq!(bench.evaluate(&source, &[pattern]).await.unwrap().summary(), expected);
        }
        let pass = bench.evaluate(&source, &["loop.**"]).await.unwrap();
        assert_eq!(
            pass.targets.len(),
            3,
            "a cycle is given up, and not followed down every branch"
        );
        assert_says(pass.error(&pass.targets[0].attribute), "nested too deeply");
    }
}

#[tokio::test]
async fn a_configuration_stands_for_its_top_level_build() {
    for bench in each_bench() {
        let outputs = r#"let named = name: build name "" { }; pkgs = abort "never searched"; in {
          nixosConfigurations.web = { inherit pkgs; config.system.build = { toplevel = named "web"; vm = named "vm"; }; };
          darwinConfigurations.mac = { inherit pkgs; system = named "mac"; };
          homeConfigurations."ann@web" = { inherit pkgs; activationPackage = named "ann"; };
        }"#;
        let source = bench.source(outputs).await;
        let all = "darwinConfigurations.mac homeConfigurations.\"ann@web\" nixosConfigurations.web";
        for pattern in ["*", "*.*", "**"] {
            let pass = bench.evaluate(&source, &[pattern]).await.unwrap();
            assert_eq!(pass.summary(), all);
            let names = pass.targets.iter().map(|it| it.derivation.as_ref().unwrap().name());
            assert_eq!(Vec::from_iter(names), ["mac.drv", "ann.drv", "web.drv"]);
        }
        let pass = bench.evaluate(&source, &["nixosConfigurations.*.config.system.build.vm"]).await;
        assert_eq!(pass.unwrap().summary(), "nixosConfigurations.web.config.system.build.vm");

        let source = bench.source("{ nixosConfigurations.web.config = { }; }").await;
        let pass = bench.evaluate(&source, &["nixosConfigurations.*"]).await.unwrap();
        assert_says(pass.error("nixosConfigurations.web"), "no config.system.build.toplevel");
    }
}

#[tokio::test]
async fn what_a_wildcard_finds_for_other_systems_is_left_out() {
    for mut bench in each_bench() {
        bench.work.systems = vec!["riscv64-linux".into()];
        let outputs = r#"let on = system: build "it" "" { inherit system; }; in {
          checks.aarch64-darwin = {
            cross = on "riscv64-linux";
            crossBroken = on "riscv64-linux" // { drvPath = throw "broken"; };
            imports = import (on "aarch64-darwin");
            named = on "aarch64-darwin";
            throws = throw "unsupported";
            unit = on "aarch64-darwin";
          };
          checks.i686-linux = throw "no longer supported";
          checks.riscv64-linux = { download = on "builtin"; unit = on "riscv64-linux"; util-linux = throw "broken"; };
          nixosConfigurations.pi = import (on "aarch64-linux");
        }"#;
        let patterns = ["checks.*.*", "nixosConfigurations.*", "checks.aarch64-darwin.named"];
        let pass = bench.evaluate(&bench.source(outputs).await, &patterns).await.unwrap();
        assert_eq!(
            pass.summary()
                .replace("checks.aarch64-darwin.", "")
                .replace("checks.riscv64-linux", ""),
            "cross crossBroken! imports? named throws? unit? checks.i686-linux? .download .unit .util-linux! nixosConfigurations.pi?"
        );
        assert_eq!(
            pass.left_out("checks.aarch64-darwin.unit"),
            "it is for aarch64-darwin, and the task is for riscv64-linux"
        );
        assert_eq!(pass.imports, []);
    }
}

#[tokio::test]
async fn a_file_is_evaluated_once_however_often_it_is_imported() {
    for bench in each_bench() {
        bench.write("allowed/top/lib/word.nix", r#"builtins.trace "read" "it""#);
        bench.write("allowed/top/lib/default.nix", "import ./word.nix");
        let outputs = r#"{ it = build (import ./lib + import ./lib/word.nix + import "${self}/lib") "" { }; }"#;
        let pass = bench.evaluate(&bench.source(outputs).await, &["it"]).await.unwrap();
        assert_eq!(pass.targets[0].derivation.as_ref().unwrap().name(), "ititit.drv");
        // In a store outside /nix, older versions have two names for a file.
        assert!((1..=2).contains(&bench.log.lock().unwrap().matches("trace: read").count()));
    }
}

#[tokio::test]
async fn many_attributes_take_one_process_and_none_is_lost() {
    for bench in each_bench() {
        let outputs = r#"let it = build "it" "" { };
          many = builtins.listToAttrs (builtins.genList (n: { name = "n${toString n}"; value = it; }) 1200);
        in { a = many; b = many; }"#;
        let pass = bench.evaluate(&bench.source(outputs).await, &["a.*", "b.*"]).await.unwrap();
        assert_eq!(pass.targets.iter().filter(|target| target.derivation.is_some()).count(), 2400);
        assert_eq!(bench.processes.load(Ordering::Relaxed), PROBES + 1);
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
