//! Choosing which job starts on which worker.
//!
//! A [`PoolView`] reads the parts below, and gives a [`Request`] for each worker, which filters and
//! scores jobs. A [`Dispatcher`] borrows the parts to change them, and makes the assignments.

mod ahead;
mod alternatives;
mod backfill;
mod budget;
mod by_hand;
mod claiming;
mod claims;
mod decision;
mod dispatch;
mod dispatcher;
mod filters;
mod holds;
mod indexing;
mod influence;
mod kept_room;
mod offer;
mod pairing;
mod questions;
mod recalls;
mod request;
mod search;
mod start;
mod unsupported;
mod view;

use std::time::Duration;

use rustc_hash::FxHashMap;
use tally_model::{JobId, Timestamp};

use crate::fleet::Fleet;
use crate::graph::Graph;
use crate::settings::{EffortLimits, Settings};
use ahead::Ahead;
use budget::PassBudget;
use claims::Claims;
pub(crate) use dispatcher::Dispatcher;
pub(crate) use influence::Influence;
pub(crate) use request::Request;
pub(crate) use search::Among;
use unsupported::Unsupported;
pub(crate) use view::PoolView;

/// What matching remembers from one step to the next, beside what it notes on each worker.
#[derive(Default)]
pub(crate) struct Matcher {
    ahead: Ahead,
    budget: PassBudget,
    claims: Claims,
    /// When each queued job was first held for another worker.
    held_since: FxHashMap<JobId, Timestamp>,
    unsupported: Unsupported,
}

impl Matcher {
    pub(crate) fn budget(&self) -> &PassBudget {
        &self.budget
    }

    pub(crate) fn note_handed_back(&mut self, job: JobId) {
        self.ahead.handed_back.insert(job);
    }

    pub(crate) fn note_effort(&mut self, took: Duration, limits: EffortLimits, now: Timestamp) {
        self.budget.note_cost(took, limits, now);
    }

    pub(crate) fn fail_unsupported(
        &mut self,
        graph: &mut Graph,
        fleet: &Fleet,
        settings: &Settings,
        now: Timestamp,
    ) {
        self.unsupported.fail_overdue(graph, fleet, settings, now);
    }

    pub(crate) fn next_deadline(&self, now: Timestamp) -> Option<Timestamp> {
        self.budget.next_pass(now).into_iter().chain(self.unsupported.review_at).min()
    }

    pub(crate) fn step_clock(&mut self, step: impl Fn(&mut Timestamp) + Copy) {
        self.held_since.values_mut().chain(&mut self.unsupported.review_at).for_each(step);
        self.budget.step_clock(step);
    }
}
