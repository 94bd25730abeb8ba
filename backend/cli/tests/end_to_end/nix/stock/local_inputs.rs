//! An ordinary member uses `builders` with inputs that their own Nix has built.

use std::env::consts::ARCH;
use std::fs;
use std::process::Command;

use sha2::{Digest, Sha256};
use tally_model::nix::StorePath;
use tally_nix::signing::SecretKey;
use tally_nix::testing::each_nix;

use super::{Mode, outputs};
use crate::farm::Farm;
use crate::nix::farm::{ADDRESS, NixFarm};
use crate::process::{Ended, assert_has};

/// What `text` holds tells where it was built: only the farm's workers can see the shared directory.
fn define(farm: &NixFarm) {
    farm.define(&format!(
        r#"let
          local = {{ preferLocalBuild = true; allowSubstitutes = false; }};
          fixed = {{ outputHashAlgo = "sha256"; outputHash = "{:x}"; }};
        in rec {{
          text = build "text" "if [ -d {} ]; then echo farm; else echo client; fi > $out" local;
          pointer = build "pointer" "echo ${{text}} > $out; echo > $dev" (local // {{ outputs = [ "out" "dev" ]; }});
          app = build "app" "cat $(cat ${{pointer}}) > $out" {{ requiredSystemFeatures = [ "big-parallel" ]; }};
          fetched = build "fetched" "cat $(cat ${{pointer}}) > $out" fixed;
          selfish = build "selfish" "echo $out > $out" local;
          stuck = build "stuck" "cat ${{selfish}}; echo client > $out" fixed;
        }}"#,
        Sha256::digest("client\n"),
        farm.shared(""),
    ));
}

struct Member<'a> {
    farm: &'a NixFarm,
    token: String,
}

impl<'a> Member<'a> {
    fn of(farm: &'a NixFarm) -> Self {
        define(farm);
        Self { farm, token: farm.member_token(&[]) }
    }

    fn run(&self, mut command: Command) -> Ended {
        Ended::of(command.env("TALLY_TOKEN", &self.token))
    }

    fn build_locally(&self, attribute: &str) -> StorePath {
        let built =
            self.farm.nix(&["build", "--file", "default.nix", "--no-link", "--json", attribute]);
        outputs(built).remove(0)
    }

    /// With the line that the README gives.
    fn build(&self, attribute: &str) -> Ended {
        let readme =
            fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../README.md")).unwrap();
        let line = readme.lines().find_map(|line| line.strip_prefix("builders = ")).unwrap();
        let line = line.replace("ssh-ng://tally-ssh@farm", ADDRESS).replace("x86_64", ARCH);
        self.run(self.farm.nix_build(Mode::Builders, &["--builders", &line, attribute]))
    }

    fn send_closure(&self, attribute: &str) {
        let derivation = self.farm.instantiate(attribute);
        self.run(
            self.farm.stock("nix", &["copy", "--derivation", "--to", ADDRESS, derivation.as_str()]),
        )
        .ok();
    }

    /// Only a Nix that can be told that it is not trusted sends closures by itself.
    fn send_closure_if_nix_does_not(&self, attribute: &str) {
        let pinged = self.run(self.farm.stock("nix", &["store", "ping", "--store", ADDRESS]));
        if !pinged.stderr.contains("Trusted: 0") {
            self.send_closure(attribute);
        }
    }
}

#[test]
fn the_farm_builds_them_again_and_keeps_nothing_of_the_clients() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let (_worker, member) = (farm.nix_worker("one", &[]), Member::of(&farm));
        let text = member.build_locally("text");
        member.build_locally("pointer");
        member.send_closure_if_nix_does_not("app");
        assert_eq!(farm.results(Mode::Builders, member.build("app")), ["farm\n"]);
        assert_eq!(farm.content(text.as_str()), "client\n");
        assert_eq!(farm.nix(&["store", "cat", "--store", ADDRESS, text.as_str()]).ok(), "farm\n");
    }
}

#[test]
fn one_that_a_trusted_key_has_signed_is_taken_unless_it_refers_to_an_unsigned_one() {
    let key = SecretKey::generate("laptop").unwrap();
    let config = format!("[nix]\ntrusted_public_keys = [\"{}\"]", key.public_key());
    for nix in each_nix() {
        for (signed, result) in [("text", "client\n"), ("pointer", "farm\n")] {
            let farm = NixFarm::new(nix.clone(), Farm::start_with(&config, &[]));
            let (_worker, member) = (farm.nix_worker("one", &[]), Member::of(&farm));
            member.build_locally("pointer");
            farm.write("key", key.reveal());
            let signed = member.build_locally(signed);
            farm.nix(&["store", "sign", "--key-file", "key", signed.as_str()]).ok();
            member.send_closure_if_nix_does_not("app");
            assert_eq!(farm.results(Mode::Builders, member.build("app")), [result]);
        }
    }
}

#[test]
fn a_fixed_output_is_built_from_copies_of_them() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let (_worker, member) = (farm.nix_worker("one", &[]), Member::of(&farm));
        let inputs = ["text", "pointer", "selfish"].map(|name| member.build_locally(name));
        assert_eq!(farm.results(Mode::Builders, member.build("fetched")), ["client\n"]);

        member.build("stuck").fails(1, &["refers to itself", "nix copy --derivation"]);
        assert!(!inputs.iter().any(|input| farm.is_cached(input)));
        member.send_closure("stuck");
        assert_eq!(farm.results(Mode::Builders, member.build("stuck")), ["client\n"]);
    }
}

#[test]
fn a_copy_that_looks_like_the_build_hooks_stores_nothing_and_says_so() {
    for nix in each_nix() {
        let farm = NixFarm::start(nix);
        let member = Member::of(&farm);
        let text = member.build_locally("text");
        let copy = farm.stock("nix", &["copy", "--no-check-sigs", "--to", ADDRESS, text.as_str()]);
        assert_has(&member.run(copy).stderr, &[&format!("the farm has not stored {text}")]);
        assert!(!farm.is_cached(&text));
    }
}
