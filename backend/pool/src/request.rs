//! One worker's request for work: the views that the rules get, and the search for the best job.

use std::cell::Cell;
use std::cmp::Reverse;

use tally_protocol::{JobId, JobKind, Timestamp, WorkerId};
use tally_rules::{Instance, Job, Kind, Points, Policy, Rule, Score, SubstitutionFit, Total};

use crate::Pool;
use crate::fleet::Worker;
use crate::queue::{BestFirst, Class, Entry, Envelope, Traits, Tree};

/// The queue as it looks from one worker at one time.
pub(crate) struct Request<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) worker: &'a Worker,
    pub(crate) now: Timestamp,
    /// The worker as the rules see it.
    view: tally_rules::Worker,
    instance: Instance,
    best_cpu_score: f64,
    policy: &'a Policy,
    /// How many more subtrees a search may look at, if it is one that may give up.
    allowance: Option<&'a Cell<u32>>,
}

/// The part of the views that all jobs of a bucket share.
pub(crate) struct Scope<'a> {
    pub(crate) class: &'a Class,
    pub(crate) instance: Instance,
    job: Job,
    guess_cap_bytes: u64,
}

/// Which jobs a ranking is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Among {
    /// Those that the worker may start now.
    Eligible,
    /// Those that would be eligible if it had the slots.
    Startable,
    /// Those with inputs that it could start some time, whatever holds them now.
    Askable,
}

impl Among {
    fn admits(self, total: Total) -> Option<Points> {
        (self == Self::Askable || total.is_eligible()).then_some(total.points)
    }
}

impl Pool {
    pub(crate) fn request<'a>(&'a self, worker: &'a Worker, now: Timestamp) -> Request<'a> {
        let (farm, counts) = (&self.farm, self.fleet.counts);
        let instance = Instance {
            workers: counts.workers,
            idle_workers: counts.idle_workers,
            downloads: counts.downloads,
            download_slots: self.settings.download_slots,
            uploads: counts.uploads,
            upload_slots: self.settings.upload_slots,
            running_secs: self.fleet.running_secs(None),
            mean_wait_secs: farm.mean_wait_secs,
            mean_missing_bytes: farm.mean_missing_bytes,
            mean_missing_paths: farm.mean_missing_paths,
            median_build_secs: farm.median_build_secs,
            mean_peak_bytes: farm.mean_peak_bytes,
            mean_fetch_secs: farm.mean_fetch_secs,
            mean_eval_secs: farm.mean_eval_secs,
            storage_read_bps: farm.storage_read_bps,
            storage_write_bps: farm.storage_write_bps,
            path_secs: farm.path_secs,
            substitution_fit: farm.substitution_fit.map(|fit| SubstitutionFit {
                secs_per_output: fit.secs_per_output,
                secs_per_mb: fit.secs_per_mb,
            }),
        };
        Request {
            pool: self,
            worker,
            now,
            view: worker.load.view,
            instance,
            best_cpu_score: self.fleet.best_cpu_score(),
            policy: &self.settings.policy,
            allowance: None,
        }
    }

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
    /// The same request from the worker once it has nothing to do.
    pub(crate) fn when_idle(&self) -> Self {
        Self { view: self.worker.view_when_idle(), ..*self }
    }

    /// The same request under another policy. Its rankings are wrong once they use up the allowance.
    pub(crate) fn under(&self, policy: &'a Policy, allowance: &'a Cell<u32>) -> Self {
        Self { policy, allowance: Some(allowance), ..*self }
    }

