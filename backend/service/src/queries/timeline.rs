//! A run's timeline, and a critical path that accounts for all of the run's time.

use std::cmp::Reverse;

use tally_model::{JobId, Outcome, RunId, RunState, Timestamp};
use tally_protocol::api::{PathStep, StepTimes, Timeline, TimelineAttempt};
use tally_store::{PathAttemptRow, PathStepRow, RunRow};

use super::bodies;
use crate::{Authorised, Queries, Result, can};

/// A timeline with no more attempts than this has the names of all its jobs.
const ALL_NAMED: usize = 250;
const LONGEST_STEPS_NAMED: usize = 20;
const MOST_STEPS_AHEAD: usize = 500;

impl Queries {
    /// A critical path is followed back this far.
    pub const MOST_PATH_STEPS: u32 = 1000;

    /// A run's timeline. The critical path of an ended run leads to the attempt that ended last,
    /// and that of a running one to the head of its longest chain.
    pub async fn timeline(&self, caller: &Authorised<can::Read>, id: RunId) -> Result<Timeline> {
        let run = caller.visible_run(id).await?;
        let ahead = async {
            if run.state != RunState::Running {
                return Vec::new();
            }
            let chain =
                self.scheduler.read(move |pool, now| pool.chain_ahead(id, MOST_STEPS_AHEAD, now));
            // The past is worth showing even while the scheduler is away.
            chain.await.unwrap_or_default()
        };
        let (rows, ahead) = tokio::join!(self.store.timeline(&run), ahead);
        let mut timeline = Timeline { ahead, ..bodies::timeline(rows?) };
        let ends = timeline.attempts.iter().map(|it| (it.end.is_none(), it.end, it.job));
        let last = timeline.ahead.first().map(|head| head.job).or(ends.max().map(|(.., job)| job));
        if let Some(last) = last {
            timeline.path = self.path_to(&run, last).await?;
        }
        timeline.names = self.store.job_names(&worth_naming(&timeline)).await?;
        Ok(timeline)
    }

    /// Each step reaches from the end of the one before it to its own, and the last to the run's.
    async fn path_to(&self, run: &RunRow, last: JobId) -> Result<Vec<PathStep>> {
        let mut rows = self.store.path_to(run.id, last, Self::MOST_PATH_STEPS).await?;
        let present = run.ended_at.unwrap_or_else(Timestamp::now);
        let Some(first_ready) = rows.first().map(|first| ready_at(first).unwrap_or(present)) else {
            return Ok(Vec::new());
        };
        let mut ends = Vec::from_iter(rows.iter().map(|row| {
            row.attempts.last().and_then(|it| Some(it.end.as_ref()?.at)).unwrap_or(present)
        }));
        ends.last_mut().into_iter().for_each(|end| *end = present);

        let is_cut = rows.len() >= Self::MOST_PATH_STEPS as usize;
        // No job's end releases what an evaluation finds, so that step lasts until it found this.
        if let Some(job) =
            self.store.evaluation_of(run.id).await?.filter(|it| !is_cut && rows[0].job > *it)
        {
            let mut before = self.store.path_to(run.id, job, 2).await?;
            before.retain(|row| row.job <= job);
            let end =
                |row: &PathStepRow| row.attempts.last().and_then(|it| Some(it.end.as_ref()?.at));
            let own_ends = before.iter().map(|row| end(row).filter(|_| row.job != job));
            ends.splice(..0, own_ends.map(|end| end.unwrap_or(first_ready).min(first_ready)));
            rows.splice(..0, before);
        }
        let mut from = if is_cut { first_ready.max(run.created_at) } else { run.created_at };
        let steps = rows.iter().zip(ends).map(|(row, end)| {
            let to = end.min(present).max(from);
            step(row, std::mem::replace(&mut from, to), to, present)
        });
        Ok(steps.collect())
    }
}

/// When a job first became ready.
fn ready_at(row: &PathStepRow) -> Option<Timestamp> {
    row.attempts.first().map(PathAttemptRow::ready_at).or(row.ready_at)
}

/// Divides the time between two moments among what a job did then.
fn step(row: &PathStepRow, from: Timestamp, to: Timestamp, present: Timestamp) -> PathStep {
    let (mut times, mut reached) = (StepTimes::default(), from);
    let mut until = |time: Timestamp| {
        let time = time.clamp(reached, to);
        time.since(std::mem::replace(&mut reached, time)).as_secs_f64()
    };
    let has_started = |it: &&PathAttemptRow| !it.end.as_ref().is_some_and(|end| end.unstarted);
    let is_within = |it: &&PathAttemptRow| {
        it.started_at <= to && it.end.as_ref().is_none_or(|end| end.at > from)
    };
    let attempts = Vec::from_iter(row.attempts.iter().filter(has_started).filter(is_within));
    for attempt in &attempts {
        times.not_ready_secs += until(attempt.ready_at());
        times.waited_secs += until(attempt.started_at);
        let secs = until(attempt.end.as_ref().map_or(to, |end| end.at));
        match &attempt.end {
            Some(end) if !matches!(end.outcome, Outcome::Succeeded | Outcome::Deferred) => {
                times.failed_secs += secs;
            }
            end => {
                let moves = end.iter().flat_map(|end| [end.measured.prefetch, end.measured.upload]);
                let transfer_secs = moves.flatten().map(|it| it.secs).sum::<f64>().clamp(0.0, secs);
                times.transfer_secs += transfer_secs;
                times.ran_secs += secs - transfer_secs;
            }
        }
    }
    let last = attempts.last();
    let last_end = last.and_then(|it| it.end.as_ref()).filter(|end| end.at <= present);
    let has_ended = last_end.is_some_and(|end| end.outcome == Outcome::Succeeded);
    times.not_ready_secs += until(row.ready_at.filter(|_| !has_ended).unwrap_or(to));
    times.waited_secs += until(to);
    PathStep {
        job: row.job,
        times,
        attempts: attempts.len() as u32,
        usual_secs: last.and_then(|attempt| attempt.usual_secs),
        attempt: last.map(|it| TimelineAttempt {
            job: row.job,
            worker: it.worker,
            started_at: it.started_at,
            end: last_end.map(|end| (end.at, end.outcome)),
        }),
    }
}

fn worth_naming(timeline: &Timeline) -> Vec<JobId> {
    let mut steps = Vec::from_iter(&timeline.path);
    steps.sort_by_key(|step| Reverse(step.times.total_secs().to_bits()));
    let longest = steps.iter().take(LONGEST_STEPS_NAMED).map(|step| step.job);
    let all = timeline.attempts.iter().filter(|_| timeline.attempts.len() <= ALL_NAMED);
    longest.chain(all.map(|attempt| attempt.job)).collect()
}
