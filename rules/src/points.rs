//! The unit of scores.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

/// Points, counted in thousandths so that sums and ties are exact. Sums saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Points(i64);

impl Points {
    /// No points, which is also the least total at which a job is eligible.
    pub const ZERO: Self = Self(0);

    /// The nearest thousandth, or zero for what is not a number.
    pub const fn new(points: f64) -> Self {
        // `f64::round` is a library call on x86-64, and this is the search's innermost step.
        Self((points * 1000.0 + 0.5_f64.copysign(points)) as i64)
    }

    /// These points times a weight, to the nearest thousandth.
    #[must_use]
    #[inline]
    pub fn weighted(self, weight: f64) -> Self {
        if weight == 1.0 { self } else { Self::new(self.get() * weight) }
    }

    /// The points as a plain number.
    pub const fn get(self) -> f64 {
        self.0 as f64 / 1000.0
    }
}

impl Add for Points {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Points {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Points {
    fn sum<I: Iterator<Item = Self>>(points: I) -> Self {
        points.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_to_the_nearest_thousandth() {
        let cases = [(1.2344, 1.234), (1.2346, 1.235), (-1.2346, -1.235), (f64::NAN, 0.0)];
        for (exact, rounded) in cases {
            assert_eq!(Points::new(exact).get(), rounded);
        }
    }

    #[test]
    fn sums_are_exact() {
        assert_eq!(Points::new(0.1) + Points::new(0.2), Points::new(0.3));
    }
}
