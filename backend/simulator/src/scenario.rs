//! A workload and a fleet that have been checked, and laid out as the pool takes them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tally_model::nix::{DerivationWork, Limits, StorePath};
use tally_model::record::{Ability, JobDefinition, Work};
use tally_model::spec::{Command, Demands, JobSpec, RunSpec};
use tally_model::units::{Size, Span};
use tally_model::{JobId, ProjectId};

use crate::error::{MAX_SECS, check_range};
use crate::{Error, Fleet, Job, PastBuild, Recorded, Run, Worker, Workload};

/// No size counts for more than an exabyte, so that sums of a few cannot overflow.
const MAX_BYTES: f64 = 1e18;

/// Something to simulate, under any number of policies.
#[derive(Debug)]
pub struct Scenario {
    pub(crate) fleet: Fleet,
    pub(crate) history: Vec<PastBuild>,
    /// In order of arrival, which is that of their ids in the pool.
    pub(crate) runs: Vec<Arrival>,
    /// In order of arrival, and each after all that it needs.
    pub(crate) jobs: Vec<Node>,
    /// Every system that a job asks for.
    pub(crate) systems: Vec<String>,
    pub(crate) projects: BTreeMap<String, ProjectId>,
}

/// A run of the workload, as it arrives at the pool.
#[derive(Debug)]
pub(crate) struct Arrival {
    /// Its place in the workload.
    pub(crate) index: usize,
    pub(crate) at: Duration,
    pub(crate) project: ProjectId,
    pub(crate) task: Option<String>,
    pub(crate) prioritized: bool,
    pub(crate) priority: i32,
    pub(crate) build_request: bool,
    pub(crate) jobs: Range<usize>,
}

/// A job of the workload, with its place in the graph.
#[derive(Debug)]
pub(crate) struct Node {
    /// Its run's place in [`Scenario::runs`].
    pub(crate) run: usize,
    pub(crate) needs: Vec<usize>,
    pub(crate) definition: Arc<JobDefinition>,
    pub(crate) recorded: Recorded,
}

pub(crate) fn job_id(position: usize) -> JobId {
    JobId(position as i64 + 1)
}

pub(crate) fn job_position(id: JobId) -> usize {
    id.0 as usize - 1
}

/// The path that stands for a job's output.
pub(crate) fn output_path(position: usize) -> StorePath {
    made_up_path(position, "out")
}

fn made_up_path(position: usize, name: &str) -> StorePath {
    StorePath::from_base_name(&format!("{position:032}-{name}")).expect("digits make a hash")
}

impl Scenario {
    /// Puts a workload on a fleet, or else on its own.
    ///
    /// It fails on the first mistake in either, or job that no worker could ever finish.
    pub fn new(workload: Workload, fleet: Option<Fleet>) -> Result<Self, Error> {
        let Workload { history, runs, fleet: own_fleet } = workload;
        let fleet = fleet.or(own_fleet).ok_or_else(|| {
            Error::Input("the workload has no fleet of its own; name one with --fleet".into())
        })?;
        fleet.check()?;
        for (index, PastBuild { secs, peak_bytes, output_bytes, .. }) in history.iter().enumerate()
        {
            Recorded { secs: *secs, peak_bytes: *peak_bytes, output_bytes: *output_bytes }
                .check()
                .map_err(|problem| Error::at(format!("history[{index}]"), problem))?;
        }
        let systems = runs.iter().flat_map(|run| &run.jobs).filter_map(|job| job.system.clone());
        let systems = BTreeSet::from_iter(systems).into_iter().collect();
        let mut scenario = Self {
            fleet,
            history,
            runs: Vec::new(),
            jobs: Vec::new(),
            systems,
            projects: BTreeMap::new(),
        };

        let mut runs: Vec<_> = runs.into_iter().enumerate().collect();
        runs.retain(|(_, run)| !run.jobs.is_empty());
        runs.sort_by(|(_, left), (_, right)| left.at_secs.total_cmp(&right.at_secs));
        let mut misfit = None;
        for (index, run) in runs {
            let unused = ProjectId(scenario.projects.len() as i64 + 1);
            let name = run.project.clone().unwrap_or_else(|| "default".into());
            let project = *scenario.projects.entry(name).or_insert(unused);
            misfit = misfit.or_else(|| {
                run.jobs.iter().find_map(|it| it.check_fit(index, &scenario.fleet).err())
            });
            scenario
                .add_run(index, project, run)
                .map_err(|problem| Error::at(format!("run {index}"), problem))?;
        }
        if scenario.jobs.is_empty() {
            return Err(Error::Input("the workload has no jobs".into()));
        }
        misfit.map_or(Ok(scenario), Err)
    }

    /// How many jobs there are.
    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    /// Names a job in a sentence.
    pub(crate) fn describe(&self, job: usize) -> String {
        let Node { run, definition, .. } = &self.jobs[job];
        format!("job {:?} of run {}", definition.name, self.runs[*run].index)
    }

