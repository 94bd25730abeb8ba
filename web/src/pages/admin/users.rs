//! The users, and a page for each on which they are changed or removed.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_model::{Identity, UserId};
use tally_protocol::api::{NewUser, Password, Role, User, UserChange};

use super::{Draft, ROLES, chosen_projects, fate_of_runs};
use crate::frame::Frame;
use crate::pages::{Rendered, render};
use crate::parts::{Ago, Pager, Refusal};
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
    refusal: Refusal,
}

impl UsersPage {
    fn new(visitor: &Visitor, refusal: Refusal) -> Result<Self, Problem> {
        let Visitor { service, caller, place, .. } = visitor;
        let page = service.access.users(&visitor.authorised()?, place.paging())?;
        let (frame, pager) = (Frame::new(visitor)?.still(), Pager::new(place, "after", page.next));
        let draft = Draft::new(visitor, Role::Member, &[]);
        Ok(Self { frame, me: caller.identity(), users: page.items, pager, draft, refusal })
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
    /// The role that the form was first shown with.
    had_role: String,
    fate_of_runs: String,
    refusal: Refusal,
}

impl UserPage {
    async fn new(visitor: &Visitor, id: UserId) -> Result<Self, Problem> {
        let (access, caller, identity) =
            (&visitor.service.access, visitor.authorised()?, Identity::User(id));
        let user = access.user(&caller, id)?;
        Ok(Self {
            frame: Frame::new(visitor)?.still(),
            is_me: visitor.caller.identity() == Some(identity),
            draft: Draft::new(visitor, user.role, &user.projects),
            had_role: visitor.typed("had_role").next().unwrap_or(user.role.as_str()).into(),
            fate_of_runs: fate_of_runs(&access.sponsored_runs(&caller).await?, identity),
            user,
            refusal: Refusal::default(),
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Fields {
    #[serde(default)]
    name: String,
    role: Role,
    had_role: Option<Role>,
    #[serde(default)]
    password: Password,
}

pub(super) async fn list(Known(visitor): Known) -> Rendered {
    render(&UsersPage::new(&visitor, Refusal::default())?)
}

pub(super) async fn show(Known(visitor): Known, Path(id): Path<UserId>) -> Rendered {
    render(&UserPage::new(&visitor, id).await?)
}

pub(super) async fn add(
    Submission(visitor, Fields { name, role, password, .. }): Submission<Fields>,
) -> Result<Response, Problem> {
    let caller = visitor.authorised()?;
    let added = async {
        let new = NewUser { name, role, projects: chosen_projects(&visitor, role, &[])?, password };
        Ok::<_, Problem>(visitor.service.access.create_user(&caller, new).await?)
    };
    match added.await {
        Ok(_) => Ok(Redirect::to("/admin").into_response()),
        Err(problem) => Refusal::page(problem, |refusal| UsersPage::new(&visitor, refusal)),
    }
}

/// It changes only what was changed in the form, which may have been open for long.
pub(super) async fn change(
    Path(id): Path<UserId>,
    Submission(visitor, Fields { role, had_role, password, .. }): Submission<Fields>,
) -> Result<Response, Problem> {
    let (access, caller) = (&visitor.service.access, visitor.authorised()?);
    let changed = async {
        let (user, role) =
            (access.user(&caller, id)?, Some(role).filter(|_| had_role != Some(role)));
        let projects = chosen_projects(&visitor, role.unwrap_or(user.role), &user.projects)?;
        let change = UserChange {
            role,
            projects: Some(projects).filter(|projects| *projects != user.projects),
            password: Some(password).filter(|password| !password.0.is_empty()),
        };
        Ok::<_, Problem>(access.change_user(&caller, id, change).await?)
    };
    match changed.await {
        // Whoever has given up being a superuser would be refused the list.
        Ok(user)
            if user.role != Role::Superuser && caller.identity() == Some(Identity::User(id)) =>
        {
            Ok(Redirect::to("/account").into_response())
        }
        Ok(_) => Ok(Redirect::to("/admin").into_response()),
        Err(problem) => {
            let page = UserPage::new(&visitor, id).await?;
            Refusal::page(problem, |refusal| Ok(UserPage { refusal, ..page }))
        }
    }
}

pub(super) async fn remove(
    Path(id): Path<UserId>,
    Submission(visitor, _): Submission<IgnoredAny>,
) -> Result<Redirect, Problem> {
    visitor.service.access.remove_user(&visitor.authorised()?, id).await?;
    Ok(Redirect::to("/admin"))
}
