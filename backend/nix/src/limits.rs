//! Time limits as Nix expressions give them.

use tally_model::units::Span;

/// A limit from an attribute: a positive number of seconds, perhaps as a JSON string.
pub(crate) fn parse_seconds(text: &str) -> Option<Span> {
    let number = text.trim_matches('"');
    number.parse::<f64>().ok()?;
    number.parse().ok().filter(|span: &Span| !span.0.is_zero())
}
