//! What a member cannot put in the cache, and what a trusted one can.

use sha2::{Digest, Sha256};
use tally_model::nix::StorePath;
use tally_nix::testing::each_nix;

use super::Mode;
use crate::farm::block_on;
use crate::nix::farm::{ADDRESS, NixFarm};
use crate::process::{Ended, assert_has};

fn built_locally(farm: &NixFarm) -> StorePath {
    block_on(async {
        let derivation = farm.store.instantiate(r#"build "local" "echo local > $out" { }"#).await;
        farm.store.realise(&derivation).await.remove(0)
    })
}

#[test]
fn an_unsigned_upload_takes_a_trusted_token() {
    for nix in each_nix() {
        let (farm, mode) = (NixFarm::start(nix), Mode::Builders);
        let (_worker, local) = (farm.nix_worker("one", &[]), built_locally(&farm));
        farm.define(&format!(r#"build "a" "cat ${{builtins.storePath "{local}"}} > $out" {{ }}"#));
        let advice =
            [local.as_str(), "no good signature", "tally token create --role member --trusted"];
        let member = farm.member_token(&[]);
        for mut command in [
            farm.stock("nix", &["copy", "--to", ADDRESS, local.as_str()]),
            farm.nix_build(mode, &[]),
        ] {
            Ended::of(command.env("TALLY_TOKEN", &member)).fails(1, &advice);
        }
        assert!(!farm.is_cached(&local));

        let trusted = farm.member_token(&["--trusted"]);
        let built = Ended::of(farm.nix_build(mode, &[]).env("TALLY_TOKEN", trusted));
        assert_eq!(farm.results(mode, built), ["local\n"]);
    }
}

#[test]
fn a_member_builds_fixed_outputs_and_whatever_comes_with_its_closure() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let (_worker, member) = (farm.nix_worker("one", &[]), farm.member_token(&[]));
        farm.define(&format!(
            r#"rec {{
              plain = build "plain" "echo plain > $out" {{ }};
              fixed = build "fixed" "cat ${{plain}} > $out" {{ outputHashAlgo = "sha256"; outputHash = "{:x}"; }};
            }}"#,
            Sha256::digest("plain\n")
        ));
        let as_member =
            |mut command: std::process::Command| Ended::of(command.env("TALLY_TOKEN", &member));
        let build = |attribute| as_member(farm.nix_build(Mode::Builders, &[attribute]));

        // Only a Nix that says whether it is trusted can be told that it is not.
        let pinged = as_member(farm.stock("nix", &["store", "ping", "--store", ADDRESS]));
        if !pinged.stderr.contains("Trusted: 0") {
            let refused =
                build("plain").fails(1, &["without its .drv closure", "--eval-store auto"]);
            assert_has(&refused.stderr, &["Nix 2.16", "--trusted"]);
            assert_eq!(farm.run(&["status", "--json"]).ok().trim(), "[]");
            let derivation = farm.instantiate("plain");
            as_member(
                farm.stock("nix", &["copy", "--derivation", "--to", ADDRESS, derivation.as_str()]),
            )
            .ok();
        }
        assert_eq!(farm.results(Mode::Builders, build("plain")), ["plain\n"]);
        assert_eq!(farm.results(Mode::Builders, build("fixed")), ["plain\n"]);
        assert!(!farm.is_cached(&farm.instantiate("fixed")), "it came resolved");
    }
}
