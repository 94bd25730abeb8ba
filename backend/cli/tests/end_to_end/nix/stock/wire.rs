//! What no real Nix sends.

use tally_model::nix::{PathInfo, StorePath};
use tally_nix::daemon::server::answer;
use tally_nix::daemon::wire::Message;
use tally_nix::nar;
use tally_nix::testing::newest_nix;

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
        (greeting(35).number(20_u64), "CollectGarbage (20) is truncated"),
        (greeting(35).number(18_u64), "does not support the operation QueryDeriver (18)"),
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
fn the_connection_outlives_every_request_that_a_current_nix_has() {
    let farm = NixFarm::start(newest_nix());
    let held = text("held");
    talk(&farm, upload(&payload(&[&held])).as_bytes()).ok();
    let path = &held.0.path;
    let ask = |code: u64| Message::default().number(code);
    let zeros = |request: Message, count| (0..count).fold(request, |it, _| it.number(0_u64));
    let answered = [
        (ask(29).string("0".repeat(32)), answer().string("")),
        (ask(29).string("../../me"), answer().string("")),
        (ask(33).path(path), answer().number(0_u64)),
        (ask(43).string(format!("sha256:{:064}!out", 0)), answer().number(0_u64)),
        (ask(30).number(1_u64).path(path).string(""), answer().number(0_u64)),
        (ask(32).number(1_u64).path(path), answer().number(0_u64)),
    ];
    let refused = [
        ask(6).path(path),
        ask(12).string("/root"),
        ask(14),
        zeros(ask(20), 7),
        ask(23),
        ask(34),
        zeros(ask(35), 2),
        ask(37).path(path).number(1_u64).string("key:signature"),
        ask(42).string("{}"),
        zeros(ask(45).string(path.base_name()).string("8 bytes."), 1),
        ask(47).path(path).string("/root"),
        // To repair, in an upload and in a build.
        ask(ADD_SEVERAL).number(true).number(false).number(0_u64),
        ask(9).number(1_u64).path(path).number(1_u64),
    ];
    let as_text = |message: Message| String::from_utf8_lossy(message.as_bytes()).into_owned();
    let then_find = |request: &Message| {
        let said = talk(
            &farm,
            greeting(35).and(request).number(29_u64).string(path.hash_part()).as_bytes(),
        );
        said.ok().strip_suffix(&as_text(answer().path(path))).expect("the path").to_owned()
    };
    for (request, reply) in answered {
        assert!(then_find(&request).ends_with(&as_text(answer().and(&reply))));
    }
    for request in refused {
        assert_has(&then_find(&request), &["Tally does not support"]);
    }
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
