//! Everything that reaches the terminal. Results go to standard output and all else to standard
//! error, and no text that people supplied gets through with its control characters.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tally_model::failure::{Failure, Result};
use tally_model::record::JobCounts;
use tally_model::text::{printable, printable_log};
use tally_model::units::Span;
use tally_model::{JobState, Timestamp};
use tally_protocol::api::Submitted;

/// What stands for an unknown or absent value.
pub(crate) const DASH: &str = "-";

/// The choice between text for people and JSON.
#[derive(clap::Args, Clone, Copy)]
pub(crate) struct Format {
    /// Print JSON, and nothing else, on standard output
    #[arg(long)]
    pub(crate) json: bool,
}

impl Format {
    /// Prints the value as one line of JSON, or else the lines that `text` makes of it.
    pub(crate) fn print<T: Serialize>(
        self,
        value: &T,
        text: impl FnOnce(&T) -> Vec<String>,
    ) -> Result {
        if self.json { json(value) } else { lines(text(value)) }
    }
}

/// Prints a value as one line of JSON.
pub(crate) fn json(value: &impl Serialize) -> Result {
    let mut line = serde_json::to_vec(value).map_err(Failure::failed)?;
    line.push(b'\n');
    write(&line).map(drop)
}

pub(crate) fn line(line: impl AsRef<str>) -> Result {
    lines([line])
}

pub(crate) fn lines(lines: impl IntoIterator<Item: AsRef<str>>) -> Result {
    let text: String =
        lines.into_iter().map(|line| printable(line.as_ref()).into_owned() + "\n").collect();
    write(text.as_bytes()).map(drop)
}

/// Announces a new run of `what`.
pub(crate) fn submitted(submitted: &Submitted, what: &str, format: Format) -> Result {
    format.print(submitted, |_| vec![format!("Submitted run {}: {what}.", submitted.run)])?;
    submitted.warnings.iter().for_each(warn);
    Ok(())
}

/// Prints part of a log, unchanged unless to a terminal. Says whether anyone still reads.
pub(crate) fn log(bytes: &[u8]) -> Result<bool> {
    if io::stdout().is_terminal() { write(printable_log(bytes).as_bytes()) } else { write(bytes) }
}

/// A closed pipe is no failure, so that the exit status stays that of the work.
fn write(bytes: &[u8]) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Failure::failed(format!("cannot write to standard output: {error}"))),
    }
}

/// Prints a line on standard error.
pub(crate) fn note(line: impl AsRef<str>) {
    write_aside(&format!("{}\n", printable(line.as_ref())));
}

pub(crate) fn warn(warning: impl Display) {
    note(format!("warning: {warning}"));
}

/// Quotes part of a log on standard error.
pub(crate) fn quote(log: &[u8]) {
    prefixed("  | ", log);
}

/// Prints part of a log on standard error, with this before each line.
pub(crate) fn prefixed(prefix: &str, log: &[u8]) {
    let prefix = printable(prefix);
    write_aside(
        &printable_log(log).lines().map(|line| format!("{prefix}{line}\n")).collect::<String>(),
    );
}

fn write_aside(text: &str) {
    // If standard error is gone, there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// A bar that counts bytes, and vanishes when it is dropped.
pub(crate) fn transfer_bar(verb: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {bytes}/{total_bytes}");
    ProgressBar::no_length()
        .with_style(style.expect("the template is valid"))
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear)
}

pub(crate) fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| DASH.into(), |value| value.to_string())
}

/// A number with its noun, such as "1 job" or "2 jobs".
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Jobs counted by state, such as "2 running, 5 succeeded".
pub(crate) fn by_state(counts: JobCounts) -> String {
    let present = JobState::ALL.iter().filter(|state| counts.get(**state) > 0);
    let parts: Vec<_> = present.map(|state| format!("{} {state}", counts.get(*state))).collect();
    if parts.is_empty() { "nothing to build".into() } else { parts.join(", ") }
}

/// The time from `start` to `end`, or until now.
pub(crate) fn elapsed(start: Timestamp, end: Option<Timestamp>) -> Span {
    Span(end.unwrap_or_else(Timestamp::now).since(start))
}

/// A time to the second, in UTC.
pub(crate) fn time(time: Timestamp) -> String {
    format!("{time:.19}").replace('T', " ")
}

pub(crate) fn ago(time: Timestamp) -> String {
    format!("{} ago", elapsed(time, None))
}

/// Points to the thousandth, as the rules give them, without zeros at the end.
pub(crate) fn points(points: f64) -> String {
    format!("{points:.3}").trim_end_matches('0').trim_end_matches('.').into()
}

/// A rule's name for a narrow column.
pub(crate) fn short_name(rule: &str) -> &str {
    rule.strip_suffix("Rule").unwrap_or(rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_lose_only_idle_zeros() {
        assert_eq!([3600.0, 0.0, -0.25, 10.621].map(points), ["3600", "0", "-0.25", "10.621"]);
    }
}
