//! What gets into the binary cache, and how it comes out.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tally_model::nix::PathInfo;
use tally_nix::narinfo::NarInfo;
use tally_nix::signing::{PublicKey, SecretKey};
use tally_nix::upstream::Upstream;
use tally_nix::{hash, nar};
use tally_protocol::api::{ErrorCode, LogAppend, Role};
use tally_protocol::nix::{BuildSpec, Paths, Uploader};
use tally_service::Service;

use crate::farm::{Farm, code};
use crate::nix::{Object, Recipes, bundle_of, in_pieces, noise, path, paths, plain, text, whole};
use crate::worker::Worker;

/// Too large for the database.
const LARGE: usize = 400_000;

fn signed(key: &SecretKey, (info, nar): Object) -> Object {
    (PathInfo { signatures: vec![key.sign(&info)], ..info }, nar)
}

fn files_below(dir: &Path) -> usize {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    entries.map(|path| if path.is_dir() { files_below(&path) } else { 1 }).sum()
}

#[tokio::test]
async fn paths_come_back_signed_after_a_restart_with_their_references_first() {
    for farm in Farm::on_each_database().await {
        let (small, large) = (text("small", &[]), text(noise(LARGE), &[]));
        let middle = text("middle", &[&small]);
        let top = text("top", &[&large, &middle, &small]);
        let all = [&small, &large, &middle, &top];
        assert_eq!(farm.import(&all).await.unwrap(), paths(&all));
        assert_eq!(files_below(&farm.config.data_dir.join("cache")), 1);

        let key: PublicKey = farm.read("cache.pub").parse().unwrap();
        let farm = farm.restarted().await;
        assert_eq!(farm.service.cache_info(&farm.admin).unwrap().public_key, key.to_string());
        let asked = Paths { paths: vec![top.0.path.clone(), path(1), small.0.path.clone()] };
        let closure = farm.service.closure(&farm.admin, asked.clone()).await.unwrap();
        assert_eq!((closure.paths.len(), closure.missing), (4, vec![path(1)]));
        for (position, info) in closure.paths.iter().enumerate() {
            let is_earlier = |path: &_| closure.paths[..position].iter().any(|it| it.path == *path);
            assert!(key.has_signed(info) && info.references.iter().all(is_earlier));
        }
        let wanted = [&top, &large, &small, &top];
        let exported = farm.export(paths(&wanted)).await;
        assert!(exported.iter().map(|it| &it.1).eq(wanted.map(|it| &it.1)));
        assert!(exported.iter().all(|(info, _)| key.has_signed(info) && info.ca.is_some()));
        let absent = farm.service.export_paths(&farm.admin, asked).await;
        assert_eq!(code(absent), Some(ErrorCode::NotFound));
    }
}

#[tokio::test]
async fn a_narinfo_leads_to_its_file_and_needs_a_token_unless_the_cache_is_public() {
    for is_public in [false, true] {
        let farm = Farm::configured(|config| config.live.public_cache = is_public).await;
        let (service, admin) = (&farm.service, Some(&farm.admin));
        for object in [text("small", &[]), text(noise(LARGE), &[])] {
            farm.import(&[&object]).await.unwrap();
            let hash = object.0.path.hash_part();
            let narinfo = NarInfo::parse(service.narinfo(admin, hash).await.unwrap().as_bytes());
            let NarInfo { info, url, file_hash, file_bytes, .. } = narinfo.unwrap();
            assert!(farm.read("cache.pub").parse::<PublicKey>().unwrap().has_signed(&info));
            let name = url.strip_prefix("nar/").unwrap();
            let nar = service.nar(admin, name).await.unwrap();
            let (bytes, file) = (nar.file.bytes, service.read_nar(nar, None).await.unwrap());
            assert_eq!(file_hash, Some(hash::sha256(&whole(file).await.unwrap())));
            assert_eq!(file_bytes, Some(bytes));

            let anonymous = [
                code(service.nix_cache_info(None)),
                code(service.narinfo(None, hash).await),
                code(service.nar(None, name).await),
            ];
            assert_eq!(anonymous, [(!is_public).then_some(ErrorCode::Unauthenticated); 3]);
        }
        for name in [path(1).hash_part(), "", "a\0b", "../x.nar.zst"] {
            assert_eq!(code(service.narinfo(admin, name).await), Some(ErrorCode::NotFound));
            assert_eq!(code(service.nar(admin, name).await), Some(ErrorCode::NotFound));
        }
    }
}

