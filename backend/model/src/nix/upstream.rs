//! Store paths whose NAR is at an upstream cache, and upstreams that do not answer.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Timestamp;
use crate::units::Span;

/// Where an upstream keeps a path's NAR.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The upstream's URL, without parameters.
    pub upstream: String,
    /// The NAR's `URL`, as its narinfo gives it.
    pub file: String,
    /// The `Compression` that its narinfo gives.
    pub compression: String,
}

/// An upstream has failed to say whether it has a path, or to deliver it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Outage {
    /// The upstream's URL, without parameters.
    pub upstream: String,
    /// What went wrong last, such as "it answered 503 Service Unavailable".
    pub why: String,
    /// When the failures began.
    pub since: Timestamp,
    /// How long the farm waits before it builds instead, unless that is for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<Span>,
    /// Whether that time has passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub given_up: bool,
}

impl Outage {
    /// How much longer the farm waits, unless that is for ever.
    pub fn remaining(&self, now: Timestamp) -> Option<Duration> {
        self.limit.map(|limit| limit.0.saturating_sub(now.since(self.since)))
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { upstream, why, limit, given_up, .. } = self;
        match limit.filter(|_| *given_up) {
            Some(limit) => {
                write!(out, "the upstream {upstream} has failed for over {limit} ({why})")
            }
            None => write!(out, "the upstream {upstream} is failing ({why})"),
        }
    }
}
