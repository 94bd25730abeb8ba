//! Why a job waits, from the same filters and rules that decide.

use rustc_hash::{FxHashMap, FxHashSet};
use tally_protocol::explain::{Explanation, Hold, Root, Shares, Verdict};
use tally_protocol::{JobId, JobState, Timestamp};
use tally_rules::{Job, Reason};

use crate::Pool;
use crate::queue::{Class, Entry};
use crate::request::{Request, Scope};

/// How many of a blocked job's dependencies are looked at, once some root has been found.
const MAX_DEPENDENCIES: usize = 50_000;

impl Pool {
    /// Why a blocked or queued job is not running. Call it right after [`Pool::settle`].
    pub fn explain(&self, id: JobId, now: Timestamp) -> Option<Explanation> {
        let job = self.graph.live(id)?;
        let (root, holds, summary) = match job.status.state {
            JobState::Queued => {
                let holds = self.verdicts(id, now);
                let summary = format!("Waiting: {}.", self.why_waiting(id, &holds, now));
                (None, holds, summary)
            }
            JobState::Blocked => {
                let root = self.root_of_delay(id, now);
                let status = &self.graph[root].status;
                let holds = if status.state == JobState::Running || status.progress.unplanned {
                    Vec::new()
                } else {
                    self.verdicts(root, now)
                };
                let summary = self.why_blocked(id, root, &holds, now);
                let (name, state) =
                    (self.graph[root].definition.name.clone(), self.graph[root].status.state);
                ((root != id).then_some(Root { job: root, name, state }), holds, summary)
            }
            _ => return None,
        };
        let (name, state) = (job.definition.name.clone(), job.status.state);
        Some(Explanation { job: id, name, state, summary, decision: None, root, holds })
    }

    /// Each worker's verdict, from the nearest to taking the job to those that never could.
    pub(crate) fn verdicts(&self, id: JobId, now: Timestamp) -> Vec<Verdict> {
        let unplaced;
        let (class, entry) = match self.queue.get(id) {
            Some(placed) => placed,
            None => {
                unplaced = self.describe(id);
                (&unplaced.class, &unplaced.entry)
            }
        };
        let mut workers: Vec<_> = self.fleet.iter().collect();
        workers.sort_by_cached_key(|worker| std::cmp::Reverse(worker.preference()));
        let mut verdicts: Vec<_> =
            workers.iter().map(|worker| self.request(worker, now).verdict(class, entry)).collect();
        verdicts.sort_by(|left, right| {
            let total = |verdict: &Verdict| verdict.total.unwrap_or(f64::NEG_INFINITY);
            left.hold
                .is_permanent()
                .cmp(&right.hold.is_permanent())
                .then(total(right).total_cmp(&total(left)))
        });
        verdicts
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
            let (definition, state) = (&job.definition, job.status.state);
            let needs = (&definition.requirements, definition.memory_bytes);
            let stuck = state != JobState::Running
                && *shortages
                    .entry(needs)
                    .or_insert_with(|| self.fleet.shortage(definition, now).is_some());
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
}

impl Request<'_> {
    fn verdict(&self, class: &Class, entry: &Entry) -> Verdict {
        let worker = self.worker;
        let misfit = worker
            .misfit(&class.requirements, entry.traits.declared_bytes)
            .map(|misfit| misfit.hold());
        let (hold, total, shares) = match misfit.or_else(|| Some(worker.absence()?.hold(self.now)))
        {
            Some(hold) => (hold, None, Shares::new()),
            None => {
                let scope = self.scope(class);
                let job = self.view(&scope, entry);
                (
                    self.hold(&scope, &job),
                    Some(self.total(&scope, &job).points.get()),
                    self.shares(&scope, &job),
                )
            }
        };
        Verdict { worker: worker.info.name.clone(), reason: hold.to_string(), hold, total, shares }
    }

    /// What holds a job back on a worker that takes work and could run it.
    fn hold(&self, scope: &Scope, job: &Job) -> Hold {
        let worker = self.worker;
        let needs = &scope.class.requirements;
        let slots = self
            .pool
            .fleet
            .resources
            .hold(&needs.resources)
            .or_else(|| worker.slots_hold(needs.cores, Some(JobId(job.id))));
        match (self.rules_hold(scope, job), slots, worker.awaiting) {
            (Some(hold), ..) if hold.is_permanent() => hold,
            (_, Some(hold), _) | (Some(hold), ..) => hold,
            (.., Some(from)) => {
                Hold::AwaitingReport { from: self.pool.fleet[from].info.name.clone() }
            }
            _ => Hold::Entering,
        }
    }

    fn rules_hold(&self, scope: &Scope, job: &Job) -> Option<Hold> {
        let total = self.total(scope, job);
        if total.is_eligible() {
            return None;
        }
        // A veto comes first, and of two the one that also costs points: it is the one that lasts.
        let (rule, score) =
            self.scores(scope, job).min_by_key(|(_, score)| (!score.veto, score.points))?;
        let why = score.reason.map(|reason| reason.to_string());
        Some(match (score.reason, self.worker.alternative(JobId(job.id))) {
            (Some(Reason::ShortOfMemory), _) => self.memory_hold(scope, job),
            (Some(Reason::SoonerElsewhere), Some(alternative)) => Hold::SoonerElsewhere {
                worker: self.pool.fleet[alternative.worker].info.name.clone(),
                finish_secs: alternative.secs,
                remaining_secs: alternative.deadline.since(self.now).as_secs_f64(),
            },
            _ if score.veto => Hold::Vetoed {
                rule: rule.name.into(),
                why: why.unwrap_or_else(|| "may not take it".into()),
            },
            _ => Hold::NegativeTotal { total: total.points.get(), rule: rule.name.into(), why },
        })
    }

    fn memory_hold(&self, scope: &Scope, job: &Job) -> Hold {
        let need_bytes = job.need_bytes(&scope.instance);
        match self.worker.idle_free_bytes {
            Some(idle_free_bytes) if need_bytes > idle_free_bytes => {
                Hold::NeverEnoughMemory { need_bytes, idle_free_bytes }
            }
            _ => Hold::ShortOfMemory {
                need_bytes,
                free_bytes: self.worker.load.view.free_bytes(job).unwrap_or(0),
                kept_for: self.worker.kept.map(|kept| kept.job).filter(|kept| kept.0 != job.id),
            },
        }
    }
}
