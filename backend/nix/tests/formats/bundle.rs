//! Bundles, and the content addresses that are checked on their way in.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tally_model::nix::{PathInfo, StorePath};
use tally_nix::bundle::{Error, MAGIC, Reader, Verified, Writer};
use tally_nix::ca::{ContentAddress, Method, Proof};
use tally_nix::hash::sha256;
use tally_nix::nar;
use tally_nix::testing::each_nix;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::fixtures::{assert_says, export, info, mangle, path};
use crate::nar::archive;

type Record = (PathInfo, Vec<u8>);

fn file(name: &str, content: &[u8]) -> Record {
    let nar = nar::from_file(content);
    (info(name, &nar), nar)
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    fastrand::Rng::with_seed(5).fill(&mut noise);
    noise
}

async fn pack(records: &[Record]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new());
    for (info, nar) in records {
        writer.add_nar(info, nar.as_slice()).await.unwrap();
    }
    writer.finish().await.unwrap()
}

async fn pack_frame(info: &PathInfo, frame: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new());
    writer.add_frame(info, frame).await.unwrap();
    writer.finish().await.unwrap()
}

async fn unpack(bundle: &[u8]) -> Result<Vec<Record>, Error> {
    let (mut reader, mut records) = (Reader::new(bundle), Vec::new());
    while let Some(record) = reader.next().await? {
        let (info, mut nar) = (record.info().clone(), Vec::new());
        record.copy_nar(&mut nar).await?;
        records.push((info, nar));
    }
    Ok(records)
}

async fn verify(bundle: &[u8]) -> Result<Vec<(Verified, Vec<u8>)>, Error> {
    let (mut reader, mut records) = (Reader::new(bundle), Vec::new());
    while let Some(record) = reader.next().await? {
        let mut frame = Vec::new();
        records.push((record.verify(&mut frame).await?, frame));
    }
    Ok(records)
}

async fn proof(record: Record) -> Result<Proof, Error> {
    Ok(verify(&pack(&[record]).await).await?.remove(0).0.proof)
}

#[tokio::test]
async fn paths_come_back_as_they_went_through_the_service() {
    let records = [
        file("empty", b""),
        file("noise", &noise(700_000)),
        file("a.drv", b"text"),
        file("zeros", &vec![0; 3 << 20]),
    ];
    let mut writer = Writer::new(Vec::new());
    let stored = verify(&pack(&records).await).await.unwrap();
    for ((verified, frame), (info, nar)) in stored.iter().zip(&records) {
        assert_eq!(
            (verified.frame.digest, verified.frame.bytes),
            (sha256(frame), frame.len() as u64)
        );
        assert!(zstd::decode_all(frame.as_slice()).unwrap() == *nar);
        assert_eq!(verified.derivation, info.path.is_derivation().then(|| b"text".into()));
        writer.add_frame(&verified.info, frame.as_slice()).await.unwrap();
    }
    assert!(unpack(&writer.finish().await.unwrap()).await.unwrap() == records);
    assert_eq!(unpack(&pack(&[]).await).await.unwrap(), []);
}

#[tokio::test]
async fn a_frame_may_be_cut_into_pieces_of_one_byte() {
    let (info, nar) = file("a", &b"well compressed ".repeat(30_000));
    let (json, frame) = (serde_json::to_vec(&info).unwrap(), zstd::encode_all(&*nar, 3).unwrap());
    let mut bundle = MAGIC.to_vec();
    for piece in [json.as_slice()].into_iter().chain(frame.chunks(1)).chain([&[][..]; 2]) {
        bundle.extend((piece.len() as u32).to_le_bytes().iter().chain(piece));
    }
    assert!(unpack(&bundle).await.unwrap() == [(info, nar)]);
}

#[tokio::test]
async fn a_record_can_be_left_unread_or_half_read() {
    let records = [file("a", &noise(400_000)), file("b", &noise(400_000)), file("c", b"c")];
    let bundle = pack(&records).await;
    let mut reader = Reader::new(bundle.as_slice());
    reader.next().await.unwrap().unwrap();
    reader.next().await.unwrap().unwrap().chunk().await.unwrap().unwrap();
    let mut last = reader.next().await.unwrap().unwrap();
    assert_eq!(last.chunk().await.unwrap(), Some(records[2].1.as_slice()));
    assert!(reader.next().await.unwrap().is_none());
}

