//! Who the visitor is, and changing one's own password.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use tally_protocol::api::{ErrorCode, Password};
use tally_service::Caller;

use crate::frame::Frame;
use crate::pages::{Rendered, render};
use crate::parts::Refusal;
use crate::problem::Problem;
use crate::visitor::{Known, Origin, Submission, Visitor};

#[derive(Template)]
#[template(path = "pages/account.html")]
struct AccountPage<'a> {
    frame: Frame,
    caller: &'a Caller,
    has_changed: bool,
    refusal: Refusal,
}

#[derive(Deserialize)]
pub(super) struct Passwords {
    current: Password,
    new: Password,
    again: Password,
}

pub(super) async fn show(Known(visitor): Known) -> Rendered {
    render(&page(&visitor, Refusal::default())?)
}

pub(super) async fn change_password(
    origin: Origin,
    Submission(visitor, Passwords { current, new, again }): Submission<Passwords>,
) -> Result<Response, Problem> {
    let Visitor { service, caller, .. } = &visitor;
    let changed = match new == again {
        true => {
            service.access.change_password(caller, current, new, &origin.browser).await.map_err(
                |error| match error.field {
                    Some(_) => Problem::from(error).about("new"),
                    None => Problem::from(error).about("current"),
                },
            )
        }
        false => {
            Err(Problem::new(ErrorCode::Invalid, "the two new passwords differ").about("again"))
        }
    };
    match changed {
        Ok(session) => {
            Ok((origin.set_session(Some(&session)), Redirect::to("/account?changed"))
                .into_response())
        }
        Err(problem) => Refusal::page(problem, |refusal| page(&visitor, refusal)),
    }
}

fn page(visitor: &Visitor, refusal: Refusal) -> Result<AccountPage<'_>, Problem> {
    let (frame, has_changed) =
        (Frame::new(visitor)?.still(), visitor.place.get("changed").is_some());
    Ok(AccountPage { frame, caller: &visitor.caller, has_changed, refusal })
}
