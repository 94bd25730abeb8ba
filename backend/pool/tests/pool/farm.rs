//! A farm around a real pool: a clock that jumps from event to event, pretend workers, and a
//! store in memory.

mod builders;
mod controls;
mod machine;
mod network;
mod planner;
mod store;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub(crate) use builders::{JobBuilder, derivation, evaluation, job, worker};
pub(crate) use machine::Machine;
pub(crate) use network::Network;
pub(crate) use planner::Upstream;
use store::Store;
use tally_model::explain::{Decision, Explanation, Hold};
use tally_model::record::{
    AttemptRecord, JobRecord, JobStatus, RunOptions, RunRecord, RunStatus, Terms,
};
use tally_model::{JobId, JobState, Outcome, ProjectId, RunId, RunState, Timestamp};
use tally_pool::{Pool, Projects, Refusal, Settings, Target};
use tally_protocol::api::{Queue, QueueFilter};
use tally_rules::Policy;

pub(crate) const GIB: u64 = 1 << 30;
const START: Timestamp = Timestamp::from_micros(1_700_000_000_000_000);

pub(crate) struct Farm {
    pub(crate) pool: Pool,
    pub(crate) now: Timestamp,
    pub(crate) store: Store,
    pub(crate) machines: Vec<Machine>,
    /// The warnings about the latest submission.
    pub(crate) warnings: Vec<String>,
    settings: Settings,
    truths: BTreeMap<JobId, JobBuilder>,
    /// Every derivation that has been defined, by name.
    recipes: BTreeMap<String, JobBuilder>,
    /// Whether the service gets round to planning.
    pub(crate) planning: bool,
    unplanned: Vec<JobId>,
    upstream: Upstream,
    /// The jobs that the activation filter has yet to answer about.
    pub(crate) activations: Vec<JobId>,
    pub(crate) wants_proposal: bool,
    /// Checked whenever the workers have heard from the pool.
    pub(crate) invariant: fn(&Self),
    /// If set, the next commit fails, and takes effect all the same or does not.
    pub(crate) doomed_commit: Option<bool>,
    wake_at: Option<Timestamp>,
    steps: usize,
}

/// Runs a scenario under each built-in policy.
pub(crate) fn under_every_policy(scenario: impl Fn(&mut Farm)) {
    under(Policy::built_in(), scenario);
}

/// Runs a scenario under each built-in policy that has a certain rule.
pub(crate) fn under_policies_with(rule: &str, scenario: impl Fn(&mut Farm)) {
    let has_it = |policy: &Policy| policy.enabled().any(|entry| entry.name() == rule);
    let policies = Vec::from_iter(Policy::built_in().into_iter().filter(has_it));
    assert!(!policies.is_empty(), "no policy has {rule}");
    under(policies, scenario);
}

fn under(policies: Vec<Policy>, scenario: impl Fn(&mut Farm)) {
    for policy in policies {
        println!("under {}", policy.name());
        scenario(&mut Farm::with(Settings { policy, ..Settings::default() }));
    }
}

fn new_pool(settings: &Settings) -> Pool {
    let mut pool = Pool::new(settings.clone());
    (1..)
        .zip(["one", "two", "three"])
        .for_each(|(id, name)| pool.name_project(ProjectId(id), name));
    pool
}

impl Farm {
    pub(crate) fn new() -> Self {
        Self::with(Settings::default())
    }

    pub(crate) fn with(settings: Settings) -> Self {
        Self {
            pool: new_pool(&settings),
            now: START,
            store: Store::default(),
            machines: Vec::new(),
            warnings: Vec::new(),
            settings,
            truths: BTreeMap::new(),
            recipes: BTreeMap::new(),
            planning: true,
            unplanned: Vec::new(),
            upstream: Upstream::Well,
            activations: Vec::new(),
            wants_proposal: false,
            invariant: |_| {},
            doomed_commit: None,
            wake_at: None,
            steps: 0,
        }
    }

    pub(crate) fn add(&mut self, machine: Machine) {
        self.machines.push(machine);
        self.settle();
    }

    /// Changes a worker, which then calls if it is connected.
    pub(crate) fn change(&mut self, name: &str, change: impl FnOnce(&mut Machine)) {
        let machine = self.machines.iter_mut().find(|machine| machine.info.name == name).unwrap();
        change(machine);
        machine.has_news = true;
        self.settle();
    }

    /// Submits jobs, each after those that it needs, in slices of 50.
    pub(crate) fn submit(&mut self, jobs: impl IntoIterator<Item = JobBuilder>) -> RunId {
        self.submit_to(ProjectId(1), jobs)
    }

    pub(crate) fn submit_to(
        &mut self,
        project: ProjectId,
        jobs: impl IntoIterator<Item = JobBuilder>,
    ) -> RunId {
        self.submit_on(project, Terms::default(), jobs)
    }

