//! Locking a flake, and getting it and all its inputs into the store.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tally_model::nix::{FetchWork, Source, StorePath};

use super::command::check_mention;
use super::literal::quoted;
use super::lock::Metadata;
use super::reference::{Location, at_revision, check_reference, decoded, without_submodules};
use super::session::{Error, Runner, Session};

const HASH_PARAMETER: &str = "?narHash=";

#[derive(Deserialize)]
struct Archived {
    path: StorePath,
    #[serde(default)]
    inputs: BTreeMap<String, Archived>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prefetched {
    store_path: StorePath,
    hash: String,
}

impl<R: Runner> Session<'_, R> {
    /// Gets the flake as it is now, or at its revision. Nothing that is refused is among the
    /// source's paths, or shows in the log or the error. `report` hears the revision that it is at
    /// now, even if the flake is broken there.
    pub async fn fetch<Reported: Future<Output = Result<(), R::Stop>>>(
        &self,
        work: &FetchWork,
        report: impl FnOnce(String) -> Reported,
    ) -> Result<Source, Error<R::Stop>> {
        let allowed = &work.allowed_paths;
        // A path may be allowed under another name, which only the disk knows.
        match Location::of(&work.flake) {
            Location::Local(_) => {
                check_mention(&work.flake, allowed, "the flake")?;
                check_reference(&work.flake, &["/".into()])?;
            }
            _ => check_reference(&work.flake, allowed)?,
        }
        let reference = match &work.revision {
            Some(revision) => at_revision(&work.flake, revision)?,
            None => work.flake.clone(),
        };

        if let Some(home) = self.home.for_repository.as_deref() {
            // From then on Nix has the commit in its cache, and needs no login for it. The commit
            // chooses its submodules, so that login must not reach those.
            Session { home, ..*self }.tree(&without_submodules(&reference), allowed).await?;
        }
        let mut locked = self.lock(&reference, allowed).await;
        let found = match &locked {
            _ if work.revision.is_some() => None,
            Ok(metadata) => metadata.revision().map(String::from),
            Err(Error::Flake(_)) => match self.tree(&work.flake, allowed).await {
                Err(Error::Flake(_)) => None,
                tree => tree?.and_then(|tree| tree.revision().map(String::from)),
            },
            Err(_) => None,
        };
        if let Some((pinned, revision)) =
            found.and_then(|it| Some((at_revision(&work.flake, &it).ok()?, it)))
        {
            report(revision).await.map_err(Error::Stopped)?;
            if locked.is_err() {
                // The head may have moved since the first try.
                locked = self.lock(&pinned, allowed).await;
            }
        }
        let mut metadata = locked?;
        let mut paths = self.store_trees(&mut metadata, allowed).await?;
        self.write_flake("offline", metadata.offline_flake()?).await?;
        let Prefetched { store_path, hash } =
            self.flake_command(&["prefetch", "path:./offline"], allowed).await?;
        let hash = utf8_percent_encode(&hash, NON_ALPHANUMERIC).to_string().replace("%2D", "-");
        let locked = format!("path:{store_path}{HASH_PARAMETER}{hash}");
        self.keep(std::slice::from_ref(&store_path)).await?;
        paths.push(store_path);
        paths.sort();
        paths.dedup();
        let revision = metadata.revision().map(String::from);
        let at = revision.as_ref().map(|revision| format!(" at {revision}")).unwrap_or_default();
        self.runner.log(&format!("fetched the flake{at} as {locked}"));
        Ok(Source { locked, revision, paths })
    }

    /// Fetches what a reference leads to, without reading its `flake.nix`.
    async fn tree(
        &self,
        reference: &str,
        allowed: &[String],
    ) -> Result<Option<Metadata>, Error<R::Stop>> {
        let scheme = if reference.starts_with('/') { "git+file://" } else { "" };
        let url = quoted(&format!("{scheme}{reference}"));
        let text =
            format!("{{ inputs.tree = {{ url = {url}; flake = false; }}; outputs = _: {{ }}; }}");
        self.write_flake("head", [("flake.nix", text)]).await?;
        let metadata =
            self.flake_command::<Metadata>(&["metadata", "--refresh", "path:./head"], allowed);
        Ok(metadata.await?.into_input("tree"))
    }

    /// The flake's inputs as its lock file has them, and the others as they are now.
    pub(super) async fn lock(
        &self,
        reference: &str,
        allowed: &[String],
    ) -> Result<Metadata, Error<R::Stop>> {
        let lock = ["metadata", "--no-write-lock-file", "--refresh", "--", reference];
        self.flake_command(&lock, allowed).await
    }

    /// Checks the trees of a graph, and gets them into the store.
    pub(super) async fn store_trees(
        &self,
        metadata: &mut Metadata,
        allowed: &[String],
    ) -> Result<Vec<StorePath>, Error<R::Stop>> {
        metadata.check(allowed)?;
        for (key, reference) in metadata.unpinned() {
            let Prefetched { store_path, hash } =
                self.flake_command(&["prefetch", "--", &reference], allowed).await?;
            self.keep(&[store_path]).await?;
            metadata.set_hash(&key, hash);
        }
        // Nix itself fetches only the inputs that are used, so flakes with dead ones are about.
        // Halving finds those in few tries.
        let all: Vec<String> = metadata.trees().map(|(key, _)| key.into()).collect();
        let (mut groups, mut paths) = (vec![all.as_slice()], Vec::new());
        while let Some(keys) = groups.pop() {
            match (self.archive(metadata, keys, allowed).await, keys) {
                (Err(Error::Flake(error_text)), [key]) => {
                    self.runner.log(&format!("warning: {}", metadata.give_up(key, error_text)?));
                }
                (Err(Error::Flake(_)), [_, _, ..]) => {
                    groups.extend(keys.chunks(keys.len().div_ceil(2)))
                }
                (archived, _) => paths.extend(archived?),
            }
        }
        for (_, tree) in metadata.trees().filter(|(_, tree)| tree.has_submodules()) {
            self.check_submodules(tree, allowed).await?;
        }
        Ok(paths)
    }

    async fn archive(
        &self,
        metadata: &Metadata,
        keys: &[String],
        allowed: &[String],
    ) -> Result<Vec<StorePath>, Error<R::Stop>> {
        self.write_flake("trees", metadata.archive_flake(keys)).await?;
        let archive = ["archive", "--no-update-lock-file", "path:./trees"];
        let archived: Archived = self.flake_command(&archive, allowed).await?;
        let paths: Vec<_> = archived.inputs.into_values().map(|input| input.path).collect();
        self.keep(&paths).await?;
        Ok(paths)
    }
}

/// The hash of the flake that a source's `locked` names.
pub(super) fn nar_hash(source: &Source) -> Result<String, String> {
    let hash = source.locked.split_once(HASH_PARAMETER).map(|(_, hash)| decoded(hash));
    hash.ok_or_else(|| format!("{:?} is not a source that a worker has fetched", source.locked))
}
