//! The figures by which schedules are compared.

use std::ops::Range;
use std::time::Duration;

use serde::Serialize;
use tally_model::Outcome;

use crate::schedule::secs;
use crate::{Scenario, Schedule};

/// How well one policy did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Metrics {
    pub policy: String,
    /// From the first arrival to the last end.
    pub makespan_secs: f64,
    /// A makespan that no schedule can beat.
    pub lower_bound_secs: f64,
    /// The mean time from a run's arrival to its end.
    pub mean_run_secs: f64,
    /// The time within which 95% of the runs ended.
    pub p95_run_secs: f64,
    /// How long a job was ready, on average, before an attempt of it started.
    pub mean_wait_secs: f64,
    /// The longest that a job was ready, and yet had no attempt.
    pub longest_wait_secs: f64,
    /// The part of all slots' time that attempts held, from 0 to 1.
    pub utilisation: f64,
    pub attempts: usize,
    /// Those that were killed for memory.
    pub kills: usize,
    /// Those that were lost with their worker.
    pub lost: usize,
    /// Those that ran past their timeout.
    pub timed_out: usize,
    /// The inputs that workers had to download.
    pub bytes_moved: u64,
}

impl Schedule<'_> {
    pub fn metrics(&self) -> Metrics {
        let scenario = self.scenario;
        let mut run_times = vec![Duration::ZERO; scenario.runs.len()];
        let mut slot_secs = 0.0;
        for attempt in &self.attempts {
            let job = &scenario.jobs[attempt.job];
            run_times[job.run] = run_times[job.run].max(attempt.done - scenario.runs[job.run].at);
            slot_secs += secs(attempt.end - attempt.start) * f64::from(job.cores());
        }
        let waits = Vec::from_iter(self.waits().map(|wait| wait.end - wait.start));
        run_times.sort_unstable();

        let makespan_secs = secs(self.makespan());
        let slots = scenario.fleet.slots() as f64;
        let count = |outcome| self.attempts.iter().filter(|it| it.outcome == outcome).count();
        let downloads = self.attempts.iter().map(|attempt| attempt.downloaded_bytes);
        Metrics {
            policy: self.policy.clone(),
            makespan_secs,
            lower_bound_secs: scenario.lower_bound_secs(),
            mean_run_secs: secs(run_times.iter().sum()) / run_times.len() as f64,
            p95_run_secs: secs(run_times[(run_times.len() * 95).div_ceil(100) - 1]),
            mean_wait_secs: secs(waits.iter().sum()) / self.attempts.len().max(1) as f64,
            longest_wait_secs: secs(waits.into_iter().max().unwrap_or_default()),
            utilisation: if makespan_secs > 0.0 { slot_secs / slots / makespan_secs } else { 0.0 },
            attempts: self.attempts.len(),
            kills: count(Outcome::OutOfMemory),
            lost: count(Outcome::Lost),
            timed_out: count(Outcome::TimedOut),
            bytes_moved: downloads.fold(0, u64::saturating_add),
        }
    }

    /// For each attempt, from when its job was ready, or was last tried, until it started.
    pub(crate) fn waits(&self) -> impl Iterator<Item = Range<Duration>> {
        let Scenario { runs, jobs, .. } = self.scenario;
        let mut ends = vec![Duration::ZERO; jobs.len()];
        self.attempts.iter().map(move |attempt| {
            let job = &jobs[attempt.job];
            let awaited = job.needs.iter().chain([&attempt.job]).map(|job| ends[*job]);
            let ready = awaited.fold(runs[job.run].at, Duration::max);
            ends[attempt.job] = attempt.done;
            ready..attempt.start
        })
    }

    pub(crate) fn makespan(&self) -> Duration {
        let last_end = self.attempts.iter().map(|attempt| attempt.done).max();
        last_end.unwrap_or_default().saturating_sub(self.scenario.runs[0].at)
    }
}

impl Scenario {
    /// No run ends before its longest chain would on the fastest worker, and the work that arrives
    /// from any moment on takes at least as long as the whole fleet needs for it.
    pub(crate) fn lower_bound_secs(&self) -> f64 {
        let speeds = self.fleet.workers.iter().map(|worker| worker.speed);
        let (slowest, fastest) =
            (speeds.clone().fold(f64::MAX, f64::min), speeds.fold(0.0, f64::max));
        let capacity: f64 =
            self.fleet.workers.iter().map(|it| f64::from(it.slots) * it.speed).sum();

        // The chain that ends in each job, unless a timeout may keep the job from succeeding.
        let mut chains = vec![None::<f64>; self.jobs.len()];
        let (mut later_work, mut bound) = (0.0, 0.0_f64);
        for run in self.runs.iter().rev() {
            let mut longest = 0.0_f64;
            for position in run.jobs.clone() {
                let job = &self.jobs[position];
                let before =
                    job.needs.iter().try_fold(0.0, |most, it| Some(chains[*it]?.max(most)));
                let Some(before) = before else { continue };
                let timeout = job.definition.timeout;
                let limit = timeout.map_or(f64::MAX, |timeout| secs(timeout.0) * slowest);
                let own = job.recorded.secs.min(limit);
                chains[position] = timeout.is_none().then_some(before + own);
                longest = longest.max(before + own);
                later_work += own * f64::from(job.cores());
            }
            let at_secs = secs(run.at - self.runs[0].at);
            bound = bound.max(at_secs + (longest / fastest).max(later_work / capacity));
        }
        bound
    }
}
