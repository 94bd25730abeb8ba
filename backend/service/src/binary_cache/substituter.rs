//! Nix's binary cache protocol. Without a caller, only a public cache answers.

use std::io;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tally_nix::narinfo::NarInfo;
use tally_protocol::api::{ErrorCode, MAX_LOG_CHUNK_BYTES};
use tally_protocol::nix::{STORE_DIR, StorePath};
use tally_protocol::text::printable;

use super::Entry;
use crate::{Action, Caller, Content, Error, Result, Service};

const NAR_ENDING: &str = ".nar.zst";
/// Lower goes first. The farm is likely to be nearer than cache.nixos.org, which has 40.
const PRIORITY: u32 = 30;

impl Service {
    /// `GET /cache/nix-cache-info`.
    pub fn nix_cache_info(&self, caller: Option<&Caller>) -> Result<String> {
        self.authorise_substituter(caller)?;
        Ok(format!("StoreDir: {STORE_DIR}\nWantMassQuery: 1\nPriority: {PRIORITY}\n"))
    }

    /// `GET /cache/{hash}.narinfo`: the signed narinfo of the path with this hash part.
    pub async fn narinfo(&self, caller: Option<&Caller>, hash: &str) -> Result<String> {
        self.authorise_substituter(caller)?;
        let entry = self.entry_by_hash(hash).await?;
        let narinfo = NarInfo {
            info: entry.signed(&self.paths.key),
            url: format!("nar/{hash}{NAR_ENDING}"),
            compression: "zstd".into(),
            file_hash: Some(entry.stored.file.digest),
            file_bytes: Some(entry.stored.file.bytes),
        };
        Ok(narinfo.to_string())
    }

    /// `GET /cache/nar/{name}`: the size and content of the file that a narinfo names.
    pub async fn nar(&self, caller: Option<&Caller>, name: &str) -> Result<(u64, Content)> {
        self.authorise_substituter(caller)?;
        let hash = name.strip_suffix(NAR_ENDING);
        let hash = hash.ok_or_else(|| Error::not_found("NAR", printable(name)))?;
        let entry = self.entry_by_hash(hash).await?;
        let inline = self.inline_files(std::slice::from_ref(&entry)).await?;
        let (bytes, file) = (entry.stored.file.bytes, self.file(&entry.stored, &inline).await?);
        Ok((bytes, self.transfers.download(bytes, file)))
    }

    /// `GET /cache/log/{name}`: the log of the latest build that the caller may see of the
    /// derivation with this base name. A public cache does not make logs public.
    pub async fn build_log(&self, caller: Option<&Caller>, name: &str) -> Result<Content> {
        self.authorise_substituter(caller)?;
        let absent = || Error::not_found("build log of", printable(name));
        let (Some(caller), Ok(derivation)) = (caller, StorePath::from_base_name(name)) else {
            return Err(absent());
        };
        let attempt =
            self.store.last_build(&caller.scope, &derivation).await?.ok_or_else(absent)?;
        let pieces =
            stream::try_unfold((self.cache.clone(), 0), move |(cache, offset)| async move {
                let piece = cache.read_log(attempt, offset, MAX_LOG_CHUNK_BYTES).await;
                let piece = piece.map_err(io::Error::other)?;
                let next = offset + piece.len() as u64;
                Ok((next > offset).then(|| (piece.into(), (cache, next))))
            });
        Ok(pieces.boxed())
    }

    fn authorise_substituter(&self, caller: Option<&Caller>) -> Result<()> {
        match caller {
            Some(caller) => self.authorise(caller, Action::Download),
            None if self.config.nix.public_cache => Ok(()),
            None => Err(Error::new(
                ErrorCode::Unauthenticated,
                "this cache is not public; give a token as the password in Nix's netrc file",
            )),
        }
    }

    async fn entry_by_hash(&self, hash: &str) -> Result<Arc<Entry>> {
        let found = match hash.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            true => self.paths.catalog.by_hash(hash).await?,
            false => None,
        };
        found.ok_or_else(|| Error::not_found("store path with the hash", printable(hash)))
    }
}
