//! A run's attempts as bars by worker, with the critical path drawn through them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use askama::Template;
use askama::filters::HtmlSafe;
use tally_model::axis::Axis;
use tally_model::units::Span;
use tally_model::{JobId, Outcome, Timestamp};
use tally_protocol::api::{Run, Timeline, TimelineAttempt};

use super::layout::{Lane, Scale, WIDTH, lanes, merged};
use crate::pages::worker::address;
use crate::show;

const LEAST_LANE_HEIGHT: u32 = 22;
const LANE_PADDING: u32 = 6;
/// With more rows than this, they are drawn thin.
const FEW_ROWS: usize = 24;
/// Closer than this, the path's turns and a lane's crosses would blot each other out.
const LEAST_DISTANCE: u32 = 12;
const MOST_CROSSES: usize = 200;
const MOST_LINKS: usize = 250;

#[derive(Default, Template)]
#[template(path = "pages/run/timeline.html")]
pub(super) struct Drawing {
    height: u32,
    bar_height: u32,
    labels: Vec<Label>,
    /// The labels of the time axis, each with its place in percent.
    ticks: Vec<(f64, String)>,
    now_percent: Option<f64>,
    /// The data of an SVG path for each set of classes.
    bars: BTreeMap<(&'static str, &'static str), String>,
    thread: String,
    /// Where attempts failed, across in percent and down.
    crosses: Vec<(f64, u32)>,
    links: Vec<Link>,
    summary: String,
}

impl HtmlSafe for Drawing {}

struct Label {
    top: u32,
    middle: u32,
    name: String,
    address: Option<String>,
}

struct Link {
    job: JobId,
    title: String,
    edges: (u32, u32),
    y: u32,
}

/// How far down each attempt is, by its job and start.
type Places = HashMap<(JobId, Timestamp), u32>;

impl Drawing {
    /// Draws the run, unless no attempt has started.
    pub(super) fn new(run: &Run, timeline: &Timeline, now: Timestamp) -> Option<Self> {
        let mut attempts = timeline.attempts.clone();
        // A sample of the attempts may lack those on the critical path.
        attempts.extend(timeline.path.iter().filter_map(|step| step.attempt));
        attempts.sort_by_key(|attempt| (attempt.started_at, attempt.job));
        attempts.dedup_by_key(|attempt| (attempt.started_at, attempt.job));
        if attempts.is_empty() {
            return None;
        }
        let present = run.ended_at.unwrap_or(now);
        let past_secs = present.since(run.created_at).as_secs_f64().max(0.001);
        // However long the future is, the past keeps a third of the width.
        let ahead_secs = timeline.ahead.iter().map(|step| step.secs).sum::<f64>();
        let secs = past_secs + ahead_secs.min(2.0 * past_secs);
        let scale = Scale { start: run.created_at, present, secs };

        let lanes = lanes(timeline, &attempts, scale);
        let rows: usize = lanes.iter().map(|lane| lane.rows.len()).sum();
        let workers: usize = lanes.iter().map(|lane| lane.workers.len()).sum();
        let mut drawing = Self {
            bar_height: if rows > FEW_ROWS { 6 } else { 12 },
            ticks: ticks(secs),
            now_percent: run.ended_at.is_none().then(|| percent(scale.x(now))),
            summary: format!(
                "Attempts drawn: {}. Workers: {workers}.",
                show::count(attempts.len() as u64)
            ),
            ..Self::default()
        };
        let (on_path, mut places) =
            (timeline.path.iter().map(|it| it.job).collect(), Places::new());
        for lane in &lanes {
            drawing.add_lane(lane, timeline, &on_path, scale, &mut places);
        }
        drawing.crosses = thinned(std::mem::take(&mut drawing.crosses));
        drawing.add_thread(timeline, scale, &places);
        drawing.add_ahead(timeline, scale);
        if attempts.len() <= MOST_LINKS {
            let link = |attempt| Link::new(attempt, timeline, scale, &places);
            drawing.links = attempts.iter().filter_map(link).collect();
        }
        Some(drawing)
    }

    fn bars_on_path(&self) -> String {
        let on_path = self.bars.iter().filter(|((weight, _), _)| *weight == "on-path");
        on_path.map(|(_, data)| data.as_str()).collect()
    }

    fn add_label(&mut self, rows: usize, name: String, address: Option<String>) -> u32 {
        let rows_height = rows as u32 * (self.bar_height + 2);
        let (top, height) = (self.height, (rows_height + LANE_PADDING).max(LEAST_LANE_HEIGHT));
        self.labels.push(Label { top, middle: top + height / 2, name, address });
        self.height += height;
        top + (height - rows_height + self.bar_height) / 2 + 1
    }

    fn add_lane(
        &mut self,
        lane: &Lane,
        timeline: &Timeline,
        on_path: &HashSet<JobId>,
        scale: Scale,
        places: &mut Places,
    ) {
        let name = timeline.workers.get(&lane.workers[0]).filter(|_| lane.workers.len() == 1);
        let label = name.cloned().unwrap_or_else(|| format!("{} others", lane.workers.len()));
        let first_y = self.add_label(lane.rows.len(), label, name.map(|name| address(name)));
        let mut crossed = BTreeSet::new();
        for (row, y) in lane.rows.iter().zip((first_y..).step_by(self.bar_height as usize + 2)) {
            let mut by_class = BTreeMap::<_, Vec<_>>::new();
            for attempt in row {
                let (edges, tone) = (scale.edges(attempt), tone(attempt));
                let weight = if on_path.contains(&attempt.job) { "on-path" } else { "off-path" };
                by_class.entry((weight, tone)).or_default().push(edges);
                places.insert((attempt.job, attempt.started_at), y);
                if tone == "failed" && crossed.insert(edges.1 / LEAST_DISTANCE) {
                    self.crosses.push((percent(edges.1), y));
                }
            }
            for (class, edges) in by_class {
                self.add_bars(class, edges.into_iter(), y);
            }
        }
    }

