//! The parts of the pool, borrowed for reading.

use tally_model::JobId;

use super::Matcher;
use crate::controls::Controls;
use crate::fleet::Fleet;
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
