//! The pool's invariants, checked the slow way. Tests run this after every step.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use tally_model::explain::Hold;
use tally_model::record::{JobCounts, Work};
use tally_model::{JobId, JobState, Timestamp};
use tally_rules::Reads;

use super::Inspector;
use super::hold_counts::HoldCounter;
use crate::fleet::{Used, Worker};
use crate::graph::{Run, Urgency};
use crate::matching::Among;
use crate::queue::Class;
use crate::queue::are_alike;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

impl Inspector<'_> {
    pub(crate) fn check_invariants(&self, now: Timestamp) -> Result<(), String> {
        let mut queued = BTreeSet::new();
        for run in self.graph.open_runs() {
            self.check_run(run)?;
            queued.extend(
                run.jobs.iter().filter(|id| self.graph[**id].status.state == JobState::Queued),
            );
        }
        let mut indexed = BTreeSet::new();
        for (_, tree) in self.queue.buckets() {
            tree.for_each(&mut |entry| indexed.extend([entry.id]));
        }
        ensure!(indexed.is_subset(&queued), "the queue holds a job that is not queued");
        indexed.iter().try_for_each(|id| self.check_filing(*id))?;
        let counted: u64 = self.queue.demand().map(|(.., (jobs, _))| jobs).sum();
        ensure!(counted == indexed.len() as u64, "the sets of requirements are miscounted");
        if !self.queue.has_backlog() {
            ensure!(indexed == queued, "a queued job is missing from the queue");
            for &id in &queued {
                let holds = self.holds(id, |_| true, now);
                let unexplained = holds
                    .iter()
                    .find(|held| held.hold == Hold::Entering)
                    .map(|held| &held.worker.info.name);
                ensure!(unexplained.is_none(), "job {id} waits without a hold on {unexplained:?}");
            }
            self.check_hold_counts(&queued, now)?;
        }
        let allocations = self.fleet.iter().flat_map(Worker::allocations);
        ensure!(
            allocations.map(|it| it.used(1)).sum::<Used>() == self.fleet.allocated().attempts,
            "attempts are miscounted"
        );
        let downloads: u32 = self.fleet.iter().map(|worker| worker.load.counts.downloads).sum();
        ensure!(downloads == self.fleet.counts().downloads, "downloads are miscounted");
        ensure!(
            self.fleet.next_deadline().is_none_or(|deadline| deadline > now),
            "a deadline has passed"
        );
        self.fleet.iter().try_for_each(|worker| self.check_worker(worker, now))
    }

    fn check_filing(&self, id: JobId) -> Result<(), String> {
        let Some((class, entry)) = self.queue.get(id) else {
            return Err(format!("job {id} is lost"));
        };
        let own = &self.graph[id].definition.requirements;
        ensure!(
            are_alike(own, &class.requirements, self.fleet.iter(), self.fleet),
            "job {id} is filed under requirements that a worker tells from its own"
        );
        let (traits, figures) = self.settings.policy.traits(&self.graph.names(id));
        ensure!(
            (&traits, figures) == (&class.traits, entry.costs.figures),
            "job {id} has stale traits"
        );
        Ok(())
    }

    fn check_hold_counts(&self, queued: &BTreeSet<JobId>, now: Timestamp) -> Result<(), String> {
        let counter = HoldCounter::new(self.0, now);
        let mut one_by_one = BTreeMap::new();
        for &id in queued {
            *one_by_one.entry(counter.kind_of(id)).or_default() += 1;
        }
        let counted = counter.count(|_| true);
        ensure!(
            counter.is_exhausted() || counted == one_by_one,
            "holds are counted as {counted:?}, and are {one_by_one:?}"
        );
        Ok(())
    }

    fn check_run(&self, run: &Run) -> Result<(), String> {
        let mut counts = JobCounts::default();
        for &id in &run.jobs {
            *counts.get_mut(self.graph[id].status.state) += 1;
            self.check_job(id, run)?;
        }
        run.left.values().for_each(|state| *counts.get_mut(*state) += 1);
        ensure!(counts == run.record.status.counts, "run {} is miscounted", run.record.id);
        let work: u64 = run.jobs.iter().map(|id| self.history.remaining().work(*id)).sum();
        let counted = self.history.remaining().work_by_run().find(|(id, _)| *id == run.record.id);
        ensure!(
            counted.map_or(0.0, |(_, work)| work) == work as f64,
            "run {} has the wrong work",
            run.record.id
        );
        ensure!(
            !run.is_over() || self.graph.is_in_slices(run.record.id),
            "run {} should have ended",
            run.record.id
        );
        Ok(())
    }

    fn check_job(&self, id: JobId, run: &Run) -> Result<(), String> {
        let job = &self.graph[id];
        let state = job.status.state;
        let unmet = job
            .needs
            .iter()
            .filter(|need| self.graph[**need].status.state != JobState::Succeeded)
            .count();
        ensure!(unmet == job.unmet as usize, "job {id} miscounts its needs");
        let doomed = job.needs.iter().any(|need| self.graph.is_dead(*need));
        let fits = match state {
            _ if job.is_importing() => {
                state != JobState::Blocked
                    || job.status.progress.unplanned
                    || !self.graph.has_enough(job)
            }
            JobState::Blocked => (unmet > 0) != job.status.progress.unplanned && !doomed,
            // Another run may since have retried what a derivation was skipped for.
            JobState::Skipped => doomed || !matches!(job.definition.work, Work::Command(_)),
            JobState::Cancelled => true,
            JobState::Queued | JobState::Running | JobState::Succeeded | JobState::Failed => {
                unmet == 0
            }
        };
        ensure!(fits, "job {id} is {state} with {unmet} needs unmet");

        let attempts = self.fleet.iter().flat_map(|worker| worker.attempts.values());
        let current =
            attempts.filter(|attempt| attempt.record.job == id && !attempt.stopping).count();
        ensure!(
            current == usize::from(state == JobState::Running),
            "job {id} is {state} with {current} attempts"
        );

        let held_runs = || job.runs.iter().filter_map(|run| self.graph.run(*run));
        let runs = || held_runs().map(|run| &run.record);
        ensure!(
            job.runs.contains(&run.record.id) && runs().count() == job.runs.len(),
            "job {id} is in the wrong runs"
        );
        ensure!(
            state.is_finished() || runs().any(|run| run.project == job.project),
            "job {id} is owned by a project that does not want it"
        );
        let attempt = job.running_on().and_then(|worker| self.fleet[worker].attempt_of(id));
        ensure!(
            attempt.is_none_or(|attempt| runs().any(|run| run.project == attempt.project())),
            "job {id} counts for a project that does not want it"
        );
        let unfinished = |id: &&JobId| !self.graph[**id].status.state.is_finished();
        let all_wanted = job
            .needs
            .iter()
            .filter(unfinished)
            .all(|need| self.graph[*need].runs.contains(&run.record.id));
        ensure!(
            state.is_finished() || all_wanted,
            "run {} lacks a need of job {id}",
            run.record.id
        );

        let dependents =
            || job.dependents.iter().filter(unfinished).map(|dependent| &self.graph[*dependent]);
        let due = Urgency {
            prioritized: job.status.prioritized
                || runs().any(|run| run.status.prioritized)
                || dependents().any(|dependent| dependent.urgency.prioritized),
            build_request: runs().any(|run| run.options.build_request),
            imported: dependents()
                .any(|dependent| dependent.urgency.imported || dependent.is_importing()),
            priority: runs().map(|run| run.status.terms.priority).max().unwrap_or(0),
            cohort: held_runs().any(|run| run.started && run.record.status.terms.cohort),
            barred: held_runs().all(|run| run.barred),
            by_superuser: runs().any(|run| run.status.terms.by_superuser),
        };
        let due = if state.is_finished() { Urgency::default() } else { due };
        ensure!(job.urgency == due, "job {id} has {:?}, and should have {due:?}", job.urgency);
        if state == JobState::Queued && !self.queue.is_lined_up(id) {
            let behind = job
                .dependents
                .iter()
                .map(|dependent| self.history.remaining().chain(*dependent))
                .max();
            let chain = self.history.remaining().work(id) + behind.unwrap_or(0);
            ensure!(self.history.remaining().chain(id) == chain, "job {id} has the wrong chain");
            let placed = self.queue.get(id).filter(|_| self.settings.policy.reads(Reads::Graph));
            ensure!(
                placed.is_none_or(|(_, entry)| entry.costs.chain.0 == chain),
                "job {id} is queued by an old chain"
            );
        }
        let is_right =
            |class: &Class| class.urgency == due && class.payers == self.graph.payers(id);
        ensure!(
            self.queue.get(id).is_none_or(|(class, _)| is_right(class)),
            "job {id} is in the wrong bucket"
        );
        Ok(())
    }

    fn check_worker(&self, worker: &Worker, now: Timestamp) -> Result<(), String> {
        let name = &worker.info.name;
        ensure!(
            worker.attempts.is_empty() || worker.lease_until.is_some(),
            "{name} has attempts without a lease"
        );
        if let Some(kept) = worker.matching.kept {
            let queued =
                self.graph.get(kept.job).is_some_and(|job| job.status.state == JobState::Queued);
            let awaits_pass = self.matcher.budget().next_pass(now).is_some();
            ensure!(queued && (worker.takes_work() || awaits_pass), "{name} keeps room in vain");
            ensure!(
                self.fleet.keeper(kept.job).is_some_and(|keeper| keeper.id == worker.id),
                "room is kept twice"
            );
        }
        let request = self.request(worker, now);
        let mut scanned: Vec<_> = request.scan().collect();
        scanned.sort_unstable_by(|left, right| right.cmp(left));
        let searched: Vec<_> =
            request.ranking(Among::Eligible).map(|(total, id)| (total, Reverse(id))).collect();
        ensure!(
            searched == scanned,
            "on {name} the search gives {searched:?}, and the scan {scanned:?}"
        );
        Ok(())
    }
}