#[tokio::test]
async fn the_writer_takes_just_the_nar_from_its_source() {
    let (info, nar) = file("a", b"a");
    let source = [&nar, b"next".as_slice()].concat();
    let (mut rest, mut writer) = (source.as_slice(), Writer::new(Vec::new()));
    writer.add_nar(&info, &mut rest).await.unwrap();
    assert_eq!(rest, b"next");
    assert_says(writer.add_nar(&info, rest).await.unwrap_err(), &[info.path.as_str(), "truncated"]);
}

#[tokio::test]
async fn a_large_nar_streams_and_lets_other_tasks_run() {
    const BYTES: u64 = 32 << 20;
    let info =
        PathInfo { nar_bytes: BYTES, nar_hash: sha256(&vec![0; BYTES as usize]), ..info("a", b"") };
    let mut writer = Writer::new(Vec::new());
    writer.add_nar(&info, tokio::io::repeat(0).take(BYTES)).await.unwrap();
    let bundle = writer.finish().await.unwrap();

    let turns = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&turns);
    tokio::spawn(async move {
        loop {
            counter.fetch_add(1, Relaxed);
            tokio::task::yield_now().await;
        }
    });
    let mut reader = Reader::new(bundle.as_slice());
    let (mut record, mut total_bytes) = (reader.next().await.unwrap().unwrap(), 0);
    while let Some(chunk) = record.chunk().await.unwrap() {
        assert!(chunk.len() <= 1 << 20);
        total_bytes += chunk.len() as u64;
    }
    assert_eq!(total_bytes, BYTES);
    assert!(turns.load(Relaxed) >= 32);
}

#[tokio::test]
async fn truncation_shows_wherever_it_happens() {
    let bundle = pack(&[file("a", b"a"), file("b", b"b")]).await;
    for length in 0..bundle.len() {
        assert_says(unpack(&bundle[..length]).await.unwrap_err(), &["truncated"]);
    }
    assert_says(verify(&bundle[..bundle.len() - 12]).await.unwrap_err(), &[path("b").as_str()]);
}

#[tokio::test]
async fn the_end_of_a_corrupt_nar_is_never_handed_on() {
    let (mut info, nar) = file("a", &noise(300_000));
    info.nar_hash = sha256(b"another");
    let bundle = pack(&[(info, nar.clone())]).await;
    let (mut reader, mut sink) = (Reader::new(bundle.as_slice()), Vec::new());
    let error = reader.next().await.unwrap().unwrap().copy_nar(&mut sink).await.unwrap_err();
    assert_says(error, &[path("a").as_str(), "has the hash"]);
    assert!(sink.len() < nar.len());
}

#[tokio::test]
async fn a_frame_that_is_not_just_the_nar_is_refused() {
    let (info, nar) = file("a", b"a");
    let compress = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let frame = compress(&nar);
    // A header without a size, whose last byte is the window: 2^(10 + byte / 8) bytes.
    let header = |window: u8| vec![0x28, 0xB5, 0x2F, 0xFD, 0, window];
    let cases = [
        (compress(&vec![0; 10 << 20]), "does not have the 120 bytes"),
        (compress(&nar[..112]), "does not have the 120 bytes"),
        (frame[..frame.len() - 1].to_vec(), "truncated"),
        (frame.repeat(2), "more after its zstd frame"),
        (nar.clone(), "cannot be decompressed"),
        ([header(17 * 8), vec![0; 3]].concat(), "too much memory"),
        ([header(0), vec![0; 30_000]].concat(), "much longer"),
    ];
    for (frame, why) in cases {
        let error = verify(&pack_frame(&info, &frame).await).await.unwrap_err();
        assert_says(error, &[info.path.as_str(), why]);
    }
}

#[tokio::test]
async fn what_the_cache_could_not_serve_is_refused() {
    let (plain, nar) = file("a", b"a");
    let link = archive("( type symlink target a )");
    let cases = [
        (info("a", b"no archive"), b"no archive".to_vec(), "NAR is malformed"),
        (info("a.drv", &link), link, "not a plain file"),
        (
            PathInfo { signatures: vec!["a\nURL: b".into()], ..plain.clone() },
            nar.clone(),
            "a signature",
        ),
        (PathInfo { ca: Some("a\nURL: b".into()), ..plain }, nar, "control characters"),
    ];
    for (info, nar, why) in cases {
        assert_says(proof((info.clone(), nar)).await.unwrap_err(), &[info.path.as_str(), why]);
    }
    let huge = PathInfo { nar_bytes: 1 << 30, ..info("a.drv", b"") };
    assert_says(verify(&pack_frame(&huge, b"").await).await.unwrap_err(), &["16 MiB"]);
    let mut endless = MAGIC.to_vec();
    endless.write_u32_le(u32::MAX).await.unwrap();
    assert_says(verify(&endless).await.unwrap_err(), &["info has 4294967295 bytes"]);
}

