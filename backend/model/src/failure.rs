//! How a command ends when it does not succeed: one sentence, and an exit status.
//!
//! The libraries that do a command's work return this, since they know whether the input was at fault.

use std::fmt::{self, Display};

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// The work failed or was refused.
    pub fn failed(message: impl Display) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    /// The usage or the input is bad, so trying again as it is cannot help.
    pub fn bad_input(message: impl Display) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    /// A worker has been removed. It has a status of its own, so that nothing restarts it in vain.
    pub fn removed(message: impl Display) -> Self {
        Self { status: 3, message: message.to_string() }
    }

    /// Says where it happened, such as in which file.
    pub fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn exit_status(&self) -> u8 {
        self.status
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}
