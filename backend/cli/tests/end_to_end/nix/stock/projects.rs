//! Two projects' Nix on one farm.

use tally_model::nix::StorePath;
use tally_nix::testing::Store;

use super::{Mode, in_each_way, outputs};
use crate::farm::block_on;
use crate::nix::farm::ADDRESS;
use crate::process::Ended;

#[test]
fn another_project_gets_a_build_by_having_its_derivation_and_not_by_its_name() {
    in_each_way("", |farm, mode| {
        let _worker = farm.nix_worker("one", &[]);
        // As a remote builder, the farm gets derivations without their closures from trusted tokens.
        let trust: &[_] = if mode == Mode::Builders { &["--trusted"] } else { &[] };
        let [a, b] = ["a", "b"].map(|it| farm.member_token(&[&["--project", it], trust].concat()));
        farm.define(
            r#"let lib = build "lib" "cat ${builtins.toFile "source" "private"} > $out" { };
            in build "app" "echo ${lib} > $out" { }"#,
        );
        let build = |store: &Store, token: &str| {
            outputs(Ended::of(farm.nix_build_on(store, mode, &[]).env("TALLY_TOKEN", token)))
        };
        let [app] = build(&farm.store, &a).try_into().unwrap();

        let cache = format!("{}/cache", farm.read("data/url").trim());
        let copies = |token: &str, from: &str, path: &StorePath| {
            farm.write("netrc", format!("default login tally password {token}"));
            let store = farm.nix.fresh_store();
            let mut nix =
                farm.stock_on(&store, "nix", &["copy", "--no-check-sigs", "--from", from]);
            nix.args([path.as_str(), "--netrc-file"]).arg(farm.path("netrc"));
            Ended::of(nix.env("TALLY_TOKEN", token));
            block_on(store.has(path))
        };
        for from in [ADDRESS, &cache] {
            assert_eq!([copies(&a, from, &app), copies(&b, from, &app)], [true, false], "{from}");
        }

        assert_eq!(build(&farm.nix.fresh_store(), &b), std::slice::from_ref(&app));
        assert!(copies(&b, ADDRESS, &app) && copies(&b, &cache, &app));
        let jobs: serde_json::Value = block_on(farm.api().get("/jobs", &())).unwrap();
        assert_eq!(jobs["items"].as_array().unwrap().len(), 2, "nothing is built again");
    });
}
