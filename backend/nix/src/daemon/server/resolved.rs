//! Reading a derivation that comes with all its inputs as sources.

use std::io;

use tokio::io::AsyncRead;

use crate::daemon::wire::{Reader, invalid};
use crate::derivation::{Derivation, MAX_DERIVATION_BYTES, Output};

/// What a string costs in memory besides its bytes.
const STRING_OVERHEAD_BYTES: u64 = 32;

pub(super) async fn resolved(
    reader: &mut Reader<impl AsyncRead + Unpin>,
) -> io::Result<Derivation> {
    let mut fields = Budgeted { reader, left_bytes: MAX_DERIVATION_BYTES };
    let mut derivation = Derivation::default();
    for _ in 0..fields.count().await? {
        let (name, path) = (fields.text().await?, fields.text().await?);
        let path = (!path.is_empty()).then(|| path.parse()).transpose().map_err(invalid)?;
        let (hash_algorithm, hash) = (fields.text().await?, fields.text().await?);
        derivation.outputs.insert(name, Output { path, hash_algorithm, hash });
    }
    for _ in 0..fields.count().await? {
        derivation.sources.insert(fields.text().await?.parse().map_err(invalid)?);
    }
    (derivation.system, derivation.builder) = (fields.text().await?, fields.bytes().await?);
    for _ in 0..fields.count().await? {
        derivation.arguments.push(fields.bytes().await?);
    }
    for _ in 0..fields.count().await? {
        derivation.environment.insert(fields.bytes().await?, fields.bytes().await?);
    }
    Ok(derivation)
}

/// Reads strings that share one limit.
struct Budgeted<'a, R> {
    reader: &'a mut Reader<R>,
    left_bytes: u64,
}

impl<R: AsyncRead + Unpin> Budgeted<'_, R> {
    async fn count(&mut self) -> io::Result<u64> {
        self.reader.length(self.left_bytes / STRING_OVERHEAD_BYTES).await
    }

    async fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let bytes = self.reader.string(self.left_bytes).await?;
        let cost = bytes.len() as u64 + STRING_OVERHEAD_BYTES;
        let too_long =
            || invalid(format!("a derivation may have {} MiB", MAX_DERIVATION_BYTES >> 20));
        self.left_bytes = self.left_bytes.checked_sub(cost).ok_or_else(too_long)?;
        Ok(bytes)
    }

    async fn text(&mut self) -> io::Result<String> {
        String::from_utf8(self.bytes().await?).map_err(|_| invalid("a name that is not UTF-8"))
    }
}
