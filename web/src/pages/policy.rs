//! The rules in force, what each one does to decisions, and which policy would do better.

mod draft;

use askama::Template;
use axum::response::Redirect;
use axum::routing::get;
use serde::Deserialize;
use tally_model::Timestamp;
use tally_protocol::api::{Advice, Alternative, Influence, Rule, RuleInfluence};
use tally_service::Action;

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Ago, ShareBar, rule_tone};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Submission, Visitor};

pub(super) fn routes() -> Routes {
    draft::routes().route("/policy", get(show).post(switch))
}

#[derive(Template)]
#[template(path = "pages/policy.html")]
struct PolicyPage {
    frame: Frame,
    since: Option<Timestamp>,
    decisions: u64,
    mean: ShareBar,
    rows: Vec<Row>,
    /// Absent while the first replays are under way.
    advice: Option<Advice>,
    may_configure: bool,
}

impl PolicyPage {
    /// The alternatives of the advice, under their headings.
    fn tables(&self) -> impl Iterator<Item = (&str, &[Alternative])> {
        let tables = self.advice.iter();
        let tables = tables.flat_map(|it| [("Policy", &*it.policies), ("Fleet", &*it.fleets)]);
        tables.filter(|(_, alternatives)| !alternatives.is_empty())
    }
}

struct Row {
    rule: Rule,
    tone: String,
    mean_share: String,
    vetoed: Rate,
    changed_winner: Rate,
}

/// How often something happened.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if of == 0 %}–{% else %}{{ "{:.0}"|format(self.percent()) }}%<small>{{ show::count(*times) }} of {{ show::count(*of) }}</small>{% endif %}"#
)]
struct Rate {
    times: u64,
    of: u64,
}

impl Rate {
    fn percent(&self) -> f64 {
        show::percent(self.times as f64, self.of as f64)
    }
}

impl askama::filters::HtmlSafe for Rate {}

async fn show(visitor: Visitor) -> Rendered {
    let Influence { since, decisions, rules } =
        visitor.service.queries.influence(&visitor.caller).await?;
    let advice = visitor.service.advisor.advice_so_far(&visitor.caller).await?;
    let frame = Frame::new(&visitor)?;
    let row = |rule: &Rule| {
        // The policy may have changed between the two calls.
        let figures = rules.iter().find(|figures| figures.rule == rule.name);
        let RuleInfluence { mean_share, examined, changed_winner, vetoed, .. } =
            figures.cloned().unwrap_or_default();
        Row {
            tone: rule_tone(&frame.policy, &rule.name),
            mean_share: show::points(mean_share.map(f64::round)),
            vetoed: Rate { times: vetoed, of: examined },
            changed_winner: Rate { times: changed_winner, of: examined },
            rule: rule.clone(),
        }
    };
    let means = rules.iter().filter_map(|it| Some((it.rule.clone(), it.mean_share?.round())));
    render(&PolicyPage {
        since,
        decisions,
        mean: ShareBar::new(&frame.policy, &means.collect()),
        rows: frame.policy.rules.iter().map(row).collect(),
        advice,
        may_configure: visitor.caller.may(Action::Configure),
        frame,
    })
}

#[derive(Deserialize)]
struct Choice {
    policy: String,
}

async fn switch(
    Submission(visitor, Choice { policy }): Submission<Choice>,
) -> Result<Redirect, Problem> {
    let key = "scheduler.scoring_policy";
    visitor.service.settings.set_config(&visitor.authorised()?, key, Some(policy)).await?;
    Ok(Redirect::to("/policy"))
}
