//! A worker's own credential: getting one, and what it may be used for.

use std::sync::Arc;

use tally_model::Identity;
use tally_model::text::check_name;
use tally_protocol::api::{Challenge, Credential, Enrolment, Proof};

use crate::access::secret;
use crate::{Authorised, Error, Fleet, Result, can, uninterrupted};

impl Fleet {
    /// `POST /enrol`: makes a worker's secret its credential.
    ///
    /// The worker stores the secret before it calls, so a repeat mends a lost reply or a crash.
    /// Made with the credential itself, the call only says whether that is still in force.
    pub async fn enrol(
        self: &Arc<Self>,
        caller: &Authorised<can::Work>,
        enrolment: Enrolment,
    ) -> Result<Credential> {
        let Enrolment { name, ledger, secret } = enrolment;
        for (field, text) in [("name", &name), ("ledger", &ledger)] {
            check_name(text)
                .map_err(|problem| Error::invalid(format!("a worker's {field} {problem}")))?;
        }
        if !secret::is_well_formed(&secret) {
            return Err(Error::invalid("a secret is `tally_` and 64 random hexadecimal digits"));
        }
        if matches!(caller.identity(), Some(Identity::Worker(_))) {
            self.directory.check_speaks_for(caller, &name, &ledger)?;
        }
        let (caller, hash) = (caller.clone(), secret::hash(&secret));
        uninterrupted(self, |fleet| async move {
            let _enrolling = fleet.enrolling.lock().await;
            if let Some(credential) = fleet.directory.credential(hash, &name, &ledger) {
                return Ok(credential);
            }
            fleet.check_ledger(&name, &ledger).await?;
            fleet.directory.add_credential(&caller, hash, &name, &ledger).await
        })
        .await
    }

    /// `POST /enrol/proof`: shows a worker that this is the service with which it enrolled.
    ///
    /// It takes a worker's token, or another farm could pass a challenge on and pose as this one.
    pub fn prove(&self, _: &Authorised<can::Work>, challenge: &Challenge) -> Result<Proof> {
        let hashes = self.directory.secret_hashes(&challenge.ledger);
        Ok(Proof { answers: hashes.into_iter().map(|hash| challenge.answer(hash)).collect() })
    }

    pub(super) async fn check_ledger(&self, name: &str, ledger: &str) -> Result<()> {
        let (name, ledger) = (name.to_owned(), ledger.to_owned());
        Ok(self.scheduler.read(move |pool, _| pool.check_ledger(&name, &ledger)).await??)
    }
}
