//! The world around the pool: a clock that jumps from event to event, runs that arrive, and
//! pretend workers.

mod disk;
mod forecasts;
mod history;
mod machine;
mod outages;
mod running;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Duration;

pub use forecasts::JudgedForecast;
use machine::Machine;
use tally_model::record::{JobRecord, JobStatus, RunOptions, RunRecord, RunStatus, Terms};
use tally_model::units::Span;
use tally_model::{JobState, Outcome, Timestamp};
use tally_pool::{Pool, ProjectSettings, Settings, Target};
use tally_rules::Policy;

use crate::scenario::{Arrival, job_id, job_position};
use crate::schedule::Attempt;
use crate::{Error, ProjectTerms, Scenario, Schedule};

const YEAR_SECS: u64 = 365 * 86_400;
/// The pool's time when the world's is zero.
const EPOCH: Timestamp = Timestamp::from_micros(1_700_000_000_000_000);
/// What is due later than this never happens.
const END_OF_TIME: Duration = Duration::from_secs(1000 * YEAR_SECS);
/// A lease that outlasts any simulation, so that workers need no heartbeats.
const ENDLESS: Duration = Duration::from_secs(10_000 * YEAR_SECS);

/// After this many kills of one job on an otherwise idle farm, its policy will not place it better.
const MAX_LONELY_KILLS: u32 = 200;
/// Bounds the memory and time of a simulation in which jobs are retried without end.
const MAX_RETRIES: usize = 1_000_000;
/// Bounds the steps in a row in which no run arrives, and no attempt starts or ends.
const MAX_IDLE_STEPS: usize = 1_000_000;

impl Scenario {
    /// Runs the workload through a real pool. `progress` hears how many jobs have finished.
    ///
    /// The same inputs always give the same schedule. It fails if some job would never finish.
    pub fn simulate(
        &self,
        policy: &Policy,
        mut progress: impl FnMut(usize),
    ) -> Result<Schedule<'_>, Error> {
        self.simulate_while(policy, |jobs| {
            progress(jobs);
            ControlFlow::Continue(())
        })
    }

    /// The same, unless `progress` breaks it off.
    pub(crate) fn simulate_while(
        &self,
        policy: &Policy,
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Schedule<'_>, Error> {
        let mut world = World::new(self, policy);
        loop {
            world.settle()?;
            if progress(world.finished_jobs).is_break() {
                return Err(Error::Stuck("the simulation was broken off".into()));
            } else if world.finished_jobs == self.jobs.len() {
                // These were assigned ahead and handed back, so they never had a slot.
                world.attempts.retain(|attempt| attempt.outcome != Outcome::Deferred);
                let policy = policy.name().into();
                return Ok(Schedule { scenario: self, policy, attempts: world.attempts });
            }
            world.now = world.next_event().ok_or_else(|| world.standstill())?;
        }
    }
}

struct World<'a> {
    scenario: &'a Scenario,
    pool: Pool,
    now: Duration,
    wake_at: Option<Duration>,
    /// In the order of their ids in the pool.
    machines: Vec<Machine<'a>>,
    arrived_runs: usize,
    /// In the order of their ids in the pool. One that has not ended counts as lost at its start.
    attempts: Vec<Attempt>,
    unfinished: BTreeSet<usize>,
    finished_jobs: usize,
    lonely_kills: Vec<u32>,
    retries: usize,
    idle_steps: usize,
}

impl<'a> World<'a> {
    fn new(scenario: &'a Scenario, policy: &Policy) -> Self {
        let Scenario { fleet, projects, .. } = scenario;
        let shares =
            fleet.projects.iter().filter_map(|(name, &ProjectTerms { weight, max_running })| {
                Some((*projects.get(name)?, ProjectSettings { weight, max_running }))
            });
        let mut pool = Pool::new(Settings {
            resources: fleet.resources.clone(),
            max_running: fleet.max_running,
            projects: shares.collect(),
            examines_rules: false,
            policy: policy.clone(),
            lease: ENDLESS,
            stall_timeout: ENDLESS,
            max_attempts: u32::MAX,
            ..Settings::default()
        });
        projects.iter().for_each(|(name, id)| pool.name_project(*id, name));
        let now = scenario.runs[0].at;
        history::teach(&mut pool, scenario, EPOCH + now);
        let workers = 0..scenario.fleet.workers.len();
        let mut world = Self {
            scenario,
            pool,
            now,
            wake_at: None,
            machines: workers.map(|position| Machine::new(scenario, position)).collect(),
            arrived_runs: 0,
            attempts: Vec::new(),
            unfinished: BTreeSet::new(),
            finished_jobs: 0,
            lonely_kills: vec![0; scenario.jobs.len()],
            retries: 0,
            idle_steps: 0,
        };
        // Even a worker that is down from the start is known, so that explanations name it.
        world.machines.iter_mut().for_each(|it| _ = it.call(&mut world.pool, EPOCH + now));
        world
    }

