//! A bar of coloured segments. Their sizes are SVG attributes, since inline styles are forbidden.

use askama::Template;
use tally_model::record::JobCounts;

use crate::show;

/// It only repeats figures that stand beside it as text, so screen readers skip it.
#[derive(Template)]
#[template(path = "parts/bar.html")]
pub(crate) struct Bar {
    class: &'static str,
    segments: Vec<Segment>,
}

struct Segment {
    tone: &'static str,
    start: f64,
    width: f64,
}

impl Bar {
    /// Parts of a whole, side by side, each with the class that colours it.
    pub(crate) fn new(whole: f64, parts: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        let mut end = 0.0;
        let segments = parts.into_iter().filter(|(_, part)| *part > 0.0).map(|(tone, part)| {
            let (start, width) = (end, show::percent(part, whole));
            end += width;
            Segment { tone, start, width }
        });
        Self { class: "", segments: segments.collect() }
    }

    /// How far some jobs have come.
    pub(crate) fn progress(counts: JobCounts) -> Self {
        let parts = show::PROGRESS.map(|state| (state.as_str(), counts.get(state) as f64));
        Self::new(counts.total() as f64, parts)
    }

    pub(crate) fn with_class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }
}
