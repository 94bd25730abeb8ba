//! One bucket: a binary trie over the jobs' keys, with the extremes of its jobs at each node.
//!
//! A trie needs no rebalancing, is never deeper than its keys are long, and keeps jobs that are
//! alike together in whatever order they arrive.

use std::mem::{replace, take};
use std::ops::ControlFlow;

use super::entry::{Entry, Extremes};

const LEAF_CAPACITY: usize = 8;

/// Some jobs, at least one.
#[repr(C)] // What a search reads comes first.
pub(crate) struct Tree {
    pub(crate) body: Body,
    pub(crate) extremes: Extremes,
    pub(crate) len: u64,
}

pub(crate) enum Body {
    Leaf(Vec<Entry>),
    /// All keys below agree with `sample` above `bit`, and `bit` picks the child.
    Fork {
        sample: u128,
        bit: u32,
        children: Box<[Tree; 2]>,
    },
}

fn side(key: u128, bit: u32) -> usize {
    usize::from((key >> bit) & 1 == 1)
}

fn extremes_of(entries: &[Entry]) -> Option<Extremes> {
    entries.iter().map(Entry::extremes).reduce(Extremes::join)
}

impl Tree {
    /// A tree of these entries, which have distinct ids and are at least one.
    pub(super) fn of(mut entries: Vec<Entry>) -> Self {
        let extremes = extremes_of(&entries).expect("a tree is never empty");
        let len = entries.len() as u64;
        if entries.len() <= LEAF_CAPACITY {
            entries.shrink_to_fit();
            return Self { extremes, len, body: Body::Leaf(entries) };
        }
        let sample = entries[0].key();
        let bit =
            entries.iter().fold(0, |differing, entry| differing | (entry.key() ^ sample)).ilog2();
        let halves =
            entries.into_iter().partition::<Vec<_>, _>(|entry| side(entry.key(), bit) == 0);
        let children = Box::new([Self::of(halves.0), Self::of(halves.1)]);
        Self { extremes, len, body: Body::Fork { sample, bit, children } }
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        let key = entry.key();
        let (extremes, len) = (self.extremes.join(entry.extremes()), self.len + 1);
        match &mut self.body {
            Body::Leaf(entries) => {
                // Room to spare would be a third of the queue's memory.
                entries.reserve_exact(1);
                entries.push(entry);
                if entries.len() > LEAF_CAPACITY {
                    *self = Self::of(take(entries));
                }
            }
            Body::Fork { sample, bit, children } => match (key ^ *sample).checked_ilog2() {
                Some(higher) if higher > *bit => {
                    let mut children = Box::new([self.take(), Self::of(vec![entry])]);
                    children.swap(1, side(key, higher));
                    self.body = Body::Fork { sample: key, bit: higher, children };
                }
                _ => children[side(key, *bit)].insert(entry),
            },
        }
        (self.extremes, self.len) = (extremes, len);
    }

    /// Removes an entry that it has. `Break` says that it was the last, and the tree must be dropped.
    pub(super) fn remove(&mut self, key: u128) -> ControlFlow<()> {
        self.len -= 1;
        match &mut self.body {
            Body::Leaf(entries) => {
                entries.retain(|entry| entry.key() != key);
                let Some(extremes) = extremes_of(entries) else { return ControlFlow::Break(()) };
                self.extremes = extremes;
            }
            Body::Fork { bit, children, .. } => {
                let side = side(key, *bit);
                if children[side].remove(key).is_break() {
                    *self = children[1 - side].take();
                } else {
                    self.extremes = children[0].extremes.join(children[1].extremes);
                }
            }
        }
        ControlFlow::Continue(())
    }

    pub(super) fn get(&self, key: u128) -> Option<&Entry> {
        match &self.body {
            Body::Leaf(entries) => entries.iter().find(|entry| entry.key() == key),
            Body::Fork { bit, children, .. } => children[side(key, *bit)].get(key),
        }
    }

    /// Its halves, if they differ in more than their ids, or else itself.
    pub(super) fn unlike_parts(&self) -> &[Self] {
        match &self.body {
            Body::Fork { bit, children, .. } if *bit >= u64::BITS => &**children,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn for_each(&self, visit: &mut impl FnMut(&Entry)) {
        match &self.body {
            Body::Leaf(entries) => entries.iter().for_each(visit),
            Body::Fork { children, .. } => children.iter().for_each(|child| child.for_each(visit)),
        }
    }

    /// Moves the tree out, leaving an empty one that the caller must overwrite.
    fn take(&mut self) -> Self {
        Self { body: replace(&mut self.body, Body::Leaf(Vec::new())), ..*self }
    }
}
