//! When a process is started, and when it is not.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tally_model::units::Span;

use crate::bench::{Bench, assert_says, each_bench};
use crate::evaluation::PROBES;

/// `spin N` takes time that doubles with N, and no memory to speak of.
const SPIN: &str = "spin = n: if n == 0 then 1 else spin (n - 1) * spin (n - 1);";

fn evaluators(bench: &Bench) -> usize {
    bench.processes.load(Ordering::Relaxed) - PROBES
}

#[tokio::test]
async fn no_kind_of_error_costs_a_process() {
    for bench in each_bench() {
        bench.write("allowed/top/short.nix", "{ a = ");
        bench.write("allowed/top/wrong.nix", "{ a = ; }");
        let outputs = r#"let loop = loop; shared = throw "one\nand two"; in {
          a = throw "broken"; b = abort "no"; c = assert false; 1; d = { }.missing; e = 1 + "";
          f = loop; g = import ./short.nix; h = import ./wrong.nix; i = import ./absent.nix;
          j = shared; k = shared; l = builtins.readFile /etc/passwd; m = build "no name" "" { };
          z = build "z" "" { };
        }"#;
        let pass = bench.evaluate(&bench.source(outputs).await, &["*"]).await.unwrap();
        assert_eq!(pass.summary(), "a! b! c! d! e! f! g! h! i! j! k! l! m! z");
        assert_eq!(evaluators(&bench), 1);
        assert!(pass.error("k").starts_with("error: one\nand two"), "{}", pass.error("k"));
        assert_says(pass.error("g"), "unexpected end of file");
        assert_says(pass.error("g"), "short.nix");
        assert_says(pass.error("h"), "wrong.nix:1:");
        assert!(!bench.log.lock().unwrap().contains("«string»"));
    }
}

#[tokio::test]
async fn an_attribute_that_never_ends_fails_alone_by_either_limit() {
    for mut bench in each_bench() {
        let outputs = format!(
            r#"let {SPIN} it = build "it" "" {{ }}; in {{ a = it; endless = spin 99; z = it; }}"#
        );
        let source = bench.source(&outputs).await;
        let limit = Duration::from_secs(3);
        for by_attempt in [false, true] {
            bench.work.attribute_timeout = (!by_attempt).then_some(Span(limit));
            bench.deadline = by_attempt.then(|| Instant::now() + 3 * limit);
            let pass = bench.evaluate(&source, &["*"]).await.unwrap();
            assert_eq!(pass.summary(), "a endless! z");
            assert_says(pass.error("endless"), "raise nix.attribute_timeout");
        }
    }
}

#[tokio::test]
async fn an_evaluator_is_replaced_once_it_is_too_large() {
    for mut bench in each_bench() {
        let source = bench.source(r#"let it = build "it" "" { }; in { a = it; b = it; }"#).await;
        bench.work.evaluator_bytes = Some(1000);
        for (used_bytes, expected) in [(1000, 1), (1001, 3)] {
            bench.used_bytes = used_bytes;
            assert_eq!(bench.evaluate(&source, &["*"]).await.unwrap().summary(), "a b");
            assert_eq!(evaluators(&bench), expected);
        }
    }
}

#[tokio::test]
async fn a_large_flake_gets_an_evaluator_for_each_spare_slot() {
    for mut bench in each_bench() {
        let outputs = format!(
            r#"let {SPIN} in builtins.listToAttrs (builtins.genList (n: {{
              name = "n${{toString n}}"; value = build "it" "" {{ n = n * spin 15; }};
            }}) 100)"#
        );
        let source = bench.source(&outputs).await;
        let mut found = Vec::new();
        for spare_slots in [0, 2] {
            bench.spare_slots = spare_slots;
            let mut targets = bench.evaluate(&source, &["*"]).await.unwrap().targets;
            assert_eq!((targets.len(), evaluators(&bench)), (100, 1 + spare_slots));
            targets.sort_by(|left, right| left.attribute.cmp(&right.attribute));
            found.push(targets);
        }
        assert_eq!(found[0], found[1]);
    }
}
