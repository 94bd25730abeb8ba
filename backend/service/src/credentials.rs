//! A worker's own credential: getting one, and what it may be used for.

use tally_model::text::check_name;
use tally_model::{AttemptId, Identity};
use tally_protocol::api::{Challenge, Credential, Enrolment, Proof};

use crate::{Action, Caller, Error, Result, Service, secret};

impl Service {
    /// `POST /enrol`: makes a worker's secret its credential.
    ///
    /// The worker stores the secret before it calls, so a repeat mends a lost reply or a crash.
    /// Made with the credential itself, the call only says whether that is still in force.
    pub async fn enrol(&self, caller: &Caller, enrolment: Enrolment) -> Result<Credential> {
        self.authorise(caller, Action::Work)?;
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
        self.uninterrupted(|service| async move {
            let _enrolling = service.directory.enrolling.lock().await;
            if let Some(credential) = service.directory.credential(hash, &name, &ledger) {
                return Ok(credential);
            }
            service.check_ledger(&name, &ledger).await?;
            service.directory.add_credential(&caller, hash, &name, &ledger).await
        })
        .await
    }

    /// `POST /enrol/proof`: shows a worker that this is the service with which it enrolled.
    ///
    /// It takes a worker's token, or another farm could pass a challenge on and pose as this one.
    pub fn prove(&self, caller: &Caller, challenge: &Challenge) -> Result<Proof> {
        self.authorise(caller, Action::Work)?;
        let hashes = self.directory.secret_hashes(&challenge.ledger);
        Ok(Proof { answers: hashes.into_iter().map(|hash| challenge.answer(hash)).collect() })
    }

    pub(crate) async fn check_ledger(&self, name: &str, ledger: &str) -> Result<()> {
        let (name, ledger) = (name.to_owned(), ledger.to_owned());
        Ok(self.scheduler.read(move |pool, _| pool.check_ledger(&name, &ledger)).await??)
    }

    /// Refuses a caller that does not speak for an attempt's worker. False if the attempt has ended.
    pub(crate) async fn authorise_attempt(
        &self,
        caller: &Caller,
        attempt: AttemptId,
    ) -> Result<bool> {
        self.authorise(caller, Action::Work)?;
        let holder = self.scheduler.read(move |pool, now| match pool.holder(attempt) {
            Some(worker) => Ok(Some((worker.name.clone(), worker.ledger.clone()))),
            // The worker tries again, and by then its poll has said what the attempt is.
            None if pool.may_adopt(attempt, now) => Err(Error::unavailable()),
            None => Ok(None),
        });
        let Some((name, ledger)) = holder.await?? else { return Ok(false) };
        self.directory.check_speaks_for(caller, &name, &ledger).map(|()| true)
    }
}
