//! A superuser's draft of a rule or of weights, and what it would have done.

use askama::Template;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tally_protocol::api::{Draft, DraftRule, ErrorCode, Rule, Trial};
use tally_service::can;

use crate::frame::Frame;
use crate::pages::{Rendered, Routes, render};
use crate::parts::{Ago, Refusal};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Known, Submission, Visitor};

/// How many of the changed decisions are listed.
const SHOWN: usize = 10;

pub(super) fn routes() -> Routes {
    Routes::new().route("/policy/draft", get(show).post(try_out))
}

#[derive(Template)]
#[template(path = "pages/policy/draft.html")]
struct DraftPage {
    frame: Frame,
    form: Form,
    refusal: Refusal,
    trial: Option<Trial>,
}

/// The fields as they were typed. A rule's weight is under `weight.` and its name.
struct Form(Vec<(String, String)>);

impl Form {
    fn text(&self, field: &str) -> &str {
        self.0.iter().find(|(name, _)| name == field).map_or("", |(_, text)| text)
    }

    fn weight(&self, rule: &Rule) -> &str {
        self.text(&format!("weight.{}", rule.name))
    }

    fn weights(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self
            .0
            .iter()
            .filter_map(|(field, text)| Some((field.strip_prefix("weight.")?, text.trim())));
        all.filter(|(_, text)| !text.is_empty())
    }

    fn draft(&self) -> Result<Draft, Problem> {
        let invalid = |message| Problem::new(ErrorCode::Invalid, message);
        let given =
            |field| Some(self.text(field).trim().replace("\r\n", "\n")).filter(|it| !it.is_empty());
        let mut draft =
            Draft { name: given("policy"), extends: given("extends"), ..Draft::default() };
        for (rule, text) in self.weights() {
            let weight = text.parse().map_err(|_| {
                invalid(format!("the weight of {rule} must be a number, such as 0.5"))
                    .about("weights")
            });
            draft.weights.insert(rule.into(), weight?);
        }
        let [description, points, veto, reason] =
            ["description", "points", "veto", "reason"].map(given);
        let rule = DraftRule { description, points, veto, reason };
        if rule != DraftRule::default() {
            draft.rules.insert(given("name").unwrap_or_else(|| "DraftRule".into()), rule);
        } else if draft.weights.is_empty() && draft.extends.is_none() {
            return Err(invalid("write a rule's points or veto, or change a weight".into()));
        }
        Ok(draft)
    }
}

impl DraftPage {
    fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.frame.policy.rules.iter().chain(&self.frame.policy.other_rules)
    }
}

async fn show(Known(visitor): Known) -> Rendered {
    visitor.authorised::<can::Configure>()?;
    let form =
        Form(Vec::from_iter(visitor.place.get("extends").map(|base| ("extends".into(), base))));
    render(&page(&visitor, form, Refusal::default(), None)?)
}

async fn try_out(
    Submission(visitor, fields): Submission<Vec<(String, String)>>,
) -> Result<Response, Problem> {
    let (caller, form) = (visitor.authorised()?, Form(fields));
    let trial = async {
        Ok::<_, Problem>(visitor.service.advisor.try_draft(&caller, form.draft()?).await?)
    };
    match trial.await {
        Ok(trial) => {
            Ok(render(&page(&visitor, form, Refusal::default(), Some(trial))?)?.into_response())
        }
        Err(problem) => Refusal::page(problem, |refusal| page(&visitor, form, refusal, None)),
    }
}

fn page(
    visitor: &Visitor,
    form: Form,
    refusal: Refusal,
    trial: Option<Trial>,
) -> Result<DraftPage, Problem> {
    Ok(DraftPage { frame: Frame::new(visitor)?.still(), form, refusal, trial })
}
