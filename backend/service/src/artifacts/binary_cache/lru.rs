//! What was last used of the things known about store paths.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashlink::LruCache;
use tally_model::nix::StorePath;

/// Bounded by size and not by count, since one path may have thousands of references.
pub(super) struct Lru<T> {
    held: Mutex<Held<T>>,
    max_bytes: usize,
    bytes_of: fn(&T) -> usize,
}

struct Held<T> {
    items: LruCache<StorePath, Arc<T>>,
    bytes: usize,
}

impl<T> Lru<T> {
    pub(super) fn new(max_bytes: usize, bytes_of: fn(&T) -> usize) -> Self {
        let held = Mutex::new(Held { items: LruCache::new_unbounded(), bytes: 0 });
        Self { held, max_bytes, bytes_of }
    }

    /// What it has of these paths, and the paths of which it has nothing.
    pub(super) fn recall(&self, paths: &[StorePath]) -> (Vec<Arc<T>>, Vec<StorePath>) {
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        let mut held = self.held();
        for path in paths {
            match held.items.get(path) {
                Some(item) => known.push(Arc::clone(item)),
                None => unknown.push(path.clone()),
            }
        }
        (known, unknown)
    }

    pub(super) fn remember(&self, path: &StorePath, item: &Arc<T>) {
        let mut held = self.held();
        if held.items.insert(path.clone(), Arc::clone(item)).is_none() {
            held.bytes += (self.bytes_of)(item);
        }
        while held.bytes > self.max_bytes
            && let Some((_, oldest)) = held.items.remove_lru()
        {
            held.bytes -= (self.bytes_of)(&oldest);
        }
    }

    pub(super) fn clear(&self) {
        *self.held() = Held { items: LruCache::new_unbounded(), bytes: 0 };
    }

    fn held(&self) -> MutexGuard<'_, Held<T>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let paths = [0, 1, 2].map(|at| StorePath::from_base_name(&format!("{at:032}-a")).unwrap());
        let memory = Lru::new(10, |bytes| *bytes);
        for (position, bytes) in [(0, 4), (0, 4), (1, 5)] {
            memory.remember(&paths[position], &Arc::new(bytes));
        }
        memory.recall(&paths[..1]);
        memory.remember(&paths[2], &Arc::new(6));
        assert_eq!(memory.recall(&paths), (vec![4.into(), 6.into()], vec![paths[1].clone()]));
    }
}
