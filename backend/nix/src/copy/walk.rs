//! Finding what the farm lacks of a closure, and an order in which to send it.

use std::collections::{BTreeMap, BTreeSet};

use tally_client::Client;
use tally_model::nix::{PathInfo, StorePath};
use tally_protocol::nix::{MAX_PATHS, Paths};

use super::CopyError;
use crate::daemon::Connection;

/// A question with this many paths is worth its round trip, so it looks no further ahead.
const ENOUGH_PATHS: usize = 1000;

/// What the farm lacks of the closure of `roots`.
///
/// The farm sees to the closure of every path that it holds, so the walk ends at those. Each question
/// looks twice as many levels ahead as the one before, so that a deep graph takes only a few.
pub(super) async fn lacking(
    store: &mut Connection,
    farm: &Client,
    roots: &[StorePath],
) -> Result<Vec<PathInfo>, CopyError> {
    let (mut seen, mut lacking) = (BTreeSet::new(), Vec::new());
    let mut level: Vec<_> =
        roots.iter().filter(|&root| seen.insert(root.clone())).cloned().collect();
    let mut levels_ahead = 0;
    while !level.is_empty() {
        let mut asked = level.clone();
        for _ in 0..levels_ahead {
            if level.is_empty() || asked.len() >= ENOUGH_PATHS {
                break;
            }
            level = unseen_references(store.path_infos(&level).await?.iter().flatten(), &mut seen);
            asked.extend_from_slice(&level);
        }
        let mut missing = Vec::new();
        for chunk in asked.chunks(MAX_PATHS) {
            let answer = farm.find_missing_paths(&Paths { paths: chunk.into() }).await?;
            let answer = BTreeSet::from_iter(answer.paths);
            missing.extend(chunk.iter().filter(|path| answer.contains(path)).cloned());
        }
        let infos = infos(store, &missing).await?;
        level = unseen_references(&infos, &mut seen);
        lacking.extend(infos);
        levels_ahead = (levels_ahead * 2 + 1).min(ENOUGH_PATHS);
    }
    Ok(lacking)
}

/// What the store knows of paths that it must have.
pub(super) async fn infos(
    store: &mut Connection,
    paths: &[StorePath],
) -> Result<Vec<PathInfo>, CopyError> {
    let infos = store.path_infos(paths).await?.into_iter().zip(paths);
    infos.map(|(info, path)| info.ok_or_else(|| CopyError::NotInStore(path.clone()))).collect()
}

fn unseen_references<'a>(
    infos: impl IntoIterator<Item = &'a PathInfo>,
    seen: &mut BTreeSet<StorePath>,
) -> Vec<StorePath> {
    let references = infos.into_iter().flat_map(|info| &info.references);
    references.filter(|&path| seen.insert(path.clone())).cloned().collect()
}

/// Sorts paths so that each comes once, and after those that it refers to.
pub(super) fn references_first(infos: Vec<PathInfo>) -> Vec<PathInfo> {
    let mut waiting: BTreeMap<_, _> =
        infos.into_iter().map(|info| (info.path.clone(), info)).collect();
    let (mut ordered, mut stack) = (Vec::new(), Vec::new());
    while let Some((_, root)) = waiting.pop_first() {
        stack.push((root, 0));
        while let Some((info, next)) = stack.pop() {
            let Some(reference) = info.references.get(next) else {
                ordered.push(info);
                continue;
            };
            let below = waiting.remove(reference);
            stack.push((info, next + 1));
            stack.extend(below.map(|below| (below, 0)));
        }
    }
    ordered
}
