//! Handing NARs out, just as they were compressed when they came.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tally_model::nix::StorePath;
use tally_nix::bundle::Writer;
use tally_protocol::api::ErrorCode;
use tally_protocol::nix::Paths;
use tally_store::{Nar, StoredPath};
use tokio::io::DuplexStream;
use tokio_util::io::{ReaderStream, StreamReader};

use super::{Entry, bounded};
use crate::artifacts::Visibility;
use crate::{Artifacts, Authorised, Content, Error, Result, can};

/// How many paths have their inline NARs read in one query.
const GROUP_PATHS: usize = 32;
const PIPE_BYTES: usize = 256 << 10;

impl Artifacts {
    /// `POST /nix/export`: a bundle of exactly these paths, in this order.
    pub async fn export_paths(
        self: &Arc<Self>,
        caller: &Authorised<can::Download>,
        asked: Paths,
    ) -> Result<Content> {
        self.export(&self.path_visibility(caller), &bounded(asked)?).await
    }

    /// A bundle of one path, if the cache holds it and its NAR is no larger than this.
    pub(crate) async fn export_if_within(
        self: &Arc<Self>,
        path: &StorePath,
        most_bytes: u64,
    ) -> Option<Content> {
        let paths = std::slice::from_ref(path);
        let entry = self.paths.catalog.entries(paths).await.ok()?.remove(path)?;
        let is_small = entry.origin().is_none() && entry.stored.info.nar_bytes <= most_bytes;
        is_small.then(|| self.export(&Visibility::All, paths))?.await.ok()
    }

    pub(super) async fn export(
        self: &Arc<Self>,
        visibility: &Visibility,
        paths: &[StorePath],
    ) -> Result<Content> {
        let found = self.entries(visibility, paths).await?;
        let entry = |path| {
            let absent = || Error::new(ErrorCode::NotFound, format!("the cache lacks {path}"));
            found.get(path).cloned().ok_or_else(absent)
        };
        let entries = paths.iter().map(entry).collect::<Result<Vec<_>>>()?;
        let entries = self.held(entries).await?;
        let bytes =
            entries.iter().filter_map(|entry| entry.stored.nar.file()).map(|it| it.bytes).sum();

        let (sink, source) = tokio::io::duplex(PIPE_BYTES);
        // In a task, or a client that stops reading could halt a query and keep its connection.
        let writing = self.clone().write_bundle(entries, sink);
        let writing = stream::once(async { tokio::spawn(writing).await? });
        let failure = writing.filter_map(async |written| written.err().map(Err));
        let bundle = stream::select(ReaderStream::with_capacity(source, PIPE_BYTES), failure);
        Ok(self.transfers.download(bytes, bundle.boxed()))
    }

    async fn write_bundle(
        self: Arc<Self>,
        entries: Vec<Arc<Entry>>,
        sink: DuplexStream,
    ) -> io::Result<()> {
        let mut writer = Writer::new(sink);
        for group in entries.chunks(GROUP_PATHS) {
            let inline = self.inline_files(group).await.map_err(io::Error::other)?;
            for entry in group {
                let file = self.file(&entry.stored, &inline).await.map_err(io::Error::other)?;
                let info = entry.signed(&self.paths.keys);
                writer.add_frame(&info, StreamReader::new(file)).await.map_err(io::Error::other)?;
            }
        }
        writer.finish().await.map(drop).map_err(io::Error::other)
    }

    /// The compressed NARs of those entries that have them in the database, by hash part.
    pub(super) async fn inline_files(
        &self,
        entries: &[Arc<Entry>],
    ) -> Result<HashMap<String, Bytes>> {
        let inline = entries.iter().filter(|entry| matches!(entry.stored.nar, Nar::Inline(_)));
        let paths: Vec<_> = inline.map(|entry| entry.stored.info.path.clone()).collect();
        let files = self.store.inline_files(&paths).await?;
        Ok(files.into_iter().map(|(hash, file)| (hash, file.into())).collect())
    }

    /// A path's compressed NAR, from among these or else from the blobs.
    async fn file(&self, stored: &StoredPath, inline: &HashMap<String, Bytes>) -> Result<Content> {
        let content = match inline.get(stored.info.path.hash_part()) {
            Some(content) => stream::iter([Ok(content.clone())]).boxed(),
            None => self.blob_of(stored, None).await?,
        };
        Ok(self.paths.catalog.watched(stored, content))
    }

    /// A path's blob, or a range of it. If that is gone, the path is dropped.
    pub(super) async fn blob_of(
        &self,
        stored: &StoredPath,
        range: Option<Range<u64>>,
    ) -> Result<Content> {
        if let Nar::Blob(file) = stored.nar {
            if let Some((_, content)) = self.cache.get_part(file.digest, range).await? {
                return Ok(content);
            }
            self.paths.catalog.drop_paths(vec![stored.clone()]).await?;
        }
        Err(Error::not_found("NAR of", &stored.info.path))
    }
}
