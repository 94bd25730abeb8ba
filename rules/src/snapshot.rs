//! One request for work, written down so that it can be scored again offline.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Instance, Job, Policy, Worker};

/// All that the rules see when a worker asks for a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    /// The policy's name. An absent or unknown one selects the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// The rules with their weights, if that is an operator's policy.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub rules: IndexMap<String, f64>,
    #[serde(default)]
    pub instance: Instance,
    #[serde(default)]
    pub worker: Worker,
    /// The jobs that the worker could take.
    pub jobs: Vec<Job>,
}

/// How a snapshot scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The policy that was used.
    pub policy: String,
    /// The eligible job with the highest total, and on a tie the lowest id.
    pub winner: Option<i64>,
    /// Every job, in the snapshot's order.
    pub jobs: Vec<JobAnswer>,
}

/// How one job of a snapshot scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobAnswer {
    pub id: i64,
    /// The sum of its shares.
    pub total: f64,
    /// Whether its total is 0 or more, with no veto.
    pub eligible: bool,
    /// The points of each rule, in the policy's order.
    pub shares: IndexMap<String, f64>,
    /// The rules that veto it, in the policy's order.
    pub vetoes: Vec<String>,
}

impl Snapshot {
    /// A snapshot without jobs that names this policy, and spells it out unless it is built in.
    pub fn under(policy: &Policy) -> Self {
        let weights = policy.enabled().map(|entry| (entry.rule.name.into(), entry.weight));
        let rules = if policy.is_defined() { weights.collect() } else { IndexMap::new() };
        Self { policy: Some(policy.name().into()), rules, ..Self::default() }
    }

    /// Its policy, or nothing if it names none that is known.
    pub fn resolve_policy(&self) -> Result<Option<Policy>, String> {
        if self.rules.is_empty() {
            return Ok(self.policy.as_deref().and_then(Policy::named));
        }
        let weights = self.rules.iter().map(|(rule, weight)| (rule.as_str(), *weight));
        Policy::define(self.policy.as_deref().unwrap_or("unnamed"), weights).map(Some)
    }
    /// Scores every job under the snapshot's own policy, or says which figure makes no sense.
    pub fn answer(&self) -> Result<Answer, String> {
        self.answer_under(&self.resolve_policy()?.unwrap_or_default())
    }

    /// Scores every job under any policy, or says which figure makes no sense.
    pub fn answer_under(&self, policy: &Policy) -> Result<Answer, String> {
        self.check()?;
        let total = |job: &Job| policy.total(job, &self.worker, &self.instance);
        let answer = |job: &Job| JobAnswer {
            id: job.id,
            total: total(job).points.get(),
            eligible: total(job).is_eligible(),
            shares: policy
                .shares(job, &self.worker, &self.instance)
                .map(|(rule, points)| (rule.into(), points))
                .collect(),
            vetoes: policy
                .scores(job, &self.worker, &self.instance)
                .filter(|(_, score)| score.veto)
                .map(|(rule, _)| rule.name.into())
                .collect(),
        };
        let eligible = self.jobs.iter().filter(|job| total(job).is_eligible());
        Ok(Answer {
            policy: policy.name().into(),
            winner: eligible
                .max_by_key(|job| (total(job).points, Reverse(job.id)))
                .map(|job| job.id),
            jobs: self.jobs.iter().map(answer).collect(),
        })
    }

    fn check(&self) -> Result<(), String> {
        macro_rules! refuse_negative {
            ($place:expr, $view:expr, $($field:ident)*) => {$(
                if Option::<f64>::from($view.$field).is_some_and(|figure| figure < 0.0) {
                    return Err(format!("{}: {} must not be negative", $place, stringify!($field)));
                }
            )*};
        }
        refuse_negative!("worker", self.worker, cpu_score cpu_percent slots_percent download_bps upload_bps);
        refuse_negative!("instance", self.instance, running_secs mean_wait_secs mean_missing_bytes
            mean_missing_paths median_build_secs mean_fetch_secs mean_eval_secs storage_read_bps
            storage_write_bps path_secs);
        let fit = self.instance.substitution_fit.unwrap_or_default();
        refuse_negative!("substitution_fit", fit, secs_per_output secs_per_mb);
        let mut ids = HashSet::new();
        for job in &self.jobs {
            refuse_negative!(format!("job {}", job.id), job, waited_secs build_secs built_cpu_score
                kill_rate fetch_secs eval_secs project_running_secs
                chain_secs run_left_secs elsewhere_secs);
            if !ids.insert(job.id) {
                return Err(format!("two jobs have the id {}", job.id));
            }
        }
        Ok(())
    }
}
