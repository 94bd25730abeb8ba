//! A map by job id that costs little more than its values, since ids come in runs.

use rustc_hash::FxHashMap;
use tally_model::JobId;

const PAGE: i64 = 16;

/// Neighbouring ids share a page, which lasts as long as it holds any of them.
pub(crate) struct JobMap<T> {
    pages: FxHashMap<i64, Box<[Option<T>; PAGE as usize]>>,
}

impl<T> Default for JobMap<T> {
    fn default() -> Self {
        Self { pages: FxHashMap::default() }
    }
}

fn place(id: &JobId) -> (i64, usize) {
    (id.0.div_euclid(PAGE), id.0.rem_euclid(PAGE) as usize)
}

impl<T> JobMap<T> {
    pub(crate) fn get(&self, id: &JobId) -> Option<&T> {
        let (page, index) = place(id);
        self.pages.get(&page)?[index].as_ref()
    }

    pub(crate) fn get_mut(&mut self, id: &JobId) -> Option<&mut T> {
        let (page, index) = place(id);
        self.pages.get_mut(&page)?[index].as_mut()
    }

    pub(crate) fn contains_key(&self, id: &JobId) -> bool {
        self.get(id).is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    pub(crate) fn insert(&mut self, id: JobId, value: T) {
        let (page, index) = place(&id);
        let page = self.pages.entry(page).or_insert_with(|| Box::new([const { None }; _]));
        page[index] = Some(value);
    }

    pub(crate) fn remove(&mut self, id: &JobId) -> Option<T> {
        let (page, index) = place(id);
        let values = self.pages.get_mut(&page)?;
        let removed = values[index].take();
        if values.iter().all(Option::is_none) {
            self.pages.remove(&page);
        }
        removed
    }
}
