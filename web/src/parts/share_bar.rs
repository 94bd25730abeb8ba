//! A job's shares, small enough for a row of a table.

use askama::Template;
use tally_model::explain::Shares;
use tally_protocol::api::Policy;

use super::shares::{known, rule_tone};
use crate::show;

/// A share that is not zero stays visible, however large the others are.
const LEAST_WIDTH_PERCENT: f64 = 2.0;

/// Gains stacked to the right of zero, and penalties to the left.
#[derive(Template)]
#[template(path = "parts/share_bar.html")]
pub(crate) struct ShareBar {
    segments: Vec<Segment>,
    /// Where 0 lies, in percent.
    zero: f64,
}

struct Segment {
    tone: String,
    label: String,
    description: String,
    start: f64,
    width: f64,
}

impl ShareBar {
    pub(crate) fn new(policy: &Policy, shares: &Shares) -> Self {
        let mut given: Vec<_> = shares.iter().filter(|(_, points)| **points != 0.0).collect();
        given.sort_by_key(|(_, points)| **points > 0.0);
        let span = given.iter().map(|(_, points)| points.abs()).sum();
        let size = |points: f64| show::percent(points.abs(), span).max(LEAST_WIDTH_PERCENT);
        let whole = given.iter().map(|(_, points)| size(**points)).sum();
        let mut bar = Self { segments: Vec::new(), zero: 0.0 };
        let mut start = 0.0;
        for (rule, &points) in given {
            let width = show::percent(size(points), whole);
            let label = format!("{rule} {}", show::points(points));
            let description =
                known(policy, rule).map(|it| it.description.clone()).unwrap_or_default();
            bar.segments.push(Segment {
                tone: rule_tone(policy, rule),
                label,
                description,
                start,
                width,
            });
            start += width;
            if points < 0.0 {
                bar.zero = start;
            }
        }
        bar
    }

    /// The bar in words, for screen readers.
    fn alternative(&self) -> String {
        let labels: Vec<_> = self.segments.iter().map(|segment| &*segment.label).collect();
        if labels.is_empty() { "No shares".into() } else { labels.join(", ") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn penalties_end_at_zero_and_gains_start_there() {
        let policy = serde_json::from_str(r#"{ "name": "any", "rules": [] }"#).unwrap();
        let shares = [("Gain", 300.0), ("Idle", 0.0), ("Loss", -100.0)];
        let bar = ShareBar::new(&policy, &shares.map(|(rule, it)| (rule.into(), it)).into());
        let spans: Vec<_> = bar.segments.iter().map(|it| (it.start, it.width)).collect();
        assert_eq!((bar.zero, spans), (25.0, vec![(0.0, 25.0), (25.0, 75.0)]));
        assert_eq!(bar.alternative(), "Loss −100, Gain +300");
    }
}
