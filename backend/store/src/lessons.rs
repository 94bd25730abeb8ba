//! What the pool has learned, kept so that the attempts which taught it can expire.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::spawn_blocking;

use crate::columns::Columns;
use crate::error::Result;
use crate::statement::{Statement, json, values};
use crate::{Store, StoreError};

impl Store {
    /// Replaces the lessons that are stored, unless the new ones could not be read back.
    pub async fn save_lessons<T>(&self, lessons: T) -> Result<()>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        let packed = spawn_blocking(move || {
            let text = json(&lessons);
            serde_json::from_str::<T>(&text)?;
            zstd::bulk::compress(text.as_bytes(), 1)
        });
        let pack = packed.await.map_err(damaged)?.map_err(damaged)?;
        let insert = Statement::with("INSERT INTO lessons VALUES (?)", values![&*pack]);
        self.write([Statement::new("DELETE FROM lessons"), insert]).await.map(drop)
    }

    /// The lessons that were saved last, if any.
    pub async fn lessons<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let pack = self.one(Statement::new("SELECT pack FROM lessons"), Columns::next::<Vec<u8>>);
        let Some(pack) = pack.await? else { return Ok(None) };
        serde_json::from_slice(&zstd::decode_all(&*pack).map_err(damaged)?).map_err(damaged)
    }
}

fn damaged(problem: impl std::fmt::Display) -> StoreError {
    StoreError::Damaged(format!("the table `lessons`: {problem}"))
}
