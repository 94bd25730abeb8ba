//! Changing the cache's key without a moment in which a client trusts none.

use rustix::process::Signal;
use tally_nix::signing::SecretKey;
use tally_nix::testing::newest_nix;

use super::farm::NixFarm;
use crate::farm::Farm;
use crate::process::{Ended, assert_has};

#[test]
fn while_two_keys_overlap_nix_takes_a_path_on_the_word_of_either() {
    let mut farm = NixFarm::new(newest_nix(), Farm::start_with("nix.public_cache = true", &[]));
    let _worker = farm.nix_worker("w", &[]);
    farm.define(r#"build "word" "echo hello > $out" { }"#);
    farm.build(&[]).ok();
    let output = std::fs::read_link(farm.path("result")).unwrap().display().to_string();
    let next = SecretKey::generate("next-1").unwrap();
    farm.write("next.key", format!("\u{feff}{}\r\n", next.reveal()));
    let keys = [farm.read("data/cache.pub").trim().to_owned(), next.public_key().to_string()];

    for (setting, are_trusted) in [
        ("", [true, false]),
        ("nix.extra_signing_key_files = ['next.key']", [true, true]),
        ("nix.signing_key_file = 'next.key'", [false, true]),
    ] {
        farm.stop_service(Signal::TERM);
        farm.write("tally.toml", format!("nix.public_cache = true\n{setting}"));
        farm.start_service();
        let substitutes = |key: &String| {
            let url = farm.read("data/url");
            let settings =
                format!("substituters = {}/cache\ntrusted-public-keys = {key}", url.trim());
            let fresh = farm.nix.fresh_store().with_settings(&settings);
            Ended::of(&mut farm.stock_on(&fresh, "nix-store", &["--realise", &output])).status
                == Some(0)
        };
        assert_eq!(keys.each_ref().map(substitutes), are_trusted, "{setting}");
        let in_use = keys
            .iter()
            .zip(are_trusted)
            .filter_map(|(key, is_used)| is_used.then_some(key.as_str()));
        assert_has(
            &farm.run(&["cache"]).ok(),
            &[&format!("keys = {}\n", Vec::from_iter(in_use).join(" "))],
        );
    }

    farm.stop_service(Signal::TERM);
    farm.write("namesake.key", SecretKey::generate("next-1").unwrap().reveal());
    farm.write("tally.toml", "nix.extra_signing_key_files = ['next.key', 'namesake.key']");
    Ended::of(&mut farm.serve_command()).refuses(1, &["namesake.key", "named next-1 too"]);
}
