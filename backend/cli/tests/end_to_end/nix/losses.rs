//! NARs that the cache's storage has lost or damaged.

use std::fs;
use std::path::{Path, PathBuf};

use tally_nix::testing::newest_nix;

use super::farm::NixFarm;
use crate::farm::Farm;
use crate::process::{Ended, assert_has};

/// Only `library` and `source` are too large for the database.
const PACKAGES: &str = r#"rec {
  library = build "library" "seq 600000 > $out" { };
  wrapper = build "wrapper" "echo ${library} > $out" { };
  counted = build "counted" "wc -l < ${library} > $out" { };
  unpacked = build "unpacked" "wc -c < ${./source} > $out" { };
  above = build "above" "cat ${unpacked} > $out" { };
}"#;

const HARMS: [fn(&Path); 3] = [
    |blob| fs::remove_file(blob).unwrap(),
    |blob| fs::write(blob, &fs::read(blob).unwrap()[..100]).unwrap(),
    |blob| {
        let mut content = fs::read(blob).unwrap();
        content[20..60].fill(0xff);
        fs::write(blob, content).unwrap();
    },
];

fn farm() -> NixFarm {
    let farm = NixFarm::new(newest_nix(), Farm::start_with("", &[]));
    farm.define(PACKAGES);
    farm.write("source", "some source\n".repeat(50_000));
    farm
}

pub(super) fn only_blob(farm: &NixFarm) -> PathBuf {
    let below = |dir: PathBuf| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let shards = below(farm.path("data/cache")).flat_map(|cache| below(cache.join("blobs")));
    let [blob] = Vec::from_iter(shards.flat_map(below)).try_into().unwrap();
    blob
}

#[test]
fn a_lost_output_is_not_reported_as_built_even_below_one_that_is_there() {
    let farm = farm();
    let _worker = farm.nix_worker("one", &[]);
    farm.build(&["--no-download", "wrapper"]).ok();
    for (run, harm) in ["2", "3"].into_iter().zip(HARMS) {
        harm(&only_blob(&farm));
        farm.build(&["--no-download", "wrapper"]).ok();
        assert_eq!(farm.job(run, "library")["attempts"], 1);
        assert_has(&farm.run(&["cache", "verify"]).ok(), &["none is lost or damaged"]);
    }
}

#[test]
fn a_build_whose_input_turns_out_to_be_damaged_has_it_made_again() {
    let farm = farm();
    let _first = farm.nix_worker("one", &[]);
    farm.build(&["--no-download", "library"]).ok();
    farm.run(&["workers", "pause", "one"]).ok();
    HARMS[2](&only_blob(&farm));
    let _second = farm.nix_worker("two", &[]);
    assert_eq!(farm.content(&farm.build(&["counted"]).ok()), "600000\n");
    assert_eq!(farm.job("2", "library")["state"], "succeeded");
}

#[test]
fn damage_of_the_same_length_is_made_good_before_a_build_ends() {
    let farm = farm();
    let _worker = farm.nix_worker("one", &[]);
    farm.build(&["--no-download", "wrapper"]).ok();
    // Only a download shows the damage of what is not itself wanted.
    for args in [&["--no-download", "library"][..], &["wrapper"], &["library"]] {
        HARMS[2](&only_blob(&farm));
        farm.build(args).ok();
        assert_has(&farm.run(&["cache", "verify"]).ok(), &["none is lost or damaged"]);
    }
    assert_eq!(farm.linked("result").lines().count(), 600_000);
}

#[test]
fn verify_drops_what_is_bad_and_a_lost_source_is_uploaded_again() {
    let farm = farm();
    for harm in HARMS {
        farm.build(&["--detach", "above"]).ok();
        harm(&only_blob(&farm));
        let verified = Ended::of(&mut farm.command(&["cache", "verify"]));
        assert_has(&verified.stdout, &["-source", "-unpacked.drv", "-above.drv"]);
        verified.fails(1, &["3 paths"]);
    }
    let _worker = farm.nix_worker("one", &[]);
    assert_eq!(farm.content(&farm.build(&["above"]).ok()), "600000\n");
}
