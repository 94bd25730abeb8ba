//! What a policy has the scheduler do, beside scoring.

use std::str::FromStr;

use crate::{Rule, rules};

const KEYS: &str =
    "`backfill`, `keep_room_for`, `reserve_likely_peak`, `rescale_times` and `bill_least_served`";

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
    /// The worker's best job, at once. Counted resources are kept by priority and order of
    /// submission.
    StrictOrder,
}

impl FromStr for KeepRoomFor {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "longest-waiting" => Ok(Self::LongestWaiting),
            "best-job" => Ok(Self::BestJob),
            "strict-order" => Ok(Self::StrictOrder),
            _ => Err("`keep_room_for` takes longest-waiting, best-job or strict-order".into()),
        }
    }
}

impl Behaviour {
    /// Sets the field of this name from a configuration file's text. The error says what is wrong.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let flag = || value.parse().map_err(|_| format!("`{key}` takes true or false"));
        match key {
            "backfill" => self.backfill = flag()?,
            "reserve_likely_peak" => self.reserve_likely_peak = flag()?,
            "rescale_times" => self.rescale_times = flag()?,
            "bill_least_served" => self.bill_least_served = flag()?,
            "keep_room_for" => self.keep_room_for = value.parse()?,
            _ => {
                return Err(format!(
                    "unknown key `{key}`; the keys are `rules`, `extends`, {KEYS}"
                ));
            }
        }
        Ok(())
    }

    /// What a configured policy with these rules does unless it says otherwise, whatever their
    /// weights.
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