    pub(crate) fn submit_on(
        &mut self,
        project: ProjectId,
        terms: Terms,
        jobs: impl IntoIterator<Item = JobBuilder>,
    ) -> RunId {
        let run = self.stage_run(
            project,
            RunOptions::default(),
            RunStatus { terms, ..RunStatus::default() },
        );
        let mut ids = BTreeMap::new();
        let mut records = Vec::new();
        for job in jobs {
            let id = self.pool.allot_jobs(1);
            let needs = job.needs.iter().map(|name| ids[name]).collect();
            let definition = job.definition.clone().into();
            records.push(JobRecord {
                id,
                run,
                project,
                needs,
                definition,
                status: JobStatus::default(),
            });
            ids.insert(job.definition.name.clone(), id);
            self.truths.insert(id, job);
        }
        for slice in records.chunks(50) {
            self.pool.stage_jobs(run, slice.into()).unwrap();
        }
        self.warnings = self.pool.open_run(run, self.now).unwrap();
        self.settle();
        run
    }

    fn stage_run(&mut self, project: ProjectId, options: RunOptions, status: RunStatus) -> RunId {
        let (id, submitter) = (self.pool.allot_run(), "test".into());

        self.pool.stage_run(RunRecord {
            id,
            project,
            task: None,
            submitter,
            created_at: self.now,
            options,
            status,
        });
        id
    }

    /// Runs a job to its end, so that its package has a history.
    pub(crate) fn teach(&mut self, job: JobBuilder) {
        let run = self.submit([job]);
        assert_eq!(self.finish(run), RunState::Succeeded);
    }

    pub(crate) fn cancel(&mut self, target: Target) -> Result<u64, Refusal> {
        self.command(|pool, now| pool.cancel(target, |_| true, now))
    }

    pub(crate) fn prioritize(&mut self, target: Target, on: bool) -> Result<u64, Refusal> {
        self.command(|pool, _| pool.prioritize(target, on))
    }

    pub(crate) fn retry(&mut self, target: Target) -> Result<u64, Refusal> {
        let run = match target {
            Target::Job(id) => self.store.jobs[&id].run,
            Target::Run(id) => id,
        };
        let stored = self.store.run_with_jobs(run);
        self.command(|pool, now| pool.retry(target, |_| true, Some(stored), now))
    }

    /// Retries as a member of this run's project would.
    pub(crate) fn retry_in(&mut self, run: RunId, target: Target) -> Result<u64, Refusal> {
        let (record, jobs) = self.store.run_with_jobs(run);
        let project = record.project;
        self.command(|pool, now| pool.retry(target, |it| it == project, Some((record, jobs)), now))
    }

    pub(crate) fn set_policy(&mut self, policy: Policy) {
        self.settings.policy = policy.clone();
        self.command(|pool, _| pool.set_policy(policy));
    }

    pub(crate) fn command<R>(&mut self, command: impl FnOnce(&mut Pool, Timestamp) -> R) -> R {
        let result = command(&mut self.pool, self.now);
        self.settle();
        result
    }

    pub(crate) fn save_checkpoint(&mut self) {
        self.store.checkpoint = Some(serde_json::to_string(&self.pool.checkpoint()).unwrap());
    }

    /// Drops the pool, and starts another from the store.
    pub(crate) fn restart_service(&mut self) {
        self.pool = new_pool(&self.settings);
        let checkpoint = self.store.checkpoint.as_ref().map(|it| serde_json::from_str(it).unwrap());
        let known = checkpoint.map(|it| self.pool.load_checkpoint(it)).unwrap_or_default();
        let unlearned = self.store.attempts.range(known.first_unlearned()..);
        unlearned.for_each(|(_, attempt)| self.pool.catch_up(&known, attempt));
        self.unplanned.clear();
        (self.activations, self.wants_proposal) = Default::default();
        let saved = self.store.saved();
        for (run, jobs) in saved.runs.iter().map(|run| self.store.run_with_jobs(run.id)) {
            self.pool.restore_run(run, jobs, self.now);
        }
        self.pool.restore(saved, self.now);
        self.machines.iter_mut().for_each(|machine| machine.has_news = true);
        self.settle();
    }

