//! `tally bench`.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use serde::Serialize;
use tally_bench::{Case, Figure, Options};
use tally_model::failure::{Failure, Result};

use crate::daemon::{StopSignals, allow_many_connections, own_program};
use crate::output::{self, Format};
use crate::table::Table;

/// No case comes near this, unless something hangs.
const LONGEST_CASE: Duration = Duration::from_secs(15 * 60);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The cases to run [default: all]
    #[arg(value_name = "CASE")]
    cases: Vec<Case>,
    /// Shrink counts and times by this factor
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = scale)]
    scale: f64,
    /// The slots of each synthetic worker, in the cases `sqlite` and `postgres`
    #[arg(long, value_name = "N", default_value = "8")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=256))]
    slots: u32,
    /// A program that measures HyperQueue, for the case `commands` to compare with
    #[arg(long, value_name = "PROGRAM")]
    hyperqueue: Option<PathBuf>,
    /// Keep the databases under this directory while it runs [default: the temporary one]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

fn scale(text: &str) -> std::result::Result<f64, &'static str> {
    let scale = text.parse().ok().filter(|scale| (0.001..=1.0).contains(scale));
    scale.ok_or("expected a number from 0.001 to 1")
}

#[derive(Serialize)]
struct Row {
    case: String,
    #[serde(flatten)]
    figure: Figure,
}

pub(crate) async fn run(Args { cases, scale, slots, hyperqueue, dir, format }: Args) -> Result {
    if cfg!(debug_assertions) {
        output::warn("this is a debug build, which is many times slower than a release");
    }
    allow_many_connections();
    let mut signals = StopSignals::catch()?;
    let options = Options { program: own_program()?, scale, slots, hyperqueue, dir };
    let print = |rows: &Vec<Row>| format.print(rows, |rows| table(rows));
    let mut rows = Vec::new();
    for case in if cases.is_empty() { Case::value_variants() } else { &cases } {
        let name = case.to_possible_value().map(|it| it.get_name().to_string()).unwrap_or_default();
        output::note(format!("Measuring {name}"));
        let measured = tokio::select! {
            measured = case.measure(&options) => measured,
            () = tokio::time::sleep(LONGEST_CASE) => Err(Failure::failed("it took too long")),
            () = signals.next() => Err(Failure::failed("it was interrupted")),
        };
        match measured {
            Ok(figures) => {
                rows.extend(figures.into_iter().map(|figure| Row { case: name.clone(), figure }));
            }
            Err(failure) if rows.is_empty() => return Err(failure.at(name)),
            Err(failure) => return print(&rows).and(Err(failure.at(name))),
        }
    }
    print(&rows)
}

fn table(rows: &[Row]) -> Vec<String> {
    let mut table = Table::new(&["CASE", "FIGURE", ">VALUE", "UNIT"]);
    for Row { case, figure: Figure { what, value, unit } } in rows {
        let decimals = usize::from(*value < 100.0) + usize::from(*value < 10.0);
        table.row([case, what, &format!("{value:.decimals$}"), *unit]);
    }
    table.lines("")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_printed_with_its_unit_and_no_verdict() {
        let figure = Figure { what: "rate".into(), value: 9.5, unit: "/s" };
        let lines = table(&[Row { case: "idle".into(), figure }]);
        assert_eq!(lines, ["CASE  FIGURE  VALUE  UNIT", "idle  rate     9.50  /s"]);
    }
}
