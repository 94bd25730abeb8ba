//! The credentials of single workers. Only hashes of secrets get here.

use tally_model::{CredentialId, Digest};

use crate::error::Result;
use crate::statement::{Statement, values};
use crate::transaction::{Step, Transaction};
use crate::{AuditRow, Store};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CredentialRow {
    pub id: CredentialId,
    /// The name of the one worker that it speaks for.
    pub worker: String,
    pub ledger: String,
    /// The hash of its secret.
    pub hash: Digest,
    /// Whether its worker has been removed, which has revoked it.
    pub removed: bool,
}

impl Store {
    /// Every worker's credential, and those of removed workers.
    pub async fn credentials(&self) -> Result<Vec<CredentialRow>> {
        let sql = "SELECT id, worker, ledger, hash, removed FROM credentials ORDER BY id";
        self.all(Statement::new(sql), |row| {
            let (id, worker, ledger) = (CredentialId(row.next()?), row.next()?, row.next()?);
            Ok(CredentialRow { id, worker, ledger, hash: row.word()?, removed: row.flag()? })
        })
        .await
    }

    /// Stores a credential in place of the one that is in force for this name.
    pub async fn add_credential(
        &self,
        hash: Digest,
        name: &str,
        ledger: &str,
        event: AuditRow,
    ) -> Result<CredentialRow> {
        let delete = "DELETE FROM credentials WHERE worker = ? AND removed = 0";
        let insert = "INSERT INTO credentials (hash, worker, ledger, removed)
            VALUES (?, ?, ?, 0) RETURNING id";
        let insert = Statement::with(insert, values![hash.to_string(), name, ledger]);
        let mut transaction = Transaction::of([Statement::with(delete, values![name])]);
        transaction.steps.push((Step::Fetch, insert));
        let id = CredentialId(self.write_returning(transaction.audited(event)).await?.next()?);
        Ok(CredentialRow { id, worker: name.into(), ledger: ledger.into(), hash, removed: false })
    }
}

impl Transaction {
    pub(crate) fn revoke_credentials(&mut self, workers: &[String]) {
        let revoke = ("UPDATE credentials SET removed = 1 WHERE worker IN (VALUES ", ")");
        self.rows(revoke, workers, |name| values![&**name]);
    }
}
