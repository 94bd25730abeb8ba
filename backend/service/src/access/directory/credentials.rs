//! Which credential speaks for which worker.

use tally_model::{Digest, Identity};
use tally_pool::Refusal;
use tally_protocol::api::{AuditAction, Credential, ErrorCode};
use tokio::sync::watch;

use super::Directory;
use crate::access::worker_subject;
use crate::{Caller, Error, Result};

impl Directory {
    /// The worker whose credential has this hash, or had it until it was removed.
    pub(crate) fn worker_by_hash(&self, hash: Digest) -> Option<Result<Caller>> {
        let accounts = self.read();
        match accounts.credentials.get(&hash) {
            Some(credential) => {
                accounts.callers.get(&Identity::Worker(credential.id)).cloned().map(Ok)
            }
            None => accounts.removed.contains_key(&hash).then(|| Err(Refusal::Removed.into())),
        }
    }

    /// A credential speaks for its own worker, and a shared token for those that have none.
    pub(crate) fn check_speaks_for(&self, caller: &Caller, name: &str, ledger: &str) -> Result<()> {
        let refusal = match (caller.identity(), self.read().credential_of(name)) {
            (Some(Identity::Worker(id)), Some(own)) if own.id == id && own.ledger == ledger => {
                return Ok(());
            }
            (Some(Identity::Worker(_)), _) => format!(
                "this credential speaks only for the worker {:?}, with the ledger that it enrolled with",
                caller.name()
            ),
            (_, Some(_)) => {
                format!(
                    "the worker {name:?} has a credential of its own, and only that speaks for it"
                )
            }
            (_, None) => return Ok(()),
        };
        Err(Error::new(ErrorCode::Forbidden, refusal))
    }

    /// The credential with this hash, if it is in force for this very worker.
    pub(crate) fn credential(&self, hash: Digest, name: &str, ledger: &str) -> Option<Credential> {
        let accounts = self.read();
        accounts.credentials.get(&hash).filter(|it| it.name == name && it.ledger == ledger).cloned()
    }

    /// The hashes of a ledger's credentials. That of a removed worker is among them.
    pub(crate) fn secret_hashes(&self, ledger: &str) -> Vec<Digest> {
        let accounts = self.read();
        let all = accounts.credentials.iter().chain(&accounts.removed);
        all.filter(|(_, it)| it.ledger == ledger).map(|(hash, _)| *hash).collect()
    }

    /// Gives a ledger its first credential, which ends that of an earlier ledger with the name.
    pub(crate) async fn add_credential(
        &self,
        caller: &Caller,
        hash: Digest,
        name: &str,
        ledger: &str,
    ) -> Result<Credential> {
        let _changing = self.changing.lock().await;
        self.check_current(caller)?;
        self.check_new(hash, name, ledger)?;
        let event = caller.audit_event(AuditAction::EnrolWorker, worker_subject(name));
        let event = event.with(format!("ledger {ledger}"));
        let row = self.store.add_credential(hash, name, ledger, event).await?;
        Ok(self.write().put_credential(row))
    }

    fn check_new(&self, hash: Digest, name: &str, ledger: &str) -> Result<()> {
        let is_taken = self.by_hash(hash).is_some() || self.worker_by_hash(hash).is_some();
        let accounts = self.read();
        if accounts.removed.values().any(|it| it.name == name && it.ledger == ledger) {
            Err(Refusal::Removed.into())
        } else if accounts.credential_of(name).is_some_and(|it| it.ledger == ledger) {
            Err(Error::conflict(format!(
                "the worker {name:?} has enrolled with another secret; without that it needs a new ledger"
            )))
        } else if is_taken {
            Err(Error::invalid("that secret has been used; make up a new one"))
        } else {
            Ok(())
        }
    }

    /// Follows the commit that has removed a worker.
    pub(crate) async fn note_removal(&self, worker: &str) {
        let _changing = self.changing.lock().await;
        let mut accounts = self.write();
        let revoked = accounts.take_credential(worker);
        accounts.removed.extend(revoked);
        self.revocations.send_replace(());
    }

    pub(crate) fn revocations(&self) -> watch::Receiver<()> {
        self.revocations.subscribe()
    }
}
