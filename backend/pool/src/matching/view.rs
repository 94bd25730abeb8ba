//! The parts of the pool, borrowed for reading.

use tally_model::JobId;

use super::Matcher;
use crate::controls::Controls;
use crate::fleet::{Fit, Fleet, Worker};
use crate::graph::Graph;
use crate::history::History;
use crate::queue::{Queue, Ready};
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) struct PoolView<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) graph: &'a Graph,
    pub(crate) fleet: &'a Fleet,
    pub(crate) queue: &'a Queue,
    pub(crate) history: &'a History,
    pub(crate) controls: &'a Controls,
    pub(crate) matcher: &'a Matcher,
}

impl PoolView<'_> {
    /// A job as it is in the queue, or as it would enter. Where it does not suit a worker it has its
    /// own requirements and no stand-in, so that the hold names what this very job lacks.
    pub(crate) fn as_seen_by(&self, worker: &Worker, id: JobId) -> Ready {
        let Some((class, entry)) = self.queue.get(id) else { return self.describe(id) };
        let (mut class, own) = (class.clone(), &self.graph[id].definition.requirements);
        if class.is_mixed && !matches!(self.fleet.fit(worker, own), Fit::Suits { .. }) {
            class.requirements = own.clone();
        }
        Ready { class, entry: *entry }
    }

    /// A job with today's predictions, as the queue takes it.
    pub(crate) fn describe(&self, id: JobId) -> Ready {
        self.history.describe(
            id,
            self.controls.gating(id),
            self.graph,
            self.fleet,
            &self.settings.policy,
        )
    }
}
