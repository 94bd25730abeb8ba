//! What the estimator is told, and how its predictions reach the queue.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tally_estimator::{Build, Ending, Prediction, Transfer};
use tally_model::record::{Ability, AttemptEnd, AttemptRecord, Work};
use tally_model::units::Span;
use tally_model::{JobId, JobKind, Outcome, ProjectId, Timestamp, WorkerId};

use tally_rules::Reads;

use crate::Pool;
use crate::graph::Job;
use crate::queue::{Class, Details, Entry, Grouping, Ready, Traits};

/// How many of a package's unfinished jobs are searched for a queued one whose prediction to check.
const SAMPLED_JOBS: usize = 1024;

/// The key of a job's history. That of a derivation is the farm's, and any other its project's.
pub(crate) fn history_key(job: &Job) -> String {
    let package = match job.definition.work.derivation() {
        Some(_) => format!("nix/{}", job.definition.package()),
        None => format!("{}/{}", job.project, job.definition.package()),
    };
    tally_estimator::history_key(&package, job.definition.requirements.system.as_deref())
}

/// The package and system in such a key.
pub(crate) fn package_and_system(key: &str) -> (&str, Option<&str>) {
    let (package, system) = tally_estimator::split_history_key(key);
    (package.split_once('/').map_or(package, |(_, name)| name), system)
}

pub(crate) fn secs(time: Timestamp) -> f64 {
    time.micros() as f64 / 1e6
}

impl Pool {
    pub(crate) fn learn_from_assignment(&mut self, attempt: &AttemptRecord) {
        let context = &attempt.context;
        let at = secs(attempt.started_at);
        self.estimator.observe_assignment(
            at,
            context.waited_secs,
            context.missing_bytes,
            context.missing_paths,
        );
    }

    pub(crate) fn learn_from_end(&mut self, attempt: &AttemptRecord, end: &AttemptEnd) {
        self.fairness.charge(attempt, end.at, self.settings.usage_half_life);
        let (estimator, worker, measured) = (&mut self.estimator, attempt.worker.0, &end.measured);
        let dated = |transfer: tally_model::worker::Transfer| Transfer {
            started_at: (secs(attempt.started_at) + transfer.offset_secs).min(secs(end.at)),
            secs: transfer.secs,
            bytes: transfer.bytes,
            paths: transfer.paths,
        };
        let (kind, history, succeeded) =
            (attempt.context.kind, &attempt.context.history, end.outcome == Outcome::Succeeded);
        match (kind, measured.prefetch.map(dated)) {
            (JobKind::Substitution, Some(download)) if succeeded => {
                let outputs = Transfer { paths: end.outputs, bytes: end.output_bytes, ..download };
                estimator.observe_substitution(worker, history, &outputs);
            }
            (JobKind::Build | JobKind::Evaluation, Some(prefetch)) => {
                estimator.observe_prefetch(worker, &prefetch)
            }
            _ => {}
        }
        measured.fetch_secs.inspect(|fetch| estimator.observe_fetch(secs(end.at), history, *fetch));
        if let Some(evaluation) =
            measured.build_secs.filter(|_| kind == JobKind::Evaluation && succeeded)
        {
            estimator.observe_evaluation(secs(end.at), history, evaluation);
        }
        measured.disk.inspect(|disk| estimator.observe_disk(worker, &dated(*disk)));
        measured.upload.inspect(|upload| estimator.observe_upload(worker, &dated(*upload)));
        if kind != JobKind::Build {
            return;
        }
        self.track_record.note(attempt, end);
        let build = Build {
            history,
            project: attempt.context.project.0,
            ending: match end.outcome {
                Outcome::Succeeded => Ending::Succeeded,
                Outcome::Failed => Ending::Failed,
                Outcome::OutOfMemory => Ending::OutOfMemory,
                Outcome::TimedOut
                | Outcome::Lost
                | Outcome::Stalled
                | Outcome::WorkerFault
                | Outcome::Cancelled
                | Outcome::Deferred => Ending::Lost,
            },
            secs: measured.build_secs,
            cpu_score: attempt.context.cpu_score,
            neighbours: end.neighbours,
            peak_bytes: measured.peak_bytes,
            output_bytes: end.output_bytes,
        };
        estimator.observe_build(secs(end.at), &build);
    }

    pub(crate) fn refresh_farm(&mut self, now: Timestamp) {
        let farm = self.estimator.farm(secs(now));
        if farm != self.farm {
            self.farm = farm;
            self.fleet.reconsider_all();
        }
    }

    /// Passes on what an attempt has just taught about its package and its worker.
    pub(crate) fn follow_history(&mut self, attempt: &AttemptRecord) {
        self.follow_speeds(attempt.worker);
        let package = FxBuildHasher.hash_one(attempt.context.history.as_str());
        self.revise_costs(package);
        // Only so many are looked at, since the first jobs of a package may all be blocked.
        let jobs = self.outlook.of_package(package).take(SAMPLED_JOBS);
        let mut queued = jobs.filter_map(|id| self.queue.get(id));
        let Some(first) = queued.next() else { return };
        // Memory is predicted for each project, and most changes for the one that has built.
        let is_own = |(class, _): &(&Class, _)| class.project == attempt.context.project;
        let own = if is_own(&first) { None } else { queued.find(is_own) };
        let is_outdated = |(class, entry): (&Class, &Entry)| {
            let fresh = self.describe(entry.id);
            let drifted = fresh.class != *class || has_drifted(&entry.traits, &fresh.entry.traits);
            drifted && !self.entering.contains(entry.id)
        };
        let is_outdated = own.into_iter().chain([first]).any(is_outdated);
        drop(queued);
        if is_outdated {
            let queued = self.outlook.of_package(package).filter(|id| self.queue.contains(*id));
            queued.for_each(|id| self.entering.push(id));
        }
    }