#[tokio::test]
async fn a_refused_path_is_named_and_leaves_nothing() {
    let trusted = SecretKey::generate("trusted").unwrap();
    let farm = Farm::configured(|config| {
        config.nix.trusted_public_keys = vec![trusted.public_key().clone()];
        config.max_blob_bytes = 2 * LARGE as u64;
    });
    let farm = farm.await;
    let large = || text(noise(LARGE), &[]);
    let corrupt = (large().0, nar::from_file(&vec![0; LARGE]));
    let unknowable = |(info, nar)| (PathInfo { ca: Some("future:1".into()), ..info }, nar);
    let no_nar =
        PathInfo { nar_hash: hash::sha256(b"not a NAR"), nar_bytes: 9, ..plain(&path(1), "").0 };
    let impostor = SecretKey::generate("trusted").unwrap();
    for (object, expected) in [
        (corrupt, "is refused: its NAR has the hash"),
        (signed(&trusted, (no_nar, b"not a NAR".into())), "is refused"),
        (plain(&path(1), "a"), "it is not content-addressed, and has no good signature"),
        (signed(&impostor, plain(&path(1), "a")), "nix.trusted_public_keys"),
        (unknowable(large()), "has no good signature"),
        ((PathInfo { path: path(1), ..large().0 }, large().1), "are those of"),
        (text("a", &[&large()]), "which the cache lacks; upload that first"),
        (text(vec![0; 3 * LARGE], &[]), "cache.max_file_size"),
        (nar::from_text("bad.drv", b"Derive([", Vec::new()).unwrap(), "not a valid derivation"),
    ] {
        let error = farm.import(&[&object]).await.unwrap_err().message;
        assert!(error.starts_with(object.0.path.as_str()) && error.contains(expected), "{error}");
    }
    let cut = farm.import_bytes(&bundle_of(&[&large()]).await[..LARGE - 9]).await.unwrap_err();
    assert_eq!(cut.message, format!("{} is refused: its NAR is truncated", large().0.path));
    assert_eq!(farm.sql("SELECT hash FROM paths").await, 0);
    assert_eq!(files_below(&farm.config.data_dir.join("cache")), 0);

    let (before, after) = (text("before", &[]), text("after", &[]));
    assert!(farm.import(&[&before, &plain(&path(1), "a"), &after]).await.is_err());
    assert_eq!([farm.has(&before).await, farm.has(&after).await], [true, false]);
}

#[tokio::test]
async fn a_derivation_that_claims_the_output_of_another_is_refused() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::app_and_lib().await;
    let honest = String::from_utf8(recipes.text(&recipes.roots[1])).unwrap();
    let forged = honest.replace("\"-ec\"", "\"-xc\"");
    let forged = nar::from_text("lib.drv", forged.as_bytes(), Vec::new()).unwrap();
    let error = farm.import(&[&forged]).await.unwrap_err().message;
    let expected = format!("{} is not a valid derivation: its output `out` should", forged.0.path);
    assert!(error.starts_with(&expected) && !farm.has(&forged).await, "{error}");
}

#[tokio::test]
async fn a_trusted_signature_admits_a_path_once_and_without_its_unproven_address() {
    let [listed, upstreams, ours] = ["a", "b", "c"].map(|name| SecretKey::generate(name).unwrap());
    let key_file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&key_file, ours.reveal()).unwrap();
    let farm = Farm::configured(|config| {
        config.nix.signing_key_file = Some(key_file.path().into());
        config.nix.trusted_public_keys = vec![listed.public_key().clone()];
        let public_keys = vec![upstreams.public_key().clone()];
        config.upstreams =
            vec![Upstream { url: "http://127.0.0.1:0".into(), public_keys, ..Upstream::default() }];
    });
    let farm = farm.await;
    assert_eq!(farm.read("cache.pub").trim(), ours.public_key().to_string());
    for (key, number) in [listed, upstreams, ours].iter().zip(1..) {
        let mut first = signed(key, plain(&path(number), "first"));
        first.0.ca = Some("future:1".into());
        let mut second = signed(key, plain(&path(number), "second"));
        second.0.ca.clone_from(&first.0.ca);
        for copy in [&first, &second, &plain(&path(number), noise(LARGE))] {
            assert_eq!(farm.import(&[copy]).await.unwrap(), paths(&[&first]));
        }
        let (info, nar) = farm.export(paths(&[&first])).await.remove(0);
        assert!(key.public_key().has_signed(&info));
        assert_eq!((info.ca, nar), (None, first.1));
    }
}

