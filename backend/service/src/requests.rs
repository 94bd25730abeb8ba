//! Idempotency keys: a request for a run that is repeated gets the run that it started before.
//!
//! The key is stored in the commit that opens its run, and goes when the run does.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;
use sha2::{Digest as _, Sha256};
use tally_model::{Digest, RunId};
use tally_protocol::api::{ErrorCode, Submitted};
use tally_store::{Extras, RunRequest};
use tokio::sync::OwnedMutexGuard;
use tokio::task::spawn_blocking;

use crate::{Caller, Error, Result, Service};

const MAX_KEY_BYTES: usize = 255;

type Turn = tokio::sync::Mutex<()>;

/// The keys of the requests that are under way.
#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<Digest, Weak<Turn>>>);

/// A request with a key. A repeat waits for as long as it may yet start a run.
#[derive(Debug)]
pub(crate) struct Keyed {
    request: RunRequest,
    _turn: OwnedMutexGuard<()>,
}

impl Service {
    /// Has `start` start a run, unless this caller has done so with this key before. The route and
    /// the body must then be the same.
    pub async fn once(
        &self,
        mut caller: Caller,
        key: Option<&[u8]>,
        (route, body): (&str, Bytes),
        start: impl AsyncFnOnce(Caller) -> Result<Submitted>,
    ) -> Result<Submitted> {
        let Some(key) = key else { return start(caller).await };
        if key.is_empty() || key.len() > MAX_KEY_BYTES {
            let why = format!("an Idempotency-Key must have 1 to {MAX_KEY_BYTES} bytes");
            return Err(Error::invalid(why));
        }
        let owner = serde_json::to_string(&caller.identity()).map_err(Error::internal)?;
        let (key, route) = (digest(&owner, key), route.to_owned());
        let hash = spawn_blocking(move || digest(&route, &body)).await.map_err(Error::internal)?;
        let turn = self.turns.of(key).lock_owned().await;
        // An earlier request that was cut off may still be on its way into the database.
        self.scheduler.change(|_, _| ()).await?;
        match self.store.run_of_request(key).await? {
            Some((run, earlier)) if earlier == hash => Ok(Submitted { run, warnings: Vec::new() }),
            Some((run, _)) => Err(Error::new(
                ErrorCode::Conflict,
                format!(
                    "this Idempotency-Key started run {run}, for another request; use a new one"
                ),
            )),
            None => {
                caller.keyed =
                    Some(Keyed { request: RunRequest { key, hash }, _turn: turn }.into());
                start(caller).await
            }
        }
    }
}

impl Caller {
    /// Adds the request's key, if it has one, to the commit that opens its run.
    pub(crate) fn note_request(&self, run: RunId, extras: &mut Extras) {
        extras.requests.extend(self.keyed.as_ref().map(|keyed| (run, keyed.request)));
    }
}

impl Turns {
    fn of(&self, key: Digest) -> Arc<Turn> {
        let mut turns = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(key, Arc::downgrade(&turn));
        turn
    }
}

fn digest(line: &str, rest: &[u8]) -> Digest {
    Digest(Sha256::new().chain_update(line).chain_update("\n").chain_update(rest).finalize().into())
}
