//! Large transfers take turns.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tally_protocol::nix::Uploader;
use tally_service::Content;

use crate::farm::{Farm, PATIENCE, soon, waiting};
use crate::nix::{Object, bundle_of, in_pieces, noise, paths, text, whole};

const LARGE: usize = 3 << 20;

async fn with_one_slot(stall_timeout: Duration) -> Farm {
    Farm::configured(|config| {
        (config.scheduler.download_slots, config.scheduler.upload_slots) = (1, 1);
        config.scheduler.stall_timeout = stall_timeout;
    })
    .await
}

async fn download(farm: &Farm, object: &Object) -> Content {
    farm.service.export_paths(&farm.admin, paths(&[object])).await.unwrap()
}

#[tokio::test]
async fn a_large_download_waits_for_the_slot_and_a_small_one_does_not() {
    let farm = with_one_slot(2 * PATIENCE).await;
    let (small, large) = (text("small", &[]), text(noise(LARGE), &[]));
    farm.import(&[&small, &large]).await.unwrap();
    let (_never_read, mut first) = (download(&farm, &large).await, download(&farm, &large).await);
    soon(first.next()).await.unwrap().unwrap();

    let name = format!("{}.nar.zst", large.0.path.hash_part());
    let nar = farm.service.nar(Some(&farm.admin), &name).await.unwrap();
    let (bytes, second) = (nar.file.bytes, farm.service.read_nar(nar, None).await.unwrap());
    let second = waiting(whole(second)).await;
    soon(farm.export(paths(&[&small]))).await;
    drop(first);
    assert_eq!(soon(second).await.unwrap().len() as u64, bytes);
}

#[tokio::test]
async fn a_large_upload_waits_for_the_slot_and_a_small_one_does_not() {
    let farm = with_one_slot(2 * PATIENCE).await;
    let content = noise(LARGE);
    let digest = tally_nix::hash::sha256(&content);
    let (reached, holding) = tokio::sync::oneshot::channel();
    let hang = stream::once(async move {
        reached.send(()).unwrap();
        std::future::pending().await
    });
    let mut first =
        Box::pin(farm.service.put_blob(&farm.admin, digest, in_pieces(&content).chain(hang)));
    tokio::select! {
        _ = &mut first => panic!("it cannot have ended"),
        _ = soon(holding) => {}
    }

    let bundle = bundle_of(&[&text(&content, &[])]).await;
    let second = waiting(farm.import_bytes(&bundle)).await;
    soon(farm.import(&[&text("small", &[])])).await.unwrap();
    let second = waiting(second).await;
    drop(first);
    soon(second).await.unwrap();
}

#[tokio::test]
async fn a_transfer_that_stands_still_is_cut_and_loses_its_slot() {
    let farm = with_one_slot(Duration::from_secs(1)).await;
    let large = text(noise(LARGE), &[]);
    let start = in_pieces(&bundle_of(&[&large]).await[..LARGE - 9]).chain(stream::pending());
    let cut = soon(farm.service.import_paths(&farm.admin, Uploader::default(), start)).await;
    assert!(cut.unwrap_err().message.contains("it stood still for 1 s"));
    soon(farm.import(&[&large])).await.unwrap();

    let mut idle = download(&farm, &large).await;
    soon(idle.next()).await.unwrap().unwrap();
    soon(whole(download(&farm, &large).await)).await.unwrap();
    assert_eq!(whole(idle).await.unwrap_err().to_string(), "it stood still for 1 s");
}
