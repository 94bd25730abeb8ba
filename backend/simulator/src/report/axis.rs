//! The time axis that all timelines share.

use std::time::Duration;

use tally_model::units::Span;

use crate::schedule::secs;

/// The width of a drawing in its own units, each about a pixel.
pub(super) const WIDTH: usize = 1000;
const MAX_TICKS: f64 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    start: Duration,
    length_secs: f64,
}

pub(super) struct Tick {
    pub(super) x: f64,
    pub(super) label: String,
}

impl Axis {
    pub(super) fn new(start: Duration, length: Duration) -> Self {
        Self { start, length_secs: secs(length).max(0.01) }
    }

    pub(super) fn x(self, time: Duration) -> f64 {
        self.x_after(secs(time.saturating_sub(self.start)))
    }

    pub(super) fn x_after(self, secs: f64) -> f64 {
        WIDTH as f64 * (secs / self.length_secs).min(1.0)
    }

    /// At round times, such as every 15 minutes.
    pub(super) fn ticks(self) -> Vec<Tick> {
        let decades = |unit: f64, powers: std::ops::Range<i32>| {
            powers.flat_map(move |power| [1.0, 2.0, 5.0].map(|it| it * unit * 10_f64.powi(power)))
        };
        let minutes =
            [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 180.0, 360.0, 720.0];
        let mut steps =
            decades(1.0, -3..1).chain(minutes.map(|it| it * 60.0)).chain(decades(86_400.0, 0..6));
        let step = steps.find(|step| step * MAX_TICKS >= self.length_secs);
        let step = step.unwrap_or(self.length_secs);
        let times = (0..).map(|index| f64::from(index) * step);
        let tick = |secs: f64| Tick {
            x: self.x_after(secs),
            label: if secs > 0.0 { Span::from_secs(secs).to_string() } else { "0".into() },
        };
        // A label at the very end would stick out.
        times.take_while(|secs| *secs < 0.96 * self.length_secs).map(tick).collect()
    }
}