    pub(crate) fn scope<'c>(&self, class: &'c Class) -> Scope<'c> {
        let fleet = &self.pool.fleet;
        let guess_cap_bytes = fleet.guess_cap_bytes(&class.requirements);
        let mean_peak_bytes = self.instance.mean_peak_bytes.map(|mean| mean.min(guess_cap_bytes));
        let job = Job {
            kind: match class.kind {
                JobKind::Build => Kind::Build,
                JobKind::Substitution => Kind::Substitution,
                JobKind::Fetch => Kind::Fetch,
                JobKind::Evaluation => Kind::Evaluation,
            },
            prioritized: class.urgency.prioritized,
            build_request: class.urgency.build_request,
            imported: class.urgency.imported,
            builtin: class.details.builtin,
            fetches: class.details.fetches,
            outputs: class.details.outputs,
            fetch_secs: class.details.fetch.map(|time| time.as_secs_f64()),
            eval_secs: class.details.evaluation.map(|time| time.as_secs_f64()),
            missing_bytes: (!class.has_inputs).then_some(0),
            missing_paths: (!class.has_inputs).then_some(0),
            project_running_secs: fleet.running_secs(Some(class.project)),
            ..Job::default()
        };
        Scope {
            class,
            instance: Instance { mean_peak_bytes, ..self.instance },
            job,
            guess_cap_bytes,
        }
    }

    /// A job of the bucket with these traits, about which the worker has said nothing.
    pub(crate) fn imagine(&self, scope: &Scope, traits: &Traits) -> Job {
        let waited_micros =
            self.now.micros().saturating_sub(traits.ready_at.micros()).max(0).unsigned_abs();
        let round_micros = u64::try_from(self.pool.settings.round.as_micros()).unwrap_or(u64::MAX);
        let peak_bytes =
            traits.learned_peak_bytes.min(scope.guess_cap_bytes).max(traits.declared_bytes);
        Job {
            waited_secs: waited_micros as f64 / 1e6,
            rounds: waited_micros.checked_div(round_micros).unwrap_or(u64::MAX),
            build_secs: scope.class.known_time.then_some(traits.build_secs),
            built_cpu_score: scope.class.known_cpu_score.then_some(traits.built_cpu_score),
            peak_bytes: scope.class.known_peak.then_some(peak_bytes),
            kill_rate: traits.kill_rate,
            output_bytes: traits.output_bytes,
            chain_secs: traits.chain.0 as f64 / self.best_cpu_score,
            run_left_secs: traits.run_left as f64 / self.best_cpu_score,
            ..scope.job
        }
    }

    /// A real job, with what the worker has reported of it.
    pub(crate) fn view(&self, scope: &Scope, entry: &Entry) -> Job {
        let mut job = Job { id: entry.id.0, ..self.imagine(scope, &entry.traits) };
        if let Some(answer) = self.worker.reports.answer(entry.id) {
            job.missing_bytes = Some(answer.missing_bytes);
            job.missing_paths = Some(answer.missing_paths);
            job.outputs_present = answer.outputs_present;
        }
        job.elsewhere_secs = self.worker.alternative(entry.id).map(|alternative| alternative.secs);
        job
    }

    /// The scope and view of a job in the queue.
    pub(crate) fn look_up(&self, id: JobId) -> Option<(Scope<'a>, Job)> {
        let (class, entry) = self.pool.queue.get(id)?;
        let scope = self.scope(class);
        let job = self.view(&scope, entry);
        Some((scope, job))
    }

    pub(crate) fn total(&self, scope: &Scope, job: &Job) -> Total {
        self.policy.total(job, &self.view, &scope.instance)
    }

    pub(crate) fn scores(
        &self,
        scope: &Scope,
        job: &Job,
    ) -> impl Iterator<Item = (&'static Rule, Score)> {
        self.policy.scores(job, &self.view, &scope.instance)
    }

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
        let mut singular: Vec<_> = worker.singular_jobs().collect();
        singular.sort_unstable();
        singular.dedup();
        let left_out = singular.clone();
        let stands_out = move |id| left_out.binary_search(&id).is_ok();

        let buckets = self.capable_buckets().filter(|(class, _)| self.passes(among, class, None));
        let mut search = BestFirst::new(
            buckets.map(|(class, tree)| (self.scope(class), tree)),
            move |scope: &Scope, envelope: &Envelope| among.admits(self.ceiling(scope, envelope)?),
            move |scope: &Scope, entry: &Entry| {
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

    fn ceiling(&self, scope: &Scope, envelope: &Envelope) -> Option<Total> {
        if let Some(allowance) = self.allowance {
            allowance.set(allowance.get().checked_sub(1)?);
        }
        if self.worker.memory_misfit(envelope.best.declared_bytes).is_some() {
            return None;
        }
        let (best, worst) =
            (self.imagine(scope, &envelope.best), || self.imagine(scope, &envelope.worst));
        Some(self.policy.ceiling(&best, worst, &self.view, &scope.instance))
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
        among.admits(self.total(scope, &self.view(scope, entry)))
    }

    fn passes(&self, among: Among, class: &Class, job: Option<JobId>) -> bool {
        let has_resources =
            || self.pool.fleet.resources.hold(&class.requirements.resources).is_none();
        match among {
            Among::Eligible => {
                has_resources() && self.worker.slots_hold(class.requirements.cores, job).is_none()
            }
            Among::Startable => has_resources(),
            Among::Askable => class.has_inputs,
        }
    }
}
