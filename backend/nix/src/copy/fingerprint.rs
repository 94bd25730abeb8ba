//! One hash for the content of a whole closure. Two stores agree on it only if they have the same
//! copy of every path.

use std::collections::{BTreeSet, HashMap};

use tally_model::Digest;
use tally_model::nix::{PathInfo, StorePath};

use crate::hash::Sha256;

/// The fingerprints of some paths' closures.
#[derive(Clone, Debug, Default)]
pub struct Fingerprints(HashMap<StorePath, Digest>);

impl Fingerprints {
    /// Adds paths, each after all that it refers to.
    pub fn add<'a>(&mut self, infos: impl IntoIterator<Item = &'a PathInfo>) {
        for PathInfo { path, nar_hash, references, .. } in infos {
            let mut hash = Sha256::default();
            hash.update(&nar_hash.0);
            hash.update(&self.of_all(references.iter().filter(|other| *other != path)).0);
            self.0.insert(path.clone(), hash.finish());
        }
    }

    /// The fingerprint of these closures together. A path that was not added gives one that no
    /// store has.
    pub fn of_all<'a>(&self, paths: impl IntoIterator<Item = &'a StorePath>) -> Digest {
        let mut hash = Sha256::default();
        for path in BTreeSet::from_iter(paths) {
            hash.update(&self.of(path).0);
        }
        hash.finish()
    }

    pub(super) fn of(&self, path: &StorePath) -> Digest {
        self.0.get(path).copied().unwrap_or(Digest([0; 32]))
    }

    pub(super) fn insert(&mut self, path: StorePath, fingerprint: Digest) {
        self.0.insert(path, fingerprint);
    }
}
