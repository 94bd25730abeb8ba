//! Going back to a decision: reading it, and scoring it again under another policy.

use tally_model::JobId;
use tally_model::explain::Decision;
use tally_protocol::api::{self, DecisionQuery, ErrorCode, RescoreQuery, Rescored, RescoredJob};
use tally_rules::{JobAnswer, Policy, Reads, Snapshot};

use crate::{Authorised, Error, Queries, Result, can, describe_policy};

impl Queries {
    /// `GET /jobs/{id}/decision`: the decision behind one of a job's attempts.
    pub async fn decision(
        &self,
        caller: &Authorised<can::Read>,
        id: JobId,
        which: DecisionQuery,
    ) -> Result<Decision> {
        let latest = caller.visible_job(id).await?.attempts;
        let decision = self.visible_decision(caller, id, which.attempt.unwrap_or(latest)).await?;
        decision.ok_or_else(|| {
            let message = match which.attempt {
                number if (1..=latest).contains(&number.unwrap_or(latest)) => {
                    format!("the record of this decision about job {id} has expired")
                }
                Some(number) => format!("job {id} has no attempt {number}"),
                None => format!("job {id} has not been assigned to a worker"),
            };
            Error::new(ErrorCode::NotFound, message)
        })
    }

    /// `GET /jobs/{id}/rescore`: what a policy makes of the jobs that a decision compared.
    pub async fn rescore(
        &self,
        caller: &Authorised<can::Read>,
        id: JobId,
        which: DecisionQuery,
        query: &RescoreQuery,
    ) -> Result<Rescored> {
        let decision = self.decision(caller, id, which).await?;
        let policy = match &query.policy {
            Some(name) => self.current.layers().choice.named(name)?,
            None => self.current.layers().choice.policy.clone(),
        };
        let snapshot: Snapshot =
            serde_json::from_str(decision.snapshot.get()).map_err(Error::internal)?;
        let answer = snapshot.answer_under(&policy).map_err(Error::internal)?;
        let mut jobs: Vec<_> = answer.jobs.into_iter().map(rescored_job).collect();
        jobs.sort_by(|a, b| {
            b.eligible.cmp(&a.eligible).then(b.total.total_cmp(&a.total)).then(a.job.cmp(&b.job))
        });
        Ok(Rescored {
            policy: describe_policy(&policy),
            winner: answer.winner.map(JobId),
            jobs,
            approximate: approximate(&policy, &self.policy_of(&decision)),
        })
    }

    /// The rules and weights that made a decision, whatever has become of them since.
    pub fn deciding_policy(&self, decision: &Decision) -> api::Policy {
        describe_policy(&self.policy_of(decision))
    }

    /// A decision spells out an operator's policy, and only names one that comes with Tally.
    fn policy_of(&self, decision: &Decision) -> Policy {
        let snapshot = serde_json::from_str::<Snapshot>(decision.snapshot.get()).ok();
        let own = snapshot.and_then(|snapshot| snapshot.resolve_policy().ok()?);
        own.or_else(|| self.current.layers().choice.named(&decision.policy).ok())
            .unwrap_or_default()
    }
}

fn rescored_job(JobAnswer { id, total, eligible, shares, vetoes, .. }: JobAnswer) -> RescoredJob {
    RescoredJob { job: JobId(id), total, eligible, shares, vetoes }
}

/// The pool keeps some figures up to date only while a rule in force reads them.
fn approximate(policy: &Policy, deciding: &Policy) -> Vec<String> {
    let stale = || Reads::KEPT_UP.into_iter().filter(|part| !deciding.reads(*part));
    let rules = policy.enabled().filter(|entry| stale().any(|part| entry.rule.reads(part)));
    rules.map(|entry| entry.name().into()).collect()
}
