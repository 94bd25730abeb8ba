//! The highest combined rate of overlapping transfers: the most that storage is known to give.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::Transfer;
use crate::window::{HOUR, Summary, Window};

/// Transfers are reported as their attempts end, so one is compared with this many before it.
const REMEMBERED_TRANSFERS: usize = 1024;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Flow {
    start: f64,
    end: f64,
    bps: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Highest(f64);

impl Summary for Highest {
    fn merge(&mut self, other: &Self) {
        self.0 = self.0.max(other.0);
    }
}

/// The transfers in one direction.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Traffic {
    recent: VecDeque<Flow>,
    highest_bps: Window<Highest, HOUR>,
}

impl Traffic {
    pub(crate) fn observe(&mut self, transfer: &Transfer) {
        let Some(bps) = transfer.rate_bps() else { return };
        let new = Flow { start: transfer.started_at, end: transfer.ended_at(), bps };
        let overlapping =
            self.recent.iter().filter(|flow| flow.start < new.end && new.start < flow.end);
        let mut steps: Vec<_> = overlapping
            .flat_map(|flow| [(flow.start, flow.bps), (flow.end.min(new.end), -flow.bps)])
            .chain([(new.end, -bps)])
            .collect();
        // At one instant ends come first, so that transfers that merely touch do not add up.
        steps.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));

        let mut combined_bps = bps;
        for (at, change_bps) in steps {
            // The combined rate peaks just before some transfer ends.
            if change_bps < 0.0 {
                self.highest_bps.add(at, |highest| highest.merge(&Highest(combined_bps)));
            }
            combined_bps += change_bps;
        }

        if self.recent.len() == REMEMBERED_TRANSFERS {
            self.recent.pop_front();
        }
        self.recent.push_back(new);
    }

    pub(crate) fn highest_bps(&mut self, now: f64) -> Option<f64> {
        Some(self.highest_bps.advance(now).0).filter(|bps| *bps > 0.0)
    }
}
