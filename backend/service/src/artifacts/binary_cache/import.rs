//! Admitting paths to the cache: what is checked, who is trusted with what, and batching.
//!
//! A path that is not visible to the uploader is checked as if the cache lacked it, so that only its
//! content earns the right to it.

use std::collections::{HashMap, HashSet};
use std::io;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tally_model::AttemptId;
use tally_model::nix::{PathInfo, StorePath};
use tally_model::record::Work;
use tally_model::units::Size;
use tally_nix::bundle::{self, Reader, Record, Verified};
use tally_nix::ca::Proof;
use tally_nix::derivation::{Derivation, Summary};
use tally_nix::plan::Catalog as _;
use tally_nix::signing::is_signed;
use tally_nix::upstream::Answer;
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{MAX_PATHS, Paths, Uploader};
use tally_store::{NewPath, Right};
use tokio::io::AsyncRead;
use tokio_util::io::StreamReader;

use super::copies::Build;
use super::too_many_paths;
use crate::artifacts::Visibility;
use crate::{Artifacts, Authorised, Error, Result, can, uninterrupted};

/// A NAR up to this size goes into the database, where it needs no sync of its own.
const INLINE_BYTES: u64 = 256 << 10;
/// A commit is made once a batch has this much. The scheduler's commits wait behind it.
const BATCH_BYTES: u64 = 2 << 20;
const BATCH_PATHS: usize = 1024;
/// How long the rest of a refused upload is read. A sender that is cut off may miss the reason.
const LINGER: Duration = Duration::from_secs(2);

/// One bundle on its way in.
struct Import<'a> {
    artifacts: &'a Arc<Artifacts>,
    trust: Trust,
    visibility: Visibility,
    /// Who gets the rights to the paths.
    owner: Option<tally_store::Reader>,
    /// The paths outside the bundle that have been found to be visible to the caller.
    reached: HashSet<StorePath>,
    /// The paths so far that are in the cache or in the batch, as they came and as a set.
    order: Vec<StorePath>,
    accepted: HashSet<StorePath>,
    batch: Batch,
    /// The outputs of the uploader's build, which enter together once the bundle has ended.
    outputs: Vec<NewPath<Arc<Summary>>>,
}

/// Which paths an uploader is trusted with, besides those that are content-addressed or signed.
enum Trust {
    /// Any path, since the uploader has a trusted token of this name.
    Anything(String),
    /// The outputs of the build that the uploader is running.
    Outputs(Build),
    /// None, since this attempt has ended or is another worker's.
    Stale(AttemptId),
    /// None: the service itself is mirroring a NAR from an upstream.
    Upstream,
}

#[derive(Default)]
struct Batch {
    paths: Vec<NewPath<Arc<Summary>>>,
    summaries: HashMap<StorePath, Arc<Summary>>,
    bytes: u64,
    /// The paths to mirror, which are still at an upstream.
    wanted: Vec<StorePath>,
    /// The paths whose content the owner has shown, in their order.
    uploaded: Vec<PathInfo>,
}

impl Artifacts {
    /// `POST /nix/paths`: stores the paths of a bundle, and lists them once they are durable.
    ///
    /// It stops at the first path that is refused. Those before it stay, except a build's outputs.
    pub async fn import_paths(
        self: &Arc<Self>,
        caller: &Authorised<can::Upload>,
        uploader: Uploader,
        bundle: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<Paths> {
        let mut import = Import {
            visibility: self.path_visibility(caller),
            owner: caller.owner_of_uploads(),
            ..Import::new(self, self.trust(caller, uploader).await?)
        };
        let mut bundle = self.transfers.upload(bundle).fuse();
        let read = import.read(Reader::new(StreamReader::new(&mut bundle))).await;
        import.commit().await?;
        if read.is_ok() {
            import.commit_outputs().await?;
        } else {
            drop(tokio::time::timeout(LINGER, bundle.count()).await);
        }
        read.map(|()| Paths { paths: import.order })
    }

    /// Stores a bundle that the service has made of an upstream's NAR.
    pub(super) async fn import_offered(
        self: &Arc<Self>,
        bundle: impl AsyncRead + Unpin,
    ) -> Result<()> {
        let mut import = Import::new(self, Trust::Upstream);
        import.read(Reader::new(bundle)).await?;
        import.commit().await
    }

    async fn trust(&self, caller: &Authorised<can::Upload>, uploader: Uploader) -> Result<Trust> {
        let Some(attempt) = uploader.attempt else {
            return Ok(match caller.is_trusted() {
                true => Trust::Anything(caller.name().into()),
                false => Trust::Outputs(Build::default()),
            });
        };
        caller.check_attempt(attempt).await?;
        let ledger = uploader.ledger.unwrap_or_default();
        let work = self.scheduler.read(move |pool, _| pool.work_of(attempt, &ledger)).await?;
        Ok(work.map_or(Trust::Stale(attempt), |(_, definition)| {
            let outputs = definition.work.derivation().into_iter();
            let outputs = outputs.flat_map(|(_, outputs)| outputs.values().cloned()).collect();
            let inputs = match &definition.work {
                Work::Derivation(build) => build.inputs.clone(),
                _ => Vec::new(),
            };
            let (fingerprint, epoch) = (uploader.inputs, uploader.cache_epoch);
            Trust::Outputs(Build { outputs, inputs, fingerprint, epoch })
        }))
    }
}

impl<'a> Import<'a> {
    fn new(artifacts: &'a Arc<Artifacts>, trust: Trust) -> Self {
        let (owner, reached, order, accepted, batch, outputs) = Default::default();
        Self {
            artifacts,
            trust,
            visibility: Visibility::All,
            owner,
            reached,
            order,
            accepted,
            batch,
            outputs,
        }
    }

