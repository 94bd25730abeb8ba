//! The policies that come with Tally.

use super::Policy;
use crate::{Behaviour, KeepRoomFor, rules};

pub(super) fn all() -> Vec<Policy> {
    let policies = [simple(), resource_aware(), critical_path(), fair_share(), priority_fifo()];
    policies.map(Policy::with_occasional_rules).into()
}

fn simple() -> Policy {
    Policy::new("simple")
        .with(&rules::ESTIMATED_TIME)
        .with(&rules::WAIT_TIME)
        .with(&rules::QOS)
        .with(&rules::RESCORE_WAIT)
        .with(&rules::RESERVE_FETCH_WORKERS)
        .with(&rules::TRANSFER_LIMIT)
}

pub(super) fn resource_aware() -> Policy {
    simple()
        .renamed("resource-aware")
        .with(&rules::RESOURCE_SATURATION)
        .with_switched_off(&rules::FAIR_SHARE)
}

fn critical_path() -> Policy {
    Policy::new("critical-path")
        .with(&rules::CRITICAL_PATH)
        .with(&rules::FINISH_RUN)
        .with(&rules::OVERDUE)
        .with(&rules::SOONER_ELSEWHERE)
        .with(&rules::PRIORITY_FIRST)
        .with(&rules::QOS)
        .with(&rules::RESCORE_WAIT)
        .with(&rules::RESERVE_FETCH_WORKERS)
        .with(&rules::TRANSFER_LIMIT)
        .with(&rules::RESOURCE_SATURATION)
        .with_behaviour(Behaviour {
            backfill: true,
            keep_room_for: KeepRoomFor::BestJob,
            reserve_likely_peak: true,
            rescale_times: true,
            bill_least_served: false,
        })
}

/// The bonus doubles what a job can earn, so what must outweigh that is raised with it.
fn fair_share() -> Policy {
    resource_aware()
        .renamed("fair-share")
        .with(&rules::LEAST_SERVED)
        .with_weight(&rules::PRIORITY_FIRST, 2.0)
        .with_weight(&rules::RESOURCE_SATURATION, 2.0)
        .with_weight(&rules::TRANSFER_LIMIT, 3.0)
        .with_switched_off(&rules::HEADROOM)
        .with_behaviour(Behaviour { bill_least_served: true, ..Behaviour::default() })
}

/// A preference for a worker, and a borrowed one, together count for less than half a step of priority.
fn priority_fifo() -> Policy {
    Policy::new("priority-fifo")
        .with(&rules::RUN_PRIORITY)
        .with(&rules::SUBMISSION_ORDER)
        .with(&rules::PRIORITY_FIRST)
        .with(&rules::RESOURCE_SATURATION)
        .with_weight(&rules::PREFERRED_WORKER, 0.02)
        .with_weight(&rules::BORROWED_WORKER, 0.02)
        .with_behaviour(Behaviour {
            backfill: true,
            keep_room_for: KeepRoomFor::StrictOrder,
            ..Behaviour::default()
        })
}
