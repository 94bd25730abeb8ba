//! A farm's own history as a workload.

mod speeds;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tally_estimator::split_history_key;
use tally_model::record::{AttemptEnd, AttemptRecord, JobRecord, Placement, RunRecord};
use tally_model::units::Size;
use tally_model::{JobId, JobKind, JobState, Timestamp};
use tally_protocol::api;

use crate::{CPU_SCORE_AT_SPEED_1, Fleet, Job, PastBuild, Recorded, Run, Worker, Workload};
use speeds::Speeds;

/// An evaluation sends its last targets just before it ends, and they may start meanwhile.
const FOUND_WITHIN: Duration = Duration::from_secs(1);

/// A run that has ended, as the farm stored it.
pub struct PastRun {
    pub project: String,
    pub record: RunRecord,
    pub jobs: Vec<JobRecord>,
    /// The attempt that succeeded, for each job that has one.
    pub attempts: HashMap<JobId, AttemptRecord>,
}

/// Runs to replay on today's workers, and how they really went.
pub struct Recording {
    pub workload: Workload,
    /// For each job of each run, how long after the run's submission it ended.
    pub(crate) real_secs: Vec<Vec<f64>>,
    /// When the first run was submitted.
    pub(crate) since: Timestamp,
}

/// A job that succeeded on a worker.
#[derive(Clone, Copy)]
struct Done<'a> {
    run: &'a PastRun,
    job: &'a JobRecord,
    attempt: &'a AttemptRecord,
    end: &'a AttemptEnd,
}

impl Recording {
    /// The runs come oldest first. The `earlier` ones only teach the estimator. `fleet` has the
    /// farm's limits, and gets the workers.
    pub fn new(
        earlier: &[PastRun],
        replayed: &[PastRun],
        workers: &[api::Worker],
        fleet: Fleet,
    ) -> Self {
        // A job that runs share counts for the first.
        let mut seen = HashSet::new();
        let runs = Vec::from_iter(
            earlier
                .iter()
                .chain(replayed)
                .map(|run| Vec::from_iter(run.done().filter(|done| seen.insert(done.job.id)))),
        );
        let all = Vec::from_iter(runs.iter().flatten().copied());
        let (speeds, mut packages) = (Speeds::fit(&all), Packages::default());
        let (earlier, replayed) = runs.split_at(earlier.len());
        let history = earlier.iter().flatten().map(|done| {
            let Recorded { secs, peak_bytes, output_bytes } = done.recorded(&speeds);
            PastBuild {
                package: packages.name(done),
                system: done.job.definition.requirements.system.clone(),
                secs,
                peak_bytes,
                output_bytes,
            }
        });
        let history = history.collect();
        let replayed = Vec::from_iter(replayed.iter().filter(|jobs| !jobs.is_empty()));
        let since = replayed.first().map_or(Timestamp::default(), |it| it[0].run.record.created_at);
        let runs = replayed.iter().map(|jobs| {
            let PastRun { project, record, .. } = jobs[0].run;
            Run {
                at_secs: record.created_at.since(since).as_secs_f64(),
                project: Some(project.clone()),
                task: record.task.clone(),
                prioritized: record.status.prioritized,
                priority: record.status.terms.priority,
                build_request: record.options.build_request,
                jobs: graph(jobs, &speeds, &mut packages),
            }
        });
        let runs = runs.collect();
        let real_secs = replayed.iter().map(|jobs| {
            let secs = |done: &Done| done.end.at.since(done.run.record.created_at).as_secs_f64();
            jobs.iter().map(secs).collect()
        });
        let fleet = Fleet {
            workers: working(workers).map(|it| worker(it, &speeds)).collect(),
            contention: Some(speeds.contention),
            latency_secs: median(all.iter().map(Done::overhead_secs).collect()),
            ..fleet
        };
        let workload = Workload { history, runs, fleet: Some(fleet) };
        Self { workload, real_secs: real_secs.collect(), since }
    }
}

impl PastRun {
    fn done(&self) -> impl Iterator<Item = Done<'_>> {
        self.jobs.iter().filter(|job| job.status.state == JobState::Succeeded).filter_map(|job| {
            let attempt = self.attempts.get(&job.id)?;
            Some(Done { run: self, job, attempt, end: attempt.end.as_ref()? })
        })
    }
}