    async fn read(&mut self, mut reader: Reader<impl AsyncRead + Unpin>) -> Result<()> {
        while let Some(record) = reader.next().await? {
            if self.order.len() == MAX_PATHS {
                return Err(too_many_paths());
            }
            let path = record.info().path.clone();
            if self.is_own(record.info()) && !self.accepted.contains(&path) {
                let output = self.check(record, Vec::new(), true).await?;
                self.outputs.push(output);
            } else if let Some(signatures) = self.admit(record.info()).await? {
                let new = self.check(record, signatures, true).await?;
                self.batch.uploaded.extend(self.owner.map(|_| new.info.clone()));
                self.batch.add(new);
            } else if !self.accepted.contains(&path)
                && !self.visibility.has(path.hash_part()).await?
            {
                let copy = self.check(record, Vec::new(), false).await?;
                self.batch.uploaded.push(copy.info);
            }
            self.accepted.insert(path.clone());
            self.order.push(path);
            let Batch { paths, bytes, uploaded, .. } = &self.batch;
            if *bytes >= BATCH_BYTES || paths.len().max(uploaded.len()) >= BATCH_PATHS {
                self.commit().await?;
            }
        }
        Ok(())
    }

    /// Nothing if the cache keeps what it has of a path. Otherwise, the signatures that it knows of
    /// this very content.
    async fn admit(&mut self, info: &PathInfo) -> Result<Option<Vec<String>>> {
        let (catalog, path) = (&self.artifacts.paths.catalog, &info.path);
        if self.accepted.contains(path) {
            return Ok(None);
        }
        // For a small path that is likely to pass, asking would cost more than storing it in vain.
        if info.nar_bytes <= INLINE_BYTES && info.ca.is_some() {
            return Ok(Some(Vec::new()));
        }
        let Some(entry) = catalog.entries(std::slice::from_ref(path)).await?.remove(path) else {
            return Ok(Some(Vec::new()));
        };
        let known = &entry.stored.info;
        Ok(if entry.origin().is_none() {
            None
        } else if (known.nar_hash, &known.references) == (info.nar_hash, &info.references) {
            Some(known.signatures.clone())
        } else if matches!(self.trust, Trust::Upstream) || catalog.outage(path).is_some() {
            Some(Vec::new())
        } else {
            // Builds and clients may have the upstream's copy already, so that one stays.
            self.batch.wanted.push(path.clone());
            None
        })
    }

    async fn check(
        &mut self,
        mut record: Record<'_, impl AsyncRead + Unpin>,
        signatures: Vec<String>,
        is_kept: bool,
    ) -> Result<NewPath<Arc<Summary>>> {
        record.add_signatures(signatures);
        self.check_claims(record.info()).await?;
        // A small NAR goes into the database, and must not take the room that is kept for that.
        self.artifacts.cache.check_room(0).map_err(tally_cache::CacheError::Io)?;
        let (mut content, mut draft) = (None, None);
        let verified = if !is_kept {
            record.verify(&mut tokio::io::sink()).await
        } else if record.info().nar_bytes <= INLINE_BYTES {
            record.verify(content.insert(Vec::new())).await
        } else {
            record.verify(draft.insert(self.artifacts.cache.draft().await?).sink()).await
        };
        let Verified { info, frame, proof, derivation } = verified?;
        if let Proof::Lacking(why) = proof {
            self.check_trusted(&info, &why)?;
        }
        let summary = match derivation {
            Some(text) => Some(Arc::new(self.summarise(&info.path, &text).await?)),
            None => None,
        };
        if let Some(draft) = draft {
            self.artifacts.keep_blob(draft, frame).await?;
        }
        Ok(NewPath { info, file: frame, content, summary })
    }

