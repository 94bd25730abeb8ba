//! The whole product, used through the real `tally` binary as a user would use it.

mod backtest;
mod bad_input;
mod control;
mod demo;
mod examples;
mod farm;
mod files;
mod fleet;
mod logs;
mod main_flow;
mod nix;
mod nixos;
mod offline;
mod policies;
mod process;
mod programs;
mod roles;
mod sharing;
mod simulate;
mod workers;
