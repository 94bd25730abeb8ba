//! Fetching and evaluating flakes: what to run, and how to read what it says.
//!
//! A fetch has Nix lock the flake, checks every source, and wraps the result in a small flake that
//! needs nothing but trees in the store. An evaluation walks that one with Nix's own support for
//! flakes switched off, since parts of it read any local path whatever the restrictions.

mod command;
mod confinement;
mod evaluate;
mod evaluator;
mod fetch;
mod findings;
mod home;
mod imports;
mod literal;
mod lock;
mod messages;
mod ownership;
mod pace;
mod pattern;
mod reference;
mod requests;
mod session;
mod submodules;
mod systems;
mod walk;

pub use evaluate::{Evaluation, Targets, Unfinished};
pub use home::Home;
pub use pattern::Pattern;
pub use reference::{at_revision, check_reference, on_ref, ref_of};
pub use session::{Ended, Error, EvaluatorHandle, Process, Runner, Session, Stream};