    /// What can be checked before the NAR is read.
    async fn check_claims(&mut self, info: &PathInfo) -> Result<()> {
        let path = &info.path;
        let max_bytes = self.artifacts.max_blob_bytes;
        if info.nar_bytes > max_bytes {
            let (size, most) = (Size(info.nar_bytes), Size(max_bytes));
            let why = format!("it has {size}; raise the service's cache.max_file_size of {most}");
            return Err(refusal(ErrorCode::TooLarge, path, &why));
        }
        if info.ca.is_none() && !matches!(self.trust, Trust::Anything(_)) {
            self.check_trusted(info, "it is not content-addressed")?;
        }
        let is_unknown = |other: &&StorePath| *other != path && !self.accepted.contains(other);
        let others = Vec::from_iter(info.references.iter().filter(is_unknown).cloned());
        let visible = self.visible(&others).await?;
        let found = self.artifacts.paths.catalog.entries(&visible).await?;
        for other in others {
            match found.get(&other) {
                Some(entry) => self.batch.wanted.extend(entry.origin().map(|_| other)),
                // Planning finds the hole, and has it filled.
                None if matches!(self.trust, Trust::Upstream) => {}
                None => return Err(lacks(path, &other)),
            }
        }
        Ok(())
    }

    /// The given paths that the uploader may read, or has sent.
    async fn visible(&mut self, paths: &[StorePath]) -> Result<Vec<StorePath>> {
        if matches!(self.visibility, Visibility::All) {
            return Ok(paths.to_vec());
        }
        let is_known =
            |path: &StorePath| self.accepted.contains(path) || self.reached.contains(path);
        let (mut known, unasked): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(is_known);
        let found = self.visibility.paths(&unasked).await?;
        self.reached.extend(found.iter().cloned());
        known.extend(found);
        Ok(known)
    }

    fn check_trusted(&self, info: &PathInfo, reason: &str) -> Result<()> {
        if self.is_own(info) || is_signed(info, &self.artifacts.paths.trusted_keys) {
            return Ok(());
        }
        Err(match &self.trust {
            Trust::Anything(token) => {
                tracing::info!("taking {} on the word of the token {token:?}", info.path);
                return Ok(());
            }
            Trust::Stale(attempt) => {
                let why = format!("attempt {attempt} has ended or is not this worker's");
                refusal(ErrorCode::Conflict, &info.path, &why)
            }
            Trust::Outputs(_) | Trust::Upstream => {
                let why = format!(
                    "{reason}, and has no good signature by a trusted key; let the farm build it, \
                     have it signed by a key in the service's upstreams or nix.trusted_public_keys, \
                     or ask a superuser for a token from `tally token create --role member --trusted`"
                );
                refusal(ErrorCode::Forbidden, &info.path, &why)
            }
        })
    }

    fn is_own(&self, info: &PathInfo) -> bool {
        matches!(&self.trust, Trust::Outputs(build) if build.outputs.contains(&info.path))
    }

    async fn summarise(&mut self, path: &StorePath, text: &[u8]) -> Result<Summary> {
        let derivation = Derivation::parse(path, text)?;
        // A build gets what the text names, whatever references the sender has declared.
        let named = Vec::from_iter(derivation.references().cloned());
        let visible = HashSet::<_>::from_iter(self.visible(&named).await?);
        if let Some(other) = named.iter().find(|other| !visible.contains(other)) {
            return Err(lacks(path, other));
        }
        let pending = &self.batch.summaries;
        let earlier: Vec<_> = derivation
            .inputs
            .keys()
            .filter(|input| !pending.contains_key(input))
            .cloned()
            .collect();
        let stored = self.artifacts.paths.catalog.summaries(&earlier).await?;
        let stored: HashMap<_, _> = stored.iter().map(|summary| (&summary.path, summary)).collect();
        let summary_of = |input: &StorePath| pending.get(input).or(stored.get(input).copied());
        Ok(Summary::new(path, &derivation, |input| summary_of(input).map(Arc::as_ref))?)
    }

