//! The pool on a virtual clock, with pretend workers. The pool is audited as each test goes.

mod ahead;
mod backfill;
mod control;
mod critical_path;
mod effort;
mod explanations;
mod fair_share;
mod farm;
mod faults;
mod forecasts;
mod inputs;
mod insight;
mod lifecycle;
mod listing;
mod memory;
mod nix;
mod order;
mod own_rules;
mod placement;
mod programs;
mod properties;
mod resources;
mod restored;
mod shared;
mod tasks;
