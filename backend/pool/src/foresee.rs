//! Keeps the outlook in step with the graph and the estimator, and says when a run will end.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tally_model::explain::HoldKind;
use tally_model::record::Work;
use tally_model::units::Span;
use tally_model::{JobId, JobState, RunId, Timestamp};
use tally_protocol::api::StepAhead;
use tally_rules::Reads;
use tally_rules::weights::FALLBACK_READ_BPS;

use crate::Pool;
use crate::census::Census;
use crate::learn::history_key;
use crate::outlook::Cost;

/// What a job counts as on a farm that has built nothing lately. Any constant ranks by depth.
const UNKNOWN_SECS: f64 = 60.0;
/// No job is free, or a chain of trivial ones would count for nothing.
const LEAST_SECS: f64 = 0.01;

impl Pool {
    /// When a run should end, unless it waits for something whose time is not known. It is the later of two bounds:
    /// the run's longest chain on the fastest worker, and its work on the whole farm shared evenly
    /// with the other runs. So it errs on the early side.
    pub fn expected_finish(&self, run: RunId, now: Timestamp) -> Option<Timestamp> {
        const JOBS_CHECKED: usize = 256;
        let mut ready = self.outlook.ready(run).rev().take(JOBS_CHECKED);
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
        let (_, mut work) =
            self.outlook.work_by_run().find(|(id, _)| *id == run).filter(|_| capacity > 0.0)?;

        let mut chain_secs =
            self.outlook.ready(run).next_back().map_or(0.0, |(chain, _)| chain as f64 / fastest);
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
            let own = self.outlook.work(attempt.job) as f64;
            let behind = self.outlook.chain(attempt.job) as f64 - own;
            chain_secs = chain_secs.max((expected - spent).max(0.0) + behind / fastest);
            work -= own * (spent / expected.max(LEAST_SECS)).min(1.0);
        }
        let others: f64 = self
            .outlook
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
        let Some((_, id)) = self.outlook.ready(run).next_back().filter(|_| !is_running) else {
            return Some(now);
        };
        match Census::new(self, now).kind_of(id) {
            kind if kind <= HoldKind::Vetoed => Some(now),
            HoldKind::ProviderFault | HoldKind::SubmitterBarred | HoldKind::NotActivated => None,
            kind if kind > HoldKind::FailedHere => None,
            _ => {
                let job = &self.graph[id].definition;
                let capable = self
                    .fleet
                    .fastest_first()
                    .filter(|worker| worker.misfit(&job.requirements, job.memory_bytes).is_none());
                let attempts = capable.flat_map(|worker| worker.attempts.values());
                attempts.filter_map(|attempt| attempt.expected_end(now)).min()
            }
        }
    }

    /// The first jobs of a run's longest chain, from one that is running or queued.
    pub fn chain_ahead(&self, run: RunId, limit: usize, now: Timestamp) -> Vec<StepAhead> {
        let fastest = self.fleet.best_cpu_score();
        let own_secs = |id| self.outlook.work(id) as f64 / fastest;
        let secs_behind = |id| self.outlook.chain(id) as f64 / fastest - own_secs(id);
        let in_run = |id: JobId| self.graph[id].runs.contains(&run);
        let attempts = self.fleet.iter().flat_map(|worker| worker.attempts.values());
        let running = attempts.filter(|it| !it.stopping && in_run(it.record.job)).map(|attempt| {
            let spent = now.since(attempt.record.started_at).as_secs_f64();
            (attempt.record.job, (attempt.record.context.predicted_secs - spent).max(0.0))
        });
        let queued = self.outlook.ready(run).next_back().map(|(_, id)| (id, own_secs(id)));
        let length = |(id, secs): &(JobId, f64)| secs + secs_behind(*id);
        let head = running.chain(queued).max_by(|one, other| length(one).total_cmp(&length(other)));
        let chain = std::iter::successors(head, |(id, _)| {
            let dependents = self.graph[*id].dependents.iter().copied();
            let waiting = dependents
                .filter(|id| in_run(*id) && self.graph[*id].status.state == JobState::Blocked);
            waiting.max_by_key(|id| self.outlook.chain(*id)).map(|id| (id, own_secs(id)))
        });
        let step = |(job, secs)| StepAhead {
            job,
            name: self.graph[job].definition.name().to_owned(),
            secs,
        };
        chain.take(limit).map(step).collect()
    }

    pub(crate) fn follow_outlook(&mut self) {
        let (touched, redefined) = self.graph.take_touched();
        // The outlook is lent out so that costs can be read from the rest of the pool.
        let mut outlook = std::mem::take(&mut self.outlook);
        touched.into_iter().for_each(|id| outlook.follow(&self.graph, id, || self.cost(id)));
        redefined.into_iter().for_each(|id| outlook.revise(&self.graph, id, self.cost(id)));
        self.outlook = outlook;

        let (heads, runs) = self.outlook.take_changes();
        let ranks_by_graph = self.settings.policy.reads(Reads::Graph);
        for id in heads {
            match self.graph.get(id).map(|job| job.status.state) {
                Some(JobState::Queued) if ranks_by_graph => self.entering.push(id),
                Some(_) => self.outlook.resolve(&self.graph, id),
                None => {}
            }
        }
        for run in runs.into_iter().filter(|_| ranks_by_graph) {
            self.outlook.ready(run).rev().for_each(|(_, id)| self.entering.push(id));
        }
    }

    /// Has the unfinished jobs of a package follow its prediction, if that has moved by a tenth.
    pub(crate) fn revise_costs(&mut self, package: u64) {
        const LEAST_CHANGE_SECS: f64 = 1.0;
        let Some(first) = self.outlook.of_package(package).find(|id| self.graph.get(*id).is_some())
        else {
            return;
        };
        let (old, new) = (self.outlook.work(first), self.cost(first).work);
        if old.abs_diff(new) as f64
            > (old as f64 / 10.0).max(LEAST_CHANGE_SECS * self.fleet.best_cpu_score())
        {
            for id in Vec::from_iter(self.outlook.of_package(package)) {
                self.outlook.revise(&self.graph, id, self.cost(id));
            }
        }
    }

    fn cost(&self, id: JobId) -> Cost {
        let job = &self.graph[id];
        let history = history_key(job);
        let predicted = self.estimator.package(&history);
        let (secs, cpu_score) = match &job.definition.work {
            Work::Substitution(substitution) => {
                (Some(substitution.output_bytes as f64 / FALLBACK_READ_BPS), None)
            }
            Work::Fetch(_) => (self.farm.mean_fetch_secs, None),
            Work::Evaluation(_) => (self.farm.mean_eval_secs, None),
            _ => (predicted.build_secs, predicted.built_cpu_score),
        };
        let secs = secs.or(self.farm.median_build_secs).unwrap_or(UNKNOWN_SECS).max(LEAST_SECS);
        let work = secs * cpu_score.unwrap_or_else(|| self.fleet.best_cpu_score());
        Cost { work: work.ceil() as u64, package: FxBuildHasher.hash_one(history.as_str()) }
    }
}
