//! The record of an assignment, and what decided against each runner-up.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{AttemptId, JobId, Timestamp};

/// The points that each rule gave, in the policy's order.
pub type Shares = IndexMap<String, f64>;

/// For each rule that could not work something out, what it therefore did not give, and why.
pub type Gaps = IndexMap<String, String>;

/// The record of one assignment.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    /// The attempt that it started.
    pub attempt: AttemptId,
    /// When it was made.
    pub at: Timestamp,
    /// The name of the worker that got the job.
    pub worker: String,
    /// The policy in force.
    pub policy: String,
    /// The sum of the shares.
    pub total: f64,
    /// The points that each rule gave, in the policy's order.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
    /// What rules could not work out, such as "no points, as worker.labels.price is absent".
    #[serde(default, skip_serializing_if = "Gaps::is_empty")]
    #[schema(value_type = HashMap<String, String>)]
    pub gaps: Gaps,
    /// How long the job was expected to take.
    pub estimate: Estimate,
    /// The memory that was reserved for it.
    pub reserved_bytes: u64,
    /// Whether it went first because the worker had kept room for it.
    #[serde(default)]
    pub kept: bool,
    /// Whether it went ahead of a job that room was kept for, since it should end in time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub backfilled: bool,
    /// Whether it was assigned just before a slot became free, for the worker as it would be then.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ahead: bool,
    /// The superuser who sent it to this worker, in which case the shares decided nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_hand: Option<String>,
    /// The next best jobs for this worker, vetoed ones included.
    pub runners_up: Vec<RunnerUp>,
    /// How many more there were, in projects that the caller may not see.
    #[serde(default)]
    pub hidden_runners_up: u32,
    /// What the rules saw of this job and the runners-up, as `tally score` reads it.
    #[schema(value_type = Object)]
    pub snapshot: Box<RawValue>,
}

impl Decision {
    /// What decided, as a clause, if it was not the shares alone.
    pub fn remark(&self) -> Option<String> {
        match &self.by_hand {
            Some(name) => {
                Some(format!("{name} sent it there by hand, so the shares decided nothing"))
            }
            None if self.kept => Some("it went first because room was kept for it".into()),
            None if self.backfilled => Some(
                "it went ahead of a job that waits for room, since it should end in time".into(),
            ),
            None if self.ahead => Some("it was sent ahead, as a slot was about to be free".into()),
            None => None,
        }
    }
}

/// How long a job is expected to take on a worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Estimate {
    /// The sum of the parts.
    pub secs: f64,
    /// By part, such as `download` or `build`. Parts of zero are left out.
    pub parts: IndexMap<String, f64>,
    /// The inputs that were unknown, so that a fallback stood in for them.
    pub fallbacks: Vec<String>,
}

/// A job that a decision passed over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunnerUp {
    /// The id of the job that was passed over.
    pub job: JobId,
    /// The sum of its shares.
    pub total: f64,
    /// The points that each rule gave it.
    #[schema(value_type = HashMap<String, f64>)]
    pub shares: Shares,
    /// The rules that vetoed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vetoes: Vec<String>,
}

/// What decided against a runner-up.
#[derive(Clone, Debug, PartialEq)]
pub enum Defeat {
    /// The rules that vetoed it, joined by "and".
    Veto(String),
    /// Of all rules, this one favoured the winner most, by this many points.
    Rule { name: String, margin: f64 },
    /// The worker had kept room for the winner.
    KeptRoom,
    /// The totals were equal, and the winner has the lower id.
    Tie,
    /// It had the higher total, but could not start there yet.
    Held,
}

impl RunnerUp {
    /// What decided against this job in the decision that lists it.
    pub fn defeat(&self, winner: &Decision) -> Defeat {
        if !self.vetoes.is_empty() {
            return Defeat::Veto(self.vetoes.join(" and "));
        }
        // Some rules are listed only where they give something, so either job may lack one.
        let share = |shares: &Shares, rule: &str| shares.get(rule).copied().unwrap_or(0.0);
        let rules = winner.shares.keys().chain(self.shares.keys());
        let margins =
            rules.map(|rule| (rule, share(&winner.shares, rule) - share(&self.shares, rule)));
        match margins.max_by(|left, right| left.1.total_cmp(&right.1)) {
            Some((rule, margin)) if winner.total > self.total => {
                Defeat::Rule { name: rule.clone(), margin }
            }
            _ if winner.kept => Defeat::KeptRoom,
            _ if winner.total == self.total => Defeat::Tie,
            _ => Defeat::Held,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(points: [f64; 3]) -> RunnerUp {
        let shares = ["Time", "Wait", "Qos"].map(String::from).into_iter().zip(points).collect();
        RunnerUp { job: JobId(2), total: points.iter().sum(), shares, vetoes: Vec::new() }
    }

    #[test]
    fn a_runner_up_is_told_by_the_rule_that_favoured_the_winner_most() {
        let RunnerUp { total, shares, .. } = job([3590.0, 1.0, 80.0]);
        let winner = Decision {
            attempt: AttemptId(1),
            at: Timestamp::default(),
            worker: "w".into(),
            policy: "simple".into(),
            total,
            shares,
            gaps: Gaps::new(),
            estimate: Estimate::default(),
            reserved_bytes: 0,
            kept: false,
            backfilled: false,
            ahead: false,
            by_hand: None,
            runners_up: Vec::new(),
            hidden_runners_up: 0,
            snapshot: RawValue::NULL.to_owned(),
        };
        let by_time = Defeat::Rule { name: "Time".into(), margin: 89.5 };
        assert_eq!(job([3500.5, 20.0, 80.0]).defeat(&winner), by_time);
        // Wait differs most here, but in the runner-up's favour.
        assert_eq!(job([3500.5, 101.0, 0.0]).defeat(&winner), by_time);
        assert_eq!(job([3590.0, 1.0, 80.0]).defeat(&winner), Defeat::Tie);
        assert_eq!(
            job([3600.0, 1.0, 80.0]).defeat(&Decision { kept: true, ..winner }),
            Defeat::KeptRoom
        );
    }
}
