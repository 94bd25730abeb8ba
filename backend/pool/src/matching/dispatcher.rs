//! The parts of the pool, borrowed to make assignments.

use tally_model::{Timestamp, WorkerId};

use super::Matcher;
use super::influence::Influence;
use super::offer::Offer;
use super::request::Request;
use super::view::PoolView;
use crate::controls::Controls;
use crate::effects::Effects;
use crate::fleet::Fleet;
use crate::graph::Graph;
use crate::history::History;
use crate::queue::Queue;
use crate::settings::Settings;

pub(crate) struct Dispatcher<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) graph: &'a mut Graph,
    pub(crate) fleet: &'a mut Fleet,
    pub(crate) queue: &'a mut Queue,
    pub(crate) history: &'a mut History,
    pub(crate) controls: &'a mut Controls,
    pub(crate) matcher: &'a mut Matcher,
    pub(crate) influence: &'a mut Influence,
    pub(crate) effects: &'a mut Effects,
}

impl Dispatcher<'_> {
    pub(super) fn pool(&self) -> PoolView<'_> {
        let Self { settings, graph, fleet, queue, history, controls, matcher, .. } = self;
        PoolView { settings, graph, fleet, queue, history, controls, matcher }
    }

    pub(super) fn request(&self, worker: WorkerId, now: Timestamp) -> Request<'_> {
        self.pool().request(&self.fleet[worker], now)
    }

    /// Counts what each rule did to a worker's request, which led to this offer or to none.
    pub(super) fn examine(&mut self, worker: WorkerId, offer: Option<&Offer>, now: Timestamp) {
        let Self { settings, graph, fleet, queue, history, controls, matcher, influence, .. } =
            self;
        let pool = PoolView { settings, graph, fleet, queue, history, controls, matcher };
        match offer {
            _ if !pool.settings.examines_rules => {}
            Some(offer) => influence.examine_offer(pool, offer, now),
            None => influence.examine_refusal(pool, worker, now),
        }
    }

    /// Has a worker looked at again by this time.
    pub(super) fn review_by(&mut self, id: WorkerId, time: Option<Timestamp>) {
        if time.is_some() {
            self.fleet.edit_matching(id, |state| {
                state.review_at = state.review_at.into_iter().chain(time).min()
            });
        }
    }
}
