//! The credentials of single workers. Only hashes of secrets get here.

use tally_model::{CredentialId, Digest};
use tally_protocol::api::{AuditEvent, Credential};

use crate::Store;
use crate::error::Result;
use crate::statement::{Statement, values};
use crate::writer::Transaction;

/// A worker's credential as it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredCredential {
    /// Whom it speaks for.
    pub credential: Credential,
    /// The hash of its secret.
    pub hash: Digest,
    /// Whether its worker has been removed, which has revoked it.
    pub removed: bool,
}

impl Store {
    /// Every worker's credential, and those of removed workers.
    pub async fn credentials(&self) -> Result<Vec<StoredCredential>> {
        let sql = "SELECT id, worker, ledger, hash, removed FROM credentials ORDER BY id";
        self.all(Statement::new(sql), |row| {
            let credential = Credential {
                id: CredentialId(row.next()?),
                name: row.next()?,
                ledger: row.next()?,
            };
            Ok(StoredCredential { credential, hash: row.word()?, removed: row.flag()? })
        })
        .await
    }

    /// Stores a credential in place of the one that is in force for this name.
    pub async fn add_credential(
        &self,
        hash: Digest,
        name: &str,
        ledger: &str,
        event: AuditEvent,
    ) -> Result<Credential> {
        let delete = "DELETE FROM credentials WHERE worker = ? AND removed = 0";
        let insert = "INSERT INTO credentials (hash, worker, ledger, removed)
            VALUES (?, ?, ?, 0) RETURNING id";
        let mut transaction = self.writer.begin().await?;
        transaction.execute(Statement::with(delete, values![name])).await?;
        let insert = Statement::with(insert, values![hash.to_string(), name, ledger]);
        let id = CredentialId(transaction.fetch(insert).await?.next()?);
        transaction.commit_as(event).await?;
        Ok(Credential { id, name: name.into(), ledger: ledger.into() })
    }
}

impl Transaction<'_> {
    pub(crate) async fn revoke_credentials(&mut self, workers: &[String]) -> Result<()> {
        let revoke = ("UPDATE credentials SET removed = 1 WHERE worker IN (VALUES ", ")");
        self.rows(revoke, workers, |name| values![&**name]).await
    }
}
