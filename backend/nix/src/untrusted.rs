//! Inputs that a client has built itself, and that have no trusted signature.
//!
//! They must not enter the cache under their own paths. Mostly their derivations follow, and the
//! farm builds them. But Nix sends a fixed-output derivation without its closure. Since its output
//! is checked by hash, it may use anything: it gets content-addressed copies of these inputs.

use std::collections::HashMap;
use std::io::{self, BufWriter, Read, Seek, SeekFrom};

use aho_corasick::AhoCorasick;
use tally_model::nix::{PathInfo, StorePath};
use tally_model::units::Size;
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncSeekExt, AsyncWriteExt};

use crate::ca::Method;
use crate::copy::{self, Spool};
use crate::derivation::Derivation;
use crate::scratch::scratch_file;

/// How much of one client's NARs is kept.
const MAX_KEPT_BYTES: u64 = 1 << 30;

/// The paths that one client has sent, and that the farm has not been given.
#[derive(Default)]
pub struct UntrustedPaths {
    /// Each path, with where its NAR starts in the file if that was kept.
    paths: HashMap<StorePath, (PathInfo, Option<u64>)>,
    /// The paths, each after those that it refers to.
    order: Vec<StorePath>,
    file: Option<File>,
    kept_bytes: u64,
}

impl UntrustedPaths {
    pub fn contains(&self, path: &StorePath) -> bool {
        self.paths.contains_key(path)
    }

    /// Adds a new path. Past a limit, its NAR is left unread.
    pub async fn add(&mut self, info: PathInfo, mut nar: impl AsyncRead + Unpin) -> io::Result<()> {
        let start = (info.nar_bytes <= MAX_KEPT_BYTES - self.kept_bytes).then_some(self.kept_bytes);
        if let Some(start) = start {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(scratch_file()?),
            };
            file.seek(SeekFrom::Start(start)).await?;
            self.kept_bytes += tokio::io::copy(&mut nar, file).await?;
            file.flush().await?;
        }
        self.order.push(info.path.clone());
        self.paths.insert(info.path.clone(), (info, start));
        Ok(())
    }

    /// Spools a content-addressed copy of each path, and gives the derivation that uses those.
    pub async fn copy_for(
        &self,
        derivation: &Derivation,
        spool: &mut Spool,
    ) -> io::Result<Derivation> {
        let mut copies = HashMap::new();
        for path in &self.order {
            let (info, start) = &self.paths[path];
            let renaming = Renaming::of(&info.references, &copies)?;
            let references = renaming.paths.clone();
            let nar = self.rewritten_nar(info, *start, renaming).await?;
            let (copy, nar) =
                copy::addressed(path.name(), Method::Recursive, references, nar, info.nar_bytes)
                    .await?;
            spool.add(&copy, nar).await?;
            copies.insert(path.clone(), copy.path);
        }
        let renaming = Renaming::of(self.order.iter().chain(&derivation.sources), &copies)?;
        let mut derivation = derivation.clone();
        derivation.sources = renaming.paths.iter().cloned().collect();
        let texts = derivation.arguments.iter_mut().chain(derivation.environment.values_mut());
        for text in texts.chain([&mut derivation.builder]) {
            *text = renaming.old_hashes.replace_all_bytes(text, &renaming.new_hashes);
        }
        Ok(derivation)
    }

    async fn rewritten_nar(
        &self,
        info: &PathInfo,
        start: Option<u64>,
        renaming: Renaming,
    ) -> io::Result<File> {
        let (path, bytes) = (&info.path, info.nar_bytes);
        if info.references.contains(path) {
            return Err(io::Error::other(format!("{path} refers to itself")));
        }
        let Some((file, start)) = self.file.as_ref().zip(start) else {
            return Err(io::Error::other(format!("they have more than {}", Size(MAX_KEPT_BYTES))));
        };
        let mut source = file.try_clone().await?.into_std().await;
        let mut copy = BufWriter::new(scratch_file()?.into_std().await);
        let rewrite = move || {
            source.seek(SeekFrom::Start(start))?;
            let Renaming { old_hashes, new_hashes, .. } = renaming;
            old_hashes.try_stream_replace_all(source.take(bytes), &mut copy, &new_hashes)?;
            copy.rewind()?;
            Ok(File::from_std(copy.into_inner()?))
        };
        tokio::task::spawn_blocking(rewrite).await?
    }
}

/// How to make content refer to the copies. A copy has its original's name, so no length changes.
struct Renaming {
    /// The given paths, with each copy in its original's place.
    paths: Vec<StorePath>,
    old_hashes: AhoCorasick,
    new_hashes: Vec<String>,
}

impl Renaming {
    fn of<'a>(
        originals: impl IntoIterator<Item = &'a StorePath>,
        copies: &HashMap<StorePath, StorePath>,
    ) -> io::Result<Self> {
        let (mut paths, mut old_hashes, mut new_hashes) = (Vec::new(), Vec::new(), Vec::new());
        for original in originals {
            paths.push(copies.get(original).unwrap_or(original).clone());
            if let Some(copy) = copies.get(original) {
                old_hashes.push(original.hash_part());
                new_hashes.push(copy.hash_part().into());
            }
        }
        let old_hashes = AhoCorasick::new(old_hashes).map_err(io::Error::other)?;
        Ok(Self { paths, old_hashes, new_hashes })
    }
}
