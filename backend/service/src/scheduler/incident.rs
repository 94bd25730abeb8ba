//! The latest time that the scheduler had to start again from the database.

use std::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tally_model::Timestamp;

/// How long an incident is still shown once it is over.
const SHOWN_FOR: Duration = Duration::from_secs(3600);

/// A fault of the scheduler, and the reload after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incident {
    /// When scheduling stopped.
    pub began_at: Timestamp,
    /// When it went on, if it has.
    pub ended_at: Option<Timestamp>,
    /// Whether the scheduler panicked. Otherwise it could not write to its database.
    pub is_panic: bool,
    /// The error's own words, which may name any project's work. Only superusers get them.
    pub detail: Option<String>,
    /// How many others led up to it, each within an hour of the last.
    pub earlier: u64,
}

#[derive(Default)]
pub(super) struct Incidents(Mutex<Option<Incident>>);

impl Incidents {
    pub(super) fn begin(&self, is_panic: bool, detail: String, now: Timestamp) {
        let earlier = self.recent(now).map_or(0, |last| last.earlier + 1);
        let detail = Some(detail);
        *self.lock() = Some(Incident { began_at: now, ended_at: None, is_panic, detail, earlier });
    }

    pub(super) fn end(&self, now: Timestamp) {
        if let Some(incident) = &mut *self.lock() {
            incident.ended_at = Some(now);
        }
    }

    pub(super) fn recent(&self, now: Timestamp) -> Option<Incident> {
        self.lock().clone().filter(|it| it.ended_at.is_none_or(|end| now.since(end) < SHOWN_FOR))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Incident>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn describe_panic(payload: &(dyn Any + Send)) -> String {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied());
    format!("the scheduler panicked: {}", message.unwrap_or("no message"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_incident_is_told_while_it_lasts_and_for_an_hour_after() {
        let hour = |count: u32| Timestamp::from_micros(0) + SHOWN_FOR * count;
        let incidents = Incidents::default();
        let earlier = |at| incidents.recent(hour(at)).map(|incident| incident.earlier);
        incidents.begin(false, "disk full".into(), hour(0));
        assert_eq!(earlier(5), Some(0));
        incidents.end(hour(5));
        incidents.begin(false, "disk full".into(), hour(5));
        incidents.end(hour(6));
        assert_eq!([earlier(6), earlier(7)], [Some(1), None]);
    }
}
