//! Small inputs that go with an assignment, and small outputs and logs that come with a result.
//!
//! Each takes the same way in or out as it would in a request of its own, with the same checks.

use std::collections::BTreeSet;
use std::io;

use bytes::Bytes;
use futures_util::future::{join_all, try_join_all};
use futures_util::{Stream, TryStreamExt, stream};
use sha2::{Digest as _, Sha256};
use tally_model::nix::StorePath;
use tally_model::record::Work;
use tally_model::{AttemptId, Digest, File, Outcome};
use tally_protocol::api::{Digests, ErrorCode, LogAppend};
use tally_protocol::enclosed::{
    EnclosedInputs, EnclosedOutputs, EnclosedPaths, Encoded, MAX_ENCLOSED_BYTES, MAX_ENCLOSED_FILES,
};
use tally_protocol::nix::Uploader;
use tally_protocol::poll::{Assignment, AttemptResult};

use crate::{Authorised, Content, Fleet, Result, can};

impl Fleet {
    /// Adds what is small of an assignment's inputs. What cannot be read is left for the worker to
    /// ask for.
    pub(super) async fn enclose(
        &self,
        caller: &Authorised<can::Work>,
        assignment: &mut Assignment,
    ) {
        let mut enclosed = EnclosedInputs::default();
        match &assignment.work {
            Work::Command(work) if assignment.missing_bytes != Some(0) => {
                enclosed.blobs = self.small_files(caller, &work.inputs).await;
            }
            Work::Derivation(work) => {
                let file = work.resolved.as_ref().unwrap_or(&work.derivation);
                enclosed.derivation = self.small_path(file).await;
            }
            _ => {}
        }
        assignment.enclosed = Some(enclosed);
    }

    async fn small_files(&self, caller: &Authorised<can::Work>, files: &[File]) -> Vec<Encoded> {
        let smallest_first =
            BTreeSet::from_iter(files.iter().map(|file| (file.bytes, file.digest)));
        let fitting =
            smallest_first.into_iter().scan(MAX_ENCLOSED_BYTES, |room, (bytes, digest)| {
                *room = room.checked_sub(bytes)?;
                Some(digest)
            });
        let read = async |digest| {
            whole(self.artifacts.blob(&caller.also().ok()?, digest).await.ok()?.1).await
        };
        join_all(fitting.take(MAX_ENCLOSED_FILES).map(read)).await.into_iter().flatten().collect()
    }

    async fn small_path(&self, path: &StorePath) -> Option<Encoded> {
        whole(self.artifacts.export_if_within(path, MAX_ENCLOSED_BYTES).await?).await
    }

    /// Stores what a result encloses, and fails the result if its outputs are refused. After an
    /// error, the worker should bring it again.
    pub(super) async fn store_enclosed(
        &self,
        caller: &Authorised<can::Work>,
        ledger: &str,
        attempt: AttemptId,
        result: &mut AttemptResult,
    ) -> Result<()> {
        let Some(enclosed) = result.enclosed.take() else { return Ok(()) };
        let EnclosedOutputs { log, blobs, paths } = *enclosed;
        let store_log = async {
            let Some(Encoded(log)) = log else { return Ok(()) };
            let whole = LogAppend { offset: 0, last: true };
            self.logs.append_log(caller, attempt, whole, log.into()).await.map(drop)
        };
        let store_paths = async {
            let Some(EnclosedPaths { bundle, inputs, cache_epoch }) = paths else { return Ok(()) };
            let uploader = Uploader {
                attempt: Some(attempt),
                ledger: Some(ledger.into()),
                inputs,
                cache_epoch,
            };
            self.artifacts.import_paths(&caller.also()?, uploader, content(bundle)).await.map(drop)
        };
        let (log, paths, blobs) =
            tokio::join!(store_log, store_paths, self.store_blobs(caller, blobs));
        // A log that is refused for good costs no result.
        let log =
            log.or_else(|it| if it.code == ErrorCode::Unavailable { Err(it) } else { Ok(()) });
        let Err(error) = paths.and(blobs).and(log) else { return Ok(()) };
        let outcome = match error.code {
            // Once the attempt has been given up on, its result is only acknowledged.
            ErrorCode::Unavailable if caller.check_attempt(attempt).await? => return Err(error),
            ErrorCode::TooLarge => Outcome::Failed,
            _ => Outcome::Lost,
        };
        let message = format!("cannot upload an output: {error}");
        *result =
            AttemptResult { measured: result.measured, ..AttemptResult::new(outcome, message) };
        Ok(())
    }

    async fn store_blobs(&self, caller: &Authorised<can::Work>, blobs: Vec<Encoded>) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let digests = Vec::from_iter(blobs.iter().map(|it| Digest(Sha256::digest(&it.0).into())));
        let (caller, asked) = (caller.also()?, Digests { digests: digests.clone() });
        let missing = self.artifacts.missing_blobs(&caller, asked).await?.digests;
        let new = digests.into_iter().zip(blobs).filter(|(digest, _)| missing.contains(digest));
        let puts =
            new.map(|(digest, blob)| self.artifacts.put_blob(&caller, digest, content(blob)));
        try_join_all(puts).await.map(drop)
    }
}

fn content(Encoded(bytes): Encoded) -> impl Stream<Item = io::Result<Bytes>> {
    stream::iter([Ok(bytes.into())])
}

async fn whole(content: Content) -> Option<Encoded> {
    content.map_ok(Vec::from).try_concat().await.ok().map(Encoded)
}
