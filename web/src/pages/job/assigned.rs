//! Why a worker took a job, and what another policy would have done.

use std::collections::HashMap;

use tally_model::JobId;
use tally_model::explain::{Decision, Defeat};
use tally_protocol::api::{Attempt, DecisionQuery, RescoreQuery, Rescored, RescoredJob};

use crate::frame::Frame;
use crate::parts::{EstimateTable, ShareBar, ShareChart, ShareChips, rule_tone};
use crate::problem::Problem;
use crate::show;
use crate::visitor::Visitor;

pub(super) struct Assigned {
    pub(super) decision: Decision,
    /// The number of the attempt that it started.
    pub(super) attempt: u32,
    pub(super) chart: ShareChart,
    pub(super) estimate: EstimateTable,
    pub(super) runners_up: Vec<Rival>,
    /// Each policy's name, the address that scores under it, and whether this page does.
    pub(super) policies: Vec<(String, String, bool)>,
    pub(super) rescoring: Option<Rescoring>,
}

pub(super) struct Rival {
    pub(super) job: JobId,
    pub(super) name: String,
    pub(super) bar: ShareBar,
    pub(super) total: String,
    pub(super) defeat: Defeat,
    /// The colour of the rule that beat it, if one did.
    pub(super) tone: String,
}

pub(super) struct Rescoring {
    pub(super) sentence: String,
    pub(super) approximate: Vec<String>,
    pub(super) rows: Vec<RescoredRow>,
}

pub(super) struct RescoredRow {
    pub(super) scored: RescoredJob,
    pub(super) name: String,
    pub(super) is_winner: bool,
    pub(super) bar: ShareBar,
    pub(super) chips: ShareChips,
    /// Its total in the decision itself.
    pub(super) before: String,
}

/// The name of each job in a decision, and its total there.
type Field = HashMap<JobId, (String, f64)>;

impl Assigned {
    pub(super) async fn new(
        visitor: &Visitor,
        frame: &Frame,
        job: JobId,
        decision: Decision,
        attempt: &Attempt,
    ) -> Result<Self, Problem> {
        let Visitor { service, caller, place, .. } = visitor;
        let policy = &service.queries.deciding_policy(&decision);
        let mut field = Field::new();
        let rivals = decision.runners_up.iter().map(|rival| (rival.job, rival.total));
        for (id, total) in Vec::from_iter(rivals.chain([(job, decision.total)])) {
            field.insert(id, (name_of(visitor, id).await, total));
        }
        let runners_up = decision
            .runners_up
            .iter()
            .map(|rival| (rival, rival.defeat(&decision)))
            .map(|(rival, defeat)| Rival {
                job: rival.job,
                name: field[&rival.job].0.clone(),
                bar: ShareBar::new(policy, &rival.shares),
                total: show::points(rival.total),
                tone: match &defeat {
                    Defeat::Rule { name, .. } => rule_tone(policy, name),
                    _ => String::new(),
                },
                defeat,
            })
            .collect();

        let query: RescoreQuery = visitor.query()?;
        let mut rescoring = None;
        if query.policy.is_some() {
            let which = DecisionQuery { attempt: Some(attempt.number) };
            let rescored = service.queries.rescore(caller, job, which, &query).await?;
            rescoring = Some(Rescoring::new(rescored, job, &field));
        }
        let policies = frame.policy.choices.iter().map(|name| {
            (name.clone(), place.with("policy", Some(name)), query.policy.as_ref() == Some(name))
        });
        Ok(Self {
            attempt: attempt.number,
            chart: ShareChart::new(policy, &decision.shares, &decision.gaps, Some(decision.total)),
            estimate: EstimateTable::new(&decision, attempt),
            runners_up,
            policies: policies.collect(),
            rescoring,
            decision,
        })
    }
}

async fn name_of(visitor: &Visitor, id: JobId) -> String {
    let detail = visitor.service.queries.job(&visitor.caller, id).await;
    detail.map_or_else(|_| format!("Job {id}"), |detail| detail.job.name)
}

impl Rescoring {
    fn new(rescored: Rescored, job: JobId, field: &Field) -> Self {
        let Rescored { policy, winner, jobs, approximate } = rescored;
        let name = |id| field.get(&id).map_or_else(|| format!("Job {id}"), |it| it.0.clone());
        let choice = match winner {
            Some(winner) if winner == job => "this job would have gone first too".into(),
            Some(winner) => format!("{} would have gone first instead", name(winner)),
            None => "none of these jobs would have started".into(),
        };
        let rows = jobs.into_iter().map(|scored| RescoredRow {
            name: name(scored.job),
            is_winner: winner == Some(scored.job),
            bar: ShareBar::new(&policy, &scored.shares),
            chips: ShareChips::new(&policy, &scored.shares),
            before: show::points(field.get(&scored.job).map(|(_, total)| *total)),
            scored,
        });
        Self {
            sentence: format!("Under {}, {choice}.", policy.name),
            approximate,
            rows: rows.collect(),
        }
    }
}
