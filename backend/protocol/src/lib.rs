//! What Tally's service, workers and clients say to each other, and what the service stores.
//!
//! | Module | Holds |
//! |---|---|
//! | [`spec`] | A run as submitted: the job file and its validation |
//! | [`poll`] | The worker's one call |
//! | [`nix`] | Store paths, Nix work, and the requests about them |
//! | [`record`] | The rows that the pool emits and the store keeps |
//! | [`explain`] | Decisions and holds |
//! | [`programs`] | What an ordering provider is asked |
//! | [`api`] | The requests and replies of every other route |

pub mod api;
#[cfg(feature = "client")]
pub mod client;
pub mod explain;
mod file;
mod ids;
pub mod nix;
pub mod poll;
pub mod programs;
pub mod record;
pub mod spec;
mod state;
pub mod text;
mod time;
pub mod units;

pub use file::{Blob, Digest, File, RelativePath};
pub use ids::{
    AttemptId, CredentialId, JobId, ProjectId, ReservationId, RunId, TokenId, UserId, WorkerId,
};
pub use state::{JobKind, JobState, Outcome, RunState, Stage};
pub use time::Timestamp;
