//! What the pool has learned, kept so that the attempts which taught it can expire.

use std::io::Write;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};
use crate::transaction::Transaction;
use crate::{Store, StoreError};

/// Raise it when a field of the checkpoint changes its meaning, and convert the older ones on
/// reading.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    checkpoint: T,
}

#[derive(Deserialize)]
struct Header {
    /// The first releases wrote version 1 without saying so.
    version: Option<u32>,
}

impl Store {
    /// Replaces the stored checkpoint, unless the new one could not be read back.
    pub async fn save_checkpoint<T>(&self, checkpoint: T) -> Result<()>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let packed = spawn_blocking(move || {
            let text = json(&Versioned { version: VERSION, checkpoint });
            serde_json::from_str::<T>(&text)?;
            let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
            // Without it, a damaged byte may read as another number.
            encoder.include_checksum(true)?;
            encoder.write_all(text.as_bytes())?;
            encoder.finish()
        });
        let pack = packed.await.map_err(damaged)?.map_err(damaged)?;
        let insert = Statement::with("INSERT INTO lessons VALUES (?)", values![&*pack]);
        self.write(Transaction::of([Statement::new("DELETE FROM lessons"), insert])).await
    }

    /// The checkpoint that was saved last, if this version can read it.
    pub async fn checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        match self.read_checkpoint().await {
            Err(StoreError::Damaged(problem)) => {
                tracing::warn!(
                    "the estimator's checkpoint cannot be read ({problem}); it learns again from the attempts that are kept"
                );
                Ok(None)
            }
            checkpoint => checkpoint,
        }
    }

    async fn read_checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let pack = self.one(Statement::new("SELECT pack FROM lessons"), Columns::next::<Vec<u8>>);
        let Some(pack) = pack.await? else { return Ok(None) };
        let text = zstd::decode_all(&*pack).map_err(damaged)?;
        match serde_json::from_slice::<Header>(&text).map_err(damaged)?.version.unwrap_or(1) {
            VERSION => serde_json::from_slice(&text).map(Some).map_err(damaged),
            other => Err(damaged(format!("it has version {other}, and not {VERSION}"))),
        }
    }
}

fn damaged(problem: impl std::fmt::Display) -> StoreError {
    StoreError::Damaged(format!("the table `lessons`: {problem}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Database;

    #[tokio::test]
    async fn a_checkpoint_is_read_only_if_it_is_whole_and_of_this_version() {
        let directory = tempfile::tempdir().unwrap();
        let database = Database::Sqlite(directory.path().join("tally.db"));
        let store = Store::lead(database, None).await.unwrap();
        let read = async |pack: Vec<u8>| {
            let update = Statement::with("UPDATE lessons SET pack = ?", values![&*pack]);
            store.write(Transaction::of([update])).await.unwrap();
            store.checkpoint::<Value>().await
        };
        store.save_checkpoint(json!({"secs": 7})).await.unwrap();
        let saved = store.one(Statement::new("SELECT pack FROM lessons"), Columns::next::<Vec<u8>>);
        let mut saved = saved.await.unwrap().unwrap();
        assert_eq!(read(saved.clone()).await.unwrap(), Some(json!({"version": 1, "secs": 7})));

        let packed = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
        assert_eq!(read(packed(r#"{"secs": 7}"#)).await.unwrap(), Some(json!({"secs": 7})));
        let digit = saved.windows(2).position(|pair| pair == b"7}").unwrap();
        saved[digit] = b'8';
        for pack in [saved, packed(r#"{"version": 2, "secs": 7}"#), Vec::new()] {
            assert_eq!(read(pack).await.unwrap(), None);
        }
    }
}
