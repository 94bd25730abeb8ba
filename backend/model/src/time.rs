//! Points in time.

use std::ops::{Add, Sub};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, str::FromStr};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

/// Microseconds since 1970 in UTC, written as RFC 3339. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The time this many microseconds after 1970 began.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Microseconds since 1970 began.
    pub const fn micros(self) -> i64 {
        self.0
    }

    /// The system's clock, except that a step counts only once it has lasted a minute. So one that
    /// is taken back expires nothing, and is in no record.
    pub fn now() -> Self {
        static CLOCK: Mutex<Option<SteadyClock>> = Mutex::new(None);
        let mut clock = CLOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let system = Self(DateTime::<Utc>::from(SystemTime::now()).timestamp_micros());
        let instant = Instant::now();
        clock.get_or_insert(SteadyClock::new(system, instant)).read(system, instant)
    }

    /// Whether the two are more than a second apart, which no drift explains.
    pub fn is_a_step_from(self, other: Self) -> bool {
        self.since(other).max(other.since(self)) > Duration::from_secs(1)
    }

    /// What this time is called once the clock has been set from `from` to `to`.
    #[must_use]
    pub fn stepped(self, from: Self, to: Self) -> Self {
        Self(self.0.saturating_add(to.0.saturating_sub(from.0)))
    }

    /// The time that has passed since `earlier`; zero if that is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    /// This instant as a calendar date and time.
    pub fn to_utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.0).unwrap_or_default()
    }
}

/// The system's clock, checked against the monotonic one.
struct SteadyClock {
    time: Timestamp,
    read_at: Instant,
    /// What the system's clock showed when it was first seen to have made its latest step, and when.
    step: Option<(Timestamp, Instant)>,
}

impl SteadyClock {
    const PROBATION: Duration = Duration::from_secs(60);

    fn new(time: Timestamp, read_at: Instant) -> Self {
        Self { time, read_at, step: None }
    }

    fn read(&mut self, system: Timestamp, instant: Instant) -> Timestamp {
        let steady = self.time + (instant - self.read_at);
        if system.is_a_step_from(steady) {
            self.step.take_if(|(time, at)| system.is_a_step_from(*time + (instant - *at)));
            let (_, since) = *self.step.get_or_insert((system, instant));
            if instant - since < Self::PROBATION {
                return steady;
            }
        }
        *self = Self::new(system, instant);
        system
    }
}

fn micros(span: Duration) -> i64 {
    i64::try_from(span.as_micros()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(micros(span)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(micros(span)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.to_utc().to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

impl FromStr for Timestamp {
    type Err = chrono::ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        DateTime::parse_from_rfc3339(text).map(|time| Self(time.timestamp_micros()))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn survives_json_to_the_microsecond() {
        let time = Timestamp::from_micros(1_700_000_000_000_123);
        let json = serde_json::to_string(&time).unwrap();
        assert_eq!(json, "\"2023-11-14T22:13:20.000123Z\"");
        assert_eq!(serde_json::from_str::<Timestamp>(&json).unwrap(), time);
    }

    #[test]
    fn a_step_of_the_clock_counts_only_once_it_has_lasted() {
        let (start, instant) = (Timestamp::from_micros(1 << 50), Instant::now());
        let mut clock = SteadyClock::new(start, instant);
        let mut offset_at = |secs, offset_secs: i64| {
            let elapsed = Duration::from_secs(secs);
            let system = Timestamp((start + elapsed).0 + offset_secs * 1_000_000);
            (clock.read(system, instant + elapsed).0 - (start + elapsed).0) / 1_000_000
        };
        assert_eq!([offset_at(1, 7200), offset_at(60, 7200), offset_at(61, 0)], [0; 3]);
        assert_eq!([offset_at(70, 7200), offset_at(100, -900), offset_at(159, -900)], [0; 3]);
        assert_eq!([offset_at(160, -900), offset_at(161, -900)], [-900; 2]);
    }

    #[test]
    fn arithmetic_saturates() {
        let time = Timestamp::from_micros(5);
        assert_eq!((time + Duration::MAX).micros(), i64::MAX);
        assert_eq!(time.since(time + Duration::from_secs(1)), Duration::ZERO);
    }
}
