//! From the farm's shared token to a credential of the worker's own.

use std::time::Duration;

use tally_protocol::api::{Credential, Enrolment, ErrorCode};
use tally_protocol::client::{Client, ClientError, Method};

use crate::WorkerError;
use crate::ledger::Ledger;
use crate::retry::Backoff;

const CALL_TIMEOUT: Duration = Duration::from_secs(20);

/// Returns once the service accepts the ledger's secret, which `own` sends.
pub(crate) async fn enrol(
    own: &Client,
    shared: &Client,
    name: &str,
    ledger: &Ledger,
) -> Result<(), WorkerError> {
    let enrolment = Enrolment {
        name: name.into(),
        ledger: ledger.identity().into(),
        secret: ledger.secret().into(),
    };
    let (mut backoff, mut logged) = (Backoff::default(), None);
    loop {
        // The shared token is needed only by a database that has not heard of this worker.
        let error = match ask(own, &enrolment).await {
            Ok(()) => return Ok(()),
            Err(ClientError::Refused { code: ErrorCode::Unauthenticated, .. }) => {
                let Err(error) = ask(shared, &enrolment).await else { return Ok(()) };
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
        match code(&error) {
            Some(ErrorCode::Removed) => return Err(WorkerError::Removed(ledger.identity_path())),
            Some(ErrorCode::Unauthenticated) => {
                return Err(WorkerError::Token("is wrong or has been revoked"));
            }
            Some(ErrorCode::Forbidden) => return Err(WorkerError::Token("has another role")),
            code if logged.replace(code) != Some(code) => {
                tracing::warn!("{error}; this worker keeps trying");
            }
            _ => {}
        }
        tokio::time::sleep(backoff.next_pause()).await;
    }
}

async fn ask(client: &Client, enrolment: &Enrolment) -> Result<(), ClientError> {
    let request = client.request(Method::POST, "/enrol").timeout(CALL_TIMEOUT).json(enrolment);
    client.call::<Credential>(request).await.map(drop)
}

/// How the service refused, if it did.
pub(crate) fn code(error: &ClientError) -> Option<ErrorCode> {
    if let ClientError::Refused { code, .. } = error { Some(*code) } else { None }
}
