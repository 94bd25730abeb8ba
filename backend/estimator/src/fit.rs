//! Least squares from running sums: the normal equations of any number of samples have one size.

use nalgebra::{SMatrix, SVector};
use serde::{Deserialize, Serialize};

use crate::window::Summary;

/// A feature counts as a mere combination of the others if less than this part of it is its own.
const LEAST_INDEPENDENCE: f64 = 1e-4;
/// Rounding can put a coefficient of zero this far below it.
const ROUNDING: f64 = 1e-9;

/// XᵀX and Xᵀy over samples with `N` features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NormalEquations<const N: usize> {
    pub(crate) samples: u64,
    #[serde(with = "crate::stored::matrix")]
    gram: SMatrix<f64, N, N>,
    #[serde(with = "crate::stored::matrix")]
    moments: SVector<f64, N>,
}

impl<const N: usize> Default for NormalEquations<N> {
    fn default() -> Self {
        Self { samples: 0, gram: SMatrix::zeros(), moments: SVector::zeros() }
    }
}

impl<const N: usize> Summary for NormalEquations<N> {
    fn merge(&mut self, other: &Self) {
        self.samples += other.samples;
        self.gram += other.gram;
        self.moments += other.moments;
    }
}

impl<const N: usize> NormalEquations<N> {
    pub(crate) fn add(&mut self, features: [f64; N], secs: f64) {
        let features = SVector::from(features);
        self.samples += 1;
        self.gram += features * features.transpose();
        self.moments += features * secs;
    }

    /// The seconds per unit of each feature, if there are enough samples and they determine them.
    pub(crate) fn solve(&self, least_samples: u64) -> Option<[f64; N]> {
        if self.samples < least_samples {
            return None;
        }
        // With every feature scaled to length 1, one threshold for singularity suits any units.
        let lengths = self.gram.diagonal().map(f64::sqrt);
        let factors = self.gram.component_div(&(lengths * lengths.transpose())).cholesky()?;
        let independent = factors.l_dirty().diagonal().iter().all(|own| *own > LEAST_INDEPENDENCE);
        let solution = factors.solve(&self.moments.component_div(&lengths)).component_div(&lengths);
        (independent && solution.iter().all(|secs| secs.is_finite())).then(|| solution.into())
    }
}

/// A slope, unless it says that more work takes less time.
pub(crate) fn non_negative(slope: f64) -> Option<f64> {
    (slope > -ROUNDING).then_some(slope.max(0.0))
}