    /// Lets all that is due happen, and exchanges calls and replies until nobody has news.
    fn settle(&mut self) -> Result<(), Error> {
        let (now, time) = (self.now, EPOCH + self.now);
        loop {
            self.idle_steps += 1;
            let (mut due, mut ended) = (BTreeSet::new(), Vec::new());
            for (position, machine) in self.machines.iter_mut().enumerate() {
                machine.advance(now, &mut ended);
                if machine.call(&mut self.pool, time) {
                    due.insert(position);
                }
            }
            for (id, attempt) in ended {
                self.attempts[id.0 as usize - 1] = attempt;
                self.watch_retries(&attempt)?;
            }
            while let Some(run) = self.next_run().filter(|run| run.at <= now) {
                self.submit(run);
            }

            let effects = self.pool.settle(time);
            self.wake_at = effects.wake_at.map(|time| time.since(EPOCH));
            for (record, _) in &effects.changes.new_attempts {
                let (job, worker) = (job_position(record.job), record.worker.0 as usize - 1);
                let (start, end, outcome) = (now, now, Outcome::Lost);
                self.attempts.push(Attempt {
                    job,
                    worker,
                    start,
                    end,
                    done: now,
                    outcome,
                    downloaded_bytes: 0,
                });
            }
            for (id, status) in &effects.changes.jobs {
                if status.state.is_finished() && self.unfinished.remove(&job_position(*id)) {
                    self.finished_jobs += 1;
                }
            }
            due.extend(effects.woken.iter().map(|worker| worker.0 as usize - 1));
            for position in due {
                self.machines[position].hear(&self.pool, now);
            }

            if !effects.changes.jobs.is_empty() {
                self.idle_steps = 0;
            } else if self.idle_steps > MAX_IDLE_STEPS {
                return Err(self.standstill());
            }
            if !self.machines.iter().any(Machine::has_news)
                && self.next_event().is_none_or(|next| next > now)
            {
                return Ok(());
            }
        }
    }

    fn next_run(&self) -> Option<&'a Arrival> {
        self.scenario.runs.get(self.arrived_runs)
    }

    fn next_event(&self) -> Option<Duration> {
        let events = self.machines.iter().filter_map(Machine::next_event);
        let next = events.chain(self.wake_at).chain(self.next_run().map(|run| run.at)).min()?;
        (next < END_OF_TIME).then_some(next.max(self.now))
    }

    fn submit(&mut self, run: &Arrival) {
        let (pool, time) = (&mut self.pool, EPOCH + self.now);
        let (id, project) = (pool.allot_run(), run.project);
        pool.allot_jobs(run.jobs.len());
        pool.stage_run(RunRecord {
            id,
            project,
            task: run.task.clone(),
            submitter: String::new(),
            created_at: time,
            options: RunOptions { build_request: run.build_request, ..RunOptions::default() },
            status: RunStatus {
                terms: Terms { priority: run.priority, ..Terms::default() },
                ..RunStatus::default()
            },
        });
        let jobs = run.jobs.clone().zip(&self.scenario.jobs[run.jobs.clone()]);
        let records = jobs.map(|(position, job)| JobRecord {
            id: job_id(position),
            run: id,
            project,
            needs: job.needs.iter().copied().map(job_id).collect(),
            definition: job.definition.clone(),
            status: JobStatus::default(),
        });
        pool.stage_jobs(id, records.collect()).expect("the run is staged");
        pool.open_run(id, time).expect("the run is staged");
        if run.prioritized {
            pool.prioritize(Target::Run(id), true).expect("the run is open");
        }
        self.unfinished.extend(run.jobs.clone());
        (self.arrived_runs, self.idle_steps) = (self.arrived_runs + 1, 0);
    }

    /// Gives up on a job that is retried with no prospect of success.
    fn watch_retries(&mut self, attempt: &Attempt) -> Result<(), Error> {
        if !matches!(attempt.outcome, Outcome::OutOfMemory | Outcome::Lost) {
            return Ok(());
        }
        // A kill that takes no time would be repeated for ever, whatever else is going on.
        let lonely = attempt.outcome == Outcome::OutOfMemory
            && (attempt.start == attempt.end
                || (self.next_run().is_none() && self.machines.iter().all(Machine::is_at_rest)));
        self.lonely_kills[attempt.job] += u32::from(lonely);
        self.retries += 1;
        let worker = &self.scenario.fleet.workers[attempt.worker].name;
        let why = if self.lonely_kills[attempt.job] >= MAX_LONELY_KILLS {
            format!(
                "the policy keeps placing it on {worker:?}, where it is killed for memory; \
                 declare its `memory`, or use a policy that looks at memory"
            )
        } else if self.retries >= MAX_RETRIES {
            format!("{MAX_RETRIES} attempts were killed or lost, the latest on {worker:?}")
        } else {
            return Ok(());
        };
        Err(Error::Stuck(format!("{} does not finish: {why}", self.scenario.describe(attempt.job))))
    }

    /// Why nothing more will happen, in the pool's own words where it has any.
    fn standstill(&self) -> Error {
        let queued = self.unfinished.iter().find_map(|job| {
            let explanation = self.pool.explain(job_id(*job), |_| true, EPOCH + self.now)?;
            (explanation.state == JobState::Queued).then_some((*job, explanation.summary))
        });
        Error::Stuck(match queued {
            Some((job, summary)) => {
                format!("{} never starts. {summary}", self.scenario.describe(job))
            }
            None => format!("the workload has not ended after {}", Span(self.now)),
        })
    }
}
