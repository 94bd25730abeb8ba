//! The unfinished jobs, listed for people.

use std::cell::Cell;
use std::cmp::Reverse;

use tally_model::explain::{Progress, Shares};
use tally_model::{JobId, JobState, ProjectId, Timestamp};
use tally_protocol::api::{self, Paging, QueueFilter, QueuedJob};

use super::hold_counts::HoldCounter;
use super::{Inspector, Projects};
use crate::queue::{BestFirst, Class, Entry, Extremes};

/// The most jobs that one search looks at, since no decision is made meanwhile.
const MAX_EXAMINED: u32 = 250_000;

struct Listing<'a> {
    pool: &'a Inspector<'a>,
    projects: &'a Projects,
    filter: &'a QueueFilter,
    /// The filter's search in lower case, and as an id.
    search: Option<(String, Option<JobId>)>,
    counter: HoldCounter<'a>,
    examined: Cell<u32>,
    now: Timestamp,
}

impl Inspector<'_> {
    pub(crate) fn queue(
        &self,
        projects: &Projects,
        filter: &QueueFilter,
        now: Timestamp,
    ) -> api::Queue {
        let search = filter
            .search
            .as_deref()
            .map(|text| (text.trim().to_lowercase(), text.trim().parse().ok()));
        let counter = HoldCounter::new(self.0, now);
        let listing =
            Listing { pool: self, projects, filter, search, counter, examined: Cell::new(0), now };
        let skip = filter.skip.unwrap_or(0).min(QueueFilter::MAX_SKIP) as usize;
        let limit = Paging { after: None, limit: filter.limit }.limit() as usize;
        let wanted = skip + limit + 1;
        let found = match filter.state.unwrap_or(JobState::Queued) {
            JobState::Queued => listing.queued(wanted),
            JobState::Blocked if filter.hold.is_none() => listing.blocked(wanted),
            JobState::Running if filter.hold.is_none() => listing.running(),
            _ => Vec::new(),
        };
        api::Queue {
            counts: self.counts(|project| listing.sees(project)),
            jobs: found.iter().skip(skip).take(limit).filter_map(|id| listing.row(*id)).collect(),
            more: found.len() >= wanted,
            partial: listing.is_exhausted(),
        }
    }
}

