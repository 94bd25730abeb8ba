//! The chain behind each job, and the work that each run has left.
//!
//! Work is counted in seconds times CPU score, so that it does not depend on who is online. A
//! chain is worked out when it is asked for, and remembered until something behind it changes. So
//! adding jobs costs in proportion to what they need, not to the size of the graph.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use smallvec::SmallVec;
use tally_model::{JobId, JobState, RunId};

use crate::graph::Graph;
use crate::job_map::JobMap;

/// The queue hears of a run's progress only when the work left has changed by this factor, since
/// every ready job of the run then has to move.
const NOTICEABLE: f64 = 1.19;

#[derive(Default)]
pub(crate) struct RemainingWork {
    /// The unfinished jobs of open runs.
    jobs: JobMap<Node>,
    by_package: BTreeSet<(u64, JobId)>,
    runs: BTreeMap<RunId, RunWork>,
    changed_runs: BTreeSet<RunId>,
    /// Jobs at the head of a chain that has to be worked out again.
    stale_heads: Vec<JobId>,
}

struct Node {
    cost: Cost,
    /// Its work and that of the longest chain behind it. If that is known, so are its dependents'.
    chain: Option<NonZeroU64>,
    /// The runs whose work it is counted in.
    runs: SmallVec<[RunId; 2]>,
    /// Its chain as listed in those runs' `ready`.
    listed: Option<NonZeroU64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cost {
    pub(crate) work: u64,
    /// A hash of the key of its history.
    pub(crate) package: u64,
}

#[derive(Default)]
struct RunWork {
    work: u128,
    jobs: usize,
    /// The work as the queue last heard it.
    announced: u64,
    ready: BTreeSet<(u64, JobId)>,
}

impl RemainingWork {
    /// Brings a job's part up to date with the graph. `cost` is asked for only if it is new here.
    pub(super) fn follow(&mut self, graph: &Graph, id: JobId, cost: impl FnOnce() -> Cost) {
        let job = graph.live(id).filter(|job| !job.status.state.is_finished());
        if job.zip(self.jobs.get(&id)).is_some_and(|(job, node)| job.runs == node.runs) {
            return self.list(graph, id);
        }
        let before = self.remove(id);
        if let Some(job) = job {
            let (cost, chain) =
                before.as_ref().map_or_else(|| (cost(), None), |node| (node.cost, node.chain));
            self.insert(id, Node { cost, chain, runs: job.runs.clone(), listed: None });
            self.list(graph, id);
        }
        if before.is_some() != job.is_some() {
            self.forget_chains(
                graph,
                graph.get(id).map(|job| job.needs.clone()).unwrap_or_default(),
            );
        }
    }

    /// Gives a job another cost, or says that it has other needs.
    pub(super) fn revise(&mut self, graph: &Graph, id: JobId, cost: Cost) {
        if let Some(node) = self.remove(id) {
            self.insert(id, Node { cost, ..node });
            self.forget_chains(graph, graph[id].needs.iter().copied().chain([id]).collect());
        }
    }

    /// The unfinished jobs of a package, lowest id first.
    pub(super) fn of_package(&self, package: u64) -> impl Iterator<Item = JobId> {
        self.by_package
            .range((package, JobId(i64::MIN))..=(package, JobId(i64::MAX)))
            .map(|(_, id)| *id)
    }

    /// The ready and running jobs whose chain has changed, and the runs whose work has noticeably.
    pub(super) fn take_changes(&mut self) -> (Vec<JobId>, Vec<RunId>) {
        let mut runs = Vec::from_iter(std::mem::take(&mut self.changed_runs));
        runs.retain(|id| {
            let Some(run) = self.runs.get_mut(id) else { return false };
            if run.jobs == 0 {
                return self.runs.remove(id).is_none();
            }
            let (work, announced) = (run.work as f64, run.announced as f64);
            let noticeable = work > announced * NOTICEABLE || work * NOTICEABLE < announced;
            if noticeable {
                run.announced = work as u64;
            }
            noticeable
        });
        (std::mem::take(&mut self.stale_heads), runs)
    }

