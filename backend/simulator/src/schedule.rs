//! What happened in a simulation, attempt by attempt.

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;
use tally_model::Outcome;

use crate::Scenario;

/// All the attempts of a finished simulation.
#[derive(Debug)]
pub struct Schedule<'a> {
    pub(crate) scenario: &'a Scenario,
    pub(crate) policy: String,
    /// In the order in which they were assigned.
    pub(crate) attempts: Vec<Attempt>,
}

/// The time for which a job held slots of a worker.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempt {
    pub(crate) job: usize,
    pub(crate) worker: usize,
    pub(crate) start: Duration,
    pub(crate) end: Duration,
    /// When it had its result. That is after `end` if the next job took its slot while it uploaded.
    pub(crate) done: Duration,
    pub(crate) outcome: Outcome,
    pub(crate) downloaded_bytes: u64,
}

/// One attempt, as `--schedule` writes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Line<'a> {
    /// The run's index in the workload.
    pub run: usize,
    pub job: &'a str,
    pub worker: &'a str,
    /// When it took its slots.
    pub start_secs: f64,
    /// When it gave them up.
    pub end_secs: f64,
    pub outcome: Outcome,
}

/// Unlike [`Duration::as_secs_f64`] this rounds only once, so 12.3 s comes out as 12.3.
pub(crate) fn secs(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e9
}

impl<'a> Schedule<'a> {
    /// Every attempt, in the order in which they were assigned.
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        let Scenario { runs, jobs, fleet, .. } = self.scenario;
        self.attempts.iter().map(|attempt| Line {
            run: runs[jobs[attempt.job].run].index,
            job: &jobs[attempt.job].definition.name,
            worker: &fleet.workers[attempt.worker].name,
            start_secs: secs(attempt.start),
            end_secs: secs(attempt.end),
            outcome: attempt.outcome,
        })
    }

    /// Writes [`Schedule::lines`] as one JSON object a line.
    pub fn write_lines(&self, mut out: impl Write) -> io::Result<()> {
        for line in self.lines() {
            serde_json::to_writer(&mut out, &line)?;
            out.write_all(b"\n")?;
        }
        out.flush()
    }
}
