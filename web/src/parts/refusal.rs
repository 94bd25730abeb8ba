//! Why a form was refused, shown beside the field that it is about.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::response::{Html, IntoResponse, Response};

use crate::frame::Frame;
use crate::problem::Problem;
use crate::visitor::Visitor;

#[derive(Default)]
pub(crate) struct Refusal(Option<Problem>);

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if let Some(sentence) = self.0 %}<span class="callout failed refusal" role="alert" tabindex="-1" autofocus>{{ sentence }}</span>{% endif %}"#
)]
pub(crate) struct Reason(Option<String>);

impl HtmlSafe for Reason {}

impl Refusal {
    /// Answers with the page that `page` makes around the refusal.
    pub(crate) fn page<T: Template>(
        problem: impl Into<Problem>,
        page: impl FnOnce(Self) -> Result<T, Problem>,
    ) -> Result<Response, Problem> {
        let problem = problem.into();
        Ok((problem.status(), Html(page(Self(Some(problem)))?.render()?)).into_response())
    }

    /// Answers a small form by asking for its one field again, if that is what was wrong.
    pub(crate) fn ask_again(
        visitor: &Visitor,
        problem: impl Into<Problem>,
        label: &'static str,
    ) -> Result<Response, Problem> {
        let problem = problem.into();
        let Some(field) = problem.field else { return Err(problem) };
        let others = visitor.form.iter().filter(|(name, _)| name != field && name != "csrf");
        Self::page(problem, |refusal| {
            let (frame, typed) =
                (Frame::new(visitor)?.still(), visitor.typed(field).next().unwrap_or_default());
            Ok(AgainPage { frame, others: others.collect(), field, label, typed, refusal })
        })
    }

    pub(crate) fn beside(&self, field: &str) -> Reason {
        Reason(
            self.0.as_ref().filter(|problem| problem.field == Some(field)).map(Problem::sentence),
        )
    }

    /// The reason, if it is about no one field.
    pub(crate) fn general(&self) -> Reason {
        Reason(self.0.as_ref().filter(|problem| problem.field.is_none()).map(Problem::sentence))
    }
}

#[derive(Template)]
#[template(path = "pages/again.html")]
struct AgainPage<'a> {
    frame: Frame,
    others: Vec<&'a (String, String)>,
    field: &'static str,
    label: &'static str,
    typed: &'a str,
    refusal: Refusal,
}
