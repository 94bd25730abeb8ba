//! Why an input is refused, or a simulation cannot end.

use std::fmt::Display;
use std::ops::RangeInclusive;

use tally_model::text::printable;

/// The longest time in any input: about 300 years, so that times since 1970 are in range.
pub(crate) const MAX_SECS: f64 = 1e10;

/// Why there is no result. Its text is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A workload or fleet is malformed.
    #[error("{}", printable(.0))]
    Input(String),
    /// The inputs are well formed, but some job would never finish.
    #[error("{}", printable(.0))]
    Stuck(String),
}

impl Error {
    /// A mistake at some place in an input.
    pub(crate) fn at(place: impl Display, problem: impl Display) -> Self {
        Self::Input(format!("{place}: {problem}"))
    }
}

/// Accepts a figure that is absent or in range.
pub(crate) fn check_range(
    field: &str,
    value: impl Into<Option<f64>>,
    range: RangeInclusive<f64>,
) -> Result<(), String> {
    match value.into().filter(|value| !range.contains(value)) {
        Some(value) => Err(format!(
            "`{field}` must be from {} to {}, not {value:?}",
            range.start(),
            range.end()
        )),
        None => Ok(()),
    }
}
