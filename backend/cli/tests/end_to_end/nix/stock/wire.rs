//! What no real Nix sends.

use tally_nix::daemon::wire::Message;
use tally_nix::nar;
use tally_nix::testing::newest_nix;
use tally_protocol::nix::{PathInfo, StorePath};

use crate::farm::Farm;
use crate::nix::farm::NixFarm;
use crate::process::{Ended, Process, assert_has};

const ADD_SEVERAL: u64 = 44;
const BUILD_DERIVATION: u64 = 36;
const PATH_INFO: u64 = 26;

fn greeting(minor: u64) -> Message {
    Message::default().number(0x6e69_7863_u64).number(0x100 | minor).number(0_u64).number(0_u64)
}

fn talk(farm: &Farm, input: &[u8]) -> Ended {
    farm.spawn(&["nix-stdio", "--stdio"]).feed(input)
}

fn text(name: &str) -> (PathInfo, Vec<u8>) {
    nar::from_text(name, name.as_bytes(), Vec::new()).unwrap()
}

/// Paths as they are within the frames of an upload.
fn payload(paths: &[&(PathInfo, Vec<u8>)]) -> Vec<u8> {
    let mut payload = Vec::from((paths.len() as u64).to_le_bytes());
    for (info, nar) in paths {
        payload.extend(Message::default().path(&info.path).path_info(info).as_bytes());
        payload.extend(nar);
    }
    payload
}

fn upload(payload: &[u8]) -> Message {
    greeting(35).number(ADD_SEVERAL).number(false).number(false).string(payload).number(0_u64)
}

#[test]
fn a_wrong_version_operation_or_length_is_named_in_a_nix_error() {
    let farm = Farm::start();
    for (input, phrase) in [
        (greeting(21), "not 1.21; use Nix 2.8 or later"),
        (greeting(33), "not 1.33"),
        (greeting(0x200), "not 3.0"),
        (greeting(35).number(999_u64), "does not support the operation 999"),
        (greeting(35).number(20_u64), "CollectGarbage (20)"),
        (
            greeting(35).number(PATH_INFO).number(u64::MAX),
            "QueryPathInfo (26) is refused: a length of",
        ),
        (greeting(35).number(PATH_INFO).string("/etc/passwd"), "not a path directly below"),
        (greeting(35).number(PATH_INFO).number(9_u64), "QueryPathInfo (26) is truncated"),
    ] {
        assert_has(&talk(&farm, input.as_bytes()).fails(2, &[phrase]).stdout, &["ptxc", phrase]);
    }
    talk(&farm, b"nix-store --serve").refuses(2, &["must start with ssh-ng://"]);
    talk(&farm, b"").refuses(2, &["ended before"]);
}

#[test]
fn an_upload_that_is_truncated_anywhere_stores_nothing() {
    let farm = NixFarm::start(newest_nix());
    let (first, second) = (text("first"), text("second"));
    let (payload, start) = (payload(&[&first, &second]), greeting(35).as_bytes().len() + 8);
    let whole = upload(&payload);
    let whole = whole.as_bytes();
    for end in (start..whole.len()).rev().step_by(61) {
        talk(&farm, &whole[..end]).fails(if end < start + 16 { 2 } else { 1 }, &["truncated"]);
    }
    // These frames end as they should, so the client can go on.
    for end in (0..payload.len() - 7).rev().step_by(88) {
        let input = upload(&payload[..end.max(8)]).number(PATH_INFO).path(&first.0.path);
        let said = talk(&farm, input.as_bytes()).ok();
        assert!(said.contains("truncated") && said.ends_with(&format!("stla{}", "\0".repeat(12))));
    }
    assert!(!farm.is_cached(&first.0.path));
    talk(&farm, whole).ok();
    assert!(farm.is_cached(&first.0.path) && farm.is_cached(&second.0.path));
}

#[test]
fn a_nar_that_belies_its_info_is_refused() {
    let farm = NixFarm::start(newest_nix());
    let (info, nar) = text("honest");
    for (claim, nar, phrase) in [
        (info.clone(), nar::from_file(b"forged"), "its NAR has the hash"),
        (PathInfo { nar_bytes: info.nar_bytes - 8, ..info.clone() }, nar.clone(), "size"),
        (PathInfo { nar_bytes: 1 << 62, ..info.clone() }, nar.clone(), "max_file_size"),
        (info.clone(), nar.repeat(2), "goes on after its last path"),
    ] {
        assert_has(&talk(&farm, upload(&payload(&[&(claim, nar)])).as_bytes()).ok(), &[phrase]);
    }
    assert!(!farm.is_cached(&info.path));
}

#[test]
fn a_member_cannot_claim_an_output_by_calling_it_fixed() {
    let farm = NixFarm::start(newest_nix());
    let victim = StorePath::from_base_name(&format!("{}-victim", "1".repeat(32))).unwrap();
    let input = greeting(35)
        .number(BUILD_DERIVATION)
        .string(format!("{victim}.drv"))
        .number(1_u64)
        .string("out")
        .path(&victim)
        .string("sha256")
        .string("0".repeat(64))
        .number(0_u64)
        .string("builtin")
        .string("builtin:fetchurl")
        .number(0_u64)
        .number(1_u64)
        .string("out")
        .path(&victim)
        .number(0_u64);
    let mut gateway = farm.command(&["nix-stdio"]);
    let gateway = Process::start(gateway.env("TALLY_TOKEN", farm.member_token(&[])));
    assert_has(&gateway.feed(input.as_bytes()).ok(), &["its output `out` should be"]);
    assert_eq!(farm.run(&["status", "--json"]).ok().trim(), "[]");
}
