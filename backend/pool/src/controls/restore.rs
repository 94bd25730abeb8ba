//! A farm that is restored from a backup has forgotten attempts that its workers remember.
//!
//! It shows in a call that names a later attempt than the pool has made. The pool then gives out no
//! id up to that one, takes up the attempts that it can, and starts nothing until the other workers
//! have had time to say what they run. It cannot count them, since some enrolled after the backup.

use std::collections::BTreeSet;
use std::time::Duration;

use tally_model::explain::Hold;
use tally_model::{AttemptId, Timestamp};
use tally_protocol::poll::{Poll, Ticket};

use super::control::{Case, Control};
use crate::fleet::Fleet;

/// A worker that cannot reach the service tries again more often than this.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Restore {
    /// When the pool was loaded from a store, if it was.
    loaded_at: Option<Timestamp>,
    catching_up: Option<CatchingUp>,
}

struct CatchingUp {
    /// The last attempt that the pool made itself.
    last_known: AttemptId,
    adopted: BTreeSet<AttemptId>,
    until: Timestamp,
}

impl Restore {
    pub(crate) fn note_load(&mut self, now: Timestamp) {
        self.loaded_at = Some(now);
    }

    /// The last attempt that the pool made itself. Later ones may yet be adopted.
    pub(crate) fn last_known(&self, fleet: &Fleet) -> AttemptId {
        self.catching_up.as_ref().map_or(fleet.last_attempt(), |it| it.last_known)
    }

    pub(crate) fn may_adopt(&self, attempt: AttemptId, fleet: &Fleet, now: Timestamp) -> bool {
        let is_early =
            self.catching_up.is_some() || self.loaded_at.is_some_and(|at| now < at + PATIENCE);
        attempt > self.last_known(fleet)
            && is_early
            && !fleet.iter().all(|worker| worker.is_online())
    }

    /// Whether a call may list attempts that the pool has forgotten.
    pub(crate) fn is_concerned_by(&self, poll: &Poll, fleet: &Fleet) -> bool {
        self.catching_up.is_some()
            || poll.latest_known_attempt().is_some_and(|it| it > fleet.last_attempt())
    }

    /// The attempts in such a call that were assigned after the backup. Each is returned only once.
    pub(crate) fn take_forgotten<'a>(
        &mut self,
        poll: &'a Poll,
        fleet: &mut Fleet,
        now: Timestamp,
    ) -> Vec<(AttemptId, &'a Ticket)> {
        let (last_known, adopted, until) = (fleet.last_attempt(), BTreeSet::new(), now + PATIENCE);
        let state = self.catching_up.get_or_insert(CatchingUp { last_known, adopted, until });
        fleet.use_up_ids(poll.latest_known_attempt().unwrap_or(last_known));
        let tickets = poll.attempts.iter().filter_map(|it| Some((it.id, it.ticket.as_ref()?)));
        tickets.filter(|(id, _)| *id > state.last_known && state.adopted.insert(*id)).collect()
    }
}

impl Control for Restore {
    fn hold(&self, case: &Case) -> Option<Hold> {
        let until = self.catching_up.as_ref()?.until;
        Some(Hold::Restored { remaining_secs: until.since(case.now).as_secs_f64() })
    }

    fn deadline(&self, _fleet: &Fleet) -> Option<Timestamp> {
        self.catching_up.as_ref().map(|it| it.until)
    }

    fn advance(&mut self, _now: Timestamp) {
        self.catching_up = None;
    }

    fn step_clock(&mut self, step: &dyn Fn(&mut Timestamp)) {
        self.catching_up
            .iter_mut()
            .map(|it| &mut it.until)
            .chain(&mut self.loaded_at)
            .for_each(step);
    }
}
