//! What a decision expected, beside what happened.

use askama::Template;
use tally_model::Stage;
use tally_model::explain::Decision;
use tally_model::worker::Measured;
use tally_protocol::api::Attempt;

use super::Bar;
use crate::show;

/// The input of an estimate that is shown with the memory.
const MEMORY_INPUT: &str = "peak_bytes";

/// The stage that a part of an estimate, or one of its inputs, bears on. Workers time only stages.
fn stage_of(name: &str) -> Stage {
    match name {
        "download" | "paths" | "missing_bytes" | "missing_paths" | "path_secs" | "download_bps"
        | "storage_read_bps" | "substitution_fit" | "fetch" | "fetch_secs" => Stage::Prefetch,
        "upload" | "upload_bps" | "storage_write_bps" => Stage::Upload,
        _ => Stage::Build,
    }
}

/// How long a stage took, if the attempt went through it.
pub(crate) fn stage_secs(measured: Measured, stage: Stage) -> Option<f64> {
    match stage {
        Stage::Prefetch => measured.fetch_secs.or(measured.prefetch.map(|transfer| transfer.secs)),
        Stage::Build => measured.build_secs,
        Stage::Upload => measured.upload.map(|transfer| transfer.secs),
    }
}

#[derive(Template)]
#[template(path = "parts/estimate.html")]
pub(crate) struct EstimateTable {
    rows: Vec<Row>,
    estimated: String,
    actual: String,
    memory: Row,
}

struct Row {
    name: &'static str,
    parts: String,
    fallbacks: Vec<String>,
    estimated: String,
    actual: String,
    bars: [Bar; 2],
}

impl EstimateTable {
    pub(crate) fn new(decision: &Decision, attempt: &Attempt) -> Self {
        let (estimate, end) = (&decision.estimate, attempt.end.as_ref());
        let measured = end.map(|end| end.measured).unwrap_or_default();
        let total_secs = end.map(|end| end.at.since(decision.at).as_secs_f64());
        let actual = |stage| stage_secs(measured, stage);
        let parts = |stage| estimate.parts.iter().filter(move |(part, _)| stage_of(part) == stage);
        let estimated = |stage| parts(stage).map(|(_, secs)| secs).sum::<f64>();
        let stages = Stage::ALL.iter().copied();
        let longer = |stage| estimated(stage).max(actual(stage).unwrap_or(0.0));
        let longest = stages.clone().map(longer).fold(0.0, f64::max);
        let rows = stages.map(|stage| {
            let says_more = parts(stage).any(|(part, _)| part != stage.as_str());
            let phrases = parts(stage)
                .filter(|_| says_more)
                .map(|(part, secs)| format!("{} {}", show::word(part), show::secs(*secs)));
            let fallbacks = estimate
                .fallbacks
                .iter()
                .filter(|input| stage_of(input) == stage && *input != MEMORY_INPUT);
            let bars = [("estimated", estimated(stage)), ("actual", actual(stage).unwrap_or(0.0))];
            Row {
                name: stage.as_str(),
                parts: phrases.collect::<Vec<_>>().join(" + "),
                fallbacks: fallbacks.cloned().collect(),
                estimated: show::secs(estimated(stage)),
                actual: show::secs(actual(stage)),
                bars: bars.map(|part| Bar::new(longest, [part]).with_class("open")),
            }
        });
        let (estimated, actual) = (show::secs(estimate.secs), show::secs(total_secs));
        let memory = memory(decision, attempt.predicted_bytes, measured.peak_bytes);
        Self { rows: rows.collect(), estimated, actual, memory }
    }
}

/// A prediction of 0 means that there was none.
fn memory(decision: &Decision, predicted: u64, peak: Option<u64>) -> Row {
    let bars = [("estimated", predicted as f64), ("actual", peak.unwrap_or(0) as f64)];
    let fallbacks = decision.estimate.fallbacks.iter().filter(|input| *input == MEMORY_INPUT);
    let larger = bars[0].1.max(bars[1].1);
    Row {
        name: "peak memory",
        parts: format!("{} reserved", show::bytes(decision.reserved_bytes)),
        fallbacks: fallbacks.cloned().collect(),
        estimated: show::bytes(Some(predicted).filter(|bytes| *bytes > 0)),
        actual: show::bytes(peak),
        bars: bars.map(|part| Bar::new(larger, [part]).with_class("open")),
    }
}
