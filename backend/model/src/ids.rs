//! Integer ids. Each kind counts up from 1 and is never reused.

use std::{fmt, num::ParseIntError, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, ToSchema)]
        #[serde(transparent)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )*};
}

ids! {
    /// Identifies a project: who owns work.
    ProjectId,
    /// Identifies a run: one submitted graph of jobs.
    RunId,
    /// Identifies a job. Within a run, ids follow the order of the job file.
    JobId,
    /// Identifies one try of a job on one worker.
    AttemptId,
    ReservationId,
    WorkerId,
    /// Identifies a token without revealing it.
    TokenId,
    /// Identifies a worker's own credential without revealing it.
    CredentialId,
    UserId,
}
