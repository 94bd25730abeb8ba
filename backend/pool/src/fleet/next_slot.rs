//! When a busy worker will have a slot for another job, and how long before that it should get it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::repeat_n;
use std::time::Duration;

use tally_model::units::Span;
use tally_model::worker::{Measured, taken_slots};
use tally_model::{AttemptId, Stage, Timestamp};

use super::attempt::{Attempt, OVERRUN};
use super::worker::Worker;

/// Below this, results would be reported and committed one by one.
const SHORTEST_LEAD: Duration = Duration::from_millis(20);
const LONGEST_LEAD: Duration = Duration::from_secs(10);
/// The most attempts that wait on a worker, for each of its slots and in all.
const WAITING_PER_SLOT: usize = 8;
const MOST_WAITING: usize = 256;
/// A build may end a quarter of its estimate late, and the next job must be able to wait that long.
const ESTIMATE_PARTS: u32 = 4;
/// How much longer than a build its slot may be taken, as far as the pool can see.
const OVERHEAD: Duration = Duration::from_millis(250);
/// After this many short builds in a row, one without a history is taken to be like them.
const SHORT_STREAK: u32 = 8;
const SHORT_SECS: f64 = 1.0;

/// What a worker's latest builds took, as moving averages.
#[derive(Default)]
pub(crate) struct Pace {
    prefetch_secs: f64,
    build_secs: f64,
    short_streak: u32,
}

impl Pace {
    pub(super) fn note(&mut self, measured: &Measured) {
        let blend = |mean: &mut f64, secs: f64| {
            *mean += (Span::from_secs(secs).0.min(LONGEST_LEAD).as_secs_f64() - *mean) / 4.0;
        };
        measured.prefetch.inspect(|it| blend(&mut self.prefetch_secs, it.secs));
        if let Some(secs) = measured.build_secs {
            blend(&mut self.build_secs, secs);
            self.short_streak =
                if secs < SHORT_SECS { self.short_streak.saturating_add(1) } else { 0 };
        }
    }
}

/// How a worker's slots should be taken from now on. A time that cannot be foreseen is absent.
pub(crate) struct SlotForecast {
    /// When each attempt that is waiting, and has not been recalled, should get its slot.
    pub(crate) starts: Vec<(AttemptId, Option<Timestamp>)>,
    /// When a further job would get one.
    pub(crate) next_free: Option<Timestamp>,
}

impl Worker {
    pub(crate) fn round_trip(&self) -> Option<Duration> {
        self.metrics.round_trip_secs.map(|secs| Span::from_secs(secs).0.min(LONGEST_LEAD))
    }

    /// How long before a slot is free it should get the job for it: time for a call that is under
    /// way, for the next one, and for a prefetch. Nothing if it takes no jobs ahead.
    pub(crate) fn lead(&self) -> Option<Duration> {
        let prefetch = Span::from_secs(1.5 * self.pace.prefetch_secs).0;
        Some((2 * self.round_trip()? + prefetch).clamp(SHORTEST_LEAD, LONGEST_LEAD))
    }

    /// How long a job that it gets ahead may wait there. This bounds how stale a decision can be.
    pub(crate) fn patience(&self) -> Duration {
        2 * self.lead().unwrap_or_default() + Duration::from_secs(1)
    }

    pub(crate) fn has_room_to_wait(&self) -> bool {
        (self.load.waiting as usize) < MOST_WAITING.min(WAITING_PER_SLOT * self.info.slots as usize)
    }

    /// The slots that it has given to attempts.
    pub(crate) fn taken_slots(&self) -> u32 {
        let started = self.attempts.values().filter(|attempt| !attempt.waiting);
        taken_slots(self.info.slots, started.map(|it| (it.record.context.cores, it.is_uploading())))
    }

    pub(crate) fn forecast_slots(&self, now: Timestamp) -> SlotForecast {
        let (slots, most) = (self.info.slots, self.load.waiting as usize + 1);
        let taken = self.taken_slots();
        let free = slots.saturating_sub(taken) as usize;
        let mut free_at = BinaryHeap::from_iter(repeat_n(Reverse(now), free.min(most)));
        // While its uploads take slots too, the end of a build frees none.
        let uploads = self.attempts.values().filter(|attempt| attempt.is_uploading());
        let is_backed_up =
            uploads.map(|it| u64::from(it.record.context.cores)).sum::<u64>() > slots.into();
        for attempt in self.attempts.values().filter(|it| !it.waiting && !is_backed_up) {
            let on_time = self.slot_end(attempt).filter(|(_, overrun)| now < *overrun);
            let end = on_time.map(|(end, _)| Reverse(end.max(now)));
            let cores = most.min(attempt.record.context.cores as usize);
            free_at.extend(end.into_iter().flat_map(|end| repeat_n(end, cores)));
        }
        let mut starts = Vec::new();
        for attempt in self.attempts.values().filter(|attempt| attempt.is_recallable()) {
            let start = free_at.pop().map(|Reverse(time)| time);
            let end = start.zip(self.build_time(attempt));
            free_at.extend(end.map(|(at, build)| Reverse(at.max(attempt.inputs_at()) + build)));
            starts.push((attempt.record.id, start));
        }
        SlotForecast { starts, next_free: free_at.pop().map(|Reverse(time)| time) }
    }

    /// When the forecast next stops counting on a build, unless that ends first.
    pub(crate) fn next_overrun(&self, now: Timestamp) -> Option<Timestamp> {
        let ends =
            self.attempts.values().filter(|it| !it.waiting).filter_map(|it| self.slot_end(it));
        ends.map(|(_, overrun)| overrun).filter(|overrun| *overrun > now).min()
    }

    /// When an attempt should be done with its slot, and from when it counts as overrunning.
    fn slot_end(&self, attempt: &Attempt) -> Option<(Timestamp, Timestamp)> {
        let build = self.build_time(attempt)?;
        let end = match attempt.stage {
            Stage::Prefetch => attempt.inputs_at() + build,
            Stage::Build => attempt.stage_since + build,
            Stage::Upload => return None,
        };
        let grace = build.mul_f64(OVERRUN - 1.0) + OVERHEAD + self.lead()?;
        Some((end, end + grace.min(self.patience() / 2)))
    }

    /// How long an attempt should build, if that is known well enough to have a job wait for it.
    fn build_time(&self, attempt: &Attempt) -> Option<Duration> {
        let like_the_last =
            (self.pace.short_streak >= SHORT_STREAK).then_some(self.pace.build_secs);
        let secs = if attempt.record.context.is_guess { like_the_last } else { attempt.build_secs };
        let time = Span::from_secs(secs.filter(|_| attempt.is_build())?).0;
        (time / ESTIMATE_PARTS <= self.patience()).then_some(time)
    }
}
