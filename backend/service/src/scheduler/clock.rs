//! The pool's time.

use tally_model::Timestamp;
use tokio::time::Instant;

/// Runs with the runtime's timers. It makes a step of the system's clock only in
/// [`Clock::follow_step`], so that the pool can be told, and otherwise never goes back.
pub(super) struct Clock {
    time: Timestamp,
    read_at: Instant,
    /// The system's clock when it was last looked at for a step, and the monotonic one.
    checked: (Timestamp, std::time::Instant),
}

impl Clock {
    pub(super) fn new() -> Self {
        let time = Timestamp::now();
        Self { time, read_at: Instant::now(), checked: (time, std::time::Instant::now()) }
    }

    pub(super) fn now(&self) -> Timestamp {
        self.time + self.read_at.elapsed()
    }

    /// Catches up with the system's clock. If that has made a step, returns from when to when.
    pub(super) fn follow_step(&mut self) -> Option<(Timestamp, Timestamp)> {
        self.given(Timestamp::now(), std::time::Instant::now(), Instant::now())
    }

    fn given(
        &mut self,
        system_time: Timestamp,
        monotonic: std::time::Instant,
        instant: Instant,
    ) -> Option<(Timestamp, Timestamp)> {
        let expected = self.checked.0 + (monotonic - self.checked.1);
        let from = self.time + (instant - self.read_at);
        let is_step = system_time.is_a_step_from(expected);
        let to = if is_step { from.stepped(expected, system_time) } else { from.max(system_time) };
        *self = Self { time: to, read_at: instant, checked: (system_time, monotonic) };
        is_step.then_some((from, to))
    }

    /// When this clock will show `time`, if that is ever.
    pub(super) fn instant_of(&self, time: Timestamp) -> Option<Instant> {
        self.read_at.checked_add(time.since(self.time))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn it_reports_steps_either_way_and_runs_on_through_a_slight_one_back() {
        let mut clock = Clock::new();
        let (time, instant, secs) = (clock.time, clock.read_at, Duration::from_secs);
        let monotonic = clock.checked.1;
        let mut at = |elapsed, system| {
            clock.given(system, monotonic + secs(elapsed), instant + secs(elapsed))
        };
        assert_eq!(at(1, time + secs(100)), Some((time + secs(1), time + secs(100))));
        assert_eq!(at(3, time - secs(50)), Some((time + secs(102), time - secs(50))));
        assert_eq!(at(4, time - secs(50)), None);
        assert_eq!(clock.instant_of(time), Some(instant + secs(53)));
    }
}
