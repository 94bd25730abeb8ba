//! How a command ends when it does not succeed: one sentence, and an exit status.

use std::fmt::Display;
use std::process::ExitCode;

use tally_client::ClientError;
use tally_nix::copy::CopyError;
use tally_protocol::api::ErrorCode;

use crate::output;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// The work failed or was refused.
    pub(crate) fn failed(message: impl Display) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    /// The usage or the input is bad, so trying again as it is cannot help.
    pub(crate) fn bad_input(message: impl Display) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    /// A worker has been removed. It has a status of its own, so that nothing restarts it in vain.
    pub(crate) fn removed(message: impl Display) -> Self {
        Self { status: 3, message: message.to_string() }
    }

    /// Says where it happened, such as in which file.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn report(self) -> ExitCode {
        output::note(format!("error: {}", self.message));
        ExitCode::from(self.status)
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Setup(_) | ClientError::Refused { code: ErrorCode::Invalid, .. } => {
                Self::bad_input(error)
            }
            _ => Self::failed(error),
        }
    }
}

impl From<CopyError> for Failure {
    fn from(error: CopyError) -> Self {
        match error {
            CopyError::Farm(error) => error.into(),
            CopyError::NotInStore(_) => Self::bad_input(error),
            _ => Self::failed(error),
        }
    }
}
