//! Taking paths into the cache: what is checked, who may vouch for what, and batching.

use std::collections::{HashMap, HashSet};
use std::io;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tally_nix::bundle::{self, Reader, Record, Verified};
use tally_nix::ca::Proof;
use tally_nix::derivation::{Derivation, Summary};
use tally_nix::plan::Catalog as _;
use tally_nix::signing::is_signed;
use tally_protocol::AttemptId;
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::{MAX_PATHS, PathInfo, Paths, StorePath, Uploader};
use tally_protocol::units::Size;
use tally_store::NewPath;
use tokio::io::AsyncRead;
use tokio_util::io::StreamReader;

use super::too_many_paths;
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
    /// The paths so far that are in the cache or in the batch, as they came and as a set.
    order: Vec<StorePath>,
    accepted: HashSet<StorePath>,
    batch: Batch,
}

/// What an uploader vouches for, besides paths that are content-addressed or signed.
enum Voucher {
    /// It has a trusted token, of this name.
    Anything(String),
    Outputs(Vec<StorePath>),
    Stale(AttemptId),
}

#[derive(Default)]
struct Batch {
    paths: Vec<NewPath<Arc<Summary>>>,
    summaries: HashMap<StorePath, Arc<Summary>>,
    bytes: u64,
}

impl Service {
    /// `POST /nix/paths`: stores the paths of a bundle, and lists them once they are durable.
    ///
    /// It stops at the first path that is refused. Those before it stay.
    pub async fn import_paths(
        &self,
        caller: &Caller,
        uploader: Uploader,
        bundle: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<Paths> {
        self.authorise(caller, Action::Upload)?;
        let mut import = Import {
            service: self,
            voucher: self.voucher(caller, uploader).await?,
            order: Vec::new(),
            accepted: HashSet::new(),
            batch: Batch::default(),
        };
        let mut bundle = self.transfers.upload(bundle).fuse();
        let read = import.read(Reader::new(StreamReader::new(&mut bundle))).await;
        import.commit().await?;
        if read.is_err() {
            drop(tokio::time::timeout(LINGER, bundle.count()).await);
        }
        read.map(|()| Paths { paths: import.order })
    }

    async fn voucher(&self, caller: &Caller, uploader: Uploader) -> Result<Voucher> {
        let Some(attempt) = uploader.attempt else {
            return Ok(match caller.is_trusted() {
                true => Voucher::Anything(caller.name().into()),
                false => Voucher::Outputs(Vec::new()),
            });
        };
        self.authorise_attempt(caller, attempt).await?;
        let ledger = uploader.ledger.unwrap_or_default();
        let work = self.scheduler.read(move |pool, _| pool.work_of(attempt, &ledger)).await?;
        Ok(work.map_or(Voucher::Stale(attempt), |(_, definition)| {
            let outputs = definition.work.derivation().into_iter();
            Voucher::Outputs(outputs.flat_map(|(_, outputs)| outputs.values().cloned()).collect())
        }))
    }
}

impl Import<'_> {
    async fn read(&mut self, mut reader: Reader<impl AsyncRead + Unpin>) -> Result<()> {
        while let Some(record) = reader.next().await? {
            if self.order.len() == MAX_PATHS {
                return Err(too_many_paths());
            }
            let path = record.info().path.clone();
            if !self.can_skip(record.info()).await? {
                let new = self.check(record).await?;
                self.batch.add(new);
            }
            self.accepted.insert(path.clone());
            self.order.push(path);
            if self.batch.bytes >= BATCH_BYTES || self.batch.paths.len() >= BATCH_PATHS {
                self.commit().await?;
            }
        }
        Ok(())
    }

    /// Whether the cache is known to have the path. For a small one that is likely to pass,
    /// asking would cost more than storing it in vain.
    async fn can_skip(&self, info: &PathInfo) -> Result<bool> {
        if info.nar_bytes <= INLINE_BYTES && (info.ca.is_some() || self.is_own(info)) {
            return Ok(self.accepted.contains(&info.path));
        }
        Ok(self.first_absent([&info.path]).await?.is_none())
    }

    async fn check(
        &self,
        record: Record<'_, impl AsyncRead + Unpin>,
    ) -> Result<NewPath<Arc<Summary>>> {
        self.check_claims(record.info()).await?;
        let (mut content, mut draft) = (None, None);
        let verified = if record.info().nar_bytes <= INLINE_BYTES {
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
    async fn check_claims(&self, info: &PathInfo) -> Result<()> {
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
        let others = info.references.iter().filter(|reference| *reference != path);
        self.first_absent(others).await?.map_or(Ok(()), |absent| {
            let why = format!("it refers to {absent}, which the cache lacks; upload that first");
            Err(refusal(ErrorCode::Invalid, path, &why))
        })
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
            Voucher::Outputs(_) => {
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
        matches!(&self.voucher, Voucher::Outputs(outputs) if outputs.contains(&info.path))
    }

    async fn first_absent(
        &self,
        paths: impl IntoIterator<Item = &StorePath>,
    ) -> Result<Option<StorePath>> {
        let unknown: Vec<_> =
            paths.into_iter().filter(|path| !self.accepted.contains(path)).cloned().collect();
        Ok(self.service.paths.catalog.missing(&unknown).await?.into_iter().next())
    }

    async fn summarise(&self, path: &StorePath, text: &[u8]) -> Result<Summary> {
        let derivation = Derivation::parse(path, text)?;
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

    async fn commit(&mut self) -> Result<()> {
        let paths = take(&mut self.batch).paths;
        if paths.is_empty() {
            return Ok(());
        }
        // A write that is dropped halfway would cost the service its connection.
        let add = |service: Service| async move { Ok(service.paths.catalog.add(&paths).await?) };
        self.service.uninterrupted(add).await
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

fn refusal(code: ErrorCode, path: &StorePath, why: &str) -> Error {
    let refused = bundle::Error::Refused { path: path.clone(), why: why.into() };
    Error::new(code, refused.to_string())
}
