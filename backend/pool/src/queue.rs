//! The ready jobs, indexed so that the best one is found without looking at most of them.
//!
//! Jobs that filters and rules cannot tell apart, except by their [`Costs`], share a [`Class`] and
//! so a bucket. Each bucket is a [`Tree`] that knows the extremes of every subtree.

mod best_first;
mod entry;
mod requirement_sets;
mod tree;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::take;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tally_model::record::Requirements;
use tally_model::{JobId, ProjectId, WorkerId};

use crate::fleet::Fleet;
use crate::job_map::JobMap;
pub(crate) use best_first::BestFirst;
pub(crate) use entry::{Class, Costs, Details, Entry, Extremes, Gating, Grouping};
use requirement_sets::RequirementSets;
pub(crate) use requirement_sets::{Tally, are_alike};
pub(crate) use tree::{Body, Tree};

/// A job as the queue takes it.
pub(crate) struct Ready {
    pub(crate) class: Class,
    pub(crate) entry: Entry,
}

#[derive(Default)]
pub(crate) struct Queue {
    buckets: BTreeMap<Arc<Class>, Tree>,
    places: JobMap<Place>,
    sets: RequirementSets,
    /// Grows with each job that enters or leaves.
    version: u64,
    /// Ready jobs that are to enter the index, or to move in it.
    backlog: Backlog,
    /// Whether a job has entered or moved since `take_changed`.
    changed: bool,
}

struct Place {
    class: Arc<Class>,
    /// The job's own requirements, which keep their set alive.
    set: Arc<Requirements>,
    z_order: u64,
}

/// Jobs in line, each at most once.
#[derive(Default)]
struct Backlog {
    order: VecDeque<JobId>,
    members: FxHashSet<JobId>,
}

impl Backlog {
    fn push(&mut self, id: JobId) {
        if self.members.insert(id) {
            self.order.push_back(id);
        }
    }
}

impl Queue {
    /// Adds a job, or moves it if it is there.
    pub(crate) fn insert(&mut self, Ready { mut class, entry }: Ready, fleet: &Fleet) {
        // Adding comes first, so that a job which moves does not take its set away with it.
        let job = (class.project, entry.costs.ready_at);
        let (set, stand_in) = self.sets.add(&class.requirements, job, fleet);
        if let Some(stand_in) = stand_in {
            (class.requirements, class.is_mixed) = (stand_in.clone(), true);
        }
        self.remove(entry.id);
        let shared = self.buckets.get_key_value(&class).map(|(class, _)| Arc::clone(class));
        let class = shared.unwrap_or_else(|| Arc::new(class));
        match self.buckets.get_mut(&class) {
            Some(tree) => tree.insert(entry),
            None => _ = self.buckets.insert(Arc::clone(&class), Tree::of(vec![entry])),
        }
        self.places.insert(entry.id, Place { class, set, z_order: entry.z_order });
        self.version += 1;
        self.changed = true;
    }

    /// Takes a job out, if it is there.
    pub(crate) fn remove(&mut self, id: JobId) {
        let Some(Place { class, set, z_order }) = self.places.remove(&id) else { return };
        let tree = self.buckets.get_mut(&class).expect("a placed job has a bucket");
        if tree.remove(entry::key(z_order, id)).is_break() {
            self.buckets.remove(&class);
        }
        self.sets.remove(set, class.project, class.is_mixed);
        self.version += 1;
    }

    /// Takes whole buckets out, and lines their jobs up. Urgent ones come back first.
    pub(crate) fn take_out(&mut self, which: impl Fn(&Class) -> bool) {
        let mut buckets = Vec::from_iter(self.buckets.extract_if(.., |class, _| which(class)));
        buckets.sort_by_key(|(class, _)| std::cmp::Reverse(class.urgency));
        for (class, tree) in buckets {
            tree.for_each(&mut |entry| {
                let place = self.places.remove(&entry.id).expect("a bucket's jobs are placed");
                self.sets.remove(place.set, class.project, class.is_mixed);
                self.backlog.push(entry.id);
            });
            self.version += 1;
        }
    }

    /// Takes out the mixed buckets whose jobs these workers have come to tell apart.
    pub(crate) fn follow_offers(&mut self, changed: &BTreeSet<WorkerId>, fleet: &Fleet) {
        if !changed.is_empty() {
            let outdated = self.sets.outdated(changed.iter().map(|id| &fleet[*id]), fleet);
            self.take_out(|class| class.is_mixed && outdated.contains(&class.requirements));
        }
    }

    /// Whether some job in the queue has these very requirements.
    pub(crate) fn has_set(&self, requirements: &Requirements) -> bool {
        self.sets.contains(requirements)
    }

    pub(crate) fn get(&self, id: JobId) -> Option<(&Class, &Entry)> {
        let place = self.places.get(&id)?;
        Some((&place.class, self.buckets[&place.class].get(entry::key(place.z_order, id))?))
    }

    pub(crate) fn bucket(&self, class: &Class) -> Option<&Tree> {
        self.buckets.get(class)
    }

    pub(crate) fn contains(&self, id: JobId) -> bool {
        self.places.contains_key(&id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    /// Whether some worker may have a better job than before. A job that leaves gives none a better
    /// one.
    pub(crate) fn take_changed(&mut self) -> bool {
        take(&mut self.changed)
    }

    /// Puts a job in the backlog, to be described anew and inserted.
    pub(crate) fn line_up(&mut self, id: JobId) {
        self.backlog.push(id);
    }

    pub(crate) fn line_up_all(&mut self) {
        self.buckets
            .values()
            .for_each(|tree| tree.for_each(&mut |entry| self.backlog.push(entry.id)));
    }

    pub(crate) fn is_lined_up(&self, id: JobId) -> bool {
        self.backlog.members.contains(&id)
    }

    pub(crate) fn has_backlog(&self) -> bool {
        !self.backlog.order.is_empty()
    }

    pub(crate) fn next_in_line(&mut self) -> Option<JobId> {
        self.backlog.order.pop_front().inspect(|id| _ = self.backlog.members.remove(id))
    }

    /// The programs that queued jobs need, in order.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &String> {
        self.sets.programs()
    }

    /// The jobs by their own requirements and their project. A pair may come more than once.
    pub(crate) fn demand(&self) -> impl Iterator<Item = (&Requirements, ProjectId, Tally)> {
        let unmixed = self.buckets().filter(|(class, _)| !class.is_mixed).map(|(class, tree)| {
            (&class.requirements, class.project, (tree.len, tree.extremes.best.ready_at))
        });
        unmixed.chain(self.sets.mixed())
    }

    pub(crate) fn buckets(&self) -> impl Iterator<Item = (&Class, &Tree)> {
        self.buckets.iter().map(|(class, tree)| (class.as_ref(), tree))
    }
}
