//! Figures as people read them. What is unknown shows as a dash, never as 0.

use std::fmt::Display;

use tally_model::record::JobCounts;
pub(crate) use tally_model::text::with_thousands as count;
use tally_model::units::{Size, Span};
use tally_model::{JobState, Timestamp};
use tally_protocol::api::Job;

pub(crate) fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "–".into(), |value| value.to_string())
}

pub(crate) fn secs(secs: impl Into<Option<f64>>) -> String {
    or_dash(secs.into().map(Span::from_secs))
}

/// The time from a start, if there was one, to an end.
pub(crate) fn elapsed(start: impl Into<Option<Timestamp>>, end: Timestamp) -> String {
    or_dash(start.into().map(|start| Span(end.since(start))))
}

/// The time of day.
pub(crate) fn clock(at: Timestamp) -> String {
    format!("{:.8} UTC", at.to_utc().time().to_string())
}

/// How long a job has waited for a worker, or waited for its latest one.
pub(crate) fn waited(job: &Job, now: Timestamp) -> String {
    let until = if job.state == JobState::Queued { Some(now) } else { job.started_at };
    until.map_or_else(|| secs(None), |until| elapsed(job.ready_at, until))
}

/// How long a job's latest attempt has taken, unless the job waits for another.
pub(crate) fn ran(job: &Job, now: Timestamp) -> String {
    let until = if job.state == JobState::Running { Some(now) } else { job.ended_at };
    until.map_or_else(|| secs(None), |until| elapsed(job.started_at, until))
}

pub(crate) fn bytes(bytes: impl Into<Option<u64>>) -> String {
    or_dash(bytes.into().map(Size))
}

pub(crate) fn rate(bps: Option<f64>) -> String {
    or_dash(bps.map(|bps| format!("{}/s", Size(bps as u64))))
}

pub(crate) fn list(words: &[String]) -> String {
    if words.is_empty() { "none".into() } else { words.join(", ") }
}

/// The start of a text that may be too long for a page.
pub(crate) fn clipped(text: &str, characters: usize) -> String {
    text.char_indices()
        .nth(characters)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// A word of the protocol, such as `timed_out`, for a reader.
pub(crate) fn word(word: &str) -> String {
    word.replace('_', " ")
}

/// Points with their sign, to the thousandth that decides a tie.
pub(crate) fn points(points: impl Into<Option<f64>>) -> String {
    or_dash(points.into().map(|points| {
        let thousandths = (points.abs() * 1000.0).round() as u64;
        let sign = if points < 0.0 { '−' } else { '+' };
        let whole = count(thousandths / 1000);
        match thousandths % 1000 {
            _ if thousandths == 0 => whole,
            0 => format!("{sign}{whole}"),
            rest => format!("{sign}{whole}.{rest:03}"),
        }
    }))
}

/// The order in which a run's progress is told and drawn.
pub(crate) const PROGRESS: [JobState; 7] = {
    use JobState::{Blocked, Cancelled, Failed, Queued, Running, Skipped, Succeeded};
    [Succeeded, Failed, Skipped, Cancelled, Running, Queued, Blocked]
};

pub(crate) fn progress(counts: JobCounts) -> String {
    let succeeded = format!("{} of {} succeeded", count(counts.succeeded), count(counts.total()));
    let others = PROGRESS[1..].iter().filter(|state| counts.get(**state) > 0);
    others.fold(succeeded, |text, state| format!("{text}, {} {state}", count(counts.get(*state))))
}

/// How much of a bar a part fills, from 0 to 100.
pub(crate) fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 100.0).clamp(0.0, 100.0) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_keep_their_sign_and_thousandths() {
        let shown = [0.0, -0.0001, 0.05, 5000.0, -8600.0, 1_003_599.999_6].map(points);
        assert_eq!(shown, ["0", "0", "+0.050", "+5,000", "−8,600", "+1,003,600"]);
    }

    #[test]
    fn unknown_is_not_zero() {
        assert_eq!([secs(None), bytes(None), rate(None), points(None)], ["–"; 4]);
        assert_eq!([secs(0.0), bytes(0)], ["0 ms", "0 B"]);
    }
}