    fn add_bars(
        &mut self,
        class: (&'static str, &'static str),
        edges: impl Iterator<Item = (u32, u32)>,
        y: u32,
    ) {
        // A unit less at the end sets each bar off from the next.
        let bar = |(left, right): (u32, u32)| format!("M{left} {y}h{}", (right - left - 1).max(1));
        self.bars.entry(class).or_default().extend(merged(edges).into_iter().map(bar));
    }

    /// One line through the path's attempts, in which a slope is a wait.
    fn add_thread(&mut self, timeline: &Timeline, scale: Scale, places: &Places) {
        let mut reached = None;
        for attempt in timeline.path.iter().filter_map(|step| step.attempt) {
            let (left, right) = scale.edges(&attempt);
            let is_crowded = timeline.path.len() > (WIDTH / LEAST_DISTANCE) as usize
                && reached.is_some_and(|reached| right < reached + LEAST_DISTANCE);
            if let Some(y) = places.get(&(attempt.job, attempt.started_at)).filter(|_| !is_crowded)
            {
                let verb = if reached.replace(right).is_some() { 'L' } else { 'M' };
                self.thread.push_str(&format!("{verb}{left} {y}H{right}"));
            }
        }
    }

    fn add_ahead(&mut self, timeline: &Timeline, scale: Scale) {
        if timeline.ahead.is_empty() {
            return;
        }
        let y = self.add_label(1, "Ahead".into(), None);
        let edges = timeline.ahead.iter().scan(scale.present, |time, step| {
            let left = scale.x(*time);
            *time = *time + Span::from_secs(step.secs).0;
            (left < WIDTH).then(|| (left, scale.x(*time).max(left + 1)))
        });
        self.add_bars(("ahead", "estimated"), edges, y);
    }
}

impl Link {
    fn new(
        attempt: &TimelineAttempt,
        timeline: &Timeline,
        scale: Scale,
        places: &Places,
    ) -> Option<Self> {
        let name = show::clipped(timeline.names.get(&attempt.job)?, 60);
        let outcome = attempt.end.map_or("running", |(_, outcome)| outcome.as_str());
        let time = show::elapsed(attempt.started_at, scale.end(attempt));
        Some(Self {
            job: attempt.job,
            title: format!("{name}: {}, {time}", show::word(outcome)),
            edges: scale.edges(attempt),
            y: *places.get(&(attempt.job, attempt.started_at))?,
        })
    }
}

fn tone(attempt: &TimelineAttempt) -> &'static str {
    match attempt.end {
        None => "running",
        Some((_, Outcome::Succeeded | Outcome::Deferred)) => "succeeded",
        Some((_, Outcome::Cancelled)) => "cancelled",
        Some(_) => "failed",
    }
}

fn percent(x: u32) -> f64 {
    f64::from(x * 1000 / WIDTH) / 10.0
}

fn thinned(crosses: Vec<(f64, u32)>) -> Vec<(f64, u32)> {
    let stride = crosses.len().div_ceil(MOST_CROSSES).max(1);
    crosses.into_iter().step_by(stride).collect()
}

/// At most four round times, which fit side by side on a phone.
fn ticks(secs: f64) -> Vec<(f64, String)> {
    let axis = Axis::elapsed(0.0, secs, 5);
    let percent = |value| (axis.place(value) * 1000.0).round() / 10.0;
    axis.ticks.iter().skip(1).map(|tick| (percent(tick.value), tick.label.clone())).collect()
}

#[cfg(test)]
mod tests {
    use tally_model::{RunId, RunState, WorkerId};
    use tally_protocol::api::PathStep;

    use super::*;

    #[test]
    fn the_drawing_stays_small_however_scattered_the_attempts_are() {
        let at = |secs: i64| Timestamp::from_micros(secs * 1_000_000);
        let attempt = |id: i64| {
            let (start, outcome) = (id * 7919 % 100_000, Outcome::ALL[id as usize % 9]);
            let (job, worker, end) = (JobId(id), WorkerId(id % 31), Some((at(start + 5), outcome)));
            TimelineAttempt { job, worker, started_at: at(start), end }
        };
        let step = |id| PathStep {
            job: JobId(id),
            times: Default::default(),
            attempts: 1,
            attempt: Some(attempt(id)),
            usual_secs: None,
        };
        let timeline = Timeline {
            attempts: (0..12_000).map(attempt).collect(),
            path: (0..3000).map(step).collect(),
            ..Timeline::default()
        };
        let run = Run {
            id: RunId(1),
            project: String::new(),
            task: None,
            submitter: String::new(),
            state: RunState::Failed,
            prioritized: false,
            created_at: at(0),
            ended_at: Some(at(100_005)),
            expected_end: None,
            expected_range: None,
            unknown_end: None,
            revision: None,
            can_retry: false,
            origin: Default::default(),
            pinned: false,
            unchanged: false,
            counts: Default::default(),
            cohort: false,
            priority: 0,
        };
        let drawing = Drawing::new(&run, &timeline, at(200_000)).unwrap();
        assert_eq!(drawing.labels.last().unwrap().name, "8 others");
        assert!(drawing.height < 700 && drawing.render().unwrap().len() < 150_000);
    }
}
