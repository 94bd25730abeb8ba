//! The one pass in which the service checks a path and stores it.

use tally_model::Blob;
use tally_model::nix::PathInfo;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use super::{Error, Record};
use crate::ca::{self, Proof};
use crate::derivation::MAX_DERIVATION_BYTES;
use crate::hash::Sha256;
use crate::nar::Validator;

/// A path whose NAR is well formed, has its hash and size, and matches any content address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified {
    /// The sender's description, less a content address that could not be checked. Its signatures
    /// have not been checked.
    pub info: PathInfo,
    /// The hash and size of its zstd frame: a narinfo's `FileHash` and `FileSize`.
    pub frame: Blob,
    /// Whether the content address proves the path, so that it needs no signature.
    pub proof: Proof,
    /// The file's text, if the path is a `.drv` file.
    pub derivation: Option<Vec<u8>>,
}

impl<R: AsyncRead + Unpin> Record<'_, R> {
    /// Checks a record of which nothing has been read, and writes its zstd frame to a sink, which
    /// it does not flush. After an error the caller discards what was written.
    pub async fn verify(mut self, sink: &mut (impl AsyncWrite + Unpin)) -> Result<Verified, Error> {
        let path = self.info.path.clone();
        let refuse = |why: String| Error::refused(&path, why);
        let mut derivation = path.is_derivation().then(Vec::new);
        if derivation.is_some() && self.info.nar_bytes > MAX_DERIVATION_BYTES {
            return Err(refuse(format!("a .drv may have {} MiB", MAX_DERIVATION_BYTES >> 20)));
        }
        let mut address = ca::Check::new(&self.info).map_err(refuse)?;
        let (mut validator, mut hasher) = (Validator::default(), Sha256::default());
        while self.step().await? {
            let (frame, nar) = (&self.reader.frame, &self.reader.nar);
            let content = validator.feed_all(nar).map_err(refuse)?;
            address.update(nar, content);
            if let Some(text) = &mut derivation {
                text.extend_from_slice(content);
            }
            hasher.update(frame);
            sink.write_all(frame).await.map_err(Error::writing(Some(&path)))?;
        }
        validator.finish().map_err(refuse)?;
        if derivation.is_some() && !validator.is_plain_file() {
            return Err(refuse("it is named like a .drv but is not a plain file".into()));
        }
        let proof = address.finish(validator.is_plain_file()).map_err(refuse)?;
        // No signature covers the address, and Nix refuses a path whose address it finds wrong.
        self.info.ca.take_if(|_| proof != Proof::ContentAddressed);
        Ok(Verified {
            frame: Blob { digest: hasher.finish(), bytes: self.frame_bytes },
            proof,
            info: self.info,
            derivation,
        })
    }
}
