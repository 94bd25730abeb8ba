//! Keeps the queue in step with the graph and the gates.

use tally_model::{JobId, JobState};

use super::dispatcher::Dispatcher;
use crate::queue::Class;

/// How many jobs enter the queue in one step, so that a huge run does not hold up polls.
const ENTRIES_PER_STEP: usize = 2048;
/// Trying new requirements on this many workers takes as long as entering a job.
const WORKERS_PER_ENTRY: usize = 16;

impl Dispatcher<'_> {
    /// Takes the jobs whose state or urgency has changed out of the queue, and lines up those
    /// that belong in it.
    pub(crate) fn follow_graph(&mut self) {
        self.queue.follow_offers(&self.fleet.take_new_offers(), self.fleet);
        self.follow_gates();
        self.follow_runs();
        for id in self.graph.take_moved() {
            self.queue.remove(id);
            self.effects.unplanned.extend(self.graph[id].wants_plan().then_some(id));
            if self.graph[id].status.state == JobState::Queued {
                self.queue.line_up(id);
                let kept = self.fleet.keeper(id).and_then(|keeper| keeper.matching.kept);
                if kept.is_some_and(|kept| kept.by_priority) && !self.graph[id].urgency.prioritized
                {
                    self.fleet.stop_keeping_for(id);
                }
            } else {
                self.fleet.stop_keeping_for(id);
                self.matcher.held_since.remove(&id);
                self.matcher.ahead.handed_back.remove(&id);
                self.matcher.ahead.to_recheck.extend(self.graph[id].running_on());
                self.controls.forget(id);
            }
        }
        self.history.follow_graph(self.graph, self.fleet, self.queue, &self.settings.policy);
    }

    /// Brings the owners, limits and bills of jobs up to date with the runs that want them.
    pub(crate) fn follow_runs(&mut self) {
        for id in self.graph.take_regrouped() {
            if self.graph.follow_runs(id, self.settings.build_limits)
                && let Some(worker) = self.graph[id].running_on()
            {
                self.fleet.wake(worker);
            }
            self.fleet.review_bill(self.graph, id);
            let is_misplaced = |(class, _): (&Class, _)| {
                class.project != self.graph[id].project
                    || class.payers != self.graph.payers(id)
                    || self.settings.policy.has_traits()
            };
            if self.queue.get(id).is_some_and(is_misplaced) {
                self.queue.remove(id);
                self.queue.line_up(id);
            }
        }
    }

    /// Moves the jobs whose gating has changed to the buckets where they now belong.
    pub(super) fn follow_gates(&mut self) {
        for job in self.controls.take_regated() {
            if self.queue.contains(job) && self.graph[job].status.state == JobState::Queued {
                let ready = self.pool().describe(job);
                self.queue.insert(ready, self.fleet);
            }
        }
    }

    /// Puts a queued job in the queue ahead of its turn.
    pub(super) fn enqueue_now(&mut self, id: JobId) {
        self.follow_graph();
        self.enqueue(id);
    }

    pub(crate) fn fill_queue(&mut self) {
        let mut spent = 0;
        while spent < ENTRIES_PER_STEP
            && let Some(id) = self.queue.next_in_line()
        {
            spent += 1;
            if self.graph.get(id).is_some_and(|job| job.status.state == JobState::Queued)
                && self.enqueue(id)
            {
                spent += self.fleet.len() / WORKERS_PER_ENTRY;
            }
        }
    }

    /// Returns whether it is the only job in the queue with its requirements.
    fn enqueue(&mut self, id: JobId) -> bool {
        self.history.resolve_chain(self.graph, id);
        let ready = self.pool().describe(id);
        let needs = &ready.class.requirements;
        let is_new = !self.queue.has_set(needs);
        if is_new && needs.placement.as_ref().is_some_and(|it| !it.programs.is_empty()) {
            // They may have yet to say whether they have the programs.
            self.fleet.wake_all();
        }
        self.queue.insert(ready, self.fleet);
        self.matcher.unsupported.watch(id, self.graph, self.settings);
        is_new
    }
}
