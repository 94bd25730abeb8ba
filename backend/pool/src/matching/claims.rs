//! Keeping counted resources for a job that takes several, which jobs that take one at a time
//! would otherwise crowd out for ever.
//!
//! Claims follow from the queue and the fleet alone. They are in order, and a job is subject only
//! to those before its own, so two jobs never wait for each other.

use std::cmp::Reverse;
use std::mem::take;

use tally_model::explain::Hold;
use tally_model::{JobId, WorkerId};
use tally_rules::{KeepRoomFor, Policy};

use crate::fleet::{Fleet, Worker};
use crate::queue::{Class, Costs};

/// The lesser goes first: the prioritized, then the longest waiting or the first in a strict order.
pub(super) type Seniority = (Reverse<(bool, i64)>, i64);

/// All the resources of one waiting job.
#[derive(PartialEq)]
pub(crate) struct Claim {
    pub(super) job: JobId,
    pub(super) class: Class,
    pub(super) seniority: Seniority,
    /// Where those are kept that are each worker's own.
    pub(super) worker: WorkerId,
}

impl Claim {
    /// How many of a resource it keeps from jobs on a worker.
    pub(super) fn kept(&self, name: &str, worker: &Worker, fleet: &Fleet) -> u32 {
        let applies = self.worker == worker.id || fleet.farm_resources().contains_key(name);
        self.class.requirements.resources.get(name).copied().filter(|_| applies).unwrap_or(0)
    }
}

#[derive(Default)]
pub(crate) struct Claims {
    claims: Vec<Claim>,
    changed: bool,
}

impl Claims {
    pub(super) fn set(&mut self, claims: Vec<Claim>) {
        self.changed |= claims != self.claims;
        self.claims = claims;
    }

    pub(super) fn take_changed(&mut self) -> bool {
        take(&mut self.changed)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    /// Holds a job that would take what is kept for one that is at least as senior.
    #[inline]
    pub(super) fn hold(
        &self,
        class: &Class,
        costs: &Costs,
        worker: &Worker,
        fleet: &Fleet,
        policy: &Policy,
    ) -> Option<Hold> {
        let before_its_own = self.claims.iter().take_while(|claim| claim.class != *class);
        let mut binding =
            before_its_own.filter(|it| it.seniority <= seniority(class, costs, policy));
        binding.find_map(|claim| {
            class.requirements.resources.iter().find_map(|(name, &wanted)| {
                let kept = claim.kept(name, worker, fleet);
                let free = || fleet.stock(name, Some(worker)).free();
                (kept > 0 && wanted > free().saturating_sub(kept))
                    .then(|| Hold::ResourceKept { resource: name.clone(), job: Some(claim.job) })
            })
        })
    }
}

pub(super) fn seniority(class: &Class, costs: &Costs, policy: &Policy) -> Seniority {
    let urgency = class.urgency;
    match policy.behaviour().keep_room_for == KeepRoomFor::StrictOrder {
        true => (Reverse((urgency.prioritized, urgency.priority.into())), costs.run.into()),
        false => (Reverse((urgency.prioritized, 0)), costs.ready_at.micros()),
    }
}
