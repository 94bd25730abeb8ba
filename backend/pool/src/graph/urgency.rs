//! What makes a job urgent, and how that spreads from a job to what the job needs.

use std::mem::replace;

use tally_model::{JobId, RunId};

use super::Graph;
use super::job::{Run, Urgency};

impl Graph {
    /// Sets or clears a superuser's mark on a job. Returns how many jobs change urgency.
    pub(super) fn prioritize_job(&mut self, id: JobId, on: bool) -> u64 {
        self.status_mut(id).prioritized = on;
        self.spread_urgency(id)
    }

    /// Sets or clears a superuser's mark on a whole run. Marks on single jobs stay.
    pub(super) fn prioritize_run(&mut self, id: RunId, on: bool) -> u64 {
        self.change_run(id, |run| run.record.status.prioritized = on)
    }

    /// Changes what a run passes on to its jobs. Returns how many of them that changes.
    pub(super) fn change_run(&mut self, id: RunId, change: impl FnOnce(&mut Run)) -> u64 {
        let run = self.run_mut(id);
        change(run);
        let jobs = run.jobs.clone();
        self.regrouped.extend(Vec::from_iter(jobs.iter().filter(|job| self[**job].runs.len() > 1)));
        jobs.into_iter().map(|job| self.spread_urgency(job)).sum()
    }

    /// Notes that a job has begun, and so its runs. Returns whether a cohort has only now.
    pub(super) fn note_start(&mut self, job: JobId) -> bool {
        self.hand_over_imports(job);
        let mut is_cohort = false;
        for id in self[job].runs.clone() {
            let run = self.run_mut(id);
            if !replace(&mut run.started, true) && run.record.status.terms.cohort {
                self.change_run(id, |_| {});
                is_cohort = true;
            }
        }
        is_cohort
    }

    /// Brings the urgency of a job up to date, and that of all it needs.
    pub(super) fn spread_urgency(&mut self, start: JobId) -> u64 {
        let mut changed = 0;
        let mut pending = Vec::new();
        let mut next = Some(start);
        while let Some(id) = next.take().or_else(|| pending.pop()) {
            let due = self.due_urgency(id);
            let job = self.job_mut(id);
            let imported = due.imported || (job.is_importing() && !job.status.state.is_finished());
            if replace(&mut job.urgency, due) != due {
                self.moved.push(id);
                changed += 1;
            }
            if self.pass_on(
                id,
                Urgency { prioritized: due.prioritized, imported, ..Urgency::default() },
            ) {
                pending.extend(&self[id].needs);
            }
        }
        changed
    }

    /// Takes back what a job has passed on, before its needs change.
    pub(super) fn withhold_urgency(&mut self, id: JobId) {
        self.pass_on(id, Urgency::default());
    }

    fn due_urgency(&self, id: JobId) -> Urgency {
        let job = &self[id];
        if job.status.state.is_finished() {
            return Urgency::default();
        }
        let runs = || job.runs.iter().map(|run| &self.runs[run]);
        Urgency {
            prioritized: job.status.prioritized
                || job.inheritance.prioritized_dependents > 0
                || runs().any(|run| run.record.status.prioritized),
            build_request: runs().any(|run| run.record.options.build_request),
            imported: job.inheritance.importing_dependents > 0,
            priority: runs().map(|run| run.record.status.terms.priority).max().unwrap_or(0),
            cohort: runs().any(|run| run.started && run.record.status.terms.cohort),
            barred: runs().all(|run| run.barred),
            by_superuser: runs().any(|run| run.record.status.terms.by_superuser),
        }
    }

    /// Returns whether this differs from what the job passed on before.
    fn pass_on(&mut self, id: JobId, new: Urgency) -> bool {
        let old = replace(&mut self.job_mut(id).inheritance.passed, new);
        if old == new {
            return false;
        }
        let recount = |count: &mut u32, old: bool, new: bool| {
            *count = *count + u32::from(new) - u32::from(old)
        };
        for need in self[id].needs.clone() {
            let counts = &mut self.job_mut(need).inheritance;
            recount(&mut counts.prioritized_dependents, old.prioritized, new.prioritized);
            recount(&mut counts.importing_dependents, old.imported, new.imported);
        }
        true
    }
}
