//! One play: a real pool with the copied jobs, whose attempts end at the times that are drawn.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use tally_model::nix::{DerivationWork, SubstitutionWork};
use tally_model::record::{AttemptRecord, JobDefinition, JobRecord, RunRecord, RunStatus, Work};
use tally_model::units::Span;
use tally_model::{JobId, JobState, Outcome, RunId, Timestamp};
use tally_protocol::poll::AttemptResult;

use super::End;
use super::copy::{CopiedJob, Outlook};
use crate::{Pool, Settings};

/// Nothing later than this is played, and no lease or other deadline comes before it.
const HORIZON: Duration = Duration::from_hours(10 * 365 * 24);

#[derive(Default)]
pub(super) struct Play {
    /// A run that waits for something whose time is not known has none.
    pub(super) ends: BTreeMap<RunId, End>,
    pub(super) starts: FxHashMap<JobId, Timestamp>,
}

impl Outlook {
    pub(super) fn play(&self, number: u64, has_time: &mut impl FnMut() -> bool) -> Play {
        let (mut pool, mut now, mut play) = (self.new_pool(), self.now, Play::default());
        let ending = |pool: &Pool, attempt: &AttemptRecord, now: Timestamp| {
            let spread = pool.history.time_spread(&attempt.context.history);
            let so_far_secs = now.since(attempt.started_at).as_secs_f64();
            let secs = self.durations.draw(attempt, &spread, number, so_far_secs);
            Reverse((
                attempt.started_at + Span::from_secs(secs).0.min(HORIZON),
                attempt.id,
                attempt.job,
            ))
        };
        let mut running =
            BinaryHeap::from_iter(self.saved.attempts.iter().map(|it| ending(&pool, it, now)));
        let (mut done, mut has_run_dry) = (FxHashSet::default(), false);
        let is_cut_short = loop {
            let effects = pool.settle(now);
            for (attempt, _) in &effects.changes.new_attempts {
                play.starts.insert(attempt.job, now);
                running.push(ending(&pool, attempt, now));
            }
            for (id, RunStatus { ended_at, counts, .. }) in effects.changes.runs {
                if !self.runs[&id].is_whole() {
                    // From here on the play has less to do than the farm will have.
                    has_run_dry |= counts.queued + counts.blocked == 0;
                } else if let Some(end) = ended_at {
                    play.ends.insert(id, End { earliest: end, likely: end, latest: end });
                }
            }
            let next_end = running.peek().map(|Reverse((end, ..))| *end);
            let next = next_end.into_iter().chain(effects.wake_at).min();
            let Some(next) = next.filter(|next| *next < self.now + HORIZON) else { break false };
            if (has_run_dry && 2 * done.len() >= self.jobs.len()) || !has_time() {
                break true;
            }
            now = next.max(now);
            while let Some(&Reverse((_, attempt, job))) = running.peek().filter(|it| it.0.0 <= now)
            {
                running.pop();
                // With nothing measured, the play's estimator learns no times from itself.
                let success = AttemptResult::new(Outcome::Succeeded, "");
                pool.end_attempt(
                    attempt,
                    AttemptResult { produced: Some(Box::default()), ..success },
                    now,
                );
                done.insert(job);
            }
        };
        let is_stuck = |id: &JobId| {
            let job = &self.jobs[id];
            !done.contains(id)
                && (!is_cut_short
                    || job.status.progress.unplanned
                    || pool.fleet.shortage(job.definition.needs(), now).is_some())
        };
        let unfinished = self.runs.iter().filter(|(id, _)| !play.ends.contains_key(id));
        let going_on = unfinished.filter(|(_, run)| !run.jobs.iter().any(is_stuck));
        let ends = self.ends_beyond(going_on, &done, now);
        play.ends.extend(ends);
        play
    }

    fn new_pool(&self) -> Pool {
        let mut pool = Pool::new(Settings {
            lease: 2 * HORIZON,
            stall_timeout: 2 * HORIZON,
            unsupported_timeout: None,
            examines_rules: false,
            activation_interval: None,
            has_provider: false,
            ..self.settings.clone()
        });
        self.projects.iter().for_each(|(id, name)| pool.name_project(*id, name));
        pool.load_checkpoint(self.learned.clone());
        for run in self.runs.values().filter(|run| !run.jobs.is_empty()) {
            let mut record: RunRecord = run.record.clone();
            (record.options.attached, record.options.fail_fast) = (false, false);
            record.status.expecting = false;
            let jobs = run.jobs.iter().map(|id| self.jobs[id].record(*id));
            pool.restore_run(record, jobs.collect(), self.now);
        }
        pool.restore(self.saved.clone(), self.now);
        self.calls.iter().for_each(|call| _ = pool.poll(call, self.now));
        pool
    }
}

impl CopiedJob {
    /// The job without inputs or outputs, about which nobody would answer.
    fn record(&self, id: JobId) -> JobRecord {
        let work = match &self.definition.work {
            Work::Derivation(build) => Work::Derivation(DerivationWork {
                derivation: build.derivation.clone(),
                resolved: None,
                outputs: Default::default(),
                wanted: Default::default(),
                inputs: Default::default(),
                outage: None,
                ..*build
            }),
            Work::Substitution(substitution) => Work::Substitution(SubstitutionWork {
                outputs: Default::default(),
                after_needs: false,
                outage: None,
                ..substitution.clone()
            }),
            _ => Work::Command(Default::default()),
        };
        let definition: JobDefinition = self.definition.with_work(work);
        let mut status = self.status.clone();
        if status.state == JobState::Queued {
            status.worker = None;
        }
        let (run, project, needs) = (self.runs[0], self.project, self.needs.clone());
        JobRecord { id, run, project, needs, definition: definition.into(), status }
    }
}
