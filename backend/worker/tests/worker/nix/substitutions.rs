//! Substituting from an upstream on loopback.

use std::fs;

use tally_nix::signing::{SecretKey, is_signed};
use tally_nix::testing::each_nix;
use tally_protocol::nix::{DerivationWork, StorePath, SubstitutionWork};
use tally_protocol::poll::{AttemptReport, AttemptResult};
use tally_protocol::record::Work;
use tally_protocol::{Outcome, Stage};

use super::builds::CHAIN;
use super::{Bench, each_bench, out};

/// The bottom of the chain, and work to substitute its middle from an upstream that `key` signs for.
fn upstream(
    bench: &Bench,
    key: &SecretKey,
    compression: &str,
) -> (DerivationWork, SubstitutionWork) {
    let [bottom, DerivationWork { derivation, outputs, .. }, _] = bench.plan(CHAIN);
    let [directory, secret] = ["upstream", "secret"].map(|name| bench.origin.dir().join(name));
    fs::write(&secret, key.reveal()).unwrap();
    let (to, secret) = (directory.display(), secret.display());
    let to = format!("file://{to}?compression={compression}&secret-key={secret}");
    bench.wait(bench.origin.realise(&derivation));
    let mut arguments = vec!["copy", "--to", &to];
    arguments.extend(outputs.values().map(StorePath::as_str));
    bench.wait(bench.origin.run("nix", &arguments));
    bench.mock.with(|farm| farm.cache.upstream_dir = directory);
    let (upstream, public_keys) =
        (format!("{}/upstream", bench.mock.url), vec![key.public_key().to_string()]);
    (
        bottom,
        SubstitutionWork {
            derivation,
            outputs,
            output_bytes: 0,
            upstream,
            public_keys,
            build_timeout: None,
            build_max_silence: None,
        },
    )
}

#[track_caller]
fn expect(bench: &Bench, work: &SubstitutionWork, outcome: Outcome) -> AttemptResult {
    bench.mock.expect(bench.mock.assign_work(Work::Substitution(work.clone()), None), outcome)
}

#[test]
fn outputs_and_their_closure_reach_the_farm_with_the_upstreams_signatures() {
    let key = SecretKey::generate("upstream").unwrap();
    for (bench, compression) in each_bench().zip(["xz", "bzip2", "none"].into_iter().cycle()) {
        let ((bottom, work), _worker) = (upstream(&bench, &key, compression), bench.start());
        let result = expect(&bench, &work, Outcome::Succeeded);
        let closure = || work.outputs.values().chain([out(&bottom)]);
        for path in closure() {
            let info = bench.mock.with(|farm| farm.cache.find(path).unwrap().0.clone());
            assert!(is_signed(&info, std::slice::from_ref(key.public_key())));
        }
        let bytes = closure().map(|path| bench.nar_bytes(path)).sum();
        for transfer in [result.measured.prefetch, result.measured.upload] {
            assert_eq!(transfer.map(|moved| (moved.paths, moved.bytes)), Some((3, bytes)));
        }
        assert_eq!((result.produced.unwrap().outputs.len(), result.measured.build_secs), (2, None));
    }
}

#[test]
fn only_the_given_keys_count_and_any_trouble_is_a_failure() {
    let [key, other] = ["upstream", "other"].map(|name| SecretKey::generate(name).unwrap());
    let settings = format!("trusted-public-keys = {}", key.public_key());
    for nix in each_nix() {
        for bench in [Bench::new(&nix, &settings), Bench::new(&nix, &settings).behind_daemon("*")] {
            let ((bottom, work), _worker) = (upstream(&bench, &key, "none"), bench.start());
            let fails = |work: SubstitutionWork, words: &str| {
                let message = expect(&bench, &work, Outcome::Failed).message;
                assert!(
                    message.starts_with("cannot substitute: ") && message.contains(words),
                    "{message}"
                );
                assert!(!bench.has(out(&bottom)));
            };
            let public_keys = vec![other.public_key().to_string()];
            fails(SubstitutionWork { public_keys, ..work.clone() }, "signature");
            let upstream = format!("{}/upstream/nothing", bench.mock.url);
            fails(SubstitutionWork { upstream, ..work.clone() }, "binary cache");
            for nar in fs::read_dir(bench.origin.dir().join("upstream/nar")).unwrap() {
                fs::write(nar.unwrap().path(), "corrupt").unwrap();
            }
            fails(work, "");
            let downloads =
                |report: &AttemptReport| report.stage == Stage::Prefetch && report.progress > 0;
            bench.mock.call_where(|poll| poll.attempts.iter().any(downloads));
        }
    }
}

#[test]
fn a_dependency_that_the_store_had_gets_the_upstreams_signature() {
    let key = SecretKey::generate("upstream").unwrap();
    for nix in each_nix() {
        let bench = Bench::new(&nix, "");
        let ((bottom, work), _worker) = (upstream(&bench, &key, "none"), bench.start());
        bench.expect(&bottom, Outcome::Succeeded);
        bench.mock.with(|farm| farm.cache.held.retain(|held| held.0.path != *out(&bottom)));
        assert_eq!(expect(&bench, &work, Outcome::Succeeded).measured.prefetch.unwrap().paths, 2);
    }
}
