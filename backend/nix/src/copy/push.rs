//! Uploading closures from a local store to the farm.

use std::io;

use tally_client::{Client, ClientError, Upload};
use tally_model::nix::{PathInfo, StorePath};
use tally_protocol::nix::{Paths, Uploader};

use super::{Amount, CopyError, Meter, PIPE_BYTES, Progress, bundles, walk};
use crate::bundle;
use crate::daemon::{Connection, DaemonError};

/// Sending this much in vain costs about as little as asking first.
const UNASKED_BYTES: u64 = 1 << 20;

/// Uploads what the farm lacks of the closure of `roots`, and says how much that was.
///
/// With an `uploader` the roots are taken for a build's outputs, whose references the farm knows,
/// and small ones are sent without asking. That makes most uploads a single request, and leaves
/// what they refer to at its upstream. If the farm lacks one output it gets all, in one request,
/// since it must not mix those of two builds.
pub async fn push(
    store: &mut Connection,
    farm: &Client,
    roots: &[StorePath],
    uploader: Option<&Uploader>,
    mut progress: impl FnMut(Progress),
) -> Result<Amount, CopyError> {
    store.add_temp_roots(roots).await?;
    if uploader.is_some()
        && let Some(outputs) = outputs(store, farm, roots).await?
    {
        match send(store, farm, outputs, roots, uploader, &mut progress).await {
            // The farm may lack something that the outputs refer to, after all.
            Err(CopyError::Farm(error @ ClientError::Refused { .. })) if !error.is_transient() => {}
            result => return result,
        }
    }
    let lacking = walk::lacking(store, farm, roots).await?;
    send(store, farm, lacking, roots, uploader, progress).await
}

/// A bundle of exactly these paths, unless their NARs have more than so many bytes together.
pub async fn small_bundle(
    store: &mut Connection,
    paths: &[StorePath],
    most_bytes: u64,
) -> Result<Option<Vec<u8>>, CopyError> {
    let infos = walk::references_first(walk::infos(store, paths).await?);
    if Amount::of(&infos).bytes > most_bytes {
        return Ok(None);
    }
    let broken = |error| unreadable(io::Error::other(error));
    let mut writer = bundle::Writer::new(Vec::new());
    for info in &infos {
        writer.add_nar(info, store.nar(info).await?).await.map_err(broken)?;
    }
    writer.finish().await.map(Some).map_err(broken)
}

/// The roots that are worth sending without asking first, if they can be a build's outputs.
async fn outputs(
    store: &mut Connection,
    farm: &Client,
    roots: &[StorePath],
) -> Result<Option<Vec<PathInfo>>, CopyError> {
    if roots.iter().any(StorePath::is_derivation) {
        return Ok(None);
    }
    let infos: Option<Vec<_>> = store.path_infos(roots).await?.into_iter().collect();
    let Some(mut infos) = infos else { return Ok(None) };
    let built_here = infos.iter().all(|info| info.signatures.is_empty());
    if !built_here || Amount::of(&infos).bytes > UNASKED_BYTES {
        let lacking = farm.find_missing_paths(&Paths { paths: roots.into() }).await?;
        infos.retain(|info| lacking.paths.contains(&info.path));
    }
    Ok(Some(infos))
}

async fn send(
    store: &mut Connection,
    farm: &Client,
    mut infos: Vec<PathInfo>,
    roots: &[StorePath],
    uploader: Option<&Uploader>,
    progress: impl FnMut(Progress),
) -> Result<Amount, CopyError> {
    let is_output = |info: &PathInfo| info.ca.is_none() && roots.contains(&info.path);
    let has_outputs = uploader.is_some() && infos.iter().any(is_output);
    if has_outputs {
        let others = roots.iter().filter(|root| infos.iter().all(|info| info.path != **root));
        let others = Vec::from_iter(others.cloned());
        infos.extend(walk::infos(store, &others).await?);
    }
    let infos = walk::references_first(infos);
    let uploader = uploader.cloned().unwrap_or_default();
    let mut meter = Meter::start(&infos, progress);
    let requests = if has_outputs { vec![&infos[..]] } else { bundles(&infos).collect() };
    for bundle in requests {
        send_bundle(store, farm, bundle, &uploader, &mut meter).await?;
    }
    Ok(meter.progress.done)
}

async fn send_bundle(
    store: &mut Connection,
    farm: &Client,
    infos: &[PathInfo],
    uploader: &Uploader,
    meter: &mut Meter<impl FnMut(Progress)>,
) -> Result<(), CopyError> {
    let (sink, body) = tokio::io::duplex(PIPE_BYTES);
    let mut upload = farm.import_paths(uploader, Upload::new(body)).into_future();
    let mut writer = bundle::Writer::new(sink);
    for info in infos {
        let mut nar = store.nar(info).await?;
        let early_answer = tokio::select! {
            answer = &mut upload => answer,
            written = writer.add_nar(info, meter.watch(&mut nar)) => match written {
                Ok(()) => {
                    meter.add(1, 0);
                    continue;
                }
                // The request has dropped its body, and reports the cause itself.
                Err(bundle::Error::Write { .. }) => upload.await,
                Err(bundle::Error::Read { cause, .. }) => return Err(unreadable(cause)),
                Err(error) => return Err(unreadable(io::Error::other(error))),
            },
        };
        // Closing the connection instead would release the roots of what is yet to be uploaded.
        tokio::io::copy(&mut nar, &mut tokio::io::sink()).await.map_err(unreadable)?;
        return check_answer(farm, infos, early_answer?);
    }
    let answer = tokio::select! {
        answer = &mut upload => answer,
        sink = writer.finish() => {
            drop(sink);
            upload.await
        }
    };
    check_answer(farm, infos, answer?)
}

fn unreadable(cause: io::Error) -> CopyError {
    DaemonError::Stream(cause).into()
}

fn check_answer(farm: &Client, sent: &[PathInfo], stored: Paths) -> Result<(), CopyError> {
    match sent.iter().find(|info| !stored.paths.contains(&info.path)) {
        None => Ok(()),
        Some(PathInfo { path, .. }) => {
            let cause = format!("it neither stored nor refused {path}");
            Err(ClientError::Unexpected { url: farm.url().into(), cause }.into())
        }
    }
}
