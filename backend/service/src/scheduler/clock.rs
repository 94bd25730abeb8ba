//! The pool's time.

use tally_protocol::Timestamp;
use tokio::time::Instant;

/// Follows the system's clock forwards. If that is set back, this one runs on from where it was,
/// so that deadlines neither repeat nor stall.
pub(super) struct Clock {
    time: Timestamp,
    read_at: Instant,
}

impl Clock {
    pub(super) fn new() -> Self {
        Self { time: Timestamp::now(), read_at: Instant::now() }
    }

    pub(super) fn now(&mut self) -> Timestamp {
        self.given(Timestamp::now(), Instant::now())
    }

    fn given(&mut self, system_time: Timestamp, instant: Instant) -> Timestamp {
        if system_time > self.time + (instant - self.read_at) {
            *self = Self { time: system_time, read_at: instant };
        }
        self.time + (instant - self.read_at)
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
    fn it_follows_a_step_forwards_and_runs_on_through_a_step_back() {
        let mut clock = Clock::new();
        let (time, instant, secs) = (clock.time, clock.read_at, Duration::from_secs);
        assert_eq!(clock.given(time + secs(100), instant + secs(1)), time + secs(100));
        assert_eq!(clock.given(time - secs(3600), instant + secs(3)), time + secs(102));
        assert_eq!(clock.instant_of(time + secs(110)), Some(instant + secs(11)));
    }
}
