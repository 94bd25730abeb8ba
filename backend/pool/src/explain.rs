//! Why a job waits, from the same filters and rules that decide.

use rustc_hash::{FxHashMap, FxHashSet};
use tally_model::explain::{Explanation, Hold, Root, Verdict};
use tally_model::{JobId, JobState, ProjectId, Timestamp};
use tally_rules::{Job, Points, Reason};

use crate::Pool;
use crate::fleet::Worker;
use crate::queue::{Class, Entry, Ready, Traits};
use crate::request::{Request, Scope};

/// How many of a blocked job's dependencies are looked at, once some root has been found.
const MAX_DEPENDENCIES: usize = 50_000;

/// What holds a job on one worker: a verdict, before it is put into words.
pub(crate) struct Held<'a> {
    pub(crate) worker: &'a Worker,
    pub(crate) hold: Hold,
    total: Option<Points>,
}

impl Pool {
    /// Why a blocked or queued job is not running, naming no job outside the visible projects.
    /// Call it right after [`Pool::settle`].
    pub fn explain(
        &self,
        id: JobId,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Option<Explanation> {
        let job = self.graph.live(id)?;
        let (root, holds, summary) = match job.status.state {
            JobState::Queued => {
                let holds = self.holds(id, &visible, now);
                let summary = format!("Waiting: {}.", self.why_waiting(id, &holds, now));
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
        Some(Explanation { job: id, name, state, summary, decision: None, root, holds })
    }

    /// What holds a job on each worker, from the nearest to taking it to those that never could.
    /// It has no job and no words of a project that is not visible.
    pub(crate) fn holds(
        &self,
        id: JobId,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Vec<Held<'_>> {
        let Ready { class, entry } = self.placed(id);
        let held = |worker| {
            let mut held = self.request(worker, now).held(&class, &entry);
            match (&mut held.hold, &held.worker.bench) {
                (
                    Hold::SlotsKept { job, .. }
                    | Hold::ResourceKept { job, .. }
                    | Hold::ShortOfMemory { kept_for: job, .. },
                    _,
                ) => *job = job.filter(|job| self.graph.visible_run(*job, &visible).is_some()),
                (Hold::Benched { fault, .. }, Some(bench)) => *fault = bench.fault_for(&visible),
                (Hold::NotActivated { why, .. }, _)
                    if !self.activation.asked_for(id).is_some_and(&visible) =>
                {
                    *why = "no, to another project that needs the job too".into();
                }
                _ => {}
            }
            held
        };
        let mut holds: Vec<_> = self.fleet.iter().map(held).collect();
        holds.sort_by_cached_key(|Held { worker, hold, total }| {
            (hold.is_permanent(), std::cmp::Reverse((*total, worker.preference())))
        });
        holds
    }

    pub(crate) fn verdict(&self, id: JobId, held: Held, now: Timestamp) -> Verdict {
        let Held { worker, hold, total } = held;
        let shares = total.map(|_| {
            let (Ready { class, entry }, request) = (self.placed(id), self.request(worker, now));
            let scope = request.scope(&class);
            request.shares(&scope, &request.view(&scope, &entry))
        });
        Verdict {
            worker: worker.info.name.clone(),
            reason: hold.to_string(),
            hold,
            total: total.map(Points::get),
            shares: shares.unwrap_or_default(),
        }
    }

    /// A job as it is in the queue, or as it would enter.
    fn placed(&self, id: JobId) -> Ready {
        let placed =
            self.queue.get(id).map(|(class, entry)| Ready { class: class.clone(), entry: *entry });
        placed.unwrap_or_else(|| self.describe(id))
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
}

impl<'a> Request<'a> {
    fn held(&self, class: &Class, entry: &Entry) -> Held<'a> {
        let worker = self.worker;
        if let Some(hold) = self.filter_hold(class, entry.traits.declared_bytes) {
            return Held { worker, hold, total: None };
        }
        let scope = self.scope(class);
        let job = self.view(&scope, entry);
        Held {
            worker,
            hold: self.hold(&scope, &job, &entry.traits),
            total: Some(self.total(&scope, &job).points),
        }
    }

    /// Why the worker could never run such a job, or takes none for now.
    pub(crate) fn filter_hold(&self, class: &Class, declared_bytes: u64) -> Option<Hold> {
        let misfit = self.worker.misfit(&class.requirements, declared_bytes);
        misfit.map(|misfit| misfit.hold()).or_else(|| Some(self.worker.absence()?.hold(self.now)))
    }

    /// What holds a job back on a worker that takes work and could run it.
    pub(crate) fn hold(&self, scope: &Scope, job: &Job, traits: &Traits) -> Hold {
        match (self.rules_hold(scope, job), self.control_hold(scope, job, traits)) {
            (Some(hold), _) if hold.is_permanent() => hold,
            // The rules count learned peaks and measured load as well.
            (Some(hold @ Hold::ShortOfMemory { .. }), Some(Hold::ShortOfMemory { .. })) => hold,
            (_, Some(hold)) | (Some(hold), _) => hold,
            (None, None) => self.delay().unwrap_or(Hold::Entering),
        }
    }

    /// Why the worker is not taking a job that it may.
    fn delay(&self) -> Option<Hold> {
        let (pool, worker) = (self.pool, self.worker);
        let from = worker.awaiting.map(|from| pool.fleet[from].info.name.clone());
        let activating = worker.activating.is_some() || pool.activation.is_full();
        (pool.effort.hold(self.now))
            .or(from.map(|from| Hold::AwaitingReport { from }))
            .or(activating.then_some(Hold::AwaitingActivation))
            .or(pool.proposal.is_awaited().then_some(Hold::AwaitingProvider))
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
        let kept = self.worker.kept.filter(|kept| kept.job.0 != job.id && !job.backfills);
        match self.worker.idle_free_bytes {
            Some(idle_free_bytes) if need_bytes > idle_free_bytes => {
                Hold::NeverEnoughMemory { need_bytes, idle_free_bytes }
            }
            _ => Hold::ShortOfMemory {
                need_bytes,
                free_bytes: self.worker.load.view.free_bytes(job).unwrap_or(0),
                kept_bytes: kept.map_or(0, |kept| kept.withheld.bytes),
                kept_for: kept.map(|kept| kept.job),
            },
        }
    }
}
