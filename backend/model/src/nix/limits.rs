//! How long a build may take.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::units::Span;

/// The limits that one source gives for a build. One that is absent is left to the next source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Limits {
    /// How long it may last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// How long it may go without writing to its log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_silence: Option<Span>,
}

impl Limits {
    /// As in Nix, zero sets no limit.
    pub fn new(timeout: Option<Span>, max_silence: Option<Span>) -> Self {
        let is_set = |span: &Span| !span.0.is_zero();
        Self { timeout: timeout.filter(is_set), max_silence: max_silence.filter(is_set) }
    }

    /// Whether neither limit is given.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// These limits, and the others where these say nothing.
    pub fn or(self, others: Self) -> Self {
        Self {
            timeout: self.timeout.or(others.timeout),
            max_silence: self.max_silence.or(others.max_silence),
        }
    }

    /// The longer of each pair of limits, among those that are given.
    pub fn longest_given(self, others: Self) -> Self {
        let longest = |one: Option<Span>, other: Option<Span>| {
            one.into_iter().chain(other).max_by_key(|span| span.0)
        };
        Self {
            timeout: longest(self.timeout, others.timeout),
            max_silence: longest(self.max_silence, others.max_silence),
        }
    }

    /// The more generous of each pair of limits, where one that is absent allows any time.
    pub fn most_generous(self, others: Self) -> Self {
        let longest = self.longest_given(others);
        Self {
            timeout: self.timeout.and(others.timeout).and(longest.timeout),
            max_silence: self.max_silence.and(others.max_silence).and(longest.max_silence),
        }
    }
}
