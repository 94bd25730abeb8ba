//! The tokens. A new one's secret is in the reply to its form, and in no other.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_model::units::Span;
use tally_model::{Identity, TokenId};
use tally_protocol::api::{IssuedToken, NewToken, Role, Token};

use super::{Draft, refused};
use crate::frame::Frame;
use crate::pages::{Rendered, render};
use crate::parts::{Ago, Pager};
use crate::problem::Problem;
use crate::visitor::{Known, Path, Submission, Visitor};

#[derive(Template)]
#[template(path = "pages/admin/tokens.html")]
struct TokensPage {
    frame: Frame,
    me: Option<Identity>,
    tokens: Vec<Token>,
    pager: Pager,
    issued: Option<IssuedToken>,
    draft: Draft,
    trusted: bool,
    days: u32,
    problem: Option<String>,
}

impl TokensPage {
    fn new(visitor: &Visitor) -> Result<Self, Problem> {
        let Visitor { service, caller, place, .. } = visitor;
        let page = service.access.tokens(&visitor.authorised()?, place.paging())?;
        Ok(Self {
            frame: Frame::new(visitor)?.still(),
            me: caller.identity(),
            tokens: page.items,
            pager: Pager::new(place, "after", page.next),
            issued: None,
            draft: Draft::default(),
            trusted: false,
            days: 0,
            problem: None,
        })
    }

    fn expiry(&self, token: &Token) -> Option<String> {
        Some(match token.expires_at?.since(self.frame.now) {
            left if left.is_zero() => "expired".into(),
            left => format!("expires in {}", Span(left)),
        })
    }

    fn lasts(&self, days: &u32) -> bool {
        self.days == *days
    }

    fn is_me(&self, token: &Token) -> bool {
        self.me == Some(Identity::Token(token.id))
    }
}

#[derive(Deserialize)]
pub(super) struct Fields {
    name: String,
    role: Role,
    #[serde(default)]
    projects: String,
    #[serde(default)]
    trusted: bool,
    /// How long the token lasts, or 0 if it never expires.
    #[serde(default)]
    days: u32,
}

pub(super) async fn list(Known(visitor): Known) -> Rendered {
    render(&TokensPage::new(&visitor)?)
}

pub(super) async fn create(
    Submission(visitor, Fields { name, role, projects, trusted, days }): Submission<Fields>,
) -> Result<Response, Problem> {
    let draft = Draft { name, role, projects };
    // The form hides the box for the other roles.
    let trusted = trusted && role == Role::Member;
    let name = Some(draft.name.trim().into());
    let expires_in = (days > 0).then(|| Span::from_secs(f64::from(days) * 86_400.0));
    let new = NewToken { name, role, projects: draft.project_names(), trusted, expires_in };
    let issued = visitor.service.access.create_token(&visitor.authorised()?, new).await;
    let page = TokensPage::new(&visitor)?;
    match issued {
        Ok(issued) => Ok(render(&TokensPage { issued: Some(issued), ..page })?.into_response()),
        Err(error) => {
            refused(error, |problem| Ok(TokensPage { draft, trusted, days, problem, ..page }))
        }
    }
}

pub(super) async fn revoke(
    Path(id): Path<TokenId>,
    Submission(visitor, _): Submission<IgnoredAny>,
) -> Result<Redirect, Problem> {
    visitor.service.access.revoke_token(&visitor.authorised()?, id).await?;
    Ok(Redirect::to("/admin/tokens"))
}
