//! How much memory a job needs, and how much a worker has for it.

use crate::{Instance, Job, Kind, Worker};

impl Job<'_> {
    /// The memory that the job needs free to start, and reserves while it runs.
    pub fn need_bytes(&self, instance: &Instance) -> u64 {
        if self.kind != Kind::Build || self.builtin || self.outputs_present {
            return 0;
        }
        self.peak_bytes.or(instance.mean_peak_bytes).unwrap_or(0)
    }
}

impl Worker<'_> {
    /// The memory that is free for this job once the running builds have grown to their
    /// reservations. Nothing, unless the worker sent both of its memory figures.
    pub fn free_bytes(&self, job: &Job) -> Option<u64> {
        let reserved = self.reservations.reserved_bytes;
        let growth = reserved.saturating_sub(self.reservations.reported_bytes);
        let as_measured = self.memory_free_bytes?.saturating_sub(growth);
        let as_booked = self.memory_total_bytes?.saturating_sub(reserved);
        Some(as_measured.min(as_booked).saturating_sub(self.kept_from(job)))
    }

    /// The memory that the worker keeps for some other job, unless this one should be gone by then.
    pub fn kept_from(&self, job: &Job) -> u64 {
        self.kept.filter(|kept| kept.job != job.id && !job.backfills).map_or(0, |kept| kept.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kept, MemoryReserved};

    #[test]
    fn free_memory_allows_for_growth_and_for_what_is_kept() {
        let none = MemoryReserved::default();
        let cases = [
            ("idle", 60, none, None, 60),
            ("a build that has yet to grow", 60, none.with(40, 0), None, 20),
            ("a build that has grown", 20, none.with(40, 40), None, 20),
            ("a build past its peak", 60, none.with(10, 40), None, 24),
            ("kept for another job", 60, none, Some(Kept { job: 2, bytes: 56 }), 4),
            ("kept for this job", 60, none, Some(Kept { job: 1, bytes: 56 }), 60),
            ("overbooked", 60, none.with(70, 0), None, 0),
        ];
        for (case, free, reservations, kept, expected) in cases {
            let worker = Worker {
                memory_total_bytes: Some(64),
                memory_free_bytes: Some(free),
                reservations,
                kept,
                ..Worker::default()
            };
            assert_eq!(
                worker.free_bytes(&Job { id: 1, ..Job::default() }),
                Some(expected),
                "{case}"
            );
        }
    }
}
