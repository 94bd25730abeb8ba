//! Downloading closures from the farm to a local store.

use std::collections::BTreeSet;

use tally_client::{Client, ClientError};
use tally_model::nix::{PathInfo, StorePath};
use tally_protocol::nix::{Closure, MAX_PATHS, Paths};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use super::direct::{Direct, in_bucket};
use super::{Amount, CopyError, Meter, PIPE_BYTES, Progress, bundles};
use crate::bundle::{self, Record};
use crate::daemon::{Connection, DaemonError};
use crate::scratch::scratch_directory;
use crate::signing::{PublicKey, is_signed};

/// Downloads what the store lacks of the closure of `roots`, and says how much that was. The whole
/// closure then stays until the connection ends. If the store has the roots, the farm is not asked.
pub async fn pull(
    store: &mut Connection,
    farm: &Client,
    roots: &[StorePath],
    progress: impl FnMut(Progress),
) -> Result<Amount, CopyError> {
    pull_checked(store, farm, roots, None, progress).await
}

/// A [`pull`] that stops at the first path that none of these keys has signed.
pub async fn pull_signed(
    store: &mut Connection,
    farm: &Client,
    roots: &[StorePath],
    keys: &[PublicKey],
    progress: impl FnMut(Progress),
) -> Result<Amount, CopyError> {
    pull_checked(store, farm, roots, Some(keys), progress).await
}

async fn pull_checked(
    store: &mut Connection,
    farm: &Client,
    roots: &[StorePath],
    keys: Option<&[PublicKey]>,
    progress: impl FnMut(Progress),
) -> Result<Amount, CopyError> {
    // Rooted before the store is asked, or a collection could make its answer untrue.
    store.add_temp_roots(roots).await?;
    let valid = store.valid_paths(roots).await?;
    let absent = Vec::from_iter(roots.iter().filter(|root| !valid.contains(root)).cloned());
    let Closure { paths: mut wanted, bucket, .. } = closure(farm, &absent).await?;
    store.add_temp_roots(&paths_of(&wanted)).await?;
    let valid = store.valid_paths(&paths_of(&wanted)).await?;
    wanted.retain(|info| !valid.contains(&info.path));
    let mut meter = Meter::start(&wanted, progress);
    let direct = Direct::new(farm.clone(), scratch_directory());
    let is_small = |info: &PathInfo| !bucket.contains_key(&info.path);
    for infos in wanted.chunk_by(|one, next| is_small(one) && is_small(next)) {
        let Some((info, url)) = infos.first().and_then(|it| Some((it, bucket.get(&it.path)?)))
        else {
            add_from_farm(store, farm, infos, keys, &mut meter).await?;
            continue;
        };
        check_signed(farm, info, keys)?;
        let spooled = direct.download(info, &in_bucket(url.clone())).await?;
        store
            .add_nar(info, meter.watch(spooled.read().await.map_err(DaemonError::Stream)?))
            .await?;
        meter.add(1, 0);
    }
    Ok(meter.progress.done)
}

/// Downloads these paths into the store, in this order.
pub(super) async fn add_from_farm(
    store: &mut Connection,
    farm: &Client,
    wanted: &[PathInfo],
    keys: Option<&[PublicKey]>,
    meter: &mut Meter<impl FnMut(Progress)>,
) -> Result<(), CopyError> {
    for infos in bundles(wanted) {
        let mut reader = export(farm, paths_of(infos)).await?;
        for PathInfo { path, references, .. } in infos {
            let record = record_of(&mut reader, path).await?;
            let info = record.info().clone();
            check_signed(farm, &info, keys)?;
            if info.references != *references {
                return Err(failed_download(path, "the farm has taken another upstream's copy"));
            }
            let (mut sink, nar) = tokio::io::duplex(PIPE_BYTES);
            let download = async move { record.copy_nar(&mut sink).await };
            match tokio::join!(download, store.add_nar(&info, meter.watch(nar))) {
                (Ok(()) | Err(bundle::Error::Write { .. }), added) => added?,
                (Err(error), _) => return Err(failed_download(path, error)),
            }
            meter.add(1, 0);
        }
        finish(reader).await;
    }
    Ok(())
}

