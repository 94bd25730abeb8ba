//! The structure of NARs.

use tally_nix::nar::{self, Validator};
use tally_nix::testing::newest_nix;

use crate::fixtures::{assert_says, export, mangle};

const FILE: &str = "( type regular contents text )";

/// A NAR of these words, in which `~` is the empty string.
pub(crate) fn archive(words: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for word in ["nix-archive-1"].into_iter().chain(words.split(' ')) {
        let word = word.trim_matches('~');
        bytes.extend((word.len() as u64).to_le_bytes());
        bytes.extend(word.bytes());
        bytes.resize(bytes.len().next_multiple_of(8), 0);
    }
    bytes
}

fn directory(entries: &[(&str, &str)]) -> String {
    let entry = |(name, node): &(&str, &str)| format!("entry ( name {name} node {node} ) ");
    format!("( type directory {})", entries.iter().map(entry).collect::<String>())
}

fn validate(bytes: &[u8], piece_bytes: usize) -> Result<(), String> {
    let mut validator = Validator::default();
    bytes.chunks(piece_bytes).try_for_each(|piece| validator.feed_all(piece).map(drop))?;
    validator.finish()
}

#[tokio::test]
async fn what_nix_writes_is_accepted_in_pieces_of_any_size() {
    let store = newest_nix().fresh_store();
    let expression = r#"build "tree" ''
        mkdir -p $out/a/b $out/empty; cd $out
        echo 1234567 > a/z; touch b B a.b "$(printf '\377')"; echo run > a/b/c; chmod +x a/b/c
        ln -s ../nowhere link
        printf hello > $file
    '' { outputs = [ "out" "file" ]; }"#;
    let mut outputs = store.realise(&store.instantiate(expression).await).await;
    outputs.sort_by_key(|output| output.name().len());
    let [tree, file] = &export(&store, &outputs, "").await[..] else { panic!("{outputs:?}") };
    for piece_bytes in [1, 3, 8, 13, 4096] {
        assert_eq!(validate(&tree.nar, piece_bytes), Ok(()));
    }
    assert_eq!(nar::from_file(b"hello"), file.nar);
    assert_eq!(nar::to_file(&file.nar), Ok(b"hello".as_slice()));
    assert_says(nar::to_file(&tree.nar).unwrap_err(), &["not a plain file"]);
}

#[test]
fn the_end_is_found_in_a_stream_that_goes_on() {
    let one = archive(&directory(&[("a", FILE)]));
    let mut validator = Validator::default();
    assert_eq!(validator.feed(&one[..50]), Ok(50));
    assert!(!validator.is_complete());
    assert_eq!(validator.feed(&one.repeat(2)[50..]), Ok(one.len() - 50));
    assert!(validator.is_complete());
}

#[test]
fn what_could_escape_or_confuse_an_unpacker_is_refused() {
    let long = "n".repeat(256);
    let deep = (0..1025).fold(FILE.to_owned(), |node, _| directory(&[("d", &node)]));
    let cases = [
        (directory(&[("..", FILE)]), "cannot be the name"),
        (directory(&[(".", FILE)]), "cannot be the name"),
        (directory(&[("~", FILE)]), "cannot be the name"),
        (directory(&[("a/b", FILE)]), "cannot be the name"),
        (directory(&[("a\0", FILE)]), "cannot be the name"),
        (directory(&[(&long, FILE)]), "a name cannot have 256 bytes"),
        (directory(&[("b", FILE), ("a", FILE)]), "out of order"),
        (directory(&[("a", "( type symlink target / )"), ("a", &directory(&[]))]), "repeated"),
        (deep, "nested more than"),
        ("( type symlink target ~ )".into(), "does not belong"),
        ("( type regular executable yes contents a )".into(), "does not belong"),
        ("( type regular contents a contents b )".into(), "does not belong"),
        ("( type fifo )".into(), "\"fifo\" does not belong"),
        ("( type regular contents a".into(), "ends too soon"),
        (format!("{FILE} )"), "more after its end"),
    ];
    for (words, why) in cases {
        assert_says(validate(&archive(&words), 64).unwrap_err(), &[why]);
    }
    let mut padded = archive(FILE);
    *padded.last_mut().unwrap() = 1;
    assert_says(validate(&padded, 64).unwrap_err(), &["padding"]);
}

#[test]
fn the_verdict_on_a_mangled_nar_does_not_depend_on_how_it_is_cut() {
    let inner = directory(&[("x", "( type regular executable ~ contents ~ )")]);
    let original = archive(&directory(&[("a", &inner), ("b", "( type symlink target a )")]));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..3000 {
        let bytes = mangle(&original, &mut random);
        assert_eq!(validate(&bytes, random.usize(1..20)).is_ok(), validate(&bytes, 4096).is_ok());
    }
}
