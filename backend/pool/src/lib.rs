//! Tally's scheduler, with no I/O, clock or randomness of its own.
//!
//! A driver applies any number of commands to a [`Pool`] (submit, poll, cancel and so on), and then
//! calls [`Pool::settle`]. That makes the assignments, and returns all that the driver must do.
//!
//! The state lies in four parts: the `graph` of runs and jobs, the `outlook` on the chains in it,
//! the `queue` that indexes the ready jobs, and the `fleet` of workers with their attempts. Each
//! other module is one thing that the pool does with them.

mod activation;
mod alternatives;
mod attempts;
mod attendance;
mod audit;
mod backfill;
mod barrier;
mod bids;
mod blame;
mod by_hand;
mod census;
mod checkpoint;
mod claims;
mod clock;
mod control;
mod copies;
mod decision;
mod declared;
mod dispatch;
mod effort;
mod explain;
mod fairness;
mod filter;
mod fleet;
mod foresee;
mod graph;
mod grow;
mod influence;
mod job_map;
mod keep;
mod kept_copies;
mod learn;
mod lifecycle;
mod listing;
mod modify;
mod outlook;
mod overview;
mod poll;
mod pool;
mod proposal;
mod questions;
mod queue;
mod recovery;
mod replan;
mod request;
mod reservations;
mod resources;
mod restored;
mod retry;
mod roll;
mod search;
mod settings;
mod shared;
mod submit;
mod summary;
mod tasks;
mod track_record;

pub use checkpoint::{Checkpoint, Coverage};
pub use control::Target;
pub use grow::{Added, Addition};
pub use listing::Projects;
pub use pool::{Effects, Pool, Refusal};
pub use proposal::Candidates;
pub use replan::{Replan, Unplanned};
pub use settings::{EffortLimits, ProjectSettings, Settings};
