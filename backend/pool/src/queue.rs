//! The ready jobs, indexed so that the best one is found without looking at most of them.
//!
//! Jobs that filters and rules cannot tell apart, except by their [`Costs`], share a [`Class`] and
//! so a bucket. Each bucket is a [`Tree`] that knows the extremes of every subtree.

mod best_first;
mod entry;
mod tree;

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tally_model::JobId;
use tally_model::record::Placement;

use crate::job_map::JobMap;
pub(crate) use best_first::BestFirst;
pub(crate) use entry::{Class, Costs, Details, Entry, Extremes, Gating, Grouping};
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
    /// How many buckets have a placement. On most farms, none.
    placed_buckets: usize,
    /// Grows with each job that enters or leaves.
    version: u64,
    /// Ready jobs that are to enter the index, or to move in it.
    backlog: Backlog,
    /// Whether a job has entered or moved since `take_changed`.
    changed: bool,
}

struct Place {
    class: Arc<Class>,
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
    pub(crate) fn insert(&mut self, Ready { class, entry }: Ready) {
        self.remove(entry.id);
        let shared = self.buckets.get_key_value(&class).map(|(class, _)| Arc::clone(class));
        let class = shared.unwrap_or_else(|| Arc::new(class));
        match self.buckets.get_mut(&class) {
            Some(tree) => tree.insert(entry),
            None => {
                self.placed_buckets += usize::from(class.requirements.placement.is_some());
                self.buckets.insert(Arc::clone(&class), Tree::of(vec![entry]));
            }
        }
        self.places.insert(entry.id, Place { class, z_order: entry.z_order });
        self.version += 1;
        self.changed = true;
    }

    /// Takes a job out, if it is there.
    pub(crate) fn remove(&mut self, id: JobId) {
        let Some(place) = self.places.remove(&id) else { return };
        let tree = self.buckets.get_mut(&place.class).expect("a placed job has a bucket");
        if tree.remove(entry::key(place.z_order, id)).is_break() {
            self.buckets.remove(&place.class);
            self.placed_buckets -= usize::from(place.class.requirements.placement.is_some());
        }
        self.version += 1;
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

    pub(crate) fn placements(&self) -> impl Iterator<Item = &Placement> {
        let placements = self.buckets.keys().filter_map(|it| it.requirements.placement.as_deref());
        placements.take(self.placed_buckets)
    }

    pub(crate) fn buckets(&self) -> impl Iterator<Item = (&Class, &Tree)> {
        self.buckets.iter().map(|(class, tree)| (class.as_ref(), tree))
    }
}
