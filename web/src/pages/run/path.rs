//! The critical path in words: where the run's time went, and what lies ahead.

use askama::Template;
use askama::filters::HtmlSafe;
use tally_protocol::api::{PathStep, StepAhead, StepTimes, Timeline};
use tally_service::Queries;

use crate::parts::{Badge, Bar};
use crate::show;

const STEPS_SHOWN: usize = 10;
const STEPS_AHEAD_SHOWN: usize = 5;

/// A way in which time goes: its colour, its heading, the words after an amount of it, and that amount.
type Part = (&'static str, &'static str, &'static str, fn(&StepTimes) -> f64);

const PARTS: [Part; 5] = [
    ("blocked", "Not ready", "not ready", |times| times.not_ready_secs),
    ("queued", "Waited", "waiting", |times| times.waited_secs),
    ("failed", "Failed", "in attempts that failed", |times| times.failed_secs),
    ("reserved", "Transfers", "in transfers", |times| times.transfer_secs),
    ("running", "Ran", "running", |times| times.ran_secs),
];
/// A part with less of the whole than this is named only if it is waiting or running.
const NOTABLE: f64 = 0.001;

#[derive(Template)]
#[template(path = "pages/run/path.html")]
pub(super) struct CriticalPath {
    jobs: usize,
    /// Whether the chain may go further back.
    is_cut: bool,
    total_secs: f64,
    /// The parts that it has, each with its sum.
    parts: Vec<(Part, f64)>,
    /// The longest steps, in their order.
    steps: Vec<Step>,
    ahead: Vec<StepAhead>,
    jobs_ahead: usize,
    secs_ahead: f64,
}

impl HtmlSafe for CriticalPath {}

struct Step {
    number: usize,
    step: PathStep,
    name: String,
    state: &'static str,
    worker: Option<String>,
}

impl CriticalPath {
    pub(super) fn new(timeline: &Timeline) -> Option<Self> {
        let sum = |of: fn(&StepTimes) -> f64| {
            timeline.path.iter().map(|step| of(&step.times)).sum::<f64>()
        };
        let total_secs = sum(StepTimes::total_secs);
        let is_shown = |((tone, ..), secs): &(Part, f64)| {
            ["queued", "running"].contains(tone) || *secs > NOTABLE * total_secs
        };
        let mut steps = Vec::from_iter(timeline.path.iter().zip(1..));
        steps.sort_by(|(one, _), (other, _)| {
            other.times.total_secs().total_cmp(&one.times.total_secs())
        });
        steps.truncate(STEPS_SHOWN);
        steps.sort_by_key(|(_, number)| *number);
        (!steps.is_empty()).then(|| Self {
            jobs: timeline.path.len(),
            is_cut: timeline.path.len() >= Queries::MOST_PATH_STEPS as usize,
            total_secs,
            parts: PARTS.into_iter().map(|part| (part, sum(part.3))).filter(is_shown).collect(),
            steps: steps
                .into_iter()
                .map(|(step, number)| Step::new(number, *step, timeline))
                .collect(),
            ahead: timeline.ahead.iter().skip(1).take(STEPS_AHEAD_SHOWN).cloned().collect(),
            jobs_ahead: timeline.ahead.len().saturating_sub(1),
            secs_ahead: timeline.ahead.iter().skip(1).map(|step| step.secs).sum(),
        })
    }

    fn bar(&self, step: &PathStep) -> Bar {
        let longest = self.steps.iter().map(|it| it.step.times.total_secs()).fold(0.0, f64::max);
        Bar::new(longest, PARTS.map(|(tone, _, _, of)| (tone, of(&step.times))))
    }

    /// Each part's heading, and its amount in a step.
    fn cells(&self, step: &PathStep) -> Vec<(&'static str, String)> {
        let cell = |((_, heading, _, of), _): &(Part, f64)| (*heading, show::secs(of(&step.times)));
        self.parts.iter().map(cell).collect()
    }
}

impl Step {
    fn new(number: usize, step: PathStep, timeline: &Timeline) -> Self {
        // The head of the chain ahead has yet to end, so an attempt of it that has is history.
        let is_head = timeline.ahead.first().is_some_and(|head| head.job == step.job);
        let attempt = step.attempt.filter(|attempt| !is_head || attempt.end.is_none());
        let name = timeline.names.get(&step.job).cloned();
        Self {
            number,
            step,
            name: name.unwrap_or_else(|| format!("Job {}", step.job)),
            state: attempt
                .map_or("queued", |it| it.end.map_or("running", |(_, outcome)| outcome.as_str())),
            worker: attempt.and_then(|attempt| timeline.workers.get(&attempt.worker).cloned()),
        }
    }
}
