//! Throughput and wait over time.

use tally_model::axis::{Axis, Unit};
use tally_protocol::api::{ActivityPoint, ActivitySpan};

use crate::charts::Chart;
use crate::show;

pub(super) struct Activity {
    pub(super) span: ActivitySpan,
    pub(super) throughput: Option<Plot>,
    pub(super) wait: Option<Plot>,
}

/// A chart with its two series, each as its tone and its figure for the whole span.
pub(super) struct Plot {
    pub(super) legend: [(&'static str, String); 2],
    pub(super) chart: Chart,
}

impl Activity {
    pub(super) fn new(span: ActivitySpan, points: &[ActivityPoint]) -> Self {
        Self { span, throughput: throughput(span, points), wait: wait(span, points) }
    }

    pub(super) fn step(&self) -> String {
        show::secs(self.span.step().as_secs_f64())
    }
}

fn throughput(span: ActivitySpan, points: &[ActivityPoint]) -> Option<Plot> {
    let succeeded: u64 = points.iter().map(|point| point.succeeded).sum();
    let failed: u64 = points.iter().map(|point| point.failed).sum();
    let legend = [
        ("failed", format!("{} failed", show::count(failed))),
        ("succeeded", format!("{} succeeded", show::count(succeeded))),
    ];
    let column = |point: &ActivityPoint| {
        let (succeeded, failed) = (show::count(point.succeeded), show::count(point.failed));
        let heights = [point.failed, point.failed + point.succeeded].map(|jobs| jobs as f64);
        (heights, format!("{succeeded} succeeded, {failed} failed"))
    };
    (succeeded + failed > 0).then(|| Plot::new(span, points, Unit::Count, legend, column))
}

fn wait(span: ActivitySpan, points: &[ActivityPoint]) -> Option<Plot> {
    let longest = points.iter().filter_map(|point| point.longest_wait_secs).reduce(f64::max)?;
    let started: u64 = points.iter().map(|point| point.started).sum();
    let waits = points.iter().filter_map(|it| Some(it.mean_wait_secs? * it.started as f64));
    let legend = [
        ("queued", format!("mean {}", show::secs(waits.sum::<f64>() / started as f64))),
        ("longest", format!("longest {}", show::secs(longest))),
    ];
    let column = |point: &ActivityPoint| {
        let waits = [point.mean_wait_secs, point.longest_wait_secs];
        let [mean, longest] = waits.map(show::secs);
        (waits.map(|secs| secs.unwrap_or(0.0)), format!("mean {mean}, longest {longest}"))
    };
    Some(Plot::new(span, points, Unit::Secs, legend, column))
}

impl Plot {
    /// `column` gives the tops of a step's lower and upper part, and its figures in words.
    fn new(
        span: ActivitySpan,
        points: &[ActivityPoint],
        unit: Unit,
        legend: [(&'static str, String); 2],
        column: impl Fn(&ActivityPoint) -> ([f64; 2], String),
    ) -> Self {
        let [(lower, lower_figure), (upper, upper_figure)] = &legend;
        let step = span.step().as_secs_f64();
        let whole = step * points.len() as f64;
        let mut chart = Chart::new(
            format!("In the last {span}: {lower_figure}, {upper_figure}."),
            Axis::past(whole),
            Axis::linear(unit, points.iter().map(|point| column(point).0[1])),
        );
        for (point, index) in points.iter().zip(0..) {
            let ([middle, top], figures) = column(point);
            let start = f64::from(index) * step - whole;
            let title = format!(
                "From {} UTC: {figures}",
                &point.start.to_utc().naive_utc().to_string()[..16]
            );
            chart.column([start, start + step], [middle, top], upper, &title);
            chart.column([start, start + step], [0.0, middle], lower, &title);
        }
        Self { legend, chart }
    }
}