    /// Works out a job's chain, and those behind it that are not known.
    pub(super) fn resolve(&mut self, graph: &Graph, id: JobId) {
        let mut path = vec![(id, graph[id].dependents.iter(), 0)];
        while self.jobs.get(&id).is_some_and(|node| node.chain.is_none())
            && let Some((job, dependents, longest)) = path.last_mut()
        {
            match dependents.as_slice().first().map(|next| (*next, self.jobs.get(next))) {
                Some((next, Some(Node { chain: None, .. }))) => {
                    path.push((next, graph[next].dependents.iter(), 0))
                }
                Some((_, node)) => {
                    *longest = node.and_then(|node| node.chain).map_or(0, u64::from).max(*longest);
                    dependents.next();
                }
                None => {
                    if let Some(node) = self.jobs.get_mut(job) {
                        node.chain =
                            NonZeroU64::new(node.cost.work.saturating_add(*longest).max(1));
                    }
                    path.pop();
                }
            }
        }
        self.list(graph, id);
    }

    pub(crate) fn work(&self, id: JobId) -> u64 {
        self.jobs.get(&id).map_or(0, |node| node.cost.work)
    }

    /// A job's chain, or its own work while that is not worked out.
    pub(crate) fn chain(&self, id: JobId) -> u64 {
        self.jobs.get(&id).map_or(0, |node| node.chain.map_or(node.cost.work, u64::from))
    }

    /// The least work left among a job's runs, as announced.
    pub(super) fn run_left(&self, id: JobId) -> u64 {
        let runs = self.jobs.get(&id).into_iter().flat_map(|node| &node.runs);
        runs.map(|run| self.runs[run].announced).min().unwrap_or(0)
    }

    /// The exact work of each run's unfinished jobs.
    pub(crate) fn work_by_run(&self) -> impl Iterator<Item = (RunId, f64)> {
        self.runs.iter().map(|(id, run)| (*id, run.work as f64))
    }

    /// A run's queued jobs whose chain is known, with that chain, the shortest first.
    pub(crate) fn ready(&self, run: RunId) -> impl DoubleEndedIterator<Item = (u64, JobId)> {
        self.runs.get(&run).into_iter().flat_map(|run| run.ready.iter().copied())
    }

    fn insert(&mut self, id: JobId, node: Node) {
        for run in &node.runs {
            let remaining = self.runs.entry(*run).or_default();
            (remaining.work, remaining.jobs) =
                (remaining.work + u128::from(node.cost.work), remaining.jobs + 1);
            self.changed_runs.insert(*run);
        }
        self.by_package.insert((node.cost.package, id));
        self.jobs.insert(id, node);
    }

    fn remove(&mut self, id: JobId) -> Option<Node> {
        self.set_listed(id, None);
        let node = self.jobs.remove(&id)?;
        for run in &node.runs {
            let remaining = self.runs.entry(*run).or_default();
            (remaining.work, remaining.jobs) =
                (remaining.work - u128::from(node.cost.work), remaining.jobs - 1);
            self.changed_runs.insert(*run);
        }
        self.by_package.remove(&(node.cost.package, id));
        Some(node)
    }

    fn list(&mut self, graph: &Graph, id: JobId) {
        let chain = self.jobs.get(&id).and_then(|node| node.chain);
        self.set_listed(id, chain.filter(|_| graph[id].status.state == JobState::Queued));
    }

    fn set_listed(&mut self, id: JobId, chain: Option<NonZeroU64>) {
        let Some(node) = self.jobs.get_mut(&id).filter(|node| node.listed != chain) else { return };
        let before = std::mem::replace(&mut node.listed, chain);
        for run in &node.runs {
            let ready = &mut self.runs.entry(*run).or_default().ready;
            before.map(|chain| ready.remove(&(chain.get(), id)));
            ready.extend(chain.map(|chain| (chain.get(), id)));
        }
    }

    fn forget_chains(&mut self, graph: &Graph, mut pending: Vec<JobId>) {
        while let Some(id) = pending.pop() {
            if self.jobs.get_mut(&id).and_then(|node| node.chain.take()).is_some() {
                pending.extend(&graph[id].needs);
                self.stale_heads
                    .extend((graph[id].status.state != JobState::Blocked).then_some(id));
            }
        }
    }
}
