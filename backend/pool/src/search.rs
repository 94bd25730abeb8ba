//! The search for a worker's best jobs, and the plain scan that it must agree with.

use std::cmp::Reverse;

use tally_model::{JobId, Timestamp, WorkerId};
use tally_rules::{Job, Points, Settled, Total};

use crate::Pool;
use crate::queue::{BestFirst, Class, Entry, Envelope, Traits, Tree};
use crate::request::{Request, Scope};

/// Which jobs a ranking is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Among {
    /// Those that the worker may start now.
    Eligible,
    /// Those, and the ones that a rule vetoes.
    Contending,
    /// Those that would be eligible if it had the slots.
    Startable,
    /// Those with inputs that it could start some time, whatever holds them now.
    Askable,
}

impl Among {
    fn admits(self, total: Total) -> Option<Points> {
        let admitted = match self {
            Self::Eligible | Self::Startable => total.is_eligible(),
            Self::Contending => total.is_eligible() || total.vetoed,
            Self::Askable => true,
        };
        admitted.then_some(total.points)
    }
}

impl Pool {
    /// The eligible job with the highest total on a worker, whether or not the worker takes work now.
    pub fn best_job(&self, worker: WorkerId, now: Timestamp) -> Option<JobId> {
        let request = self.request(self.fleet.get(worker)?, now);
        request.ranking(Among::Eligible).next().map(|(_, id)| id)
    }

    /// The same by scoring every queued job: the oracle that tests and benchmarks compare with.
    pub fn best_job_by_scan(&self, worker: WorkerId, now: Timestamp) -> Option<JobId> {
        self.request(self.fleet.get(worker)?, now).scan().max().map(|(_, Reverse(id))| id)
    }
}

impl<'a> Request<'a> {
    /// The total of a job in the queue, if the worker may start it now.
    pub(crate) fn eligible_total(&self, id: JobId) -> Option<Points> {
        let (class, entry) = self.pool.queue.get(id)?;
        self.rank(Among::Eligible, &self.scope(class), entry)
    }

