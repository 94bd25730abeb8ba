//! The rules in force, and what each one does to decisions.

use askama::Template;
use axum::routing::get;
use tally_model::Timestamp;
use tally_protocol::api::{Influence, Rule, RuleInfluence};

use super::{Rendered, Routes, render};
use crate::frame::Frame;
use crate::parts::{Ago, ShareBar, rule_tone};
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/policy", get(show))
}

#[derive(Template)]
#[template(path = "pages/policy.html")]
struct PolicyPage {
    frame: Frame,
    since: Option<Timestamp>,
    decisions: u64,
    mean: ShareBar,
    rows: Vec<Row>,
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
        frame,
    })
}
