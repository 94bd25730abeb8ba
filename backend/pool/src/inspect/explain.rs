//! Why a job waits, from the same filters and rules that decide.

use rustc_hash::{FxHashMap, FxHashSet};
use tally_model::explain::{
    Explanation, HeldWorkers, Hold, KeptRoom, Root, Summary, Verdict, Wait,
};
use tally_model::units::Span;
use tally_model::{JobId, JobState, ProjectId, Timestamp};
use tally_rules::Points;

use super::Inspector;
use crate::fleet::{Room, Worker};
use crate::matching::Request;
use crate::queue::{Class, Entry, Ready};

/// How many of a blocked job's dependencies are looked at, once some root has been found.
const MAX_DEPENDENCIES: usize = 50_000;

/// What holds a job on one worker: a verdict, before it is put into words.
pub(crate) struct Held<'a> {
    pub(crate) worker: &'a Worker,
    pub(crate) hold: Hold,
    total: Option<Points>,
}

impl Inspector<'_> {
    pub(crate) fn explain(
        &self,
        id: JobId,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Option<Explanation> {
        let job = self.graph.live(id)?;
        let (root, holds, summary) = match job.status.state {
            JobState::Queued => {
                let holds = self.holds(id, &visible, now);
                let summary = Summary::Queued(self.why_waiting(id, &holds, now));
                (None, holds, summary)
            }
            JobState::Blocked => {
                let root = self.root_of_delay(id, now);
                let status = &self.graph[root].status;
                let holds = if status.state == JobState::Running || status.progress.unplanned {
                    Vec::new()
                } else {
                    self.holds(root, &visible, now)
                };
                let summary = self.why_blocked(id, root, &holds, now);
                let (name, state) =
                    (self.graph[root].definition.name().to_owned(), self.graph[root].status.state);
                ((root != id).then_some(Root { job: root, name, state }), holds, summary)
            }
            _ => return None,
        };
        let (name, state) = (job.definition.name().to_owned(), job.status.state);
        let subject = root.as_ref().map_or(id, |root| root.job);
        let holds = holds.into_iter().map(|held| self.verdict(subject, held, now)).collect();
        Some(Explanation {
            job: id,
            name,
            state,
            summary: summary.to_string(),
            decision: None,
            root,
            holds,
            expected_start: None,
        })
    }

    /// What holds a job on each worker, from the nearest to taking it to those that never could.
    /// It has no job and no words of a project that is not visible.
    pub(super) fn holds(
        &self,
        id: JobId,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Vec<Held<'_>> {
        let held = |worker| {
            let Ready { class, entry } = self.as_seen_by(worker, id);
            let mut held = held_on(&self.request(worker, now), &class, &entry);
            match (&mut held.hold, &held.worker.bench) {
                (
                    Hold::SlotsKept { job, .. }
                    | Hold::ResourceKept { job, .. }
                    | Hold::ShortOfMemory { kept_for: job, .. },
                    _,
                ) => *job = job.filter(|job| self.graph.visible_run(*job, &visible).is_some()),
                (Hold::Benched { fault, .. }, Some(bench)) => *fault = bench.fault_for(&visible),
                (hold, _) => self.controls.redact(hold, id, &visible),
            }
            held
        };
        let mut holds: Vec<_> = self.fleet.iter().map(held).collect();
        holds.sort_by_cached_key(|Held { worker, hold, total }| {
            (hold.is_permanent(), std::cmp::Reverse((*total, worker.preference())))
        });
        holds
    }

    pub(super) fn verdict(&self, id: JobId, held: Held, now: Timestamp) -> Verdict {
        let Held { worker, hold, total } = held;
        let scored = total.map(|_| {
            let (ready, request) = (self.as_seen_by(worker, id), self.request(worker, now));
            let bucket = request.bucket_view(&ready.class);
            let job = request.entry_view(&bucket, &ready.entry);
            (request.shares(&bucket, &job), request.gaps(&bucket, &job))
        });
        let (shares, gaps) = scored.unwrap_or_default();
        Verdict {
            worker: worker.info.name.clone(),
            reason: hold.to_string(),
            hold,
            total: total.map(Points::get),
            shares,
            gaps,
        }
    }

    /// The job, among this one and all it still needs, that most deserves a look: one that no
    /// worker can take, else the one queued longest, else the one that has been ready longest.
    fn root_of_delay(&self, start: JobId, now: Timestamp) -> JobId {
        let mut shortages = FxHashMap::default();
        let mut seen = FxHashSet::from_iter([start]);
        let mut pending = vec![start];
        let mut worst = None;
        while let Some(id) =
            pending.pop().filter(|_| worst.is_none() || seen.len() < MAX_DEPENDENCIES)
        {
            let job = &self.graph[id];
            let (needs, state) = (job.definition.needs(), job.status.state);
            let stuck = state != JobState::Running
                && *shortages
                    .entry(needs)
                    .or_insert_with(|| self.fleet.shortage(needs, now).is_some());
            if stuck || job.unmet == 0 {
                let age = std::cmp::Reverse((job.status.ready_at, id));
                worst = worst.max(Some((stuck, state == JobState::Queued, age)));
            }
            let unfinished =
                job.needs.iter().filter(|need| !self.graph[**need].status.state.is_finished());
            pending.extend(unfinished.filter(|need| seen.insert(**need)));
        }
        worst.map_or(start, |(_, _, std::cmp::Reverse((_, id)))| id)
    }

    /// Why a job waits, with the workers grouped by their holds.
    pub(super) fn why_waiting(&self, id: JobId, holds: &[Held], now: Timestamp) -> Wait {
        let definition = &self.graph[id].definition;
        if let Some(outage) = definition.work.outage().filter(|it| !it.given_up) {
            return Wait::Upstream {
                outage: outage.clone(),
                remaining: outage.remaining(now).map(Span),
            };
        }
        if let Some(shortage) = self.fleet.shortage(definition.needs(), now) {
            return Wait::Shortage(shortage);
        }
        let mut groups: Vec<HeldWorkers> = Vec::new();
        for Held { worker, hold, .. } in holds {
            match groups.iter_mut().find(|group| group.hold.is_like(hold)) {
                Some(group) => {
                    group.count += 1;
                    if hold.amount_at_hand() > group.hold.amount_at_hand() {
                        group.hold = hold.clone();
                    }
                }
                None => groups.push(HeldWorkers {
                    first: worker.info.name.clone(),
                    hold: hold.clone(),
                    count: 1,
                }),
            }
        }
        let kept = self.fleet.keeper(id).and_then(|keeper| {
            let kept = keeper.matching.kept?;
            let Room { cores, bytes } = kept.need;
            Some(KeptRoom {
                worker: keeper.info.name.clone(),
                cores,
                bytes,
                starts_in: kept.window(now).map(Span),
            })
        });
        Wait::Held { groups, kept }
    }

    fn why_blocked(&self, id: JobId, root: JobId, holds: &[Held], now: Timestamp) -> Summary {
        let (job, wait) = (&self.graph[root], || self.why_waiting(root, holds, now));
        let name = job.definition.name().to_owned();
        match job.running_on() {
            _ if job.status.progress.unplanned => {
                Summary::Unplanned { root: (root != id).then_some(name) }
            }
            _ if root == id => Summary::Blocked(wait()),
            Some(worker) => {
                Summary::BehindRunning { root, name, worker: self.fleet[worker].info.name.clone() }
            }
            None => Summary::BehindWaiting {
                root,
                name,
                is_queued: job.status.state == JobState::Queued,
                wait: wait(),
            },
        }
    }
}

fn held_on<'a>(request: &Request<'a>, class: &Class, entry: &Entry) -> Held<'a> {
    let worker = request.worker;
    if let Some(hold) = request.filter_hold(class, entry.costs.declared_bytes) {
        return Held { worker, hold, total: None };
    }
    let bucket = request.bucket_view(class);
    let job = request.entry_view(&bucket, entry);
    Held {
        worker,
        hold: request.hold(&bucket, &job, &entry.costs),
        total: Some(request.total(&bucket, &job).points),
    }
}