    /// Exchanges calls and replies until nobody has news. No time passes.
    pub(crate) fn settle(&mut self) {
        for _ in 0..10_000 {
            let mut due = BTreeSet::new();
            for machine in
                self.machines.iter_mut().filter(|machine| machine.connected && machine.has_news)
            {
                machine.id = self.pool.poll(&machine.poll(self.now), self.now).ok();
                due.extend(machine.id);
            }
            let effects = self.pool.settle(self.now);
            for job in &effects.changes.new_jobs {
                self.truths.entry(job.id).or_insert_with(|| {
                    self.recipes
                        .get(&job.definition.name)
                        .cloned()
                        .unwrap_or_else(|| builders::job(&job.definition.name))
                });
            }
            self.unplanned.extend(effects.unplanned);
            self.activations.extend(effects.activations);
            self.wants_proposal |= effects.wants_proposal;
            if let Some(takes_effect) = self.doomed_commit.take() {
                self.store.commit(if takes_effect { effects.changes } else { Default::default() });
                return self.restart_service();
            }
            self.store.commit(effects.changes);
            self.wake_at = effects.wake_at;
            self.check_invariants();

            due.extend(effects.woken);
            for machine in self.machines.iter_mut().filter(|machine| machine.connected) {
                if let Some(id) = machine.id.filter(|id| due.contains(id)) {
                    machine.obey(self.pool.reply(id, machine.sequence), &self.truths, self.now);
                }
            }
            (self.invariant)(self);
            let news = self.machines.iter().any(|machine| machine.connected && machine.has_news);
            if !self.plan_what_waits() && !news && self.wake_at != Some(self.now) {
                return;
            }
        }
        panic!("the farm does not come to rest");
    }

    /// A large farm is checked at intervals, since each check scores every job on every worker.
    fn check_invariants(&mut self) {
        self.steps += 1;
        if self.steps.is_multiple_of(1 + self.truths.len().pow(2) / 5000) {
            self.pool
                .check_invariants(self.now)
                .unwrap_or_else(|fault| panic!("at {} s: {fault}", self.secs()));
        }
    }

    pub(crate) fn advance(&mut self, secs: f64) {
        let until = self.now + Duration::from_secs_f64(secs);
        while self.now < until {
            self.jump(until);
        }
    }

    /// Lets time pass until a run has ended.
    pub(crate) fn finish(&mut self, run: RunId) -> RunState {
        let limit = self.now + Duration::from_secs(86_400);
        while self.store.runs[&run].status.state == RunState::Running {
            assert!(
                self.now < limit,
                "run {run} is stuck: {:#?}",
                self.queue(&[1, 2], QueueFilter { limit: Some(3), ..QueueFilter::default() })
            );
            self.jump(limit);
        }
        self.store.runs[&run].status.state
    }

    fn jump(&mut self, limit: Timestamp) {
        let events = self.machines.iter().filter_map(Machine::next_event).chain(self.wake_at);
        self.now = events.fold(limit, Timestamp::min).max(self.now);
        self.machines.iter_mut().for_each(|machine| machine.advance(self.now));
        self.settle();
    }

    pub(crate) fn secs(&self) -> f64 {
        secs(self.now)
    }

    /// The latest job of this name.
    pub(crate) fn id(&self, name: &str) -> JobId {
        *self.truths.iter().rfind(|(_, job)| job.definition.name == name).unwrap().0
    }

    pub(crate) fn target(&self, name: &str) -> Target {
        Target::Job(self.id(name))
    }

    pub(crate) fn status(&self, name: &str) -> &JobStatus {
        &self.store.jobs[&self.id(name)].status
    }

    pub(crate) fn state(&self, name: &str) -> JobState {
        self.status(name).state
    }

    pub(crate) fn attempts(&self, name: &str) -> Vec<&AttemptRecord> {
        let id = self.id(name);
        self.store.attempts.values().filter(|attempt| attempt.job == id).collect()
    }

    pub(crate) fn outcomes(&self, name: &str) -> Vec<Outcome> {
        self.attempts(name)
            .iter()
            .filter_map(|attempt| Some(attempt.end.as_ref()?.outcome))
            .collect()
    }

    /// The decision behind a job's latest attempt.
    pub(crate) fn decision(&self, name: &str) -> &Decision {
        &self.store.decisions[&self.attempts(name).last().expect("the job has started").id]
    }

    pub(crate) fn started_secs(&self, name: &str) -> f64 {
        secs(self.attempts(name).last().unwrap().started_at)
    }

    /// The names of the running jobs, by id.
    pub(crate) fn running(&self) -> Vec<&str> {
        let running = self.store.jobs.values().filter(|job| job.status.state == JobState::Running);
        running.map(|job| job.definition.name.as_str()).collect()
    }

    pub(crate) fn queue(&self, visible: &[i64], filter: QueueFilter) -> Queue {
        self.pool.queue(&projects(visible), &filter, self.now)
    }

    pub(crate) fn explain(&self, name: &str) -> Explanation {
        self.pool.explain(self.id(name), |_| true, self.now).expect("the job is waiting")
    }

    /// What holds a job on the worker that is nearest to taking it.
    pub(crate) fn hold(&self, name: &str) -> Hold {
        self.explain(name).holds.remove(0).hold
    }
}

pub(crate) fn projects(ids: &[i64]) -> Projects {
    ids.iter().map(|id| (ProjectId(*id), format!("project {id}"))).collect()
}

fn secs(time: Timestamp) -> f64 {
    time.since(START).as_secs_f64()
}
