//! The tokens. A new one's secret is in the answer to its form, and in no other.

use std::collections::HashMap;

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tally_model::units::Span;
use tally_model::{Identity, TokenId};
use tally_protocol::api::{ErrorCode, IssuedToken, NewToken, Role, Token};

use super::{Draft, chosen_projects, fate_of_runs};
use crate::frame::Frame;
use crate::pages::{Rendered, render};
use crate::parts::{Ago, Pager, Refusal};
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
    refusal: Refusal,
    sponsored: HashMap<Identity, u64>,
}

impl TokensPage {
    async fn new(visitor: &Visitor) -> Result<Self, Problem> {
        let Visitor { service, caller, place, .. } = visitor;
        let page = service.access.tokens(&visitor.authorised()?, place.paging())?;
        Ok(Self {
            frame: Frame::new(visitor)?.still(),
            me: caller.identity(),
            tokens: page.items,
            pager: Pager::new(place, "after", page.next),
            issued: None,
            draft: Draft::new(visitor, Role::Member, &[]),
            trusted: false,
            days: 0,
            refusal: Refusal::default(),
            sponsored: service.access.sponsored_runs(&visitor.authorised()?).await?,
        })
    }

    fn expiry(&self, token: &Token) -> Option<String> {
        Some(match token.expires_at?.since(self.frame.now) {
            left if left.is_zero() => "expired".into(),
            left => format!("expires in {}", Span(left)),
        })
    }

    fn fate_of_runs(&self, token: &Token) -> String {
        fate_of_runs(&self.sponsored, Identity::Token(token.id))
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
    trusted: bool,
    /// How long the token lasts, or 0 if it never expires.
    #[serde(default)]
    days: u32,
}

pub(super) async fn list(Known(visitor): Known) -> Rendered {
    render(&TokensPage::new(&visitor).await?)
}

pub(super) async fn create(
    Submission(mut visitor, Fields { name, role, trusted, days }): Submission<Fields>,
) -> Result<Response, Problem> {
    // The form hides the box for the other roles.
    let (caller, trusted) = (visitor.authorised()?, trusted && role == Role::Member);
    let expires_in = (days > 0).then(|| Span::from_secs(f64::from(days) * 86_400.0));
    let issued = async {
        if visitor.may_be_repeat {
            let message = "this form is old, and may have been sent before; if the token is not in the list, send it again";
            return Err(Problem::new(ErrorCode::Conflict, message));
        }
        let (name, projects) = (Some(name.trim().into()), chosen_projects(&visitor, role, &[])?);
        let new = NewToken { name, role, projects, trusted, expires_in };
        Ok(visitor.service.access.create_token(&caller, new).await?)
    };
    match issued.await {
        Ok(issued) => {
            visitor.form.clear();
            Ok(render(&TokensPage { issued: Some(issued), ..TokensPage::new(&visitor).await? })?
                .into_response())
        }
        Err(problem) => {
            let page = TokensPage::new(&visitor).await?;
            Refusal::page(problem, |refusal| Ok(TokensPage { trusted, days, refusal, ..page }))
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
