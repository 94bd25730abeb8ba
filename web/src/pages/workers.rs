//! Every worker: its load, its speeds and what it is doing.

use super::Routes;
use askama::Template;
use axum::routing::get;
use tally_protocol::api::Worker;

use super::{Rendered, render};
use crate::frame::Frame;
use crate::parts::{Activity, Ago, Badge, Bar, Paged, Pager};
use crate::show;
use crate::visitor::Visitor;

pub(super) fn routes() -> Routes {
    Routes::new().route("/workers", get(show))
}

#[derive(Template)]
#[template(path = "pages/workers.html")]
struct WorkersPage {
    frame: Frame,
    workers: Vec<Card>,
    pager: Pager,
}

struct Card {
    worker: Worker,
    meters: [Meter; 4],
    cpu_score: String,
    attempts: Paged<Activity>,
}

struct Meter {
    name: &'static str,
    figure: String,
    bar: Bar,
}

async fn show(visitor: Visitor) -> Rendered {
    let Visitor { service, caller, place, .. } = &visitor;
    let page = service.workers(caller, place.paging()).await?;
    let frame = Frame::new(&visitor)?;
    let cards = page.items.into_iter().map(|worker| {
        let attempts = worker.attempts.iter().map(|attempt| Activity::new(attempt, frame.now));
        Card {
            meters: meters(&worker),
            cpu_score: show::or_dash(worker.info.cpu_score.map(|it| (it * 100.0).round() / 100.0)),
            attempts: Paged::new(place, &format!("attempts-{}", worker.id), attempts),
            worker,
        }
    });
    let (workers, pager) = (cards.collect(), Pager::new(place, "after", page.next));
    render(&WorkersPage { frame, workers, pager })
}

fn meters(worker: &Worker) -> [Meter; 4] {
    let (used, slots, metrics) = (worker.used_slots, worker.info.slots, worker.metrics);
    let (kept_slots, kept_bytes) = worker.kept.map_or((0, 0), |kept| (kept.cores, kept.bytes));
    let total_bytes = metrics.memory_total_bytes;
    let memory = |name, bytes: Option<u64>, kept_bytes: u64| Meter {
        name,
        figure: match (bytes, total_bytes) {
            (Some(bytes), Some(total)) => {
                format!("{} of {}", show::bytes(bytes), show::bytes(total))
            }
            _ => show::bytes(bytes),
        },
        bar: Bar::new(
            total_bytes.unwrap_or(0) as f64,
            [("used", bytes.unwrap_or(0) as f64), ("kept", kept_bytes as f64)],
        ),
    };
    let used_bytes = total_bytes.zip(metrics.memory_free_bytes);
    [
        Meter {
            name: "Slots in use",
            figure: format!("{used} of {slots}"),
            bar: Bar::new(slots.into(), [("used", used.into()), ("kept", kept_slots.into())]),
        },
        Meter {
            name: "CPU",
            figure: show::or_dash(metrics.cpu_percent.map(|percent| format!("{percent:.0}%"))),
            bar: Bar::new(100.0, metrics.cpu_percent.map(|percent| ("used", percent))),
        },
        memory("Memory in use", used_bytes.map(|(total, free)| total.saturating_sub(free)), 0),
        memory("Memory reserved", Some(worker.reserved_bytes), kept_bytes),
    ]
}
