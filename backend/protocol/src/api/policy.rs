//! Policies and their rules.

use serde::{Deserialize, Serialize};
use tally_model::JobId;
use tally_model::explain::Shares;
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Policy {
    pub name: String,
    /// The configured name, if that was unknown and this policy stands in for it.
    pub fallback_for: Option<String>,
    /// Why the latest reload of the config was refused, if it was.
    pub reload_error: Option<String>,
    /// In the answer to a reload, the keys that have changed and that only a restart applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaiting_restart: Vec<String>,
    /// Its rules, those switched off included.
    pub rules: Vec<Rule>,
    /// The rules that only other policies list. Earlier decisions may have shares of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_rules: Vec<Rule>,
    /// The built-in and configured policies, under any of which a decision can be scored again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

/// A rule in a policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rule {
    pub name: String,
    /// What it rewards or holds back.
    pub description: String,
    /// The expression for its points, if it is an operator's rule that has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<String>,
    /// The expression for its veto, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub veto: Option<String>,
    /// Whether it takes part in decisions.
    pub enabled: bool,
    /// What its points are multiplied by.
    pub weight: f64,
    /// Its place among all rules, from 0, which picks its colour under every policy.
    pub colour: usize,
}

/// Which of a job's decisions to get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DecisionQuery {
    /// The number of the attempt that it started, from 1. Defaults to the latest.
    pub attempt: Option<u32>,
}

/// How to score a decision again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RescoreQuery {
    /// A built-in or configured policy. Defaults to the one in force.
    pub policy: Option<String>,
}

/// What a policy makes of the job that a decision chose, and of its runners-up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rescored {
    pub policy: Policy,
    /// Which of these jobs it would have chosen, if any.
    pub winner: Option<JobId>,
    /// The jobs: those that could start first, and then by total.
    pub jobs: Vec<RescoredJob>,
    /// Its rules that read figures which the deciding policy did not keep up to date.
    pub approximate: Vec<String>,
}

/// One job of a decision that was scored again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RescoredJob {
    pub job: JobId,
    /// The sum of its shares.
    pub total: f64,
    /// Whether that is 0 or more, with no veto.
    pub eligible: bool,
    /// The points that each rule gives it.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
    /// The rules that veto it.
    pub vetoes: Vec<String>,
}
