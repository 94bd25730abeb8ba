//! Uploads by stock Nix.
//!
//! `nix copy --to http://…/cache` puts each path's NAR and then its narinfo. The NAR is only a blob
//! until the narinfo comes. Then the two enter as a bundle, like any upload.

use std::io::{self, Cursor};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::Stream;
use tally_model::Digest;
use tally_model::nix::PathInfo;
use tally_model::text::printable;
use tally_nix::bundle;
use tally_nix::compression::decoder;
use tally_nix::narinfo::{MAX_NARINFO_BYTES, NarInfo};
use tally_protocol::nix::Uploader;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::{ReaderStream, StreamReader};

use super::nar_name::NarName;
use crate::{Artifacts, Authorised, Error, Result, can};

const PIPE_BYTES: usize = 256 << 10;

impl Artifacts {
    /// `GET /nix/trusted-keys`: the keys on whose signature the cache takes a path from any member.
    pub fn trusted_keys(&self, _: &Authorised<can::Upload>) -> Result<Vec<String>> {
        Ok(self.paths.trusted_keys.iter().map(ToString::to_string).collect())
    }

    /// `PUT /cache/nar/{name}`: keeps a compressed NAR, if it has the hash that is in its name.
    pub async fn put_nar(
        &self,
        caller: &Authorised<can::Upload>,
        name: &str,
        content: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<()> {
        self.put_blob(caller, file_hash(name)?, content).await.map(drop)
    }

    /// `PUT /cache/{hash}.narinfo`: stores the path that it describes, from the NAR that it names.
    /// `encoding` is how the narinfo itself is compressed.
    pub async fn put_narinfo(
        self: &Arc<Self>,
        caller: &Authorised<can::Upload>,
        hash: &str,
        encoding: &str,
        body: Bytes,
    ) -> Result<()> {
        let NarInfo { info, url, compression, .. } = read_narinfo(encoding, body).await?;
        let refusal = |why: String| bundle::Error::Refused { path: info.path.clone(), why };
        if info.path.hash_part() != hash {
            return Err(refusal(format!("its narinfo came as {}.narinfo", printable(hash))).into());
        }
        let digest = file_hash(url.trim_start_matches("nar/"))?;
        let absent = || refusal(format!("put its NAR, {url}, first"));
        self.blob_visibility(caller).blobs(&[digest]).await?.pop().ok_or_else(absent)?;
        let (_, file) = self.cache.get(digest).await?.ok_or_else(absent)?;
        let nar = decoder(&compression, StreamReader::new(file)).map_err(refusal)?;
        self.import_nar(caller, &info, nar).await
    }

    async fn import_nar(
        self: &Arc<Self>,
        caller: &Authorised<can::Upload>,
        info: &PathInfo,
        nar: impl AsyncRead + Unpin + Send,
    ) -> Result<()> {
        let (writing, source) = bundle::of_nar(info, nar);
        let bundle = ReaderStream::with_capacity(source, PIPE_BYTES);
        match tokio::join!(writing, self.import_paths(caller, Uploader::default(), bundle)) {
            // The import has only seen its bundle break off.
            (Err(bundle::Error::Read { cause, .. }), _) => {
                let why = format!("its NAR cannot be decompressed ({cause})");
                Err(bundle::Error::Refused { path: info.path.clone(), why }.into())
            }
            (_, imported) => imported.map(drop),
        }
    }
}

async fn read_narinfo(encoding: &str, body: Bytes) -> Result<NarInfo> {
    let decoded = decoder(encoding, Cursor::new(body)).map_err(Error::invalid)?;
    let mut text = Vec::new();
    decoded.take(MAX_NARINFO_BYTES as u64 + 1).read_to_end(&mut text).await.map_err(|error| {
        Error::invalid(format!("the narinfo cannot be decompressed as {encoding} ({error})"))
    })?;
    NarInfo::parse(&text).map_err(Error::invalid)
}

fn file_hash(name: &str) -> Result<Digest> {
    match NarName::parse(name) {
        Some(NarName::Uploaded(digest)) => Ok(digest),
        _ => Err(Error::invalid(format!(
            "{} is no name for a NAR; use the file's SHA-256 in Nix's base 32, and then `.nar`",
            printable(name)
        ))),
    }
}
