//! Nix's formats, checked against real Nix, and the planner.

mod bundle;
mod derivation;
mod eval_jobs;
mod fixtures;
mod nar;
mod narinfo;
mod plan;
mod upstream;
