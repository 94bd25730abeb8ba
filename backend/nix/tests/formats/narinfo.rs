//! Narinfos, their hashes and their signatures.

use std::fs;

use tally_model::nix::PathInfo;
use tally_nix::hash::{format_sha256, from_base32, parse_sha256, sha256, to_base32};
use tally_nix::narinfo::{MAX_NARINFO_BYTES, NarInfo};
use tally_nix::signing::{PublicKey, SecretKey, is_signed};
use tally_nix::testing::{each_nix, newest_nix};

use crate::fixtures::{assert_says, export, info, mangle, narinfo, path};

fn sample(key: &SecretKey) -> NarInfo {
    let mut info = PathInfo { references: vec![path("b")], ..info("a", b"content") };
    info.signatures.push(key.sign(&info));
    narinfo(info)
}

fn key() -> SecretKey {
    SecretKey::generate("test-1").unwrap()
}

#[tokio::test]
async fn nix_and_tally_write_and_sign_alike() {
    for nix in each_nix() {
        let (store, key) = (nix.fresh_store(), key());
        let key_file = store.dir().join("secret");
        fs::write(&key_file, key.reveal()).unwrap();
        let expression = r#"build "a" "echo $out ${builtins.toFile "b" "b"} > $out" { }"#;
        let mut paths = store.realise(&store.instantiate(expression).await).await;
        paths.push(tally_nix::nar::from_text("b", b"b", Vec::new()).unwrap().0.path);
        let exported = export(&store, &paths, &format!("&secret-key={}", key_file.display())).await;
        assert_eq!(exported[0].info.references.len(), 2);
        for path in exported {
            assert_eq!(NarInfo::parse(path.text.as_bytes()).unwrap().to_string(), path.text);
            assert_eq!(path.info.nar_hash, sha256(&path.nar));
            assert_eq!(path.info.signatures, [key.sign(&path.info)]);
            assert!(key.public_key().has_signed(&path.info));
        }
    }
}

#[tokio::test]
async fn keys_and_hashes_are_read_as_nix_writes_them() {
    let store = newest_nix().fresh_store();
    let [secret, public] =
        ["secret", "public"].map(|name| format!("{}/{name}", store.dir().display()));
    store.run("nix-store", &["--generate-binary-cache-key", "farm-1", &secret, &public]).await;
    let [secret_text, public_text] =
        [&secret, &public].map(|file| fs::read_to_string(file).unwrap());
    let key: SecretKey = format!("{secret_text}\n").parse().unwrap();
    assert_eq!((key.reveal(), key.public_key().to_string()), (secret_text, public_text.clone()));

    let digest = sha256(public_text.as_bytes());
    for base in ["--base16", "--base32", "--base64", "--sri"] {
        let written = store.run("nix", &["hash", "file", base, &public]).await;
        assert_eq!(parse_sha256(written.trim()), Ok(digest));
        assert_eq!(base == "--base32", format_sha256(&digest).ends_with(written.trim()));
    }
}

#[test]
fn base_32_has_one_spelling_for_any_bytes() {
    let mut random = fastrand::Rng::with_seed(3);
    for length in 0..70 {
        let bytes: Vec<_> = (0..length).map(|_| random.u8(..)).collect();
        assert_eq!(from_base32(&to_base32(&bytes)), Some(bytes));
    }
    for wrong in ["z".repeat(52), "e".repeat(32), "0".into(), "é".into()] {
        assert_eq!(from_base32(&wrong), None, "{wrong}");
    }
}

#[test]
fn a_signature_covers_path_hash_size_and_references() {
    let signer = key();
    let (signed, keys) = (sample(&signer).info, [signer.public_key().clone()]);
    assert!(is_signed(&signed, &keys));
    assert!(!is_signed(&signed, &[key().public_key().clone()]));
    let changed = [
        PathInfo { path: path("other"), ..signed.clone() },
        PathInfo { nar_hash: sha256(b"other"), ..signed.clone() },
        PathInfo { nar_bytes: 1, ..signed.clone() },
        PathInfo { references: Vec::new(), ..signed.clone() },
        PathInfo { signatures: vec!["test-1:AAAA".into(), String::new()], ..signed },
    ];
    assert!(!changed.iter().any(|info| is_signed(info, &keys)));
}

#[test]
fn a_secret_key_is_never_shown() {
    let key = key();
    let secret = key.reveal();
    let mistaken = secret.parse::<PublicKey>().unwrap_err();
    assert_says(&mistaken, &["this is a secret key"]);
    let cut = secret[..secret.len() - 4].parse::<SecretKey>().unwrap_err();
    for shown in [mistaken, cut, format!("{key:?}")] {
        assert!(!shown.contains(&secret[7..20]), "{shown}");
    }
    assert!(SecretKey::generate("a:b").is_err());
}

#[test]
fn unknown_keys_and_other_line_endings_change_nothing() {
    let original = sample(&key());
    let text = format!("\u{feff}{original}System: x86_64-linux\nDeriver: unknown-deriver\n\n");
    assert_eq!(NarInfo::parse(text.replace('\n', " \r\n").as_bytes()), Ok(original));
}

#[test]
fn a_malformed_narinfo_is_refused_with_its_path() {
    let text = sample(&key()).to_string();
    let cases = [
        ("NarSize: 7", "NarSize: -7", "NarSize: \"-7\" is not a size"),
        ("NarSize: 7", "NarSize: 7\nNarSize: 8", "NarSize twice"),
        ("NarHash: sha256", "NarHash: md5", "not a SHA-256"),
        ("References: ", "References: ../", "References: "),
        ("URL", "Url", "no URL"),
        ("URL: ", "URL: \x1b", "not plain text"),
        ("URL:", "URL", "no colon"),
    ];
    for (right, wrong, why) in cases {
        let error = NarInfo::parse(text.replace(right, wrong).as_bytes()).unwrap_err();
        assert_says(error, &[path("a").as_str(), why]);
    }
    assert_says(NarInfo::parse(b"<html>").unwrap_err(), &["no StorePath"]);
    assert_says(NarInfo::parse(&vec![b'\n'; MAX_NARINFO_BYTES + 1]).unwrap_err(), &["4 MiB"]);
}

#[test]
fn what_is_read_from_a_mangled_narinfo_can_be_written_and_read_again() {
    let mut original = sample(&key());
    original.info.signatures = vec!["test-1:AAAA".into()];
    let (text, mut random) = (original.to_string(), fastrand::Rng::with_seed(4));
    let read = (0..3000).filter_map(|_| NarInfo::parse(&mangle(text.as_bytes(), &mut random)).ok());
    let check =
        |read: &NarInfo| assert_eq!(NarInfo::parse(read.to_string().as_bytes()).as_ref(), Ok(read));
    assert!(read.inspect(check).count() > 100);
}
