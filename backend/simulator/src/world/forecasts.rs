//! Holding the pool's forecasts against what then happens.

use std::time::Duration;

use tally_model::RunId;
use tally_rules::Policy;

use super::{EPOCH, World};
use crate::{Error, Scenario};

/// A forecast of a run's end, in seconds from when it was made.
#[derive(Clone, Copy, Debug)]
pub struct JudgedForecast {
    /// The earliest, the likely and the latest end, unless the pool said that it is unknown.
    pub expected_secs: Option<[f64; 3]>,
    pub real_secs: f64,
}

impl JudgedForecast {
    /// How far the likely end was off, as a part of the time that really remained.
    pub fn error(&self) -> Option<f64> {
        Some((self.expected_secs?[1] / self.real_secs - 1.0).abs())
    }

    pub fn is_in_range(&self) -> bool {
        self.expected_secs
            .is_some_and(|[earliest, _, latest]| (earliest..=latest).contains(&self.real_secs))
    }
}

impl Scenario {
    /// Simulates, and asks for a forecast of each run once a tenth of its jobs have finished.
    pub fn judge_forecasts(&self, policy: &Policy) -> Result<Vec<JudgedForecast>, Error> {
        let mut world = World::new(self, policy);
        let mut made = vec![None::<(Duration, _)>; self.runs.len()];
        let mut judged = vec![None; self.runs.len()];
        loop {
            world.settle()?;
            let time = EPOCH + world.now;
            for (position, run) in self.runs[..world.arrived_runs].iter().enumerate() {
                let id = RunId(position as i64 + 1);
                let left =
                    world.pool.unfinished_run(id).map_or(0, |it| it.status.counts.unfinished());
                match made[position] {
                    Some((at, expected_secs)) if left == 0 && judged[position].is_none() => {
                        let real_secs = (world.now - at).as_secs_f64();
                        judged[position] = Some(JudgedForecast { expected_secs, real_secs });
                    }
                    None if left > 0 && 10 * left <= 9 * run.jobs.len() as u64 => {
                        let end = world.pool.outlook(time).forecast(|| true).runs[&id].ok();
                        let ends = end.map(|end| [end.earliest, end.likely, end.latest]);
                        let secs = ends.map(|ends| ends.map(|end| end.since(time).as_secs_f64()));
                        made[position] = Some((world.now, secs));
                    }
                    _ => {}
                }
            }
            if world.finished_jobs == self.jobs.len() {
                return Ok(judged.into_iter().flatten().collect());
            }
            world.now = world.next_event().ok_or_else(|| world.standstill())?;
        }
    }
}
