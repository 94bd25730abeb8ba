//! When runs will end, found by playing a copy of the pool forward on its own estimates.
//!
//! Taking the copy is quick and bounded. Playing it is not quick, and needs no access to the pool.

mod beyond;
mod copy;
mod durations;
mod play;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tally_model::units::Span;
use tally_model::{JobId, RunId, Timestamp};
use tally_protocol::api::UnknownEnd;

pub use copy::Outlook;
use play::Play;

/// Each play draws other times for the jobs. Small farms get the most plays, and all together
/// about this many jobs.
const PLAYED_JOBS: usize = 20_000;
const PLAYS: (usize, usize) = (2, 9);
/// The range reaches this many standard deviations to either side.
const DEVIATIONS: f64 = 1.6;

/// The ends of the runs that were unfinished at some time, and the starts of their waiting jobs.
#[derive(Debug, Default)]
pub struct Forecast {
    pub runs: BTreeMap<RunId, Result<End, UnknownEnd>>,
    pub starts: FxHashMap<JobId, Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub earliest: Timestamp,
    pub likely: Timestamp,
    pub latest: Timestamp,
}

impl Outlook {
    /// The same outlook always gives the same forecast, unless `has_time` cuts it short.
    pub fn forecast(&self, mut has_time: impl FnMut() -> bool) -> Forecast {
        let count = (PLAYED_JOBS / self.jobs.len().max(1)).clamp(PLAYS.0, PLAYS.1);
        let mut plays = vec![self.play(0, &mut has_time)];
        while plays.len() < count && has_time() {
            plays.push(self.play(plays.len() as u64, &mut has_time));
        }
        let runs = BTreeMap::from_iter(self.runs.iter().map(|(id, run)| {
            let guessed = run.jobs.iter().filter(|job| self.jobs[job].is_guess).count();
            let guessed = guessed as f64 / run.jobs.len().max(1) as f64;
            let end = match self.end(*id, &plays, guessed) {
                _ if run.may_grow => Err(UnknownEnd::MoreJobs),
                Some(_) if guessed > 0.5 => Err(UnknownEnd::NoHistory),
                end => end.ok_or(UnknownEnd::Held),
            };
            (*id, end)
        }));
        // Without any history, a start would be as much of a guess as the times before it.
        let has_history = self.jobs.values().any(|job| !job.is_guess);
        // A job that the copy lacks may go before any that it has.
        let is_whole = self.runs.values().all(|run| run.is_whole());
        let starts = plays[0].starts.keys().filter(|_| has_history && is_whole).map(|id| {
            let mut starts = Vec::from_iter(plays.iter().filter_map(|play| play.starts.get(id)));
            starts.sort_unstable();
            (*id, *starts[starts.len() / 2])
        });
        Forecast { runs, starts: starts.collect() }
    }

    /// The middle of the plays, and a range as wide as they and the estimates are uncertain.
    fn end(&self, run: RunId, plays: &[Play], guessed: f64) -> Option<End> {
        let log = |end: Timestamp| end.since(self.now).as_secs_f64().max(1e-3).ln();
        let ends = Vec::from_iter(plays.iter().filter_map(|play| play.ends.get(&run)));
        let mut logs = Vec::from_iter(ends.iter().map(|end| log(end.likely)));
        logs.sort_unstable_by(f64::total_cmp);
        let middle = (logs.get(logs.len() / 2)? + logs[(logs.len() - 1) / 2]) / 2.0;
        let squares: f64 = logs.iter().map(|log| (log - middle).powi(2)).sum();
        let between_plays = (squares / (logs.len() - 1).max(1) as f64).sqrt();
        let width = DEVIATIONS * between_plays.hypot(self.durations.common_error(guessed));
        let at = |log: f64| self.now + Span::from_secs(log.exp()).0;
        let first = ends[0];
        Some(End {
            earliest: at(middle - width + log(first.earliest) - log(first.likely)),
            likely: at(middle),
            latest: at(middle + width + log(first.latest) - log(first.likely)),
        })
    }
}
