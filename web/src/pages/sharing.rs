//! How the farm is shared out: projects' shares, resources, reservations, and the scheduler's effort.

use askama::Template;
use axum::routing::get;
use tally_protocol::api::{Bucket, Effort, ProjectShare, Reservation, Resource};

use super::{Rendered, Routes, render, worker};
use crate::frame::Frame;
use crate::parts::{Bar, Paged, conditions};
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/sharing", get(show))
}

#[derive(Template)]
#[template(path = "pages/sharing.html")]
struct SharingPage {
    frame: Frame,
    shares: Paged<(ProjectShare, Bar)>,
    resources: Paged<(Resource, Bar)>,
    reservations: Paged<Reservation>,
    effort: Effort,
    /// Each bucket, with what its jobs need.
    buckets: Paged<(Bucket, String)>,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let shares = service.queries.shares(caller).await?;
    // Service that rounds to nothing should not fill a bar.
    let most = shares.last().map_or(0.0, |share| share.service).max(1.0);
    let shares = shares.into_iter().map(|share| {
        let bar = Bar::new(most, [("actual", share.service)]);
        (share, bar)
    });
    let resources = service.fleet.resources(caller).await?.into_iter().map(|resource| {
        let parts =
            [("used", resource.in_use - resource.unconfirmed), ("lost", resource.unconfirmed)];
        let bar = Bar::new(
            resource.total.max(resource.in_use).into(),
            parts.map(|(tone, count)| (tone, count.into())),
        );
        (resource, bar)
    });
    let mut effort = service.queries.effort(caller).await?;
    let buckets = std::mem::take(&mut effort.buckets).into_iter().map(|bucket| {
        let needs = needs(&bucket);
        (bucket, needs)
    });
    render(&SharingPage {
        shares: Paged::new(place, "shares", shares),
        resources: Paged::new(place, "resources", resources),
        reservations: Paged::new(place, "reservations", service.fleet.reservations(caller).await?),
        buckets: Paged::new(place, "buckets", buckets),
        effort,
        frame: Frame::new(&visitor)?,
    })
}

fn needs(Bucket { requirements, .. }: &Bucket) -> String {
    const FEATURES_SHOWN: usize = 8;
    let labels = requirements
        .system
        .iter()
        .chain(requirements.features.iter().take(FEATURES_SHOWN))
        .cloned();
    let cores = (requirements.cores > 1).then(|| format!("{} slots", requirements.cores));
    let others = conditions(requirements)
        .into_iter()
        .map(|(label, list)| format!("{}: {list}", label.to_lowercase()));
    let needs = Vec::from_iter(labels.chain(cores).chain(others));
    if needs.is_empty() { "any worker".into() } else { needs.join(" · ") }
}
