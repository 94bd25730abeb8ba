//! How long a build may take.

use tally_protocol::units::Span;

/// The limits that one source gives for a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// How long it may last.
    pub timeout: Option<Span>,
    /// How long it may go without writing to its log.
    pub max_silence: Option<Span>,
}

impl Limits {
    /// These limits, and the others where these say nothing.
    pub fn or(self, others: Self) -> Self {
        Self {
            timeout: self.timeout.or(others.timeout),
            max_silence: self.max_silence.or(others.max_silence),
        }
    }
}

/// A limit from an attribute: a positive number of seconds, perhaps as a JSON string.
pub(crate) fn parse_seconds(text: &str) -> Option<Span> {
    let number = text.trim_matches('"');
    number.parse::<f64>().ok()?;
    number.parse().ok().filter(|span: &Span| !span.0.is_zero())
}
