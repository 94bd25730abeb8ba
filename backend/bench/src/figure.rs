//! What a case reports.

use std::time::Duration;

use serde::Serialize;

/// One measured number.
#[derive(Serialize)]
pub struct Figure {
    pub what: String,
    pub value: f64,
    pub unit: &'static str,
}

impl Figure {
    pub(crate) fn new(what: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { what: what.into(), value, unit }
    }

    pub(crate) fn micros(what: impl Into<String>, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64() * 1e6, "µs")
    }

    pub(crate) fn millis(what: impl Into<String>, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64() * 1e3, "ms")
    }

    pub(crate) fn secs(what: impl Into<String>, time: Duration) -> Self {
        Self::new(what, time.as_secs_f64(), "s")
    }
}

/// Times of one thing that was done many times.
#[derive(Default)]
pub(crate) struct Times(pub(crate) Vec<Duration>);

impl Times {
    /// The least time that this part of them do not exceed.
    pub(crate) fn quantile(&mut self, part: f64) -> Duration {
        self.0.sort_unstable();
        let rank = (self.0.len() as f64 * part).ceil() as usize;
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or_default()
    }

    pub(crate) fn median(&mut self) -> Duration {
        self.quantile(0.5)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_go_by_rank() {
        let mut times = Times((1..=200).rev().map(Duration::from_secs).collect());
        assert_eq!([0.5, 0.99, 1.0].map(|part| times.quantile(part).as_secs()), [100, 198, 200]);
    }
}
