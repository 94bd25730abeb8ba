//! The critical path in words: where its time went, and what lies ahead.

use askama::Template;
use askama::filters::HtmlSafe;
use tally_model::{JobId, Timestamp};
use tally_protocol::api::{PathStep, StepAhead, Timeline};
use tally_service::Queries;

use crate::parts::{Badge, Bar};
use crate::show;

const STEPS_SHOWN: usize = 10;
const STEPS_AHEAD_SHOWN: usize = 5;

#[derive(Template)]
#[template(path = "pages/run/path.html")]
pub(super) struct CriticalPath {
    jobs: usize,
    /// Whether the chain may go further back.
    is_cut: bool,
    waited_secs: f64,
    ran_secs: f64,
    /// The longest steps, in their order.
    steps: Vec<Step>,
    ahead: Vec<StepAhead>,
    jobs_ahead: usize,
    secs_ahead: f64,
}

impl HtmlSafe for CriticalPath {}

struct Step {
    number: usize,
    job: JobId,
    name: String,
    state: &'static str,
    worker: Option<String>,
    /// The time until the job's latest attempt began, so earlier attempts count as waiting.
    waited_secs: f64,
    ran_secs: Option<f64>,
}

impl CriticalPath {
    pub(super) fn new(timeline: &Timeline, present: Timestamp) -> Option<Self> {
        let step = |(step, number)| Step::new(number, step, timeline, present);
        let mut steps: Vec<_> = timeline.path.iter().zip(1..).map(step).collect();
        let waited_secs = steps.iter().map(|step| step.waited_secs).sum();
        let ran_secs = steps.iter().filter_map(|step| step.ran_secs).sum();
        steps.sort_by(|one, other| other.secs().total_cmp(&one.secs()));
        steps.truncate(STEPS_SHOWN);
        steps.sort_by_key(|step| step.number);
        (!steps.is_empty()).then(|| Self {
            jobs: timeline.path.len(),
            is_cut: timeline.path.len() >= Queries::MOST_PATH_STEPS as usize,
            waited_secs,
            ran_secs,
            steps,
            ahead: timeline.ahead.iter().skip(1).take(STEPS_AHEAD_SHOWN).cloned().collect(),
            jobs_ahead: timeline.ahead.len().saturating_sub(1),
            secs_ahead: timeline.ahead.iter().skip(1).map(|step| step.secs).sum(),
        })
    }

    fn bar(&self, step: &Step) -> Bar {
        let longest = self.steps.iter().map(Step::secs).fold(0.0, f64::max);
        Bar::new(longest, [("queued", step.waited_secs), ("running", step.ran_secs.unwrap_or(0.0))])
    }
}

impl Step {
    fn new(number: usize, step: &PathStep, timeline: &Timeline, present: Timestamp) -> Self {
        // The head of the chain ahead has yet to end, so an attempt of it that has is history.
        let is_head = timeline.ahead.first().is_some_and(|head| head.job == step.job);
        let attempt = step.attempt.filter(|attempt| !is_head || attempt.end.is_none());
        let started_at = attempt.map_or(present, |attempt| attempt.started_at);
        let end = attempt.map(|attempt| {
            attempt.end.map_or((present, "running"), |(at, outcome)| (at, outcome.as_str()))
        });
        let name = timeline.names.get(&step.job).cloned();
        Self {
            number,
            job: step.job,
            name: name.unwrap_or_else(|| format!("Job {}", step.job)),
            state: end.map_or("queued", |(_, state)| state),
            worker: attempt.and_then(|attempt| timeline.workers.get(&attempt.worker).cloned()),
            waited_secs: started_at.since(step.ready_at.unwrap_or(started_at)).as_secs_f64(),
            ran_secs: end.map(|(at, _)| at.min(present).since(started_at).as_secs_f64()),
        }
    }

    fn secs(&self) -> f64 {
        self.waited_secs + self.ran_secs.unwrap_or(0.0)
    }
}
