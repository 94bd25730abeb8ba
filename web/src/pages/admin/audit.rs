//! Who did what, with the filters kept in the address.

use askama::Template;
use tally_protocol::api::{AuditAction, AuditEntry, AuditEvent, AuditFilter, ErrorCode, Paging};

use crate::export::Csv;
use crate::frame::Frame;
use crate::pages::{Rendered, render};
use crate::parts::{Ago, Pager, Place};
use crate::problem::Problem;
use crate::show;
use crate::visitor::{Known, Visitor};

#[derive(Template)]
#[template(path = "pages/admin/audit.html")]
struct AuditPage {
    frame: Frame,
    filter: AuditFilter,
    entries: Vec<AuditEntry>,
    pager: Pager,
}

impl AuditPage {
    fn is_filtered(&self) -> bool {
        self.filter != AuditFilter::default()
    }

    /// The address that downloads the whole log under this page's filters.
    fn csv_address(&self) -> String {
        self.frame.place.first_page().address().replacen("/audit", "/audit.csv", 1)
    }

    fn is_chosen(&self, action: &AuditAction) -> bool {
        self.filter.action == Some(*action)
    }
}

pub(super) async fn list(Known(visitor): Known) -> Rendered {
    let Visitor { service, place, .. } = &visitor;
    let filter = filter(place)?;
    let page = service.access.audit_log(&visitor.authorised()?, &filter, place.paging()).await?;
    let pager = Pager::new(place, "after", page.next);
    render(&AuditPage { frame: Frame::new(&visitor)?.still(), filter, entries: page.items, pager })
}

pub(super) async fn export(Known(visitor): Known) -> Result<Csv<7>, Problem> {
    let Visitor { service, place, .. } = &visitor;
    let filter = filter(place)?;
    let mut csv =
        Csv::new("audit", ["id", "time", "actor", "identity", "action", "subject", "detail"]);
    let mut paging = Paging { after: None, limit: Some(Paging::MAX_LIMIT) };
    loop {
        let page = service.access.audit_log(&visitor.authorised()?, &filter, paging).await?;
        for AuditEntry { id, event } in page.items {
            csv.row([
                id.into(),
                event.at.into(),
                event.actor.into(),
                event.identity.map(|identity| identity.to_string()).into(),
                event.action.as_str().into(),
                event.subject.into(),
                event.detail.into(),
            ]);
        }
        paging.after = page.next;
        if paging.after.is_none() || csv.is_full() {
            return Ok(csv);
        }
    }
}

/// A form sends its empty fields too, which ask for nothing.
fn filter(place: &Place) -> Result<AuditFilter, Problem> {
    let field = |name| place.get(name).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
    let action = field("action").map(|action| AuditAction::typed(&action)).transpose();
    let action = action.map_err(|cause: String| {
        Problem::new(ErrorCode::Invalid, format!("the address is wrong: {cause}"))
    })?;
    Ok(AuditFilter { actor: field("actor"), action, subject: field("subject") })
}

/// The page of an audit event's subject, if it has one.
fn subject_address(event: &AuditEvent) -> Option<String> {
    let (kind, id) = event.subject.split_once(' ')?;
    matches!(kind, "run" | "job").then(|| format!("/{kind}s/{id}"))
}
