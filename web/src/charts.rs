//! Charts with axes, as SVG.
//!
//! Positions are percentages, so a chart fills any width while its text and marks keep their size.

use askama::Template;
use askama::filters::HtmlSafe;

use tally_model::axis::{Axis, Tick};

/// Marks between two axes.
#[derive(Template)]
#[template(path = "charts/chart.html")]
pub(crate) struct Chart {
    /// What the chart shows, for screen readers.
    description: String,
    x: Axis,
    y: Axis,
    columns: Vec<Column>,
    lines: Vec<[Point; 2]>,
    dots: Vec<Dot>,
}

impl HtmlSafe for Chart {}

#[derive(Clone, Copy)]
struct Point {
    x: Percent,
    y: Percent,
}

struct Column {
    corner: Point,
    width: Percent,
    height: Percent,
    tone: &'static str,
    title: String,
}

struct Dot {
    tone: Option<&'static str>,
    at: Point,
    title: String,
    address: Option<String>,
}

#[derive(Clone, Copy)]
struct Percent(f64);

impl std::fmt::Display for Percent {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:.1}%", self.0 * 100.0)
    }
}

impl Chart {
    pub(crate) fn new(description: impl Into<String>, x: Axis, y: Axis) -> Self {
        let (columns, lines, dots) = Default::default();
        Self { description: description.into(), x, y, columns, lines, dots }
    }

    /// Adds a column that spans these ranges, less a gap to its neighbour.
    pub(crate) fn column(&mut self, x: [f64; 2], y: [f64; 2], tone: &'static str, title: &str) {
        /// The least height of a column, so that one job among thousands still shows.
        const LEAST_HEIGHT: f64 = 0.012;
        if y[1] > y[0] {
            let [left, right] = x.map(|x| self.x.place(x));
            let [bottom, top] = y.map(|y| self.y.place(y));
            let height = (top - bottom).max(LEAST_HEIGHT);
            self.columns.push(Column {
                corner: Point { x: Percent(left), y: Percent(1.0 - bottom - height) },
                width: Percent((right - left) * 0.8),
                height: Percent(height),
                tone,
                title: title.into(),
            });
        }
    }

    pub(crate) fn dot(
        &mut self,
        at: [f64; 2],
        tone: Option<&'static str>,
        title: String,
        address: Option<String>,
    ) {
        self.dots.push(Dot { at: self.point(at), tone, title, address });
    }

    pub(crate) fn line(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.lines.push([self.point(from), self.point(to)]);
    }

    fn point(&self, [x, y]: [f64; 2]) -> Point {
        Point { x: Percent(self.x.place(x)), y: Percent(1.0 - self.y.place(y)) }
    }

    fn x_ticks(&self) -> impl Iterator<Item = (Percent, &str)> {
        self.x.ticks.iter().map(|Tick { value, label }| (Percent(self.x.place(*value)), &**label))
    }

    fn y_ticks(&self) -> impl Iterator<Item = (Percent, &str)> {
        let ticks = self.y.ticks.iter();
        ticks.map(|Tick { value, label }| (Percent(1.0 - self.y.place(*value)), &**label))
    }
}
