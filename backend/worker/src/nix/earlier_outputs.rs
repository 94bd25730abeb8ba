//! Outputs that are in the store before their build: from an attempt that was lost, from the farm,
//! or from whoever shares the store. Nix would keep them, and build only the others.

use std::collections::HashSet;
use std::slice::from_ref;

use tally_model::nix::{DerivationWork, StorePath};
use tally_nix::daemon::{Connection, DaemonError, Registration};

use super::session::store_fault;
use super::transfer::Upload;
use super::{Nix, Session};
use crate::attempt::Attempt;
use crate::error::Failure;

impl Nix {
    /// Says how to upload such outputs, if they are the farm's copies, or one build here made them
    /// all from the inputs that the farm serves. Otherwise they are removed, to be built.
    pub(super) async fn reuse_outputs(
        &self,
        session: &mut Session,
        work: &DerivationWork,
        attempt: &Attempt,
    ) -> Result<Option<Upload>, Failure> {
        let outputs = Vec::from_iter(work.outputs.values().cloned());
        let looking = async { rooted(session, &outputs).await.map_err(store_fault) };
        let mut found = attempt.unless_halted(looking).await?;
        if let Some(tree) = found.iter().find(|it| self.is_fetched_tree(it)) {
            let why = "it may have been fetched with credentials that this build lacks";
            return self.discard(session, from_ref(&tree.info), why, attempt).await.map(|()| None);
        }
        if found.len() == outputs.len() && found.iter().all(|it| it.info.ca.is_some()) {
            return Ok(Some(Upload::Built(None)));
        }
        if found.len() == outputs.len()
            && attempt.unless_halted(self.is_served(session, &outputs, attempt)).await?
        {
            return Ok(Some(Upload::Substituted));
        }
        if one_build_at(&found, &outputs).is_some() {
            let (_, inputs) = self.pull(session, &work.inputs, attempt).await?;
            // To replace an input is to delete the outputs that refer to it.
            found = rooted(session, &outputs).await.map_err(store_fault)?;
            let inputs_at = last_entry(session, &work.inputs).await.map_err(store_fault)?;
            if one_build_at(&found, &outputs).is_some_and(|built_at| built_at >= inputs_at) {
                return Ok(Some(Upload::Built(Some(inputs))));
            }
        }
        if !found.is_empty() {
            let copies = Vec::from_iter(found.into_iter().map(|it| it.info));
            let why = "all outputs must come from one build, on the farm's inputs";
            self.discard(session, &copies, why, attempt).await?;
        }
        Ok(None)
    }

    /// Whether the worker got a path as a flake's source, which no build has made.
    fn is_fetched_tree(&self, Registration { info, entered_secs, .. }: &Registration) -> bool {
        info.path.name() == "source"
            && info.ca.is_some()
            && info.deriver.is_none()
            && self.own_paths.contains(&info.path, *entered_secs)
    }
}

/// When the store registered these outputs, if a build of its own made them all. Nix registers
/// those of one build together.
fn one_build_at(found: &[Registration], outputs: &[StorePath]) -> Option<u64> {
    let secs = found.first().filter(|_| found.len() == outputs.len())?.entered_secs;
    found.iter().all(|it| it.is_built_here && it.entered_secs == secs).then_some(secs)
}

/// Those of the paths that the store has, and now keeps.
async fn rooted(
    store: &mut Connection,
    paths: &[StorePath],
) -> Result<Vec<Registration>, DaemonError> {
    store.add_temp_roots(paths).await?;
    Ok(store.registrations(paths).await?.into_iter().flatten().collect())
}

/// When the last path of these closures entered the store.
async fn last_entry(store: &mut Connection, roots: &[StorePath]) -> Result<u64, DaemonError> {
    let (mut level, mut seen, mut last_secs) = (roots.to_vec(), HashSet::new(), 0);
    while !level.is_empty() {
        let found = Vec::from_iter(store.registrations(&level).await?.into_iter().flatten());
        last_secs = found.iter().map(|it| it.entered_secs).fold(last_secs, u64::max);
        let references = found.into_iter().flat_map(|it| it.info.references);
        level = references.filter(|path| seen.insert(path.clone())).collect();
    }
    Ok(last_secs)
}
