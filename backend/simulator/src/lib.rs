//! Replays workloads through the real pool on a virtual clock.
//!
//! A [`Workload`] on a [`Fleet`] is a [`Scenario`]. Simulating that under a policy gives a
//! [`Schedule`], from which the [`Metrics`] follow.

mod advice;
pub mod backtest;
mod comparison;
mod error;
mod fleet;
mod metrics;
mod read;
mod recorded;
mod report;
mod scenario;
mod schedule;
pub mod strain;
mod workload;
mod world;

pub use advice::{Question, advise};
pub use comparison::{Cell, Row, compare};
pub use error::Error;
pub use fleet::{CPU_SCORE_AT_SPEED_1, Failures, Fleet, Outage, ProjectTerms, Worker};
pub use metrics::Metrics;
pub use read::{Loaded, ReadOptions};
pub use recorded::{PastRun, Recording};
pub use report::html_report;
pub use scenario::Scenario;
pub use schedule::{Line, Schedule};
pub use workload::{Job, PastBuild, Recorded, Run, Workload};
pub use world::JudgedForecast;
