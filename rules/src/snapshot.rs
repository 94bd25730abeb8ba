//! One request for work, written down so that it can be scored again offline.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use tally_model::explain::Gaps;

use crate::{ExpressionRule, Instance, Job, Named, Names, Policy, RuleText, Worker};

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
    /// The text of those among them that are expressions.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub expressions: IndexMap<String, Arc<RuleText>>,
    #[serde(default)]
    pub instance: Instance,
    #[serde(default)]
    pub worker: Named<Worker<'static>>,
    /// The jobs that the worker could take.
    pub jobs: Vec<Named<Job<'static>>>,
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
    /// What rules could not work out about it.
    #[serde(default, skip_serializing_if = "Gaps::is_empty")]
    pub gaps: Gaps,
}

impl Snapshot {
    /// A snapshot without jobs that names this policy, and spells it out unless it is built in.
    pub fn new(policy: &Policy, worker: &Worker, instance: Instance) -> Self {
        let weights = policy.enabled().map(|entry| (entry.name().into(), entry.weight));
        let expressions = policy.expression_rules().map(|it| (it.name().into(), it.text().clone()));
        let (name, labels) = (worker.name.map(Into::into), worker.labels.clone());
        Self {
            policy: Some(policy.name().into()),
            rules: if policy.is_defined() { weights.collect() } else { IndexMap::new() },
            expressions: expressions.collect(),
            instance,
            worker: Named {
                view: Worker { name: None, labels: Default::default(), ..*worker },
                names: Names { name, labels, ..Names::default() },
            },
            jobs: Vec::new(),
        }
    }

    pub fn add_job(&mut self, job: &Job, names: Names) {
        let (labels, traits, figures) = Default::default();
        self.jobs.push(Named { view: Job { labels, traits, figures, ..*job }, names });
    }

    /// Its policy, or nothing if it names none that is known.
    pub fn resolve_policy(&self) -> Result<Option<Policy>, String> {
        if self.rules.is_empty() {
            return Ok(self.policy.as_deref().and_then(Policy::named));
        }
        let written = self.expressions.iter().map(|(name, text)| {
            ExpressionRule::compile(name, RuleText::clone(text))
                .map_err(|it| it.describe(name, text))
        });
        let written = written.collect::<Result<Vec<_>, _>>()?;
        let weights = self.rules.iter().map(|(rule, weight)| (rule.as_str(), *weight));
        Policy::define(self.policy.as_deref().unwrap_or("unnamed"), None, weights, &written)
            .map(Some)
    }

    /// Scores every job under the snapshot's own policy, or says which figure makes no sense.
    pub fn answer(&self) -> Result<Answer, String> {
        self.answer_under(&self.resolve_policy()?.unwrap_or_default())
    }

    /// Scores every job under any policy, or says which figure makes no sense.
    pub fn answer_under(&self, policy: &Policy) -> Result<Answer, String> {
        self.check()?;
        let (Named { view, names }, instance) = (&self.worker, &self.instance);
        let worker = &Worker { name: names.name.as_deref(), labels: &names.labels, ..*view };
        let (mut jobs, mut best) = (Vec::new(), None);
        for Named { view, names } in &self.jobs {
            let (traits, figures) = policy.traits(names);
            let job = &Job { labels: &traits.labels, traits: &traits, figures, ..*view };
            let total = policy.total(job, worker, instance);
            best = best.max(total.is_eligible().then_some((total.points, Reverse(job.id))));
            jobs.push(JobAnswer {
                id: job.id,
                total: total.points.get(),
                eligible: total.is_eligible(),
                shares: policy.shares(job, worker, instance),
                vetoes: policy.vetoes(job, worker, instance),
                gaps: policy.gaps(job, worker, instance),
            });
        }
        Ok(Answer { policy: policy.name().into(), winner: best.map(|(_, id)| id.0), jobs })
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
