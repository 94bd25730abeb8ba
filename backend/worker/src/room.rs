//! The slots and memory that the worker's attempts leave free, which a large evaluation borrows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::host;

pub(crate) struct Room {
    slots: u32,
    taken_slots: AtomicU32,
    /// The worker's budget, or else all that the machine has.
    pub(crate) memory_bytes: u64,
}

/// Slots that count as taken until this is dropped. By default they are none, in no worker.
#[derive(Default)]
pub(crate) struct Slots {
    pub(crate) room: Arc<Room>,
    count: u32,
}

impl Default for Room {
    fn default() -> Self {
        Self { slots: 0, taken_slots: AtomicU32::new(0), memory_bytes: u64::MAX }
    }
}

impl Room {
    pub(crate) fn new(slots: u32, budget_bytes: Option<u64>) -> Arc<Self> {
        let memory_bytes = budget_bytes.into_iter().chain(host::memory_bytes().0).min();
        Arc::new(Self { slots, memory_bytes: memory_bytes.unwrap_or(u64::MAX), ..Self::default() })
    }

    pub(crate) fn take(self: &Arc<Self>, count: u32) -> Slots {
        self.taken_slots.fetch_add(count, Ordering::Relaxed);
        Slots { room: Arc::clone(self), count }
    }

    pub(crate) fn taken_slots(&self) -> u32 {
        self.taken_slots.load(Ordering::Relaxed)
    }

    /// How many slots would be free if the caller gave back those that it has borrowed.
    pub(crate) fn free_slots(&self, borrowed: u32) -> u32 {
        (self.slots + borrowed).saturating_sub(self.taken_slots())
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.room.taken_slots.fetch_sub(self.count, Ordering::Relaxed);
    }
}
