//! What the estimator is told, and how its predictions reach the queue.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tally_estimator::{Build, Ending, Transfer};
use tally_protocol::record::{AttemptEnd, AttemptRecord};
use tally_protocol::{JobId, JobKind, Outcome, Timestamp, WorkerId, poll};

use crate::Pool;
use crate::graph::Job;
use crate::queue::{Class, Entry, Ready, Traits};

/// The key of a job's history. A command's is kept per project.
pub(crate) fn history_key(job: &Job) -> String {
    format!("{}/{}", job.project, job.definition.package)
}

fn secs(time: Timestamp) -> f64 {
    time.micros() as f64 / 1e6
}

impl Pool {
    /// Teaches a new pool a stored attempt. Call it for each, in order, before [`Pool::restore`].
    pub fn learn(&mut self, attempt: &AttemptRecord) {
        self.learn_from_assignment(attempt);
        if let Some(end) = &attempt.end {
            self.learn_from_end(attempt, end);
        }
    }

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
        let (estimator, worker, measured) = (&mut self.estimator, attempt.worker.0, &end.measured);
        let dated = |transfer: poll::Transfer| Transfer {
            started_at: (secs(attempt.started_at) + transfer.offset_secs).min(secs(end.at)),
            secs: transfer.secs,
            bytes: transfer.bytes,
            paths: transfer.paths,
        };
        measured.prefetch.inspect(|prefetch| estimator.observe_prefetch(worker, &dated(*prefetch)));
        measured.disk.inspect(|disk| estimator.observe_disk(worker, &dated(*disk)));
        measured.upload.inspect(|upload| estimator.observe_upload(worker, &dated(*upload)));
        if attempt.context.kind != JobKind::Build {
            return;
        }
        let build = Build {
            history: &attempt.context.history,
            ending: match end.outcome {
                Outcome::Succeeded => Ending::Succeeded,
                Outcome::Failed => Ending::Failed,
                Outcome::OutOfMemory => Ending::OutOfMemory,
                Outcome::TimedOut
                | Outcome::Lost
                | Outcome::Stalled
                | Outcome::WorkerFault
                | Outcome::Cancelled => Ending::Lost,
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

    /// Passes on what was just learned about a package and a worker.
    pub(crate) fn follow_history(&mut self, history: &str, worker: WorkerId) {
        self.follow_speeds(worker);
        let mut queued = self.queue.of_package(FxBuildHasher.hash_one(history)).peekable();
        let Some((class, entry)) = queued.peek().and_then(|first| self.queue.get(*first)) else {
            return;
        };
        let fresh = self.describe(entry.id);
        let drifted = fresh.class != *class || has_drifted(&entry.traits, &fresh.entry.traits);
        // The first job stays where it is until its turn, so without the check they would line up twice.
        if drifted && !self.entering.contains(&entry.id) {
            self.entering.extend(queued);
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
        let predicted = self.estimator.package(&history);
        let (declared_bytes, raised_bytes) =
            (job.definition.memory_bytes, job.status.progress.raised_peak_bytes);
        let class = Class {
            project: job.project,
            kind: job.definition.work.kind(),
            prioritized: job.prioritized,
            has_inputs: self.graph.inputs(id).next().is_some(),
            known_time: predicted.build_secs.is_some(),
            known_cpu_score: predicted.built_cpu_score.is_some_and(|score| score > 0.0),
            known_peak: predicted.peak_bytes.is_some() || declared_bytes > 0 || raised_bytes > 0,
            requirements: job.definition.requirements.clone(),
        };
        let traits = Traits {
            ready_at: job.status.ready_at.unwrap_or_default(),
            build_secs: predicted.build_secs.unwrap_or(0.0),
            built_cpu_score: predicted.built_cpu_score.unwrap_or(0.0),
            kill_rate: predicted.kill_rate,
            learned_peak_bytes: predicted.peak_bytes.unwrap_or(0).max(raised_bytes),
            declared_bytes,
            output_bytes: predicted.output_bytes.unwrap_or(0),
        };
        Ready {
            class,
            entry: Entry::new(id, traits),
            package: FxBuildHasher.hash_one(history.as_str()),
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