impl Listing<'_> {
    fn sees(&self, project: ProjectId) -> bool {
        self.projects.contains_key(&project)
    }

    fn is_exhausted(&self) -> bool {
        self.examined.get() >= MAX_EXAMINED
    }

    fn queued(&self, wanted: usize) -> Vec<JobId> {
        let (queue, counter) = (&self.pool.queue, &self.counter);
        let rank = |class: &Class, entry: &Entry| {
            let has_hold = || self.filter.hold.is_none_or(|hold| counter.kind_of(entry.id) == hold);
            (self.matches(entry.id) && has_hold())
                .then_some((class.urgency.prioritized, Reverse(entry.costs.ready_at)))
        };
        let buckets = queue.buckets().filter(|(class, _)| {
            self.sees(class.project)
                && (class.is_mixed || self.has_system(&class.requirements.system))
        });
        let mut search = BestFirst::new(
            buckets,
            |class: &&Class, extremes: &Extremes| {
                let has_other_hold =
                    |hold| counter.common_kind(class, extremes).is_some_and(|kind| kind != hold);
                let skipped = self.is_exhausted() || self.filter.hold.is_some_and(has_other_hold);
                (!skipped).then_some((class.urgency.prioritized, Reverse(extremes.best.ready_at)))
            },
            |class: &&Class, entry: &Entry| {
                if counter.individual.contains(&entry.id) { None } else { rank(class, entry) }
            },
        );
        let mut apart = self.pool.graph.borrowed(|project| self.sees(project));
        apart.extend(
            counter.individual.iter().filter(|id| self.sees(self.pool.graph[**id].project)),
        );
        for (class, entry) in apart.into_iter().filter_map(|id| queue.get(id)) {
            if let Some(rank) = rank(class, entry) {
                search.add_job(rank, entry.id);
            }
        }
        search.take(wanted).map(|(_, id)| id).collect()
    }

    fn blocked(&self, wanted: usize) -> Vec<JobId> {
        let graph = &self.pool.graph;
        let runs = graph
            .open_runs()
            .filter(|run| self.sees(run.record.project) && run.record.status.counts.blocked > 0);
        let jobs = runs.flat_map(|run| run.jobs.iter().map(|id| (run.record.id, *id)));
        let found = jobs.take_while(|_| !self.is_exhausted()).filter(|(run, id)| {
            let is_first_run = || {
                graph.visible_run(*id, |it| self.sees(it)).is_some_and(|it| it.record.id == *run)
            };
            self.matches(*id) && graph[*id].status.state == JobState::Blocked && is_first_run()
        });
        found.take(wanted).map(|(_, id)| id).collect()
    }

    fn running(&self) -> Vec<JobId> {
        let attempts = self.pool.fleet.iter().flat_map(|worker| worker.attempts.values());
        let attempts = attempts.filter(|attempt| !attempt.stopping).map(|attempt| &attempt.record);
        let mut found = Vec::from_iter(attempts.filter(|attempt| {
            self.pool.graph.visible_run(attempt.job, |it| self.sees(it)).is_some()
                && self.matches(attempt.job)
        }));
        found.sort_unstable_by_key(|attempt| attempt.id);
        found.into_iter().map(|attempt| attempt.job).collect()
    }

    fn has_system(&self, system: &Option<String>) -> bool {
        self.filter.system.is_none() || self.filter.system == *system
    }

    fn matches(&self, id: JobId) -> bool {
        self.examined.set(self.examined.get().saturating_add(1));
        let definition = &self.pool.graph[id].definition;
        self.has_system(&definition.requirements.system)
            && self.search.as_ref().is_none_or(|(text, number)| {
                *number == Some(id) || definition.name().to_lowercase().contains(text)
            })
    }

    fn row(&self, id: JobId) -> Option<QueuedJob> {
        let (pool, now, visible) = (self.pool, self.now, |project| self.sees(project));
        let (job, run) = (&pool.graph[id], &pool.graph.visible_run(id, visible)?.record);
        let mut row = QueuedJob {
            id,
            run: run.id,
            project: self.projects[&run.project].clone(),
            name: job.definition.name().to_owned(),
            state: job.status.state,
            system: job.definition.requirements.system.clone(),
            prioritized: job.urgency.prioritized,
            possible: pool.graph.possible(id),
            since: job.status.ready_at,
            hold: None,
            total: None,
            shares: Shares::new(),
            summary: String::new(),
        };
        let progress = if let Some(worker) = job.running_on().map(|worker| &pool.fleet[worker]) {
            let attempt = worker.attempts.values().rfind(|attempt| attempt.record.job == id)?;
            row.since = Some(attempt.record.started_at);
            let worker = worker.info.name.clone();
            match attempt.waiting {
                true => Progress::Next { worker },
                false => Progress::Running { stage: attempt.stage, worker },
            }
        } else if row.state == JobState::Queued {
            let holds = pool.holds(id, visible, now);
            row.hold = Some(self.counter.kind_of(id));
            let wait = pool.why_waiting(id, &holds, now);
            if let Some(nearest) = holds.into_iter().next().map(|it| pool.verdict(id, it, now)) {
                (row.total, row.shares) = (nearest.total, nearest.shares);
            }
            Progress::Queued(wait)
        } else {
            let mut unmet = job.needs.iter().map(|need| &pool.graph[*need]);
            let first = unmet.find(|need| need.status.state != JobState::Succeeded);
            first.map_or(Progress::Unplanned, |need| Progress::Blocked {
                first: need.definition.name().into(),
                unmet: job.unmet,
            })
        };
        row.summary = progress.to_string();
        Some(row)
    }
}
