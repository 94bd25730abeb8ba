//! The pool on a virtual clock, with pretend workers. The pool is audited as each test goes.

mod control;
mod critical_path;
mod explanations;
mod farm;
mod faults;
mod inputs;
mod insight;
mod listing;
mod memory;
mod nix;
mod order;
mod properties;
