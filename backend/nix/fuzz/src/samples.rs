//! Sound NARs and sessions, made up at random.

use fastrand::Rng;
use tally_nix::ca::Method;
use tally_nix::daemon::server::{Outputs, Request, Wanted};
use tally_nix::daemon::wire::Message;
use tally_nix::derivation::{Derivation, Output};

use crate::Heard;

/// The NAR of a small tree.
pub fn nar(random: &mut Rng) -> Vec<u8> {
    node(Message::default().string("nix-archive-1"), random, 3).as_bytes().into()
}

/// What a client sends, and what it means by that.
pub fn session(random: &mut Rng) -> (Vec<u8>, Heard) {
    let version = 0x100 | random.u64(34..=38);
    let mut bytes = numbers(&[0x6e69_7863, version, 0, 0]).as_bytes().to_vec();
    let mut meant = Heard { is_sound: true, ..Heard::default() };
    for _ in 0..random.usize(1..5) {
        let (message, request, framed) = request(random, &mut meant.nars);
        bytes.extend(message.as_bytes());
        meant.requests.push(request);
        if let Some(content) = framed {
            for frame in content.chunks(random.usize(1..400)).chain([[].as_slice()]) {
                bytes.extend((frame.len() as u64).to_le_bytes().iter().chain(frame));
            }
        }
    }
    (bytes, meant)
}

fn request(random: &mut Rng, nars: &mut Vec<Vec<u8>>) -> (Message, Request, Option<Vec<u8>>) {
    let (mut info, _) = tally_nix::nar::from_text("a.drv", &noise(random), Vec::new()).unwrap();
    let (path, archive) = (info.path.clone(), nar(random));
    (info.nar_bytes, info.references) = (archive.len() as u64, vec![path.clone()]);
    let described = Message::default().path(&path).path_info(&info);
    let wanted = vec![Wanted { path: path.clone(), outputs: Outputs::Named("dev,out".into()) }];
    let listed = Message::default().list(&wanted, Message::wanted);
    let (message, request) = match random.u8(..9) {
        0 => (numbers(&[26]).path(&path), Request::QueryPathInfo(path)),
        1 => (numbers(&[31, 1]).path(&path).number(false), Request::QueryValidPaths(vec![path])),
        2 => (numbers(&[40]).and(&listed), Request::QueryMissing(wanted)),
        3 => (numbers(&[46]).and(&listed).number(0_u64), Request::BuildPathsWithResults(wanted)),
        4 => (
            numbers(&[19; 13]).list(["name"], |it, name| it.string(name).string("value")),
            Request::SetOptions,
        ),
        5 => {
            let (builder, value) = (noise(random), noise(random));
            let message = numbers(&[36]).path(&path).number(1_u64).string("out").path(&path);
            let message = message.string("").string("").number(1_u64).path(&path).string("system");
            let message = message.string(&builder).list([&value], Message::string).number(1_u64);
            let message = message.string("name").string(&value).number(0_u64);
            let derivation = Derivation {
                outputs: [("out".into(), Output { path: Some(path.clone()), ..Output::default() })]
                    .into(),
                sources: [path.clone()].into(),
                system: "system".into(),
                builder,
                arguments: vec![value.clone()],
                environment: [("name".into(), value)].into(),
                ..Derivation::default()
            };
            (message, Request::BuildDerivation(path, derivation))
        }
        6 => {
            let message = numbers(&[7]).string("a").string("text:sha256").and(&numbers(&[0, 0]));
            let request = Request::AddToStore {
                name: "a".into(),
                method: Method::Text,
                references: Vec::new(),
            };
            return (message, request, Some(noise(random)));
        }
        7 => {
            nars.push(archive.clone());
            let message = numbers(&[39]).and(&described).and(&numbers(&[0, 1]));
            return (message, Request::AddToStoreNar(info), Some(archive));
        }
        _ => {
            let count = random.usize(..3);
            let paths = [described.as_bytes(), &archive].concat().repeat(count);
            nars.extend(vec![archive; count]);
            let content = [numbers(&[count as u64]).as_bytes(), &paths].concat();
            return (
                numbers(&[44, 0, 1]),
                Request::AddMultipleToStore { unchecked: true },
                Some(content),
            );
        }
    };
    (message, request, None)
}

fn node(message: Message, random: &mut Rng, depth: u8) -> Message {
    let words = |message, words: &[&str]| words.iter().fold(message, Message::string);
    let message = words(message, &["(", "type"]);
    let message = match random.u8(..if depth == 0 { 3 } else { 6 }) {
        0 => words(message, &["symlink", "target", "elsewhere"]),
        1 => words(message, &["regular", "contents"]).string(noise(random)),
        2 => words(message, &["regular", "executable", "", "contents"]).string(noise(random)),
        _ => ["a", "ab", "b"][..random.usize(..=3)].iter().fold(
            message.string("directory"),
            |message, name| {
                node(words(message, &["entry", "(", "name", name, "node"]), random, depth - 1)
                    .string(")")
            },
        ),
    };
    message.string(")")
}

fn numbers(numbers: &[u64]) -> Message {
    numbers.iter().copied().fold(Message::default(), Message::number)
}

fn noise(random: &mut Rng) -> Vec<u8> {
    (0..random.usize(..20)).map(|_| random.u8(..)).collect()
}
