//! Several policies' figures side by side, worded once for the terminal and the report.

use tally_model::units::{Size, Span};

use crate::Metrics;

/// One figure of every policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// What the figure is.
    pub label: &'static str,
    /// One for each policy.
    pub cells: Vec<Cell>,
}

/// One figure of one policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// The figure, rounded and with its unit.
    pub text: String,
    /// Its part of the highest in its row, from 0 to 1.
    pub of_highest: f64,
    /// Whether it is the lowest in a row where lower is better, and some other is worse.
    pub is_best: bool,
}

/// The rows of a table with a column for each policy. Mishaps that never happened get none.
pub fn compare(results: &[Metrics]) -> Vec<Row> {
    let row = |label, figure: fn(&Metrics) -> f64, word: fn(f64) -> String| {
        let figures = results.iter().map(figure);
        let lowest = word(figures.clone().fold(f64::INFINITY, f64::min));
        let highest = figures.clone().fold(0.0, f64::max);
        let cells = figures.map(|figure| Cell {
            text: word(figure),
            of_highest: if highest > 0.0 { figure / highest } else { 0.0 },
            is_best: word(figure) == lowest && word(highest) != lowest,
        });
        Row { label, cells: cells.collect() }
    };
    let time = |secs| Span::from_secs(secs).to_string();
    let count = |count: f64| count.to_string();
    let mut utilisation =
        row("Utilisation", |it| it.utilisation, |it| format!("{:.1}%", 100.0 * it));
    utilisation.cells.iter_mut().for_each(|cell| cell.is_best = false);

    let mut rows = vec![
        row("Makespan", |it| it.makespan_secs, time),
        row("Against the lower bound", Metrics::over_bound, |ratio| format!("{ratio:.3}")),
        row("Mean run time", |it| it.mean_run_secs, time),
        row("95th-percentile run time", |it| it.p95_run_secs, time),
        row("Mean wait", |it| it.mean_wait_secs, time),
        row("Longest wait", |it| it.longest_wait_secs, time),
        utilisation,
        row("Kills for memory", |it| it.kills as f64, count),
        row("Bytes moved", |it| it.bytes_moved as f64, |bytes| Size(bytes as u64).to_string()),
    ];
    let interruptions = [
        row("Lost attempts", |it| it.lost as f64, count),
        row("Timeouts", |it| it.timed_out as f64, count),
    ];
    rows.extend(
        interruptions.into_iter().filter(|row| row.cells.iter().any(|cell| cell.text != "0")),
    );
    rows
}

impl Metrics {
    fn over_bound(&self) -> f64 {
        if self.makespan_secs > 0.0 { self.makespan_secs / self.lower_bound_secs } else { 1.0 }
    }
}
