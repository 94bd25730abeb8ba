//! What `tally build` refuses, and what it says then.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tally_nix::testing::{each_nix, newest_nix};

use super::farm::{NixFarm, oldest_nix};
use crate::farm::block_on;
use crate::process::Ended;

fn assert_no_run(farm: &NixFarm) {
    assert_eq!(farm.run(&["status", "--json"]).json(), json!([]));
}

#[test]
fn an_evaluation_error_shows_nixs_own_message() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        farm.define(r#"{ a = builtins.trace "on the way" (throw "no licence"); empty = { }; }"#);
        farm.build(&["a"]).fails(1, &["trace: on the way", "error: no licence"]);
        farm.build(&["absent"]).fails(1, &["attribute 'absent'", "not found"]);
        farm.build(&["empty"]).refuses(2, &["no derivation"]);
        assert_no_run(&farm);
    }
}

#[test]
fn a_mistaken_request_is_refused_before_anything_is_built() {
    let farm = NixFarm::start(oldest_nix());
    farm.define(r#"{ a = build "a" "touch $out $dev" { outputs = [ "out" "dev" ]; }; }"#);
    farm.build(&["a^doc"]).refuses(2, &["-a.drv", "\"doc\"", "dev, out"]);
    let absent = "/nix/store/g1w7hy3qg1w7hy3qg1w7hy3qg1w7hy3q-absent.drv";
    Ended::of(&mut farm.client(&["build", absent])).refuses(2, &[absent]);
    Ended::of(farm.client(&["build"]).env("PATH", "/absent")).refuses(1, &["install Nix"]);
    farm.write("result", "my own");
    farm.build(&["a^out"]).refuses(2, &["result", "--out-link"]);
    assert_eq!(farm.read("result"), "my own");
    assert_no_run(&farm);
}

#[test]
fn a_content_addressed_derivation_is_refused_by_name() {
    let mut farm = NixFarm::start(newest_nix());
    farm.store =
        farm.nix.fresh_store().with_settings("extra-experimental-features = ca-derivations");
    farm.define(
        r#"rec {
          floating = build "floating" "touch $out"
            { __contentAddressed = true; outputHashMode = "recursive"; outputHashAlgo = "sha256"; };
          above = build "above" "cat ${floating} > $out" { };
        }"#,
    );
    let floating = farm.instantiate("floating");
    for attribute in ["floating", "above"] {
        farm.build(&[attribute]).fails(2, &[floating.as_str(), "content-addressed"]);
    }
    assert_no_run(&farm);
}

#[test]
fn a_path_that_is_corrupt_in_the_clients_store_is_named_and_not_cached() {
    let farm = NixFarm::start(newest_nix());
    farm.write("source", "sound");
    farm.define(r#"{ a = build "a" "cat ${./source} > $out" { }; }"#);
    let derivation = farm.instantiate("a");
    let source =
        block_on(farm.store.run("nix-store", &["-q", "--references", derivation.as_str()]));
    let file = farm.store.real_path(&source.parse().unwrap());
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    fs::write(file, "wrong").unwrap();
    let refused = Ended::of(&mut farm.client(&["build", derivation.as_str()]));
    refused.fails(2, &[&source]);
    assert!(!farm.is_cached(&source.parse().unwrap()) && !farm.is_cached(&derivation));
    assert_no_run(&farm);
}

#[test]
fn an_input_that_no_trusted_key_has_signed_is_named_and_not_cached() {
    let farm = NixFarm::start(oldest_nix());
    let local = block_on(async {
        let derivation = farm.store.instantiate(r#"build "local" "touch $out" { }"#).await;
        farm.store.realise(&derivation).await.remove(0)
    });
    farm.define(&format!(r#"build "a" "cat ${{builtins.storePath "{local}"}} > $out" {{ }}"#));
    let mut build = farm.client(&["build", "--file", "default.nix"]);
    Ended::of(build.env("TALLY_TOKEN", farm.member_token(&[])))
        .refuses(1, &[local.as_str(), "signature", "nix.trusted_public_keys", "--trusted"]);
    assert!(!farm.is_cached(&local));
    assert_no_run(&farm);
}
