//! Idempotency keys: a request for a run that is repeated gets the run that it started before.
//!
//! The key is stored in the commit that opens its run, and goes when the run does.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;
use sha2::{Digest as _, Sha256};
use tally_model::{Digest, RunId};
use tally_store::RunRequest;
use tokio::sync::OwnedMutexGuard;
use tokio::task::spawn_blocking;

use crate::{Caller, Error, Result, Runs};

const MAX_KEY_BYTES: usize = 255;

/// Makes a request for a run safe to repeat. A repeat must have the same route and body.
pub struct IdempotencyKey {
    pub key: Vec<u8>,
    pub route: String,
    pub body: Bytes,
}

pub(super) enum Claim {
    /// The key is unused. A repeat waits for as long as the lock is held.
    First(RunRequest, OwnedMutexGuard<()>),
    /// An earlier request with the key started this run.
    Repeat(RunId),
}

type KeyLock = tokio::sync::Mutex<()>;

/// The keys of the requests that are under way.
#[derive(Default)]
pub(super) struct KeyLocks(Mutex<HashMap<Digest, Weak<KeyLock>>>);

impl Runs {
    pub(super) async fn claim(&self, caller: &Caller, request: IdempotencyKey) -> Result<Claim> {
        let IdempotencyKey { key, route, body } = request;
        if key.is_empty() || key.len() > MAX_KEY_BYTES {
            let why = format!("an Idempotency-Key must have 1 to {MAX_KEY_BYTES} bytes");
            return Err(Error::invalid(why));
        }
        let owner = serde_json::to_string(&caller.identity()).map_err(Error::internal)?;
        let key = digest(&owner, &key);
        let hash = spawn_blocking(move || digest(&route, &body)).await.map_err(Error::internal)?;
        let lock = self.key_locks.of(key).lock_owned().await;
        // An earlier request whose commit failed may yet turn out to be in the database.
        self.scheduler.change(|_, _| ()).await?;
        match self.store.run_of_request(key).await? {
            None => Ok(Claim::First(RunRequest { key, hash }, lock)),
            Some((run, earlier)) if earlier == hash => Ok(Claim::Repeat(run)),
            Some((run, _)) => Err(Error::conflict(format!(
                "this Idempotency-Key started run {run}, for another request; use a new one"
            ))),
        }
    }
}

impl KeyLocks {
    fn of(&self, key: Digest) -> Arc<KeyLock> {
        let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(key, Arc::downgrade(&lock));
        lock
    }
}

fn digest(line: &str, rest: &[u8]) -> Digest {
    Digest(Sha256::new().chain_update(line).chain_update("\n").chain_update(rest).finalize().into())
}
