//! Attempts as bars, in a lane for each slot.

use std::time::Duration;

use tally_model::Outcome;
use tally_model::axis::Axis;
use tally_model::units::Span;

use super::{Mark, WIDTH, x};
use crate::schedule::{Attempt, secs};
use crate::{Scenario, Schedule};

/// The height of a lane, in the drawing's units.
pub(super) const LANE: u64 = 10;
const MAX_LANES: u64 = 128;
/// The most bars in a timeline, a bar counting once for each of its lanes.
const MAX_BARS: u64 = 2000;
/// A narrower attempt gets no bar of its own.
const LEAST_WIDTH: f64 = 2.0;
/// As many as the page's style has.
const COLOURS: usize = 8;

fn has_bar(attempt: &Attempt, axis: &Axis) -> bool {
    x(axis, attempt.end) - x(axis, attempt.start) >= LEAST_WIDTH
}

/// Whether there are few enough bars, and they show most of the work.
pub(super) fn are_legible(schedule: &Schedule, axis: &Axis) -> bool {
    let (mut bars, mut shown_secs, mut hidden_secs) = (0, 0.0, 0.0);
    for attempt in &schedule.attempts {
        let cores = schedule.scenario.jobs[attempt.job].cores();
        let slot_secs = f64::from(cores) * secs(attempt.end - attempt.start);
        if has_bar(attempt, axis) {
            (bars, shown_secs) = (bars + u64::from(cores), shown_secs + slot_secs);
        } else {
            hidden_secs += slot_secs;
        }
    }
    schedule.scenario.fleet.slots() <= MAX_LANES && bars <= MAX_BARS && shown_secs >= hidden_secs
}

/// One worker's attempts, which come in order of their start.
pub(super) fn draw<'a>(
    scenario: &Scenario,
    attempts: impl Iterator<Item = &'a Attempt>,
    slots: usize,
    axis: &Axis,
) -> Vec<Mark> {
    let mut free_at = vec![Duration::ZERO; slots];
    // The class of the narrow attempts in each unit of each lane.
    let mut specks = vec![[None; WIDTH]; slots];
    let mut bars = Vec::new();
    for attempt in attempts {
        let free = (0..slots).filter(|lane| free_at[*lane] <= attempt.start);
        let lanes: Vec<_> = free.take(scenario.jobs[attempt.job].cores() as usize).collect();
        lanes.iter().for_each(|lane| free_at[*lane] = attempt.end);
        let (left, right) = (x(axis, attempt.start), x(axis, attempt.end));
        if has_bar(attempt, axis) {
            let blocks = lanes.chunk_by(|upper, lower| upper + 1 == *lower);
            let path = blocks.map(|it| block(left, right - left - 0.6, it[0], it.len())).collect();
            bars.push(bar(scenario, attempt, path));
            continue;
        }
        let class = if attempt.outcome == Outcome::Succeeded { "short" } else { "wasted" };
        let units = (left as usize).min(WIDTH - 1)..=(right as usize).min(WIDTH - 1);
        for lane in lanes {
            let kept = specks[lane][units.clone()].iter_mut().filter(|it| **it != Some("wasted"));
            kept.for_each(|speck| *speck = Some(class));
        }
    }
    ["short", "wasted"].map(|class| merge(&specks, class)).into_iter().chain(bars).collect()
}

fn merge(specks: &[[Option<&str>; WIDTH]], class: &str) -> Mark {
    let mut path = String::new();
    for (lane, specks) in specks.iter().enumerate() {
        let mut left = 0;
        for streak in specks.chunk_by(|before, after| before == after) {
            if streak[0] == Some(class) {
                path += &block(left as f64, streak.len() as f64, lane, 1);
            }
            left += streak.len();
        }
    }
    Mark { class: class.into(), path, tooltip: None }
}

fn block(left: f64, width: f64, first_lane: usize, lanes: usize) -> String {
    let (top, height) = (first_lane as u64 * LANE + 1, lanes as u64 * LANE - 1);
    let [left, width] = [left, width].map(|units| (units * 10.0).round() / 10.0);
    format!("M{left} {top}h{width}v{height}H{left}z")
}

fn bar(scenario: &Scenario, attempt: &Attempt, path: String) -> Mark {
    let job = &scenario.jobs[attempt.job];
    let package =
        job.definition.package.bytes().fold(0, |hash, it| (hash * 31 + it as usize) % 8191);
    let colour = if scenario.runs.len() > 1 { job.run } else { package } % COLOURS;
    let (class, ending) = match attempt.outcome {
        Outcome::Succeeded => (format!("tone-{colour}"), String::new()),
        outcome => ("wasted".into(), format!(", {}", outcome.as_str().replace('_', " "))),
    };
    let (name, run) = (&job.definition.name, scenario.runs[job.run].index);
    let (length, start) = (attempt.end - attempt.start, attempt.start - scenario.runs[0].at);
    let tooltip = format!("{name} (run {run}): {} from {}{ending}", Span(length), Span(start));
    Mark { class, path, tooltip: Some(tooltip) }
}