fn check_signed(
    farm: &Client,
    info: &PathInfo,
    keys: Option<&[PublicKey]>,
) -> Result<(), ClientError> {
    if keys.is_none_or(|keys| is_signed(info, keys)) {
        return Ok(());
    }
    let cause = format!("it sent {} without a good signature", info.path);
    Err(ClientError::Unexpected { url: farm.url().into(), cause })
}

/// The text of a `.drv` file in the farm's cache, without anything that it refers to.
pub async fn derivation_text(farm: &Client, path: &StorePath) -> Result<Vec<u8>, CopyError> {
    text_in(export(farm, vec![path.clone()]).await?, path).await
}

/// The text of the `.drv` file that a bundle holds.
pub async fn text_in(
    mut reader: bundle::Reader<impl AsyncRead + Unpin>,
    path: &StorePath,
) -> Result<Vec<u8>, CopyError> {
    let record = record_of(&mut reader, path).await?;
    let text = record.into_text().await.map_err(|error| failed_download(path, error))?;
    finish(reader).await;
    Ok(text)
}

/// Writes the NAR of a path in the farm's cache, less the `written_bytes` that an earlier call
/// has written, and keeps that count up to date. It does not flush.
pub async fn resume_nar(
    farm: &Client,
    path: &StorePath,
    written_bytes: &mut u64,
    sink: &mut (impl AsyncWrite + Unpin),
) -> Result<(), CopyError> {
    let mut reader = export(farm, vec![path.clone()]).await?;
    let mut record = record_of(&mut reader, path).await?;
    let mut repeated_bytes = *written_bytes;
    while let Some(chunk) = record.chunk().await.map_err(|error| failed_download(path, error))? {
        let (repeated, new) = chunk.split_at(repeated_bytes.min(chunk.len() as u64) as usize);
        repeated_bytes -= repeated.len() as u64;
        sink.write_all(new).await.map_err(DaemonError::Stream)?;
        *written_bytes += new.len() as u64;
    }
    finish(reader).await;
    Ok(())
}

/// The farm's closure of these roots, or an error if it lacks any path of it.
pub(super) async fn closure(farm: &Client, roots: &[StorePath]) -> Result<Closure, CopyError> {
    let (mut all, mut seen) = (Closure::default(), BTreeSet::new());
    for chunk in roots.chunks(MAX_PATHS) {
        let closure = farm.get_closure(&Paths { paths: chunk.into() }).await?;
        if let Some(path) = closure.missing.into_iter().next() {
            return Err(CopyError::NotInCache(path));
        }
        all.paths.extend(closure.paths.into_iter().filter(|info| seen.insert(info.path.clone())));
        all.upstream.extend(closure.upstream);
        all.bucket.extend(closure.bucket);
    }
    Ok(all)
}

pub(super) fn paths_of(infos: &[PathInfo]) -> Vec<StorePath> {
    infos.iter().map(|info| info.path.clone()).collect()
}

pub(super) async fn export(
    farm: &Client,
    paths: Vec<StorePath>,
) -> Result<bundle::Reader<impl AsyncRead + Unpin + use<>>, CopyError> {
    Ok(bundle::Reader::new(farm.export_paths(&Paths { paths }).open().await?))
}

pub(super) async fn record_of<'a, R: AsyncRead + Unpin>(
    reader: &'a mut bundle::Reader<R>,
    path: &StorePath,
) -> Result<Record<'a, R>, CopyError> {
    match reader.next().await.map_err(|error| failed_download(path, error))? {
        Some(record) if record.info().path == *path => Ok(record),
        _ => Err(failed_download(path, "the farm sent something else in its place")),
    }
}

/// Reads up to the end mark, so that the HTTP connection can be used again. All that was wanted
/// has arrived and been checked by now, so an error does not matter.
pub(super) async fn finish(mut reader: bundle::Reader<impl AsyncRead + Unpin>) {
    let _ = reader.next().await;
}

pub(super) fn failed_download(path: &StorePath, cause: impl ToString) -> CopyError {
    CopyError::Download { path: path.clone(), cause: cause.to_string() }
}
