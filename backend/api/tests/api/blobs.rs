use axum::Router;
use sha2::{Digest as _, Sha256};
use tally_api::testing::Farm;
use tally_model::{Blob, Digest};

use crate::{as_admin, refusal};

async fn put(farm: &Farm, named_as: &[u8], content: &[u8]) -> (Digest, reqwest::Response) {
    let digest = Digest(Sha256::digest(named_as).into());
    let request = as_admin(farm, &format!("PUT /api/v1/blobs/{digest}")).body(content.to_vec());
    (digest, request.send().await.unwrap())
}

#[tokio::test]
async fn a_large_blob_comes_back_as_it_went() {
    let farm = Farm::start().await;
    let content = b"<html>".repeat(1 << 20);
    let blob: Blob = put(&farm, &content, &content).await.1.json().await.unwrap();
    assert_eq!(farm.admin.missing_blobs(&[blob.digest]).await.unwrap(), []);
    let response = as_admin(&farm, &format!("GET /api/v1/blobs/{}", blob.digest)).send().await;
    let response = response.unwrap();
    assert_eq!(response.content_length(), Some(blob.bytes));
    assert_eq!(response.headers()["content-type"], "application/octet-stream");
    assert!(response.bytes().await.unwrap() == content);
}

#[tokio::test]
async fn a_mismatching_or_oversized_blob_is_refused_with_its_reason_and_not_kept() {
    let farm = Farm::start_with(|config| config.max_blob_bytes = 1000, |_| Router::new()).await;
    // Far more than the sockets hold, so the refusal comes while the sender is still sending.
    let large = vec![0; 16 << 20];
    let cases: [(&[u8], &[u8], _); 2] = [(b"one", b"another", 400), (&large, &large, 413)];
    for (named_as, content, status) in cases {
        let (digest, response) = put(&farm, named_as, content).await;
        assert_eq!(refusal(response).await.0, status);
        assert_eq!(farm.admin.missing_blobs(&[digest]).await.unwrap(), [digest]);
    }
}

#[tokio::test]
async fn the_longest_question_fits_in_a_body() {
    let digests = vec![Digest([1; 32]); tally_protocol::api::MAX_DIGESTS];
    assert!(Farm::start().await.admin.missing_blobs(&digests).await.unwrap() == digests);
}
