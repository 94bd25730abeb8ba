//! What the scheduler's task times and counts as it goes.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{Histogram, HistogramOpts, IntCounterVec, Opts, exponential_buckets};
use tally_model::record::{Changes, Charge};
use tally_model::{Outcome, ProjectId, WorkerId};

pub(crate) const WELL_FORMED: &str =
    "names are constants, and each sample has a value for each label";

pub(crate) struct Meters {
    decisions: Histogram,
    commits: Histogram,
    waits: Histogram,
    outcomes: IntCounterVec,
    usage: Mutex<Usage>,
}

/// The attempts that have ended since the start, by outcome, and their slots times their seconds.
#[derive(Clone, Default)]
pub(crate) struct Used {
    pub(crate) attempts: HashMap<Outcome, u64>,
    pub(crate) slot_secs: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Usage {
    pub(crate) workers: HashMap<WorkerId, Used>,
    pub(crate) projects: HashMap<ProjectId, Used>,
}

impl Used {
    fn add(&mut self, charge: &Charge) {
        *self.attempts.entry(charge.outcome).or_default() += 1;
        self.slot_secs += charge.slot_secs;
    }
}

impl Meters {
    pub(super) fn new() -> Self {
        let histogram = |name, help, least_secs, factor| {
            let buckets = exponential_buckets(least_secs, factor, 14).expect(WELL_FORMED);
            Histogram::with_opts(HistogramOpts::new(name, help).buckets(buckets))
                .expect(WELL_FORMED)
        };
        let outcomes = Opts::new("tally_attempts_total", "Attempts that have ended.");
        let outcomes = IntCounterVec::new(outcomes, &["outcome"]).expect(WELL_FORMED);
        // A counter that first appears at 1 has no rate.
        Outcome::ALL.iter().for_each(|it| drop(outcomes.with_label_values(&[it.as_str()])));
        Self {
            decisions: histogram(
                "tally_decision_seconds",
                "An assignment's part of its pass.",
                1e-5,
                2.0,
            ),
            commits: histogram("tally_commit_seconds", "A commit to the database.", 25e-5, 2.0),
            waits: histogram("tally_wait_seconds", "From ready to assigned.", 0.01, 4.0),
            outcomes,
            usage: Mutex::default(),
        }
    }

    pub(super) fn note_pass(&self, took: Duration, assignments: usize) {
        let each_secs = took.as_secs_f64() / assignments as f64;
        (0..assignments).for_each(|_| self.decisions.observe(each_secs));
    }

    pub(super) fn note_commit(&self, took: Duration, changes: &Changes) {
        self.commits.observe(took.as_secs_f64());
        for (attempt, _) in &changes.new_attempts {
            self.waits.observe(attempt.context.waited_secs);
        }
        for (_, end) in &changes.ended_attempts {
            self.outcomes.with_label_values(&[end.outcome.as_str()]).inc();
        }
        let mut usage = self.usage.lock().unwrap_or_else(PoisonError::into_inner);
        for charge in &changes.charges {
            usage.workers.entry(charge.worker).or_default().add(charge);
            usage.projects.entry(charge.project).or_default().add(charge);
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn collect(&self) -> Vec<MetricFamily> {
        let all: [&dyn Collector; 4] =
            [&self.decisions, &self.commits, &self.waits, &self.outcomes];
        all.into_iter().flat_map(Collector::collect).collect()
    }
}
