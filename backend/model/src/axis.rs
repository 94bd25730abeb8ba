//! The axis of a chart, on the board or in a simulation's report: where values lie on it, and which
//! round ones are labelled.

use crate::text::with_thousands;
use crate::units::{Size, Span};

/// The most steps between labels that fit on a phone.
const MAX_STEPS: usize = 4;
const DAY: f64 = 86_400.0;
/// The steps that read well from a quarter of a minute to half a day.
const ROUND_MINUTES: [f64; 13] =
    [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 180.0, 360.0, 720.0];

#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    Secs,
    Bytes,
}

#[derive(Clone)]
pub struct Axis {
    pub name: &'static str,
    pub ticks: Vec<Tick>,
    range: [f64; 2],
    is_logarithmic: bool,
}

#[derive(Clone)]
pub struct Tick {
    pub value: f64,
    pub label: String,
}

impl Unit {
    /// The smallest round amount of which `max_steps` cover this length.
    fn step(self, length: f64, max_steps: usize) -> f64 {
        let decimal = |unit: f64, powers| {
            (0..powers)
                .flat_map(move |power| [1.0, 2.0, 5.0].map(|it| it * unit * 10_f64.powi(power)))
        };
        let steps: Vec<f64> = match self {
            Self::Count => decimal(1.0, 19).collect(),
            Self::Secs => {
                let minutes = ROUND_MINUTES.map(|minutes| minutes * 60.0);
                decimal(0.001, 4).chain(minutes).chain(decimal(DAY, 6)).collect()
            }
            Self::Bytes => (0..64).map(|power| 2_f64.powi(power)).collect(),
        };
        steps.into_iter().find(|step| step * max_steps as f64 >= length).unwrap_or(length)
    }

    /// Round amounts that are about equally many times apart.
    fn magnitudes(self) -> Vec<f64> {
        match self {
            Self::Count => (0..19).map(|power| 10_f64.powi(power)).collect(),
            Self::Secs => vec![
                0.001,
                0.01,
                0.1,
                1.0,
                10.0,
                60.0,
                600.0,
                3600.0,
                36_000.0,
                7.0 * DAY,
                70.0 * DAY,
            ],
            Self::Bytes => (5..32).map(|power| 4_f64.powi(power)).collect(),
        }
    }

    fn tick(self, value: f64) -> Tick {
        let label = match self {
            _ if value == 0.0 => "0".into(),
            Self::Count => with_thousands(value as u64),
            Self::Secs => Span::from_secs(value).to_string(),
            Self::Bytes => Size(value as u64).to_string(),
        };
        Tick { value, label }
    }
}

impl Axis {
    /// From zero to a round value that covers all `values`.
    pub fn linear(unit: Unit, values: impl IntoIterator<Item = f64>) -> Self {
        let highest = values.into_iter().fold(0.0, f64::max);
        let step = unit.step(highest, MAX_STEPS);
        let steps = ((highest / step).ceil() as usize).clamp(1, MAX_STEPS);
        let ticks = (0..=steps).map(|index| unit.tick(index as f64 * step)).collect();
        Self { name: "", ticks, range: [0.0, steps as f64 * step], is_logarithmic: false }
    }

    /// Between the round values that enclose the positive `values`.
    pub fn logarithmic(unit: Unit, values: impl IntoIterator<Item = f64>) -> Self {
        let values = values.into_iter().filter(|value| *value > 0.0);
        let (lowest, highest) =
            values.fold((f64::MAX, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let marks = unit.magnitudes();
        let last = marks.partition_point(|mark| *mark < highest).clamp(1, marks.len() - 1);
        let first = marks.partition_point(|mark| *mark <= lowest).clamp(1, last) - 1;
        let labelled = marks[first..=last].iter().step_by((last - first).div_ceil(MAX_STEPS));
        let ticks = labelled.map(|mark| unit.tick(*mark)).collect();
        Self { name: "", ticks, range: [marks[first], marks[last]], is_logarithmic: true }
    }

    /// Exactly `length_secs` from `start_secs`, labelled with the time since that start.
    pub fn elapsed(start_secs: f64, length_secs: f64, max_steps: usize) -> Self {
        let length_secs = length_secs.max(1e-6);
        let step = Unit::Secs.step(length_secs, max_steps);
        let times = (0..max_steps).map(|index| index as f64 * step);
        // A label at the very end would stick out.
        let times = times.filter(|secs| *secs < 0.95 * length_secs);
        let ticks = times.map(|secs| Tick { value: start_secs + secs, ..Unit::Secs.tick(secs) });
        let range = [start_secs, start_secs + length_secs];
        Self { name: "", ticks: ticks.collect(), range, is_logarithmic: false }
    }

    /// So many seconds before now, which is 0.
    pub fn past(span_secs: f64) -> Self {
        let ago =
            |secs: f64| Tick { value: -secs, label: format!("{} ago", Span::from_secs(secs)) };
        let ticks =
            vec![ago(span_secs), ago(span_secs / 2.0), Tick { value: 0.0, label: "now".into() }];
        Self { name: "", ticks, range: [-span_secs, 0.0], is_logarithmic: false }
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn range(&self) -> [f64; 2] {
        self.range
    }

    /// How far along it a value lies, from 0 to 1. One that is beyond it lies at its end.
    pub fn place(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        let scale = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        (scale(value.max(low).min(high)) - scale(low)) / (scale(high) - scale(low))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> Vec<String> {
        axis.ticks.into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn labels_are_round_in_their_unit() {
        assert_eq!(labels(Axis::linear(Unit::Count, [1234.0])), ["0", "500", "1,000", "1,500"]);
        assert_eq!(labels(Axis::linear(Unit::Secs, [500.0])), ["0", "5 min", "10 min"]);
        assert_eq!(
            labels(Axis::logarithmic(Unit::Bytes, [0.0, 2e6, 5e6])),
            ["1 MiB", "4 MiB", "16 MiB"]
        );
    }

    #[test]
    fn any_value_has_a_place_on_any_axis() {
        let odd = [0.0, -1.0, 1.0, 1e-9, 1e30, f64::NAN];
        for unit in [Unit::Count, Unit::Secs, Unit::Bytes] {
            for axis in odd
                .iter()
                .flat_map(|it| [Axis::linear(unit, [*it]), Axis::logarithmic(unit, [*it])])
            {
                assert!(odd.iter().all(|value| (0.0..=1.0).contains(&axis.place(*value))));
            }
        }
    }
}
