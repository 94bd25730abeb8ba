//! What a worker has in use: slots, processor and memory.

use tally_protocol::api::Worker;

use crate::parts::Bar;
use crate::show;

pub(crate) struct Load {
    pub(crate) slots: Meter,
    pub(crate) cpu: Meter,
    pub(crate) memory: Meter,
    /// Each part of the memory by name, if its total and use are known. They add up to the total.
    pub(crate) memory_parts: Vec<(&'static str, u64)>,
}

pub(crate) struct Meter {
    pub(crate) figure: String,
    pub(crate) bar: Bar,
}

impl Load {
    pub(crate) fn new(worker: &Worker) -> Self {
        let (used, slots, metrics) = (worker.used_slots, worker.info.slots, worker.metrics);
        let (kept_slots, kept_bytes) = worker.kept.map_or((0, 0), |kept| (kept.cores, kept.bytes));
        let total = metrics.memory_total_bytes;
        let parts = total
            .zip(metrics.memory_free_bytes)
            .map(|(total, available)| split(total, available, worker.reserved_bytes, kept_bytes));
        let taken = parts.iter().flat_map(|parts| &parts[..3]);
        Self {
            slots: Meter {
                figure: format!("{used} of {slots}"),
                bar: Bar::new(slots.into(), [("used", used.into()), ("kept", kept_slots.into())]),
            },
            cpu: Meter {
                figure: show::or_dash(metrics.cpu_percent.map(|percent| format!("{percent:.0}%"))),
                bar: Bar::new(100.0, metrics.cpu_percent.map(|percent| ("used", percent))),
            },
            memory: Meter {
                figure: show::bytes(total),
                bar: Bar::new(
                    total.unwrap_or(0) as f64,
                    taken.map(|(name, bytes)| (*name, *bytes as f64)),
                ),
            },
            memory_parts: parts.map(Vec::from).unwrap_or_default(),
        }
    }
}

/// Attempts use memory out of their reservations, so only what those exceed the use by is shown as
/// reserved. Room for a waiting job is kept out of what is left.
fn split(total: u64, available: u64, reserved: u64, kept: u64) -> [(&'static str, u64); 4] {
    let used = total.saturating_sub(available);
    let reserved = reserved.min(total).saturating_sub(used);
    let kept = kept.min(total - used - reserved);
    [
        ("used", used),
        ("reserved", reserved),
        ("kept", kept),
        ("free", total - used - reserved - kept),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_memory_add_up() {
        let cases = [
            ((70, 50, 10), [30, 20, 10, 40]),
            ((70, 10, 0), [30, 0, 0, 70]),
            ((70, 90, 40), [30, 60, 10, 0]),
            ((900, 500, 500), [0, 100, 0, 0]),
        ];
        for ((available, reserved, kept), parts) in cases {
            assert_eq!(split(100, available, reserved, kept).map(|(_, bytes)| bytes), parts);
        }
    }
}
