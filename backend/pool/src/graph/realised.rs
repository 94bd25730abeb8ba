//! The outputs that were built a moment ago.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tally_model::Timestamp;
use tally_model::nix::StorePath;

/// The outputs of jobs that succeeded and were let go of lately. A plan that was made just before
/// that still lists them, and must not have them built again.
#[derive(Default)]
pub(super) struct Realised {
    /// When each job ended.
    outputs: FxHashMap<StorePath, Timestamp>,
    oldest_first: VecDeque<(Timestamp, StorePath)>,
}

impl Realised {
    const FOR: Duration = Duration::from_secs(300);
    const MOST: usize = 100_000;

    pub(super) fn is_since(&self, output: &StorePath, time: Timestamp) -> bool {
        self.outputs.get(output).is_some_and(|at| *at >= time)
    }

    pub(super) fn add(&mut self, output: StorePath, ended_at: Timestamp, now: Timestamp) {
        if self.outputs.insert(output.clone(), ended_at).is_none() {
            self.oldest_first.push_back((now, output));
        }
        self.trim(now);
    }

    pub(super) fn trim(&mut self, now: Timestamp) {
        while let Some((_, output)) = self
            .oldest_first
            .pop_front_if(|(at, _)| *at + Self::FOR < now || self.outputs.len() > Self::MOST)
        {
            self.outputs.remove(&output);
        }
    }
}
