//! The sets of requirements that queued jobs have, and which of them share buckets.
//!
//! A decision visits every bucket, and a submitter can make up any number of sets. So beyond the
//! first few, sets that no registered worker tells apart are mixed: their jobs are filed under one
//! of them, the stand-in. When a worker comes to tell them apart, those jobs are filed again.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tally_model::record::Requirements;
use tally_model::{ProjectId, Timestamp};

use crate::fleet::{Fleet, Worker};

/// How many sets have buckets of their own. An ordinary farm has no more, and never files a job again.
const UNMIXED_SETS: usize = 16;

#[derive(Default)]
pub(super) struct RequirementSets {
    sets: FxHashMap<Arc<Requirements>, Set>,
    unmixed: usize,
    /// Stand-ins, by a hash of how each worker suits them. It is emptied when any worker changes.
    stand_ins: FxHashMap<u64, Arc<Requirements>>,
    /// How many of the sets need each program.
    programs: BTreeMap<String, usize>,
}

/// It lasts as long as a job holds its key.
enum Set {
    Unmixed,
    Mixed { stand_in: Arc<Requirements>, jobs: BTreeMap<ProjectId, Tally> },
}

/// How many jobs there are, and a time no later than that at which the oldest became ready.
pub(crate) type Tally = (u64, Timestamp);

impl RequirementSets {
    pub(super) fn contains(&self, requirements: &Requirements) -> bool {
        self.sets.contains_key(requirements)
    }

    /// Adds a job. Returns the key that it must hold and hand back, and its stand-in if it has one.
    pub(super) fn add(
        &mut self,
        requirements: &Requirements,
        (project, ready_at): (ProjectId, Timestamp),
        fleet: &Fleet,
    ) -> (Arc<Requirements>, Option<&Requirements>) {
        let key = match self.sets.get_key_value(requirements) {
            Some((key, Set::Unmixed)) => return (key.clone(), None),
            Some((key, _)) => key.clone(),
            None => self.add_set(requirements.clone().into(), fleet),
        };
        let Some(Set::Mixed { stand_in, jobs }) = self.sets.get_mut(&key) else {
            return (key, None);
        };
        let (count, since) = jobs.entry(project).or_insert((0, ready_at));
        (*count, *since) = (*count + 1, ready_at.min(*since));
        (key, Some(stand_in))
    }

    fn add_set(&mut self, key: Arc<Requirements>, fleet: &Fleet) -> Arc<Requirements> {
        programs_of(&key).for_each(|name| *self.programs.entry(name.clone()).or_default() += 1);
        let set = if self.unmixed < UNMIXED_SETS {
            self.unmixed += 1;
            Set::Unmixed
        } else {
            Set::Mixed { stand_in: self.stand_in_for(&key, fleet), jobs: BTreeMap::new() }
        };
        self.sets.insert(key.clone(), set);
        key
    }

    fn stand_in_for(&mut self, set: &Arc<Requirements>, fleet: &Fleet) -> Arc<Requirements> {
        if self.stand_ins.len() > 2 * self.sets.len() {
            self.stand_ins.clear();
        }
        let mut hasher = DefaultHasher::new();
        set.ability.hash(&mut hasher);
        fleet.iter().for_each(|worker| fleet.fit(worker, set).hash(&mut hasher));
        match self.stand_ins.entry(hasher.finish()) {
            Entry::Occupied(known) if are_alike(set, known.get(), fleet.iter(), fleet) => {
                known.get().clone()
            }
            // A copy, since only jobs may hold a set's key.
            entry => entry.insert_entry(Arc::new(Requirements::clone(set))).get().clone(),
        }
    }

    pub(super) fn remove(&mut self, key: Arc<Requirements>, project: ProjectId, is_mixed: bool) {
        // The map holds the other reference.
        if Arc::strong_count(&key) == 2 {
            self.sets.remove(&key);
            self.unmixed -= usize::from(!is_mixed);
            for name in programs_of(&key) {
                self.programs.entry(name.clone()).and_modify(|sets| *sets -= 1);
                if self.programs[name] == 0 {
                    self.programs.remove(name);
                }
            }
        } else if is_mixed && let Some(Set::Mixed { jobs, .. }) = self.sets.get_mut(&key) {
            jobs.entry(project).and_modify(|(count, _)| *count -= 1);
            jobs.retain(|_, (count, _)| *count > 0);
        }
    }

    /// The stand-ins that no longer serve all their sets, now that these workers have changed.
    pub(super) fn outdated<'a>(
        &mut self,
        changed: impl Iterator<Item = &'a Worker> + Clone,
        fleet: &Fleet,
    ) -> BTreeSet<Arc<Requirements>> {
        self.stand_ins.clear();
        let outdated = self.sets.iter().filter_map(|(set, kind)| match kind {
            Set::Mixed { stand_in, .. } if !are_alike(set, stand_in, changed.clone(), fleet) => {
                Some(stand_in.clone())
            }
            _ => None,
        });
        outdated.collect()
    }

    /// The programs that queued jobs need, in order.
    pub(super) fn programs(&self) -> impl Iterator<Item = &String> {
        self.programs.keys()
    }

    /// The jobs of each mixed set, for each project that has some.
    pub(super) fn mixed(&self) -> impl Iterator<Item = (&Requirements, ProjectId, Tally)> {
        self.sets.iter().flat_map(|(set, kind)| {
            let jobs = if let Set::Mixed { jobs, .. } = kind { Some(jobs) } else { None };
            jobs.into_iter().flatten().map(|(project, tally)| (&**set, *project, *tally))
        })
    }
}

/// Whether filters and rules say the same of two sets on each of these workers.
pub(crate) fn are_alike<'a>(
    one: &Requirements,
    other: &Requirements,
    mut workers: impl Iterator<Item = &'a Worker>,
    fleet: &Fleet,
) -> bool {
    one.ability == other.ability && workers.all(|it| fleet.fit(it, one) == fleet.fit(it, other))
}

fn programs_of(set: &Requirements) -> impl Iterator<Item = &String> {
    set.placement.iter().flat_map(|placement| &placement.programs)
}
