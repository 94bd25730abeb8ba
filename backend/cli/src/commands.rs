//! One module for each command: its arguments, and what it does with them.

pub(crate) mod audit;
pub(crate) mod backtest;
pub(crate) mod board;
pub(crate) mod build;
pub(crate) mod cache;
pub(crate) mod config;
pub(crate) mod control;
pub(crate) mod download;
pub(crate) mod explain;
pub(crate) mod export;
pub(crate) mod logs;
pub(crate) mod provider;
pub(crate) mod queue;
pub(crate) mod rules;
pub(crate) mod score;
pub(crate) mod serve;
pub(crate) mod simulate;
pub(crate) mod status;
pub(crate) mod submit;
pub(crate) mod tasks;
pub(crate) mod token;
pub(crate) mod user;
pub(crate) mod wait;
pub(crate) mod worker;
pub(crate) mod workers;

/// Reads the value of a flag that names something.
fn name(text: &str) -> Result<String, String> {
    tally_protocol::text::check_name(text).map(|()| text.into())
}
