//! What a decision expected, beside what happened.

use askama::Template;
use tally_protocol::Stage;
use tally_protocol::explain::Estimate;
use tally_protocol::poll::Measured;

use super::Bar;
use crate::show;

/// The stage that a part of an estimate, or one of its inputs, bears on. Workers time only stages.
fn stage_of(name: &str) -> Stage {
    match name {
        "download" | "paths" | "missing_bytes" | "missing_paths" | "path_secs" | "download_bps"
        | "storage_read_bps" | "substitution_fit" | "fetch" | "fetch_secs" => Stage::Prefetch,
        "upload" | "upload_bps" | "storage_write_bps" => Stage::Upload,
        _ => Stage::Build,
    }
}

#[derive(Template)]
#[template(path = "parts/estimate.html")]
pub(crate) struct EstimateTable {
    rows: Vec<Row>,
    estimated: String,
    actual: String,
}

struct Row {
    stage: Stage,
    parts: String,
    fallbacks: Vec<String>,
    estimated: String,
    actual: String,
    bars: [Bar; 2],
}

impl EstimateTable {
    /// `total_secs` is the whole attempt, once it has ended.
    pub(crate) fn new(estimate: &Estimate, measured: Measured, total_secs: Option<f64>) -> Self {
        let parts = |stage| estimate.parts.iter().filter(move |(part, _)| stage_of(part) == stage);
        let estimated = |stage| parts(stage).map(|(_, secs)| secs).sum::<f64>();
        let actual = |stage| match stage {
            Stage::Prefetch => {
                measured.fetch_secs.or(measured.prefetch.map(|transfer| transfer.secs))
            }
            Stage::Build => measured.build_secs,
            Stage::Upload => measured.upload.map(|transfer| transfer.secs),
        };
        let stages = Stage::ALL.iter().copied();
        let longer = |stage| estimated(stage).max(actual(stage).unwrap_or(0.0));
        let longest = stages.clone().map(longer).fold(0.0, f64::max);
        let rows = stages.map(|stage| {
            let says_more = parts(stage).any(|(part, _)| part != stage.as_str());
            let phrases = parts(stage)
                .filter(|_| says_more)
                .map(|(part, secs)| format!("{} {}", show::word(part), show::secs(*secs)));
            let fallbacks = estimate.fallbacks.iter().filter(|input| stage_of(input) == stage);
            let bars = [("estimated", estimated(stage)), ("actual", actual(stage).unwrap_or(0.0))];
            Row {
                stage,
                parts: phrases.collect::<Vec<_>>().join(" + "),
                fallbacks: fallbacks.cloned().collect(),
                estimated: show::secs(estimated(stage)),
                actual: show::secs(actual(stage)),
                bars: bars.map(|part| Bar::new(longest, [part]).with_class("open")),
            }
        });
        let (estimated, actual) = (show::secs(estimate.secs), show::secs(total_secs));
        Self { rows: rows.collect(), estimated, actual }
    }
}
