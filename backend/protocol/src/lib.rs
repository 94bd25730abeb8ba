//! The messages that Tally's service, workers and clients send each other.
//!
//! | Module | Holds |
//! |---|---|
//! | [`poll`] | The worker's one call |
//! | [`nix`] | The requests and replies about store paths, builds and tasks |
//! | [`programs`] | What an ordering provider is asked |
//! | [`api`] | The requests and replies of every other route |

pub mod api;
pub mod enclosed;
pub mod nix;
pub mod poll;
pub mod programs;
