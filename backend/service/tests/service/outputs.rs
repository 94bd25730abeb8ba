//! The outputs of one derivation, as attempts upload them and storage loses them.

use std::fs;

use tally_cache::{Bucket, BucketConfig, Cache, Item, Limits};
use tally_model::Outcome;
use tally_model::nix::Produced;
use tally_nix::hash::sha256;
use tally_protocol::nix::Uploader;
use tokio::io::AsyncWriteExt;

use crate::farm::Farm;
use crate::nix::{Object, Recipes, bundle_of, in_pieces, noise, paths, plain, whole};
use crate::worker::Worker;

/// A worker that is building a derivation with two outputs.
async fn building(farm: &Farm) -> Worker {
    let recipes = Recipes::of(r#"[ (build "pair" "" { outputs = [ "out" "dev" ]; }) ]"#).await;
    farm.build(recipes.uploaded_to(farm).await.spec(0)).await;
    let mut worker = Worker::new(farm, "w");
    worker.take().await;
    worker
}

fn outputs(worker: &Worker, content: &str) -> [Object; 2] {
    ["out", "dev"].map(|name| plain(&worker.work().derivation().unwrap().1[name], content))
}

fn uploader(worker: &Worker) -> Uploader {
    let (attempt, ledger) = (Some(worker.assignment().attempt), Some("w".into()));
    Uploader { attempt, ledger, ..Uploader::default() }
}

async fn lose(worker: &mut Worker) {
    worker.produce(Outcome::Lost, Produced::default()).await;
    worker.take().await;
}

async fn assert_serves(farm: &Farm, outputs: &[Object; 2]) {
    let served = farm.export(paths(&outputs.each_ref())).await;
    assert!(served.iter().map(|it| &it.1).eq(outputs.iter().map(|it| &it.1)));
}

#[tokio::test]
async fn an_upload_that_breaks_off_leaves_no_output() {
    let farm = Farm::on_sqlite().await;
    let worker = building(&farm).await;
    let [out, dev] = outputs(&worker, "first");
    let bundle = bundle_of(&[&out, &dev]).await;
    let broken = in_pieces(&bundle[..bundle.len() - 20]);
    farm.service.import_paths(&worker.caller, uploader(&worker), broken).await.unwrap_err();
    assert!(!farm.has(&out).await);
}

#[tokio::test]
async fn a_whole_set_replaces_a_part_and_then_stays() {
    for farm in Farm::on_each_database().await {
        let mut worker = building(&farm).await;
        let [first, second, third] = ["first", "second", "third"].map(|it| outputs(&worker, it));
        worker.import(&[&first[0]]).await.unwrap();
        for set in [&second, &third] {
            lose(&mut worker).await;
            worker.import(&set.each_ref()).await.unwrap();
            assert_serves(&farm, &second).await;
        }
    }
}

#[tokio::test]
async fn a_late_upload_of_a_lost_attempt_changes_nothing() {
    let farm = Farm::on_sqlite().await;
    let mut worker = building(&farm).await;
    let [late, current] = ["late", "current"].map(|it| outputs(&worker, it));
    let bundle = bundle_of(&late.each_ref()).await;
    let (mut sender, body) = tokio::io::duplex(1);
    let (caller, lost) = (worker.caller.clone(), uploader(&worker));
    let upload = farm.service.import_paths(&caller, lost, tokio_util::io::ReaderStream::new(body));
    let meanwhile = async {
        let (most, rest) = bundle.split_at(bundle.len() - 20);
        sender.write_all(most).await.unwrap();
        lose(&mut worker).await;
        worker.import(&current.each_ref()).await.unwrap();
        sender.write_all(rest).await.unwrap();
        drop(sender);
    };
    tokio::join!(upload, meanwhile).0.unwrap();
    assert_serves(&farm, &current).await;
}

#[tokio::test]
async fn with_s3_a_lost_or_damaged_nar_is_dropped_and_made_again() {
    let mut farm = Farm::configured(|config| {
        config.storage = BucketConfig {
            virtual_host: false,
            session_token: None,
            url: Some("s3://tally".into()),
            endpoint: Some(std::env::var("TALLY_TEST_S3").unwrap()),
            region: None,
            access_key_id: "tally".into(),
            secret_key: Some("only-for-tests".into()),
        }
    })
    .await;
    let identity = fs::read_dir(farm.config.data_dir.join("cache")).unwrap().next().unwrap();
    let identity = identity.unwrap().file_name().into_string().unwrap();
    let bucket = Bucket::open(&farm.config.storage, &identity).await.unwrap();
    let (scratch, most) = (tempfile::TempDir::new().unwrap(), 1 << 30);
    let limits = Limits { max_blob_bytes: most, max_log_bytes: most };
    let storage = Cache::open(scratch.path(), limits).unwrap().in_bucket(bucket);

    let recipes = Recipes::app_and_lib().await.uploaded_to(&farm).await;
    let (lib, mut worker) = (plain(&recipes.output(1), noise(300_000)), Worker::new(&farm, "w"));
    for harm in ["lost before a restart", "lost", "damaged", "none"] {
        let run = farm.build(recipes.spec(1)).await;
        assert!(farm.targets(run).await[0].job.is_some(), "it is built again before: {harm}");
        worker.take().await;
        worker.import(&[&lib]).await.unwrap();
        worker.realise().await;
        let name = format!("{}.nar.zst", lib.0.path.hash_part());
        let nar = farm.service.nar(Some(&farm.admin), &name).await.unwrap();
        let mut file = whole(farm.service.read_nar(nar, None).await.unwrap()).await.unwrap();
        let digest = sha256(&file);
        assert!(farm.export(paths(&[&lib])).await[0].1 == lib.1);

        if harm == "none" {
            break;
        }
        storage.delete(vec![Item::Blob(digest)]).await.unwrap();
        match harm {
            "lost before a restart" => {
                farm = farm.restarted().await;
                worker.service = farm.service.clone();
            }
            "damaged" => {
                file[1000] ^= 1;
                let mut draft = storage.draft().await.unwrap();
                draft.sink().write_all(&file).await.unwrap();
                draft.keep(digest).await.unwrap();
            }
            _ => {}
        }
    }
}