    async fn commit_outputs(&mut self) -> Result<()> {
        let outputs = take(&mut self.outputs);
        let Trust::Outputs(build) = &self.trust else { return Ok(()) };
        if outputs.is_empty() {
            return Ok(());
        }
        let build = build.clone();
        let add = |artifacts: Arc<Artifacts>| async move {
            let (catalog, mut wanted) = (&artifacts.paths.catalog, Vec::new());
            let _choosing = catalog.choosing().await;
            let outputs = catalog.choose(&build, outputs, &mut wanted).await?;
            artifacts.add_paths(&outputs, &wanted).await
        };
        uninterrupted(self.artifacts, add).await
    }

    async fn commit(&mut self) -> Result<()> {
        let Batch { paths, wanted, uploaded, .. } = take(&mut self.batch);
        if paths.is_empty() && wanted.is_empty() && uploaded.is_empty() {
            return Ok(());
        }
        let (owner, visibility) = (self.owner, self.visibility.clone());
        // The catalog's memory must follow each write.
        let add = |artifacts: Arc<Artifacts>| async move {
            let choosing = artifacts.paths.catalog.choosing().await;
            artifacts.add_paths(&paths, &wanted).await?;
            drop(choosing);
            match owner {
                Some(owner) => artifacts.grant_uploaded(owner, &visibility, uploaded).await,
                None => Ok(()),
            }
        };
        uninterrupted(self.artifacts, add).await
    }
}

impl Artifacts {
    /// The caller holds [`Catalog::choosing`](super::Catalog::choosing).
    async fn add_paths(&self, paths: &[NewPath<Arc<Summary>>], wanted: &[StorePath]) -> Result<()> {
        let catalog = &self.paths.catalog;
        catalog
            .drop_dependents_of_changed(&Vec::from_iter(paths.iter().map(|path| &path.info)))
            .await?;
        catalog.add(paths, wanted).await?;
        if !wanted.is_empty() {
            self.paths.mirror.wanted.notify_one();
        }
        Ok(())
    }

    /// Gives the rights to paths that are stored by now, up to the first of which the cache has kept
    /// another project's content. Those after it may refer to it.
    async fn grant_uploaded(
        &self,
        owner: tally_store::Reader,
        visibility: &Visibility,
        uploaded: Vec<PathInfo>,
    ) -> Result<()> {
        let paths = Vec::from_iter(uploaded.iter().map(|info| info.path.clone()));
        let kept = self.paths.catalog.entries(&paths).await?;
        let (mut rights, mut outcome) = (Vec::new(), Ok(()));
        for PathInfo { path, nar_hash, references, .. } in uploaded {
            let kept = kept.get(&path).map(|entry| &entry.stored.info);
            let is_same =
                kept.is_some_and(|it| it.nar_hash == nar_hash && it.references == references);
            if is_same || (kept.is_some() && self.is_at_public_upstream(&path).await) {
                rights.push(Right::Path(path));
            } else if !visibility.has(path.hash_part()).await? {
                let why = "the cache cannot take this content under that name; \
                           submit its derivation, and the farm provides it";
                outcome = Err(refusal(ErrorCode::Conflict, &path, why));
                break;
            }
        }
        self.store.add_rights(owner, &rights).await?;
        outcome
    }

    pub(super) async fn is_at_public_upstream(&self, path: &StorePath) -> bool {
        let answer = self.upstreams.find(path).await;
        matches!(answer, Answer::Has(offer) if self.upstreams.is_public(&offer.origin))
    }
}

impl Batch {
    fn add(&mut self, new: NewPath<Arc<Summary>>) {
        const BYTES_PER_REFERENCE: u64 = 100;
        self.bytes += new.file.bytes + BYTES_PER_REFERENCE * new.info.references.len() as u64;
        self.summaries.extend(new.summary.clone().map(|summary| (summary.path.clone(), summary)));
        self.paths.push(new);
    }
}

fn lacks(path: &StorePath, reference: &StorePath) -> Error {
    let why = format!("it refers to {reference}, which the cache lacks; upload that first");
    refusal(ErrorCode::Invalid, path, &why)
}

fn refusal(code: ErrorCode, path: &StorePath, why: &str) -> Error {
    let refused = bundle::Error::Refused { path: path.clone(), why: why.into() };
    Error::new(code, refused.to_string())
}
