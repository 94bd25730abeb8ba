//! Which project is the least served.
//!
//! A project's service is the slots that it has now plus those that it has had on average, over its
//! weight. The first term splits the farm evenly as soon as a second project arrives, whatever the
//! length of their jobs. The second evens out what the first cannot, and remembers heavy use.

use std::f64::consts::LN_2;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tally_model::record::AttemptRecord;
use tally_model::{ProjectId, Timestamp};
use tally_protocol::api::ProjectShare;
use tally_rules::Reads;

use crate::fleet::Fleet;
use crate::queue::Queue;
use crate::settings::Settings;

/// Each project's slot time, as much as was left of it at some time.
pub(crate) type Usage = FxHashMap<ProjectId, (f64, Timestamp)>;

#[derive(Default)]
pub(crate) struct Fairness {
    pub(super) usage: Usage,
    /// The places of the projects that have jobs queued, the least served first. It is as of the
    /// last assignment, and empty unless the policy wants it.
    places: FxHashMap<ProjectId, usize>,
    /// Whether some rule reads who is the least served.
    is_read: bool,
}

impl Fairness {
    pub(crate) fn favours_any(&self) -> bool {
        self.is_read && !self.places.is_empty()
    }

    pub(crate) fn place(&self, project: ProjectId) -> Option<usize> {
        self.places.get(&project).copied()
    }

    pub(super) fn charge(&mut self, attempt: &AttemptRecord, end: Timestamp, half_life: Duration) {
        let project = attempt.context.project;
        let slot_secs =
            end.since(attempt.started_at).as_secs_f64() * f64::from(attempt.context.cores);
        // Attempts are replayed in the order of their start, so an end may lie before the last.
        let at = self.usage.get(&project).map_or(end, |(_, at)| end.max(*at));
        let sum = self.slot_secs(project, at, half_life) + decayed(slot_secs, end, at, half_life);
        self.usage.insert(project, (sum, at));
    }

    pub(super) fn rank(
        &mut self,
        queue: &Queue,
        fleet: &Fleet,
        settings: &Settings,
        now: Timestamp,
    ) {
        self.places.clear();
        self.is_read = settings.policy.reads(Reads::Fairness);
        if self.is_read || settings.policy.behaviour().bill_least_served {
            let mut projects =
                Vec::from_iter(queue.buckets().flat_map(|(class, _)| class.projects()));
            projects.sort_unstable();
            projects.dedup();
            // The bits of floats that are not negative sort as the floats do.
            projects
                .sort_by_cached_key(|id| self.share(*id, fleet, settings, now).service.to_bits());
            self.places.extend(projects.into_iter().zip(0..));
        }
    }

    /// A project's use of the farm, without its name.
    pub(crate) fn share(
        &self,
        project: ProjectId,
        fleet: &Fleet,
        settings: &Settings,
        now: Timestamp,
    ) -> ProjectShare {
        let half_life = settings.usage_half_life;
        let (settings, allocated) = (settings.project(project), fleet.allocated().of(project));
        let recent_slots = self.slot_secs(project, now, half_life) * LN_2 / half_life.as_secs_f64();
        ProjectShare {
            project: String::new(),
            weight: settings.weight,
            running: allocated.attempts.all,
            max_running: settings.max_running,
            slots: allocated.slots.into(),
            recent_slots,
            service: (f64::from(allocated.slots) + recent_slots) / settings.weight,
        }
    }

    fn slot_secs(&self, project: ProjectId, now: Timestamp, half_life: Duration) -> f64 {
        self.usage.get(&project).map_or(0.0, |(secs, at)| decayed(*secs, *at, now, half_life))
    }
}

/// Who gets the bonus on one worker.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Favoured {
    Cohorts,
    Project { place: usize, id: ProjectId },
}

fn decayed(amount: f64, since: Timestamp, now: Timestamp, half_life: Duration) -> f64 {
    amount * (-now.since(since).div_duration_f64(half_life)).exp2()
}
