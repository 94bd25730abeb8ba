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

use crate::fleet::Worker;
use crate::{Pool, Projects};

/// Each project's slot time, as much as was left of it at some time.
pub(crate) type Usage = FxHashMap<ProjectId, (f64, Timestamp)>;

#[derive(Default)]
pub(crate) struct Fairness {
    pub(crate) usage: Usage,
    /// The places of the projects that have jobs queued, the least served first. It is as of the
    /// last assignment, and empty unless the policy wants it.
    places: FxHashMap<ProjectId, usize>,
}

/// Who gets the bonus on one worker.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Favoured {
    Cohorts,
    Project { place: usize, id: ProjectId },
}

impl Fairness {
    pub(crate) fn favours_any(&self) -> bool {
        !self.places.is_empty()
    }

    pub(crate) fn place(&self, project: ProjectId) -> Option<usize> {
        self.places.get(&project).copied()
    }

    pub(crate) fn charge(&mut self, attempt: &AttemptRecord, end: Timestamp, half_life: Duration) {
        let project = attempt.context.project;
        let slot_secs =
            end.since(attempt.started_at).as_secs_f64() * f64::from(attempt.context.cores);
        // Attempts are replayed in the order of their start, so an end may lie before the last.
        let at = self.usage.get(&project).map_or(end, |(_, at)| end.max(*at));
        let sum = self.slot_secs(project, at, half_life) + decayed(slot_secs, end, at, half_life);
        self.usage.insert(project, (sum, at));
    }

    fn slot_secs(&self, project: ProjectId, now: Timestamp, half_life: Duration) -> f64 {
        self.usage.get(&project).map_or(0.0, |(secs, at)| decayed(*secs, *at, now, half_life))
    }
}

fn decayed(amount: f64, since: Timestamp, now: Timestamp, half_life: Duration) -> f64 {
    amount * (-now.since(since).div_duration_f64(half_life)).exp2()
}

impl Pool {
    /// How much of the farm each of these projects has been getting, the least served first.
    pub fn shares(&self, projects: &Projects, now: Timestamp) -> Vec<ProjectShare> {
        let shares = projects
            .iter()
            .map(|(id, name)| ProjectShare { project: name.clone(), ..self.share(*id, now) });
        let mut shares = Vec::from_iter(shares);
        shares.sort_by(|left, right| left.service.total_cmp(&right.service));
        shares
    }

    pub(crate) fn rank_projects(&mut self, now: Timestamp) {
        self.fairness.places.clear();
        if self.settings.policy.reads(Reads::Fairness) {
            let mut projects =
                Vec::from_iter(self.queue.buckets().flat_map(|(class, _)| class.projects()));
            projects.sort_unstable();
            projects.dedup();
            // The bits of floats that are not negative sort as the floats do.
            projects.sort_by_cached_key(|id| self.share(*id, now).service.to_bits());
            self.fairness.places.extend(projects.into_iter().zip(0..));
        }
    }

    /// Only a project that has work for a worker can be the least served there. Otherwise the
    /// others would share that worker by their other scores.
    pub(crate) fn favoured_on(&self, worker: &Worker, now: Timestamp) -> Option<Favoured> {
        if !self.fairness.favours_any() {
            return None;
        }
        let mut best = None;
        let buckets = self.queue.buckets();
        for (project, (class, tree)) in
            buckets.flat_map(|it| it.0.projects().map(move |id| (id, it)))
        {
            let claim = match self.fairness.place(project) {
                _ if class.urgency.cohort => Favoured::Cohorts,
                Some(place) => Favoured::Project { place, id: project },
                None => continue,
            };
            if best.is_none_or(|best| claim < best)
                && worker.misfit(&class.requirements, tree.envelope.best.declared_bytes).is_none()
                && (!worker.load.available || class.requirements.cores <= worker.free_slots())
                && self.barrier_for(project, worker, class, None, now).is_none()
            {
                best = Some(claim);
            }
        }
        best
    }

    fn share(&self, project: ProjectId, now: Timestamp) -> ProjectShare {
        let (settings, holdings) =
            (self.settings.project(project), self.fleet.holdings.of(project));
        let half_life = self.settings.usage_half_life;
        let recent_slots =
            self.fairness.slot_secs(project, now, half_life) * LN_2 / half_life.as_secs_f64();
        ProjectShare {
            project: String::new(),
            weight: settings.weight,
            running: holdings.attempts.all,
            max_running: settings.max_running,
            slots: holdings.slots.into(),
            recent_slots,
            service: (f64::from(holdings.slots) + recent_slots) / settings.weight,
        }
    }
}
