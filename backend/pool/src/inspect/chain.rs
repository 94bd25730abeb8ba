//! The longest chain that a run has yet to go through.

use tally_model::{JobId, JobState, RunId, Timestamp};
use tally_protocol::api::StepAhead;

use super::Inspector;

impl Inspector<'_> {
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
