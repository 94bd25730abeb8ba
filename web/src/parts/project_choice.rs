//! A box for each project that exists. Its form changes only what was ticked or unticked.

use askama::Template;
use askama::filters::HtmlSafe;
use tally_protocol::api::ErrorCode;

use crate::problem::Problem;
use crate::visitor::Visitor;

const FIELD: &str = "projects";

#[derive(Template)]
#[template(path = "parts/project_choice.html")]
pub(crate) struct ProjectChoice {
    /// Each project, and whether it is ticked.
    boxes: Vec<(String, bool)>,
    /// Those that were ticked when the form was first shown.
    had: Vec<String>,
}

impl HtmlSafe for ProjectChoice {}

impl ProjectChoice {
    /// With these ticked, or as it was sent if this is the answer to its form.
    pub(crate) fn new(visitor: &Visitor, present: &[String]) -> Self {
        let [ticked, had] = [FIELD, "had"].map(|field| match visitor.form.is_empty() {
            true => present.to_vec(),
            false => visitor.typed(field).map(String::from).collect(),
        });
        let all = visitor.service.access.projects(&visitor.caller).into_iter();
        Self { boxes: all.map(|it| (it.name.clone(), ticked.contains(&it.name))).collect(), had }
    }

    /// The present projects with the changes of a form that was sent.
    pub(crate) fn applied(visitor: &Visitor, present: &[String]) -> Result<Vec<String>, Problem> {
        let [ticked, had] = [FIELD, "had"].map(|field| Vec::from_iter(visitor.typed(field)));
        let all = visitor.service.access.projects(&visitor.caller);
        let added = ticked.iter().copied().filter(|name| !had.contains(name));
        if let Some(name) = added.clone().find(|name| all.iter().all(|it| it.name != *name)) {
            let message =
                format!("there is no project {name:?}; create it on the page of projects");
            return Err(Problem::new(ErrorCode::Invalid, message).about(FIELD));
        }
        let kept = present
            .iter()
            .map(String::as_str)
            .filter(|name| ticked.contains(name) || !had.contains(name));
        let projects = Vec::from_iter(kept.chain(added).map(String::from));
        // No project at all stands for every one.
        if projects.is_empty() && !ticked.is_empty() && !present.is_empty() {
            let message =
                "those that are still ticked were taken away meanwhile; open the page again";
            return Err(Problem::new(ErrorCode::Conflict, message).about(FIELD));
        }
        Ok(projects)
    }
}
