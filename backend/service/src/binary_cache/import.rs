//! Taking paths into the cache: what is checked, who may vouch for what, and batching.
//!
//! A path that is out of the uploader's reach is checked as if the cache lacked it, so that only its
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
use crate::reach::Reach;
use crate::{Action, Caller, Error, Result, Service};

/// A NAR up to this size goes into the database, where it needs no sync of its own.
const INLINE_BYTES: u64 = 256 << 10;
/// A commit is made once a batch has this much. The scheduler's commits wait behind it.
const BATCH_BYTES: u64 = 2 << 20;
const BATCH_PATHS: usize = 1024;
/// How long the rest of a refused upload is read. A sender that is cut off may miss the reason.
const LINGER: Duration = Duration::from_secs(2);

/// One bundle on its way in.
struct Import<'a> {
    service: &'a Service,
    voucher: Voucher,
    reach: Reach,
    /// Who gets the rights to the paths.
    owner: Option<tally_store::Reader>,
    /// The paths outside the bundle that have been found to be within reach.
    reached: HashSet<StorePath>,
    /// The paths so far that are in the cache or in the batch, as they came and as a set.
    order: Vec<StorePath>,
    accepted: HashSet<StorePath>,
    batch: Batch,
    /// The outputs of the uploader's build, which enter together once the bundle has ended.
    outputs: Vec<NewPath<Arc<Summary>>>,
}

/// What an uploader vouches for, besides paths that are content-addressed or signed.
enum Voucher {
    /// It has a trusted token, of this name.
    Anything(String),
    Outputs(Build),
    Stale(AttemptId),
    /// It is the service itself, with a NAR from an upstream.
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
    shown: Vec<PathInfo>,
}

