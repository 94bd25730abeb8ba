//! The users, and a page for each on which they are changed or removed.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_model::{Identity, UserId};
use tally_protocol::api::{NewUser, Password, Role, User, UserChange};

use super::{Draft, ROLES, refused};
use crate::frame::Frame;
use crate::pages::{Rendered, render};
use crate::parts::{Ago, Pager};
use crate::problem::Problem;
use crate::visitor::{Known, Path, Submission, Visitor};

const USER_ROLES: &[(Role, &str)] = ROLES.split_at(3).0;

#[derive(Template)]
#[template(path = "pages/admin/users.html")]
struct UsersPage {
    frame: Frame,
    me: Option<Identity>,
    users: Vec<User>,
    pager: Pager,
    draft: Draft,
    problem: Option<String>,
}

impl UsersPage {
    fn new(visitor: &Visitor, draft: Draft, problem: Option<String>) -> Result<Self, Problem> {
        let Visitor { service, caller, place, .. } = visitor;
        let page = service.access.users(&visitor.authorised()?, place.paging())?;
        let (frame, pager) = (Frame::new(visitor)?.still(), Pager::new(place, "after", page.next));
        Ok(Self { frame, me: caller.identity(), users: page.items, pager, draft, problem })
    }

    fn is_me(&self, user: &User) -> bool {
        self.me == Some(Identity::User(user.id))
    }
}

#[derive(Template)]
#[template(path = "pages/admin/user.html")]
struct UserPage {
    frame: Frame,
    is_me: bool,
    user: User,
    draft: Draft,
    problem: Option<String>,
}

impl UserPage {
    fn new(visitor: &Visitor, id: UserId, problem: Option<String>) -> Result<Self, Problem> {
        let user = visitor.service.access.user(&visitor.authorised()?, id)?;
        let draft =
            Draft { name: user.name.clone(), role: user.role, projects: user.projects.join("\n") };
        let is_me = visitor.caller.identity() == Some(Identity::User(id));
        Ok(Self { frame: Frame::new(visitor)?.still(), is_me, user, draft, problem })
    }
}

#[derive(Deserialize)]
pub(super) struct Fields {
    #[serde(default)]
    name: String,
    role: Role,
    #[serde(default)]
    projects: String,
    #[serde(default)]
    password: Password,
}

impl Fields {
    fn split(self) -> (Draft, Password) {
        (Draft { name: self.name, role: self.role, projects: self.projects }, self.password)
    }
}

pub(super) async fn list(Known(visitor): Known) -> Rendered {
    render(&UsersPage::new(&visitor, Draft::default(), None)?)
}

pub(super) async fn show(Known(visitor): Known, Path(id): Path<UserId>) -> Rendered {
    render(&UserPage::new(&visitor, id, None)?)
}

pub(super) async fn add(
    Submission(visitor, fields): Submission<Fields>,
) -> Result<Response, Problem> {
    let (draft, password) = fields.split();
    let new = NewUser {
        name: draft.name.clone(),
        role: draft.role,
        projects: draft.project_names(),
        password,
    };
    match visitor.service.access.create_user(&visitor.authorised()?, new).await {
        Ok(_) => Ok(Redirect::to("/admin").into_response()),
        Err(error) => refused(error, |problem| UsersPage::new(&visitor, draft, problem)),
    }
}

pub(super) async fn change(
    Path(id): Path<UserId>,
    Submission(visitor, fields): Submission<Fields>,
) -> Result<Response, Problem> {
    let (draft, password) = fields.split();
    let change = UserChange {
        role: Some(draft.role),
        projects: Some(draft.project_names()),
        password: Some(password).filter(|password| !password.0.is_empty()),
    };
    match visitor.service.access.change_user(&visitor.authorised()?, id, change).await {
        // Whoever has given up being a superuser would be refused the list.
        Ok(user)
            if user.role != Role::Superuser
                && visitor.caller.identity() == Some(Identity::User(id)) =>
        {
            Ok(Redirect::to("/account").into_response())
        }
        Ok(_) => Ok(Redirect::to("/admin").into_response()),
        Err(error) => refused(error, |problem| {
            Ok(UserPage { draft, ..UserPage::new(&visitor, id, problem)? })
        }),
    }
}

pub(super) async fn remove(
    Path(id): Path<UserId>,
    Submission(visitor, _): Submission<IgnoredAny>,
) -> Result<Redirect, Problem> {
    visitor.service.access.remove_user(&visitor.authorised()?, id).await?;
    Ok(Redirect::to("/admin"))
}
