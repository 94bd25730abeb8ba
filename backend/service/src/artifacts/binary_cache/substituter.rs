//! Nix's binary cache protocol. Without a caller, only a public cache answers.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tally_model::Blob;
use tally_model::nix::{PathInfo, STORE_DIR};
use tally_model::text::printable;
use tally_nix::narinfo::NarInfo;
use tally_protocol::api::ErrorCode;
use tally_store::StoredPath;

use super::Entry;
use super::nar_name::NarName;
use crate::artifacts::Visibility;
use crate::{Artifacts, Authorised, Content, Error, Result, can};

/// Lower goes first. The farm is likely to be nearer than cache.nixos.org, which has 40.
const PRIORITY: u32 = 30;

/// A compressed NAR that has been found, for [`Artifacts::read_nar`].
#[derive(Debug)]
pub struct NarFile {
    /// Its hash and size.
    pub file: Blob,
    /// Whether a proxy may keep it for good, and give it to anyone.
    pub is_shareable: bool,
    inline: Option<Bytes>,
    /// The path, unless it is a file that Nix has uploaded.
    stored: Option<StoredPath>,
}

impl Artifacts {
    /// `GET /cache/nix-cache-info`.
    pub fn nix_cache_info(&self, caller: Option<&Authorised<can::Download>>) -> Result<String> {
        self.authorise_substituter(caller)?;
        Ok(format!("StoreDir: {STORE_DIR}\nWantMassQuery: 1\nPriority: {PRIORITY}\n"))
    }

    /// `GET /cache/{hash}.narinfo`: the signed narinfo of the path with this hash part.
    pub async fn narinfo(
        &self,
        caller: Option<&Authorised<can::Download>>,
        hash: &str,
    ) -> Result<String> {
        let entry = self.entry_by_hash(&self.authorise_substituter(caller)?, hash).await;
        self.narinfos[usize::from(entry.is_ok())].fetch_add(1, Ordering::Relaxed);
        let entry = entry?;
        let file = entry.stored.nar.file();
        let narinfo = NarInfo {
            info: entry.signed(&self.paths.keys),
            url: NarName::url_of(&entry.stored.info),
            compression: "zstd".into(),
            file_hash: file.map(|file| file.digest),
            file_bytes: file.map(|file| file.bytes),
        };
        Ok(narinfo.to_string())
    }

    /// `GET /cache/nar/{name}`: the file that a narinfo names.
    pub async fn nar(
        self: &Arc<Self>,
        caller: Option<&Authorised<can::Download>>,
        name: &str,
    ) -> Result<NarFile> {
        let visibility = self.authorise_substituter(caller)?;
        let absent = || Error::not_found("NAR", printable(name));
        match NarName::parse(name).ok_or_else(absent)? {
            NarName::OfPath { hash_part, nar_hash } => {
                let entry = self.entry_by_hash(&visibility, hash_part).await?;
                let entry = self.held(vec![entry]).await?.remove(0);
                let is_named = nar_hash.is_none_or(|hash| hash == entry.stored.info.nar_hash);
                let file = entry.stored.nar.file().filter(|_| is_named).ok_or_else(absent)?;
                let stored = Some(entry.stored.clone());
                let inline = self.inline_files(&[entry]).await?.into_values().next();
                let is_shareable = self.is_cache_public() && nar_hash.is_some();
                Ok(NarFile { file, is_shareable, inline, stored })
            }
            // A Nix that has uploaded a path goes on using the narinfo that it wrote itself.
            // The name could be any blob's, so a public cache does not open it to all.
            NarName::Uploaded(digest) => {
                let visibility = self.blob_visibility(caller.ok_or_else(absent)?);
                let bytes = self.blob_sizes(&visibility, &[digest]).await?[0].ok_or_else(absent)?;
                Ok(NarFile {
                    file: Blob { digest, bytes },
                    is_shareable: false,
                    inline: None,
                    stored: None,
                })
            }
        }
    }

    /// A file's content, or a range of it that is not empty.
    pub async fn read_nar(&self, nar: NarFile, range: Option<Range<u64>>) -> Result<Content> {
        let Blob { digest, bytes } = nar.file;
        let Range { start, end } = range.clone().unwrap_or(0..bytes);
        let is_blob = nar.inline.is_none();
        let mut content = match (nar.inline, &nar.stored) {
            (Some(content), _) => {
                let [start, end] = [start, end].map(|at| content.len().min(at as usize));
                stream::iter([Ok(content.slice(start..end))]).boxed()
            }
            (None, Some(stored)) => self.blob_of(stored, range).await?,
            (None, None) => {
                let upload = self.cache.get_part(digest, range).await?;
                upload.ok_or_else(|| Error::not_found("NAR", digest))?.1
            }
        };
        if let Some(stored) = nar.stored.filter(|_| end - start == bytes) {
            content = self.paths.catalog.watched(&stored, content);
        }
        Ok(if is_blob { self.transfers.download(end - start, content) } else { content })
    }

    /// `GET /nix/info/{hash}`: the path with this hash part, signed.
    pub async fn path_info_by_hash(
        &self,
        caller: &Authorised<can::Download>,
        hash: &str,
    ) -> Result<PathInfo> {
        Ok(self.entry_by_hash(&self.path_visibility(caller), hash).await?.signed(&self.paths.keys))
    }

    /// What a caller, or somebody without a token, may read through the substituter.
    pub(in crate::artifacts) fn authorise_substituter(
        &self,
        caller: Option<&Authorised<can::Download>>,
    ) -> Result<Visibility> {
        match caller {
            Some(caller) => Ok(self.path_visibility(caller)),
            None if self.is_cache_public() => Ok(Visibility::All),
            None => Err(Error::new(
                ErrorCode::Unauthenticated,
                "this cache is not public; give a token as the password in Nix's netrc file",
            )),
        }
    }

    async fn entry_by_hash(&self, visibility: &Visibility, hash: &str) -> Result<Arc<Entry>> {
        let is_hash = hash.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let found = match is_hash && visibility.has(hash).await? {
            true => self.paths.catalog.by_hash(hash).await?,
            false => None,
        };
        found.ok_or_else(|| Error::not_found("store path with the hash", printable(hash)))
    }
}