impl Done<'_> {
    fn whole_secs(&self) -> f64 {
        let idle_secs = self.end.measured.idle_secs.unwrap_or(0.0);
        (self.end.at.since(self.attempt.started_at).as_secs_f64() - idle_secs).max(0.0)
    }

    fn work_secs(&self) -> f64 {
        self.end.measured.build_secs.unwrap_or_else(|| self.whole_secs())
    }

    /// The time that went on calls, and on setting up and clearing away.
    fn overhead_secs(&self) -> f64 {
        let transfers = [self.end.measured.prefetch, self.end.measured.upload];
        let transfer_secs: f64 = transfers.into_iter().flatten().map(|it| it.secs).sum();
        (self.whole_secs() - self.work_secs() - transfer_secs).clamp(0.0, 60.0)
    }

    /// What it took, as if it had been alone on a worker of speed 1.
    fn recorded(&self, speeds: &Speeds) -> Recorded {
        Recorded {
            secs: speeds.alone_secs(self),
            peak_bytes: self.end.measured.peak_bytes,
            output_bytes: Some(self.end.output_bytes).filter(|bytes| *bytes > 0),
        }
    }
}

/// A workload has one history for each package and system, and a farm has those of commands for each
/// project too. The first history to want a package's name gets it, so that rules which read it still work.
#[derive(Default)]
struct Packages<'a> {
    histories: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Packages<'a> {
    fn name(&mut self, Done { job, attempt, .. }: &Done<'a>) -> String {
        let (package, context) = (&job.definition.package, &attempt.context);
        if context.kind != JobKind::Build {
            return format!("{package:.60} ({})", context.kind);
        }
        let (known, own) =
            (self.histories.entry(package).or_default(), split_history_key(&context.history).0);
        let place = known.iter().position(|other| *other == own).unwrap_or(known.len());
        known.extend((place == known.len()).then_some(own));
        if place == 0 { package.clone() } else { format!("{package:.60} ({})", place + 1) }
    }
}

fn graph<'a>(jobs: &[Done<'a>], speeds: &Speeds, packages: &mut Packages<'a>) -> Vec<Job> {
    // Derivations of one run may have the same name.
    let mut taken = HashSet::new();
    let names = HashMap::<_, _>::from_iter(jobs.iter().map(|Done { job, .. }| {
        let name = &job.definition.name;
        (job.id, if taken.insert(name) { name.clone() } else { format!("{name:.50} #{}", job.id) })
    }));
    let evaluations =
        Vec::from_iter(jobs.iter().filter(|it| it.attempt.context.kind == JobKind::Evaluation));
    let job = |done @ Done { job, attempt, .. }: &Done<'a>| {
        let (definition, wanted) = (&job.definition, &job.definition.requirements);
        let mut needs =
            Vec::from_iter(job.needs.iter().filter_map(|need| names.get(need).cloned()));
        if needs.is_empty() && definition.work.derivation().is_some() {
            // It did not exist until an evaluation had found it. One that waited for imports is left
            // out, as that could close a cycle.
            let before = evaluations.iter().filter(|it| {
                it.job.needs.iter().all(|need| *need < it.job.id) && it.job.id < job.id
            });
            let before = before.filter(|it| it.end.at <= attempt.started_at + FOUND_WITHIN);
            needs.extend(before.map(|it| names[&it.job.id].clone()));
        }
        let Placement { workers, avoid, prefer, .. } =
            wanted.placement.as_deref().cloned().unwrap_or_default();
        Job {
            name: names[&job.id].clone(),
            package: Some(packages.name(done)),
            needs,
            system: wanted.system.clone(),
            features: wanted.features.clone(),
            memory: Some(Size(definition.memory_bytes)).filter(|memory| memory.0 > 0),
            cores: Some(wanted.cores).filter(|cores| *cores > 1),
            timeout: None,
            resources: wanted.resources.clone(),
            workers,
            avoid,
            prefer,
            labels: definition.labels.clone(),
            recorded: done.recorded(speeds),
        }
    };
    jobs.iter().map(job).collect()
}

/// The workers that take work, or all if none does.
fn working(workers: &[api::Worker]) -> impl Iterator<Item = &api::Worker> {
    let is_stopped = !workers.iter().any(|worker| worker.state.takes_work());
    workers.iter().filter(move |worker| is_stopped || worker.state.takes_work())
}

fn worker(
    api::Worker { id, info, metrics, download_bps, .. }: &api::Worker,
    speeds: &Speeds,
) -> Worker {
    let speed = speeds.of(*id, info.cpu_score);
    Worker {
        speed,
        cpu_score: Some(info.cpu_score.unwrap_or(CPU_SCORE_AT_SPEED_1)),
        memory_bytes: metrics.memory_total_bytes,
        systems: info.systems.clone(),
        features: info.features.clone(),
        mandatory_features: info.mandatory_features.clone(),
        resources: info.resources.clone(),
        labels: info.labels.clone(),
        bandwidth_bps: *download_bps,
        ..Worker::new(&info.name, info.slots)
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
