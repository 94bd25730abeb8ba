//! Fetching and evaluating flakes: what to run, and how to read what it says.
//!
//! A fetch has Nix lock the flake, checks every source, and wraps the result in a small flake that
//! needs nothing but trees in the store. An evaluation walks that one with Nix's own support for
//! flakes switched off, since parts of it read any local path whatever the restrictions.

mod confinement;
mod evaluate;
mod fetch;
mod imports;
mod lock;
mod messages;
mod pattern;
mod reference;
mod session;
mod submodules;

pub use evaluate::{Evaluation, Targets};
pub use pattern::Pattern;
pub use reference::{at_revision, check_reference};
pub use session::{Ended, Error, Process, Runner, Session, Stream};
