//! What a submitter is told of jobs that no worker can take at present.

use rustc_hash::FxHashMap;
use tally_model::Timestamp;
use tally_model::explain::{Shortage, Warning};
use tally_model::record::{JobRecord, Terms};

use crate::fleet::Fleet;

const MAX_WARNINGS: usize = 20;

/// One warning for each shortage of workers that a run meets.
#[derive(Default)]
pub(super) struct Warnings(Vec<Warning>);

impl Warnings {
    pub(crate) fn note<'a>(
        &mut self,
        fleet: &Fleet,
        jobs: impl Iterator<Item = &'a JobRecord>,
        terms: Terms,
        now: Timestamp,
    ) {
        let mut known = FxHashMap::default();
        for definition in jobs.map(|job| &job.definition) {
            let needs = (&definition.requirements, definition.memory_bytes);
            let place = known.entry(needs).or_insert_with(|| {
                let untrusted = || fleet.superusers_only(needs).filter(|_| !terms.by_superuser);
                self.place_of(fleet.shortage(needs, now).or_else(untrusted)?, &definition.name)
            });
            place.inspect(|place| self.0[*place].jobs += 1);
        }
    }

    /// The warning about a shortage, which is added if there is none and there is room.
    fn place_of(&mut self, shortage: Shortage, job: &str) -> Option<usize> {
        let place = self.0.iter().position(|it| it.shortage == shortage).unwrap_or(self.0.len());
        if place == self.0.len() && place < MAX_WARNINGS {
            self.0.push(Warning { shortage, first: job.into(), jobs: 0 });
        }
        (place < self.0.len()).then_some(place)
    }

    pub(super) fn sentences(mut self) -> Vec<String> {
        self.0.sort_by_cached_key(|warning| warning.shortage.to_string());
        self.0.iter().map(Warning::to_string).collect()
    }
}
