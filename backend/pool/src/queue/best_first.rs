//! Branch and bound over the queue's trees.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use tally_model::JobId;

use super::entry::{Entry, Extremes};
use super::tree::{Body, Tree};

/// Yields jobs from the highest rank down, the lowest id first on a tie, and opens a subtree only
/// when it could hold the next one.
///
/// Each tree comes with a context of the caller's. `rank` ranks one job, or leaves it out. `ceiling`
/// gives a rank that no job within some extremes exceeds, or leaves them all out.
pub(crate) struct BestFirst<'a, Context, Rank, Ceiling, Exact> {
    contexts: Vec<Context>,
    frontier: BinaryHeap<Open<'a, Rank>>,
    ceiling: Ceiling,
    rank: Exact,
}

struct Open<'a, Rank> {
    order: (Rank, Reverse<JobId>),
    /// A subtree with the index of its context, or nothing for a single job.
    subtree: Option<(usize, &'a Tree)>,
}

impl<'a, Context, Rank, Ceiling, Exact> BestFirst<'a, Context, Rank, Ceiling, Exact>
where
    Rank: Ord,
    Ceiling: Fn(&Context, &Extremes) -> Option<Rank>,
    Exact: Fn(&Context, &Entry) -> Option<Rank>,
{
    pub(crate) fn new(
        trees: impl Iterator<Item = (Context, &'a Tree)>,
        ceiling: Ceiling,
        rank: Exact,
    ) -> Self {
        let mut search = Self { contexts: Vec::new(), frontier: BinaryHeap::new(), ceiling, rank };
        for (context, tree) in trees {
            search.contexts.push(context);
            search.add_subtree(search.contexts.len() - 1, tree);
        }
        search
    }

    /// Adds a job that the caller ranks on its own, and that `rank` leaves out.
    pub(crate) fn add_job(&mut self, rank: Rank, id: JobId) {
        self.frontier.push(Open { order: (rank, Reverse(id)), subtree: None });
    }

    fn add_subtree(&mut self, context: usize, tree: &'a Tree) {
        if let Some(ceiling) = (self.ceiling)(&self.contexts[context], &tree.extremes) {
            let order = (ceiling, Reverse(tree.extremes.lowest_id));
            self.frontier.push(Open { order, subtree: Some((context, tree)) });
        }
    }
}

impl<Context, Rank, Ceiling, Exact> Iterator for BestFirst<'_, Context, Rank, Ceiling, Exact>
where
    Rank: Ord,
    Ceiling: Fn(&Context, &Extremes) -> Option<Rank>,
    Exact: Fn(&Context, &Entry) -> Option<Rank>,
{
    type Item = (Rank, JobId);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Open { order: (rank, Reverse(id)), subtree } = self.frontier.pop()?;
            let Some((context, tree)) = subtree else { return Some((rank, id)) };
            match &tree.body {
                // Near the best, nearly all forks get opened, so every other level is skipped.
                Body::Fork { children, .. } => {
                    let parts = children.iter().flat_map(Tree::unlike_parts);
                    parts.for_each(|part| self.add_subtree(context, part))
                }
                Body::Leaf(entries) => {
                    for entry in entries {
                        if let Some(rank) = (self.rank)(&self.contexts[context], entry) {
                            self.add_job(rank, entry.id);
                        }
                    }
                }
            }
        }
    }
}

impl<Rank: Ord> Ord for Open<'_, Rank> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order.cmp(&other.order)
    }
}

impl<Rank: Ord> PartialOrd for Open<'_, Rank> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<Rank: Ord> PartialEq for Open<'_, Rank> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<Rank: Ord> Eq for Open<'_, Rank> {}
