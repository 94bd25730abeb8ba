//! Who the visitor is, and changing one's own password.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use tally_protocol::api::{ErrorCode, Password};
use tally_service::Caller;

use crate::frame::Frame;
use crate::pages::{Rendered, render};
use crate::problem::Problem;
use crate::visitor::{Known, Origin, Submission, Visitor};

#[derive(Template)]
#[template(path = "pages/account.html")]
struct AccountPage<'a> {
    frame: Frame,
    caller: &'a Caller,
    has_changed: bool,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Passwords {
    current: Password,
    new: Password,
    again: Password,
}

pub(super) async fn show(Known(visitor): Known) -> Rendered {
    page(&visitor, None)
}

pub(super) async fn change_password(
    origin: Origin,
    Submission(visitor, Passwords { current, new, again }): Submission<Passwords>,
) -> Result<Response, Problem> {
    let Visitor { service, caller, .. } = &visitor;
    let changed = match new == again {
        true => service
            .access
            .change_password(caller, current, new, &origin.browser)
            .await
            .map_err(Problem::from),
        false => Err(Problem::new(ErrorCode::Invalid, "the two new passwords differ")),
    };
    Ok(match changed {
        Ok(session) => {
            (origin.set_session(Some(&session)), Redirect::to("/account?changed")).into_response()
        }
        Err(problem) => {
            (problem.status(), page(&visitor, Some(problem.sentence()))?).into_response()
        }
    })
}

fn page(visitor: &Visitor, problem: Option<String>) -> Rendered {
    let has_changed = visitor.place.get("changed").is_some();
    render(&AccountPage {
        frame: Frame::new(visitor)?.still(),
        caller: &visitor.caller,
        has_changed,
        problem,
    })
}