    fn add_run(&mut self, index: usize, project: ProjectId, run: Run) -> Result<(), String> {
        check_range("at_secs", run.at_secs, 0.0..=MAX_SECS)?;
        let truths: Vec<_> = run.jobs.iter().map(|job| job.recorded).collect();
        // The service's own planner, so that jobs are checked and numbered as in a real farm.
        let spec = RunSpec {
            jobs: run.jobs.into_iter().map(Job::spec).collect(),
            priority: Some(run.priority),
            ..RunSpec::default()
        };
        let plan = spec.plan().map_err(|mistake| mistake.to_string())?;

        let (first, has_transfers) = (self.jobs.len(), self.fleet.has_transfers());
        let mut positions = vec![0; truths.len()];
        for planned in plan.jobs {
            let (mut definition, recorded) = (planned.definition, truths[planned.position]);
            recorded.check().map_err(|problem| format!("job {:?}: {problem}", definition.name))?;
            let position = self.jobs.len();
            positions[planned.position] = position;
            let needs: Vec<_> = planned.needs.iter().map(|need| positions[*need]).collect();
            // As a derivation, it shares its package's history with the jobs of other projects.
            definition.requirements.ability = Ability::Builds;
            definition.work = Work::Derivation(DerivationWork {
                outage: None,
                wanted: Default::default(),
                derivation: made_up_path(position, "job.drv"),
                resolved: None,
                outputs: [("out".into(), output_path(position))].into(),
                inputs: needs.iter().filter(|_| has_transfers).copied().map(output_path).collect(),
                builtin: false,
                max_silence: None,
                failed_in: None,
                own_limits: Limits::new(definition.timeout, None),
            });
            let definition = definition.into();
            self.jobs.push(Node { run: self.runs.len(), needs, definition, recorded });
        }
        self.runs.push(Arrival {
            index,
            at: Span::from_secs(run.at_secs).0,
            project,
            task: run.task,
            prioritized: run.prioritized,
            priority: run.priority,
            build_request: run.build_request,
            jobs: first..self.jobs.len(),
        });
        Ok(())
    }
}

impl fmt::Display for Scenario {
    /// Its size, in a sentence.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} in {}, on {} with {}. No schedule can take less than {}.",
            count(self.jobs.len() as u64, "job"),
            count(self.runs.len() as u64, "run"),
            count(self.fleet.workers.len() as u64, "worker"),
            count(self.fleet.slots(), "slot"),
            Span::from_secs(self.lower_bound_secs()),
        )
    }
}

/// Such as "1 job" or "2 jobs".
pub(crate) fn count(number: u64, noun: &str) -> String {
    if number == 1 { format!("1 {noun}") } else { format!("{number} {noun}s") }
}

impl Node {
    pub(crate) fn cores(&self) -> u32 {
        self.definition.requirements.cores
    }
}

impl Recorded {
    fn check(self) -> Result<(), String> {
        check_range("secs", self.secs, 0.0..=MAX_SECS)?;
        [("peak_bytes", self.peak_bytes), ("output_bytes", self.output_bytes)]
            .into_iter()
            .try_for_each(|(field, bytes)| {
                check_range(field, bytes.map(|bytes| bytes as f64), 0.0..=MAX_BYTES)
            })
    }
}

impl Job {
    fn check_fit(&self, run: usize, fleet: &Fleet) -> Result<(), Error> {
        let mut reasons = BTreeMap::<String, usize>::new();
        for worker in &fleet.workers {
            let Some(reason) = self.misfit(worker, fleet) else { return Ok(()) };
            *reasons.entry(reason).or_default() += 1;
        }
        let counted = reasons.iter().map(|(reason, count)| match count {
            1 => format!("1 worker has {reason}"),
            _ => format!("{count} workers have {reason}"),
        });
        let (name, why) = (&self.name, counted.collect::<Vec<_>>().join(", and "));
        Err(Error::Stuck(format!(
            "job {name:?} of run {run} can never finish on this fleet: {why}"
        )))
    }

    /// What an idle worker has, or lacks, that keeps this job from succeeding there.
    pub(crate) fn misfit(&self, worker: &Worker, fleet: &Fleet) -> Option<String> {
        let need_bytes = self.memory.map(|size| size.0).max(self.recorded.peak_bytes).unwrap_or(0);
        let lacked =
            |system: &&String| !worker.systems.is_empty() && !worker.systems.contains(system);
        let is_scarce = |(name, count): &(&String, &u32)| {
            *count > fleet.resources.get(*name).or(worker.resources.get(*name)).unwrap_or(&0)
        };
        let is_listed = self.workers.is_empty() || self.workers.contains(&worker.name);
        if let Some(system) = self.system.iter().find(lacked) {
            Some(format!("no system {system:?}"))
        } else if let Some(feature) = self.features.iter().find(|it| !worker.features.contains(it))
        {
            Some(format!("no feature {feature:?}"))
        } else if let Some(feature) =
            worker.mandatory_features.iter().find(|it| !self.features.contains(it))
        {
            Some(format!("the mandatory feature {feature:?}"))
        } else if let Some(cores) = self.cores.filter(|cores| *cores > worker.slots) {
            Some(format!("fewer than {cores} slots"))
        } else if let Some((name, count)) = self.resources.iter().find(is_scarce) {
            Some(format!("fewer than {count} of {name:?}"))
        } else if !is_listed || self.avoid.contains(&worker.name) {
            Some("a name that it does not allow".into())
        } else {
            let too_little = worker.memory_bytes.is_some_and(|total| total < need_bytes);
            too_little.then(|| format!("less than {} of memory", Size(need_bytes)))
        }
    }

    fn spec(self) -> JobSpec {
        let Self { name, package, needs, system, memory, cores, timeout, .. } = self;
        let demands = Demands {
            memory,
            cores,
            timeout,
            system,
            features: Some(self.features),
            resources: Some(self.resources),
            workers: Some(self.workers),
            avoid: Some(self.avoid),
            prefer: Some(self.prefer),
            programs: None,
            labels: Some(self.labels),
        };
        let command = Command::Program(vec!["true".into()]);
        JobSpec { name, command, needs, package, demands, ..JobSpec::default() }
    }
}
