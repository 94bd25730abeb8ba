//! Tally's scheduler, with no I/O, clock or randomness of its own.
//!
//! A driver applies any number of commands to a [`Pool`] (submit, poll, cancel and so on), and then
//! calls [`Pool::settle`]. That makes the assignments, and returns all that the driver must do.
//!
//! Each folder is one part, which owns its state and uses only the parts below it:
//!
//! | Part | Job |
//! |---|---|
//! | `pool` | Passes commands on, settles, and plays a copy of itself forward for a forecast |
//! | `inspect` | Explanations, listings, replies and invariants. It only reads |
//! | `matching` | A worker's request, the search, pairing, kept room and decisions |
//! | `controls` | What may hold a job back, a file each |
//! | `history` | What attempts teach, fair share, and the work that remains |
//! | `queue` | The index of ready jobs |
//! | `fleet` | Workers, their attempts and leases, and their reports of inputs |
//! | `graph` | Runs, jobs, and all that follows from which runs want a job |
//!
//! A part records its own changes, and a pass reads from those records which workers to look at
//! again.

mod controls;
mod effects;
mod fleet;
mod graph;
mod history;
mod inspect;
mod job_map;
mod matching;
mod pool;
mod queue;
mod refusal;
mod settings;

pub use effects::Effects;
pub use graph::{Addition, Replan, Staging, Target, Unplanned};
pub use history::{Checkpoint, Coverage};
pub use inspect::{Candidates, Projects};
pub use pool::{Added, End, Forecast, Outlook, Pool};
pub use refusal::Refusal;
pub use settings::{EffortLimits, ProjectSettings, Settings};
