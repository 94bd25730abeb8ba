//! A page that needs no other file and no script: the figures, and a timeline for each policy.

mod bars;
mod load;

use std::time::Duration;

use askama::Template;
use load::Load;
use tally_model::Outcome;
use tally_model::axis::Axis;
use tally_model::units::{Size, Span};

use crate::schedule::{Attempt, secs};
use crate::{Metrics, Row, Scenario, Schedule, Worker, compare};

/// The width of a drawing in its own units, each about a pixel.
const WIDTH: usize = 1000;
const MAX_TICKS: usize = 8;
/// A larger fleet is shown in groups of workers.
const MAX_BANDS: usize = 24;
/// The height, in pixels, that the workers of a timeline share.
const FLEET_HEIGHT: f64 = 280.0;
/// The least that leaves room for a label.
const BAND_HEIGHT: f64 = 36.0;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: &'a str,
    summary: String,
    notes: &'a [String],
    rows: Vec<Row>,
    timelines: Vec<Timeline>,
    /// The place and text of each label on the time axis.
    ticks: Vec<(f64, &'a str)>,
    bound_x: f64,
    /// What the colours of bars tell apart, if there are bars.
    colours: Option<&'static str>,
}

struct Timeline {
    policy: String,
    makespan: Span,
    attempts: usize,
    end_x: f64,
    bands: Vec<Band>,
}

/// A strip of a timeline. Its drawing is [`WIDTH`] wide, and stretched to fit.
struct Band {
    label: String,
    note: String,
    pixels: f64,
    /// The height of the drawing in its own units.
    units: u64,
    marks: Vec<Mark>,
}

struct Mark {
    class: String,
    path: String,
    tooltip: Option<String>,
}

/// The report on some schedules of one scenario, with notes about its inputs.
pub fn html_report(
    title: &str,
    notes: &[String],
    scenario: &Scenario,
    schedules: &[Schedule],
) -> String {
    let results: Vec<Metrics> = schedules.iter().map(Schedule::metrics).collect();
    let longest = schedules.iter().map(Schedule::makespan).max().unwrap_or_default();
    let start_secs = secs(scenario.runs[0].at);
    let axis = &Axis::elapsed(start_secs, secs(longest).max(0.01), MAX_TICKS);
    let x_after = |secs| WIDTH as f64 * axis.place(start_secs + secs);
    // All timelines are drawn in one way and to one scale, so that they can be compared.
    let as_bars = scenario.fleet.workers.len() <= MAX_BANDS
        && schedules.iter().all(|schedule| bars::are_legible(schedule, axis));
    let queues: Vec<_> = schedules.iter().map(|schedule| queue(schedule, axis)).collect();
    let deepest = queues.iter().map(Load::peak).fold(1.0, f64::max).ceil();

    let timelines = schedules.iter().zip(queues).map(|(schedule, queue)| {
        let waiting = Band {
            label: "Waiting jobs".into(),
            note: format!("0 to {deepest}"),
            pixels: BAND_HEIGHT,
            units: load::HEIGHT,
            marks: vec![queue.area("queued", deepest)],
        };
        Timeline {
            policy: schedule.policy.clone(),
            makespan: Span(schedule.makespan()),
            attempts: schedule.attempts.len(),
            end_x: x_after(secs(schedule.makespan())),
            bands: worker_bands(schedule, axis, as_bars).chain([waiting]).collect(),
        }
    });
    let page = Page {
        title,
        summary: scenario.to_string(),
        notes,
        rows: compare(&results),
        timelines: timelines.collect(),
        ticks: axis
            .ticks
            .iter()
            .map(|tick| (x_after(tick.value - start_secs), &*tick.label))
            .collect(),
        bound_x: x_after(scenario.lower_bound_secs()),
        colours: as_bars.then_some(if scenario.runs.len() > 1 { "run" } else { "package" }),
    };
    page.to_string()
}

/// Where a moment lies in a drawing.
fn x(axis: &Axis, time: Duration) -> f64 {
    WIDTH as f64 * axis.place(secs(time))
}

fn queue(schedule: &Schedule, axis: &Axis) -> Load {
    Load::of(axis, schedule.waits().map(|wait| (wait, 1)))
}

fn worker_bands(schedule: &Schedule, axis: &Axis, as_bars: bool) -> impl Iterator<Item = Band> {
    let scenario = schedule.scenario;
    let workers = &scenario.fleet.workers;
    let per_band = workers.len().div_ceil(MAX_BANDS);
    workers.chunks(per_band).enumerate().map(move |(band, group)| {
        let attempts = schedule.attempts.iter().filter(|it| it.worker / per_band == band);
        let slots: u64 = group.iter().map(|worker| u64::from(worker.slots)).sum();
        let (units, marks) = if as_bars {
            (slots * bars::LANE, bars::draw(scenario, attempts, slots as usize, axis))
        } else {
            let held = |it: &Attempt| (it.start..it.end, scenario.jobs[it.job].cores());
            let wasted = attempts.clone().filter(|attempt| attempt.outcome != Outcome::Succeeded);
            let busy = Load::of(axis, attempts.map(held)).area("busy", slots as f64);
            (
                load::HEIGHT,
                vec![busy, Load::of(axis, wasted.map(held)).area("wasted", slots as f64)],
            )
        };
        let share = FLEET_HEIGHT * slots as f64 / scenario.fleet.slots() as f64;
        let (label, note) = describe(group, slots);
        Band { label, note, pixels: share.max(BAND_HEIGHT).round(), units, marks }
    })
}

fn describe(group: &[Worker], slots: u64) -> (String, String) {
    let slots = crate::scenario::count(slots, "slot");
    match group {
        [Worker { name, speed, memory_bytes, .. }] => {
            let memory = memory_bytes.map(|bytes| format!(", {}", Size(bytes))).unwrap_or_default();
            (name.clone(), format!("{slots}, speed {}{memory}", (speed * 1000.0).round() / 1000.0))
        }
        _ => (format!("{} and {} more", group[0].name, group.len() - 1), slots),
    }
}
