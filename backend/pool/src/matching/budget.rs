//! Bounds on a scheduling pass, and the rest after a slow one.
//!
//! Results, reads and commits go on during a rest. Only assignments wait.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem::{replace, take};
use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::units::Span;
use tally_model::{JobId, Timestamp};
use tally_protocol::api;

use crate::queue::{Class, Queue};
use crate::settings::EffortLimits;

/// `busy_part` forgets over about this long.
const MEMORY_SECS: f64 = 60.0;
/// So that a pass during which the host slept does not stop the farm.
const LONGEST_REST: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct PassBudget {
    rest_until: Timestamp,
    /// Whether the latest step made a pass, and whether it left some assignments to the next.
    passed: bool,
    unfinished: bool,
    /// Whether this pass goes on where an earlier one had to stop.
    resumed: bool,
    assignments: u32,
    by_bucket: BTreeMap<Class, u32>,
    skipped: Vec<Class>,
    figures: api::Effort,
    measured_at: Timestamp,
    evaluations: Cell<u64>,
}

impl PassBudget {
    pub(crate) fn next_pass(&self, now: Timestamp) -> Option<Timestamp> {
        self.unfinished.then_some(self.rest_until.max(now))
    }

    pub(crate) fn hold(&self, now: Timestamp) -> Option<Hold> {
        self.next_pass(now)
            .map(|next| Hold::Resting { remaining_secs: next.since(now).as_secs_f64() })
    }

    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp)) {
        [&mut self.rest_until, &mut self.measured_at].into_iter().for_each(step);
    }

    /// Whether a bucket has had its assignments for this pass.
    pub(super) fn skips(&self, class: &Class) -> bool {
        self.skipped.contains(class)
    }

    /// Counts a use of the policy, on a job or on a group.
    pub(super) fn count_evaluation(&self) {
        self.evaluations.update(|count| count + 1);
    }

    /// Returns whether a pass may be made now, or must wait for the end of a rest.
    pub(super) fn begin_pass(&mut self, now: Timestamp) -> bool {
        self.passed = now >= self.rest_until;
        self.resumed = replace(&mut self.unfinished, !self.passed);
        self.passed
    }

    pub(super) fn take_resumed(&mut self) -> bool {
        take(&mut self.resumed)
    }

    pub(super) fn end_pass(&mut self, limits: EffortLimits) {
        self.unfinished = self.is_spent(limits) || !self.skipped.is_empty();
        self.figures.passes += 1;
        self.figures.cut_passes += u64::from(self.unfinished);
        (self.assignments, self.by_bucket, self.skipped) = Default::default();
    }

    /// Whether this pass has made all the assignments that it may.
    pub(super) fn is_spent(&self, limits: EffortLimits) -> bool {
        self.assignments >= limits.max_assignments
            || self.skipped.len() >= limits.max_skipped_buckets as usize
    }

    /// Counts a job that is about to start.
    pub(super) fn count_assignment(&mut self, job: JobId, queue: &Queue, limits: EffortLimits) {
        self.assignments += 1;
        if let Some((class, _)) =
            queue.get(job).filter(|_| limits.max_per_bucket < limits.max_assignments)
        {
            let count = self.by_bucket.entry(class.clone()).or_default();
            *count += 1;
            self.skipped.extend((*count == limits.max_per_bucket).then(|| class.clone()));
        }
    }

    /// Takes in how long the latest step took, and begins a rest if it was a slow pass.
    pub(super) fn note_cost(&mut self, took: Duration, limits: EffortLimits, now: Timestamp) {
        let secs = took.as_secs_f64();
        if !std::mem::take(&mut self.passed) {
            return;
        }
        self.figures.busy_part = (self.busy_part(now) + secs / MEMORY_SECS).min(1.0);
        self.measured_at = now;
        self.figures.last_pass_secs = secs;
        self.figures.longest_pass_secs = self.figures.longest_pass_secs.max(secs);
        if took > limits.threshold {
            self.figures.slow_passes += 1;
            self.rest_until =
                now + Span::from_secs(secs / limits.budget - secs).0.min(LONGEST_REST);
        }
    }

    /// What passes have been costing, without the buckets.
    pub(crate) fn report(&self, limits: EffortLimits, now: Timestamp) -> api::Effort {
        api::Effort {
            busy_part: self.busy_part(now),
            evaluations: self.evaluations.get(),
            resting_until: Some(self.rest_until).filter(|until| *until > now),
            threshold_secs: limits.threshold.as_secs_f64(),
            budget: limits.budget,
            ..self.figures.clone()
        }
    }

    fn busy_part(&self, now: Timestamp) -> f64 {
        self.figures.busy_part * (-now.since(self.measured_at).as_secs_f64() / MEMORY_SECS).exp()
    }
}
