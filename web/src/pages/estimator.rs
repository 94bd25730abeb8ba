//! What the estimator has learned, and how well it predicts.

use askama::Template;
use axum::routing::get;
use tally_model::JobId;
use tally_model::axis::{Axis, Unit};
use tally_protocol::api::{Estimates, Fit, FitPoint, Line, PackageCost};

use super::{Rendered, Routes, render};
use crate::charts::Chart;
use crate::frame::Frame;
use crate::parts::Bar;
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/estimator", get(show))
}

#[derive(Template)]
#[template(path = "pages/estimator.html")]
struct EstimatorPage {
    frame: Frame,
    median_build_secs: Option<f64>,
    mean_peak_bytes: Option<u64>,
    panels: [Panel; 4],
    packages: Vec<(PackageCost, Bar)>,
}

/// A chart with the sentence that sums it up.
struct Panel {
    id: &'static str,
    title: &'static str,
    count: String,
    /// Why a fallback stands in, if one does.
    fallback: Option<String>,
    reading: String,
    chart: Option<Chart>,
}

async fn show(visitor: Visitor) -> Rendered {
    let Estimates {
        prefetch,
        substitution,
        fallback_path_secs,
        median_build_secs,
        mean_peak_bytes,
        builds,
        packages,
    } = visitor.service.queries.estimates(&visitor.caller).await?;
    let path_fallback =
        format!("Each missing path is taken to cost {}.", show::secs(fallback_path_secs));
    let rate_fallback = "A substitution is taken to move its bytes at the worker's download speed.";
    let times =
        builds.iter().filter(|it| !it.killed).map(|it| (it.job, it.predicted_secs, it.secs, false));
    let peaks = builds.iter().filter_map(|it| {
        // Of one that was killed, it may be known only that its reservation was too little.
        let peak_bytes = it.peak_bytes.or(it.killed.then_some(it.predicted_bytes))?;
        Some((it.job, it.predicted_bytes as f64, peak_bytes as f64, it.killed))
    });
    let most = packages.first().map_or(0.0, |package| package.slot_secs);
    let with_bar = |package: PackageCost| {
        let bar = Bar::new(most, [("actual", package.slot_secs)]);
        (package, bar)
    };
    render(&EstimatorPage {
        frame: Frame::new(&visitor)?,
        median_build_secs,
        mean_peak_bytes,
        panels: [
            Panel::times(times.collect()),
            Panel::peaks(peaks.collect()),
            Panel::fit("prefetch", "Getting inputs", "path", &prefetch, &path_fallback),
            Panel::fit("substitution", "Substituting", "output", &substitution, rate_fallback),
        ],
        packages: packages.into_iter().map(with_bar).collect(),
    })
}

/// A job with what was predicted of it, what it took, and whether it was killed for memory.
type Pair = (JobId, f64, f64, bool);

impl Panel {
    fn times(pairs: Vec<Pair>) -> Self {
        let errors = pairs.iter().map(|(_, predicted, took, _)| {
            let ratio = predicted.max(1e-3) / took.max(1e-3);
            ratio.max(1.0 / ratio)
        });
        let mut errors = Vec::from_iter(errors);
        errors.sort_unstable_by(f64::total_cmp);
        let reading = errors.get(errors.len() / 2).map(|median| {
            format!("Half the estimates were within a factor of {median:.2}. Builds above the line took longer than expected.")
        });
        let title = "Time, predicted and actual";
        Self::comparison("time", title, reading, &pairs, Unit::Secs, show::secs)
    }

    fn peaks(pairs: Vec<Pair>) -> Self {
        let above = pairs.iter().filter(|(_, reserved, peak, _)| peak > reserved).count();
        let killed = match pairs.iter().filter(|(.., killed)| *killed).count() {
            0 => String::new(),
            killed => format!(
                " Killed for memory, and so in need of more than is shown in red: {killed}."
            ),
        };
        let reading = (!pairs.is_empty()).then(|| {
            format!(
                "{above} of {} lie above the line, having used more than they reserved.{killed}",
                pairs.len()
            )
        });
        let title = "Memory, predicted and actual";
        Self::comparison("memory", title, reading, &pairs, Unit::Bytes, |bytes| {
            show::bytes(bytes as u64)
        })
    }

    fn comparison(
        id: &'static str,
        title: &'static str,
        reading: Option<String>,
        pairs: &[Pair],
        unit: Unit,
        text: fn(f64) -> String,
    ) -> Self {
        let chart = reading.as_ref().map(|reading| {
            let axis = Axis::logarithmic(unit, pairs.iter().flat_map(|(_, x, y, _)| [*x, *y]));
            let [low, high] = axis.range();
            let mut chart = Chart::new(
                format!("{title}. {reading}"),
                axis.clone().named("Predicted"),
                axis.named("Actual"),
            );
            chart.line([low, low], [high, high]);
            for &(job, predicted, actual, killed) in pairs {
                let (fate, tone) = if killed { ("killed at ", Some("failed")) } else { ("", None) };
                let title =
                    format!("Job {job}: {fate}{} against {}", text(actual), text(predicted));
                chart.dot([predicted, actual], tone, title, Some(format!("/jobs/{job}")));
            }
            chart
        });
        let reading = reading.unwrap_or_else(|| "No build has been measured yet.".into());
        Self {
            id,
            title,
            count: format!("{} latest builds", pairs.len()),
            fallback: None,
            reading,
            chart,
        }
    }

    fn fit(id: &'static str, title: &'static str, item: &str, fit: &Fit, fallback: &str) -> Self {
        let reading = fit.line.map_or(fallback.into(), |Line { secs, secs_per_mb, secs_per_path }| {
            let constant = if secs > 0.0 { format!("{} + ", show::secs(secs)) } else { String::new() };
            format!(
                "{constant}{} per 100 MB + {} per {item}. The line is drawn for the mean number of {item}s.",
                show::secs(secs_per_mb * 100.0),
                show::secs(secs_per_path),
            )
        });
        let why_not = match fit.samples < fit.least_samples {
            true => format!("The fit needs {} samples.", fit.least_samples),
            false => "The samples give no usable fit.".into(),
        };
        Self {
            id,
            title,
            count: format!("{} samples in 24 h", show::count(fit.samples)),
            fallback: fit.line.is_none().then_some(why_not),
            chart: (!fit.points.is_empty())
                .then(|| scatter(format!("{title}. {reading}"), item, fit)),
            reading,
        }
    }
}

fn scatter(description: String, item: &str, Fit { line, points, .. }: &Fit) -> Chart {
    let mean_paths = points.iter().map(|it| f64::from(it.paths)).sum::<f64>() / points.len() as f64;
    let fitted = |line: Line, bytes: f64| {
        [bytes, line.secs + line.secs_per_mb * bytes / 1e6 + line.secs_per_path * mean_paths]
    };
    let x = Axis::linear(Unit::Bytes, points.iter().map(|it| it.bytes as f64));
    let ends = line.map(|line| x.range().map(|bytes| fitted(line, bytes)));
    let times = points.iter().map(|it| it.secs).chain(ends.map(|[_, [_, secs]]| secs));
    let mut chart =
        Chart::new(description, x.named("Size"), Axis::linear(Unit::Secs, times).named("Time"));
    if let Some([from, to]) = ends {
        chart.line(from, to);
    }
    for &FitPoint { bytes, paths, secs } in points {
        let title = format!("{} in {}, {item}s: {paths}", show::bytes(bytes), show::secs(secs));
        chart.dot([bytes as f64, secs], None, title, None);
    }
    chart
}
