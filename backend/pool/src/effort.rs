//! Bounds on a scheduling pass, and the rest after a slow one.
//!
//! Results, reads and commits go on during a rest. Only assignments wait.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::units::Span;
use tally_model::{JobId, Timestamp};
use tally_protocol::api::{self, Bucket};

use crate::queue::Class;
use crate::{Pool, Projects};

/// `busy_part` forgets over about this long.
const MEMORY_SECS: f64 = 60.0;
/// So that a pass during which the host slept does not stop the farm.
const LONGEST_REST: Duration = Duration::from_secs(60);
const BUCKETS_SHOWN: usize = 100;

#[derive(Default)]
pub(crate) struct Effort {
    rest_until: Timestamp,
    /// Whether the latest step made a pass, and whether it left some assignments to the next.
    passed: bool,
    unfinished: bool,
    assignments: u32,
    by_bucket: BTreeMap<Class, u32>,
    skipped: Vec<Class>,
    figures: api::Effort,
    measured_at: Timestamp,
    evaluations: Cell<u64>,
}

impl Effort {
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
    pub(crate) fn skips(&self, class: &Class) -> bool {
        self.skipped.contains(class)
    }

    /// Counts a use of the policy, on a job or on a group.
    pub(crate) fn count_evaluation(&self) {
        self.evaluations.update(|count| count + 1);
    }

    fn busy_part(&self, now: Timestamp) -> f64 {
        self.figures.busy_part * (-now.since(self.measured_at).as_secs_f64() / MEMORY_SECS).exp()
    }
}

impl Pool {
    /// Says how long the latest [`Pool::settle`] took, at its end. If it was a slow pass, the next
    /// one waits so long that passes keep within their part of the time.
    pub fn note_effort(&mut self, took: Duration, now: Timestamp) {
        let (effort, limits, secs) = (&mut self.effort, self.settings.effort, took.as_secs_f64());
        if !std::mem::take(&mut effort.passed) {
            return;
        }
        effort.figures.busy_part = (effort.busy_part(now) + secs / MEMORY_SECS).min(1.0);
        effort.measured_at = now;
        effort.figures.last_pass_secs = secs;
        effort.figures.longest_pass_secs = effort.figures.longest_pass_secs.max(secs);
        if took > limits.threshold {
            effort.figures.slow_passes += 1;
            effort.rest_until =
                now + Span::from_secs(secs / limits.budget - secs).0.min(LONGEST_REST);
        }
    }

    /// What passes have been costing, and the largest buckets of some projects.
    pub fn effort(&self, projects: &Projects, now: Timestamp) -> api::Effort {
        let buckets =
            self.queue.buckets().filter(|(class, _)| projects.contains_key(&class.project));
        let mut buckets = Vec::from_iter(buckets);
        buckets.sort_by_key(|(_, tree)| Reverse(tree.len));
        let buckets = buckets.into_iter().take(BUCKETS_SHOWN).map(|(class, tree)| Bucket {
            project: projects[&class.project].clone(),
            kind: class.kind,
            requirements: class.requirements.clone(),
            marks: marks(class),
            jobs: tree.len,
            since: tree.envelope.best.ready_at,
        });
        api::Effort {
            busy_part: self.effort.busy_part(now),
            evaluations: self.effort.evaluations.get(),
            resting_until: Some(self.effort.rest_until).filter(|until| *until > now),
            threshold_secs: self.settings.effort.threshold.as_secs_f64(),
            budget: self.settings.effort.budget,
            bucket_count: self.queue.buckets().count() as u64,
            buckets: buckets.collect(),
            ..self.effort.figures
        }
    }

    /// Dispatches as far as the limits allow, unless this is a time to rest.
    pub(crate) fn make_pass(&mut self, now: Timestamp) {
        self.effort.passed = now >= self.effort.rest_until;
        self.effort.unfinished = !self.effort.passed;
        if self.effort.passed {
            self.dispatch(now);
            self.effort.unfinished = self.is_pass_over() || !self.effort.skipped.is_empty();
            let effort = &mut self.effort;
            effort.figures.passes += 1;
            effort.figures.cut_passes += u64::from(effort.unfinished);
            (effort.assignments, effort.by_bucket, effort.skipped) = Default::default();
        }
        match self.effort.unfinished {
            true => self.fleet.reconsider_all(),
            false => self.proposal.spend(),
        }
    }

    pub(crate) fn is_pass_over(&self) -> bool {
        let limits = self.settings.effort;
        self.effort.assignments >= limits.max_assignments
            || self.effort.skipped.len() >= limits.max_skipped_buckets as usize
    }

    /// Counts a job that is about to start.
    pub(crate) fn count_assignment(&mut self, job: JobId) {
        let (effort, limits) = (&mut self.effort, self.settings.effort);
        effort.assignments += 1;
        if let Some((class, _)) =
            self.queue.get(job).filter(|_| limits.max_per_bucket < limits.max_assignments)
        {
            let count = effort.by_bucket.entry(class.clone()).or_default();
            *count += 1;
            effort.skipped.extend((*count == limits.max_per_bucket).then(|| class.clone()));
        }
    }
}

fn marks(class: &Class) -> Vec<String> {
    let urgency = class.urgency;
    let marks = [
        (urgency.prioritized, "prioritized"),
        (urgency.build_request, "requested"),
        (urgency.imported, "imported"),
        (urgency.cohort, "cohort"),
        (urgency.barred, "submitter without access"),
        (class.gated, "not activated"),
        (!class.failed_on.is_empty(), "failed before"),
        (class.has_inputs, "with inputs"),
        (!class.known_time, "no history"),
    ];
    let marks = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark.into());
    marks.chain((urgency.priority != 0).then(|| format!("priority {}", urgency.priority))).collect()
}
