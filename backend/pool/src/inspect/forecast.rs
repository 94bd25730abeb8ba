//! When a run should end, and what it has yet to go through.

use tally_model::explain::Persistence;
use tally_model::units::Span;
use tally_model::{JobId, JobState, RunId, Timestamp};
use tally_protocol::api::StepAhead;

use super::Inspector;
use super::hold_counts::HoldCounter;
use crate::history::LEAST_SECS;

impl Inspector<'_> {
    pub(crate) fn expected_finish(&self, run: RunId, now: Timestamp) -> Option<Timestamp> {
        const JOBS_CHECKED: usize = 256;
        let mut ready = self.history.remaining().ready(run).rev().take(JOBS_CHECKED);
        if ready
            .any(|(_, id)| self.fleet.shortage(self.graph[id].definition.needs(), now).is_some())
        {
            return None;
        }
        let fastest = self.fleet.best_cpu_score();
        let workers = self.fleet.iter().filter(|worker| worker.takes_work());
        let capacity: f64 = workers
            .map(|worker| f64::from(worker.info.slots) * worker.info.cpu_score.unwrap_or(fastest))
            .sum();
        let (_, mut work) = self
            .history
            .remaining()
            .work_by_run()
            .find(|(id, _)| *id == run)
            .filter(|_| capacity > 0.0)?;

        let mut chain_secs = self
            .history
            .remaining()
            .ready(run)
            .next_back()
            .map_or(0.0, |(chain, _)| chain as f64 / fastest);
        let attempts = self
            .fleet
            .iter()
            .flat_map(|worker| worker.attempts.values())
            .filter(|attempt| !attempt.stopping);
        for attempt in attempts
            .map(|attempt| &attempt.record)
            .filter(|attempt| self.graph[attempt.job].runs.contains(&run))
        {
            let (spent, expected) =
                (now.since(attempt.started_at).as_secs_f64(), attempt.context.predicted_secs);
            let own = self.history.remaining().work(attempt.job) as f64;
            let behind = self.history.remaining().chain(attempt.job) as f64 - own;
            chain_secs = chain_secs.max((expected - spent).max(0.0) + behind / fastest);
            work -= own * (spent / expected.max(LEAST_SECS)).min(1.0);
        }
        let others: f64 = self
            .history
            .remaining()
            .work_by_run()
            .filter(|(id, _)| *id != run)
            .map(|(_, other)| other.min(work))
            .sum();
        let wait_secs = self.next_start(run, now)?.since(now).as_secs_f64();
        Some(now + Span::from_secs((wait_secs + chain_secs).max((work + others) / capacity)).0)
    }

    /// For a run with nothing running: when an attempt in the way of its best job should end.
    fn next_start(&self, run: RunId, now: Timestamp) -> Option<Timestamp> {
        let is_running = self.graph.run(run)?.record.status.counts.running > 0;
        let Some((_, id)) = self.history.remaining().ready(run).next_back().filter(|_| !is_running)
        else {
            return Some(now);
        };
        match HoldCounter::new(self.0, now).kind_of(id).persistence() {
            Persistence::Brief => Some(now),
            Persistence::Indefinite | Persistence::Permanent => None,
            Persistence::UntilAttemptsEnd => {
                let job = &self.graph[id].definition;
                let capable = self.fleet.fastest_first().filter(|worker| {
                    worker.mismatch(&job.requirements, job.memory_bytes).is_none()
                });
                let attempts = capable.flat_map(|worker| worker.attempts.values());
                attempts.filter_map(|attempt| attempt.expected_end(now)).min()
            }
        }
    }

    pub(crate) fn chain_ahead(&self, run: RunId, limit: usize, now: Timestamp) -> Vec<StepAhead> {
        let fastest = self.fleet.best_cpu_score();
        let own_secs = |id| self.history.remaining().work(id) as f64 / fastest;
        let secs_behind = |id| self.history.remaining().chain(id) as f64 / fastest - own_secs(id);
        let in_run = |id: JobId| self.graph[id].runs.contains(&run);
        let attempts = self.fleet.iter().flat_map(|worker| worker.attempts.values());
        let running = attempts.filter(|it| !it.stopping && in_run(it.record.job)).map(|attempt| {
            let spent = now.since(attempt.record.started_at).as_secs_f64();
            (attempt.record.job, (attempt.record.context.predicted_secs - spent).max(0.0))
        });
        let queued =
            self.history.remaining().ready(run).next_back().map(|(_, id)| (id, own_secs(id)));
        let length = |(id, secs): &(JobId, f64)| secs + secs_behind(*id);
        let head = running.chain(queued).max_by(|one, other| length(one).total_cmp(&length(other)));
        let chain = std::iter::successors(head, |(id, _)| {
            let dependents = self.graph[*id].dependents.iter().copied();
            let waiting = dependents
                .filter(|id| in_run(*id) && self.graph[*id].status.state == JobState::Blocked);
            waiting
                .max_by_key(|id| self.history.remaining().chain(*id))
                .map(|id| (id, own_secs(id)))
        });
        let step = |(job, secs)| StepAhead {
            job,
            name: self.graph[job].definition.name().to_owned(),
            secs,
        };
        chain.take(limit).map(step).collect()
    }
}
