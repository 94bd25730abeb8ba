//! Exchanging the farm's shared token for a credential of the worker's own.

use std::time::Duration;

use tally_client::{Client, ClientError};
use tally_protocol::api::{Enrolment, ErrorCode};

use crate::WorkerError;
use crate::credentials::FarmClients;
use crate::ledger::Ledger;
use crate::retry::Backoff;

const CALL_TIMEOUT: Duration = Duration::from_secs(20);

/// Enrols a working worker anew, as with a farm that was restored from an earlier backup.
pub(crate) struct Renewal {
    enrolling: Client,
    enrolment: Enrolment,
}

impl Renewal {
    /// Whether the service knows the worker's credential again.
    pub(crate) async fn renew(&self) -> Result<bool, ClientError> {
        use ErrorCode::{Conflict, Forbidden, Unauthenticated};
        match ask(&self.enrolling, &self.enrolment).await {
            Err(ClientError::Refused { code: Conflict | Forbidden | Unauthenticated, .. }) => {
                Ok(false)
            }
            answer => answer.map(|()| true),
        }
    }
}

/// Returns once the service accepts the secret that `own` sends.
pub(crate) async fn enrol(
    own: &FarmClients,
    name: &str,
    ledger: &Ledger,
) -> Result<Renewal, WorkerError> {
    let enrolment = Enrolment {
        name: name.into(),
        ledger: ledger.identity().into(),
        secret: own.secret.clone(),
    };
    let mut refusals = Refusals::default();
    loop {
        // The shared token is needed only by a database that has not heard of this worker.
        let error = match ask(&own.client, &enrolment).await {
            Ok(()) => break,
            Err(ClientError::Refused { code: ErrorCode::Unauthenticated, .. }) => {
                let Err(error) = ask(&own.enrolling, &enrolment).await else { break };
                error
            }
            Err(ClientError::Refused { code: ErrorCode::Forbidden, .. }) => {
                return Err(WorkerError::Config(format!(
                    "{} is the identity of a worker with another name; delete it to start as a new one",
                    ledger.identity_path().display()
                )));
            }
            Err(error) => error,
        };
        refusals.pause_after(&error, ledger).await?;
    }
    Ok(Renewal { enrolling: own.enrolling.clone(), enrolment })
}

/// Decides whether to retry a call that was made with the shared token and has failed.
#[derive(Default)]
pub(crate) struct Refusals {
    backoff: Backoff,
    logged: Option<Option<ErrorCode>>,
}

impl Refusals {
    /// Waits until it is time to try again, unless that cannot help.
    pub(crate) async fn pause_after(
        &mut self,
        error: &ClientError,
        ledger: &Ledger,
    ) -> Result<(), WorkerError> {
        match code(error) {
            Some(ErrorCode::Removed) => return Err(WorkerError::Removed(ledger.identity_path())),
            Some(ErrorCode::Unauthenticated) => {
                return Err(WorkerError::Token("is wrong or has been revoked"));
            }
            Some(ErrorCode::Forbidden) => return Err(WorkerError::Token("has another role")),
            code if self.logged.replace(code) != Some(code) => {
                tracing::warn!("{error}; this worker keeps trying");
            }
            _ => {}
        }
        tokio::time::sleep(self.backoff.next_pause()).await;
        Ok(())
    }
}

async fn ask(client: &Client, enrolment: &Enrolment) -> Result<(), ClientError> {
    client.enrol(enrolment).timeout(CALL_TIMEOUT).await.map(drop)
}

/// How the service refused, if it did.
pub(crate) fn code(error: &ClientError) -> Option<ErrorCode> {
    if let ClientError::Refused { code, .. } = error { Some(*code) } else { None }
}
