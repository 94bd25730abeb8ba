//! What a policy has the scheduler do, beside scoring.

use crate::{Rule, rules};

/// The choices of a policy that are not points. The default makes none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Behaviour {
    /// Lets jobs go ahead of one that room is kept for, if they should end before it can start.
    /// A farm's settings may overrule it.
    pub backfill: bool,
    pub keep_room_for: KeepRoomFor,
    /// Reserves a package's likely peak of memory instead of its worst, unless it has been killed.
    pub reserve_likely_peak: bool,
    /// States each build time for a worker of middling speed, so that estimates tell apart workers
    /// of a wider range of speeds.
    pub rescale_times: bool,
    /// Counts a job that projects share for the least served of them, instead of the one with the
    /// least work running.
    pub bill_least_served: bool,
}

/// Which job a worker keeps room for, when smaller ones would crowd it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeepRoomFor {
    /// The one that has waited longest, after a minute.
    #[default]
    LongestWaiting,
    /// Only the worker's best job, after a minute.
    BestJob,
    /// The worker's best job, at once. Counted resources are kept by priority and order of submission.
    StrictOrder,
}

impl Behaviour {
    /// What a configured policy with these rules does unless it says otherwise, whatever their weights.
    pub(crate) fn default_for(lists: impl Fn(&Rule) -> bool) -> Self {
        let ranks_by_graph = lists(&rules::CRITICAL_PATH) || lists(&rules::FINISH_RUN);
        Self {
            backfill: false,
            keep_room_for: match (lists(&rules::SUBMISSION_ORDER), ranks_by_graph) {
                (true, _) => KeepRoomFor::StrictOrder,
                (false, true) => KeepRoomFor::BestJob,
                (false, false) => KeepRoomFor::LongestWaiting,
            },
            reserve_likely_peak: ranks_by_graph,
            rescale_times: lists(&rules::SOONER_ELSEWHERE),
            bill_least_served: lists(&rules::LEAST_SERVED),
        }
    }
}
