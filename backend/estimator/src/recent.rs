//! A short run of samples.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// The last `N` values, oldest first. It takes memory only for those it has, since most packages
/// are built a few times only.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Recent<T, const N: usize>(Vec<T>);

impl<T, const N: usize> Recent<T, N> {
    pub(crate) fn push(&mut self, value: T) {
        if self.0.len() == N {
            self.0.remove(0);
        }
        self.0.reserve_exact(1);
        self.0.push(value);
    }
}

impl<T, const N: usize> Deref for Recent<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}