impl Service {
    /// `POST /nix/paths`: stores the paths of a bundle, and lists them once they are durable.
    ///
    /// It stops at the first path that is refused. Those before it stay, except a build's outputs.
    pub async fn import_paths(
        &self,
        caller: &Caller,
        uploader: Uploader,
        bundle: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<Paths> {
        self.authorise(caller, Action::Upload)?;
        let mut import = Import {
            reach: self.path_reach(caller),
            owner: caller.owner_of_uploads(),
            ..Import::new(self, self.voucher(caller, uploader).await?)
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
    pub(super) async fn import_offered(&self, bundle: impl AsyncRead + Unpin) -> Result<()> {
        let mut import = Import::new(self, Voucher::Upstream);
        import.read(Reader::new(bundle)).await?;
        import.commit().await
    }

    async fn voucher(&self, caller: &Caller, uploader: Uploader) -> Result<Voucher> {
        let Some(attempt) = uploader.attempt else {
            return Ok(match caller.is_trusted() {
                true => Voucher::Anything(caller.name().into()),
                false => Voucher::Outputs(Build::default()),
            });
        };
        self.authorise_attempt(caller, attempt).await?;
        let ledger = uploader.ledger.unwrap_or_default();
        let work = self.scheduler.read(move |pool, _| pool.work_of(attempt, &ledger)).await?;
        Ok(work.map_or(Voucher::Stale(attempt), |(_, definition)| {
            let outputs = definition.work.derivation().into_iter();
            let outputs = outputs.flat_map(|(_, outputs)| outputs.values().cloned()).collect();
            let inputs = match &definition.work {
                Work::Derivation(build) => build.inputs.clone(),
                _ => Vec::new(),
            };
            let (fingerprint, epoch) = (uploader.inputs, uploader.cache_epoch);
            Voucher::Outputs(Build { outputs, inputs, fingerprint, epoch })
        }))
    }
}

impl<'a> Import<'a> {
    fn new(service: &'a Service, voucher: Voucher) -> Self {
        let (owner, reached, order, accepted, batch, outputs) = Default::default();
        Self {
            service,
            voucher,
            reach: Reach::All,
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
                self.batch.shown.extend(self.owner.map(|_| new.info.clone()));
                self.batch.add(new);
            } else if !self.accepted.contains(&path) && !self.reach.has(path.hash_part()).await? {
                let copy = self.check(record, Vec::new(), false).await?;
                self.batch.shown.push(copy.info);
            }
            self.accepted.insert(path.clone());
            self.order.push(path);
            let Batch { paths, bytes, shown, .. } = &self.batch;
            if *bytes >= BATCH_BYTES || paths.len().max(shown.len()) >= BATCH_PATHS {
                self.commit().await?;
            }
        }
        Ok(())
    }

    /// Nothing if the cache keeps what it has of a path. Otherwise, the signatures that it knows of
    /// this very content.
    async fn admit(&mut self, info: &PathInfo) -> Result<Option<Vec<String>>> {
        let (catalog, path) = (&self.service.paths.catalog, &info.path);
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
        } else if matches!(self.voucher, Voucher::Upstream) || catalog.outage(path).is_some() {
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
        self.service.cache.check_room(0).map_err(tally_cache::CacheError::Io)?;
        let (mut content, mut draft) = (None, None);
        let verified = if !is_kept {
            record.verify(&mut tokio::io::sink()).await
        } else if record.info().nar_bytes <= INLINE_BYTES {
            record.verify(content.insert(Vec::new())).await
        } else {
            record.verify(draft.insert(self.service.cache.draft().await?).sink()).await
        };
        let Verified { info, frame, proof, derivation } = verified?;
        if let Proof::Lacking(why) = proof {
            self.check_vouched_for(&info, &why)?;
        }
        let summary = match derivation {
            Some(text) => Some(Arc::new(self.summarise(&info.path, &text).await?)),
            None => None,
        };
        if let Some(draft) = draft {
            self.service.keep_blob(draft, frame).await?;
        }
        Ok(NewPath { info, file: frame, content, summary })
    }

    /// What can be checked before the NAR is read.
    async fn check_claims(&mut self, info: &PathInfo) -> Result<()> {
        let path = &info.path;
        let max_bytes = self.service.config.max_blob_bytes;
        if info.nar_bytes > max_bytes {
            let (size, most) = (Size(info.nar_bytes), Size(max_bytes));
            let why = format!("it has {size}; raise the service's cache.max_file_size of {most}");
            return Err(refusal(ErrorCode::TooLarge, path, &why));
        }
        if info.ca.is_none() && !matches!(self.voucher, Voucher::Anything(_)) {
            self.check_vouched_for(info, "it is not content-addressed")?;
        }
        let is_unknown = |other: &&StorePath| *other != path && !self.accepted.contains(other);
        let others = Vec::from_iter(info.references.iter().filter(is_unknown).cloned());
        let reachable = self.within_reach(&others).await?;
        let found = self.service.paths.catalog.entries(&reachable).await?;
        for other in others {
            match found.get(&other) {
                Some(entry) => self.batch.wanted.extend(entry.origin().map(|_| other)),
                // Planning finds the hole, and has it filled.
                None if matches!(self.voucher, Voucher::Upstream) => {}
                None => return Err(lacks(path, &other)),
            }
        }
        Ok(())
    }

    /// Those of the paths that the uploader may read, or has sent.
    async fn within_reach(&mut self, paths: &[StorePath]) -> Result<Vec<StorePath>> {
        if matches!(self.reach, Reach::All) {
            return Ok(paths.to_vec());
        }
        let is_known =
            |path: &StorePath| self.accepted.contains(path) || self.reached.contains(path);
        let (mut known, unasked): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(is_known);
        let found = self.reach.paths(&unasked).await?;
        self.reached.extend(found.iter().cloned());
        known.extend(found);
        Ok(known)
    }

    fn check_vouched_for(&self, info: &PathInfo, doubt: &str) -> Result<()> {
        if self.is_own(info) || is_signed(info, &self.service.paths.trusted_keys) {
            return Ok(());
        }
        Err(match &self.voucher {
            Voucher::Anything(token) => {
                tracing::info!("taking {} on the word of the token {token:?}", info.path);
                return Ok(());
            }
            Voucher::Stale(attempt) => {
                let why = format!("attempt {attempt} has ended or is not this worker's");
                refusal(ErrorCode::Conflict, &info.path, &why)
            }
            Voucher::Outputs(_) | Voucher::Upstream => {
                let why = format!(
                    "{doubt}, and has no good signature by a trusted key; let the farm build it, \
                     have it signed by a key in the service's upstreams or nix.trusted_public_keys, \
                     or ask a superuser for a token from `tally token create --role member --trusted`"
                );
                refusal(ErrorCode::Forbidden, &info.path, &why)
            }
        })
    }

    fn is_own(&self, info: &PathInfo) -> bool {
        matches!(&self.voucher, Voucher::Outputs(build) if build.outputs.contains(&info.path))
    }

    async fn summarise(&mut self, path: &StorePath, text: &[u8]) -> Result<Summary> {
        let derivation = Derivation::parse(path, text)?;
        // A build gets what the text names, whatever references the sender has declared.
        let named = Vec::from_iter(derivation.references().cloned());
        let reachable = HashSet::<_>::from_iter(self.within_reach(&named).await?);
        if let Some(other) = named.iter().find(|other| !reachable.contains(other)) {
            return Err(lacks(path, other));
        }
        let pending = &self.batch.summaries;
        let earlier: Vec<_> = derivation
            .inputs
            .keys()
            .filter(|input| !pending.contains_key(input))
            .cloned()
            .collect();
        let stored = self.service.paths.catalog.summaries(&earlier).await?;
        let stored: HashMap<_, _> = stored.iter().map(|summary| (&summary.path, summary)).collect();
        let summary_of = |input: &StorePath| pending.get(input).or(stored.get(input).copied());
        Ok(Summary::new(path, &derivation, |input| summary_of(input).map(Arc::as_ref))?)
    }

    async fn commit_outputs(&mut self) -> Result<()> {
        let outputs = take(&mut self.outputs);
        let Voucher::Outputs(build) = &self.voucher else { return Ok(()) };
        if outputs.is_empty() {
            return Ok(());
        }
        let build = build.clone();
        let add = |service: Service| async move {
            let (catalog, mut wanted) = (&service.paths.catalog, Vec::new());
            let _choosing = catalog.choosing().await;
            let outputs = catalog.choose(&build, outputs, &mut wanted).await?;
            service.add_paths(&outputs, &wanted).await
        };
        self.service.uninterrupted(add).await
    }

    async fn commit(&mut self) -> Result<()> {
        let Batch { paths, wanted, shown, .. } = take(&mut self.batch);
        if paths.is_empty() && wanted.is_empty() && shown.is_empty() {
            return Ok(());
        }
        let (owner, reach) = (self.owner, self.reach.clone());
        // A write that is dropped halfway would cost the service its connection.
        let add = |service: Service| async move {
            let choosing = service.paths.catalog.choosing().await;
            service.add_paths(&paths, &wanted).await?;
            drop(choosing);
            match owner {
                Some(owner) => service.give_shown(owner, &reach, shown).await,
                None => Ok(()),
            }
        };
        self.service.uninterrupted(add).await
    }
}

impl Service {
    /// The caller holds [`Catalog::choosing`](super::Catalog::choosing).
    async fn add_paths(&self, paths: &[NewPath<Arc<Summary>>], wanted: &[StorePath]) -> Result<()> {
        let catalog = &self.paths.catalog;
        catalog.make_way(&Vec::from_iter(paths.iter().map(|path| &path.info))).await?;
        catalog.add(paths, wanted).await?;
        if !wanted.is_empty() {
            self.paths.mirror.wanted.notify_one();
        }
        Ok(())
    }

    /// Gives the rights to paths that are stored by now, up to the first of which the cache has kept
    /// another project's content. Those after it may refer to it.
    async fn give_shown(
        &self,
        owner: tally_store::Reader,
        reach: &Reach,
        shown: Vec<PathInfo>,
    ) -> Result<()> {
        let paths = Vec::from_iter(shown.iter().map(|info| info.path.clone()));
        let kept = self.paths.catalog.entries(&paths).await?;
        let (mut rights, mut outcome) = (Vec::new(), Ok(()));
        for PathInfo { path, nar_hash, references, .. } in shown {
            let kept = kept.get(&path).map(|entry| &entry.stored.info);
            let is_same =
                kept.is_some_and(|it| it.nar_hash == nar_hash && it.references == references);
            if is_same || (kept.is_some() && self.is_at_public_upstream(&path).await) {
                rights.push(Right::Path(path));
            } else if !reach.has(path.hash_part()).await? {
                let why = "the cache cannot take this content under that name; \
                           submit its derivation, and the farm provides it";
                outcome = Err(refusal(ErrorCode::Conflict, &path, why));
                break;
            }
        }
        self.store.add_rights(owner, &rights).await?;
        outcome
    }

    async fn is_at_public_upstream(&self, path: &StorePath) -> bool {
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