#[tokio::test]
async fn what_nix_addresses_by_content_vouches_for_itself_and_nothing_else_does() {
    for nix in each_nix() {
        let store = nix.fresh_store();
        let source = store.dir().join("source").display().to_string();
        fs::write(&source, "content").unwrap();
        let mut paths = Vec::<StorePath>::new();
        for algorithm in ["md5", "sha1", "sha256", "sha512"] {
            for mode in [&[][..], &["--recursive"]] {
                let arguments = [&["--add-fixed"], mode, &[algorithm, &source]].concat();
                paths.push(store.run("nix-store", &arguments).await.trim().parse().unwrap());
            }
        }
        let text = r#"builtins.toFile "outer" "${builtins.toFile "inner" ""}""#;
        let text =
            store.run("nix-instantiate", &["--eval", "--read-write-mode", "--expr", text]).await;
        paths.push(text.trim().trim_matches('"').parse().unwrap());

        for (index, exported) in export(&store, &paths, "").await.into_iter().enumerate() {
            let (info, nar) = (exported.info, exported.nar);
            match proof((info.clone(), nar.clone())).await.unwrap() {
                Proof::Lacking(why) if index < 2 => assert_says(why, &["MD5"]),
                honest => {
                    assert_eq!((index >= 2, honest), (true, Proof::ContentAddressed));
                    let (other, other_nar) = file("other", b"other");
                    let swapped = PathInfo {
                        nar_hash: other.nar_hash,
                        nar_bytes: other.nar_bytes,
                        ..info.clone()
                    };
                    assert_says(
                        proof((swapped, other_nar)).await.unwrap_err(),
                        &["does not match"],
                    );
                }
            }
            let moved = PathInfo { path: path(info.path.name()), ..info.clone() };
            assert_says(proof((moved, nar.clone())).await.unwrap_err(), &[info.path.as_str()]);
            let referring = PathInfo { references: vec![path("b")], ..info };
            assert_says(proof((referring, nar)).await.unwrap_err(), &["references"]);
        }
    }
}

#[tokio::test]
async fn an_address_that_cannot_be_checked_proves_nothing() {
    let (info, nar) = nar::from_text("a", b"a", Vec::new()).unwrap();
    let cases = [
        (PathInfo { ca: None, ..info.clone() }, "not content-addressed"),
        (
            PathInfo { ca: Some("fixed:git:sha1:a".into()), ..info.clone() },
            "no content address that",
        ),
        (PathInfo { references: vec![info.path.clone()], ..info }, "refers to itself"),
    ];
    for (info, expected) in cases {
        let (verified, _) = verify(&pack(&[(info, nar.clone())]).await).await.unwrap().remove(0);
        let Proof::Lacking(why) = verified.proof else { panic!("{expected}") };
        assert_eq!(verified.info.ca, None);
        assert_says(why, &[expected]);
    }
}

#[tokio::test]
async fn a_flat_address_is_not_that_of_an_executable_or_a_directory() {
    let address = ContentAddress::sha256(Method::Flat, sha256(b""));
    for words in ["( type regular executable ~ contents ~ )", "( type directory )"] {
        let nar = archive(words);
        let (path, ca) = (address.path("a", []).unwrap(), Some(address.to_string()));
        let error = proof((PathInfo { path, ca, ..info("a", &nar) }, nar)).await.unwrap_err();
        assert_says(error, &["is for a plain file"]);
    }
}

#[tokio::test]
async fn a_mangled_bundle_never_vouches_for_other_content() {
    let (info, nar) = nar::from_text("a.drv", b"text", vec![path("b")]).unwrap();
    let (bundle, mut random) = (pack(&[(info.clone(), nar)]).await, fastrand::Rng::with_seed(6));
    for _ in 0..2000 {
        for (verified, _) in verify(&mangle(&bundle, &mut random)).await.unwrap_or_default() {
            if verified.proof == Proof::ContentAddressed {
                assert_eq!(verified.info.path, info.path);
                assert_eq!(verified.derivation, Some(b"text".into()));
            }
        }
    }
}
