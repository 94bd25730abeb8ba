//! Keeps the remaining work in step with the graph and the estimator.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tally_model::record::Work;
use tally_model::{JobId, JobState};
use tally_rules::weights::FALLBACK_READ_BPS;
use tally_rules::{Policy, Reads};

use super::History;
use super::keys::history_key;
use super::remaining::Cost;
use crate::fleet::Fleet;
use crate::graph::Graph;
use crate::queue::Queue;

/// What a job counts as on a farm that has built nothing lately. Any constant ranks by depth.
pub(crate) const UNKNOWN_SECS: f64 = 60.0;
/// No job is free, or a chain of trivial ones would count for nothing.
pub(crate) const LEAST_SECS: f64 = 0.01;

impl History {
    /// Takes in what has changed in the graph, and lines up the queued jobs whose rank that changes.
    pub(crate) fn follow_graph(
        &mut self,
        graph: &mut Graph,
        fleet: &Fleet,
        queue: &mut Queue,
        policy: &Policy,
    ) {
        let (touched, redefined) = graph.take_touched();
        // It is taken out so that costs can be read from the rest of the history.
        let mut remaining = std::mem::take(&mut self.remaining);
        touched
            .into_iter()
            .for_each(|id| remaining.follow(graph, id, || self.cost(graph, fleet, id)));
        redefined
            .into_iter()
            .for_each(|id| remaining.revise(graph, id, self.cost(graph, fleet, id)));
        self.remaining = remaining;

        let (heads, runs) = self.remaining.take_changes();
        let ranks_by_graph = policy.reads(Reads::Graph);
        for id in heads {
            match graph.get(id).map(|job| job.status.state) {
                Some(JobState::Queued) if ranks_by_graph => queue.line_up(id),
                Some(_) => self.remaining.resolve(graph, id),
                None => {}
            }
        }
        for run in runs.into_iter().filter(|_| ranks_by_graph) {
            self.remaining.ready(run).rev().for_each(|(_, id)| queue.line_up(id));
        }
    }

    /// Works out the chain behind a job that is about to enter the queue.
    pub(crate) fn resolve_chain(&mut self, graph: &Graph, id: JobId) {
        self.remaining.resolve(graph, id);
    }

    /// Has the unfinished jobs of a package follow its prediction, if that has moved by a tenth.
    pub(super) fn revise_costs(&mut self, package: u64, graph: &Graph, fleet: &Fleet) {
        const LEAST_CHANGE_SECS: f64 = 1.0;
        let Some(first) = self.remaining.of_package(package).find(|id| graph.get(*id).is_some())
        else {
            return;
        };
        let (old, new) = (self.remaining.work(first), self.cost(graph, fleet, first).work);
        if old.abs_diff(new) as f64
            > (old as f64 / 10.0).max(LEAST_CHANGE_SECS * fleet.best_cpu_score())
        {
            for id in Vec::from_iter(self.remaining.of_package(package)) {
                self.remaining.revise(graph, id, self.cost(graph, fleet, id));
            }
        }
    }

    fn cost(&self, graph: &Graph, fleet: &Fleet, id: JobId) -> Cost {
        let job = &graph[id];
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
        let work = secs * cpu_score.unwrap_or_else(|| fleet.best_cpu_score());
        Cost { work: work.ceil() as u64, package: FxBuildHasher.hash_one(history.as_str()) }
    }
}
