//! What Tally's parts have in common, whether it is stored, sent or shown.
//!
//! | Module | Holds |
//! |---|---|
//! | [`spec`] | A run as submitted: the job file and its validation |
//! | [`record`] | The records that the pool emits and the store keeps |
//! | [`explain`] | Decisions and holds |
//! | [`worker`] | What a worker offers and measures |
//! | [`nix`] | Store paths and Nix work |

pub mod axis;
pub mod explain;
pub mod failure;
mod file;
pub mod finding;
mod identity;
mod ids;
mod labels;
pub mod nix;
pub mod record;
pub mod spec;
mod state;
pub mod text;
mod time;
pub mod units;
pub mod worker;

pub use file::{Blob, Digest, File, RelativePath};
pub use identity::Identity;
pub use ids::{
    AttemptId, CredentialId, JobId, ProjectId, ReservationId, RunId, TokenId, UserId, WorkerId,
};
pub use labels::{Label, Labels, MAX_LABELS};
pub use state::{JobKind, JobState, Outcome, RunState, Stage};
pub use time::Timestamp;