    /// The buckets that hold jobs which the worker could ever run.
    pub(crate) fn capable_buckets(&self) -> impl Iterator<Item = (&'a Class, &'a Tree)> + use<'a> {
        let worker = self.worker;
        self.pool.queue.buckets().filter(move |(class, tree)| {
            worker.misfit(&class.requirements, tree.envelope.best.declared_bytes).is_none()
        })
    }

    /// Jobs with their totals, from the best down. Only as much is searched as is taken.
    pub(crate) fn ranking(&self, among: Among) -> impl Iterator<Item = (Points, JobId)> {
        let worker = self.worker;
        let proposed = self.pool.proposal.order.iter().copied();
        let mut singular: Vec<_> = worker.singular_jobs().chain(proposed).collect();
        singular.sort_unstable();
        singular.dedup();
        let left_out = singular.clone();
        let stands_out = move |id| left_out.binary_search(&id).is_ok();

        let buckets = self.capable_buckets().filter(|(class, _)| self.passes(among, class, None));
        let mut search = BestFirst::new(
            buckets.map(|(class, tree)| {
                let scope = self.scope(class);
                let settled = self.settled(&scope, tree);
                ((scope, settled), tree)
            }),
            move |(scope, settled), envelope: &Envelope| {
                among.admits(self.ceiling(among, scope, *settled, envelope)?)
            },
            move |(scope, _), entry: &Entry| {
                if stands_out(entry.id) { None } else { self.score(among, scope, entry) }
            },
        );
        for id in singular {
            let Some((class, entry)) = self.pool.queue.get(id) else { continue };
            if let Some(points) = self.rank(among, &self.scope(class), entry) {
                search.add_job(points, id);
            }
        }
        search
    }

    /// Every eligible job with its total, in no order, without the help of any envelope.
    pub(crate) fn scan(&self) -> impl Iterator<Item = (Points, Reverse<JobId>)> {
        let mut eligible = Vec::new();
        for (class, tree) in self.pool.queue.buckets() {
            let scope = self.scope(class);
            tree.for_each(&mut |entry| {
                let points = self.rank(Among::Eligible, &scope, entry);
                eligible.extend(points.map(|points| (points, Reverse(entry.id))));
            });
        }
        eligible.into_iter()
    }

    fn settled(&self, scope: &Scope, tree: &Tree) -> Settled {
        // Finding out costs as much as a few bounds do.
        const WORTHWHILE_JOBS: u64 = 64;
        if tree.len < WORTHWHILE_JOBS {
            return Settled::default();
        }
        let Envelope { best, worst, .. } = &tree.envelope;
        let (best, worst) = (self.imagine_best(scope, best), self.imagine(scope, worst));
        self.policy.settled(&best, &worst, &self.view, &scope.instance)
    }

    #[inline(always)]
    fn imagine_best(&self, scope: &Scope, traits: &Traits) -> Job {
        let mut best = self.imagine(scope, traits);
        if self.pool.settings.has_provider {
            best.proposed_place = self.pool.proposal.place(JobId(0), best.prioritized);
        }
        best
    }

    fn ceiling(
        &self,
        among: Among,
        scope: &Scope,
        settled: Settled,
        envelope: &Envelope,
    ) -> Option<Total> {
        if let Some(allowance) = self.allowance {
            allowance.set(allowance.get().checked_sub(1)?);
        }
        if self.worker.memory_misfit(envelope.best.declared_bytes).is_some() {
            return None;
        }
        self.pool.effort.count_evaluation();
        let best = self.imagine_best(scope, &envelope.best);
        let worst = || self.imagine(scope, &envelope.worst);
        self.is_brief_enough(among, scope, &best, &envelope.best, envelope.worst.declared_bytes)
            .then(|| self.policy.ceiling(settled, &best, worst, &self.view, &scope.instance))
            .filter(|total| self.has_room(among, scope, &best, &envelope.best, *total))
    }

    /// All filters and all rules, for one job.
    fn rank(&self, among: Among, scope: &Scope, entry: &Entry) -> Option<Points> {
        let capable = self.worker.misfit(&scope.class.requirements, 0).is_none();
        if capable && self.passes(among, scope.class, Some(entry.id)) {
            self.score(among, scope, entry)
        } else {
            None
        }
    }

    /// The same for a job whose bucket has passed its filters.
    fn score(&self, among: Among, scope: &Scope, entry: &Entry) -> Option<Points> {
        if self.worker.memory_misfit(entry.traits.declared_bytes).is_some() {
            return None;
        }
        let (job, traits) = (self.view(scope, entry), &entry.traits);
        let passes = self.is_brief_enough(among, scope, &job, traits, traits.declared_bytes);
        let total = passes.then(|| self.total(scope, &job))?;
        among.admits(total).filter(|_| self.has_room(among, scope, &job, traits, total))
    }

    /// A job that is vetoed for memory is a runner-up, whether or not it has declared that memory.
    #[inline]
    fn has_room(
        &self,
        among: Among,
        scope: &Scope,
        job: &Job,
        traits: &Traits,
        total: Total,
    ) -> bool {
        match among {
            Among::Contending if total.vetoed => true,
            Among::Eligible | Among::Contending => self.room_hold(scope, job, traits).is_none(),
            Among::Startable | Among::Askable => true,
        }
    }

    /// The filters that see only a class. Slots are looked at for a job that backfills, if any may.
    fn passes(&self, among: Among, class: &Class, job: Option<JobId>) -> bool {
        let (cores, backfills) = (class.requirements.cores, self.window_secs.is_some());
        match among {
            Among::Eligible | Among::Contending => {
                self.worker.slots_hold(cores, job, backfills, self.now).is_none()
                    && self.barrier(class, None).is_none()
                    && !self.pool.effort.skips(class)
            }
            Among::Startable => self.barrier(class, None).is_none(),
            Among::Askable => class.has_inputs,
        }
    }

    /// The filters that go by a job's length. For a group, pass its best and the most that it declares.
    #[inline]
    fn is_brief_enough(
        &self,
        among: Among,
        scope: &Scope,
        job: &Job,
        traits: &Traits,
        declared_bytes: u64,
    ) -> bool {
        if self.window_secs.is_none() && !self.worker.metrics.owner_busy {
            return true;
        }
        let (id, cores) = (Some(JobId(job.id)), scope.class.requirements.cores);
        let has_slots = || {
            self.window_secs.is_none()
                || self.worker.slots_hold(cores, id, job.backfills, self.now).is_none()
        };
        let owner_allows = || self.owner_hold(scope, job, traits, declared_bytes).is_none();
        match among {
            Among::Eligible | Among::Contending => has_slots() && owner_allows(),
            Among::Startable => owner_allows(),
            Among::Askable => true,
        }
    }
}
