//! Priority, and how it spreads from a job to what the job needs.

use tally_protocol::{JobId, RunId};

use super::Graph;

impl Graph {
    /// Sets or clears a superuser's mark on a job. Returns how many jobs change priority.
    pub(crate) fn prioritize_job(&mut self, id: JobId, on: bool) -> u64 {
        self.status_mut(id).prioritized = on;
        self.spread_priority(id)
    }

    /// The same for a whole run. Marks on single jobs stay.
    pub(crate) fn prioritize_run(&mut self, id: RunId, on: bool) -> u64 {
        let run = self.run_mut(id);
        run.record.status.prioritized = on;
        run.jobs.clone().into_iter().map(|job| self.spread_priority(job)).sum()
    }

    /// Brings the priority of a job up to date, and that of all it needs. Each job counts its
    /// prioritized dependents, so it drops back exactly when the last one does.
    pub(super) fn spread_priority(&mut self, start: JobId) -> u64 {
        let mut changed = 0;
        let mut pending = Vec::new();
        let mut next = Some(start);
        while let Some(id) = next.take().or_else(|| pending.pop()) {
            let job = &self[id];
            let marked = job.status.prioritized || self.runs[&job.run].record.status.prioritized;
            let due = !job.status.state.is_finished() && (marked || job.prioritized_dependents > 0);
            if due == job.prioritized {
                continue;
            }
            for need in job.needs.clone() {
                let count = &mut self.job_mut(need).prioritized_dependents;
                *count = if due { *count + 1 } else { *count - 1 };
                pending.push(need);
            }
            self.job_mut(id).prioritized = due;
            self.moved.push(id);
            changed += 1;
        }
        changed
    }
}
