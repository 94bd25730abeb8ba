//! Paths that the farm knows to be at an upstream on loopback.

use std::fs;

use tally_model::Outcome;
use tally_model::nix::{DerivationWork, StorePath, SubstitutionWork};
use tally_model::record::Work;
use tally_nix::narinfo::NarInfo;
use tally_nix::signing::{SecretKey, is_signed};
use tally_protocol::nix::UpstreamNar;

use super::builds::CHAIN;
use super::{Bench, each_bench, out};

/// The chain, whose middle and bottom the farm knows to be at an upstream that `key` signs for.
fn offered(bench: &Bench, key: &SecretKey, compression: &str) -> [DerivationWork; 3] {
    let chain @ [bottom, middle, _] = &bench.plan(CHAIN);
    let [directory, secret] = ["upstream", "secret"].map(|name| bench.origin.dir().join(name));
    fs::write(&secret, key.reveal()).unwrap();
    let (to, secret) = (directory.display(), secret.display());
    let to = format!("file://{to}?compression={compression}&secret-key={secret}");
    bench.wait(bench.origin.realise(&middle.derivation));
    let mut arguments = vec!["copy", "--to", &to];
    arguments.extend(middle.outputs.values().map(StorePath::as_str));
    bench.wait(bench.origin.run("nix", &arguments));
    let mut offers =
        Vec::from_iter([out(bottom)].into_iter().chain(middle.outputs.values()).map(|path| {
            let narinfo =
                fs::read(directory.join(format!("{}.narinfo", path.hash_part()))).unwrap();
            let NarInfo { info, url, compression, .. } = NarInfo::parse(&narinfo).unwrap();
            (
                info,
                UpstreamNar {
                    url: Some(format!("{}/upstream/{url}", bench.mock.url)),
                    compression,
                },
            )
        }));
    // One output of the middle may refer to the other.
    let [_, first, second] = offers.as_slice() else { panic!("{offers:?}") };
    if first.0.references.contains(&second.0.path) {
        offers.swap(1, 2);
    }
    bench.mock.with(|farm| (farm.cache.upstream_dir, farm.cache.offers) = (directory, offers));
    chain.clone()
}

fn substitution(DerivationWork { derivation, outputs, .. }: DerivationWork) -> Work {
    Work::Substitution(SubstitutionWork {
        derivation,
        outputs,
        output_bytes: 0,
        upstream: String::new(),
        public_keys: Vec::new(),
        outage: None,
        after_needs: false,
    })
}

#[test]
fn outputs_and_their_closure_reach_the_farm_with_the_upstreams_signatures() {
    let key = SecretKey::generate("upstream").unwrap();
    let compressions = ["xz", "bzip2", "none", "zstd", "br", "gzip"];
    for (bench, compression) in each_bench().chain(each_bench()).zip(compressions) {
        let ([bottom, middle, _], _worker) = (offered(&bench, &key, compression), bench.start());
        let attempt = bench.mock.assign_work(substitution(middle.clone()), None);
        let result = bench.mock.expect(attempt, Outcome::Succeeded);
        let closure = || middle.outputs.values().chain([out(&bottom)]);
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
fn a_job_gives_up_its_slot_if_neither_the_upstream_nor_the_farm_has_a_good_nar() {
    let key = SecretKey::generate("upstream").unwrap();
    for bench in each_bench() {
        let ([bottom, middle, top], _worker) = (offered(&bench, &key, "none"), bench.start());
        for nar in fs::read_dir(bench.origin.dir().join("upstream/nar")).unwrap() {
            let nar = nar.unwrap().path();
            fs::write(&nar, fs::read(&nar).unwrap().to_ascii_uppercase()).unwrap();
        }
        bench.mock.expect(bench.mock.assign_work(substitution(middle), None), Outcome::Deferred);
        assert_eq!(bench.expect(&top, Outcome::Deferred).measured.build_secs, None);
        assert!(!bench.has(out(&bottom)));
    }
}