#[tokio::test]
async fn the_key_is_private_and_a_damaged_one_stops_the_start() {
    let farm = Farm::on_sqlite().await;
    let secret = farm.config.data_dir.join("cache.secret");
    assert_eq!(fs::metadata(&secret).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(tally_service::data_dir_in_use(&farm.config.data_dir));
    farm.service.shutdown().await;
    assert!(!tally_service::data_dir_in_use(&farm.config.data_dir));
    fs::write(&secret, "name:hunter2").unwrap();
    let error = Service::start(farm.config.clone()).await.err().unwrap().to_string();
    assert!(error.contains("cache.secret: this is not a secret key"), "{error}");
}

#[tokio::test]
async fn an_attempt_is_trusted_with_its_own_outputs_while_it_lasts() {
    let farm = Farm::on_sqlite().await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    let run = farm.build(recipes.spec(0)).await;
    let (app, lib) = (plain(&recipes.output(0), "app"), plain(&recipes.output(1), "lib"));
    let mut worker = Worker::new(&farm, "w");
    let attempt = Some(worker.take().await);

    assert_eq!(code(worker.import(&[&app]).await), Some(ErrorCode::Forbidden));
    for (caller, ledger, refusal) in
        [(&farm.admin, "w", ErrorCode::Forbidden), (&worker.caller, "other", ErrorCode::Conflict)]
    {
        let uploader = Uploader { attempt, ledger: Some(ledger.into()), ..Uploader::default() };
        let bundle = in_pieces(&bundle_of(&[&lib]).await);
        assert_eq!(code(farm.service.import_paths(caller, uploader, bundle).await), Some(refusal));
    }
    worker.realise().await;
    worker.take().await;
    farm.service.cancel(&farm.admin, tally_service::Target::Run(run)).await.unwrap();
    assert_eq!(code(worker.import(&[&app]).await), Some(ErrorCode::Conflict));
    assert_eq!([farm.has(&lib).await, farm.has(&app).await], [true, false]);
}

#[tokio::test]
async fn a_graph_of_several_batches_goes_in_and_is_planned_after_a_restart() {
    const COUNT: usize = 1500;
    let list = format!(
        r#"let all = builtins.genList (n: job "d${{toString n}}"
            (if n == 0 then [] else map (builtins.elemAt all) [ (n / 2) (n / 3) ])) {COUNT};
        in [ (job "top" all) ]"#
    );
    let recipes = Recipes::of(&list).await;
    let objects = recipes.objects();
    for farm in Farm::on_each_database().await {
        let bundle = bundle_of(&Vec::from_iter(&objects)).await;
        farm.import_bytes(&bundle).await.unwrap();
        let farm = farm.restarted().await;
        let run = farm.build(recipes.spec(0)).await;
        let counts = farm.run(run).await.counts;
        assert_eq!((counts.queued, counts.blocked), (1, COUNT as u64));
    }
}

#[tokio::test]
async fn a_build_log_is_for_those_who_see_the_job() {
    let farm = Farm::configured(|config| config.live.public_cache = true).await;
    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    farm.build(BuildSpec { project: Some("a".into()), ..recipes.spec(1) }).await;
    let mut worker = Worker::new(&farm, "w");
    let attempt = worker.take().await;
    let appended = farm.service.append_log(
        &worker.caller,
        attempt,
        LogAppend { offset: 0, last: false },
        "hello".into(),
    );
    appended.await.unwrap();

    let [own, other] =
        [farm.caller(Role::Viewer, &["a"]).await, farm.caller(Role::Member, &["b"]).await];
    let log = |caller, root: usize| farm.service.build_log(caller, recipes.roots[root].base_name());
    assert_eq!(whole(log(Some(&own), 1).await.unwrap()).await.unwrap(), b"hello");
    for (caller, root) in [(Some(&own), 0), (Some(&other), 1), (None, 1)] {
        assert_eq!(code(log(caller, root).await), Some(ErrorCode::NotFound));
    }
}