    pub(crate) fn follow_speeds(&mut self, worker: WorkerId) {
        let speeds = self.estimator.worker(worker.0);
        self.fleet.edit(worker, |worker| worker.speeds = speeds);
    }

    /// A job with today's predictions, as the queue takes it.
    pub(crate) fn describe(&self, id: JobId) -> Ready {
        let job = &self.graph[id];
        let history = history_key(job);
        let (work, payers) = (&job.definition.work, self.graph.payers(id));
        let predicted = match work {
            Work::Command(_) | Work::Derivation(_) => {
                let projects = payers.iter().chain([&job.project]);
                let each = projects.map(|project| self.predict(*project, &history));
                each.max_by_key(|predicted| predicted.peak_bytes).unwrap_or_default()
            }
            Work::Substitution(substitution) => Prediction {
                output_bytes: Some(substitution.output_bytes),
                ..Prediction::default()
            },
            _ => Prediction::default(),
        };
        let (declared_bytes, raised_bytes) =
            (job.definition.memory_bytes, job.status.progress.raised_peak_bytes);
        let learned_peak_bytes = predicted.peak_bytes.unwrap_or(0).max(raised_bytes);
        let class = Class {
            project: job.project,
            payers,
            kind: work.kind(),
            urgency: job.urgency,
            details: self.details(job, &history),
            has_inputs: match work {
                Work::Derivation(build) => !build.inputs.is_empty(),
                _ => self.graph.files(id).next().is_some(),
            },
            known_time: predicted.build_secs.is_some(),
            known_cpu_score: predicted.built_cpu_score.is_some_and(|score| score > 0.0),
            known_peak: predicted.peak_bytes.is_some() || declared_bytes > 0 || raised_bytes > 0,
            gated: self.activation.is_gated(id),
            refused: self.activation.is_refused(id),
            awaits_upstream: work.outage().is_some_and(|outage| !outage.given_up),
            kept_copies: job.status.progress.kept_copies.clone(),
            failed_on: job.status.progress.failed_on.clone(),
            requirements: job.definition.requirements.clone(),
        };
        let traits = Traits {
            ready_at: job.status.ready_at.unwrap_or_default(),
            build_secs: predicted.build_secs.unwrap_or(0.0),
            built_cpu_score: predicted.built_cpu_score.unwrap_or(0.0),
            kill_rate: predicted.kill_rate,
            learned_peak_bytes,
            declared_bytes,
            chain: Reverse(self.outlook.chain(id)),
            run_left: self.outlook.run_left(id),
            output_bytes: predicted.output_bytes.unwrap_or(0),
            limit_secs: job.definition.timeout.map_or(f32::INFINITY, |limit| limit.0.as_secs_f32()),
            run: job.runs[0].0 as u32,
        };
        Ready { class, entry: Entry::new(id, traits, Grouping::of(&self.settings.policy)) }
    }

    /// A package's prediction, in the form that the policy wants.
    fn predict(&self, project: ProjectId, history: &str) -> Prediction {
        let mut predicted = self.estimator.package_in(project.0, history);
        let policy = &self.settings.policy;
        // Builds seldom all reach their worst at once, and memory that is reserved in vain delays
        // a run more than the odd kill does. A package that has been killed gets no such credit.
        if policy.reads(Reads::Graph) && predicted.kill_rate == 0.0 {
            predicted.peak_bytes = predicted.likely_peak_bytes;
        }
        // The estimate scales a time by at most 2 either way, which from the middle covers the most workers.
        if policy.reads(Reads::Alternatives)
            && let Some((built, middle)) =
                predicted.built_cpu_score.zip(self.fleet.middle_cpu_score())
        {
            predicted.build_secs = predicted.build_secs.map(|secs| secs * built / middle);
            predicted.built_cpu_score = Some(middle);
        }
        predicted
    }

    fn details(&self, job: &Job, history: &str) -> Details {
        let none = Details::default();
        match &job.definition.work {
            Work::Derivation(build) => Details { builtin: build.builtin, ..none },
            Work::Substitution(substitution) => {
                Details { outputs: Some(substitution.outputs.len() as u32), ..none }
            }
            Work::Fetch(_) | Work::Evaluation(_) => {
                let times =
                    self.estimator.task(history, secs(job.status.ready_at.unwrap_or_default()));
                Details {
                    fetches: job.definition.requirements.ability == Ability::Fetches,
                    fetch: times.fetch_secs.map(|secs| Span::from_secs(secs).0),
                    evaluation: times.eval_secs.map(|secs| Span::from_secs(secs).0),
                    ..none
                }
            }
            Work::Command(_) | Work::Invalid { .. } => none,
        }
    }
}

/// Whether a prediction has changed enough to be worth moving every queued job of its package.
fn has_drifted(old: &Traits, new: &Traits) -> bool {
    const MIB: f64 = 1024.0 * 1024.0;
    let differs = |old: f64, new: f64, least: f64| (new - old).abs() > (old / 10.0).max(least);
    let same_speed =
        if old.built_cpu_score > 0.0 { new.built_cpu_score / old.built_cpu_score } else { 1.0 };
    differs(old.build_secs, new.build_secs * same_speed, 1.0)
        || differs(old.kill_rate, new.kill_rate, 0.05)
        || differs(old.learned_peak_bytes as f64, new.learned_peak_bytes as f64, 16.0 * MIB)
        || differs(old.output_bytes as f64, new.output_bytes as f64, MIB)
}
