//! One module for each command: its arguments, and what it does with them.

pub(crate) mod advise;
pub(crate) mod audit;
pub(crate) mod backtest;
pub(crate) mod bench;
pub(crate) mod board;
pub(crate) mod build;
pub(crate) mod cache;
pub(crate) mod config;
pub(crate) mod control;
pub(crate) mod demo;
pub(crate) mod dispatch;
pub(crate) mod doctor;
pub(crate) mod download;
pub(crate) mod explain;
pub(crate) mod export;
pub(crate) mod logs;
pub(crate) mod manuals;
pub(crate) mod modify;
pub(crate) mod nix_stdio;
pub(crate) mod project;
pub(crate) mod provider;
pub(crate) mod queue;
pub(crate) mod reserve;
pub(crate) mod resources;
pub(crate) mod rules;
pub(crate) mod score;
pub(crate) mod serve;
pub(crate) mod simulate;
pub(crate) mod ssh_keys;
pub(crate) mod status;
pub(crate) mod submit;
pub(crate) mod tasks;
pub(crate) mod token;
pub(crate) mod usage;
pub(crate) mod user;
pub(crate) mod wait;
pub(crate) mod worker;
pub(crate) mod workers;

use std::collections::BTreeMap;

use tally_model::failure::{self, Failure};
use tally_model::{Label, Labels};

/// How a new run shares the farm.
#[derive(clap::Args, Clone, Copy)]
struct RunFlags {
    /// The run's priority, from -100 to 100. Under `priority-fifo`, higher goes first
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = priority)]
    priority: Option<i32>,
    /// Let its jobs go on together, regardless of fair share. Only for superusers
    #[arg(long)]
    cohort: bool,
}

fn priority(text: &str) -> Result<i32, String> {
    let priority = text.parse().map_err(|_| "must be a whole number")?;
    tally_model::spec::check_priority(priority).map_err(|mistake| mistake.problem)?;
    Ok(priority)
}

/// Reads a resource's name, and perhaps `=` and how many of it.
fn name_and_count(text: &str) -> Result<(String, Option<u32>), String> {
    let Some((resource, count)) = text.rsplit_once('=') else { return Ok((name(text)?, None)) };
    let count = count.parse().map_err(|_| "expected a name, or NAME=N with a whole number")?;
    Ok((name(resource)?, Some(count)))
}

/// Reads a time in RFC 3339, or one in UTC without its seconds or all of its time of day.
fn time(text: &str) -> Result<tally_model::Timestamp, String> {
    let completed = ["", "Z", ":00Z", "T00:00:00Z"].map(|rest| format!("{text}{rest}"));
    let time = completed.iter().find_map(|text| text.parse().ok());
    time.ok_or_else(|| {
        "write it like 2030-01-31 or 2030-01-31T18:00 in UTC, or 2030-01-31T18:00:00+01:00".into()
    })
}

/// Reads the value of a flag that names something.
fn name(text: &str) -> Result<String, String> {
    tally_model::text::check_name(text).map(|()| text.into())
}

/// The labels that flags give, each of which must come once.
fn labels(given: Vec<(String, Label)>) -> failure::Result<Labels> {
    let labels = Labels(each_once("the label", given)?);
    labels.check().map(|()| labels).map_err(Failure::bad_input)
}

fn each_once<T>(what: &str, given: Vec<(String, T)>) -> failure::Result<BTreeMap<String, T>> {
    let mut values = BTreeMap::new();
    for (name, value) in given {
        if values.insert(name.clone(), value).is_some() {
            return Err(Failure::bad_input(format!("{what} {name:?} is given twice")));
        }
    }
    Ok(values)
}
