//! How the estimator's predictions reach the queue.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tally_estimator::Prediction;
use tally_model::record::{Ability, AttemptRecord, Work};
use tally_model::units::Span;
use tally_model::{JobId, ProjectId};
use tally_rules::Policy;

use super::History;
use super::keys::{history_key, secs};
use crate::fleet::Fleet;
use crate::graph::{Graph, Job};
use crate::queue::{Class, Costs, Details, Entry, Gating, Grouping, Queue, Ready};

/// How many of a package's unfinished jobs are searched for a queued one whose prediction to check.
const SAMPLED_JOBS: usize = 1024;

impl History {
    /// A job with today's predictions, as the queue takes it.
    pub(crate) fn describe(
        &self,
        id: JobId,
        gating: Gating,
        graph: &Graph,
        fleet: &Fleet,
        policy: &Policy,
    ) -> Ready {
        let job = &graph[id];
        let history = history_key(job);
        let (work, payers) = (&job.definition.work, graph.payers(id));
        let predicted = match work {
            Work::Command(_) | Work::Derivation(_) => {
                let projects = payers.iter().chain([&job.project]);
                let each = projects.map(|project| self.predict(*project, &history, fleet, policy));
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
        let traits = policy.has_traits().then(|| policy.traits(&graph.names(id)));
        let (traits, figures) = traits.unwrap_or_default();
        let class = Class {
            project: job.project,
            payers,
            kind: work.kind(),
            urgency: job.urgency,
            details: self.details(job, &history),
            has_inputs: match work {
                Work::Derivation(build) => !build.inputs.is_empty(),
                _ => graph.files(id).next().is_some(),
            },
            known_time: predicted.build_secs.is_some(),
            known_cpu_score: predicted.built_cpu_score.is_some_and(|score| score > 0.0),
            known_peak: predicted.peak_bytes.is_some() || declared_bytes > 0 || raised_bytes > 0,
            gating,
            awaits_upstream: work.outage().is_some_and(|outage| !outage.given_up),
            kept_copies: job.status.progress.kept_copies.clone(),
            failed_on: job.status.progress.failed_on.clone(),
            traits,
            is_mixed: false,
            requirements: job.definition.requirements.clone(),
        };
        let costs = Costs {
            ready_at: job.status.ready_at.unwrap_or_default(),
            build_secs: predicted.build_secs.unwrap_or(0.0),
            built_cpu_score: predicted.built_cpu_score.unwrap_or(0.0),
            kill_rate: predicted.kill_rate,
            learned_peak_bytes,
            declared_bytes,
            chain: Reverse(self.remaining.chain(id)),
            run_left: self.remaining.run_left(id),
            output_bytes: predicted.output_bytes.unwrap_or(0),
            limit_secs: job.definition.timeout.map_or(f32::INFINITY, |limit| limit.0.as_secs_f32()),
            run: job.runs[0].0 as u32,
            figures,
        };
        Ready { class, entry: Entry::new(id, costs, Grouping::of(policy)) }
    }

    /// Has the queued jobs of an attempt's package follow what the attempt has just taught.
    pub(crate) fn revise_package(
        &mut self,
        attempt: &AttemptRecord,
        graph: &Graph,
        fleet: &Fleet,
        queue: &mut Queue,
        policy: &Policy,
    ) {
        let package = FxBuildHasher.hash_one(attempt.context.history.as_str());
        self.revise_costs(package, graph, fleet);
        // Only so many are looked at, since the first jobs of a package may all be blocked.
        let jobs = self.remaining.of_package(package).take(SAMPLED_JOBS);
        let mut queued = jobs.filter_map(|id| queue.get(id));
        let Some(first) = queued.next() else { return };
        // Memory is predicted for each project, and most changes for the one that has built.
        let is_own = |(class, _): &(&Class, _)| class.project == attempt.context.project;
        let own = if is_own(&first) { None } else { queued.find(is_own) };
        let is_outdated = |(class, entry): (&Class, &Entry)| {
            let fresh = self.describe(entry.id, class.gating, graph, fleet, policy);
            let (requirements, is_mixed) = (class.requirements.clone(), class.is_mixed);
            let drifted = Class { requirements, is_mixed, ..fresh.class } != *class
                || has_drifted(&entry.costs, &fresh.entry.costs);
            drifted && !queue.is_lined_up(entry.id)
        };
        let is_outdated = own.into_iter().chain([first]).any(is_outdated);
        drop(queued);
        if is_outdated {
            for id in self.remaining.of_package(package) {
                if queue.contains(id) {
                    queue.line_up(id);
                }
            }
        }
    }

    /// A package's prediction, in the form that the policy wants.
    fn predict(
        &self,
        project: ProjectId,
        history: &str,
        fleet: &Fleet,
        policy: &Policy,
    ) -> Prediction {
        let mut predicted = self.estimator.package_in(project.0, history);
        let behaviour = policy.behaviour();
        // Builds seldom all reach their worst at once, and memory that is reserved in vain delays
        // a run more than the odd kill does. A package that has been killed gets no such credit.
        if behaviour.reserve_likely_peak && predicted.kill_rate == 0.0 {
            predicted.peak_bytes = predicted.likely_peak_bytes;
        }
        // The estimate scales a time by at most 2 either way, which from the middle covers the most
        // workers.
        if behaviour.rescale_times
            && let Some((built, middle)) = predicted.built_cpu_score.zip(fleet.middle_cpu_score())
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
fn has_drifted(old: &Costs, new: &Costs) -> bool {
    const MIB: f64 = 1024.0 * 1024.0;
    let differs = |old: f64, new: f64, least: f64| (new - old).abs() > (old / 10.0).max(least);
    let same_speed =
        if old.built_cpu_score > 0.0 { new.built_cpu_score / old.built_cpu_score } else { 1.0 };
    differs(old.build_secs, new.build_secs * same_speed, 1.0)
        || differs(old.kill_rate, new.kill_rate, 0.05)
        || differs(old.learned_peak_bytes as f64, new.learned_peak_bytes as f64, 16.0 * MIB)
        || differs(old.output_bytes as f64, new.output_bytes as f64, MIB)
}
