//! Places attempts in rows, by worker, and joins those that are too thin to tell apart.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tally_model::{Timestamp, WorkerId};
use tally_protocol::api::{Timeline, TimelineAttempt};

/// The drawing's width in its own units, each about a pixel on a large screen.
pub(super) const WIDTH: u32 = 1000;
const MOST_LANES: usize = 24;
/// The rows that are shared out among the lanes. Attempts that find no free row overlap.
const MOST_ROWS: usize = 60;
const MOST_ROWS_IN_LANE: usize = 12;
/// A bar thinner than this joins one that it nearly touches.
const THIN: u32 = 4;

/// Turns times into places across the drawing.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub(super) start: Timestamp,
    /// Where unfinished attempts end.
    pub(super) present: Timestamp,
    pub(super) secs: f64,
}

impl Scale {
    pub(super) fn x(self, time: Timestamp) -> u32 {
        let share = time.since(self.start).as_secs_f64() / self.secs;
        ((share * f64::from(WIDTH)).round() as u32).min(WIDTH)
    }

    pub(super) fn end(self, attempt: &TimelineAttempt) -> Timestamp {
        attempt.end.map_or(self.present, |(at, _)| at.min(self.present))
    }

    /// The left and right edge of an attempt's bar, which are never the same.
    pub(super) fn edges(self, attempt: &TimelineAttempt) -> (u32, u32) {
        let left = self.x(attempt.started_at).min(WIDTH - 1);
        (left, self.x(self.end(attempt)).max(left + 1))
    }
}

/// The rows of one worker, or of all that have no lane of their own.
pub(super) struct Lane {
    pub(super) workers: Vec<WorkerId>,
    /// The attempts of each row, by start.
    pub(super) rows: Vec<Vec<TimelineAttempt>>,
}

/// The workers on the critical path get lanes first, and then the busiest. They stand by name.
pub(super) fn lanes(timeline: &Timeline, attempts: &[TimelineAttempt], scale: Scale) -> Vec<Lane> {
    let mut weights = BTreeMap::<WorkerId, [u128; 2]>::new();
    let on_path = timeline.path.iter().filter_map(|step| step.attempt).map(|it| (0, it));
    for (rank, attempt) in on_path.chain(attempts.iter().map(|it| (1, *it))) {
        weights.entry(attempt.worker).or_default()[rank] +=
            scale.end(&attempt).since(attempt.started_at).as_micros();
    }
    let mut workers = Vec::from_iter(weights.keys().copied());
    workers.sort_by_key(|worker| Reverse(weights[worker]));
    let own = if workers.len() > MOST_LANES { MOST_LANES - 1 } else { workers.len() };
    let others = Some(workers.split_off(own)).filter(|others| !others.is_empty());
    workers.sort_by_key(|worker| timeline.workers.get(worker));
    let groups = workers.into_iter().map(|worker| vec![worker]).chain(others);
    let mut lanes = Vec::from_iter(groups.map(|workers| Lane { workers, rows: Vec::new() }));

    let most_rows = (MOST_ROWS / lanes.len().max(1)).min(MOST_ROWS_IN_LANE);
    for attempt in attempts {
        let lane = lanes[..own].iter().position(|lane| lane.workers[0] == attempt.worker);
        let rows = &mut lanes[lane.unwrap_or(own)].rows;
        let busy_until = |row: &Vec<_>| row.last().map(|last| scale.end(last));
        match rows.iter().position(|row| busy_until(row) <= Some(attempt.started_at)) {
            Some(free) => rows[free].push(*attempt),
            None if rows.len() < most_rows => rows.push(vec![*attempt]),
            None => {
                let soonest_free = rows.iter_mut().min_by_key(|row| busy_until(row));
                soonest_free.into_iter().for_each(|row| row.push(*attempt));
            }
        }
    }
    lanes
}

/// Joins bars, given by their left edges, where they overlap or a thin one touches another.
pub(super) fn merged(bars: impl Iterator<Item = (u32, u32)>) -> Vec<(u32, u32)> {
    let mut merged: Vec<(u32, u32)> = Vec::new();
    for (left, right) in bars {
        match merged.last_mut() {
            Some((start, end))
                if left < *end
                    || (left <= *end + 1 && (right - left).min(*end - *start) < THIN) =>
            {
                *end = right.max(*end);
            }
            _ => merged.push((left, right)),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_thin_or_overlapping_bars_are_joined() {
        let bars = [(0, 10), (10, 20), (20, 21), (22, 23), (30, 31), (40, 60), (45, 50)];
        assert_eq!(merged(bars.into_iter()), [(0, 10), (10, 23), (30, 31), (40, 60)]);
    }
}
